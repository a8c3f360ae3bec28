"""One form for every library's trees."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from validator.methods.arrays import Array, inner_kernel, kernel

# A row goes to node `first + (sign * x > bar)`: one comparison and no branch, which is several times faster.
# NaN fails every comparison, so the child that takes missing values is stored first, and the sign follows from that.
NODE = np.dtype(
    [
        ("bar", "f8"),
        ("value", "f8"),
        ("sign", "f4"),
        ("first", "u4"),
        ("set_start", "i4"),
        ("column", "u4"),
        ("feature", "u4"),
        ("leaf", "?"),
    ],
    align=True,
)


@dataclass
class Tree:
    """Node 0 is the root. A row goes left when x <= threshold or, at a categorical split, when x is in the set."""

    left: Array  # negative at a leaf
    right: Array
    column: Array
    threshold: Array
    missing_left: Array
    value: Array
    left_sets: dict[int, list[int]] = field(default_factory=dict)


class Forest(NamedTuple):
    """All trees in flat arrays."""

    nodes: Array
    roots: Array  # with one entry past the last tree
    sets: Array  # at set_start: the table's length, each category's side, then the side of any other category


def flatten(trees: list[Tree], owner: Array) -> Forest:
    roots = np.cumsum([0, *(1 + 2 * (tree.left >= 0).sum() for tree in trees)])
    nodes = np.zeros(roots[-1], NODE)
    nodes["set_start"] = -1
    sets, used = [np.zeros(1, np.int32)], 1
    for tree, root, end in zip(trees, roots[:-1], roots[1:], strict=True):
        split, missing_left = tree.left >= 0, tree.missing_left.astype(bool)
        children = np.where(missing_left, [tree.left, tree.right], [tree.right, tree.left])
        source = np.append(0, children.T[split])  # the tree's own number of each stored node
        own = nodes[root:end]
        own["leaf"], own["value"], own["sign"] = (
            ~split[source],
            tree.value[source],
            np.where(missing_left, 1, -1)[source],
        )
        own["bar"] = np.where(missing_left, tree.threshold, np.nextafter(-tree.threshold, -np.inf))[
            source
        ]
        own["first"] = (root + 2 * np.cumsum(split) - 1)[source]
        own["column"] = np.where(split, tree.column, 0)[source]
        for place in (
            np.flatnonzero(np.isin(source, list(tree.left_sets))) if tree.left_sets else []
        ):
            categories, left_is_first = tree.left_sets[source[place]], missing_left[source[place]]
            table = np.full(max(categories, default=0) + 3, left_is_first, np.int32)
            table[0] = len(table) - 2
            table[1 + np.array(categories, int)] = not left_is_first
            own["set_start"][place] = used
            sets.append(table)
            used += len(table)
    leaves = np.flatnonzero(nodes["leaf"])
    nodes["first"][leaves], nodes["bar"][leaves] = leaves, np.inf  # a leaf leads to itself
    nodes["feature"] = owner[nodes["column"]]
    return Forest(nodes, roots.astype(np.uint32), np.concatenate(sets))


def thresholds(nodes: Array) -> Array:
    """The t of each split's x <= t."""
    return np.where(nodes["sign"] > 0, nodes["bar"], -np.nextafter(nodes["bar"], np.inf))


@inner_kernel
def side(node: np.void, sets: Array, x: float) -> np.uint32:
    """0 for the node's first child, 1 for its second."""
    if node["set_start"] < 0 or x != x:
        return np.uint32(node["sign"] * x > node["bar"])
    size = sets[node["set_start"]]
    return np.uint32(sets[node["set_start"] + 1 + (int(x) if 0 <= x < size else size)])


@kernel
def predict(nodes: Array, roots: Array, sets: Array, rows: Array, out: Array) -> None:
    """All rows take a step before any takes the next, so that no step waits for the one before."""
    at = np.empty(64, np.uint32)
    for root in roots[:-1]:
        for start in range(0, len(rows), 64):
            block, sums = rows[start : start + 64], out[start : start + 64]
            at[:] = root
            moved = np.uint32(1)
            while moved:
                moved = np.uint32(0)
                for r in range(len(block)):
                    node = nodes[at[r]]
                    n = np.uint32(node["first"] + side(node, sets, block[r, node["column"]]))
                    moved, at[r] = np.uint32(moved | (n ^ at[r])), n
            for r in range(len(block)):
                sums[r] += nodes[at[r]]["value"]
