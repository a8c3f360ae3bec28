"""Reads the trees of a CatBoost model whose features are all numbers."""

from __future__ import annotations

import struct
from typing import Any

import numpy as np

from validator.host.trees import Trees, Unsupported
from validator.methods.trees.tree import Tree

# Places of fields in CatBoost's schema, model.fbs.
_MODEL_TREES = 1
_TREE_SPLITS = 1
_TREE_SIZES = 2
_HEADER = 8  # bytes before the flatbuffer: "CBM1" and its size


def read_trees(estimator: Any) -> Trees:
    borders = estimator.get_borders()
    if len(borders) < len(estimator.feature_names_):
        raise Unsupported("its trees split on categories or text")
    native = estimator._object
    counts = estimator.get_tree_leaf_counts()
    scale, _ = estimator.get_scale_and_bias()
    values = scale * estimator.get_leaf_values()
    if len(values) != counts.sum():
        raise Unsupported("its leaves hold several values")

    # A split is a number in the list of all features' borders.
    columns = sorted(borders)
    column = np.repeat(columns, [len(borders[one]) for one in columns])
    threshold = np.concatenate([borders[one] for one in columns])
    treatments = native._get_nan_treatments()
    missing_left = np.array([treatments[one] != "AsTrue" for one in column.tolist()])

    trees = []
    leaves = np.split(values, np.cumsum(counts)[:-1])
    for place, splits in enumerate(_splits_by_tree(bytes(native._serialize_model()))):
        if native._is_oblivious():
            left, right, split, value = _oblivious(splits, leaves[place])
        else:
            left, right, split, value = _stepped(native, place, splits, leaves[place])
        trees.append(Tree(left, right, column[split], threshold[split], missing_left[split], value))
    return Trees(trees, single_precision=True)


def _splits_by_tree(stored: bytes) -> list[np.ndarray]:
    """CatBoost's own accessor rounds each border to six digits, and its JSON needs a file."""
    buffer = stored[_HEADER:]

    def number(at: int, form: str = "<I") -> int:
        return int(struct.unpack_from(form, buffer, at)[0])

    def field(table: int, place: int) -> int:
        offsets = table - number(table, "<i")
        at = table + number(offsets + 4 + 2 * place, "<H")
        return at + number(at)

    def integers(at: int) -> np.ndarray:
        return np.frombuffer(buffer, "<i4", number(at), at + 4)

    trees = field(number(0), _MODEL_TREES)
    sizes = integers(field(trees, _TREE_SIZES))
    return np.split(integers(field(trees, _TREE_SPLITS)), np.cumsum(sizes)[:-1])


def _oblivious(splits: np.ndarray, leaves: np.ndarray) -> tuple[np.ndarray, ...]:
    """Every level has one split. The last split gives the highest bit of a leaf's number."""
    inner = len(leaves) - 1
    nodes = np.arange(inner + len(leaves))
    left = np.where(nodes < inner, 2 * nodes + 1, -1)
    by_node = np.repeat(splits[::-1], 2 ** np.arange(len(splits)))
    split = np.append(by_node, np.zeros(len(leaves), int))
    return left, left + 1, split, np.append(np.zeros(inner), leaves)


def _stepped(
    native: Any, place: int, splits: np.ndarray, leaves: np.ndarray
) -> tuple[np.ndarray, ...]:
    """A node says how far on each child lies. A step of zero ends at the node's own value."""
    steps = np.array(native._get_tree_step_nodes(place), int)
    leaf_of = np.array(native._get_tree_node_to_leaf(place), np.int64)
    value = leaves[np.where((steps == 0).any(axis=1), leaf_of, 0)]
    nodes = np.arange(len(steps))
    is_split = steps.any(axis=1)
    # A node that ends on one side alone gets a leaf for it, after all the others.
    ends_once = np.flatnonzero(is_split & ~steps.all(axis=1))
    added = np.zeros(len(steps), int)
    added[ends_once] = len(steps) + np.arange(len(ends_once))
    children = np.where(steps > 0, nodes[:, None] + steps, added[:, None])
    children = np.where(is_split[:, None], children, -1)
    left, right = np.vstack([children, np.full((len(ends_once), 2), -1)]).T
    split = np.append(splits, np.zeros(len(ends_once), int))
    return left, right, split, np.append(value, value[ends_once])
