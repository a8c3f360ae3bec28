"""Statistics of a migration matrix, whose rows are the grades moved from, best first.

"ECB (2019)" is the "Instructions for reporting the validation results of internal models".
"""

import numpy as np
from scipy import special

from validator.methods.arrays import Array, share


def bandwidths(counts: Array) -> tuple[float, float]:
    """Upper (downgrades) and lower (upgrades), as in ECB (2019), section 2.5.5.1.

    Each is the steps moved, over max(K - i, i - 1) for each borrower who moved that way from grade
    i. It says how far borrowers move, and not how many do. It is 0 if nobody does.
    """
    grades = np.arange(len(counts))
    steps = grades[None, :] - grades[:, None]
    longest = np.maximum(grades, grades[::-1])[:, None]

    def bandwidth(moved: Array) -> float:
        most = (longest * moved).sum()
        return float((np.abs(steps) * moved).sum() / most) if most else 0.0

    return bandwidth(np.triu(counts, 1)), bandwidth(np.tril(counts, -1))


def nearer_cells(matrix: Array) -> Array:
    """For each cell, its row's neighbour one step nearer the diagonal; NaN on the diagonal."""
    start, end = np.indices(matrix.shape)
    nearer = matrix[start, end - np.sign(end - start)]
    return np.where(start == end, np.nan, nearer)


def z_statistics(shares: Array, sizes: Array) -> Array:
    """z = (b - a) / sqrt((a (1 - a) + b (1 - b) + 2ab) / N), as in ECB (2019), section 2.5.5.2.

    A cell holds the share a of its row of N borrowers, and its nearer neighbour the share b. A
    negative z means that the longer move is the commoner. It is NaN where the variance is zero.
    """
    nearer = nearer_cells(shares)
    variance = shares * (1 - shares) + nearer * (1 - nearer) + 2 * shares * nearer
    return share(nearer - shares, np.sqrt(share(variance, sizes[:, None])))


def sign_test(these: Array | float, those: Array | float) -> Array:
    """The chance of so many of these or more, if each case were as likely to be one of those.

    Unlike z, it holds for small counts, and where all cases fall on one side.
    """
    chance = special.betainc(np.maximum(these, 1e-12), np.add(those, 1), 0.5)
    return np.where(np.equal(these, 0), 1.0, chance)


def concentration_p(variation: float, initial: float, grades: int) -> float:
    """1 - Phi(sqrt(K - 1) (CV - initial) / sqrt(CV² (0.5 + CV²))): ECB (2019), section 2.5.5.3.

    It ignores the number of borrowers. Its statistic is bounded, so on a short scale, or from a
    high initial value, it can never reject.
    """
    if variation == 0:
        return 1.0
    error = np.sqrt(variation**2 * (0.5 + variation**2))
    return float(special.ndtr(-np.sqrt(grades - 1) * (variation - initial) / error))
