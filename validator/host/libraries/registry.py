"""Chooses the library that handles a model."""

from __future__ import annotations

from typing import Any

from validator.errors import InputError
from validator.host.libraries import (
    category_encoders,
    feature_engine,
    functions,
    interpret,
    lightgbm,
    onnx,
    optbinning,
    pygam,
    statsmodels,
)
from validator.host.libraries.base import Library
from validator.host.libraries.catboost.models import CatBoost
from validator.host.libraries.scikit_learn.estimators import ScikitLearn
from validator.host.libraries.xgboost.models import XGBoost
from validator.host.model import Model
from validator.host.stated import Stated
from validator.host.versions import Mismatch

_SPECIFIC: list[Library] = [
    onnx.Onnx(),
    CatBoost(),
    XGBoost(),
    lightgbm.LightGbm(),
    statsmodels.Statsmodels(),
    pygam.PyGam(),
    optbinning.OptBinning(),
    category_encoders.CategoryEncoders(),
    feature_engine.FeatureEngine(),
    interpret.Interpret(),
]

# The first that recognises a model gets it. Other libraries' estimators can be steps of a pipeline.
LIBRARIES: list[Library] = [*_SPECIFIC, ScikitLearn(_SPECIFIC), functions.Functions()]


def adapt(thing: Any, stated: Stated) -> Model:
    for library in LIBRARIES:
        if library.recognises(thing):
            return _with_declared_task(library.adapt(thing, stated), stated)
    raise InputError(
        f"The model is a {type(thing).__name__}, which cannot predict. "
        "Save the fitted model on its own, or score it with scoring.py:function."
    )


def _with_declared_task(model: Model, stated: Stated) -> Model:
    own = model.description.task
    if stated.task in (None, own):
        return model
    if own is None:
        return model.described_as(task=stated.task)
    if own == "regression":  # a PD that was fitted as a number
        return model.described_as(task="classification", has_classes=False, scale="log-odds")
    raise InputError(
        f"model.task is {stated.task}, but this {model.description.kind} is a {own} model."
    )


def mismatches(raw: bytes, notices: list[Any]) -> list[Mismatch]:
    """Those of a pipeline come before those of its steps."""
    found = []
    for library in reversed(LIBRARIES):
        found += library.mismatches(raw, notices)
    return found
