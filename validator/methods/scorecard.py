"""A classic weight-of-evidence scorecard, as in Siddiqi, "Credit Risk Scorecards" (2006)."""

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
# A smaller bin stands if it has this many rows, and differs this clearly from its neighbours.
LEAST_ROWS = 30
CLEAR_CONTRAST = 16  # the likelihood-ratio statistic of z = 4
LEAST_INFORMATION = 0.02
POINTS_PER_LOG_ODDS = 20 / np.log(2)  # 20 points double the odds
POINTS_AT_EVEN_ODDS = 600 - POINTS_PER_LOG_ODDS * np.log(50)  # 600 points at odds of 50 to 1


def weight_of_evidence(good: Array, bad: Array, row_weight: float = 1) -> tuple[Array, float]:
    """Each bin's WoE = ln(g / b), and the information value, sum((g - b) WoE).

    g and b are the bin's shares of all goods and of all bads. In the logarithm, a bin with one
    class only gets half a row of the sample's rarer class, and the other class in proportion, so
    an empty bin is neutral. The information value grows with the number of bins, even for noise.
    """
    rate = bad.sum() / (good.sum() + bad.sum())
    one_class = (good == 0) | (bad == 0)
    extra = np.where(one_class, row_weight / (2 * min(rate, 1 - rate)), 0)
    good_share = (good + extra * (1 - rate)) / good.sum()
    bad_share = (bad + extra * rate) / bad.sum()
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

    def groups_of(self, values: Array) -> Array:
        return self.group[self.fine.codes(values)]

    def evidence(self, values: Array) -> Array:
        return self.woe[self.groups_of(values)]


def bin_feature(values: Array, y: Array, weight: Array, kind: Kind) -> Binning:
    """Monotone bins for a number, in its more informative direction; groups by rate for levels.

    Missing and special values stand alone.
    """
    ordinary = kind.ordinary(values) & (not kind.categorical)
    points = kind.points(values, most=100)
    fine = Bins.around_heaps(values[ordinary], points, weight[ordinary], bands=20)
    codes = fine.codes(values)
    good = np.bincount(codes, weight * (1 - y), fine.size)
    bad = np.bincount(codes, weight * y, fine.size)
    if kind.categorical:
        mass = good + bad
        prior = 10 * weight.mean()
        smoothed = (bad + prior * bad.sum() / mass.sum()) / (mass + prior)
        orders = [np.argsort(smoothed[:-1], kind="stable")]
    else:
        rising = np.arange(len(fine.bounds) + 1)
        orders = [rising, rising[::-1]]
    options = [_pooled_along(order, fine, good, bad, weight.mean()) for order in orders]
    return max(options, key=lambda option: option.information)


def _pooled_along(order: Array, fine: Bins, good: Array, bad: Array, row_weight: float) -> Binning:
    """Fine bins that `order` does not list stay groups of their own."""
    mass = good + bad
    rate = bad / np.maximum(mass, 1e-300)
    rows = mass / row_weight
    order = order[mass[order] > 0]
    group = np.arange(fine.size)
    if len(order):
        group[order] = fine.size + _pool(rate[order], rows[order], SMALLEST_BIN * rows.sum())
    group = np.unique(group, return_inverse=True)[1]
    goods = np.bincount(group, good)
    bads = np.bincount(group, bad)
    woe, information = weight_of_evidence(goods, bads, row_weight)
    return Binning(fine, group, goods, bads, woe, information)


def _pool(rate: Array, rows: Array, smallest: float) -> Array:
    """Group numbers for neighbouring bins: rates rise, and a small group must clearly stand out."""
    starts = list(isotonic_regression(rate, weights=rows).blocks[:-1])
    while len(starts) > 1:
        sizes = np.add.reduceat(rows, starts)
        defaults = np.add.reduceat(rows * rate, starts)
        clear = np.concatenate([[True], _contrasts(sizes, defaults) > CLEAR_CONTRAST, [True]])
        stands = (sizes >= smallest * (1 - 1e-9)) | ((sizes >= LEAST_ROWS) & clear[:-1] & clear[1:])
        if stands.all():
            break
        small = int(np.argmin(np.where(stands, np.inf, sizes)))
        steps = np.diff(defaults / sizes)
        joins_next = small == 0 or (small < len(steps) and steps[small] < steps[small - 1])
        del starts[small + 1 if joins_next else small]
    return np.searchsorted(starts, np.arange(len(rate)), "right") - 1


def _contrasts(sizes: Array, defaults: Array) -> Array:
    """Of each two neighbours: 2 (binomial log-likelihood with a rate each - that with one rate)."""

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
        """By group. A borrower's points add up to the score; more is safer.

        With k features, points = offset / k - factor (slope WoE + intercept / k), where
        factor = 20 / ln 2 and offset = 600 - factor ln 50.
        """
        features = len(self.slopes)
        log_odds = self.slopes[feature] * self.binnings[feature].woe + self.intercept / features
        return POINTS_AT_EVEN_ODDS / features - POINTS_PER_LOG_ODDS * log_odds


def fit_scorecard(rows: Array, y: Array, weight: Array, kinds: dict[int, Kind]) -> Scorecard:
    """logit(PD) = intercept + sum(slope_j WoE_j), with a ridge penalty of 1 on each slope.

    It takes the features with an information value of at least 0.02, or else the strongest.
    """
    binnings = {j: bin_feature(rows[:, j], y, weight, kind) for j, kind in kinds.items()}
    strongest = max(binnings, key=lambda j: binnings[j].information)
    kept = [j for j in binnings if binnings[j].information >= LEAST_INFORMATION or j == strongest]
    evidence = {j: binnings[j].evidence(rows[:, j]) for j in kept}
    while True:  # a feature whose points would run against its own evidence is dropped
        design = np.column_stack([np.ones(len(y)), *(evidence[j] for j in kept)])
        penalties = np.append(0, np.ones(len(kept)))
        beta = glm.fit(design, y, weight, Link("log-odds"), penalties).coefficients
        slopes = dict(zip(kept, beta[1:].tolist(), strict=True))
        right_way = [j for j in kept if slopes[j] < 0]
        if len(right_way) in (0, len(kept)):
            return Scorecard(binnings, slopes, float(beta[0]))
        kept = right_way
