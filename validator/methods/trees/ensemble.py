"""One form for every library's trees."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from validator.methods.arrays import Array, kernel

NODE = np.dtype(
    [
        ("threshold", "f8"),
        ("left", "u4"),
        ("right", "u4"),
        ("column", "u4"),
        ("feature", "u4"),
        ("set_start", "i4"),
        ("leaf", "?"),
        ("missing_left", "?"),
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
    """All trees in flat arrays. A leaf keeps its value in `threshold`."""

    nodes: Array
    roots: Array  # with one entry past the last tree
    sets: Array  # at set_start: the table's length, then 1 for each category that goes left


def flatten(trees: list[Tree], owner: Array) -> Forest:
    roots = np.cumsum([0, *(len(tree.left) for tree in trees)])
    nodes = np.zeros(roots[-1], NODE)
    nodes["set_start"] = -1
    sets, used = [np.zeros(1, np.int32)], 1
    for tree, root in zip(trees, roots, strict=False):
        own, leaf = nodes[root : root + len(tree.left)], tree.left < 0
        own["leaf"], own["missing_left"] = leaf, tree.missing_left
        own["threshold"] = np.where(leaf, tree.value, tree.threshold)
        own["left"], own["right"] = np.where(leaf, 0, root + tree.left), np.where(leaf, 0, root + tree.right)
        own["column"] = np.where(leaf, 0, tree.column)
        for node, categories in tree.left_sets.items():
            table = np.zeros(max(categories, default=0) + 2, np.int32)
            table[0] = len(table) - 1
            table[1 + np.array(categories, int)] = 1
            own["set_start"][node] = used
            sets.append(table)
            used += len(table)
    nodes["feature"] = owner[nodes["column"]]
    return Forest(nodes, roots.astype(np.uint32), np.concatenate(sets))


@kernel
def goes_left(node: np.void, sets: Array, x: float) -> bool:
    if node["set_start"] < 0:
        return (x <= node["threshold"]) | ((x != x) & node["missing_left"])
    if x != x:
        return node["missing_left"]
    return 0 <= x < sets[node["set_start"]] and sets[node["set_start"] + 1 + int(x)] == 1


@kernel
def predict(nodes: Array, roots: Array, sets: Array, rows: Array, out: Array) -> None:
    for root in roots[:-1]:
        for r in range(len(rows)):
            node = nodes[root]
            while not node["leaf"]:
                node = nodes[node["left"] if goes_left(node, sets, rows[r, node["column"]]) else node["right"]]
            out[r] += node["threshold"]
