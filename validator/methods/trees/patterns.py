"""Exact SHAP values and partial dependence from leaf patterns.

The distinct features on a leaf's path are its slots. A row's pattern has a slot's bit set when the row meets all
of the path's conditions on that feature. A mix of two rows reaches the leaf when every slot is met by the row that
supplies it, so a leaf needs only the counts of the background's patterns.
"""

from typing import NamedTuple

import numpy as np

from validator.methods.arrays import Array, kernel
from validator.methods.trees.ensemble import Forest, side

MOST_SLOTS = 32
ALL_MET = 0xFFFFFFFF


class Paths(NamedTuple):
    """By node, and `order` lists each tree's nodes depth first."""

    order: Array
    depth: Array
    parent: Array
    slot: Array  # of the node's own split
    slots: Array  # number of slots above the node
    features: Array  # the feature in each of those slots


def trace(forest: Forest) -> Paths:
    return Paths(*_trace(forest.nodes, forest.roots))


@kernel
def _trace(nodes: Array, roots: Array) -> tuple[Array, Array, Array, Array, Array, Array]:
    order, parent = np.full(len(nodes), -1, np.int32), np.zeros(len(nodes), np.int32)
    depth, slot, slots = (
        np.zeros(len(nodes), np.int32),
        np.zeros(len(nodes), np.int32),
        np.zeros(len(nodes), np.int32),
    )
    features = np.zeros((len(nodes), MOST_SLOTS + 1), np.uint16)
    for root in roots[:-1]:
        pending, place = [np.int64(root)], np.int64(root)
        while pending:
            n = pending.pop()
            order[place] = n
            place += 1
            if nodes[n]["leaf"]:
                continue
            while (
                slot[n] < min(slots[n], MOST_SLOTS) and features[n, slot[n]] != nodes[n]["feature"]
            ):
                slot[n] += 1
            for child in range(nodes[n]["first"], nodes[n]["first"] + 2):
                for s in range(MOST_SLOTS):
                    features[child, s] = features[n, s]
                features[child, slot[n]] = nodes[n]["feature"]
                depth[child], parent[child], slots[child] = (
                    depth[n] + 1,
                    n,
                    max(slots[n], slot[n] + 1),
                )
                pending.append(np.int64(child))
    return order, depth, parent, slot, slots, features


@kernel
def _descend(
    nodes: Array, sets: Array, paths: Paths, n: int, columns: Array, stack: Array
) -> Array:
    """Node n's patterns, from its parent's one level up the stack."""
    patterns = stack[paths.depth[n]]
    if paths.depth[n] == 0:
        patterns[:] = ALL_MET
        return patterns
    above, parent = stack[paths.depth[n] - 1], nodes[paths.parent[n]]
    is_first, x = parent["first"] == n, columns[parent["column"]]
    unmet = np.uint32(ALL_MET ^ (1 << paths.slot[paths.parent[n]]))
    if_first, if_second = (np.uint32(ALL_MET), unmet) if is_first else (unmet, np.uint32(ALL_MET))
    if parent["set_start"] >= 0:
        for r in range(len(x)):
            patterns[r] = above[r] & (if_second if side(parent, sets, x[r]) else if_first)
    else:  # the test of `side`, in a form that the compiler vectorises
        sign, bar = parent["sign"], parent["bar"]
        for r in range(len(x)):
            patterns[r] = above[r] & (if_second if sign * x[r] > bar else if_first)
    return patterns


@kernel
def _shares(patterns: Array, slots: int) -> Array:
    full, counts = np.uint32((1 << slots) - 1), np.zeros((4, 1 << slots), np.uint32)
    for r in range(
        len(patterns)
    ):  # four tallies, so that equal neighbours do not wait for each other
        counts[r & 3, patterns[r] & full] += 1
    shares = np.empty(1 << slots)
    for b in range(1 << slots):
        shares[b] = (counts[0, b] + counts[1, b] + counts[2, b] + counts[3, b]) / len(patterns)
    return shares


@kernel
def _share_meeting(patterns: Array, slots: int) -> float:
    """Share of the rows that meet all of these slots."""
    wanted, count = np.uint32(slots), 0
    for r in range(len(patterns)):
        count += np.uint32(patterns[r] & wanted) == wanted
    return count / len(patterns)


@kernel
def _shapley_table(shares: Array, slots: int, value: float, weights: Array) -> Array:
    """table[slot, pattern]: what one leaf adds to that feature's SHAP value."""
    size, full = 1 << slots, (1 << slots) - 1
    # needing[a, k]: share of the background that lacks exactly k slots, all of them within a.
    needing, met = np.zeros((size, slots + 1)), np.zeros(size, np.int64)
    for a in range(size):
        met[a] = met[a >> 1] + (a & 1)
        needing[a, met[a]] = shares[full ^ a]
    for s in range(slots):
        for a in range(size):
            if a >> s & 1:
                for k in range(met[a]):
                    needing[a, k] += needing[a ^ (1 << s), k]
    table = np.empty((slots, size))
    for a in range(size):
        unmet, loss = slots - met[a], 0.0
        if unmet:
            for k in range(met[a] + 1):
                loss += needing[a, k] * weights[k, unmet - 1]
        for s in range(slots):
            gain = 0.0
            if a >> s & 1:
                for k in range(1, met[a] + 1):
                    gain += (needing[a, k] - needing[a ^ (1 << s), k]) * weights[k - 1, unmet]
            table[s, a] = value * (gain if a >> s & 1 else -loss)
    return table


@kernel
def shapley(
    nodes: Array,
    sets: Array,
    paths: Paths,
    visit: Array,
    columns: Array,
    background: Array,
    weights: Array,
    out: Array,
) -> None:
    """Add the visited nodes' SHAP values to out[feature, row]. Data come one line a column."""
    stack = np.empty((paths.depth.max() + 1, columns.shape[1]), np.uint32)
    others = np.empty((paths.depth.max() + 1, background.shape[1]), np.uint32)
    alike = np.array_equal(
        columns.view(np.int64), background.view(np.int64)
    )  # bit for bit, so that NaN matches
    for n in visit:
        patterns = _descend(nodes, sets, paths, n, columns, stack)
        background_patterns = (
            patterns if alike else _descend(nodes, sets, paths, n, background, others)
        )
        if nodes[n]["leaf"]:
            slots = paths.slots[n]
            full = np.uint32((1 << slots) - 1)
            table = _shapley_table(
                _shares(background_patterns, slots), slots, nodes[n]["value"], weights
            )
            for s in range(slots):
                line, values = out[paths.features[n, s]], table[s]
                for r in range(len(patterns)):
                    line[r] += values[patterns[r] & full]


@kernel
def dependence(
    nodes: Array,
    sets: Array,
    paths: Paths,
    visit: Array,
    columns: Array,
    pair_line: Array,
    alone: Array,
    interplay: Array,
    excess: Array,
) -> None:
    """Add the visited nodes' partial dependence at each row, with the rows as their own background.

    Without lines in `excess`: alone[j] gets the dependence on j, and interplay[j] the score less the dependence
    on all but j. With them: excess[pair_line[j, k]] gets the joint dependence less the two main effects.
    """
    stack = np.empty((paths.depth.max() + 1, columns.shape[1]), np.uint32)
    but = np.empty(
        MOST_SLOTS
    )  # the leaf's value, times the share that meets all slots but this one
    for n in visit:
        patterns = _descend(nodes, sets, paths, n, columns, stack)
        if not nodes[n]["leaf"]:
            continue
        slots, value = paths.slots[n], nodes[n]["value"]
        for s in range(slots):
            j, bit = paths.features[n, s], np.uint32(1 << s)
            others_met = but[s] = value * _share_meeting(patterns, ALL_MET ^ (1 << s))
            if len(excess) == 0:
                met = _share_meeting(patterns, 1 << s)
                own, rest = alone[j], interplay[j]
                for r in range(len(patterns)):
                    has = 1.0 if patterns[r] & bit else 0.0
                    own[r] += has * others_met
                    rest[r] += (
                        value * (has - met) if np.uint32(patterns[r] | bit) == ALL_MET else 0.0
                    )
                continue
            for t in range(s):
                at, other = pair_line[j, paths.features[n, t]], np.uint32(1 << t)
                if at < 0:
                    continue
                only_t = but[t]
                both = (
                    value * _share_meeting(patterns, ALL_MET ^ (1 << s) ^ (1 << t))
                    - others_met
                    - only_t
                )
                line = excess[at]
                for r in range(len(patterns)):
                    without_s = -only_t if patterns[r] & other else 0.0
                    with_s = both if patterns[r] & other else -others_met
                    line[r] += with_s if patterns[r] & bit else without_s


@kernel
def paired_shapley(
    nodes: Array,
    roots: Array,
    sets: Array,
    deepest: int,
    rows: Array,
    background: Array,
    weights: Array,
    out: Array,
) -> None:
    """Add SHAP values to out[row, feature] by walking each row with each background row; for deep trees.

    Where the two part on a feature not yet chosen, the walk forks. The feature gains from the leaves down the row's
    branch and loses by those down the other, and running totals give both without a loop over the path.
    """
    fork_feature, fork_node = np.empty((2, deepest + 1), np.uint32)
    total_before = np.empty(deepest + 1)
    source = np.zeros(
        out.shape[1], np.int64
    )  # 1: from the row, -1: from the background, 0: not yet chosen
    for root in roots:
        for row, values in zip(rows, out):  # noqa: B905  (numba's zip takes no `strict`)
            for other_row in background:
                n, forks, taken, gains, losses = np.uint32(root), 0, 0, 0.0, 0.0
                while True:
                    node = nodes[n]
                    while not node["leaf"]:
                        feature, column = node["feature"], node["column"]
                        own, other = (
                            side(node, sets, row[column]),
                            side(node, sets, other_row[column]),
                        )
                        chosen = source[feature]
                        parts = int((own != other) & (chosen == 0))
                        fork_feature[forks], fork_node[forks] = feature, node["first"] + other
                        total_before[forks] = gains
                        source[feature], forks, taken = chosen + parts, forks + parts, taken + parts
                        node = nodes[np.uint32(node["first"] + (other if chosen < 0 else own))]
                    value = node["value"] / len(background)
                    gains += value * weights[taken - 1, forks - taken] if taken else 0.0
                    losses += value * weights[taken, forks - taken - 1] if taken < forks else 0.0
                    while forks and source[fork_feature[forks - 1]] < 0:  # both branches are done
                        forks -= 1
                        values[fork_feature[forks]] -= losses - total_before[forks]
                        source[fork_feature[forks]] = 0
                    if forks == 0:
                        break
                    feature, n = fork_feature[forks - 1], fork_node[forks - 1]
                    values[feature] += gains - total_before[forks - 1]
                    source[feature], total_before[forks - 1], taken = -1, losses, taken - 1
