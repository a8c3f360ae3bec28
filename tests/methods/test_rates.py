"""Levels and coverage under weights and repeated borrowers, against planted truths."""

import numpy as np
import pytest
from pytest import approx
from scipy import special, stats
from statsmodels.stats.proportion import confint_proportions_2indep

from validator.methods.backtests import Backtest, calibration_line, hosmer_lemeshow
from validator.methods.ranking import Estimate, Ranking
from validator.methods.rates import Lumps, Rate, rate_ratio


def portfolio(rng, borrowers=1000, spread=0, goods_kept=1, most_rows=1, understated=1):
    pds = special.expit(-4 + 0.4 * rng.normal(size=borrowers))
    y = (rng.random(borrowers) < understated * pds).astype(float)
    weight = rng.lognormal(0, spread, borrowers) / np.where(y == 1, 1, goods_kept)
    sampled = np.flatnonzero((y == 1) | (rng.random(borrowers) < goods_kept))
    at = np.repeat(sampled, rng.integers(1, most_rows + 1, len(sampled)))
    return y[at], pds[at], weight[at], at if most_rows > 1 else None


def backtests(runs, **condition):
    rng = np.random.default_rng(0)
    return [Backtest.of(*portfolio(rng, **condition)) for _ in range(runs)]


@pytest.mark.parametrize(
    "condition",
    [
        {"spread": 1.5},
        {"spread": 1, "borrowers": 200},
        {"goods_kept": 0.1},
        {"goods_kept": 0.1, "spread": 1},
        {"most_rows": 7},
    ],
    ids=str,
)
@pytest.mark.slow
def test_true_pds_are_rejected_at_the_stated_level(condition):
    tests = backtests(1000, **condition)
    assert np.mean([test.two_sided < 0.01 for test in tests]) < 0.022
    assert 0.02 < np.mean([test.jeffreys < 0.05 for test in tests]) < 0.07
    assert np.mean([test.binomial() < 0.05 for test in tests]) < 0.06
    assert (
        np.mean([hosmer_lemeshow(tests[k : k + 10])[1] < 0.05 for k in range(0, 1000, 10)]) < 0.12
    )
    for test in tests[:50]:
        assert (test.interval[0] <= test.pd <= test.interval[1]) == (test.two_sided >= 0.05)


def test_undersampling_the_goods_does_not_hide_pds_that_are_too_low():
    # 40 defaults where 20 are expected lie over four standard deviations out.
    tests = backtests(200, goods_kept=0.1, understated=2)
    assert np.mean([test.two_sided < 0.01 for test in tests]) > 0.75


def test_independent_rows_of_one_borrower_count_nearly_in_full():
    y, pds, weight, _ = portfolio(np.random.default_rng(0), 20_000)
    assert Backtest.of(y, pds, weight, np.arange(20_000) // 4).rows > 17_000


@pytest.mark.parametrize("heavy_defaults", [0, 1, 8, 12])
def test_a_weighted_tail_is_near_the_exact_one(heavy_defaults):
    weight = np.repeat([1.0, 3.0], [400, 200])
    y = np.r_[np.arange(400) < 2 * heavy_defaults + 1, np.arange(200) < heavy_defaults] * 1.0
    light, heavy = np.ogrid[:60, :60]
    chances = stats.binom.pmf(light, 400, 0.02) * stats.binom.pmf(heavy, 200, 0.02)
    beyond = np.sign(light + 3 * heavy - weight @ y)
    mid_p = (chances * (beyond + 1) / 2).sum()
    found = Backtest.of(y, np.full(600, 0.02), weight).jeffreys
    assert special.ndtri(found) == approx(special.ndtri(mid_p), abs=0.15)


def test_rows_without_weight_are_no_evidence():
    assert Lumps.of(np.array([1, 0, 0, 1]), np.array([2.0, 2, 2, 0])).rows == approx(3)


@pytest.mark.parametrize("rate", [0, 1])
@pytest.mark.parametrize("pd_", [0, 0.1, 1])
def test_extreme_rates_and_pds_give_numbers(rate, pd_):
    test = Backtest.of(np.full(20, rate), np.full(20, pd_), np.geomspace(1e-6, 1e6, 20))
    assert np.isfinite([test.two_sided, test.binomial(), test.binomial(0.1), *test.interval]).all()
    assert test.interval[0] <= test.rate <= test.interval[1]


def counted(events, rows):
    return Rate.of(np.arange(rows) < events, np.ones(rows))


def test_a_ratio_of_many_equal_rows_has_koopmans_interval():
    ratio = rate_ratio(counted(600, 1000), counted(2400, 3000))
    ends = confint_proportions_2indep(
        600, 1000, 2400, 3000, compare="ratio", method="score", correction=False
    )
    assert (ratio.value, ratio.low, ratio.high) == approx((0.75, *ends), abs=1e-3)


@pytest.mark.parametrize("approved", [0, 20, 30])
def test_its_p_value_is_the_larger_of_pearsons_and_the_likelihood_ratios(approved):
    cells = [[approved, 30 - approved], [160, 40]]
    theirs = [stats.chi2_contingency(cells, False, power).pvalue for power in (1, 0)]
    ratio = rate_ratio(counted(approved, 30), counted(160, 200))
    assert ratio.p_value == approx(max(theirs))
    assert ratio.low <= ratio.value < ratio.high


def test_a_benchmark_that_approves_nobody_gives_no_ratio():
    assert np.isnan(rate_ratio(counted(0, 30), counted(0, 200)).p_value)


@pytest.mark.parametrize("groups", [2, 6])
@pytest.mark.slow
def test_equal_groups_with_unequal_weights_seldom_differ_from_the_best(groups):
    rng = np.random.default_rng(0)
    alarms = []
    for _ in range(300):
        rates = [Rate.of(rng.random(150) < 0.8, rng.lognormal(0, 1.5, 150)) for _ in range(groups)]
        rates.sort(key=lambda rate: rate.value)
        alarms.append((groups - 1) * rate_ratio(rates[0], rates[-1], groups).p_value < 0.05)
    assert np.mean(alarms) < 0.075


def test_auc_and_ks_cover_with_few_defaults_of_unequal_weight():
    rng = np.random.default_rng(0)
    y = np.repeat([1, 0], [12, 500])
    shift = 1.2  # of the bads' normal scores
    auc = stats.norm.cdf(shift / np.sqrt(2))
    ks = 2 * stats.norm.cdf(shift / 2) - 1
    found = [Ranking(y, rng.normal(shift * y), rng.lognormal(0, 1, 512)) for _ in range(500)]
    assert np.mean([one.auc.low <= auc <= one.auc.high for one in found]) > 0.91
    assert np.mean([one.ks.low <= ks <= one.ks.high for one in found]) > 0.91
    assert found[0].ar.low == approx(2 * found[0].auc.low - 1)


def test_the_slope_covers_with_few_defaults_of_unequal_weight():
    rng = np.random.default_rng(0)
    slopes = [calibration_line(*portfolio(rng, 600, spread=1))[1] for _ in range(300)]
    assert np.mean([slope.low <= 1 <= slope.high for slope in slopes]) > 0.92


def test_a_difference_of_estimates_with_few_degrees_of_freedom_is_welchs():
    first, second = np.array([1.0, 4, 2, 8, 5]), np.array([0.0, 1, 0.5])
    one, other = (Estimate(x.mean(), stats.sem(x), len(x) - 1) for x in (first, second))
    theirs = stats.ttest_ind(first, second, equal_var=False)
    found = one.minus(other)
    assert found.p_value == approx(theirs.pvalue)
    assert (found.low, found.high) == approx(tuple(theirs.confidence_interval()))
