"""LightGBM: bare boosters, its text files, and its scikit-learn wrappers."""

from __future__ import annotations

import re
from itertools import cycle
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from validator.errors import InputError
from validator.expectation import Expectation
from validator.extras import require
from validator.host.description import Description
from validator.host.libraries.base import Library, Step, StoredInputs
from validator.host.libraries.common import (
    all_numeric,
    constraint_signs,
    multi_class,
    settings_in_words,
)
from validator.host.model import Model
from validator.host.stated import Stated
from validator.host.trees import Trees, Unsupported, set_bits, try_reading
from validator.methods.trees.tree import Tree

if TYPE_CHECKING:
    from validator.results import Task

_ZERO_WITHIN = float(np.float32(1e-35))

# A split's decision_type: two flags, then two bits for what counts as missing.
_IS_CATEGORICAL = 1
_MISSING_GOES_LEFT = 2
_NOTHING_IS_MISSING = 0
_ZERO_IS_MISSING = 1


class LightGbm(Library):
    package = "lightgbm"

    def is_own_file(self, raw: bytes, path: Path) -> bool:
        return raw.startswith((b"tree\n", b"tree\r\n"))

    def load(self, raw: bytes) -> Any:
        if b"end of trees" not in raw:  # LightGBM would abort the process
            raise EOFError("the LightGBM file ends before its last tree")
        return require("lightgbm").Booster(model_str=raw.decode().replace("\r\n", "\n"))

    def recognises(self, thing: Any) -> bool:
        return self.made(thing) and type(thing).__name__ == "Booster"

    def adapt(self, thing: Any, stated: Stated) -> Model:
        return _BoosterModel(thing, stated)

    def as_step(self, estimator: Any) -> Step | None:
        return _Wrapper(estimator) if self.made(estimator) else None


class _BoosterModel(Model):
    def __init__(self, booster: Any, stated: Stated) -> None:
        task = _task(booster, stated)
        stored = _stored_inputs(booster)
        trees, why_unread = try_reading(lambda: _read_trees(booster))
        self._booster = booster
        self.description = Description(
            kind="LightGBM booster",
            task=task,
            scale="identity" if task == "regression" else "log-odds",
            names=_names(booster),
            width=booster.num_feature(),
            expects=stored.expects,
            unplaced_levels=stored.unplaced_levels,
            is_tree_ensemble=True,
            trees=trees,
            why_trees_unread=why_unread,
            steps=(("LightGBM booster", settings_in_words(booster.params)),),
            constraints=_constraints(booster),
            takes_constraints=not _scores_each_class(booster),
            shares_thread_count=True,
        )

    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        output = self._booster.predict(frame)
        return output[:, 1] if _scores_each_class(self._booster) else output


class _Wrapper(Step):
    labels = {"lightgbm": "LightGBM"}
    shares_thread_count = True

    @property
    def _booster(self) -> Any:
        return self.estimator.booster_

    def names_and_width(self) -> tuple[list[str] | None, int]:
        return _names(self._booster), self._booster.num_feature()

    def stored_inputs(self) -> StoredInputs:
        return _stored_inputs(self._booster)

    def is_tree_ensemble(self) -> bool:
        return True

    def trees(self) -> Trees:
        return _read_trees(self._booster)

    def constraints(self) -> dict[int, int]:
        return _constraints(self._booster)

    def must_be_called_directly(self) -> bool:
        """In some versions, predict_proba garbles the two columns of such a booster."""
        return _scores_each_class(self._booster)

    def predict(self, data: Any, is_classifier: bool) -> np.ndarray:
        if self.must_be_called_directly():
            return self._booster.predict(data)[:, 1]
        return super().predict(data, is_classifier)

    def settle_for_refit(self, fresh: Any) -> dict[str, Any]:
        rounds = self.estimator.best_iteration_ or self._booster.current_iteration()
        no_stopping = {}
        for name in fresh.get_params():
            if "early_stopping" in name or name == "n_iter_no_change":
                no_stopping[name] = 0
        fresh.set_params(n_estimators=rounds, verbosity=-1, **no_stopping)
        return {"categorical_feature": _categorical_columns(self._booster) or "auto"}

    def monotone_parameter(self) -> str | None:
        return None if _scores_each_class(self._booster) else "monotone_constraints"


def _scores_each_class(booster: Any) -> bool:
    """Constraints then bind each class's score, and not the difference that gives the PD."""
    return booster.num_model_per_iteration() > 1


def _task(booster: Any, stated: Stated) -> Task:
    if booster.num_model_per_iteration() > 2:
        raise multi_class("LightGBM booster", booster.num_model_per_iteration())
    objective = booster.dump_model(num_iteration=1).get("objective", "").partition(" ")[0]
    if not objective:
        raise InputError(
            "This LightGBM booster has a custom objective. "
            "Turn its output into PDs in scoring.py:function."
        )
    if _scores_each_class(booster):
        return "classification"
    if objective in ("binary", "cross_entropy"):
        return stated.task or "classification"  # the loss also fits fractions, such as LGD
    return "regression"


def _names(booster: Any) -> list[str] | None:
    names = booster.feature_name()
    made_up = [f"Column_{position}" for position in range(len(names))]
    return None if names == made_up else names


def _setting(booster: Any, name: str) -> str:
    text = booster.model_to_string(num_iteration=1)
    found = re.search(rf"^\[{name}: (.*)\]$", text, re.MULTILINE)
    return found[1] if found else ""


def _constraints(booster: Any) -> dict[int, int]:
    if _scores_each_class(booster):
        return {}
    return constraint_signs(_setting(booster, "monotone_constraints"))


def _categorical_columns(booster: Any) -> list[int]:
    by_position = _setting(booster, "categorical_feature").partition("name:")[0]
    columns = set(map(int, re.findall(r"\d+", by_position)))
    infos = booster.dump_model(num_iteration=1)["feature_infos"]
    for position, name in enumerate(booster.feature_name()):
        if infos.get(name, {}).get("values"):
            columns.add(position)
    return sorted(columns)


def _stored_inputs(booster: Any) -> StoredInputs:
    """It stores the levels of pandas' category columns in order, but not which those were."""
    columns = _categorical_columns(booster)
    stored_levels = booster.pandas_categorical or []
    categories = {position: Expectation(categorical=True) for position in columns}
    if stored_levels and len(stored_levels) != len(columns):
        return StoredInputs(categories, unplaced_levels=stored_levels)
    for position, levels in zip(columns, stored_levels):
        categories[position] = Expectation(levels=levels, categorical=True, as_category=True)
    return StoredInputs({**all_numeric(booster.num_feature()), **categories})


def _read_trees(booster: Any) -> Trees:
    text = booster.model_to_string().partition("\nend of trees")[0]
    header, *blocks = text.split("\nTree=")
    sigmoid = re.search(r"sigmoid:([\d.e+-]+)", header)
    scale = float(sigmoid[1]) if sigmoid else 1.0
    signs = _signs_in_a_round(booster, header)
    if "\naverage_output" in header:  # a random forest
        scale /= len(blocks) / len(signs)
    stored = [_StoredTree(block) for block in blocks]
    missing_at_zero = {column for tree in stored for column in tree.columns_missing_at_zero()}
    return Trees(
        [tree.read(scale * sign) for tree, sign in zip(stored, cycle(signs))],
        zero_within=_ZERO_WITHIN,
        missing_at_zero=sorted(missing_at_zero),
    )


def _signs_in_a_round(booster: Any, header: str) -> list[int]:
    """Under a softmax, the log-odds are the second class's score less the first's."""
    if not _scores_each_class(booster):
        return [1]
    if "\nobjective=multiclass " not in header:
        raise Unsupported("it scores each class on its own")
    return [-1, 1]


class _StoredTree:
    """One tree of the text format, which numbers its splits and its leaves apart."""

    def __init__(self, block: str) -> None:
        self._fields = dict(re.findall(r"(\w+)=(.*)", block))
        if self._fields.get("is_linear") == "1":
            raise Unsupported("its leaves hold linear models")
        self._column = self._numbers("split_feature")
        self._threshold = self._numbers("threshold", float)
        decision = self._numbers("decision_type")
        self._is_categorical = (decision & _IS_CATEGORICAL).astype(bool)
        self._missing_goes_left = (decision & _MISSING_GOES_LEFT).astype(bool)
        self._missing_type = (decision >> 2) & 3

    def _numbers(self, name: str, kind: type = int) -> np.ndarray:
        return np.array(self._fields.get(name, "").split(), float).astype(kind)

    def columns_missing_at_zero(self) -> list[int]:
        at_zero = (self._missing_type == _ZERO_IS_MISSING) & ~self._is_categorical
        return self._column[at_zero].tolist()

    def read(self, scale: float) -> Tree:
        leaf_values = self._numbers("leaf_value", float)

        def with_leaves(by_split: np.ndarray, filler: Any) -> np.ndarray:
            return np.append(by_split, np.full(len(leaf_values), filler))

        return Tree(
            left=with_leaves(self._children("left_child"), -1),
            right=with_leaves(self._children("right_child"), -1),
            column=with_leaves(self._column, 0),
            threshold=with_leaves(self._threshold, 0.0),
            missing_left=with_leaves(self._missing_left(), False),
            value=np.append(np.zeros(len(self._column)), leaf_values * scale),
            left_sets=self._category_sets(),
        )

    def _children(self, side: str) -> np.ndarray:
        """Leaf k is stored as ~k, and here follows the splits."""
        child = self._numbers(side)
        return np.where(child < 0, len(self._column) + ~child, child)

    def _missing_left(self) -> np.ndarray:
        """Where training saw no NaN it is scored as 0. A missing category goes right."""
        saw_none = self._missing_type == _NOTHING_IS_MISSING
        goes_left = np.where(saw_none, self._threshold >= 0, self._missing_goes_left)
        return goes_left & ~self._is_categorical

    def _category_sets(self) -> dict[int, list[int]]:
        bounds = self._numbers("cat_boundaries")
        words = self._numbers("cat_threshold")
        sets = {}
        for node in np.flatnonzero(self._is_categorical).tolist():
            place = int(self._threshold[node])
            sets[node] = set_bits(words[bounds[place] : bounds[place + 1]])
        return sets
