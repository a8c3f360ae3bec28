"""One message: the length of its JSON, the JSON, and the bytes of each array that it mentions."""

from __future__ import annotations

import json
import struct
from typing import IO, Any

import numpy as np

from validator.host.wire.values import pack, unpack

GREETING = b"validator host ready\n"  # whatever an interpreter prints before this is passed over
_LENGTH = struct.Struct("<Q")
_PLAIN_KINDS = "biufcmMSU"  # any other would have bytes read as pointers
# Code that maps missing values by identity looks for NumPy's own NaN.
_CONSTANTS = {"NaN": np.nan, "Infinity": np.inf, "-Infinity": -np.inf}


def send(stream: IO[bytes], message: Any) -> None:
    arrays: list[np.ndarray] = []
    content = pack(message, arrays)
    layouts = [(array.dtype.str, array.shape, _order(array)) for array in arrays]
    text = json.dumps([content, layouts]).encode()
    stream.write(_LENGTH.pack(len(text)) + text)
    for array in arrays:
        stream.write(_memory(array))
    stream.flush()


def receive(stream: IO[bytes]) -> Any:
    """Raises EOFError if the other side has gone."""
    (length,) = _LENGTH.unpack(_read(stream, np.empty(_LENGTH.size, np.uint8)).tobytes())
    text = _read(stream, np.empty(length, np.uint8)).tobytes()
    content, layouts = json.loads(text, parse_constant=_CONSTANTS.__getitem__)
    arrays = []
    for dtype, shape, order in layouts:
        if np.dtype(dtype).kind not in _PLAIN_KINDS:
            raise ValueError(f"an array of the type {dtype} cannot be sent")
        arrays.append(_read(stream, np.empty(shape, dtype, order)))
    return unpack(content, arrays)


def _order(array: np.ndarray) -> Any:
    """A frame holds its columns one after another, and turning them round would cost a copy."""
    return "F" if array.flags.f_contiguous else "C"


def _memory(array: np.ndarray) -> memoryview:
    return array.ravel(_order(array)).view(np.uint8).data


def _read(stream: Any, array: np.ndarray) -> np.ndarray:
    if stream.readinto(_memory(array)) < array.nbytes:
        raise EOFError
    return array
