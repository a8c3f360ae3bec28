"""Trains a scikit-learn estimator again by its own recipe: the same steps, samplers and settings."""

from importlib.metadata import version
from typing import Any

import numpy as np

from validator.methods.arrays import Array
from validator.model import boosters
from validator.model.model import library_of
from validator.model.preprocessing import is_sampler, steps_of


def monotone_parameter(final: Any) -> str | None:
    """The parameter through which a booster takes monotone constraints."""
    if library_of(final) & {"xgboost", "lightgbm"}:
        return "monotone_constraints"
    if getattr(final, "_preprocessor", None) is not None and version("scikit-learn").startswith(
        "1.4."
    ):
        return None  # it moves categorical columns to the front, and leaves the constraints behind
    return "monotonic_cst" if type(final).__name__.startswith("HistGradientBoosting") else None


def refit(thing: Any, data: Any, y: Array, weight: Array | None, monotone: list[int] | None) -> Any:
    """The same estimator, with the settings that its search or early stopping ended on, fitted to other rows."""
    from sklearn.pipeline import Pipeline
    from sklearn.utils.validation import has_fit_parameter

    steps = steps_of(thing, with_samplers=True)
    fitted = steps[-1]
    if (
        "Frozen" in type(getattr(fitted, "estimator", fitted)).__name__
        or getattr(fitted, "cv", None) == "prefit"
    ):
        raise ValueError("its inner model is frozen")
    fresh = [_unfitted(step) for step in steps]
    for place, (step, original) in enumerate(zip(fresh, steps, strict=True)):
        _keep_chosen_columns(step, original, is_first=place == 0)
    final = fresh[-1]
    options = boosters.settle_for_refit(final, fitted)
    if monotone is not None:
        signs = tuple(monotone) if "xgboost" in library_of(final) else monotone
        final.set_params(**{str(monotone_parameter(final)): signs})
    resamples = any(map(is_sampler, steps))
    if weight is not None and has_fit_parameter(final, "sample_weight") and not resamples:
        options["sample_weight"] = weight / weight.mean()
    elif (
        weight is not None
    ):  # weights cannot reach the last step, so rows are drawn in proportion to them
        drawn = np.random.default_rng(0).choice(len(y), len(y), p=weight / weight.sum())
        data, y = data.take(drawn, axis=0), y[drawn]
    if len(fresh) == 1:
        return final.fit(data, y, **options)
    chain = Pipeline
    if resamples:
        import imblearn.pipeline

        chain = imblearn.pipeline.Pipeline
    pipeline = chain([(f"step{i}", step) for i, step in enumerate(fresh)])
    return pipeline.fit(
        data, y, **{f"step{len(fresh) - 1}__{name}": value for name, value in options.items()}
    )


def _unfitted(step: Any) -> Any:
    """A copy in which unseeded parts are seeded, and nothing writes a cache or a log."""
    from sklearn.base import clone

    # CatBoost copies its lists, which scikit-learn's clone takes for a change.
    fresh = type(step)(**step.get_params()) if "catboost" in library_of(step) else clone(step)
    changes: dict[str, Any] = {}
    for name, value in fresh.get_params().items():
        if name.endswith("random_state") and value is None or name.endswith("verbose") and value:
            changes[name] = 0
        elif name.rpartition("__")[2] in ("memory", "callbacks"):
            changes[name] = None
        elif "catboost" in library_of(value):
            changes[f"{name}__allow_writing_files"] = False
    fresh.set_params(**changes)
    return fresh


def _keep_chosen_columns(fresh: Any, fitted: Any, is_first: bool) -> None:
    """Columns that training chose by their type stay chosen, since a text file does not keep types."""
    if (
        type(fitted).__name__ == "ColumnTransformer" and is_first
    ):  # a later one's columns can change with the rows
        chosen = {name: columns for name, _, columns in fitted.transformers_}
        fresh.transformers = [(name, part, chosen[name]) for name, part, _ in fresh.transformers]
    elif getattr(fitted, "is_categorical_", None) is not None:
        fresh.set_params(categorical_features=fitted.is_categorical_)
    elif getattr(fitted, "categorical_features_", None) is not None:  # SMOTENC
        fresh.set_params(categorical_features=list(fitted.categorical_features_))
