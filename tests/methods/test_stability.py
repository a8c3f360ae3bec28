"""PSI, against published values."""

import numpy as np
from pytest import approx

from validator.methods import stability

# From optbinning's tutorial on scorecard monitoring.
EXPECTED = np.array([565, 803, 807, 729, 1015, 565, 417, 752, 823, 845])
ACTUAL = np.array([236, 334, 331, 310, 416, 269, 185, 298, 407, 352])


def test_psi():
    shift = stability.psi(EXPECTED, ACTUAL, EXPECTED.sum(), ACTUAL.sum())
    assert shift.psi == approx(0.004776, abs=1e-6)


def test_the_chance_level_of_ten_bins_and_1000_rows_each():
    """From the manual of the R package scorecraft, after Yurdakul and Naranjo (2020)."""
    assert stability.psi(EXPECTED, ACTUAL, 1000, 1000).chance_level == approx(0.034, abs=5e-4)
