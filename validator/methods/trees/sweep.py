"""What-if scores without scoring altered rows: only features on a row's path can change its leaf.

As in `predict`, many walks advance in step through a list of jobs. The list is updated by
arithmetic rather than by branches: a job is always written, and counted only if it is wanted.
"""

import numpy as np

from validator.methods.arrays import Array, kernel
from validator.methods.trees.ensemble import side

ROWS_AT_ONCE = 32  # their difference arrays stay in the cache while a tree does


@kernel
def grid_turns(
    nodes: Array, sets: Array, lines: Array, ascending: Array, starts: Array
) -> tuple[Array, Array, Array]:
    """Where on its feature's grid each node changes its answer.

    Grids are laid end to end; feature j has positions starts[j] to starts[j + 1], and
    `lines[k, column]` encodes its k-th value. Returns each node's first side and its slice of the
    turning positions.
    """
    first_side = np.zeros(len(nodes), np.uint32)
    offsets = np.zeros(len(nodes) + 1, np.uint32)
    turns = [np.uint32(0)]
    for n in range(len(nodes)):
        node = nodes[n]
        offsets[n] = len(turns)
        start = starts[node["feature"]]
        column = node["column"]
        points = int(np.int64(starts[node["feature"] + 1]) - np.int64(start))
        if node["leaf"] or points == 0:
            continue
        current = first_side[n] = side(node, sets, lines[0, column])
        if ascending[column] and node["set_start"] < 0:  # at most one turn, found by bisection
            low, high = 0, points
            while low < high:
                middle = (low + high) // 2
                if side(node, sets, lines[middle, column]) == current:
                    low = middle + 1
                else:
                    high = middle
            if low < points:
                turns.append(np.uint32(start + low))
            continue
        for k in range(1, points):
            if side(node, sets, lines[k, column]) != current:
                current = np.uint32(1 - current)
                turns.append(np.uint32(start + k))
    offsets[len(nodes)] = len(turns)
    return first_side, offsets, np.array(turns)


@kernel
def sweep(
    nodes: Array,
    roots: Array,
    sets: Array,
    first_side: Array,
    offsets: Array,
    turns: Array,
    starts: Array,
    rows: Array,
    base: float,
    out: Array,
) -> None:
    """Fill out[row, position] with the row's margin at that grid position.

    `out` has one spare column. It gathers differences between neighbours, which are summed last.
    """
    # A job is a node, a row, the feature set free, and a stretch of its grid.
    # A row's stretches never overlap.
    jobs, later = np.empty((2, ROWS_AT_ONCE * out.shape[1] + 1, 5), np.uint32)
    seen = np.zeros(len(starts), np.int64)
    own = np.empty(len(rows))
    visit = 0
    for first in range(0, len(rows), ROWS_AT_ONCE):
        last = min(first + ROWS_AT_ONCE, len(rows))
        for root in roots[:-1]:
            count = np.uint32(0)
            # The row's own path: a job starts where each feature first appears.
            for r in range(first, last):
                visit += 1
                n = np.uint32(root)
                while not nodes[n]["leaf"]:
                    node = nodes[n]
                    free = node["feature"]
                    low, high = starts[free], starts[np.uint32(free + 1)]
                    jobs[count, 0] = n
                    jobs[count, 1] = r
                    jobs[count, 2] = free
                    jobs[count, 3] = low
                    jobs[count, 4] = high
                    count = np.uint32(count + ((seen[free] != visit) & (low < high)))
                    seen[free] = visit
                    n = np.uint32(node["first"] + side(node, sets, rows[r, node["column"]]))
                own[r] = nodes[n]["value"]
                out[r, 0] += own[r]
            while count:
                still = np.uint32(0)
                for i in range(count):
                    n = jobs[i, 0]
                    row = jobs[i, 1]
                    free = jobs[i, 2]
                    low = jobs[i, 3]
                    high = jobs[i, 4]
                    node = nodes[n]
                    if node["leaf"]:
                        change = node["value"] - own[row]
                        out[row, low] += change
                        out[row, high] -= change
                        continue
                    if node["feature"] != free:
                        way = side(node, sets, rows[row, node["column"]])
                    else:
                        way = first_side[n]
                        for t in range(offsets[n], offsets[np.uint32(n + 1)]):
                            turn = min(max(turns[t], low), high)
                            later[still, 0] = node["first"] + way
                            later[still, 1] = row
                            later[still, 2] = free
                            later[still, 3] = low
                            later[still, 4] = turn
                            still = np.uint32(still + (low < turn))
                            low = turn
                            way = np.uint32(1 - way)
                    later[still, 0] = node["first"] + way
                    later[still, 1] = row
                    later[still, 2] = free
                    later[still, 3] = low
                    later[still, 4] = high
                    still = np.uint32(still + (low < high))
                jobs, later = later, jobs
                count = still
        for r in range(first, last):
            running = base
            for k in range(out.shape[1]):
                running += out[r, k]
                out[r, k] = running


@kernel
def swap(nodes: Array, roots: Array, sets: Array, rows: Array, margin: Array, out: Array) -> None:
    """Add to out[r, feature, d] the change from taking that feature from donor d.

    rows[r, column] holds the row's own value and then its donors'. margin[r] gets its own leaves.
    """
    size, features, donors = out.shape
    parted = np.zeros((features, donors), np.int64)
    own = np.empty(size)
    jobs = np.empty((size * features * donors + 1, 4), np.uint32)  # node, row, feature, donor
    visit = 0
    for root in roots[:-1]:
        count = np.uint32(0)
        for r in range(size):  # the row's own path: a job starts where each donor first leaves it
            visit += 1
            node = nodes[root]
            while not node["leaf"]:
                feature, column = node["feature"], node["column"]
                way = side(node, sets, rows[r, column, 0])
                for d in range(donors):
                    differs = side(node, sets, rows[r, column, d + 1]) ^ way
                    leaves = differs & np.uint32(parted[feature, d] != visit)
                    jobs[count, 0] = node["first"] + 1 - way
                    jobs[count, 1] = r
                    jobs[count, 2] = feature
                    jobs[count, 3] = d
                    parted[feature, d] += (visit - parted[feature, d]) * np.int64(leaves)
                    count = np.uint32(count + leaves)
                node = nodes[node["first"] + way]
            own[r] = node["value"]
            margin[r] += own[r]
        while count:
            still = np.uint32(0)
            for i in range(count):
                node = nodes[jobs[i, 0]]
                row = jobs[i, 1]
                feature = jobs[i, 2]
                donor = jobs[i, 3]
                # Multiplying by 0 or 1 saves a branch, here and in `source`.
                at_leaf = np.float64(np.uint8(node["leaf"]))
                out[row, feature, donor] += (node["value"] - own[row]) * at_leaf
                source = np.uint32((donor + 1) * (node["feature"] == feature))
                jobs[still, 0] = node["first"] + side(node, sets, rows[row, node["column"], source])
                jobs[still, 1] = row
                jobs[still, 2] = feature
                jobs[still, 3] = donor
                still = np.uint32(still + (not node["leaf"]))
            count = still
