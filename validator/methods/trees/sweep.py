"""What-if scores without scoring altered rows: only the features on a row's path can change its leaf."""

import numpy as np

from validator.methods.arrays import Array, kernel
from validator.methods.trees.ensemble import goes_left

ROWS_AT_ONCE = 32  # their difference arrays stay in the cache while a tree does


@kernel
def grid_turns(nodes: Array, sets: Array, lines: Array, ascending: Array, starts: Array) -> tuple[Array, Array, Array]:
    """Where on its feature's grid each node changes its answer.

    Grids are laid end to end; feature j has positions starts[j] to starts[j + 1], and `lines[k, column]`
    encodes its k-th value. Returns each node's first answer and its slice of the turning positions.
    """
    first_left = np.zeros(len(nodes), np.bool_)
    offsets = np.zeros(len(nodes) + 1, np.uint32)
    turns = [np.uint32(0)]
    for n in range(len(nodes)):
        node = nodes[n]
        offsets[n] = len(turns)
        start, column = starts[node["feature"]], node["column"]
        points = np.int64(starts[node["feature"] + 1]) - np.int64(start)
        if node["leaf"] or points == 0:
            continue
        left = first_left[n] = goes_left(node, sets, lines[0, column])
        if ascending[column] and node["set_start"] < 0:
            low, high = 0, points
            while low < high:
                middle = (low + high) // 2
                if lines[middle, column] <= node["threshold"]:
                    low = middle + 1
                else:
                    high = middle
            if 0 < low < points:
                turns.append(np.uint32(start + low))
            continue
        for k in range(1, points):
            if goes_left(node, sets, lines[k, column]) != left:
                left = not left
                turns.append(np.uint32(start + k))
    offsets[len(nodes)] = len(turns)
    return first_left, offsets, np.array(turns)


@kernel
def sweep(
    nodes: Array,
    roots: Array,
    sets: Array,
    first_left: Array,
    offsets: Array,
    turns: Array,
    starts: Array,
    rows: Array,
    base: float,
    out: Array,
) -> None:
    """Fill out[row, position] with the row's margin at that grid position. `out` has one spare column."""
    pending = np.empty((out.shape[1] + 1, 3), np.uint32)  # stretches are disjoint, so this cannot overflow
    seen = np.zeros(len(starts), np.int64)
    entries = np.empty(len(starts), np.uint32)
    visit = 0
    for first in range(0, len(rows), ROWS_AT_ONCE):
        last = min(first + ROWS_AT_ONCE, len(rows))
        for root in roots[:-1]:
            for r in range(first, last):
                visit += 1
                n, count = root, 0
                while not nodes[n]["leaf"]:  # the row's own path, noting where each feature first appears
                    node = nodes[n]
                    entries[count] = n
                    count += seen[node["feature"]] != visit
                    seen[node["feature"]] = visit
                    n = node["left"] if goes_left(node, sets, rows[r, node["column"]]) else node["right"]
                own = nodes[n]["threshold"]
                out[r, 0] += own
                for entry in range(count):
                    n = entries[entry]
                    free = nodes[n]["feature"]
                    low, high, waiting = starts[free], starts[free + 1], 0
                    while low < high:
                        node = nodes[n]
                        if node["leaf"]:
                            change = node["threshold"] - own
                            out[r, low] += change
                            out[r, high] -= change
                            if waiting == 0:
                                break
                            waiting -= 1
                            n, low, high = pending[waiting, 0], pending[waiting, 1], pending[waiting, 2]
                            continue
                        if node["feature"] != free:
                            left = goes_left(node, sets, rows[r, node["column"]])
                        else:
                            left = first_left[n]
                            for t in range(offsets[n], offsets[n + 1]):
                                turn = turns[t]
                                if turn >= high:
                                    break
                                if turn > low:
                                    pending[waiting, 0] = node["left"] if left else node["right"]
                                    pending[waiting, 1], pending[waiting, 2] = low, turn
                                    waiting += 1
                                    low = turn
                                left = not left
                        n = node["left"] if left else node["right"]
        for r in range(first, last):
            running = base
            for k in range(out.shape[1]):
                running += out[r, k]
                out[r, k] = running


@kernel
def swap(nodes: Array, roots: Array, sets: Array, rows: Array, donors: Array, margin: Array, out: Array) -> None:
    """Add to margin[row] its leaves, and to out[row, feature, d] the change from taking donors[row, :, d]."""
    seen = np.zeros((out.shape[1], out.shape[2]), np.int64)
    jobs = np.empty((out.shape[1] * out.shape[2] + 1, 3), np.uint32)
    visit = 0
    for first in range(0, len(rows), 4 * ROWS_AT_ONCE):
        for root in roots[:-1]:
            for r in range(first, min(first + 4 * ROWS_AT_ONCE, len(rows))):
                visit += 1
                node, count = nodes[root], 0
                while not node["leaf"]:  # note where each donor first leaves the row's own path
                    feature, column = node["feature"], node["column"]
                    left = goes_left(node, sets, rows[r, column])
                    other = node["right"] if left else node["left"]
                    for d in range(out.shape[2]):
                        parts = (goes_left(node, sets, donors[r, column, d]) != left) & (seen[feature, d] != visit)
                        jobs[count, 0], jobs[count, 1], jobs[count, 2] = other, feature, d
                        seen[feature, d] = visit if parts else seen[feature, d]
                        count += parts
                    node = nodes[node["left"] if left else node["right"]]
                own = node["threshold"]
                margin[r] += own
                for job in range(count):
                    node, feature, donor = nodes[jobs[job, 0]], jobs[job, 1], jobs[job, 2]
                    while not node["leaf"]:
                        column = node["column"]
                        x = donors[r, column, donor] if node["feature"] == feature else rows[r, column]
                        node = nodes[node["left"] if goes_left(node, sets, x) else node["right"]]
                    out[r, feature, donor] += node["threshold"] - own
