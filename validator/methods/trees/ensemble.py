"""One form for every library's trees."""

from typing import NamedTuple

import numpy as np

from validator.methods.arrays import Array, inner_kernel, kernel
from validator.methods.trees.tree import Tree

# A row goes to node `first + (sign * x > bar)`: one comparison and no branch, which is several
# times faster. NaN fails every comparison, so the child that takes missing values is stored first,
# and the sign follows from that.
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


class Forest(NamedTuple):
    """All trees in flat arrays."""

    nodes: Array
    roots: Array  # with one entry past the last tree
    # At set_start: the table's length, each category's side, then the side of any other category.
    sets: Array


def flatten(trees: list[Tree], owner: Array) -> Forest:
    roots = np.cumsum([0, *(1 + 2 * (tree.left >= 0).sum() for tree in trees)])
    nodes = np.zeros(roots[-1], NODE)
    nodes["set_start"] = -1
    sets = [np.zeros(1, np.int32)]
    used = 1
    for tree, root, end in zip(trees, roots[:-1], roots[1:], strict=True):
        own = nodes[root:end]
        source = _store(tree, root, own)
        if not tree.left_sets:
            continue
        for place in np.flatnonzero(np.isin(source, list(tree.left_sets))):
            n = source[place]
            table = _side_table(tree.left_sets[n], left_is_first=bool(tree.missing_left[n]))
            own["set_start"][place] = used
            sets.append(table)
            used += len(table)
    leaves = np.flatnonzero(nodes["leaf"])
    nodes["first"][leaves] = leaves  # a leaf leads to itself
    nodes["bar"][leaves] = np.inf
    nodes["feature"] = owner[nodes["column"]]
    return Forest(nodes, roots.astype(np.uint32), np.concatenate(sets))


def _store(tree: Tree, root: int, nodes: Array) -> Array:
    """Fill the tree's nodes, with siblings side by side. Returns the tree's own number of each."""
    split = tree.left >= 0
    missing_left = tree.missing_left.astype(bool)
    children = np.where(missing_left, [tree.left, tree.right], [tree.right, tree.left])
    source = np.append(0, children.T[split])
    bar = np.where(missing_left, tree.threshold, np.nextafter(-tree.threshold, -np.inf))
    nodes["leaf"] = ~split[source]
    nodes["value"] = tree.value[source]
    nodes["sign"] = np.where(missing_left, 1, -1)[source]
    nodes["bar"] = bar[source]
    nodes["first"] = (root + 2 * np.cumsum(split) - 1)[source]
    nodes["column"] = np.where(split, tree.column, 0)[source]
    return source


def _side_table(left_categories: list[int], left_is_first: bool) -> Array:
    left, right = (0, 1) if left_is_first else (1, 0)
    table = np.full(max(left_categories, default=0) + 3, right, np.int32)
    table[0] = len(table) - 2
    table[1 + np.array(left_categories, int)] = left
    return table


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
            block = rows[start : start + 64]
            sums = out[start : start + 64]
            at[:] = root
            moved = np.uint32(1)
            while moved:
                moved = np.uint32(0)
                for r in range(len(block)):
                    node = nodes[at[r]]
                    n = np.uint32(node["first"] + side(node, sets, block[r, node["column"]]))
                    moved = np.uint32(moved | (n ^ at[r]))
                    at[r] = n
            for r in range(len(block)):
                sums[r] += nodes[at[r]]["value"]
