"""Predicted against observed default rates.

"ECB (2019)" is the European Central Bank's "Instructions for reporting the validation results of
internal models". Phi is the normal distribution function, and G its inverse.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy import special

from validator.methods.arrays import Array, by_cluster, mean, share
from validator.methods.ranking import MANY, Estimate
from validator.methods.rates import Lumps, Rate

LEAST_PD = 1e-9  # in a ratio, so that defaults at a PD of zero give a number to judge


@dataclass(frozen=True)
class Backtest:
    """One group's default rate against its mean PD. Small p-values mean that the PD is too low.

    N is `rows` and D is `defaults`. They are effective counts, and need not be whole. With unequal
    weights or repeated borrowers, each test takes the N that fits its own tail; see `Lumps`.
    """

    pd: float
    rate: float
    rows: float
    lumps: Lumps | None = field(default=None, compare=False, repr=False)  # None: equal rows

    @classmethod
    def of(cls, y: Array, pd: Array, weight: Array, cluster: Array | None = None) -> Backtest:
        lumps = Lumps.of(y, weight, cluster, chance=pd)
        return cls(float(mean(pd, weight)), float(mean(y, weight)), lumps.rows, lumps)

    @cached_property
    def observed(self) -> Rate:
        return Rate(self.rate, self.lumps or Lumps.equal(self.rows))

    @cached_property
    def tested_rows(self) -> float:
        """The N of a test against the PD."""
        return self.observed.rows_against(self.pd)

    @property
    def defaults(self) -> float:
        return self.rate * self.rows

    @property
    def jeffreys(self) -> float:
        """p = BetaCDF(PD; D + 1/2, N - D + 1/2), as in ECB (2019), section 2.5.3.1.

        It takes defaults to be independent. It is one-sided, so an inflated PD passes.
        """
        return self.observed.jeffreys(self.pd)

    @property
    def two_sided(self) -> float:
        """2 min(p, 1 - p) of Jeffreys' p: small if the PD is too low or too high."""
        return 2 * min(self.jeffreys, 1 - self.jeffreys)

    @cached_property
    def interval(self) -> tuple[float, float]:
        """Jeffreys' interval of the default rate."""
        return self.observed.interval

    @property
    def ratio(self) -> float:
        """Observed over expected: rate / PD."""
        return self.rate / max(self.pd, LEAST_PD)

    @property
    def ratio_interval(self) -> tuple[float, float]:
        """The default rate's interval over the PD, which is taken as exact."""
        low, high = self.interval
        pd = max(self.pd, LEAST_PD)
        return low / pd, high / pd

    def binomial(self, correlation: float = 0) -> float:
        """The chance of at least D defaults: BetaCDF(PD; D, N - D + 1) if they are independent.

        With an asset correlation rho, this is averaged over a standard normal factor x, at the
        conditional PD Phi((G(PD) + sqrt(rho) x) / sqrt(1 - rho)). That is the one-factor model of
        the Basel Committee's Working Paper 14 (2005). A higher rho makes the test more lenient.
        """
        defaults = self.rate * self.tested_rows
        if defaults < 1e-9:
            return 1.0
        tail = (defaults, self.tested_rows - defaults + 1)
        if correlation == 0:
            return float(special.betainc(*tail, min(self.pd, 1)))
        factor = np.linspace(-8, 8, 8001)
        density = np.exp(-(factor**2) / 2)
        threshold = special.ndtri(self.pd) + np.sqrt(correlation) * factor
        conditional = special.ndtr(threshold / np.sqrt(1 - correlation))
        return float(mean(special.betainc(*tail, conditional), density))


def hosmer_lemeshow(groups: list[Backtest], fitted_parameters: int = 0) -> tuple[float, float]:
    """The sum over groups of N (rate - PD)² / (PD (1 - PD)), and its chi-squared p-value.

    Hosmer and Lemeshow (1980) take two degrees of freedom off, for a model fitted to these rows.
    On held-out data nothing was fitted, so every group is a degree of freedom. The result depends
    on the grouping, and is unreliable where a group expects only a few defaults.
    """
    statistic = sum(
        group.tested_rows * (group.rate - group.pd) ** 2 / max(group.pd * (1 - group.pd), 1e-12)
        for group in groups
    )
    return statistic, float(special.chdtrc(len(groups) - fitted_parameters, statistic))


def decile_codes(pd: Array) -> Array:
    """Each row's tenth by PD, from 0. A PD on a bound falls below it, and ties stay together."""
    return np.searchsorted(decile_bounds(pd), pd)


def decile_bounds(pd: Array) -> Array:
    return np.unique(np.quantile(pd, np.arange(1, 10) / 10))


def calibration_line(
    y: Array, pd: Array, weight: Array, cluster: Array | None = None
) -> tuple[Estimate, Estimate]:
    """Intercept a and slope b of the logistic regression logit P(default) = a + b logit(PD).

    True PDs have a = 0 and b = 1 (Cox, 1958); b < 1 means that they are too extreme. The errors
    are from the sandwich H⁻¹ S H⁻¹ (White, 1982), where H is the information and S sums the outer
    products of each row's, or cluster's, score. With few defaults or unequal rows that runs low,
    so it is held up to the error that the information gives for the effective number of rows. PDs
    are held 1e-6 away from 0 and 1. Both estimates are NaN where no finite line fits.
    """
    x = special.logit(np.clip(pd, 1e-6, 1 - 1e-6))
    unknown = Estimate(np.nan, np.nan)
    bads, goods = x[y == 1], x[y == 0]
    if not len(bads) or not len(goods) or bads.min() >= goods.max() or bads.max() <= goods.min():
        return unknown, unknown  # separated outcomes have no finite slope
    line = np.array([special.logit(mean(y, weight)), 0.0])
    for _ in range(100):
        fitted = special.expit(line[0] + line[1] * x)
        residual = weight * (y - fitted)
        curvature = weight * fitted * (1 - fitted)
        cross = curvature @ x
        inverse = np.linalg.pinv([[curvature.sum(), cross], [cross, curvature @ x**2]])
        step = inverse @ [residual.sum(), residual @ x]
        line += step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-8:
            break
    else:
        return unknown, unknown
    scores = np.array([by_cluster(residual, cluster), by_cluster(residual * x, cluster)])
    errors = np.sqrt(np.diag(inverse @ (scores @ scores.T) @ inverse))
    lumps = Lumps.of(y, weight, cluster, chance=fitted)
    rate = mean(y, weight)
    if not lumps.alike or round(min(rate, 1 - rate) * lumps.rows) < MANY:
        errors = np.maximum(errors, np.sqrt(np.diag(inverse) * weight.sum() / lumps.rows))
    return Estimate(line[0], errors[0]), Estimate(line[1], errors[1])


def mean_estimate(values: Array, weight: Array, cluster: Array | None = None) -> Estimate:
    """The weighted mean m of n rows, with variance n / (n - 1) sum((w (x - m) / sum(w))²).

    A cluster's terms are added before squaring (Liang and Zeger, 1986), which understates the
    error where clusters are few. With equal weights and no clusters this is the usual s² / n.
    """
    centre = mean(values, weight)
    influence = by_cluster(weight * (values - centre) / weight.sum(), cluster)
    variance = influence @ influence * share(len(values), len(values) - 1)
    return Estimate(float(centre), float(np.sqrt(variance)))


def concentration(shares: Array) -> tuple[float, float]:
    """The coefficient of variation and Herfindahl index of K grades with shares R.

    CV = sqrt(K sum((R - 1/K)²)) and HI = 1 + ln((CV² + 1) / K) / ln K, as in ECB (2019), section
    2.5.5.3. HI runs from 0, for equal grades, to 1; it is not the usual sum of squared shares.
    """
    grades = len(shares)
    variation = np.sqrt(grades * ((shares - 1 / grades) ** 2).sum())
    herfindahl = 1 + np.log((variation**2 + 1) / grades) / np.log(grades)
    return float(variation), float(herfindahl)
