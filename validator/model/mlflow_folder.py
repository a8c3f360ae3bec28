"""An MLflow model folder, read as plain text. No module, code or type that it names is used."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from validator import limits, yamlfile
from validator.errors import InputError
from validator.formats import listing
from validator.model import packages

MANIFEST = "MLmodel"
_DEEPEST = 5  # mlruns/EXPERIMENT/models/ID/artifacts lies four below


@dataclass(frozen=True)
class _Flavour:
    file_key: str
    version_key: str | None = None
    library: str = ""


_FLAVOURS = {
    "sklearn": _Flavour("pickled_model", "sklearn_version", "scikit-learn"),
    "xgboost": _Flavour("data", "xgb_version", "xgboost"),
    "lightgbm": _Flavour("data", "lgb_version", "lightgbm"),
    "catboost": _Flavour("data", "catboost_version", "catboost"),
    "statsmodels": _Flavour("data", "statsmodels_version", "statsmodels"),
    "onnx": _Flavour("data"),  # its version is the format's, not the runtime's
}


def folders_with_models(folder: Path) -> list[Path]:
    """The folder itself if it is a model, or else the models below it."""
    found: list[Path] = []
    for depth in range(_DEEPEST + 1):
        for manifest in sorted(folder.glob("*/" * depth + MANIFEST)):
            # Some versions keep a copy of the manifest in a subfolder of the model.
            is_copy = any(model in manifest.parents for model in found)
            if _is_file_in(manifest, folder) and not is_copy:
                found.append(manifest.parent)
    return found


class MlflowModel:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._manifest = folder / MANIFEST
        self._content = yamlfile.read(self._manifest, "model description").content
        self._flavour, self._entries = self._choose_flavour()

    def _choose_flavour(self) -> tuple[_Flavour, dict[str, Any]]:
        flavours = self._content.get("flavors")
        if not isinstance(flavours, dict) or not flavours:
            raise InputError(f"{self._manifest} lists no flavors, so it describes no model.")
        for name, flavour in _FLAVOURS.items():
            entries = flavours.get(name)
            # CatBoost can also export forms that it does not read as a whole model.
            if isinstance(entries, dict) and entries.get("save_format", "cbm") == "cbm":
                return flavour, entries
        raise self._needs_mlflow(list(flavours))

    def _needs_mlflow(self, flavours: list[str]) -> InputError:
        return InputError(
            f"{self._folder} is an MLflow model that only mlflow can run "
            f"(it is saved as {listing(flavours)}).\n"
            "- If you trust its code, and it predicts PDs, put these lines in scoring.py. With the "
            "PATH of a Python that has mlflow and the model's libraries, run: "
            "validate scoring.py:score DATA --python PATH\n"
            "    import mlflow.pyfunc\n"
            f"    score = mlflow.pyfunc.load_model({str(self._folder.resolve())!r}).predict\n"
            "- Or export the data with its scores and the outcome, and run: "
            "validate DATA --score COLUMN"
        )

    def file(self) -> Path:
        name = self._entries.get(self._flavour.file_key)
        if not isinstance(name, str) or not name or not name.isprintable():
            raise InputError(f"{self._manifest} does not name the model's file.")
        file = self._folder / name
        leads_out = Path(name).is_absolute() or ".." in Path(name).parts
        if leads_out or (file.exists() and not _lies_in(file, self._folder)):
            raise InputError(
                f"{self._manifest} names '{name}', which leads out of its folder. "
                "If that is the model, give that file as MODEL."
            )
        if not file.is_file():
            raise InputError(
                f"{self._manifest} names '{name}', which is not there. Copy the whole folder again."
            )
        return file

    def names(self) -> list[str] | None:
        """Those of a signature of columns. One of tensors names no features."""
        try:
            inputs = json.loads(self._content["signature"]["inputs"])
            names = [column["name"] for column in inputs if column["type"] != "tensor"]
        except KeyError, TypeError, ValueError, RecursionError:
            return None
        # A frame that was made from an array has numbers as its names.
        are_names = all(isinstance(name, str) for name in names)
        return names if names and are_names else None

    def versions(self) -> dict[str, str]:
        versions = self._pins("conda.yaml") | self._pins("requirements.txt")
        own = str(yamlfile.as_typed(self._entries.get(self._flavour.version_key or "")))
        if self._flavour.library and packages.is_version(own):
            versions[self._flavour.library] = own
        return versions

    def _pins(self, name: str) -> dict[str, str]:
        file = self._folder / name
        if not _is_file_in(file, self._folder):
            return {}
        try:
            with file.open(encoding="utf-8-sig", errors="replace") as text:
                lines = text.read(limits.YAML_BYTES).splitlines()
        except OSError as error:
            raise InputError(f"Cannot read {file}: {error.strerror}.") from None
        pins = [packages.read_pin(_requirement(line)) for line in lines]
        return dict(pin for pin in pins if pin)


def _requirement(line: str) -> str:
    """The line without its list mark, hashes and comment."""
    return re.split(r"#|--hash|\\", line.strip().removeprefix("- "))[0]


def _lies_in(path: Path, folder: Path) -> bool:
    return path.resolve().is_relative_to(folder.resolve())


def _is_file_in(path: Path, folder: Path) -> bool:
    return path.is_file() and _lies_in(path, folder)
