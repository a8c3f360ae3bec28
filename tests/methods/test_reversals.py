"""Reversals, against a search over every two points."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from validator.methods import reversals
from validator.methods.links import Link


@given(
    st.lists(st.integers(-40, 40), min_size=1, max_size=25),
    st.sampled_from([1, -1]),
    st.sampled_from(["log-odds", "probit", "identity"]),
)
def test_a_reversal_is_the_largest_move_between_any_two_points(curve, direction, scale):
    margins, link = np.array([curve]) / 10, Link(scale)
    rising = direction * link.output(margins[0])
    expected = max(rising[a] - rising[b] for a in range(len(curve)) for b in range(a, len(curve)))
    size, start, end = reversals.of_curves(margins, direction, link)[0]
    assert (size, rising[int(start)] - rising[int(end)]) == approx((expected, expected), abs=1e-12)
