"""Reads each library's trees into the engine's form, with that library's split rule."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from validator.methods.arrays import Array
from validator.methods.trees.ensemble import Tree
from validator.model.boosters import BareXGBoost
from validator.model.model import library_of


class Unsupported(Exception):
    """A faster route does not fit this model; the message completes 'because ...'."""


@dataclass
class Trees:
    trees: list[Tree]
    prepare: Callable[[Any], Array]  # the last step's input, as the values that the splits compare
    zero_is_missing: bool = False


def dense(data: Any, absent: float = 0) -> Array:
    """A float matrix; category columns become their codes."""
    if sparse.issparse(data):
        stored, matrix = data.tocoo(), np.full(data.shape, absent, float)
        matrix[stored.row, stored.col] = stored.data
        return matrix
    if isinstance(data, pd.DataFrame):
        categories = [
            name for name, dtype in data.dtypes.items() if isinstance(dtype, pd.CategoricalDtype)
        ]
        if categories:
            data = data.copy(deep=False)
            for name in categories:
                data[name] = data[name].cat.codes.where(data[name].notna())
    return np.array(data, float, order="C")


def _single(data: Any, absent: float = 0) -> Array:
    with np.errstate(over="ignore"):
        return dense(data, absent).astype(np.float32).astype(float)


def read_trees(final: Any) -> Trees | None:
    """None for a model that is not a tree ensemble."""
    libraries, name = library_of(final), type(final).__name__
    if isinstance(final, BareXGBoost):
        return _xgboost(final.booster, final.missing, None)
    if "xgboost" in libraries:
        best = final.get_booster().attr("best_iteration")
        return _xgboost(final.get_booster(), final.missing, int(best) + 1 if best else None)
    if "lightgbm" in libraries:
        return _lightgbm(getattr(final, "booster_", final))
    if name.startswith("HistGradientBoosting"):
        return _histogram(final)
    if getattr(final, "is_categorical_", None) is not None:
        raise Unsupported("its trees split on categories")
    if name.startswith("GradientBoosting"):
        return Trees(
            [_scikit(tree, final.learning_rate) for tree in final.estimators_[:, 0]], _single
        )
    if name.startswith(("RandomForest", "ExtraTrees")):
        return Trees(
            [_scikit(tree, 1 / len(final.estimators_)) for tree in final.estimators_], _single
        )
    return Trees([_scikit(final, 1)], _single) if hasattr(final, "tree_") else None


def _xgboost(booster: Any, missing: float | None, rounds: int | None) -> Trees:
    stored = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]
    if stored["name"] == "gblinear":
        raise Unsupported("the booster is linear")
    model = stored.get("gbtree", stored)["model"]
    count = model["iteration_indptr"][rounds] if rounds else len(model["trees"])
    weights = stored.get("weight_drop") or model.get("weight_drop") or [1.0] * count
    trees = []
    for tree, weight in zip(model["trees"][:count], weights, strict=False):
        left, right, default_left = (
            np.array(tree[key]) for key in ("left_children", "right_children", "default_left")
        )
        conditions = np.array(tree["split_conditions"], np.float32)
        places = zip(
            tree["categories_nodes"],
            tree["categories_segments"],
            tree["categories_sizes"],
            strict=True,
        )
        sets = {node: tree["categories"][start : start + size] for node, start, size in places}
        swap = np.isin(np.arange(len(left)), list(sets))  # XGBoost sends the set to the right
        trees.append(
            Tree(
                np.where(swap, right, left),
                np.where(swap, left, right),
                np.array(tree["split_indices"]).clip(0, booster.num_features() - 1),
                np.nextafter(conditions, np.float32(-np.inf)).astype(
                    float
                ),  # x < t, as x <= the number before t
                default_left.astype(bool) ^ swap,
                conditions.astype(float) * weight,
                sets,
            )
        )

    def prepare(data: Any) -> Array:
        read.zero_is_missing |= sparse.issparse(data)
        matrix = _single(data, absent=np.nan)
        matrix[matrix == np.float32(np.nan if missing is None else missing)] = np.nan
        return matrix

    read = Trees(trees, prepare, zero_is_missing=missing == 0)
    return read


def _lightgbm(booster: Any) -> Trees:
    header, *blocks = booster.model_to_string().partition("\nend of trees")[0].split("\nTree=")
    slope = re.search(r"sigmoid:([\d.e+-]+)", header)
    scale = (float(slope[1]) if slope else 1) / (len(blocks) if "\naverage_output" in header else 1)
    zero_columns: set[int] = set()
    trees = [
        _lightgbm_tree(dict(re.findall(r"(\w+)=(.*)", block)), scale, zero_columns)
        for block in blocks
    ]
    zeros = np.isin(np.arange(booster.num_feature()), list(zero_columns))

    def prepare(data: Any) -> Array:
        matrix = dense(data)
        tiny = np.abs(matrix) <= np.float32(1e-35)
        return np.where(tiny, np.where(zeros, np.nan, 0), matrix)

    return Trees(trees, prepare, bool(zero_columns))


def _lightgbm_tree(fields: dict[str, str], scale: float, zero_columns: set[int]) -> Tree:
    if fields.get("is_linear") == "1":
        raise Unsupported("its leaves hold linear models")

    def numbers(name: str, kind: type = int) -> Array:
        return np.array(fields.get(name, "").split(), float).astype(kind)

    values, column, threshold = (
        numbers("leaf_value", float),
        numbers("split_feature"),
        numbers("threshold", float),
    )
    decision, splits = numbers("decision_type"), len(column)
    categorical, missing_type = (
        (decision & 1).astype(bool),
        decision >> 2 & 3,
    )  # 0 none, 1 zero, 2 NaN
    zero_columns.update(column[(missing_type == 1) & ~categorical].tolist())
    # Where training saw no NaN it is scored as 0. A missing category goes right.
    missing_left = np.where(missing_type == 0, threshold >= 0, decision & 2 > 0) & ~categorical
    bounds, words = numbers("cat_boundaries"), numbers("cat_threshold")
    sets = {
        int(n): list(_bits(words[bounds[int(threshold[n])] : bounds[int(threshold[n]) + 1]]))
        for n in np.flatnonzero(categorical)
    }
    left, right = (
        np.where(child < 0, splits + ~child, child)
        for child in map(numbers, ("left_child", "right_child"))
    )

    def with_leaves(by_split: Array, filler: Any) -> Array:
        return np.append(by_split, np.full(len(values), filler))

    return Tree(
        with_leaves(left, -1),
        with_leaves(right, -1),
        with_leaves(column, 0),
        with_leaves(threshold, 0.0),
        with_leaves(missing_left, False),
        np.append(np.zeros(splits), values * scale),
        sets,
    )


def _bits(words: Array) -> Iterator[int]:
    return (
        32 * i + bit
        for i, word in enumerate(words.tolist())
        for bit in range(32)
        if word >> bit & 1
    )


def _scikit(estimator: Any, scale: float) -> Tree:
    tree = estimator.tree_
    value = tree.value[:, 0, :]
    value = value[:, 1] / value.sum(axis=1) if value.shape[1] == 2 else value[:, 0]
    return Tree(
        tree.children_left,
        tree.children_right,
        tree.feature,
        tree.threshold,
        tree.missing_go_to_left,
        value * scale,
    )


def _histogram(final: Any) -> Trees:
    # Its preprocessor moves the categorical columns to the front.
    moved = getattr(final, "_preprocessor", None) is not None
    original = (
        np.argsort(~final.is_categorical_, kind="stable")
        if moved
        else np.arange(final.n_features_in_)
    )
    trees = []
    for (predictor,) in final._predictors:
        nodes = predictor.nodes
        leaf = nodes["is_leaf"].astype(bool)
        categorical = np.flatnonzero(nodes["is_categorical"].astype(bool) & ~leaf)
        trees.append(
            Tree(
                np.where(leaf, -1, nodes["left"].astype(int)),
                nodes["right"].astype(int),
                original[nodes["feature_idx"]],
                nodes["num_threshold"],
                nodes["missing_go_to_left"],
                nodes["value"],
                {
                    int(n): list(_bits(predictor.raw_left_cat_bitsets[nodes["bitset_idx"][n]]))
                    for n in categorical
                },
            )
        )
    return Trees(
        trees,
        lambda data: (
            dense(final._preprocessor.transform(data))[:, np.argsort(original)]
            if moved
            else dense(data)
        ),
    )
