"""Each group's error in the level of its PDs, apart from the error that the groups share."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from validator.methods.arrays import Z95, Array, holm, mean, quantiles
from validator.methods.backtests import Backtest
from validator.methods.residuals import RIDGE, Residuals, level_shift, log_odds, odds_ratio

LEAST_EVIDENCE = 10  # defaults, seen or expected, of a group with a say in the shared error
NO_ERROR_VOTE = 0.5  # beside the groups' total of 1; enough that no single group outvotes the rest


@dataclass(frozen=True)
class GroupLevel:
    odds: tuple[float, float, float]  # observed over expected, with the ends of its interval
    p_value: float
    evidence: float  # defaults, seen or expected


def group_levels(
    y: Array, pd: Array, weight: Array, cluster: Array | None, groups: list[Array]
) -> list[GroupLevel]:
    """`groups` holds the row numbers of each, and no group is empty.

    A line through all rows follows the largest group, and would blame its error on the others. So
    where groups differ, the shared error is the median of theirs, with a vote for no error at all.
    A p-value is small only if the group differs both from that and from all other rows.
    """
    pooled = Residuals.of(y, pd, weight, cluster, binary=True)
    p_values = [pooled.p_value(_mask(at, len(y))) for at in groups]
    expected = pooled.expected
    voters = [at for at in groups if max(y[at].sum(), expected[at].sum()) >= LEAST_EVIDENCE]
    if voters and holm(p_values).min() < 0.05:
        expected = _with_shared_error(y, pd, weight, groups, voters)

    levels = []
    for at, against_rest in zip(groups, p_values, strict=True):
        test = Backtest.of(y[at], expected[at], weight[at], _cluster_of(cluster, at))
        rest_error = _error_of_rest(y, pooled.expected, weight, cluster, at)
        p_value = max(against_rest, test.two_sided) if len(at) < len(y) else np.nan
        evidence = max(y[at].sum(), expected[at].sum())
        levels.append(GroupLevel(_widened(odds_ratio(test), rest_error), p_value, evidence))
    return levels


def _cluster_of(cluster: Array | None, at: Array) -> Array | None:
    return None if cluster is None else cluster[at]


def _mask(at: Array, rows: int) -> Array:
    mask = np.zeros(rows, bool)
    mask[at] = True
    return mask


def _with_shared_error(
    y: Array, pd: Array, weight: Array, groups: list[Array], voters: list[Array]
) -> Array:
    x = _common_slope(y, log_odds(pd), weight, groups) * log_odds(pd)
    x += level_shift(pd, x, weight)  # the slope is corrected, and the mean PD is as it was
    errors = [level_shift(y[at], x[at], weight[at]) for at in voters]
    sizes = np.array([weight[at].sum() for at in voters])
    votes = (sizes / sizes.sum() + 1 / len(voters)) / 2
    shared = float(quantiles(np.append(errors, 0), 0.5, np.append(votes, NO_ERROR_VOTE)))
    if shared in errors:
        at = voters[errors.index(shared)]
        if Backtest.of(y[at], special.expit(x[at]), weight[at]).two_sided > 0.05:
            shared = 0  # a small group's chance error must not become the yardstick of the others
    return special.expit(x + shared)


def _common_slope(y: Array, x: Array, weight: Array, groups: list[Array]) -> float:
    """Of a logistic line in which each group has a level of its own."""
    group = np.full(len(y), len(groups))
    for number, at in enumerate(groups):
        group[at] = number
    weight = weight / weight.mean()
    x = x - mean(x, weight)
    levels = np.full(group.max() + 1, log_odds(mean(y, weight)))
    slope = 1.0
    for _ in range(50):
        fitted = special.expit(levels[group] + slope * x)
        residual = weight * (y - fitted)
        curvature = weight * fitted * (1 - fitted)
        information = np.bincount(group, curvature) + RIDGE
        centres = np.bincount(group, curvature * x) / information
        within = x - centres[group]
        step = np.clip(residual @ within / (curvature @ within**2 + RIDGE), -0.5, 0.5)
        level_steps = np.bincount(group, residual) / information - step * centres
        levels += level_steps.clip(-1, 1)
        slope += step
        if abs(step) < 1e-6 and information @ level_steps**2 < 1e-2:
            break
    return slope


def _error_of_rest(
    y: Array, expected: Array, weight: Array, cluster: Array | None, at: Array
) -> float:
    """The standard error of the other rows' log-odds of default."""
    rest = np.flatnonzero(~_mask(at, len(y)))
    if not len(rest):
        return 0
    test = Backtest.of(y[rest], expected[rest], weight[rest], _cluster_of(cluster, rest))
    return float(1 / np.sqrt(test.rows * test.pd * (1 - test.pd) + 0.5))


def _widened(odds: tuple[float, float, float], error: float) -> tuple[float, float, float]:
    """The shared error is itself an estimate, which for a large group rests on few rows."""
    value, low, high = odds
    if low <= 0:
        return odds
    down = np.hypot(np.log(value / low), Z95 * error)
    up = np.hypot(np.log(high / value), Z95 * error)
    return value, float(value * np.exp(-down)), float(value * np.exp(up))
