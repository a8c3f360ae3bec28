import numpy as np
from helpers import Run, borrowers, linear, relabel, true_pd
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.optimize import brentq
from scipy.special import expit

from validator.report.digest import issues
from validator.report.sizes import largest_first
from validator.results import Size

DATA = borrowers(12_000)
PLACE = np.arange(len(DATA)) % 10
DECISION = {"cutoff": 0.3, "grades": {"A": 0.1, "B": 0.4, "C": 1}}


def size_of(run, name):
    return next(one.size for one in run.findings.findings if one.id == name)


def test_segments_are_sized_and_the_costlier_leads_though_it_is_less_far_off():
    sector = np.select([PLACE == 0, PLACE == 1], ["shops", "ships"], "rest")
    data = DATA.assign(pd=true_pd, sector=sector, ead=np.where(sector == "ships", 50.0, 1.0))
    data = relabel(data, lambda X: linear(X) + 1.3 * (PLACE == 0) + 0.9 * (PLACE == 1))
    config = {"data": {"segments": "sector", "exposure": "ead", "lgd": 0.5}, "decision": DECISION}
    run = Run(data, only="segments", score="pd", config=config)
    assert issues(run.findings)[0].worst.subject == "sector / ships"

    ships = data[sector == "ships"]
    shift = brentq(lambda s: expit(linear(ships) + s).sum() - ships["default"].sum(), 0, 3)
    mended = expit(linear(ships) + shift)
    size = size_of(run, "segment-calibration:sector / ships")
    assert (size.borrowers, size.exposure) == approx((1200, 60_000))
    assert size.loss_change == approx(25 * (ships["default"] - ships.pd).sum(), rel=1e-3)
    assert size.decisions == approx(
        ((mended > 0.3) != (ships.pd > 0.3)).sum() / len(data), abs=2e-4
    )
    regraded = np.digitize(mended, [0.1, 0.4]) != np.digitize(ships.pd, [0.1, 0.4])
    assert size.grades == approx(regraded.sum() / len(data), abs=2e-4)


def test_a_reversal_touches_those_in_and_beside_it():
    def dented(X):
        return expit(linear(X) - 3.2 * X.a.clip(0, 0.5))

    # Its slope is -2 on 0 to 0.5, and 1.2 elsewhere. The flat stretch of the nearest monotone curve
    # holds that dip, and reaches no further than the ends' own levels: -0.83 to 1.33.
    run = Run(dented, DATA, "monotonicity", config={"features": {"a": {"direction": "increasing"}}})
    size = size_of(run, "expected-direction:a")
    assert DATA.a.between(0, 0.5).mean() < size.share < DATA.a.between(-0.83, 1.33).mean()
    assert 0 < size.decisions < size.grades < size.share


@given(st.lists(st.tuples(st.sampled_from("fw"), st.none() | st.floats(0, 1)), max_size=12))
def test_ordering_by_size_moves_nothing_across_severities_or_without_a_size(items):
    def size(item):
        return None if item[1] is None else Size(borrowers=1, share=1, decisions=item[1])

    ordered = largest_first(items, size, lambda item: item[0])
    assert [(rank, part is None) for rank, part in ordered] == [
        (rank, part is None) for rank, part in items
    ]
    for rank in "fw":
        parts = [part for own, part in ordered if own == rank and part is not None]
        assert parts == sorted((p for r, p in items if r == rank and p is not None), reverse=True)
