"""Libraries beyond the core, imported when an input needs them."""

from __future__ import annotations

import sys
from importlib import import_module
from types import ModuleType

from validator.errors import NotInstalled

EXTRAS = {
    "lightgbm": "lightgbm",
    "catboost": "catboost",
    "statsmodels": "statsmodels",
    "optbinning": "optbinning",
    "imblearn": "imbalanced-learn",
    "category_encoders": "category-encoders",
    "feature_engine": "feature-engine",
    "interpret": "interpret",
    "skops": "skops",
    "onnxruntime": "onnx",
    "distributed": "dask",
    "deltalake": "delta",
    "pyhanko": "sign",
}


def require(module: str) -> ModuleType:
    try:
        return import_module(module)
    except ModuleNotFoundError:
        library = module.partition(".")[0]
        if library not in EXTRAS or sys.modules.get(library):
            raise
        raise NotInstalled(
            f"This needs {library}, which is not installed. "
            f"It comes with the '{EXTRAS[library]}' extra: "
            f'run pip install ".[{EXTRAS[library]}]" in this tool\'s folder.',
            library,
        ) from None
