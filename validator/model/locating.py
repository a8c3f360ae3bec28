"""Finds the file that holds the model, in what the user named."""

from dataclasses import dataclass, field
from pathlib import Path

from validator import foreign
from validator.errors import InputError
from validator.formats import listing
from validator.model.mlflow_folder import MANIFEST, MlflowModel, folders_with_models


@dataclass(frozen=True)
class Located:
    file: Path
    # What the file's folder records of it.
    names: list[str] | None = None  # of its inputs, in order
    versions: dict[str, str] = field(default_factory=dict)  # by the name that pip knows


def locate(path: Path) -> Located:
    if path.is_dir():
        return _in_mlflow_folder(_only_model_in(path))
    if path.suffix == ".py":
        raise InputError(f"Name the scoring function too: {path}:function.")
    if path.name == MANIFEST:
        return _in_mlflow_folder(path.parent)
    _refuse_unusable(path)
    return Located(path)


def _only_model_in(folder: Path) -> Path:
    models = folders_with_models(folder)
    if not models:
        raise InputError(
            f"{folder.name or folder} looks like data, not a model. "
            "The order is: validate MODEL DATA."
        )
    if len(models) > 1:
        raise InputError(
            f"{folder} holds {len(models)} MLflow models. "
            f"Give one as MODEL: {listing(models, most=10, last='or')}."
        )
    return models[0]


def _in_mlflow_folder(folder: Path) -> Located:
    _refuse_unusable(folder / MANIFEST)
    model = MlflowModel(folder)
    file = model.file()
    _refuse_unusable(file)
    return Located(file, model.names(), model.versions())


def _refuse_unusable(file: Path) -> None:
    if not file.is_file():
        raise InputError(f"There is no model file {file}.")
    if file.stat().st_size == 0:
        raise InputError(f"{file.name} is empty.")
    foreign.refuse_as_model(file)
