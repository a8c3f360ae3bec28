"""Each row's largest move against an expected direction."""

import math

import numpy as np

from validator.methods.arrays import Array, kernel
from validator.methods.links import Link
from validator.methods.scorers import Grids, Scorer

_AS_IS, _LOG_ODDS, _PROBIT, _LOG = range(4)  # kernels take numbers, not names
_SCALES = {
    "identity": _AS_IS,
    "probability": _AS_IS,
    "points": _AS_IS,
    "log-odds": _LOG_ODDS,
    "probit": _PROBIT,
    "log": _LOG,
}
ROUNDING = 1e-10  # sums of the same leaves in another order differ by less


def reversals(scorer: Scorer, rows: Array, grids: Grids, directions: dict[int, int]) -> Grids:
    """By feature, one line a row: the reversal's size, and its first and last grid points.

    For a row's curve of outputs p and a direction s of 1 or -1, the size is the maximum over
    points a <= b of s (p_a - p_b). The curves are those of Goldstein, Kapelner, Bleich and Pitkin
    (2015), whose average can be monotone while many of them are not. A dip between two points of
    the grid is missed.
    """

    def of_block(_: slice, curves: Grids) -> Grids:
        return {j: of_curves(curve, directions[j], scorer.link) for j, curve in curves.items()}

    parts = scorer.sweep(rows, grids, of_block)
    return {j: np.concatenate([part[j] for part in parts]) for j in grids}


def of_curves(margins: Array, direction: int, link: Link) -> Array:
    found = np.zeros((len(margins), 3))
    _largest_falls(margins, float(direction), _SCALES[link.scale], found)
    return found


@kernel
def _output(margin: float, scale: int) -> float:
    if scale == _LOG_ODDS:
        return 1 / (1 + math.exp(-margin))
    if scale == _LOG:
        return math.exp(margin)
    if scale == _PROBIT:
        return 0.5 * math.erfc(-margin / math.sqrt(2))
    return margin


@kernel
def _largest_falls(margins: Array, direction: float, scale: int, found: Array) -> None:
    # Negating the margins turns a rise into a fall.
    points = margins.shape[1]
    for row in range(len(margins)):
        peak = trough = direction * margins[row, 0]
        peak_at = trough_at = 0
        for k in range(1, points + 1):
            value = direction * margins[row, k] if k < points else np.inf
            if value >= peak:
                if peak - trough > ROUNDING:  # the link is evaluated once a dip, not once a point
                    start = _output(direction * peak, scale)
                    end = _output(direction * trough, scale)
                    fall = abs(start - end)
                    if fall > found[row, 0]:
                        found[row, 0] = fall
                        found[row, 1] = peak_at
                        found[row, 2] = trough_at
                peak = trough = value
                peak_at = trough_at = k
            elif value < trough - ROUNDING:
                trough = value
                trough_at = k
