"""Noise on features."""

import numpy as np
from pytest import approx

from validator.methods.columns import Kind, jitter


def test_noise_keeps_missing_values_and_codes_and_moves_by_its_step():
    rng = np.random.default_rng(0)
    rows = np.append(rng.random(20_000), [np.nan, -9])[:, None]
    moved = jitter(rows, rows, [Kind(special=(-9,))], 0.02, rng)
    assert np.isnan(moved[-2, 0]) and moved[-1, 0] == -9 and moved[:-2].min() >= 0
    assert (moved - rows)[:-2].std() == approx(0.02, rel=0.05)
