"""Proof of monotonicity for all inputs, from the boxes that leaves cover."""

import numpy as np

from validator.methods.arrays import Array
from validator.methods.trees.ensemble import Forest, thresholds

MOST_LEAVES = 512  # every pair of leaves is compared


def may_move(forest: Forest, columns: int, asked: Array) -> tuple[Array, Array]:
    """For each asked column: whether some tree can rise with it, and whether some tree can fall.

    A sum of trees that never fall never falls. The converse fails, since one tree's fall may be
    made up by another's rise, so a lack of proof is no evidence of a reversal.
    """
    rises, falls = np.zeros((2, columns), bool)
    for root, end in zip(forest.roots[:-1].tolist(), forest.roots[1:].tolist(), strict=True):
        nodes = forest.nodes[root:end]
        splits = nodes[~nodes["leaf"]]
        used = np.unique(splits["column"])
        if not (asked[used] & ~(rises[used] & falls[used])).any():
            continue
        too_large = len(splits) >= MOST_LEAVES
        unknown = used if too_large else splits["column"][splits["set_start"] >= 0]
        rises[unknown] = falls[unknown] = True
        if too_large:
            continue
        low, high, missing, value = _boxes(nodes, root, used)
        apart = np.maximum(low[:, None], low) >= np.minimum(high[:, None], high)
        blocked = apart & ~(missing[:, None] & missing)
        # A row can pass from leaf to leaf along a column only if their boxes meet on all others.
        passable = (blocked.sum(axis=2, keepdims=True) - blocked == 0) & (high[:, None] <= low)
        passable &= (low < high)[:, None] & (low < high)
        step = (value - value[:, None])[:, :, None]
        rises[used] |= (passable & (step > 0)).any(axis=(0, 1))
        falls[used] |= (passable & (step < 0)).any(axis=(0, 1))
    return rises, falls


def _boxes(nodes: Array, root: int, used: Array) -> tuple[Array, Array, Array, Array]:
    """Each leaf's bounds, whether it takes missing values, and its value.

    Categorical splits bound nothing.
    """
    place = {column: i for i, column in enumerate(used.tolist())}
    table = nodes.tolist()
    cuts = thresholds(nodes).tolist()
    leaves = []
    pending = [(0, [-np.inf] * len(used), [np.inf] * len(used), [True] * len(used))]
    while pending:
        n, low, high, missing = pending.pop()
        _, value, sign, first, set_start, column, _, leaf = table[n]
        if leaf:
            leaves.append((low, high, missing, value))
            continue
        i = place[column]
        for child, is_left in ((first, sign > 0), (first + 1, sign < 0)):
            child_low, child_high, child_missing = low.copy(), high.copy(), missing.copy()
            if set_start < 0:
                if is_left:
                    child_high[i] = min(high[i], cuts[n])
                else:
                    child_low[i] = max(low[i], cuts[n])
                child_missing[i] &= child == first
            pending.append((child - root, child_low, child_high, child_missing))
    lows, highs, takes_missing, values = map(np.array, zip(*leaves, strict=True))
    return lows, highs, takes_missing, values
