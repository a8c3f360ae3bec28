"""Validation reports for credit-risk models."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from validator.api import validate
    from validator.errors import InputError
    from validator.methods.simulation import simulate
    from validator.validation import Validation

__version__ = "0.2.0"
__all__ = ["InputError", "Validation", "simulate", "validate"]

# Imported on first use, so that `validate --help` loads no numerical library.
_HOMES = {
    "InputError": "errors",
    "Validation": "validation",
    "simulate": "methods.simulation",
    "validate": "api",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'validator' has no attribute {name!r}")
    return getattr(import_module(f"validator.{_HOMES[name]}"), name)
