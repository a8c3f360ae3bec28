"""Tests of the level of PD that allow for good and bad years, and bounds where defaults are few.

Phi is the normal distribution function, and G its inverse.
"""

import numpy as np
from scipy import optimize, special

from validator.methods.arrays import Array
from validator.methods.backtests import Backtest

# At a PD of 0, at a high PD, and how fast it moves between them: CRR, Articles 153 and 154.
_BASEL = {
    "corporate": (0.24, 0.12, 50),
    "mortgage": (0.15, 0.15, 1),
    "revolving": (0.04, 0.04, 1),
    "other_retail": (0.16, 0.03, 35),
}


def basel_correlation(exposure_class: str, pd: Array) -> Array:
    safest, riskiest, speed = _BASEL[exposure_class]
    moved = np.expm1(-speed * pd) / np.expm1(-speed)
    return riskiest * moved + safest * (1 - moved)


def at_most(test: Backtest, correlation: float) -> float:
    """The chance of no more defaults than occurred, under the one-factor model."""
    rows = test.tested_rows
    one_more = test.rate + 1 / rows
    return 1.0 if one_more > 1 else 1 - Backtest(test.pd, one_more, rows).binomial(correlation)


def shared_variance(starts: Array, weight: Array, horizon: float) -> float:
    """The part of one window's common shock that is left in the mean over all these windows.

    It is 1 for one cohort, and 1 / T for T of equal size that do not overlap.
    """
    times, place = np.unique(starts.round(), return_inverse=True)
    shares = np.bincount(place, weight) / weight.sum()
    # Each window overlaps only those within a horizon of it.
    first = np.searchsorted(times, times - horizon)
    last = np.searchsorted(times, times + horizon)
    total = 0.0
    for time, own, low, high in zip(times, shares, first, last, strict=True):
        overlap = 1 - np.abs(times[low:high] - time) / horizon
        total += own * overlap @ shares[low:high]
    return float(total)


def normal_test(gaps: Array) -> tuple[float, float]:
    """Working Paper 14's Z of each period's default rate less its PD, and the p that PDs are low.

    Z is the one-sample t statistic, so it is referred to Student's t, which is more cautious.
    """
    statistic = np.sqrt(len(gaps)) * gaps.mean() / gaps.std(ddof=1)
    return float(statistic), float(special.stdtr(len(gaps) - 1, -statistic))


def long_run_test(periods: list[Backtest], inflation: float = 1) -> float:
    """The p that the PDs are too low on average over the cycle; near 1 if they are too high.

    Default rates are skewed, so this t-test is of G(rate) - G(PD), which a normal common factor
    makes normal. If that has the variance s², right PDs give it the mean G(PD) (sqrt(1 + s²) - 1).
    `inflation` multiplies the variance of the mean, for periods whose windows overlap.
    """
    rates = np.array([(one.defaults + 0.375) / (one.rows + 0.75) for one in periods])
    promised = special.ndtri(np.clip([one.pd for one in periods], 1e-9, 1 - 1e-9))
    gaps = special.ndtri(rates) - promised
    variance = gaps.var(ddof=1)
    excess = gaps.mean() - promised.mean() * (np.sqrt(1 + variance) - 1)
    error = np.sqrt(max(variance, 1e-12) * inflation / len(gaps))
    return float(special.stdtr(len(gaps) - 1, -excess / error))


def prudent_pd(rows: float, defaults: float, level: float, correlation: float = 0) -> float:
    """The PD at which no more than these defaults has the chance 1 - level.

    Pluto and Tasche (2011) take it of a grade pooled with all worse ones.
    """
    if defaults + 1 > rows:
        return 1.0
    if correlation == 0:
        return float(special.betaincinv(defaults + 1, rows - defaults, level))

    def surplus(probit: float) -> float:
        return (
            at_most(Backtest(special.ndtr(probit), defaults / rows, rows), correlation) - 1 + level
        )

    return float(special.ndtr(optimize.brentq(surplus, -8, 8, xtol=1e-5)))
