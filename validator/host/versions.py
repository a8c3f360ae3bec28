"""Another version of a library can score a model wrongly, without any error."""

from __future__ import annotations

import os
import platform
import re
import shlex
import sys
from dataclasses import dataclass
from importlib import metadata

_AS_IMPORTED = """
    numpy pandas scipy pyarrow numba xgboost lightgbm catboost statsmodels optbinning onnxruntime
    pygam shap lime category_encoders feature_engine
"""
_RECORDED = {
    **{name: name for name in _AS_IMPORTED.split()},
    "sklearn": "scikit-learn",
    "imblearn": "imbalanced-learn",
    "interpret": "interpret-core",
}
_IN_AN_ENVIRONMENT = r"model-env\Scripts\python.exe" if os.name == "nt" else "model-env/bin/python"


@dataclass(frozen=True)
class Mismatch:
    library: str
    written: str
    installed: str
    harmless: bool = False

    def __str__(self) -> str:
        return (
            f"The model was saved with {self.library} {self.written} "
            f"and is read with {self.installed}"
        )


def remedy(model: object) -> str:
    """For any mismatch. `model` is the path that the user gave."""
    return (
        f"Build its own environment with: validate env {shlex.quote(str(model))} --out model-env\n"
        f"Then add: --python {_IN_AN_ENVIRONMENT}"
    )


def in_use() -> dict[str, str]:
    """Of this interpreter, and of the libraries that it has imported."""
    found = {"python": platform.python_version()}
    for module, name in _RECORDED.items():
        if module in sys.modules:
            stated = getattr(sys.modules[module], "__version__", None)
            found[name] = str(stated or metadata.version(name))
    return found


def minor_version(version: str) -> list[int]:
    """[1, 4] for 1.4.2."""
    return [int(part) for part in re.findall(r"\d+", version)[:2]]
