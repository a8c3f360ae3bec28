"""CatBoost's estimators, as whole models and as steps of a pipeline."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from validator.errors import InputError
from validator.expectation import Expectation
from validator.extras import require
from validator.host.description import Description
from validator.host.libraries.base import Library, Step, StoredInputs
from validator.host.libraries.catboost.trees import read_trees
from validator.host.libraries.common import constraint_signs, settings_in_words, two_classes
from validator.host.model import Model
from validator.host.stated import Stated
from validator.host.trees import Trees, try_reading

_KIND = "CatBoost model"
_CLASSIFYING_LOSSES = ("Logloss", "CrossEntropy", "MultiClass", "Focal")
_LOG_SCALE_LOSSES = ("Poisson", "Tweedie")
_OTHER_NAMES_OF_ITERATIONS = ("n_estimators", "num_boost_round", "num_trees")


class CatBoost(Library):
    package = "catboost"

    def is_own_file(self, raw: bytes, path: Path) -> bool:
        return raw.startswith(b"CBM1")

    def load(self, raw: bytes) -> Any:
        return require("catboost").CatBoost().load_model(blob=raw)

    def adapt(self, thing: Any, stated: Stated) -> Model:
        return _CatBoostModel(thing, stated)

    def as_step(self, estimator: Any) -> Step | None:
        return _CatBoostStep(estimator) if self.made(estimator) else None


class _CatBoostModel(Model):
    def __init__(self, estimator: Any, stated: Stated) -> None:
        if not estimator.is_fitted():
            raise InputError(f"This {_KIND} has not been fitted.")
        settings = estimator.get_all_params()
        self._estimator = estimator
        self._stated = stated
        self._step = _CatBoostStep(estimator)
        self._categorical = estimator.get_cat_feature_indices()
        self._loss = settings["loss_function"]
        self._is_classifier = self._loss.startswith(_CLASSIFYING_LOSSES)
        self.description = self._describe(settings)

    def _describe(self, settings: dict[str, Any]) -> Description:
        estimator = self._estimator
        names, width = self._step.names_and_width()
        stores_classes = self._is_classifier and len(estimator.classes_)
        weights = settings.get("class_weights")
        constraints = settings.get("monotone_constraints")
        gives_shares = self._stated.task == "regression" and self._step.fits_fractions()
        gives_pds = self._is_classifier and not gives_shares
        trees, why_unread = try_reading(self._step.trees)
        return Description(
            kind=_KIND,
            task="classification" if gives_pds else "regression",
            scale="log-odds" if gives_pds else "identity",
            classes=two_classes(estimator.classes_, _KIND) if stores_classes else (0, 1),
            names=names,
            width=width,
            expects=self._step.stored_inputs().expects,
            is_tree_ensemble=True,
            trees=trees,
            why_trees_unread=why_unread,
            steps=((_KIND, settings_in_words(estimator.get_params())),),
            constraints=constraint_signs(constraints, estimator.feature_names_),
            weighting="class weights" if weights and len(set(weights)) > 1 else None,
            weight_ratio=weights[-1] / weights[0] if weights and weights[0] else None,
            can_refit=type(estimator).__name__ != "CatBoost",  # as which a .cbm file is loaded
        )

    def _given(self, frame: pd.DataFrame) -> pd.DataFrame:
        frame = frame.copy(deep=False)
        for name in frame.columns[self._categorical]:
            if frame[name].isna().any():
                raise InputError(
                    f"Column '{name}' has empty cells, "
                    "and CatBoost cannot score a missing category."
                )
            if frame[name].dtype.kind == "f":
                frame[name] = frame[name].astype(int)
        return frame

    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        given = self._given(frame)
        if self._is_classifier:
            return self._estimator.predict(given, "Probability")[:, 1]
        # The regressor's wrapper chooses the scale from the loss, and a .cbm file has no wrapper.
        scale = "Exponent" if self._loss.startswith(_LOG_SCALE_LOSSES) else "RawFormulaVal"
        output = self._estimator.predict(given, scale)
        return output[:, 0] if self._loss == "RMSEWithUncertainty" else output

    def refit(
        self,
        frame: pd.DataFrame,
        y: np.ndarray,
        weight: np.ndarray | None,
        monotone: list[int] | None,
    ) -> Model:
        fresh = self._step.unfitted()
        options = self._step.settle_for_refit(fresh)
        fresh.fit(self._given(frame), y, sample_weight=weight, **options)
        return _CatBoostModel(fresh, self._stated)


class _CatBoostStep(Step):
    labels = {"catboost": "CatBoost"}
    quiet_settings = {"allow_writing_files": False}

    def is_fitted(self) -> bool:
        return bool(self.estimator.is_fitted())

    def names_and_width(self) -> tuple[list[str] | None, int]:
        names = list(self.estimator.feature_names_)
        made_up = [str(position) for position in range(len(names))]
        return None if names == made_up else names, len(names)

    def stored_inputs(self) -> StoredInputs:
        categorical = set(self.estimator.get_cat_feature_indices())
        expects = {}
        for position in range(len(self.estimator.feature_names_)):
            if position in categorical:
                expects[position] = Expectation(categorical=True, text=True)
            else:
                expects[position] = Expectation(numeric=True)
        return StoredInputs(expects)

    def fits_fractions(self) -> bool:
        return self.estimator.get_all_params()["loss_function"] == "CrossEntropy"

    def is_tree_ensemble(self) -> bool:
        return True

    def trees(self) -> Trees:
        return read_trees(self.estimator)

    def settings(self) -> dict[str, Any]:
        return {**super().settings(), **vars(self.estimator).get("_init_params", {})}

    def unfitted(self) -> Any:
        """CatBoost copies its lists, which scikit-learn's clone takes for a change."""
        return type(self.estimator)(**self.estimator.get_params())

    def settle_for_refit(self, fresh: Any) -> dict[str, Any]:
        fitted = self.estimator
        stated = fresh.get_params()
        # It refuses two names for one setting.
        rounds = next((name for name in _OTHER_NAMES_OF_ITERATIONS if name in stated), "iterations")
        changes = {**self.quiet_settings, "use_best_model": False, rounds: fitted.tree_count_}
        if "eta" not in stated:
            changes["learning_rate"] = fitted.learning_rate_
        fresh.set_params(**changes)
        categorical = stated.get("cat_features", fitted.get_cat_feature_indices())
        return {"cat_features": categorical, "verbose": False}
