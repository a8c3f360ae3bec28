"""XGBoost: bare boosters, its JSON and UBJSON files, and its scikit-learn wrappers."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from validator.expectation import Expectation, GarbledLevels
from validator.host.description import Description
from validator.host.libraries.base import Library, Step, StoredInputs
from validator.host.libraries.common import all_numeric, constraint_signs, multi_class
from validator.host.libraries.scikit_learn.estimators import ScikitLearn
from validator.host.model import Model
from validator.host.stated import Stated
from validator.host.trees import Trees, Unsupported, try_reading
from validator.host.versions import Mismatch, minor_version
from validator.methods.trees.tree import Tree

if TYPE_CHECKING:
    from validator.results import Task

_LOGISTIC_OBJECTIVES = ("binary:logistic", "binary:logitraw", "reg:logistic")
_VERSION_IN_UBJSON = re.compile(rb"version\[#L\x00{7}\x03i(.)i(.)i(.)", re.DOTALL)
_VERSION_IN_JSON = re.compile(rb'"version":\s*\[\s*(\d+),\s*(\d+),\s*(\d+)\s*\]')


@dataclass(frozen=True)
class _WrapperFromFile:
    """A wrapper around a booster's own file, which keeps neither training settings nor missing=."""

    estimator: Any


class XGBoost(Library):
    package = "xgboost"

    def is_own_file(self, raw: bytes, path: Path) -> bool:
        return raw.lstrip()[:1] == b"{"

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
        return _WrapperFromFile(wrapper.set_params(enable_categorical=True))

    def mismatches(self, raw: bytes, notices: list[Any]) -> list[Mismatch]:
        """A booster stores the version that wrote it. Only a newer one is a danger."""
        if b"learner" not in raw:
            return []
        found = [list(map(ord, parts)) for parts in _VERSION_IN_UBJSON.findall(raw)]
        found += [list(map(int, parts)) for parts in _VERSION_IN_JSON.findall(raw)]
        if not found:
            return []
        newest = max(found)
        installed = import_module("xgboost").__version__
        if newest[:2] <= minor_version(installed):
            return []
        return [Mismatch("xgboost", ".".join(map(str, newest)), installed)]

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
        learner = json.loads(booster.save_config())["learner"]
        self._booster = booster
        self._objective = learner["objective"]["name"]
        self._missing = np.nan if stated.missing is None else stated.missing
        if self._objective.startswith("multi:"):
            raise multi_class("XGBoost booster", int(learner["learner_model_param"]["num_class"]))
        self.description = self._describe(learner, stated)

    def _describe(self, learner: dict[str, Any], stated: Stated) -> Description:
        booster = self._booster
        task: Task = "regression"
        if self._objective in _LOGISTIC_OBJECTIVES:
            task = stated.task or "classification"  # the loss also fits fractions, such as LGD
        training = learner["gradient_booster"].get("tree_train_param", {})
        loss = learner["objective"].get("reg_loss_param", {})
        weight = float(loss.get("scale_pos_weight", 1))
        trees, why_unread = try_reading(lambda: _read_trees(booster, self._missing, rounds=None))
        return Description(
            kind="XGBoost booster",
            task=task,
            scale="identity" if task == "regression" else "log-odds",
            names=booster.feature_names,
            width=booster.num_features(),
            expects=_expects(booster),
            missing_unknown=stated.missing is None,
            is_tree_ensemble=learner["gradient_booster"]["name"] != "gblinear",
            trees=trees,
            why_trees_unread=why_unread,
            constraints=constraint_signs(training.get("monotone_constraints")),
            weighting=f"scale_pos_weight={weight:.3g}" if weight != 1 else None,
            weight_ratio=weight,
            notes=_early_stopping_notes(booster),
        )

    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        import xgboost

        matrix = xgboost.DMatrix(frame, missing=self._missing, enable_categorical=True)
        has_names = self._booster.feature_names is not None
        output = self._booster.predict(matrix, validate_features=has_names)
        return _probability(output) if self._objective == "binary:logitraw" else output


class _Wrapper(Step):
    labels = {"xgboost": "XGBoost"}

    @property
    def _booster(self) -> Any:
        return self.estimator.get_booster()

    def stored_inputs(self) -> StoredInputs:
        return StoredInputs(_expects(self._booster))

    def is_tree_ensemble(self) -> bool:
        return self.settings().get("booster") != "gblinear"

    def trees(self) -> Trees:
        return _read_trees(self._booster, self.estimator.missing, _best_rounds(self._booster))

    def constraints(self) -> dict[int, int]:
        stated = self.settings().get("monotone_constraints")
        return constraint_signs(stated, self._booster.feature_names)

    def must_be_called_directly(self) -> bool:
        """With this objective, predict_proba gives margins up to 3.4, and then probabilities."""
        return getattr(self.estimator, "objective", None) == "binary:logitraw"

    def predict(self, data: Any, is_classifier: bool) -> np.ndarray:
        if is_classifier and self.must_be_called_directly():
            return _probability(self.estimator.predict(data, output_margin=True))
        return super().predict(data, is_classifier)

    def settle_for_refit(self, fresh: Any) -> dict[str, Any]:
        fresh.set_params(early_stopping_rounds=None)
        if rounds := _best_rounds(self._booster):
            fresh.set_params(n_estimators=rounds)
        return {}

    def monotone_parameter(self) -> str:
        return "monotone_constraints"

    def constrain(self, fresh: Any, monotone: list[int]) -> None:
        fresh.set_params(monotone_constraints=tuple(monotone))  # it refuses a list


def _probability(margin: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-margin.astype(float)))


def _best_rounds(booster: Any) -> int | None:
    """How many rounds early stopping found best."""
    best = booster.attr("best_iteration")
    return int(best) + 1 if best else None


def _early_stopping_notes(booster: Any) -> tuple[str, ...]:
    best = _best_rounds(booster)
    if best is None or best >= booster.num_boosted_rounds():
        return ()
    note = (
        f"All {booster.num_boosted_rounds()} rounds are used, as Booster.predict does, "
        f"although early stopping found round {best} best."
    )
    return (note,)


def _stored_booster(booster: Any) -> dict[str, Any]:
    return json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]


def _expects(booster: Any) -> dict[int, Expectation]:
    expects = all_numeric(booster.num_features())
    categorical = [i for i, kind in enumerate(booster.feature_types or []) if kind == "c"]
    if categorical:
        stored = _stored_booster(booster)
        encodings = stored.get("gbtree", stored)["model"].get("cats", {}).get("enc")
        for position in categorical:
            expects[position] = _category(encodings[position] if encodings else None)
    return expects


def _category(stored: dict[str, Any] | None) -> Expectation:
    values = stored and stored.get("utf8_bytes", stored.get("values"))
    if stored is None or not values:
        return Expectation(categorical=True, as_category=True)
    if "offsets" not in stored:  # the levels are numbers
        return Expectation(levels=values, categorical=True, as_category=True)
    text = bytes(value % 256 for value in values)
    offsets = stored["offsets"]
    if text.isascii() or "utf8_bytes" in stored:
        levels = [text[start:stop].decode() for start, stop in zip(offsets, offsets[1:])]
        return Expectation(levels=levels, categorical=True, as_category=True)
    # Some versions count characters where they store bytes, which garbles accented levels.
    garbled = GarbledLevels(text, offsets)
    return Expectation(categorical=True, as_category=True, garbled_levels=garbled)


def _read_trees(booster: Any, missing: float | None, rounds: int | None) -> Trees:
    stored = _stored_booster(booster)
    if stored["name"] == "gblinear":
        raise Unsupported("the booster is linear")
    model = stored.get("gbtree", stored)["model"]
    count = model["iteration_indptr"][rounds] if rounds else len(model["trees"])
    weights = stored.get("weight_drop") or model.get("weight_drop") or [1.0] * count
    width = booster.num_features()
    weighted = zip(model["trees"][:count], weights)
    return Trees(
        [_read_tree(tree, weight, width) for tree, weight in weighted],
        single_precision=True,
        absent_is_missing=True,
        missing_code=np.nan if missing is None else float(missing),
    )


def _read_tree(tree: dict[str, Any], weight: float, width: int) -> Tree:
    left = np.array(tree["left_children"])
    right = np.array(tree["right_children"])
    conditions = np.array(tree["split_conditions"], np.float32)  # at a leaf, its value
    # XGBoost tests x < t, which is x <= the number before t.
    thresholds = np.nextafter(conditions, np.float32(-np.inf))
    sets = _category_sets(tree)
    swapped = np.isin(np.arange(len(left)), list(sets))  # XGBoost sends the set to the right
    return Tree(
        left=np.where(swapped, right, left),
        right=np.where(swapped, left, right),
        column=np.array(tree["split_indices"]).clip(0, width - 1),
        threshold=thresholds.astype(float),
        missing_left=np.array(tree["default_left"]).astype(bool) ^ swapped,
        value=conditions.astype(float) * weight,
        left_sets=sets,
    )


def _category_sets(tree: dict[str, Any]) -> dict[int, list[int]]:
    nodes = tree["categories_nodes"]
    places = zip(nodes, tree["categories_segments"], tree["categories_sizes"])
    return {node: tree["categories"][start : start + size] for node, start, size in places}
