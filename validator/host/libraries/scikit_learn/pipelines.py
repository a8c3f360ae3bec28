"""Takes pipelines, searches and wrappers apart."""

from __future__ import annotations

from typing import Any, Callable

from validator.host.libraries.base import Step

AsStep = Callable[[Any], Step]  # finds what an estimator's own library knows of it

_HELD_IN = {
    "FrozenEstimator": "estimator",
    "TransformedTargetRegressor": "regressor_",
    "FixedThresholdClassifier": "estimator_",
    "TunedThresholdClassifierCV": "estimator_",
}


def is_sampler(step: Any) -> bool:
    return hasattr(step, "fit_resample") and "steps" not in vars(step)


def steps_of(thing: Any, with_samplers: bool = False) -> list[Any]:
    """The fitted steps, through searches and nested pipelines. Samplers act in training only."""
    if hasattr(thing, "best_estimator_"):
        return steps_of(thing.best_estimator_, with_samplers)
    if "steps" not in vars(thing):
        return [thing]
    steps = [step for _, step in thing.steps if not isinstance(step, (str, type(None)))]
    parts = [part for step in steps for part in steps_of(step, with_samplers)]
    return [part for part in parts if with_samplers or not is_sampler(part)]


def inner_models(thing: Any) -> list[Any]:
    """Fitted models that a wrapper hands its whole input to."""
    name = type(thing).__name__
    if name == "CalibratedClassifierCV":
        return [_calibrated(member) for member in thing.calibrated_classifiers_]
    if name.startswith(("Stacking", "Voting")):
        return list(thing.estimators_)
    if name == "FeatureUnion":
        return [part for _, part in thing.transformer_list if not isinstance(part, str)]
    return [getattr(thing, _HELD_IN[name])] if name in _HELD_IN else []


def _calibrated(member: Any) -> Any:
    """The attribute was renamed in scikit-learn 1.2."""
    return member.estimator if hasattr(member, "estimator") else member.base_estimator
