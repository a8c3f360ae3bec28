"""Whether the outcomes move with a feature the way that the model's score does."""

from dataclasses import dataclass

import numpy as np

from validator import limits
from validator.analysis.curves import curves
from validator.analysis.held_out import has_separate_reference
from validator.analysis.reversal_sizes import body_ends
from validator.analysis.risk_scale import average_curve, risk_of_output
from validator.analysis.rows import draw_for_outcomes
from validator.analysis.values import correlation, ordinary_values, percentile
from validator.context import Context
from validator.data.samples import Rows
from validator.methods.arrays import Array, mean, percentile_of, quantiles, spread
from validator.methods.backtests import mean_estimate
from validator.methods.ranking import Estimate
from validator.methods.slopes import slopes

ROWS = 20_000
COMPANIONS = 3  # correlated features that are held equal


@dataclass(frozen=True)
class Evidence:
    effect: float  # the model's, over the feature's usual range, in log-odds
    against: Estimate  # the feature's own AR, or rank correlation, in the other direction
    low: float  # mean outcome at the lower values
    high: float


def outcome_rows(ctx: Context, rows: Rows) -> Rows:
    return draw_for_outcomes(ctx, rows.labelled, ROWS, ctx.rng("outcome rows"))


def evidence(ctx: Context, rows: Rows, j: int, sign: int) -> Evidence | None:
    ordinary = ctx.kinds[j].ordinary(rows.X[:, j])
    values = rows.X[ordinary, j]
    rows = rows.without_features().take(ordinary)
    if len(rows) < 30 or np.ptp(values) == 0 or (ctx.classification and rows.rarer_class < 10):
        return None
    middle = quantiles(values, 0.5, rows.weight)
    upper = values > middle if middle < values.max() else values == middle
    if min(rows.take(side).borrowers for side in (upper, ~upper)) < limits.SMALLEST_GROUP:
        return None
    low, high = (mean(rows.y[side], rows.weight[side]) for side in (~upper, upper))
    trend = rows.ranking(values).ar if ctx.classification else _rank_trend(values, rows)
    return Evidence(_effect(ctx, j), trend.scaled(-sign), low, high)


def _rank_trend(values: Array, rows: Rows) -> Estimate:
    first, second = (_standard_ranks(column, rows.weight) for column in (values, rows.y))
    return mean_estimate(first * second, rows.weight, rows.cluster)


def _standard_ranks(values: Array, weight: Array) -> Array:
    ranks = percentile_of(values, np.sort(values))
    return (ranks - mean(ranks, weight)) / spread(ranks, weight)


def _effect(ctx: Context, j: int) -> float:
    effect = curves(ctx).effects[j]
    values = ordinary_values(ctx, j)
    ends = quantiles(values, [0.05, 0.95])
    if ends[0] == ends[1]:
        ends = body_ends(ctx, j)
    return float(np.ptp(np.interp(ends, effect.grid, average_curve(ctx, effect))))


def holds_with_others_equal(ctx: Context, j: int, sign: int) -> bool:
    """Whether the model's sign is borne out once its other effects and j's companions are held.

    Ranks are used, so that a few extreme rows, which may have set the sign, cannot vouch for it.
    """
    samples = [ctx.data, ctx.reference] if has_separate_reference(ctx) else [ctx.data]
    found = [_adjusted_trend(ctx, outcome_rows(ctx, sample.rows), j) for sample in samples]
    precision = np.array([trend.error**-2 for trend in found])
    pooled = mean(np.array([trend.value for trend in found]), precision)
    return bool(sign * pooled * np.sqrt(precision.sum()) > 2.5)


def _adjusted_trend(ctx: Context, rows: Rows, j: int) -> Estimate:
    closeness = np.abs(correlation(ctx)[j])
    nearest = [k for k in np.argsort(-closeness) if k != j and closeness[k] > 0.2][:COMPANIONS]
    rest = risk_of_output(ctx, rows.score)
    ranks = []
    for k in [j, *nearest]:
        ordinary = ctx.kinds[k].ordinary(rows.X[:, k])
        ranks.append(np.where(ordinary, percentile(ctx, k, rows.X[:, k]), 0.5))
        if effect := curves(ctx).effects.get(k):
            own = np.interp(rows.X[:, k], effect.grid, effect.centred(average_curve(ctx, effect)))
            rest = rest - np.where(ordinary, own, 0)
    rest = rest.clip(*quantiles(rest, [0.01, 0.99]))
    return slopes([*ranks, rest], rows.y, rows.weight, rows.cluster, ctx.classification)[0]
