"""The reader under both ways to load a pickle. A model's environment may lack joblib."""

from __future__ import annotations

import _compat_pickle
import inspect
import pickle
from typing import IO, Any, ClassVar

import numpy


class Unpickler(pickle._Unpickler):
    """Python's own, with what joblib's arrays ask of the reader that meets them."""

    dispatch: ClassVar[Any]
    stack: list[Any]
    pop_mark: Any
    mmap_mode = None
    np = numpy

    def __init__(self, stream: IO[bytes]) -> None:
        super().__init__(stream)
        self.file_handle = stream

    def read_array(self, wrapper: Any) -> Any:
        """joblib writes each array's content after the wrapper that describes it."""
        if "ensure_native_byte_order" in inspect.signature(wrapper.read).parameters:
            return wrapper.read(self, ensure_native_byte_order=True)
        return wrapper.read(self)


def is_joblib_array(thing: Any) -> bool:
    return type(thing).__name__ == "NumpyArrayWrapper"


def modern_name(module: str, name: str) -> tuple[str, str]:
    """Protocols 0 to 2 write the names of Python 2."""
    module, name = _compat_pickle.NAME_MAPPING.get((module, name), (module, name))
    return _compat_pickle.IMPORT_MAPPING.get(module, module), name
