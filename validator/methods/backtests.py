"""Predicted against observed default rates."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from validator.methods.arrays import Array, mean, share
from validator.methods.ranking import Estimate
from validator.methods.stability import kish_rows


def effective_rows(y: Array, weight: Array, cluster: Array | None = None) -> float:
    """The number of independent, unweighted rows that would measure the rate of y as precisely."""
    rate = mean(y, weight)
    if rate <= 1e-12 or rate >= 1 - 1e-12:
        return kish_rows(weight, cluster)
    residual = weight * (y - rate)
    variance = residual @ residual
    if cluster is not None:
        variance = max(variance, (np.bincount(cluster, residual) ** 2).sum())
    return float(rate * (1 - rate) * weight.sum() ** 2 / variance)


@dataclass(frozen=True)
class Backtest:
    """One group's default rate against its mean PD. Small p-values mean that the PD is too low."""

    pd: float
    rate: float
    rows: float

    @classmethod
    def of(cls, y: Array, pd: Array, weight: Array, cluster: Array | None = None) -> "Backtest":
        return cls(
            float(mean(pd, weight)), float(mean(y, weight)), effective_rows(y, weight, cluster)
        )

    @property
    def defaults(self) -> float:
        return self.rate * self.rows

    @property
    def jeffreys(self) -> float:
        return float(
            special.betainc(self.defaults + 0.5, self.rows - self.defaults + 0.5, min(self.pd, 1))
        )

    @property
    def two_sided(self) -> float:
        return 2 * min(self.jeffreys, 1 - self.jeffreys)

    @property
    def interval(self) -> tuple[float, float]:
        return rate_interval(self.rate, self.rows)

    @property
    def ratio(self) -> float:
        """Observed over expected. A PD of zero is floored, so that defaults there give a number to judge."""
        return self.rate / max(self.pd, 1e-9)

    @property
    def ratio_interval(self) -> tuple[float, float]:
        low, high = self.interval
        expected = max(self.pd, 1e-9)
        return low / expected, high / expected

    def binomial(self, correlation: float = 0) -> float:
        """P(at least this many defaults), in the one-factor model of BCBS Working Paper 14 if correlated."""
        if self.defaults < 1e-9:
            return 1.0
        tail = (self.defaults, self.rows - self.defaults + 1)
        if correlation == 0:
            return float(special.betainc(*tail, min(self.pd, 1)))
        factor = np.linspace(-8, 8, 8001)
        density = np.exp(-(factor**2) / 2)
        conditional = special.ndtr(
            (special.ndtri(self.pd) + np.sqrt(correlation) * factor) / np.sqrt(1 - correlation)
        )
        return float(mean(special.betainc(*tail, conditional), density))


def rate_interval(rate: float, rows: float) -> tuple[float, float]:
    """Jeffreys' 95% interval."""
    low, high = special.betaincinv(rate * rows + 0.5, max(1 - rate, 0) * rows + 0.5, [0.025, 0.975])
    return min(float(low), rate), max(float(high), rate)


def hosmer_lemeshow(groups: list[Backtest], fitted_parameters: int = 0) -> tuple[float, float]:
    """Statistic and p-value. On held-out data nothing was fitted, so every group is a degree of freedom."""
    statistic = sum(g.rows * (g.rate - g.pd) ** 2 / max(g.pd * (1 - g.pd), 1e-12) for g in groups)
    return statistic, float(special.chdtrc(len(groups) - fitted_parameters, statistic))


def decile_codes(pd: Array) -> Array:
    return np.searchsorted(np.unique(np.quantile(pd, np.arange(1, 10) / 10)), pd)


def calibration_line(
    y: Array, pd: Array, weight: Array, cluster: Array | None = None
) -> tuple[Estimate, Estimate]:
    """Intercept and slope of the outcome's logistic regression on the PD's log-odds, with sandwich errors."""
    x = special.logit(np.clip(pd, 1e-6, 1 - 1e-6))
    unknown = Estimate(np.nan, np.nan)
    if x[y == 1].min() >= x[y == 0].max() or x[y == 1].max() <= x[y == 0].min():
        return unknown, unknown  # separated outcomes have no finite slope
    line = np.array([special.logit(mean(y, weight)), 0.0])
    for _ in range(100):
        fitted = special.expit(line[0] + line[1] * x)
        residual, curvature = weight * (y - fitted), weight * fitted * (1 - fitted)
        cross = curvature @ x
        inverse = np.linalg.pinv([[curvature.sum(), cross], [cross, curvature @ x**2]])
        step = inverse @ [residual.sum(), residual @ x]
        line += step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-8:
            break
    else:
        return unknown, unknown
    scores = np.array(
        [s if cluster is None else np.bincount(cluster, s) for s in (residual, residual * x)]
    )
    errors = np.sqrt(np.diag(inverse @ (scores @ scores.T) @ inverse))
    return Estimate(line[0], errors[0]), Estimate(line[1], errors[1])


def mean_estimate(values: Array, weight: Array, cluster: Array | None = None) -> Estimate:
    centre = mean(values, weight)
    influence = weight * (values - centre) / weight.sum()
    if cluster is not None:
        influence = np.bincount(cluster, influence)
    return Estimate(
        float(centre), float(np.sqrt(influence @ influence * share(len(values), len(values) - 1)))
    )


def concentration(shares: Array) -> tuple[float, float]:
    """The ECB's coefficient of variation and Herfindahl index of a rating scale."""
    grades = len(shares)
    variation = np.sqrt(grades * ((shares - 1 / grades) ** 2).sum())
    return float(variation), float(1 + np.log((variation**2 + 1) / grades) / np.log(grades))
