"""Makes the objects that an untrusted pickle, joblib or skops file describes.

Libraries run code on a state as they receive it, so each value is checked before it is handed over.
From then on it is sealed: the file cannot change what has been checked.
"""

from __future__ import annotations

from collections import OrderedDict, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from validator.extras import require
from validator.host.guarded import allowed, arrays
from validator.host.guarded.constructors import checked_arguments, is_check_array
from validator.host.guarded.contents import CONTAINERS, SCALARS, Maker, consists_of, everything_in
from validator.host.guarded.refusals import Refused, unknown_name
from validator.host.guarded.replacing import split_state
from validator.host.guarded.state import TOP, check_attributes, check_contents


class Assembler:
    def __init__(self) -> None:
        # Both are by id, and keep their objects alive so that no id is used twice.
        self._awaiting_state: dict[int, Any] = {}
        self._sealed: dict[int, Any] = {}

    def find(self, module: str, name: str) -> Any:
        if (module, name) not in allowed.ALLOWED:
            raise unknown_name(f"{module}.{name}")
        found = getattr(require(module), name)
        return found if (module, name) in allowed.VALUES else Maker(module, name, found)

    def call(self, maker: Any, arguments: Any) -> Any:
        starts = _is_among(maker, allowed.STARTERS)
        if not (starts or _is_among(maker, allowed.FINISHERS)) or type(arguments) is not tuple:
            raise Refused(f"calls {_label(maker)} while it loads")
        if maker.name == "partial" and len(arguments) == 1 and _is_new_block(arguments[0]):
            # pandas 1.3 makes a table's blocks so. The keyword is ours, and never the file's.
            return replace(arguments[0], target=partial(arguments[0].target, ndim=2))
        checked = checked_arguments(maker, arguments)
        self.seal(arguments)
        if maker.name in ("set", "frozenset"):
            self.check_keys(arguments)
        made = maker.target(*checked)
        if maker.name == "dtype":
            arrays.check_dtype(made)
        if maker.name == "_restore_array":
            made.validate(full=True)  # Arrow takes the lengths and offsets on trust
        if starts:
            self._awaiting_state[id(made)] = made
        return made

    def blank(self, maker: Any) -> Any:
        if not _is_among(maker, allowed.CLASSES):
            raise Refused(f"makes a blank instance of {_label(maker)}")
        made = maker.target.__new__(maker.target)
        self._awaiting_state[id(made)] = made
        return made

    def named_tuple(self, maker: Any, members: Any) -> Any:
        """Its members are checked wherever it is put, as those of any tuple are."""
        if not is_named_tuple(maker) or type(members) is not tuple:
            raise Refused("passes arguments to a class while it loads")
        return tuple.__new__(maker.target, members)

    def set_state(self, instance: Any, state: Any) -> None:
        if _is_new_block(instance):
            return
        self.claim(instance, state)
        state, our_own = split_state(instance, state)
        _check_state(instance, state)
        if our_own:
            state = {**state, **our_own}
        if hasattr(type(instance), "__setstate__"):
            # Some classes alter what they are given, so they get a copy.
            instance.__setstate__(dict(state) if isinstance(state, dict) else state)
        else:
            vars(instance).update(state)
        if isinstance(instance, np.dtype):
            arrays.check_dtype(instance)

    def claim(self, instance: Any, state: Any) -> None:
        """Use up an object's one turn to be given a state."""
        self.seal(state)
        if id(instance) not in self._awaiting_state or id(instance) in self._sealed:
            raise Refused(f"alters {_label(instance)}, which it has not just made")
        del self._awaiting_state[id(instance)]

    def check_open(self, container: Any, kind: type) -> None:
        """The file may fill its own lists, sets and dictionaries, until it hands them over."""
        own_kind = type(container)
        is_mapping = own_kind in (OrderedDict, defaultdict) or own_kind.__name__ == "Bunch"
        if own_kind is not kind and not (kind is dict and is_mapping):
            raise Refused(f"adds items to {_label(container)}")
        if id(container) in self._sealed:
            raise Refused(f"alters a {kind.__name__} that is already in use")

    def check_keys(self, keys: Iterable[Any]) -> None:
        """Keys and members of sets are hashed and compared, which runs their methods."""
        for key in everything_in(list(keys)):
            if not isinstance(key, (*SCALARS, bytes, np.generic, list, tuple, frozenset)):
                raise Refused(f"uses {_label(key)} as a key")

    def seal(self, value: Any) -> None:
        for item in everything_in(value):
            if isinstance(item, (*CONTAINERS, np.dtype, partial)):
                self._sealed[id(item)] = item

    def finish(self, model: Any) -> Any:
        check_contents(TOP, model)
        return model


def _check_state(instance: Any, state: Any) -> None:
    if isinstance(instance, np.ndarray):
        arrays.check_array_state(state)
    elif isinstance(instance, partial):
        _check_partial(state)
    elif isinstance(state, dict):
        check_attributes(instance, state)
    elif type(state) is tuple and _takes_a_tuple(instance):
        check_contents(f"the state of a {type(instance).__name__}", state)
        for part in state:
            # Compiled classes make attributes of these.
            if isinstance(part, dict) and hasattr(instance, "__dict__"):
                check_attributes(instance, part)
    else:
        raise Refused(f"gives a {type(instance).__name__} a {type(state).__name__} as its state")


def _takes_a_tuple(instance: Any) -> bool:
    """Any other class could read pairs from a tuple, and make attributes of them unchecked."""
    names = {"SingleBlockManager", "Categorical", "StringArray", "KDTree", "BallTree"}
    return type(instance).__name__ in names or not hasattr(instance, "__dict__")


def _check_partial(state: Any) -> None:
    if consists_of(state, object, tuple, dict, object):
        function, arguments, keywords, attributes = state
        if is_check_array(function) and not arguments and not attributes:
            for name, value in keywords.items():
                check_contents(name, value)
            return
    raise Refused("holds a partial function other than scikit-learn's own")


def _is_new_block(maker: Any) -> bool:
    return isinstance(maker, Maker) and maker.name == "new_block"


def is_named_tuple(maker: Any) -> bool:
    return _is_among(maker, allowed.NAMED_TUPLES)


def _is_among(maker: Any, names: frozenset[allowed.Name]) -> bool:
    return isinstance(maker, Maker) and (maker.module, maker.name) in names


def _label(thing: Any) -> str:
    if isinstance(thing, Maker):
        return f"{thing.module}.{thing.name}"
    return thing.__name__ if isinstance(thing, type) else f"a {type(thing).__name__}"
