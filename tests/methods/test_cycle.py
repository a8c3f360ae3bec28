"""Against Working Paper 14, and the tables of Pluto and Tasche (2011)."""

import numpy as np
import pytest
from scipy import stats

from validator.methods import cycle
from validator.methods.backtests import Backtest

LEVELS = (0.5, 0.75, 0.9, 0.95, 0.99, 0.999)


@pytest.mark.parametrize(
    ("pd", "rows", "critical"),
    [
        (0.01, 100, (5, 6, 7, 8, 10)),
        (0.005, 1000, (12, 20, 29, 37, 45)),  # the paper prints 11, at which the chance is 1.3%
        (0.01, 1000, (19, 35, 49, 63, 77)),
        (0.05, 1000, (68, 128, 172, 212, 252)),
        (0.01, 10_000, (125, 322, 470, 613, 755)),
    ],
)
def test_critical_numbers_of_defaults(pd, rows, critical):
    for least, correlation in zip(critical, (0, 0.05, 0.1, 0.15, 0.2), strict=True):
        one_fewer, reached = (Backtest(pd, k / rows, rows) for k in (least - 1, least))
        assert reached.binomial(correlation) <= 0.01 < one_fewer.binomial(correlation)
        assert cycle.at_most(one_fewer, correlation) == pytest.approx(
            1 - reached.binomial(correlation)
        )


@pytest.mark.parametrize(
    ("rows", "defaults", "correlation", "percent"),
    [
        (800, 0, 0, (0.09, 0.17, 0.29, 0.37, 0.57, 0.86)),
        (700, 0, 0, (0.10, 0.20, 0.33, 0.43, 0.66, 0.98)),
        (300, 0, 0, (0.23, 0.46, 0.76, 0.99, 1.52, 2.28)),
        (800, 3, 0, (0.46, 0.638, 0.83, 0.97, 1.25, 1.62)),  # 0.65 in print
        (700, 3, 0, (0.52, 0.73, 0.95, 1.10, 1.43, 1.85)),
        (300, 1, 0, (0.56, 0.90, 1.29, 1.57, 2.19, 3.04)),
        (800, 0, 0.12, (0.15, 0.40, 0.86, 1.31, 2.65, 5.29)),
        (700, 0, 0.12, (0.17, 0.45, 0.96, 1.45, 2.92, 5.77)),
        (300, 0, 0.12, (0.37, 0.92, 1.89, 2.78, 5.30, 9.84)),
        (800, 3, 0.12, (0.72, 1.42, 2.50, 3.42, 5.88, 10.08)),
        (700, 3, 0.12, (0.81, 1.59, 2.77, 3.77, 6.43, 10.92)),
        (300, 1, 0.12, (0.84, 1.76, 3.19, 4.41, 7.68, 13.14)),
    ],
)
def test_prudent_pds(rows, defaults, correlation, percent):
    bounds = [100 * cycle.prudent_pd(rows, defaults, level, correlation) for level in LEVELS]
    np.testing.assert_allclose(bounds, percent, atol=0.011 if correlation else 0.0051)


@pytest.mark.parametrize(
    ("rows", "defaults", "poisson", "cohort"),
    [
        (800, 0, (0.02, 0.05, 0.10, 0.15, 0.29, 0.53), (0.03, 0.06, 0.11, 0.16, 0.30, 0.55)),
        (700, 0, (0.03, 0.06, 0.12, 0.17, 0.32, 0.60), (0.03, 0.07, 0.13, 0.18, 0.33, 0.62)),
        (300, 0, (0.06, 0.13, 0.26, 0.36, 0.66, 1.19), (0.07, 0.14, 0.26, 0.37, 0.67, 1.23)),
        (800, 3, (0.12, 0.21, 0.33, 0.42, 0.68, 1.12), (0.12, 0.21, 0.33, 0.43, 0.70, 1.17)),
        (700, 3, (0.13, 0.23, 0.37, 0.47, 0.76, 1.24), (0.14, 0.24, 0.38, 0.49, 0.77, 1.29)),
        (300, 1, (0.14, 0.26, 0.44, 0.59, 0.99, 1.66), (0.15, 0.27, 0.46, 0.61, 1.01, 1.70)),
    ],
)
def test_prudent_pds_over_five_years(rows, defaults, poisson, cohort):
    bounds = [100 * cycle.prudent_pd_over_years([rows] * 5, defaults, at, 0.12) for at in LEVELS]
    np.testing.assert_allclose(bounds, poisson, atol=0.016)
    np.testing.assert_allclose(bounds, cohort, atol=0.06)  # the paper simulated these


def test_the_normal_test_is_students():
    gaps = np.array([0.004, -0.001, 0.012, 0.003, 0.007])
    expected = stats.ttest_1samp(gaps, 0, alternative="greater")
    assert cycle.normal_test(gaps) == pytest.approx((expected.statistic, expected.pvalue))


def five_years(pds, correlations, runs=3000):
    """Default rates of 1,000 borrowers, in the scenarios of Working Paper 14's tables 5 to 8."""
    rng = np.random.default_rng(0)
    lags = np.abs(np.subtract.outer(range(5), range(5)))
    factors = rng.multivariate_normal(np.zeros(5), 0.2**lags, runs)
    shifted = stats.norm.ppf(pds) + np.sqrt(correlations) * factors
    return rng.binomial(1000, stats.norm.cdf(shifted / np.sqrt(1 - correlations))) / 1000


def rejections(rates, pds, levels):
    """The share of runs that the normal test rejects at each level, and that the lights do."""
    normal = np.array([cycle.normal_test(years - pds)[0] for years in rates if np.ptp(years - pds)])
    colours = [
        tuple(sorted(cycle.light(Backtest(*one, 1000)) for one in zip(pds, years, strict=True)))
        for years in rates
    ]
    p_values = {pattern: cycle.lights_test(list(pattern)) for pattern in set(colours)}
    lights = np.array([p_values[pattern] for pattern in colours])
    return (
        [(normal > stats.norm.isf(level)).mean() for level in levels],
        [(lights < level).mean() for level in levels],
    )


VARYING = np.array([0.001, 0.002, 0.003, 0.004, 0.006])
PDS = {"SC": np.full(5, 0.003), "LC": np.full(5, 0.03), "SV": VARYING, "LV": 10 * VARYING}
CORRELATIONS = {"I": np.zeros(5), "DC": np.full(5, 0.05), "DV": np.arange(5, 10) / 100}


@pytest.mark.parametrize(
    ("scenario", "normal", "lights"),
    [
        ("I_SC", (0.109, 0.059, 0.027), (0.135, 0.085, 0.011)),
        ("I_LC", (0.130, 0.081, 0.037), (0.104, 0.062, 0.013)),
        ("DC_SC", (0.092, 0.049, 0.017), (0.124, 0.076, 0.018)),
        ("DC_LC", (0.116, 0.070, 0.026), (0.136, 0.113, 0.024)),
        ("I_SV", (0.111, 0.059, 0.024), (0.132, 0.088, 0.013)),
        ("I_LV", (0.128, 0.077, 0.032), (0.096, 0.060, 0.012)),
        ("DV_SV", (0.083, 0.037, 0.010), (0.115, 0.071, 0.017)),
        ("DV_LV", (0.113, 0.062, 0.019), (0.126, 0.108, 0.022)),
    ],
)
def test_published_false_alarms(scenario, normal, lights):
    dependence, size = scenario.split("_")
    rates = five_years(PDS[size], CORRELATIONS[dependence])
    found = rejections(rates, PDS[size], (0.1, 0.05, 0.01))
    np.testing.assert_allclose(found, [normal, lights], atol=0.02)


@pytest.mark.parametrize(
    ("scenario", "misses"),
    [
        ("I_SV", (0.836, 0.782)),
        ("I_LV", (0.366, 0.374)),
        ("DV_SV", (0.927, 0.868)),
        ("DV_LV", (0.858, 0.760)),
    ],
)
def test_published_misses(scenario, misses):
    dependence, size = scenario.split("_")
    rates = five_years(PDS[size] + PDS[size][0] / 2, CORRELATIONS[dependence])
    found = np.ravel(rejections(rates, PDS[size], [0.05]))
    np.testing.assert_allclose(1 - found, misses, atol=0.03)


def test_the_worst_and_the_best_lights():
    assert cycle.lights_test([3, 3, 3]) == pytest.approx(0.05**3)
    assert cycle.lights_test([1, 1, 1]) == pytest.approx(0.5**3)
    assert cycle.lights_test([0, 0, 0]) == pytest.approx(1)


def test_basel_correlations_at_a_pd_of_one_percent():
    classes = ("corporate", "mortgage", "revolving", "other_retail")
    found = [cycle.basel_correlation(name, np.array(0.01)) for name in classes]
    corporate = 0.24 - 0.12 * (1 - np.exp(-0.5))
    retail = 0.16 - 0.13 * (1 - np.exp(-0.35))
    np.testing.assert_allclose(found, [corporate, 0.15, 0.04, retail])


@pytest.mark.parametrize(
    ("starts", "expected"), [([0], 1), ([0, 12, 24, 36], 1 / 4), ([0, 6], 3 / 4)]
)
def test_the_shock_that_windows_share(starts, expected):
    assert cycle.shared_variance(np.array(starts), np.ones(len(starts)), 12) == expected
