"""Pickle and joblib files, loaded through the allow-list."""

import _compat_pickle
import io
import sys
from pathlib import Path
from typing import IO, Any

from joblib.numpy_pickle import NumpyUnpickler
from joblib.numpy_pickle_utils import _COMPRESSORS

from validator import limits
from validator.errors import InputError
from validator.inputs.extras import require
from validator.inputs.models.allowed import ALLOWED


def too_large(path: Path) -> InputError:
    return InputError(f"{path.name} holds more than the limit of {limits.MODEL_BYTES:,} bytes for a model.")


def read_bytes(path: Path) -> bytes:
    """The file's content, decompressed if joblib compressed it."""
    if path.stat().st_size > limits.MODEL_BYTES:
        raise too_large(path)
    raw = path.read_bytes()
    for compressor in _COMPRESSORS.values():
        if raw.startswith(compressor.prefix):
            size = 0
            with compressor.decompressor_file(io.BytesIO(raw)) as stream:  # measured first, in little memory
                while chunk := stream.read(1024**2):
                    size += len(chunk)
                    if size > limits.MODEL_BYTES:
                        raise too_large(path)
            with compressor.decompressor_file(io.BytesIO(raw)) as stream:
                return stream.read()
    return raw


def refusal(file: str, name: str) -> InputError:
    return InputError(
        f"{file} refers to {name}, which is not on the list of known model parts, and loading it could run code. "
        "If you trust the file, add --trust-model (and --code FILE.py if it uses the developer's own classes)."
    )


class _Unpickler(NumpyUnpickler):
    def __init__(self, stream: IO[bytes], name: str, trusted: bool, own_code: dict[str, Any]) -> None:
        super().__init__("", stream, ensure_native_byte_order=True)
        self.name, self.trusted, self.own_code = name, trusted, own_code

    def find_class(self, module: str, name: str) -> Any:
        module, name = _compat_pickle.NAME_MAPPING.get((module, name), (module, name))  # protocols 0 to 2
        module = _compat_pickle.IMPORT_MAPPING.get(module, module)
        if not self.trusted and (module, name) not in ALLOWED:
            raise refusal(self.name, f"{module}.{name}")
        if name in self.own_code and (module == "__main__" or module not in sys.modules):
            return self.own_code[name]
        try:
            require(module)
            found = super().find_class(module, name)
        except (ImportError, AttributeError):
            if module.partition(".")[0] in {allowed.partition(".")[0] for allowed, _ in ALLOWED}:
                raise
            raise InputError(
                f"{self.name} needs {module}.{name}, which cannot be imported. Install its library, or name the "
                "file that defines it with --code FILE.py."
            ) from None
        return found if self.trusted or module != "statsmodels.base.data" else _without_formula(found, self.name)


def _without_formula(holder: type, file: str) -> type:
    """statsmodels keeps a formula as a string in its data holder, and evaluates it while that loads."""

    def set_state(self: object, state: dict[str, Any]) -> None:
        if any(key == "formula" or key.startswith("restore_") for key in state):
            raise refusal(file, "a statsmodels formula")
        vars(self).update(state)

    return type(holder.__name__, (holder,), {"__setstate__": set_state})


def unpickle(raw: bytes, name: str, trusted: bool, own_code: dict[str, Any]) -> Any:
    return _Unpickler(io.BytesIO(raw), name, trusted, own_code).load()
