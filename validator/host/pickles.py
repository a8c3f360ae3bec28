"""Pickle and joblib files: their compression, and the loading of those that the user trusts."""

from __future__ import annotations

import io
import pickle
import sys
from pathlib import Path
from typing import IO, Any

from validator import limits
from validator.errors import InputError
from validator.extras import require
from validator.host.guarded.allowed import ALLOWED
from validator.host.unpickling import Unpickler, is_joblib_array, modern_name

# How joblib's compressed files begin: zlib, gzip, bzip2, xz, lzma and lz4.
_COMPRESSED = (b"x", b"\x1f\x8b", b"BZ", b"\xfd7zXZ", b"]\x00", b'\x04"M\x18')


def too_large(path: Path) -> InputError:
    return InputError(
        f"{path.name} holds more than the limit of {limits.MODEL_BYTES:,} bytes for a model."
    )


def read_bytes(path: Path) -> bytes:
    """The file's content, decompressed if joblib compressed it."""
    if path.stat().st_size > limits.MODEL_BYTES:
        raise too_large(path)
    raw = path.read_bytes()
    if not raw.startswith(_COMPRESSED):
        return raw
    from joblib.numpy_pickle_utils import _COMPRESSORS

    for compressor in _COMPRESSORS.values():
        if raw.startswith(compressor.prefix):
            with compressor.decompressor_file(io.BytesIO(raw)) as stream:
                _refuse_too_large(stream, path)
            with compressor.decompressor_file(io.BytesIO(raw)) as stream:
                return stream.read()
    return raw


def _refuse_too_large(stream: IO[bytes], path: Path) -> None:
    """Measures it in little memory."""
    size = 0
    while chunk := stream.read(1024**2):
        size += len(chunk)
        if size > limits.MODEL_BYTES:
            raise too_large(path)


class _TrustingUnpickler(Unpickler):
    dispatch = dict(Unpickler.dispatch)

    def __init__(self, stream: IO[bytes], name: str, own_code: dict[str, Any]) -> None:
        super().__init__(stream)
        self.name = name
        self.own_code = own_code

    def load_build(self) -> None:
        Unpickler.dispatch[pickle.BUILD[0]](self)
        if is_joblib_array(self.stack[-1]):
            self.stack[-1] = self.read_array(self.stack[-1])

    dispatch[pickle.BUILD[0]] = load_build

    def find_class(self, module: str, name: str) -> Any:
        module, name = modern_name(module, name)
        if name in self.own_code and (module == "__main__" or module not in sys.modules):
            return self.own_code[name]
        try:
            require(module)
            return super().find_class(module, name)
        except (ImportError, AttributeError):
            known_packages = {allowed.partition(".")[0] for allowed, _ in ALLOWED}
            if module.partition(".")[0] in known_packages:
                raise
            raise InputError(
                f"{self.name} needs {module}.{name}, which cannot be imported. "
                "Install its library, or name the file that defines it with --code FILE.py."
            ) from None


def load_trusted(raw: bytes, name: str, own_code: dict[str, Any]) -> Any:
    return _TrustingUnpickler(io.BytesIO(raw), name, own_code).load()
