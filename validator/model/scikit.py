"""Estimators with scikit-learn's interface, XGBoost's and LightGBM's wrappers among them."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from validator.errors import InputError
from validator.methods.arrays import Array
from validator.model import boosters, refitting
from validator.model.model import Model, library_of, two_classes
from validator.model.preprocessing import Reading, inner, steps_of


def estimator(thing: Any) -> Model:
    from sklearn.base import is_classifier

    steps = steps_of(thing)
    final = steps[-1]
    kind = _describe(final) + (" in a pipeline" if len(steps) > 1 else "")
    if not _fitted(final):
        raise InputError(f"This {kind} has not been fitted.")
    classifier = is_classifier(thing) or "Classifier" in type(final).__name__
    if classifier and not hasattr(thing, "predict_proba"):
        raise InputError(
            f"This {kind} gives no probabilities. Calibrate it, or give its scores with --score."
        )
    names, width = _inputs(thing, steps[0])

    def given(frame: pd.DataFrame) -> Any:
        by_position = names is None and not any(
            isinstance(dtype, pd.CategoricalDtype) for dtype in frame.dtypes
        )
        return frame.to_numpy() if by_position else frame

    def transform(frame: pd.DataFrame) -> Any:
        data = given(frame)
        for step in steps[:-1]:
            data = step.transform(data)
        return data

    def predict(frame: pd.DataFrame) -> Array:
        if _gives_margins(final):  # a search does not pass the request for margins on
            return predictor(final, classifier)(transform(frame))
        return predictor(thing, classifier)(given(frame))

    reading = Reading(width)
    reading.read(thing)
    model = Model(
        kind=kind,
        task="classification" if classifier else "regression",
        predict=predict,
        names=names,
        width=width,
        classes=two_classes(thing.classes_, kind) if classifier else (0, 1),
        scale="identity"
        if not classifier
        else "probability"
        if _averages_probabilities(final)
        else "log-odds",
        expects=reading.expects,
        unused=reading.unused,
        unplaced_levels=reading.unplaced_levels,
        transform=transform,
        final=final,
        coefficients=np.ravel(final.coef_) if "coef_" in vars(final) else None,
        constraints=_constraints(final),
        weighting=_weighting(final),
    )
    model.refit = lambda frame, y, weight, monotone: estimator(
        refitting.refit(thing, given(frame), y, weight, monotone)
    )
    return model


def predictor(thing: Any, classifier: bool) -> Callable[[Any], Array]:
    if not classifier:
        return thing.predict
    if _gives_margins(thing):
        return lambda data: expit(thing.predict(data, output_margin=True).astype(float))
    return lambda data: thing.predict_proba(data)[:, 1]


def _gives_margins(final: Any) -> bool:
    """With this objective, predict_proba returns margins up to XGBoost 3.4, and probabilities from 3.5."""
    return getattr(final, "objective", None) == "binary:logitraw"


def _describe(final: Any) -> str:
    libraries = {
        "xgboost": "XGBoost",
        "lightgbm": "LightGBM",
        "catboost": "CatBoost",
        "sklearn": "scikit-learn",
    }
    library = libraries.get(type(final).__module__.partition(".")[0], "custom")
    return f"{library} {type(final).__name__}"


def _fitted(final: Any) -> bool:
    if "catboost" in library_of(final):
        return bool(final.is_fitted())
    if hasattr(final, "__sklearn_is_fitted__"):
        return bool(final.__sklearn_is_fitted__())
    return any(name.endswith("_") for name in vars(final)) or not type(final).__module__.startswith(
        "sklearn"
    )


def _inputs(thing: Any, first: Any) -> tuple[list[str] | None, int | None]:
    while inner(first) and getattr(first, "feature_names_in_", None) is None:
        first = steps_of(inner(first)[0])[0]
    if "lightgbm" in library_of(first):
        return boosters.lightgbm_names(first.booster_), first.booster_.num_feature()
    if "catboost" in library_of(first):
        return boosters.catboost_names(first), len(first.feature_names_)
    if type(first).__name__ == "BinningProcess":
        return list(map(str, first.variable_names)), len(first.variable_names)
    names = getattr(first, "feature_names_in_", getattr(thing, "feature_names_in_", None))
    if names is not None:
        return [str(name) for name in names], len(names)
    width = getattr(first, "n_features_in_", None)
    if width is None:  # a step of the user's own, which takes a table and picks from it
        return [], None
    return None, int(width)


def _averages_probabilities(final: Any) -> bool:
    parts = (
        getattr(final, "estimators_", None)
        if "Forest" in type(final).__name__ or "Trees" in type(final).__name__
        else [final]
    )
    return hasattr((parts or [None])[0], "tree_")


def _settings(final: Any) -> dict[str, Any]:
    """get_params raises on many older pickles that still score correctly."""
    own = vars(final)
    return own | (own.get("kwargs") or {}) | own.get("_init_params", {})


def _constraints(final: Any) -> dict[int, int]:
    libraries = library_of(final)
    if "xgboost" in libraries:
        return boosters.signs(
            _settings(final).get("monotone_constraints"), final.get_booster().feature_names
        )
    if "lightgbm" in libraries:
        return boosters.lightgbm_constraints(final.booster_)
    return boosters.signs(
        getattr(final, "monotonic_cst", None), getattr(final, "feature_names_in_", None)
    )


def _weighting(final: Any) -> str | None:
    settings = _settings(final)
    for name in (
        "scale_pos_weight",
        "class_weight",
        "is_unbalance",
        "class_weights",
        "auto_class_weights",
    ):
        if settings.get(name) not in (None, False, 1) or settings.get(name) is True:
            return (
                f"{name}={settings[name]:.3g}"
                if isinstance(settings[name], float)
                else f"{name}={settings[name]}"
            )
    return None
