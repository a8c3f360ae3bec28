"""Any estimator with scikit-learn's interface, as a model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from validator.errors import InputError
from validator.host.description import Description
from validator.host.libraries.base import Library, Step
from validator.host.libraries.common import two_classes
from validator.host.libraries.scikit_learn import preprocessing, refitting
from validator.host.libraries.scikit_learn.averages import members_of
from validator.host.libraries.scikit_learn.own_steps import own_step
from validator.host.libraries.scikit_learn.pipelines import AsStep, inner_models, steps_of
from validator.host.libraries.scikit_learn.steps_in_words import steps_in_words
from validator.host.libraries.scikit_learn.versions import find_mismatches
from validator.host.model import Model
from validator.host.stated import Stated
from validator.host.trees import is_sparse, try_reading
from validator.host.versions import Mismatch

if TYPE_CHECKING:
    from validator.methods.links import Scale


class ScikitLearn(Library):
    package = "sklearn"

    def __init__(self, others: Sequence[Library]) -> None:
        """`others` are the libraries whose estimators may be steps."""
        self._others = others

    def mismatches(self, raw: bytes, notices: list[Any]) -> list[Mismatch]:
        return find_mismatches(raw, notices)

    def recognises(self, thing: Any) -> bool:
        return hasattr(thing, "predict") and self.made(thing)

    def adapt(self, thing: Any, stated: Stated) -> Model:
        return _EstimatorModel(thing, self.as_step, stated)

    def as_step(self, estimator: Any) -> Step:
        for library in self._others:
            if step := library.as_step(estimator):
                return step
        return own_step(estimator)


class _EstimatorModel(Model):
    def __init__(self, whole: Any, as_step: AsStep, stated: Stated) -> None:
        from sklearn.base import is_classifier

        *self._preprocessing, last = steps_of(whole)
        self._whole = whole
        self._as_step = as_step
        self._stated = stated
        self._last = as_step(last)
        kind = self._last.kind() + (" in a pipeline" if self._preprocessing else "")
        if not self._last.is_fitted():
            raise InputError(f"This {kind} has not been fitted.")
        self._is_classifier = is_classifier(whole) or "Classifier" in type(last).__name__
        if self._is_classifier and not hasattr(whole, "predict_proba"):
            raise InputError(
                f"This {kind} gives no probabilities. "
                "Calibrate it, or give its scores with --score."
            )
        self.description = self._with_members(self._describe(kind))

    def _describe(self, kind: str) -> Description:
        last = self._last
        names, width = _names_and_width(self._whole, self._as_step)
        stored = preprocessing.follow_inputs(self._whole, width, self._as_step)
        trees, why_unread = try_reading(last.trees)
        is_linear = "coef_" in vars(last.estimator)
        return Description(
            kind=kind,
            task="classification" if self._gives_pds() else "regression",
            scale=self._scale(),
            classes=self._classes(kind),
            names=names,
            width=width,
            expects=stored.expects,
            unused=preprocessing.unused_inputs(self._whole, width),
            unplaced_levels=stored.unplaced_levels,
            transforms=bool(self._preprocessing) or last.recodes_for_trees(),
            may_preprocess=True,
            is_pipeline=bool(self._preprocessing),
            is_tree_ensemble=last.is_tree_ensemble(),
            trees=trees,
            why_trees_unread=why_unread,
            tables=last.tables(),
            network=last.network(),
            coefficients=np.ravel(last.estimator.coef_) if is_linear else None,
            intercept=_intercept(last.estimator) if is_linear else None,
            steps=self._steps(),
            constraints=last.constraints(),
            weighting=last.weighting(),
            weight_ratio=last.weight_ratio(),
            can_refit=last.why_never_refitted is None,
            why_no_refit=last.why_never_refitted,
            takes_constraints=last.monotone_parameter() is not None,
            shares_thread_count=last.shares_thread_count,
        )

    def _with_members(self, description: Description) -> Description:
        """What holds of each model in a calibration or a vote holds of the whole."""
        try:
            self._members = members_of(self._last.estimator)
            lasts = [self._as_step(steps_of(inner)[-1]) for _, inner in self._members]
            constraints = [last.constraints() for last in lasts]
        except Exception:  # libraries change their insides, and the model can still be called
            return description
        if not lasts:
            return description
        members = tuple(member for member, _ in self._members)
        is_one_recipe = type(self._last.estimator).__name__ == "CalibratedClassifierCV"
        keeps_order = all(member.direction > 0 for member in members)
        return replace(
            description,
            members=members,
            is_tree_ensemble=all(last.is_tree_ensemble() for last in lasts),
            constraints=constraints[0] if is_one_recipe and keeps_order else {},
            shares_thread_count=any(last.shares_thread_count for last in lasts),
        )

    def member(self, place: int) -> Model:
        from sklearn.pipeline import make_pipeline

        _, inner = self._members[place]
        whole = make_pipeline(*self._preprocessing, inner) if self._preprocessing else inner
        return _EstimatorModel(whole, self._as_step, self._stated)

    def _steps(self) -> tuple[tuple[str, str], ...]:
        try:
            return tuple(steps_in_words(self._whole, self._as_step))
        except Exception:  # a class of the developer's own need not keep to the conventions
            return ((self._last.kind(), "its settings cannot be read"),)

    def _gives_pds(self) -> bool:
        gives_shares = self._stated.task == "regression" and self._last.fits_fractions()
        return self._is_classifier and not gives_shares

    def _classes(self, kind: str) -> tuple[Any, Any]:
        if not self._is_classifier or self._last.fits_fractions():
            return 0, 1
        return two_classes(self._whole.classes_, kind)

    def _scale(self) -> Scale:
        if not self._gives_pds():
            return "identity"
        return "probability" if self._last.averages_probabilities() else "log-odds"

    def _given(self, frame: pd.DataFrame) -> Any:
        """An estimator that was fitted on an array gets one, unless that would lose categories."""
        if self.description.names is not None or is_sparse(frame):
            return frame
        has_categories = any(isinstance(dtype, pd.CategoricalDtype) for dtype in frame.dtypes)
        return frame if has_categories else frame.to_numpy()

    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        if self._last.must_be_called_directly():
            return self.predict_transformed(self.transform(frame))
        return Step(self._whole).predict(self._given(frame), self._is_classifier)

    def transform(self, frame: pd.DataFrame, for_trees: bool = False) -> Any:
        data = self._given(frame)
        for step in self._preprocessing:
            data = step.transform(data)
        return self._last.recode_for_trees(data) if for_trees else data

    def predict_transformed(self, matrix: np.ndarray) -> np.ndarray:
        return self._last.predict(matrix, self._is_classifier)

    def refit(
        self,
        frame: pd.DataFrame,
        y: np.ndarray,
        weight: np.ndarray | None,
        monotone: list[int] | None,
    ) -> Model:
        if any(self._as_step(step).picks_columns_by_type for step in self._preprocessing):
            frame = self._with_categories_as_objects(frame)
        data = self._given(frame)
        fitted = refitting.refit(self._whole, data, y, weight, monotone, self._as_step)
        return _EstimatorModel(fitted, self._as_step, self._stated)

    def _with_categories_as_objects(self, frame: pd.DataFrame) -> pd.DataFrame:
        """A file gives levels that are numbers the type of a number."""
        expects = self.description.expects
        categories = [frame.columns[place] for place in expects if expects[place].categorical]
        numbers = frame[categories].select_dtypes(["number", "bool"])
        return frame.astype(dict.fromkeys(numbers, object))


def _names_and_width(whole: Any, as_step: AsStep) -> tuple[list[str] | None, int | None]:
    first = steps_of(whole)[0]
    while inner_models(first) and getattr(first, "feature_names_in_", None) is None:
        first = steps_of(inner_models(first)[0])[0]
    if stored := as_step(first).names_and_width():
        return stored
    names = getattr(first, "feature_names_in_", getattr(whole, "feature_names_in_", None))
    if names is None:  # a ColumnTransformer before 1.0
        names = getattr(first, "_feature_names_in", None)
    if names is not None:
        return [str(name) for name in names], len(names)
    width = getattr(first, "n_features_in_", None)
    if width is None:  # a step of the user's own, which takes a table and picks from it
        return [], None
    return None, int(width)


def _intercept(estimator: Any) -> float | None:
    values = np.ravel(vars(estimator).get("intercept_", []))
    return float(values[0]) if len(values) == 1 else None
