"""Each row's largest move against an expected direction."""

import math

import numpy as np

from validator.methods.arrays import Array, kernel
from validator.methods.links import Link
from validator.methods.scorers import Grids, Scorer

_SCALES = {"identity": 0, "probability": 0, "log-odds": 1, "probit": 2, "log": 3}
ROUNDING = 1e-10  # sums of the same leaves in another order differ by less


def reversals(scorer: Scorer, rows: Array, grids: Grids, directions: dict[int, int]) -> Grids:
    """By feature, one line a row: the reversal's size in output, and the grid points where it starts and ends."""
    parts = scorer.sweep(
        rows,
        grids,
        lambda _, curves: {
            j: of_curves(curve, directions[j], scorer.link) for j, curve in curves.items()
        },
    )
    return {j: np.concatenate([part[j] for part in parts]) for j in grids}


def of_curves(margins: Array, direction: int, link: Link) -> Array:
    found = np.zeros((len(margins), 3))
    _largest_falls(margins, float(direction), _SCALES[link.scale], found)
    return found


@kernel
def _output(margin: float, scale: int) -> float:
    if scale == 1:
        return 1 / (1 + math.exp(-margin))
    if scale == 3:
        return math.exp(margin)
    return 0.5 * math.erfc(-margin / math.sqrt(2)) if scale == 2 else margin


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
                    fall = abs(
                        _output(direction * peak, scale) - _output(direction * trough, scale)
                    )
                    if fall > found[row, 0]:
                        found[row, 0], found[row, 1], found[row, 2] = fall, peak_at, trough_at
                peak = trough = value
                peak_at = trough_at = k
            elif value < trough - ROUNDING:
                trough, trough_at = value, k
