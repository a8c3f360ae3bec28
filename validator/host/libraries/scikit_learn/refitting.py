"""Trains an estimator again by its own recipe: the same steps, samplers and settings."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from validator.host.libraries.scikit_learn.pipelines import AsStep, is_sampler, steps_of


def refit(
    whole: Any,
    data: Any,
    y: np.ndarray,
    weight: np.ndarray | None,
    monotone: list[int] | None,
    as_step: AsStep,
) -> Any:
    """It keeps the settings on which its search or its early stopping ended."""
    from sklearn.utils.validation import has_fit_parameter

    steps = steps_of(whole, with_samplers=True)
    _refuse_frozen(steps[-1])
    for estimator in _estimators_in(steps):
        step = as_step(estimator)
        if step.why_never_refitted:
            raise ValueError(step.why_never_refitted)
        step.complete_settings()
    fresh = [_unfitted(step, as_step) for step in steps]
    for place, step in enumerate(steps):
        _keep_chosen_columns(fresh[place], step, is_first=place == 0)
    last = as_step(steps[-1])
    options = last.settle_for_refit(fresh[-1])
    if monotone is not None:
        last.constrain(fresh[-1], monotone)
    resamples = any(map(is_sampler, steps))
    if weight is not None and has_fit_parameter(fresh[-1], "sample_weight") and not resamples:
        options["sample_weight"] = weight / weight.mean()
    elif weight is not None:
        # Weights cannot reach the last step, so rows are drawn in proportion to them.
        drawn = np.random.default_rng(0).choice(len(y), len(y), p=weight / weight.sum())
        data = data.take(drawn, axis=0)
        y = y[drawn]
    return _fit(fresh, data, y, options, resamples)


def _fit(
    steps: list[Any], data: Any, y: np.ndarray, options: dict[str, Any], resamples: bool
) -> Any:
    """`options` are for the last step."""
    if len(steps) == 1:
        return steps[0].fit(data, y, **options)
    if resamples:
        from imblearn.pipeline import Pipeline
    else:
        from sklearn.pipeline import Pipeline
    named = [(f"step{place}", step) for place, step in enumerate(steps)]
    last_name = named[-1][0]
    routed = {f"{last_name}__{name}": value for name, value in options.items()}
    return Pipeline(named).fit(data, y, **routed)


def _refuse_frozen(last: Any) -> None:
    held = getattr(last, "estimator", last)
    if "Frozen" in type(held).__name__ or getattr(last, "cv", None) == "prefit":
        raise ValueError("its inner model is frozen")


def _estimators_in(value: Any) -> Iterator[Any]:
    """At any depth of its settings. get_params would raise on one that lacks a newer setting."""
    if isinstance(value, (list, tuple)):
        for member in value:
            yield from _estimators_in(member)
    elif hasattr(value, "get_params") and not isinstance(value, type):
        yield value
        for name, setting in list(vars(value).items()):
            if not name.startswith("_") and not name.endswith("_"):
                yield from _estimators_in(setting)


def _unfitted(step: Any, as_step: AsStep) -> Any:
    """A copy in which unseeded parts are seeded, and nothing writes a cache or a log."""
    fresh = as_step(step).unfitted()
    changes: dict[str, Any] = {}
    for name, value in fresh.get_params().items():
        is_unseeded = name.endswith("random_state") and value is None
        if is_unseeded or (name.endswith("verbose") and value):
            changes[name] = 0
        elif name.rpartition("__")[2] in ("memory", "callbacks"):
            changes[name] = None
        else:  # it may be an estimator itself
            for setting, quiet in as_step(value).quiet_settings.items():
                changes[f"{name}__{setting}"] = quiet
    fresh.set_params(**changes)
    return fresh


def _keep_chosen_columns(fresh: Any, fitted: Any, is_first: bool) -> None:
    """Columns that training chose by their type stay chosen, since a text file keeps no types."""
    # The columns of a later ColumnTransformer can change with the rows.
    if type(fitted).__name__ == "ColumnTransformer" and is_first:
        chosen = {name: columns for name, _, columns in fitted.transformers_}
        fresh.transformers = [(name, part, chosen[name]) for name, part, _ in fresh.transformers]
    elif getattr(fitted, "is_categorical_", None) is not None:
        fresh.set_params(categorical_features=fitted.is_categorical_)
    elif getattr(fitted, "categorical_features_", None) is not None:  # SMOTENC
        fresh.set_params(categorical_features=list(fitted.categorical_features_))
