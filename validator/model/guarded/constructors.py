"""The arguments that each listed constructor may be called with."""

from typing import Any

import numpy as np

from validator.model.guarded.allowed import CLASSES
from validator.model.guarded.contents import Maker
from validator.model.guarded.refusals import Refused
from validator.model.guarded.state import check_contents

# These take classes or other constructors among their first arguments, and call them.
_MAKERS_TAKEN = {
    "_reconstruct": [{"ndarray"}],
    "_mareconstruct": [{"MaskedArray"}, {"ndarray"}],
    "_new_Index": [{"Index", "RangeIndex"}],
    "newObj": [{"KDTree", "BallTree", "EuclideanDistance64", "ManhattanDistance64"}],
    "__bit_generator_ctor": [{"MT19937", "PCG64"}],
    "__generator_ctor": [set(), {"__bit_generator_ctor"}],
    "__randomstate_ctor": [set(), {"__bit_generator_ctor"}],
    "defaultdict": [{"OrderedDict"}],
    "__pyx_unpickle_NDArrayBacked": [{"Categorical", "StringArray"}],
}
_CYTHON = "__pyx_unpickle_"
_OF_FIXED_FORM = {
    "_reconstructor",
    "_reconstruct",
    "_mareconstruct",
    "_frombuffer",
    "py_buffer",
    "dtype",
    "scalar",
    "encode",
    "bytes",
    "bytearray",
    "OrderedDict",
    "defaultdict",
    "partial",
}


def checked_arguments(maker: Maker, arguments: tuple[Any, ...]) -> list[Any]:
    """The arguments, with the real classes in the places that take one."""
    if not _has_usual_form(maker.name, arguments):
        raise Refused(f"calls {maker.name} with arguments that no saved model gives it")
    if maker.name == "_reconstructor":
        check_contents("_reconstructor", arguments[2])
        return [arguments[0].target, *arguments[1:]]
    # Cython names each of its constructors after the one class that it makes.
    own_class = [{maker.name.removeprefix(_CYTHON)}] if maker.name.startswith(_CYTHON) else []
    taken = dict(enumerate(_MAKERS_TAKEN.get(maker.name, own_class)))
    checked = []
    for position, argument in enumerate(arguments):
        if isinstance(argument, Maker) and argument.name in taken.get(position, ()):
            checked.append(argument.target)
            continue
        is_matched_exactly = maker.name in ("defaultdict", "partial")  # by _has_usual_form
        if isinstance(argument, Maker) or not is_matched_exactly:
            check_contents(f"the arguments of {maker.name}", argument)
        checked.append(argument)
    return checked


def _has_usual_form(name: str, arguments: tuple[Any, ...]) -> bool:
    """For the constructors that other arguments would turn to another use."""
    match name, arguments:
        case "_reconstructor", (Maker() as made, base, content):
            is_blank = base is object and content is None
            is_bunch = base is dict and made.name == "Bunch" and type(content) is dict
            return (made.module, made.name) in CLASSES and (is_blank or is_bunch)
        case "encode" | "bytearray", (str(), "latin1" | "latin-1"):
            return True  # any other codec would be imported by name
        case ("bytes" | "bytearray", () | (bytes(),)) | ("OrderedDict" | "defaultdict", ()):
            return True
        case "_frombuffer" | "py_buffer", (bytes() | bytearray(), *_):
            return True  # never the memory of another array
        case "defaultdict", (Maker(),):
            return True
        case "defaultdict", (factory,):
            return any(factory is harmless for harmless in (None, list, dict, int, float))
        case "partial", (function,):
            return is_check_array(function)
        case "dtype", (str(), int(), int(copy)):
            return bool(copy)  # without a copy, its state would be set on NumPy's own instance
        case "scalar", (np.dtype() as dtype, bytes()):
            return not dtype.hasobject
        case ("_reconstruct", (Maker(), (0,), _)) | ("_mareconstruct", (Maker(), Maker(), (0,), _)):
            return True
        case _, (Maker(), int(), state) if name.startswith(_CYTHON):
            if type(state) is tuple:
                return not any(isinstance(part, dict) for part in state)
            return state is None
    return name not in _OF_FIXED_FORM and not name.startswith(_CYTHON)


def is_check_array(function: Any) -> bool:
    """The one function that scikit-learn stores in a partial."""
    from sklearn.utils import check_array

    return function is check_array
