"""Tests of the level of PD that allow for good and bad years, and bounds where defaults are few.

Phi is the normal distribution function, and G its inverse.
"""

from collections import Counter
from itertools import combinations_with_replacement
from math import factorial, prod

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

LIGHTS = ("green", "yellow", "orange", "red")
MOST_LIGHTS = 9  # periods, for which Working Paper 14 orders the patterns
_LIGHT_CHANCES = (0.5, 0.3, 0.15, 0.05)
PERSISTENCE = 0.3  # Pluto and Tasche's correlation of one year's factor with the next's
_FACTORS = np.linspace(-7, 7, 141)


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


def light(test: Backtest) -> int:
    """Working Paper 14's colour of one period, as a place in LIGHTS.

    Exactly the expected defaults are yellow: only so do its published error rates come out.
    """
    spread = np.sqrt(max(test.pd * (1 - test.pd), 1e-18) / test.rows)
    edges = special.ndtri(np.cumsum(_LIGHT_CHANCES[:-1]))
    return int(np.searchsorted(edges, round((test.rate - test.pd) / spread, 9), side="right"))


def lights_test(lights: list[int]) -> float:
    """The chance of a pattern as bad: fewer greens, or as many and fewer yellows, and so on."""
    seen = sorted(lights)
    patterns = combinations_with_replacement(range(len(LIGHTS)), len(lights))
    return min(1.0, sum(_chance_of(pattern) for pattern in patterns if list(pattern) >= seen))


def _chance_of(pattern: tuple[int, ...]) -> float:
    counts = Counter(pattern).items()
    terms = (_LIGHT_CHANCES[colour] ** times / factorial(times) for colour, times in counts)
    return factorial(len(pattern)) * prod(terms)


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


def prudent_pd_over_years(
    rows: list[float], defaults: int, level: float, correlation: float
) -> float:
    """The same bound for one year's PD, from the rows of each year and the defaults of all."""

    def surplus(probit: float) -> float:
        return _at_most_over_years(probit, rows, defaults, correlation) - 1 + level

    if surplus(8) >= 0:
        return 1.0
    return float(special.ndtr(optimize.brentq(surplus, -8, 8, xtol=1e-5)))


def _at_most_over_years(
    probit: float, rows: list[float], defaults: int, correlation: float
) -> float:
    """Given its factor, a year's defaults are Poisson. The factors are summed out year by year."""
    pds = special.ndtr((probit + np.sqrt(correlation) * _FACTORS) / np.sqrt(1 - correlation))
    step = np.exp(-0.5 * (_FACTORS[:, None] - PERSISTENCE * _FACTORS) ** 2 / (1 - PERSISTENCE**2))
    step /= step.sum(axis=0)
    counts = np.arange(defaults + 1)
    # The joint chance of this year's factor and the defaults so far.
    joint = np.zeros((len(_FACTORS), len(counts)))
    joint[:, 0] = special.softmax(-0.5 * _FACTORS**2)
    for size in rows:
        expected = size * pds[:, None]
        new = np.exp(special.xlogy(counts, expected) - expected - special.gammaln(counts + 1))
        totals = [(joint[:, : total + 1] * new[:, total::-1]).sum(axis=1) for total in counts]
        joint = step @ np.column_stack(totals)
    return float(joint.sum())
