"""Each row's largest move against an expected direction."""

import numpy as np

from validator.methods.arrays import Array, kernel
from validator.methods.links import Link
from validator.methods.scorers import Grids, Scorer

ROUNDING = 1e-10  # sums of the same leaves in another order differ by less


def reversals(scorer: Scorer, rows: Array, grids: Grids, directions: dict[int, int]) -> Grids:
    """By feature, one line a row: the reversal's size, and its first and last grid points.

    For a row's curve of outputs p and a direction s of 1 or -1, the size is the maximum over
    points a <= b of s (p_a - p_b). The curves are those of Goldstein, Kapelner, Bleich and Pitkin
    (2015), whose average can be monotone while many of them are not. A dip between two points of
    the grid is missed.
    """
    scorer = scorer.in_same_order

    def of_block(_: slice, curves: Grids) -> Grids:
        return {j: of_curves(curve, directions[j], scorer.link) for j, curve in curves.items()}

    parts = scorer.sweep(rows, grids, of_block)
    return {j: np.concatenate([part[j] for part in parts]) for j in grids}


def of_curves(margins: Array, direction: int, link: Link) -> Array:
    """The link is evaluated at the ends of each dip, and not at every point."""
    dips = _dips(margins, float(direction))
    row = dips[:, 0]
    start, end = link.output(margins[row, dips[:, 1:].T])
    falls = np.abs(start - end)
    found = np.zeros((len(margins), 3))
    np.maximum.at(found[:, 0], row, falls)
    largest = np.flatnonzero((falls == found[row, 0]) & (falls > 0))
    found[row[largest[::-1]], 1:] = dips[largest[::-1], 1:]  # of equals, the first is written last
    return found


@kernel
def _dips(margins: Array, direction: float) -> Array:
    """Row, peak and trough of each fall that is the largest under some monotone link."""
    points = margins.shape[1]
    dips = np.empty((len(margins) * (points // 2), 3), np.int32)
    count = 0
    for row in range(len(margins)):
        first = count
        # Negating the margins turns a rise into a fall.
        peak = trough = direction * margins[row, 0]
        peak_at = trough_at = 0
        for k in range(1, points + 1):
            value = direction * margins[row, k] if k < points else np.inf
            if value >= peak:
                if peak - trough > ROUNDING:
                    # Earlier peaks are no higher, so a dip that ends lower spans theirs.
                    while count > first and trough < direction * margins[row, dips[count - 1, 2]]:
                        count -= 1
                    dips[count, 0] = row
                    dips[count, 1] = peak_at
                    dips[count, 2] = trough_at
                    count += 1
                peak = trough = value
                peak_at = trough_at = k
            elif value < trough - ROUNDING:
                trough = value
                trough_at = k
    return dips[:count]
