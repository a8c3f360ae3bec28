"""Exact SHAP values and partial dependence from leaf patterns.

The distinct features on a leaf's path are its slots. A row's pattern has a slot's bit set when the
row meets all of the path's conditions on that feature. A mix of two rows reaches the leaf when
every slot is met by the row that supplies it, so a leaf needs only the counts of the background's
patterns.

The values are those of interventional Tree SHAP (Lundberg and others, 2020). Take one row, one
background row and a leaf of value v, where a slots are met only by the row, b only by the
background row, and the rest by both. Each of the a features gains v W(a - 1, b), and each of the b
loses v W(a, b - 1), with W(a, b) = a! b! / (a + b + 1)!. Kernels get W as `weights`.
"""

from typing import NamedTuple

import numpy as np

from validator.methods.arrays import Array, kernel
from validator.methods.trees.ensemble import Forest, side

MOST_SLOTS = 32
MOST_TABLE_SLOTS = 14  # beyond it, few of all possible patterns occur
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
    order = np.full(len(nodes), -1, np.int32)
    parent = np.zeros(len(nodes), np.int32)
    depth = np.zeros(len(nodes), np.int32)
    slot = np.zeros(len(nodes), np.int32)
    slots = np.zeros(len(nodes), np.int32)
    features = np.zeros((len(nodes), MOST_SLOTS + 1), np.uint16)
    for root in roots[:-1]:
        pending = [np.int64(root)]
        place = np.int64(root)
        while pending:
            n = pending.pop()
            order[place] = n
            place += 1
            if nodes[n]["leaf"]:
                continue
            taken = min(slots[n], MOST_SLOTS)
            while slot[n] < taken and features[n, slot[n]] != nodes[n]["feature"]:
                slot[n] += 1
            for child in range(nodes[n]["first"], nodes[n]["first"] + 2):
                for s in range(MOST_SLOTS):
                    features[child, s] = features[n, s]
                features[child, slot[n]] = nodes[n]["feature"]
                depth[child] = depth[n] + 1
                parent[child] = n
                slots[child] = max(slots[n], slot[n] + 1)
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
    above = stack[paths.depth[n] - 1]
    parent = nodes[paths.parent[n]]
    is_first = parent["first"] == n
    x = columns[parent["column"]]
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
    """Share of the rows with each pattern."""
    full = np.uint32((1 << slots) - 1)
    # Four tallies, so that equal neighbours do not wait for each other.
    counts = np.zeros((4, 1 << slots), np.uint32)
    for r in range(len(patterns)):
        counts[r & 3, patterns[r] & full] += 1
    shares = np.empty(1 << slots)
    for b in range(1 << slots):
        shares[b] = (counts[0, b] + counts[1, b] + counts[2, b] + counts[3, b]) / len(patterns)
    return shares


@kernel
def _share_meeting(patterns: Array, slots: int) -> float:
    """Share of the rows that meet all of these slots."""
    wanted = np.uint32(slots)
    count = 0
    for r in range(len(patterns)):
        count += np.uint32(patterns[r] & wanted) == wanted
    return count / len(patterns)


@kernel
def _shapley_table(shares: Array, slots: int, value: float, weights: Array) -> Array:
    """table[slot, pattern]: what one leaf adds to that feature's SHAP value."""
    size = 1 << slots
    full = size - 1
    # needing[a, k]: share of the background that lacks exactly k slots, all of them within a.
    needing = np.zeros((size, slots + 1))
    met = np.zeros(size, np.int64)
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
        unmet = slots - met[a]
        loss = 0.0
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
def _distinct(patterns: Array) -> tuple[Array, Array]:
    """The patterns that occur, in rising order, and the share of the rows with each."""
    ordered = np.sort(patterns)
    last = np.append(np.flatnonzero(ordered[1:] != ordered[:-1]), len(ordered) - 1)
    return ordered[last], np.diff(np.append(-1, last)) / len(patterns)


@kernel
def _sparse_table(found: Array, background: Array, slots: int, weights: Array) -> Array:
    """As `_shapley_table` for a value of one, by place among the patterns that were `found`."""
    others, shares = _distinct(background)
    lacks = np.empty((len(others), slots))
    for b in range(len(others)):
        for s in range(slots):
            lacks[b, s] = 1 - (others[b] >> s & 1)
    lacking = lacks.sum(axis=1).astype(np.int64)
    table = np.empty((slots, len(found)))
    gains = np.empty(slots)
    for a in range(len(found)):
        unmet = 0
        for s in range(slots):
            unmet += 0 if found[a] >> s & 1 else 1
        gains[:] = 0
        loss = 0.0
        for b in range(len(others)):
            if np.uint32(found[a] | others[b]) != ALL_MET:
                continue
            loss += shares[b] * weights[lacking[b], unmet - 1] if unmet else 0.0
            gain = shares[b] * weights[lacking[b] - 1, unmet] if lacking[b] else 0.0
            for s in range(slots):
                gains[s] += gain * lacks[b, s]
        for s in range(slots):
            table[s, a] = gains[s] if found[a] >> s & 1 else -loss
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
    # Compared bit for bit, so that NaN matches.
    alike = np.array_equal(columns.view(np.int64), background.view(np.int64))
    for n in visit:
        patterns = _descend(nodes, sets, paths, n, columns, stack)
        if alike:
            background_patterns = patterns
        else:
            background_patterns = _descend(nodes, sets, paths, n, background, others)
        if not nodes[n]["leaf"]:
            continue
        slots = paths.slots[n]
        if slots <= MOST_TABLE_SLOTS:
            full = np.uint32((1 << slots) - 1)
            shares = _shares(background_patterns, slots)
            table = _shapley_table(shares, slots, nodes[n]["value"], weights)
        else:
            full = np.uint32(ALL_MET)
            found, _ = _distinct(patterns)
            table = nodes[n]["value"] * _sparse_table(found, background_patterns, slots, weights)
            patterns = np.searchsorted(found, patterns).astype(np.uint32)
        for s in range(slots):
            line = out[paths.features[n, s]]
            values = table[s]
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
    """Add the visited nodes' partial dependence at each row, with the rows as the background.

    Without lines in `excess`: alone[j] gets the dependence on j, and interplay[j] the score less
    the dependence on all but j. With them: excess[pair_line[j, k]] gets the joint dependence less
    the two main effects.
    """
    stack = np.empty((paths.depth.max() + 1, columns.shape[1]), np.uint32)
    # By slot: the leaf's value, times the share that meets all slots but this one.
    but = np.empty(MOST_SLOTS)
    for n in visit:
        patterns = _descend(nodes, sets, paths, n, columns, stack)
        if not nodes[n]["leaf"]:
            continue
        slots = paths.slots[n]
        value = nodes[n]["value"]
        for s in range(slots):
            j = paths.features[n, s]
            bit = np.uint32(1 << s)
            others_met = but[s] = value * _share_meeting(patterns, ALL_MET ^ (1 << s))
            if len(excess) == 0:
                met = _share_meeting(patterns, 1 << s)
                own, rest = alone[j], interplay[j]
                for r in range(len(patterns)):
                    has = 1.0 if patterns[r] & bit else 0.0
                    own[r] += has * others_met
                    meets_others = np.uint32(patterns[r] | bit) == ALL_MET
                    rest[r] += value * (has - met) if meets_others else 0.0
                continue
            for t in range(s):
                at = pair_line[j, paths.features[n, t]]
                other = np.uint32(1 << t)
                if at < 0:
                    continue
                only_t = but[t]
                rest_met = value * _share_meeting(patterns, ALL_MET ^ (1 << s) ^ (1 << t))
                both = rest_met - others_met - only_t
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
    """For deep trees: add SHAP values to out[row, feature], one row and background row at a time.

    Where the two part on a feature not yet chosen, the walk forks. The feature gains from the
    leaves down the row's branch and loses by those down the other, and running totals give both
    without a loop over the path.
    """
    fork_feature, fork_node = np.empty((2, deepest + 1), np.uint32)
    total_before = np.empty(deepest + 1)
    # By feature. 1: from the row, -1: from the background, 0: not yet chosen.
    source = np.zeros(out.shape[1], np.int64)
    for root in roots:
        for row, values in zip(rows, out):  # noqa: B905  (numba's zip takes no `strict`)
            for other_row in background:
                n = np.uint32(root)
                forks = taken = 0
                gains = losses = 0.0
                while True:
                    node = nodes[n]
                    while not node["leaf"]:
                        feature, column = node["feature"], node["column"]
                        own = side(node, sets, row[column])
                        other = side(node, sets, other_row[column])
                        chosen = source[feature]
                        parts = int((own != other) & (chosen == 0))
                        # Always written, and kept only if the two part: that saves a branch.
                        fork_feature[forks] = feature
                        fork_node[forks] = node["first"] + other
                        total_before[forks] = gains
                        source[feature] = chosen + parts
                        forks += parts
                        taken += parts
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
                    feature = fork_feature[forks - 1]
                    n = fork_node[forks - 1]
                    values[feature] += gains - total_before[forks - 1]
                    source[feature] = -1
                    total_before[forks - 1] = losses
                    taken -= 1
