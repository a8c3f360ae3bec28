"""The arguments that each listed constructor may be called with."""

from __future__ import annotations

from typing import Any, Callable

import numpy as np

from validator.host.guarded.allowed import CLASSES
from validator.host.guarded.contents import Maker, begins_with, consists_of
from validator.host.guarded.refusals import Refused
from validator.host.guarded.state import check_contents

_INDEXES = {"Index", "RangeIndex", "CategoricalIndex", "Int64Index", "UInt64Index", "Float64Index"}
_DISTANCES = {
    "EuclideanDistance",
    "ManhattanDistance",
    "EuclideanDistance64",
    "ManhattanDistance64",
}

# These take classes or other constructors among their first arguments, and call them.
_MAKERS_TAKEN = {
    "_reconstruct": [{"ndarray"}],
    "_mareconstruct": [{"MaskedArray"}, {"ndarray"}],
    "_new_Index": [_INDEXES],
    "newObj": [{"KDTree", "BallTree", *_DISTANCES}],
    "__bit_generator_ctor": [{"MT19937", "PCG64"}],
    "__generator_ctor": [set(), {"__bit_generator_ctor"}],
    "__randomstate_ctor": [set(), {"__bit_generator_ctor"}],
    "defaultdict": [{"OrderedDict"}],
    "__pyx_unpickle_NDArrayBacked": [{"Categorical", "StringArray"}],
}
_CYTHON = "__pyx_unpickle_"


def checked_arguments(maker: Maker, arguments: tuple[Any, ...]) -> list[Any]:
    """The arguments, with the real classes in the places that take one."""
    if not _has_usual_form(maker.name, arguments):
        raise Refused(f"calls {maker.name} with arguments that no saved model gives it")
    if maker.name == "_reconstructor":
        check_contents("_reconstructor", arguments[2])
        return [arguments[0].target, *arguments[1:]]
    # Cython names each of its constructors after the one class that it makes.
    own_class = [{maker.name[len(_CYTHON) :]}] if maker.name.startswith(_CYTHON) else []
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
    if name.startswith(_CYTHON):
        return _is_cython_call(arguments)
    return name not in _USUAL_FORMS or bool(_USUAL_FORMS[name](arguments))


def _is_cython_call(arguments: tuple[Any, ...]) -> bool:
    if not consists_of(arguments, Maker, int, object):
        return False
    state = arguments[2]
    if type(state) is tuple:
        return not any(isinstance(part, dict) for part in state)
    return state is None


def _makes_a_blank(arguments: tuple[Any, ...]) -> bool:
    if not consists_of(arguments, Maker, object, object):
        return False
    made, base, content = arguments
    is_blank = base is object and content is None
    is_bunch = base is dict and made.name == "Bunch" and type(content) is dict
    return (made.module, made.name) in CLASSES and (is_blank or is_bunch)


def _is_latin_text(arguments: tuple[Any, ...]) -> bool:
    """Any other codec would be imported by name."""
    return consists_of(arguments, str, str) and arguments[1] in ("latin1", "latin-1")


def _is_bytes(arguments: tuple[Any, ...]) -> bool:
    return not arguments or consists_of(arguments, bytes)


def _has_own_memory(arguments: tuple[Any, ...]) -> bool:
    """It must never be that of another array."""
    return begins_with(arguments, (bytes, bytearray))


def _has_harmless_factory(arguments: tuple[Any, ...]) -> bool:
    if not arguments or consists_of(arguments, Maker):
        return True
    harmless = (None, list, dict, int, float)
    return len(arguments) == 1 and any(arguments[0] is factory for factory in harmless)


def _makes_an_empty_array(arguments: tuple[Any, ...], *classes: type) -> bool:
    if not consists_of(arguments, *classes, tuple, object):
        return False
    shape = arguments[-2]
    return consists_of(shape, int) and shape[0] == 0


_USUAL_FORMS: dict[str, Callable[[tuple[Any, ...]], Any]] = {
    "_reconstructor": _makes_a_blank,
    "_reconstruct": lambda given: _makes_an_empty_array(given, Maker),
    "_mareconstruct": lambda given: _makes_an_empty_array(given, Maker, Maker),
    "_frombuffer": _has_own_memory,
    "py_buffer": _has_own_memory,
    # Without a copy, its state would be set on NumPy's own instance.
    "dtype": lambda given: consists_of(given, str, int, int) and given[2],
    "scalar": lambda given: consists_of(given, np.dtype, bytes) and not given[0].hasobject,
    "encode": _is_latin_text,
    "bytes": _is_bytes,
    "bytearray": lambda given: _is_bytes(given) or _is_latin_text(given),
    "OrderedDict": lambda given: not given,
    "defaultdict": _has_harmless_factory,
    "partial": lambda given: len(given) == 1 and is_check_array(given[0]),
}


def is_check_array(function: Any) -> bool:
    """The one function that scikit-learn stores in a partial."""
    from sklearn.utils import check_array

    return function is check_array
