import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from validator.methods.decisions import Swap, approved_at_rate

ROWS = st.lists(st.tuples(st.integers(0, 6), st.floats(0.1, 9)), min_size=2, max_size=40)


@given(ROWS, st.floats(0, 1))
def test_the_rate_is_met_exactly_and_the_safer_come_first(rows, rate):
    score, weight = np.array(rows).T
    chance = approved_at_rate(score, rate, weight)
    assert np.average(chance, weights=weight) == approx(rate, abs=1e-5)
    assert (np.diff(chance[np.argsort(score)]) <= 0).all()


@given(ROWS, st.integers(0, 6), st.integers(0, 99))
def test_as_many_are_swapped_in_as_out_and_the_same_order_swaps_nobody(rows, limit, seed):
    score, weight = np.array(rows).T
    assert not Swap.of(score <= limit, np.exp(score), weight).changed.any()
    swap = Swap.of(score <= limit, np.random.default_rng(seed).permutation(score), weight)
    assert weight @ swap.only_first == approx(weight @ swap.only_second, abs=1e-3)
