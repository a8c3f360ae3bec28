"""Which version of scikit-learn wrote a file, and whether that matters."""

from __future__ import annotations

import re
from importlib import import_module
from typing import Any

from validator.host.versions import Mismatch, minor_version

# These scored the same from scikit-learn 1.3 to 1.9. From newer to older, they can break.
_STABLE = {
    "LogisticRegression",
    "LogisticRegressionCV",
    "MLPClassifier",
    "MLPRegressor",
    "LabelBinarizer",
    "Pipeline",
    "StandardScaler",
    "MinMaxScaler",
    "MaxAbsScaler",
    "RobustScaler",
}
_STORED_VERSION = re.compile(rb"_sklearn_version.{0,12}?(\d+\.\d+(\.\d+)?)", re.DOTALL)


def find_mismatches(raw: bytes, notices: list[Any]) -> list[Mismatch]:
    """Its warnings give a version for each class. The bytes serve when loading failed."""
    by_class = {}
    for notice in notices:
        if hasattr(notice, "original_sklearn_version"):
            by_class[notice.estimator_name] = notice.original_sklearn_version
    if by_class:
        written = next(iter(by_class.values()))
    elif stored := _STORED_VERSION.search(raw):
        written = stored[1].decode()
    else:
        return []
    installed = import_module("sklearn").__version__
    if minor_version(written) == minor_version(installed):
        return []
    is_older = minor_version(written) < minor_version(installed)
    harmless = is_older and bool(by_class) and set(by_class) <= _STABLE
    return [Mismatch("scikit-learn", written, installed, harmless)]
