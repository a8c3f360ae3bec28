"""Another version of a library can score a model wrongly, without any error."""

from __future__ import annotations

import os
import platform
import re
import shlex
import sys
from dataclasses import dataclass
from importlib import metadata

# The libraries that a model can need: the name that pip knows, and the name that is imported.
MODULES = {
    "numpy": "numpy",
    "pandas": "pandas",
    "scipy": "scipy",
    "joblib": "joblib",
    "pyarrow": "pyarrow",
    "scikit-learn": "sklearn",
    "xgboost": "xgboost",
    "lightgbm": "lightgbm",
    "catboost": "catboost",
    "statsmodels": "statsmodels",
    "optbinning": "optbinning",
    "pygam": "pygam",
    "skops": "skops",
    "onnxruntime": "onnxruntime",
    "imbalanced-learn": "imblearn",
    "category-encoders": "category_encoders",
    "feature-engine": "feature_engine",
    "interpret-core": "interpret",
}
_RECORDED = {**MODULES, "numba": "numba", "shap": "shap", "lime": "lime"}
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
    for name, module in _RECORDED.items():
        if module in sys.modules:
            stated = getattr(sys.modules[module], "__version__", None)
            found[name] = str(stated or metadata.version(name))
    return found


def minor_version(version: str) -> list[int]:
    """[1, 4] for 1.4.2."""
    return [int(part) for part in re.findall(r"\d+", version)[:2]]
