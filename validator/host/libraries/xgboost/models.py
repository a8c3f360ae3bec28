"""Boosters and their scikit-learn wrappers, as models."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from validator.host.description import Description
from validator.host.libraries.base import Library, Step, StoredInputs
from validator.host.libraries.common import constraint_signs, multi_class
from validator.host.libraries.scikit_learn.estimators import ScikitLearn
from validator.host.libraries.xgboost import boosters, versions
from validator.host.model import Model
from validator.host.stated import Stated
from validator.host.trees import Trees, try_reading
from validator.host.versions import Mismatch, minor_version

if TYPE_CHECKING:
    from validator.results import Task

_LOGISTIC_OBJECTIVES = ("binary:logistic", "binary:logitraw", "reg:logistic")


@dataclass(frozen=True)
class _WrapperFromFile:
    """A wrapper around a booster's own file, which keeps neither training settings nor missing=."""

    estimator: Any


class XGBoost(Library):
    package = "xgboost"

    def is_own_file(self, raw: bytes, path: Path) -> bool:
        return raw.lstrip()[:1] == b"{" or versions.is_binary(raw)

    def load(self, raw: bytes) -> Any:
        import xgboost

        booster = xgboost.Booster(model_file=bytearray(raw))
        saved_by = booster.attr("scikit_learn")
        if saved_by is None:
            return booster
        # A file that a wrapper saved is scored as the wrapper would: cut at the best round.
        is_regressor = json.loads(saved_by).get("_estimator_type") == "regressor"
        wrapper = xgboost.XGBRegressor() if is_regressor else xgboost.XGBClassifier()
        wrapper.load_model(bytearray(raw))
        wrapper.enable_categorical = True
        return _WrapperFromFile(wrapper)

    def mismatches(self, raw: bytes, notices: list[Any]) -> list[Mismatch]:
        return versions.find_mismatches(raw)

    def recognises(self, thing: Any) -> bool:
        is_booster = self.made(thing) and type(thing).__name__ == "Booster"
        return is_booster or isinstance(thing, _WrapperFromFile)

    def adapt(self, thing: Any, stated: Stated) -> Model:
        if not isinstance(thing, _WrapperFromFile):
            return _BoosterModel(thing, stated)
        if stated.missing is not None:
            thing.estimator.set_params(missing=stated.missing)
        model = ScikitLearn([self]).adapt(thing.estimator, stated)
        return model.described_as(can_refit=False, missing_unknown=stated.missing is None)

    def as_step(self, estimator: Any) -> Step | None:
        return _Wrapper(estimator) if self.made(estimator) else None


class _BoosterModel(Model):
    def __init__(self, booster: Any, stated: Stated) -> None:
        learner = boosters.learner_of(booster)
        self._booster = booster
        self._objective = learner["objective"]["name"]
        self._missing = np.nan if stated.missing is None else stated.missing
        self._classes = boosters.scored_classes(booster)
        if self._classes > 2:
            raise multi_class("XGBoost booster", self._classes)
        self.description = self._describe(learner, stated)

    def _describe(self, learner: dict[str, Any], stated: Stated) -> Description:
        booster = self._booster
        task: Task = "classification" if self._classes == 2 else "regression"
        if self._objective in _LOGISTIC_OBJECTIVES:
            task = stated.task or "classification"  # the loss also fits fractions, such as LGD
        constraints = boosters.tree_settings(booster).get("monotone_constraints")
        loss = learner["objective"].get("reg_loss_param", {})
        weight = float(loss.get("scale_pos_weight", 1))
        trees, why_unread = try_reading(lambda: boosters.read_trees(booster, self._missing, None))
        return Description(
            kind="XGBoost booster",
            task=task,
            scale="identity" if task == "regression" else "log-odds",
            names=boosters.names_of(booster),
            width=boosters.width_of(booster),
            expects=boosters.expects_of(booster),
            missing_unknown=stated.missing is None,
            is_tree_ensemble=learner["gradient_booster"]["name"] != "gblinear",
            trees=trees,
            why_trees_unread=why_unread,
            constraints=constraint_signs(constraints) if self._classes == 1 else {},
            weighting=f"scale_pos_weight={weight:.3g}" if weight != 1 else None,
            weight_ratio=weight,
            notes=_early_stopping_notes(booster),
        )

    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        import xgboost

        matrix = xgboost.DMatrix(frame, missing=self._missing, enable_categorical=True)
        has_names = self.description.names is not None
        gives_margins = self._classes == 2 or self._objective == "binary:logitraw"
        output = self._booster.predict(
            matrix, output_margin=gives_margins, validate_features=has_names
        )
        return _probability(output) if gives_margins else output


class _Wrapper(Step):
    labels = {"xgboost": "XGBoost"}

    @property
    def _booster(self) -> Any:
        return self.estimator.get_booster()

    @property
    def _is_softmax(self) -> bool:
        """Constraints then bind each class's score, and not the difference that gives the PD."""
        return boosters.scored_classes(self._booster) > 1

    def is_fitted(self) -> bool:
        return getattr(self.estimator, "_Booster", None) is not None

    def names_and_width(self) -> tuple[list[str] | None, int]:
        return boosters.names_of(self._booster), boosters.width_of(self._booster)

    def stored_inputs(self) -> StoredInputs:
        return StoredInputs(boosters.expects_of(self._booster))

    def is_tree_ensemble(self) -> bool:
        return self.settings().get("booster") != "gblinear"

    def trees(self) -> Trees:
        rounds = boosters.best_rounds(self._booster)
        return boosters.read_trees(self._booster, self.estimator.missing, rounds)

    def constraints(self) -> dict[int, int]:
        if self._is_softmax:
            return {}
        stated = self.settings().get("monotone_constraints")
        return constraint_signs(stated, self._booster.feature_names)

    def must_be_called_directly(self) -> bool:
        """With these objectives, what predict_proba gives depends on the version."""
        return getattr(self.estimator, "objective", None) == "binary:logitraw" or self._is_softmax

    def predict(self, data: Any, is_classifier: bool) -> np.ndarray:
        if is_classifier and self.must_be_called_directly():
            return _probability(self.estimator.predict(data, output_margin=True))
        return super().predict(data, is_classifier)

    def complete_settings(self) -> None:
        own = vars(self.estimator)
        if "device" not in own and minor_version(versions.installed()) >= [2, 0]:
            _keep_defaults_of_version_1(own)
        for name, default in vars(type(self.estimator)()).items():
            own.setdefault(name, default)

    def settle_for_refit(self, fresh: Any) -> dict[str, Any]:
        if getattr(fresh, "early_stopping_rounds", None) is not None:
            fresh.set_params(early_stopping_rounds=None)
        rounds = boosters.best_rounds(self._booster)
        # In a forest, n_estimators counts the trees of its one round.
        is_forest = type(fresh).__name__.startswith("XGBRF")
        if rounds and not is_forest:
            fresh.set_params(n_estimators=rounds)
        return {}

    def monotone_parameter(self) -> str | None:
        return None if self._is_softmax else "monotone_constraints"

    def constrain(self, fresh: Any, monotone: list[int]) -> None:
        fresh.set_params(monotone_constraints=tuple(monotone))  # it refuses a list


def _keep_defaults_of_version_1(settings: dict[str, Any]) -> None:
    """Version 2 changed what it means to leave these unset."""
    if settings.get("base_score") is None:
        settings["base_score"] = 0.5
    if settings.get("tree_method") in (None, "auto") and settings.get("booster") != "gblinear":
        settings["tree_method"] = "exact"


def _probability(margin: np.ndarray) -> np.ndarray:
    """From the log-odds, or from the scores of two classes."""
    margin = margin.astype(float)
    log_odds = margin[:, 1] - margin[:, 0] if margin.ndim == 2 else margin
    return 1 / (1 + np.exp(-log_odds))


def _early_stopping_notes(booster: Any) -> tuple[str, ...]:
    best = boosters.best_rounds(booster)
    if best is None or best >= boosters.all_rounds(booster):
        return ()
    note = (
        f"All {boosters.all_rounds(booster)} rounds are used, as Booster.predict does, "
        f"although early stopping found round {best} best."
    )
    return (note,)
