"""What a value from a model file holds, at any depth."""

from __future__ import annotations

import datetime
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

SCALARS = (
    str,
    int,
    float,
    complex,
    type(None),
    type(pd.NA),
    np.number,
    np.bool_,
    datetime.date,
    range,
)
CONTAINERS = (list, tuple, set, frozenset, dict, slice, np.ndarray)
_COMMONEST = frozenset({int, float, bool, type(None)})


@dataclass(frozen=True)
class Maker:
    """Stands for a class or constructor that the file names, so that no library can call it."""

    module: str
    name: str
    target: Any


def package_of(thing: Any) -> str:
    return type(thing).__module__.partition(".")[0]


def everything_in(value: Any) -> Iterator[Any]:
    """The value, and all that its containers hold but Python's numbers and None.

    Other objects are not entered: what they hold was checked when they were given it.
    """
    waiting = [value]
    entered = {}
    while waiting:
        item = waiting.pop()
        if type(item) in _COMMONEST or id(item) in entered:
            continue
        yield item
        if isinstance(item, CONTAINERS):
            entered[id(item)] = item
            waiting.extend(_members(item))


def _members(container: Any) -> Iterable[Any]:
    if isinstance(container, dict):
        return [*container, *container.values()]
    if isinstance(container, slice):
        return container.start, container.stop, container.step
    if isinstance(container, np.ndarray):
        return np.asarray(container).ravel().tolist() if container.dtype.kind in "OUS" else ()
    return container


def begins_with(value: Any, *kinds: Any) -> bool:
    """Whether it is a tuple or a list whose first members are of these types."""
    is_long_enough = isinstance(value, (tuple, list)) and len(value) >= len(kinds)
    return is_long_enough and all(map(isinstance, value, kinds))


def consists_of(value: Any, *kinds: Any) -> bool:
    return begins_with(value, *kinds) and len(value) == len(kinds)
