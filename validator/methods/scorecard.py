"""A classic weight-of-evidence scorecard."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import entr

from validator.methods import glm
from validator.methods.arrays import Array
from validator.methods.columns import Kind
from validator.methods.links import Link
from validator.methods.stability import Bins

SMALLEST_BIN = 0.05
LEAST_ROWS, CLEAR_CONTRAST = (
    30,
    16,
)  # for a smaller bin to stand; the likelihood-ratio statistic is that of z = 4
LEAST_INFORMATION = 0.02
POINTS_PER_LOG_ODDS = 20 / np.log(2)  # 20 points double the odds
POINTS_AT_EVEN_ODDS = 600 - POINTS_PER_LOG_ODDS * np.log(50)  # 600 points at odds of 50 to 1


def weight_of_evidence(good: Array, bad: Array, row_weight: float = 1) -> tuple[Array, float]:
    """ln(share of goods / share of bads) by bin, and the information value.

    A bin with one class only gets one more row, split as the whole sample is; an empty bin is neutral.
    """
    rate = bad.sum() / (good.sum() + bad.sum())
    extra = row_weight * ((good == 0) | (bad == 0)) / (2 * min(rate, 1 - rate))
    good_share, bad_share = (
        (good + extra * (1 - rate)) / good.sum(),
        (bad + extra * rate) / bad.sum(),
    )
    woe = np.log(good_share / bad_share)
    return woe, float((good / good.sum() - bad / bad.sum()) @ woe)


@dataclass(frozen=True)
class Binning:
    fine: Bins
    group: Array  # of each fine bin
    good: Array  # by group, as is woe
    bad: Array
    woe: Array
    information: float

    def evidence(self, values: Array) -> Array:
        return self.woe[self.group[self.fine.codes(values)]]


def bin_feature(values: Array, y: Array, weight: Array, kind: Kind) -> Binning:
    """Monotone bins for numbers, groups by default rate for categories; missing and special values stand alone."""
    ordinary = kind.ordinary(values) & (not kind.categorical)
    fine = Bins.around_heaps(
        values[ordinary], kind.points(values, most=100), weight[ordinary], bands=20
    )
    codes = fine.codes(values)
    good, bad = (
        np.bincount(codes, weight * (1 - y), fine.size),
        np.bincount(codes, weight * y, fine.size),
    )
    mass = good + bad
    rate = bad / np.maximum(mass, 1e-300)
    if kind.categorical:
        prior = 10 * weight.mean()
        smoothed = (bad + prior * bad.sum() / mass.sum()) / (mass + prior)
        orders = [np.argsort(smoothed[:-1], kind="stable")]
    else:
        rising = np.arange(len(fine.bounds) + 1)
        orders = [rising, rising[::-1]]
    options = []
    for order in orders:
        group = np.arange(fine.size)
        order = order[mass[order] > 0]
        if len(order):
            rows = mass / weight.mean()
            group[order] = fine.size + _pool(rate[order], rows[order], SMALLEST_BIN * rows.sum())
        group = np.unique(group, return_inverse=True)[1]
        goods, bads = np.bincount(group, good), np.bincount(group, bad)
        options.append(
            Binning(fine, group, goods, bads, *weight_of_evidence(goods, bads, weight.mean()))
        )
    return max(options, key=lambda option: option.information)


def _pool(rate: Array, rows: Array, smallest: float) -> Array:
    """Group numbers for neighbouring bins, such that rates rise and a group is small only if it clearly stands out."""
    starts = list(isotonic_regression(rate, weights=rows).blocks[:-1])
    while len(starts) > 1:
        sizes, defaults = np.add.reduceat(rows, starts), np.add.reduceat(rows * rate, starts)
        clear = np.concatenate([[True], _contrasts(sizes, defaults) > CLEAR_CONTRAST, [True]])
        stands = (sizes >= smallest * (1 - 1e-9)) | ((sizes >= LEAST_ROWS) & clear[:-1] & clear[1:])
        if stands.all():
            break
        small = int(np.argmin(np.where(stands, np.inf, sizes)))
        steps = np.diff(defaults / sizes)
        joins_next = small == 0 or (small < len(steps) and steps[small] < steps[small - 1])
        del starts[small + joins_next]
    return np.searchsorted(starts, np.arange(len(rate)), "right") - 1


def _contrasts(sizes: Array, defaults: Array) -> Array:
    """The likelihood-ratio statistic of each two neighbours' default rates."""

    def log_likelihood(size: Array, bad: Array) -> Array:
        rate = (bad / size).clip(0, 1)
        return -size * (entr(rate) + entr(1 - rate))

    apart = log_likelihood(sizes, defaults)
    together = log_likelihood(sizes[:-1] + sizes[1:], defaults[:-1] + defaults[1:])
    return 2 * (apart[:-1] + apart[1:] - together)


@dataclass(frozen=True)
class Scorecard:
    binnings: dict[int, Binning]
    slopes: dict[int, float]  # of the features kept
    intercept: float

    def terms(self, rows: Array) -> Array:
        """Each feature's part of the log-odds of default."""
        terms = np.zeros(rows.shape)
        for j, slope in self.slopes.items():
            terms[:, j] = slope * self.binnings[j].evidence(rows[:, j])
        return terms

    def output(self, rows: Array) -> Array:
        return Link("log-odds").output(self.terms(rows).sum(axis=1) + self.intercept)

    def points(self, feature: int) -> Array:
        """By group. A borrower's points add up to the score; more is safer."""
        log_odds = self.slopes[feature] * self.binnings[feature].woe + self.intercept / len(
            self.slopes
        )
        return POINTS_AT_EVEN_ODDS / len(self.slopes) - POINTS_PER_LOG_ODDS * log_odds


def fit_scorecard(rows: Array, y: Array, weight: Array, kinds: dict[int, Kind]) -> Scorecard:
    binnings = {j: bin_feature(rows[:, j], y, weight, kind) for j, kind in kinds.items()}
    strongest = max(binnings, key=lambda j: binnings[j].information)
    kept = [
        j
        for j, binning in binnings.items()
        if binning.information >= LEAST_INFORMATION or j == strongest
    ]
    evidence = {j: binnings[j].evidence(rows[:, j]) for j in kept}
    while True:  # a feature whose points would run against its own evidence is dropped
        design = np.column_stack([np.ones(len(y)), *(evidence[j] for j in kept)])
        beta = glm.fit(
            design, y, weight, Link("log-odds"), np.append(0, np.ones(len(kept)))
        ).coefficients
        right_way = [j for j, slope in zip(kept, beta[1:], strict=True) if slope < 0]
        if len(right_way) in (0, len(kept)):
            return Scorecard(
                binnings, dict(zip(kept, beta[1:].tolist(), strict=True)), float(beta[0])
            )
        kept = right_way
