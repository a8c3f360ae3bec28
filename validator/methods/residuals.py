"""Whether a part's outcomes stray from predictions that were recalibrated on the whole."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from validator.methods.arrays import Array, by_cluster, equal_bands, mean
from validator.methods.backtests import LEAST_PD, Backtest

RIDGE = 1e-3  # keeps the fit finite where a part has no defaults, or nothing else
MOST_FITTED = 500_000  # rows


def log_odds(pd: Array) -> Array:
    return special.logit(np.clip(pd, 1e-6, 1 - 1e-6))


def odds_ratio(test: Backtest) -> tuple[float, float, float]:
    """The default rate's odds over the mean PD's, with the ends of Jeffreys' interval.

    Where all default, half a survivor keeps the value finite, and so within a rule's reach.
    """
    pd = float(np.clip(test.pd, LEAST_PD, 1 - LEAST_PD))
    rate = test.rate if test.rate < 1 - 1e-12 else max(pd, test.rows / (test.rows + 0.5))
    low, high = test.interval
    rates = np.array([rate, min(low, rate), min(max(high, rate), 1)])
    value, least, most = np.exp(special.logit(rates) - special.logit(pd))
    return float(value), float(least), float(most)


def skewed_z(total: float, variance: float, third_moment: float) -> float:
    """The normal deviate of a sum with mean zero and these moments.

    The sum is taken as a shifted and scaled Poisson count with the same moments, whose signed root
    deviance is nearly normal. With few defaults, total / sqrt(variance) is too often large.
    """
    if not variance > 0:
        return 0.0
    plain = total / np.sqrt(variance)
    excess = total * third_moment / variance**2  # of the count over its mean, as a share of that
    if excess < 1e-4:  # in the short tail, the plain deviate errs on the safe side
        return float(plain)
    deviance = 2 * ((1 + excess) * np.log1p(excess) - excess)
    return float(plain * np.sqrt(deviance) / excess)


def level_shift(y: Array, x: Array, weight: Array) -> float:
    """What must be added to the log-odds x for the mean PD to be that of y."""
    return float(fit_logistic(np.ones((len(y), 1)), y, weight, x)[0])


def fit_logistic(design: Array, y: Array, weight: Array, offset: Array) -> Array:
    """The coefficients, by damped Newton steps."""
    weight = weight / weight.mean()
    ridge = RIDGE * np.eye(design.shape[1])
    coefficients = np.zeros(design.shape[1])
    for _ in range(60):
        fitted = special.expit(offset + design @ coefficients)
        information = design.T @ (design * (weight * fitted * (1 - fitted))[:, None])
        gradient = (weight * (y - fitted)) @ design - RIDGE * coefficients
        step = np.linalg.solve(information + ridge, gradient)
        coefficients += step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-7:
            break
    return coefficients


@dataclass(frozen=True)
class Residuals:
    """Outcomes beside a line through their predictions: on log-odds for PDs, else as they are."""

    y: Array
    weight: Array
    cluster: Array | None
    design: Array
    expected: Array
    binary: bool

    @classmethod
    def of(
        cls,
        y: Array,
        predicted: Array,
        weight: Array,
        cluster: Array | None,
        binary: bool,
        apart: Sequence[Array] = (),
    ) -> Residuals:
        """Each mask in `apart` marks rows that get a level and a slope of their own."""
        x = log_odds(predicted) if binary else predicted
        scaled = (x - x.mean()) / (x.std() if x.std() > 1e-12 else np.inf)
        masks = [np.ones(len(y)), *apart]
        design = np.column_stack([*masks, *(mask * scaled for mask in masks)])
        some = slice(None, None, 1 + len(y) // MOST_FITTED)
        if binary:
            line = fit_logistic(design[some], y[some], weight[some], x[some])
            expected = special.expit(x + design @ line)
        else:
            root = np.sqrt(weight)
            line = np.linalg.lstsq(design * root[:, None], (y - x) * root, rcond=1e-9)[0]
            expected = x + design @ line
        return cls(y, weight, cluster, design, expected, binary)

    @cached_property
    def values(self) -> Array:
        residuals = self.y - self.expected
        rounding = 1e-9 * np.abs(self.y).mean()  # all that an exact fit leaves
        return np.where(np.abs(residuals) > rounding, residuals, 0)

    @cached_property
    def moments(self) -> tuple[Array, Array]:
        """Each outcome's second and third central moments, if its expectation is true.

        An amount has those of its tenth of the predictions.
        """
        if self.binary:
            variance = self.expected * (1 - self.expected)
            return variance, variance * (1 - 2 * self.expected)
        band = np.searchsorted(equal_bands(self.expected, 10), self.expected)
        rows = np.bincount(band).clip(1)
        second = np.bincount(band, self.values**2) / rows
        third = np.bincount(band, self.values**3) / rows
        return second[band], third[band]

    @cached_property
    def _projector(self) -> Array:
        curvature = self.weight * self.moments[0] if self.binary else self.weight
        weighted = self.design * curvature[:, None]
        return weighted @ np.linalg.pinv(self.design.T @ weighted, rcond=1e-10)

    def leverage(self, inside: Array) -> Array:
        """Each residual's weight in the part's total, once the line has absorbed what it can."""
        unexplained = inside - self.design @ (inside @ self._projector)
        return self.weight * np.where(np.abs(unexplained) > 1e-6, unexplained, 0)

    def variance(self, inside: Array) -> float:
        """Of the part's total residual: the larger of that expected and that seen.

        The second covers repeated borrowers, and amounts that scatter more in the part.
        """
        leverage = self.leverage(inside)
        variance = float(leverage**2 @ self.moments[0])
        if self.binary and self.cluster is None:
            return variance
        own_error = mean(self.values[inside], self.weight[inside])
        seen = by_cluster(leverage * (self.values - inside * own_error), self.cluster)
        return max(variance, float(seen @ seen))

    def p_value(self, inside: Array) -> float:
        """Two-sided, by Rao's score test that the part needs no level of its own."""
        leverage = self.leverage(inside)
        second, third = self.moments
        variance = self.variance(inside)
        if not variance > 0:
            return 1.0
        inflation = variance / max(leverage**2 @ second, 1e-12 * variance)
        third_moment = inflation**2 * ((leverage**2 * leverage) @ third)
        z = skewed_z(float(leverage @ self.values), variance, third_moment)
        return float(2 * special.ndtr(-abs(z)))
