"""A pipeline's steps and their settings, for a reader."""

from __future__ import annotations

import inspect
from typing import Any

import numpy as np

from validator.host.libraries.common import settings_in_words
from validator.host.libraries.scikit_learn.pipelines import (
    AsStep,
    inner_models,
    is_sampler,
    steps_of,
)

MOST_STEPS = 40
MOST_COLUMNS = 8


def steps_in_words(thing: Any, as_step: AsStep, place: str = "") -> list[tuple[str, str]]:
    """Each step's name and settings. One that is inside another says where."""
    lines = []
    if hasattr(thing, "best_estimator_"):
        lines.append((f"{type(thing).__name__}{place}", "chose the settings below"))
    for step in steps_of(thing, with_samplers=True):
        name = type(step).__name__
        when = " (in training only)" if is_sampler(step) else ""
        lines.append((f"{name}{when}{place}", settings_in_words(_chosen(step, as_step))))
        for _, part, columns in getattr(step, "transformers_", []):
            if _passes_through(part):
                lines.append((f"Passed on unchanged: {_columns(columns)}", ""))
            elif not isinstance(part, str):
                lines += steps_in_words(part, as_step, f", on {_columns(columns)}")
        for inner in inner_models(step):
            lines += steps_in_words(inner, as_step, f", in {name}")
    distinct = list(dict.fromkeys(lines))  # a calibration holds one model for each fold
    if len(distinct) > MOST_STEPS:
        return [*distinct[:MOST_STEPS], (f"{len(distinct) - MOST_STEPS} more", "")]
    return distinct


def _passes_through(part: Any) -> bool:
    """Newer versions of scikit-learn fit "passthrough" as a FunctionTransformer of no function."""
    if isinstance(part, str):
        return part == "passthrough"
    return type(part).__name__ == "FunctionTransformer" and part.func is None


def _chosen(step: Any, as_step: AsStep) -> dict[str, Any]:
    """The settings that are not the defaults of the version in which it runs."""
    defaults: dict[str, Any] = {}
    for kind in reversed(type(step).__mro__[:-1]):
        parameters = inspect.signature(vars(kind).get("__init__", lambda: None)).parameters
        defaults.update({name: parameter.default for name, parameter in parameters.items()})
    defaults.update(dict.fromkeys(vars(step).get("kwargs") or {}))
    settings = as_step(step).settings()
    return {
        name: value
        for name, value in settings.items()
        if name in defaults and not hasattr(value, "fit") and repr(value) != repr(defaults[name])
    }


def _columns(columns: Any) -> str:
    if not isinstance(columns, (list, tuple)):
        return "some columns"
    if all(isinstance(chosen, (bool, np.bool_)) for chosen in columns):  # a mask
        columns = np.flatnonzero(columns).tolist()
    names = [name if isinstance(name, str) else f"column {name + 1}" for name in columns]
    rest = f" and {len(names) - MOST_COLUMNS} more" if len(names) > MOST_COLUMNS else ""
    return ", ".join(names[:MOST_COLUMNS]) + rest
