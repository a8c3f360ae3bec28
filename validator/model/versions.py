"""The gate against models that another library version would score wrongly without an error."""

import re
from dataclasses import dataclass
from importlib import import_module

# These scored the same from scikit-learn 1.3 to 1.9. The other way, from newer to older, they can break.
STABLE = {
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


@dataclass(frozen=True)
class Mismatch:
    library: str
    written: str
    installed: str
    harmless: bool = False

    def __str__(self) -> str:
        return f"The model was saved with {self.library} {self.written} and is read with {self.installed}"

    @property
    def remedy(self) -> str:
        return f"pip install {self.library}=={self.written}"


def _minor(version: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d+", version)[:2]]


def scikit_learn(raw: bytes, written_by: dict[str, str]) -> list[Mismatch]:
    """`written_by` has a version by class, from scikit-learn's own warnings; the bytes serve when loading failed."""
    stored = re.search(rb"_sklearn_version.{0,12}?(\d+\.\d+(\.\d+)?)", raw, re.DOTALL)
    written = next(iter(written_by.values()), stored[1].decode() if stored else None)
    if written is None:
        return []
    installed = import_module("sklearn").__version__
    harmless = (
        bool(written_by) and set(written_by) <= STABLE and _minor(written) < _minor(installed)
    )
    return (
        [Mismatch("scikit-learn", written, installed, harmless)]
        if _minor(written) != _minor(installed)
        else []
    )


def xgboost(raw: bytes) -> list[Mismatch]:
    """A booster stores the version that wrote it, as UBJSON or JSON."""
    if b"learner" not in raw:
        return []
    binary = re.findall(rb"version\[#L\x00{7}\x03i(.)i(.)i(.)", raw, re.DOTALL)
    text = re.findall(rb'"version":\s*\[\s*(\d+),\s*(\d+),\s*(\d+)\s*\]', raw)
    found = [[ord(part) for part in version] for version in binary] + [
        list(map(int, version)) for version in text
    ]
    if not found:
        return []
    installed = import_module("xgboost").__version__
    newest = max(found)
    return (
        [Mismatch("xgboost", ".".join(map(str, newest)), installed)]
        if newest[:2] > _minor(installed)
        else []
    )
