"""What an auditor needs in order to make a run again."""

import contextlib
import hashlib
import pickle
import platform
import sys
from importlib import metadata
from pathlib import Path
from typing import Any

from validator import __version__
from validator.results import InputFile
from validator.store.evidence import hash_if_stored

_LIBRARIES = {
    "numpy": "numpy",
    "pandas": "pandas",
    "scipy": "scipy",
    "pyarrow": "pyarrow",
    "numba": "numba",
    "sklearn": "scikit-learn",
    **{
        name: name
        for name in (
            "xgboost",
            "lightgbm",
            "catboost",
            "statsmodels",
            "optbinning",
            "onnxruntime",
            "pygam",
            "shap",
            "lime",
        )
    },
}


IN_MEMORY = " in memory"


def versions() -> dict[str, str]:
    found = {"credit-model-validator": __version__, "python": platform.python_version()}
    for module, name in _LIBRARIES.items():
        if module in sys.modules:
            found[name] = getattr(sys.modules[module], "__version__", None) or metadata.version(
                name
            )
    return found


def describe_input(source: Any) -> InputFile:
    """A file by its bytes; an object by its content, where that can be read."""
    if isinstance(source, str | Path):
        return InputFile(name=str(source), sha256=hash_if_stored(Path(source)))
    import pandas as pd

    digest = None
    with contextlib.suppress(Exception):  # lambdas do not pickle, and columns of lists do not hash
        if isinstance(source, pd.DataFrame):
            content = (
                repr(list(source.columns)).encode()
                + pd.util.hash_pandas_object(source, index=False).to_numpy().tobytes()
            )
        else:
            content = pickle.dumps(source)
        digest = None if hasattr(source, "__code__") else hashlib.sha256(content).hexdigest()
    return InputFile(name=type(source).__name__ + IN_MEMORY, sha256=digest)
