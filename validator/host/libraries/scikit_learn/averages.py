"""Takes a calibration or a soft vote apart, into models whose PDs it averages after a step."""

from __future__ import annotations

from dataclasses import replace
from importlib import import_module
from typing import Any

import numpy as np

from validator.host.libraries.scikit_learn.pipelines import inner_models
from validator.host.versions import minor_version
from validator.methods.members import Member


def members_of(estimator: Any) -> list[tuple[Member, Any]]:
    """Each with its fitted estimator; none if this is no such average."""
    name = type(estimator).__name__
    if name == "CalibratedClassifierCV":
        folds = zip(estimator.calibrated_classifiers_, map(_thawed, inner_models(estimator)))
        weight = 1 / len(estimator.calibrated_classifiers_)
        return [(_calibration(fold, inner, weight), inner) for fold, inner in folds]
    if name == "VotingClassifier":
        return _voters(estimator)
    return []


def _thawed(estimator: Any) -> Any:
    return estimator.estimator if type(estimator).__name__ == "FrozenEstimator" else estimator


def _calibration(fold: Any, inner: Any, weight: float) -> Member:
    (calibrator,) = fold.calibrators
    # Since 1.10, a calibration prefers the PD to the decision, and a sigmoid reads its log-odds.
    prefers_pd = minor_version(import_module("sklearn").__version__) >= [1, 10]
    reads_pd = prefers_pd and hasattr(inner, "predict_proba")
    decides = hasattr(inner, "decision_function") and not reads_pd
    floor = float(np.finfo(float).eps) if prefers_pd else Member.floor
    if hasattr(calibrator, "X_thresholds_"):
        x, y = calibrator.X_thresholds_, calibrator.y_thresholds_
        return Member(weight, decides, knots=(np.asarray(x, float), np.asarray(y, float)))
    if hasattr(calibrator, "beta_"):  # a temperature, which takes a decision d as logits -d and d
        slope = float(calibrator.beta_) * (2 if decides else 1)
        return Member(weight, True, sigmoid=(slope, 0.0), floor=floor)
    sigmoid = (-float(calibrator.a_), -float(calibrator.b_))
    return Member(weight, decides or reads_pd, sigmoid=sigmoid, floor=floor)


def _voters(vote: Any) -> list[tuple[Member, Any]]:
    """An average of averages is one average."""
    voters = list(map(_thawed, vote.estimators_))
    weights = np.array(vote._weights_not_none or [1] * len(voters), float)
    found = []
    for voter, weight in zip(voters, (weights / weights.sum()).tolist()):
        for member, inner in members_of(voter) or [(Member(), voter)]:
            found.append((replace(member, weight=weight * member.weight), inner))
    return found
