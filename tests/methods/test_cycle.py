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


def test_the_normal_test_is_students():
    gaps = np.array([0.004, -0.001, 0.012, 0.003, 0.007])
    expected = stats.ttest_1samp(gaps, 0, alternative="greater")
    assert cycle.normal_test(gaps) == pytest.approx((expected.statistic, expected.pvalue))


def test_its_published_false_alarms_with_independent_defaults():
    gaps = np.random.default_rng(0).binomial(1000, 0.03, (4000, 5)) / 1000 - 0.03
    statistics = np.array([cycle.normal_test(years)[0] for years in gaps if np.ptp(years)])
    alarms = [(statistics > stats.norm.isf(level)).mean() for level in (0.1, 0.05, 0.01)]
    np.testing.assert_allclose(alarms, [0.130, 0.081, 0.037], atol=0.015)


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
