"""Checks the state of NumPy's types and arrays: a false one would have bytes read as pointers."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from validator.host.guarded.contents import begins_with
from validator.host.guarded.refusals import Refused
from validator.host.guarded.state import ELEMENTS, check_contents

_POINTER_FLAGS = 0b111  # counts references, is pickled as a list, is a pointer


def check_dtype(dtype: np.dtype[Any]) -> None:
    """A state can set any size, offsets and flags, so they are compared with NumPy's own choice."""
    if not _is_sound(dtype):
        raise Refused("describes an array's type in a way that does not match its memory")


def _is_sound(dtype: np.dtype[Any]) -> bool:
    if dtype.metadata or dtype.kind not in "biufcmMOSUV":
        return False
    if dtype.fields is None and dtype.subdtype is None:
        return _is_sound_scalar(dtype)
    if dtype.kind != "V" or dtype.flags & _POINTER_FLAGS:
        return False
    if dtype.subdtype is not None:  # a field that is itself an array
        part, shape = dtype.subdtype
        has_right_size = dtype.itemsize == part.itemsize * math.prod(shape)
        return dtype.fields is None and not part.hasobject and has_right_size
    fields = dict(dtype.fields or {})
    for part, offset, *_ in fields.values():
        if part.hasobject or not 0 <= offset <= dtype.itemsize - part.itemsize:
            return False
    return set(fields) == set(dtype.names or ())


def _is_sound_scalar(dtype: np.dtype[Any]) -> bool:
    honest = np.dtype(dtype.str)
    compared = -1 if honest.hasobject else _POINTER_FLAGS
    has_same_flags = dtype.flags & compared == honest.flags & compared
    return dtype.itemsize == honest.itemsize and has_same_flags


def check_array_state(state: Any) -> None:
    if begins_with(state, int, tuple, np.dtype, int, object):
        _, shape, dtype, _, elements, *mask_and_fill = state
        check_contents("an array's shape or mask", [shape, mask_and_fill])
        check_contents(ELEMENTS, elements)
        if not dtype.hasobject:
            return
        # NumPy does not count a list's elements, and would read past its end.
        if type(elements) is list and len(elements) == math.prod(shape):
            return
    raise Refused("holds an array whose content does not match its shape and type")
