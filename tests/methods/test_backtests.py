"""Back-tests, against other libraries and published values."""

import numpy as np
import pytest
import statsmodels.api as sm
from helpers import Run, borrowers, linear, reference
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from validator.methods import (
    backtests,
)
from validator.methods.links import Link

ROWS = st.lists(
    st.tuples(st.booleans(), st.integers(0, 6), st.integers(1, 4)), min_size=4, max_size=40
).map(lambda rows: np.array([*rows, (0, 1, 1), (0, 2, 1), (1, 2, 1), (1, 4, 1)], float).T)


@given(ROWS)
def test_copies_of_a_borrower_add_no_evidence(rows):
    y, score, _ = rows
    once = backtests.Backtest.of(y, score / 10, np.ones(len(y)))
    thrice = backtests.Backtest.of(
        np.repeat(y, 3),
        np.repeat(score / 10, 3),
        np.full(3 * len(y), 7.0),
        np.repeat(np.arange(len(y)), 3),
    )
    assert (once.rows, thrice.rows, thrice.jeffreys) == approx((len(y), len(y), once.jeffreys))


def test_calibration_line_agrees_with_statsmodels():
    data = borrowers()
    x = 1.5 * linear(data).to_numpy().clip(-8, 8)
    y = data["default"].to_numpy(float)
    theirs = sm.Logit(y, sm.add_constant(x)).fit(disp=0, cov_type="HC0")
    ours = backtests.calibration_line(y, Link("log-odds").output(x), np.ones(len(y)))
    assert [estimate.value for estimate in ours] == approx(theirs.params, abs=1e-6)
    assert [estimate.error for estimate in ours] == approx(theirs.bse, abs=1e-6)


@pytest.mark.parametrize("name", ["full", "age_only"])
def test_hosmer_lemeshow(name):
    entry = reference("hosmer_lemeshow_birthwt")
    d = entry["data"]
    extra = [
        d.lwt,
        d.race == 2,
        d.race == 3,
        d.smoke,
        d.ptl > 0,
        d.ht,
        d.ui,
        d.ftv == 1,
        d.ftv >= 2,
    ]
    X = np.column_stack([np.ones(len(d)), d.age, *(extra if name == "full" else [])]).astype(float)
    pds, y = sm.Logit(d.low.to_numpy(), X).fit(disp=0).predict().round(14), d.low.to_numpy(float)
    codes = backtests.decile_codes(pds)
    groups = [
        backtests.Backtest.of(y[codes == g], pds[codes == g], np.ones((codes == g).sum()))
        for g in np.unique(codes)
    ]
    assert backtests.hosmer_lemeshow(groups, fitted_parameters=2) == approx(
        entry["expected"][name], abs=1e-5
    )


def test_jeffreys_binomial_and_auc():
    entry = reference("pd_backtest_meliora")
    data, expected = entry["data"], entry["expected"]
    tests = [
        backtests.Backtest.of(g.default_flag.to_numpy(), g.predicted_pd.to_numpy(), np.ones(len(g)))
        for _, g in data.groupby("ratings")
    ]
    assert [test.jeffreys for test in tests] == approx(expected["jeffreys"], abs=1e-7)
    assert [test.binomial() for test in tests] == approx(expected["binomial"], abs=1e-7)
    total = Run(data, score="predicted_pd", only="discrimination").row("discrimination.total")
    assert (total["auc"], total["ar"]) == approx((expected["auc"], expected["gini"]), abs=1e-7)


# Basel Committee, Working Paper 14 (2005), pages 50 and 51: the least k with P(D >= k) <= 1%.
@pytest.mark.parametrize(
    ("pd_", "rows", "critical"),
    [
        (0.01, 100, [5, 6, 7, 8, 10]),
        (0.005, 1000, [12, 20, 29, 37, 45]),  # it prints 11, but P(D >= 11) is 1.35%
        (0.01, 1000, [19, 35, 49, 63, 77]),
        (0.05, 1000, [68, 128, 172, 212, 252]),
        (0.01, 10_000, [125, 322, 470, 613, 755]),
    ],
)
def test_correlated_binomial(pd_, rows, critical):
    for rho, k in zip([0, 0.05, 0.1, 0.15, 0.2], critical, strict=True):
        at = backtests.Backtest(pd_, k / rows, rows).binomial(rho)
        before = backtests.Backtest(pd_, (k - 1) / rows, rows).binomial(rho)
        assert at <= 0.01 < before


def test_the_ratios_interval_is_jeffreys_over_the_pd():
    low, high = proportion_confint(30, 1000, method="jeffreys")
    group = backtests.Backtest(pd=0.02, rate=0.03, rows=1000)
    assert group.ratio == approx(1.5)
    assert group.ratio_interval == approx((low / 0.02, high / 0.02))
    assert backtests.Backtest(0, 0.03, 1000).ratio_interval == approx((low / 1e-9, high / 1e-9))
    assert backtests.Backtest(0.02, 0, 1000).ratio_interval[0] == 0


def test_concentration():
    # The shares lie 0.15, 0.05, 0.15 and 0.05 from a quarter, so CV² = 4 x 0.05.
    expected = (np.sqrt(0.2), 1 + np.log(1.2 / 4) / np.log(4))
    assert backtests.concentration(np.array([0.1, 0.3, 0.4, 0.2])) == approx(expected)
    assert backtests.concentration(np.full(4, 0.25)) == approx((0, 0))
    assert backtests.concentration(np.array([1.0, 0, 0, 0]))[1] == approx(1)


def test_a_plain_mean_has_the_usual_error():
    values = np.array([1.0, 4, 2, 8, 5])
    found = backtests.mean_estimate(values, np.ones(5))
    assert (found.value, found.error) == approx((4, stats.sem(values)))
