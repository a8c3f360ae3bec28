"""Chooses the library that handles a model."""

from typing import Any

from validator.config import ModelSettings
from validator.errors import InputError
from validator.model.libraries import (
    catboost,
    functions,
    lightgbm,
    onnx,
    optbinning,
    pygam,
    statsmodels,
    xgboost,
)
from validator.model.libraries.base import Library
from validator.model.libraries.scikit_learn.estimators import ScikitLearn
from validator.model.model import Model
from validator.model.versions import Mismatch

_SPECIFIC: list[Library] = [
    onnx.Onnx(),
    catboost.CatBoost(),
    xgboost.XGBoost(),
    lightgbm.LightGbm(),
    statsmodels.Statsmodels(),
    pygam.PyGam(),
    optbinning.OptBinning(),
]

# The first that recognises a model gets it. Other libraries' estimators can be steps of a pipeline.
LIBRARIES: list[Library] = [*_SPECIFIC, ScikitLearn(_SPECIFIC), functions.Functions()]


def adapt(thing: Any, settings: ModelSettings) -> Model:
    for library in LIBRARIES:
        if library.recognises(thing):
            return _with_declared_task(library.adapt(thing, settings), settings)
    raise InputError(
        f"The model is a {type(thing).__name__}, which cannot predict. "
        "Save the fitted model on its own, or score it with scoring.py:function."
    )


def _with_declared_task(model: Model, settings: ModelSettings) -> Model:
    own = model.description.task
    if settings.task in (None, own):
        return model
    if own is None:
        return model.described_as(task=settings.task)
    if own == "regression":  # a PD that was fitted as a number
        return model.described_as(task="classification", has_classes=False, scale="log-odds")
    raise InputError(
        f"model.task is {settings.task}, but this {model.description.kind} is a {own} model."
    )


def mismatches(raw: bytes, notices: list[Any]) -> list[Mismatch]:
    """Those of a pipeline come before those of its steps."""
    found = []
    for library in reversed(LIBRARIES):
        found += library.mismatches(raw, notices)
    return found
