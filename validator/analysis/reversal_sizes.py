"""The size of reversals where the borrowers are, with the tails apart."""

from dataclasses import dataclass

import numpy as np

from validator.analysis.risk_scale import risk_of_margin
from validator.analysis.scorer import scorer_of
from validator.analysis.values import ordinary_values
from validator.context import Context
from validator.data.samples import Rows
from validator.methods import reversals
from validator.methods.arrays import Array, mean, quantiles
from validator.methods.backtests import mean_estimate
from validator.methods.links import Link
from validator.methods.ranking import Estimate
from validator.methods.scorers import Grids

TAIL = 0.01
LEAST_FLAGGED = 10  # rows
BODY_ROWS = 3_000
TAIL_ROWS = 300
LEAST_MOVE = 0.1  # in log-odds, of a row that a tail's reversal reaches


@dataclass(frozen=True)
class Body:
    """Between the 1st and the 99th percentile, on the scale of `risk_scale`."""

    size: Estimate  # of each row's largest reversal, on average
    opposed_trend: float  # how far the average curve ends up on the wrong side
    of_average: float = 0  # the average curve's own largest reversal
    span: Array | None = None  # the values between which the reversals typically lie


@dataclass(frozen=True)
class Tail:
    rows: float  # whose own value, out there, moves their score the wrong way
    size: float  # on average among them
    side: str


def body_ends(ctx: Context, j: int) -> Array:
    """However few the rows, the two most extreme on each side are outside."""
    values = ordinary_values(ctx, j)
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) == 2 and counts.min() >= LEAST_FLAGGED:  # a rare flag is no outlier
        return distinct
    tail = max(TAIL, 2.5 / len(values)) if len(values) >= 30 else 0
    return quantiles(values, [tail, 1 - tail])


def _body_points(ctx: Context, j: int, grid: Array) -> Array:
    values = ordinary_values(ctx, j)
    if ctx.kinds[j].categorical:
        return grid[[np.mean(values == code) >= TAIL for code in grid]]
    low, high = body_ends(ctx, j)
    inner = grid[(low <= grid) & (grid <= high)]
    return np.unique([low, high, *quantiles(values, [0.1, 0.9]).clip(low, high), *inner])


def bodies(ctx: Context, rows: Rows, grids: Grids, signs: dict[int, int]) -> dict[int, Body]:
    points = {j: _body_points(ctx, j, grid) for j, grid in grids.items()}
    points = {j: values for j, values in points.items() if len(values) > 1}
    found = dict.fromkeys(grids, Body(Estimate(0, 0), 0))
    if not points:
        return found
    rows = rows.draw(BODY_ROWS, ctx.rng("reversal sizes"))
    risk_of_margin(ctx, np.zeros(1))  # what it shares is computed here, before the threads start

    def of_block(part: slice, curves: Grids) -> dict[int, tuple[Array, Array]]:
        risks = {j: risk_of_margin(ctx, curve) for j, curve in curves.items()}
        return {
            j: (reversals.of_curves(risk, signs[j], Link("identity")), rows.weight[part] @ risk)
            for j, risk in risks.items()
        }

    parts = scorer_of(ctx).sweep(rows.X, points, of_block)
    for j, values in points.items():
        falls = np.concatenate([part[j][0] for part in parts])
        average = signs[j] * np.sum([part[j][1] for part in parts], axis=0) / rows.weight.sum()
        size = mean_estimate(falls[:, 0], rows.weight, rows.cluster)
        of_average = float((np.maximum.accumulate(average) - average).max())
        span = _span(values, falls, rows.weight)
        found[j] = Body(size, _opposed(ctx, j, values, average), of_average, span)
    return found


def _opposed(ctx: Context, j: int, values: Array, rising: Array) -> float:
    """It must hold from end to end, and from the 10th to the 90th percentile if those differ."""
    fall = rising[0] - rising[-1]
    if not ctx.kinds[j].categorical:
        inner = quantiles(ordinary_values(ctx, j), [0.1, 0.9]).clip(values[0], values[-1])
        low, high = np.searchsorted(values, inner)
        if low < high:
            fall = min(fall, rising[low] - rising[high])
    return max(0.0, float(fall))


def _span(values: Array, falls: Array, weight: Array) -> Array | None:
    importance = weight * falls[:, 0]
    if not importance.any():
        return None
    ends = [quantiles(falls[:, column], 0.5, importance) for column in (1, 2)]
    return values[np.array(ends, int)]


def tail(ctx: Context, j: int, sign: int) -> Tail:
    """Rows beyond the body, against the score that they would get at its edge."""
    low, high = body_ends(ctx, j)
    column = ctx.data.X[:, j]
    outside = np.flatnonzero(ctx.kinds[j].ordinary(column) & ((column < low) | (column > high)))
    rows = ctx.data.rows.take(outside).draw(TAIL_ROWS, ctx.rng("tails"))
    if not len(rows):
        return Tail(0, 0, "")
    drawn_in = rows.X.copy()
    drawn_in[:, j] = rows.X[:, j].clip(low, high)
    own, at_edge = (risk_of_margin(ctx, scorer_of(ctx).margin(X)) for X in (rows.X, drawn_in))
    is_high = rows.X[:, j] > high
    wrong_way = sign * np.where(is_high, at_edge - own, own - at_edge)
    reached = wrong_way > LEAST_MOVE
    if not reached.any():
        return Tail(0, 0, "")
    on_side = {"lowest": ~is_high, "highest": is_high}
    sides = [name for name, marked in on_side.items() if (marked & reached).any()]
    count = reached.mean() * len(outside) * len(ctx.data.score) / len(column)
    return Tail(count, mean(wrong_way[reached], rows.weight[reached]), " and ".join(sides))
