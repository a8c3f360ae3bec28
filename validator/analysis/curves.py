"""Each feature's effect curves, and their panel in a chart."""

from dataclasses import dataclass

import numpy as np

from validator.analysis.scorer import affordable_rows, scorer_of
from validator.analysis.values import ordinary_values, percentile
from validator.context import Context, shared
from validator.data.samples import Rows
from validator.methods.arrays import Array, quantiles, spread
from validator.methods.effects import Axis, Effect, effects, similarity_order
from validator.results import Panel, Series

INTERVALS = 24
MOST_LEVELS = 20


@dataclass(frozen=True)
class Curves:
    rows: Rows
    spread: float  # standard deviation of the margin
    effects: dict[int, Effect]  # largest first


def grid(ctx: Context, feature: int, intervals: int) -> Array:
    """Observed values: all of them if few, else quantiles with the tails drawn more finely."""
    values = ordinary_values(ctx, feature)
    distinct = np.unique(values)
    if len(distinct) <= intervals + 1:
        return distinct
    return np.unique(quantiles(values, np.append(np.linspace(0, 1, intervals + 1), [0.01, 0.99])))


def _axis(ctx: Context, j: int, rows: Array) -> Axis:
    kind, values = ctx.kinds[j], rows[:, j]
    if not kind.categorical:
        points = grid(ctx, j, INTERVALS)
        return Axis(
            points, True, np.where(kind.ordinary(values), np.searchsorted(points, values), -1)
        )

    def places(levels: Array) -> Array:
        matches = values[:, None] == levels
        return np.where(matches.any(axis=1), matches.argmax(axis=1), -1)

    levels = kind.points(values, MOST_LEVELS)
    if len(levels) > 2:
        others = [k for k in range(rows.shape[1]) if k != j][:40]
        place = places(levels)
        some = np.concatenate(
            [np.flatnonzero(place == level)[:300] for level in range(len(levels))]
        )
        categorical = np.array([ctx.kinds[k].categorical for k in others])
        levels = levels[
            similarity_order(place[some], len(levels), rows[some][:, others], categorical)
        ]
    return Axis(levels, False, places(levels) if len(levels) else np.full(len(rows), -1))


@shared
def curves(ctx: Context) -> Curves:
    distinct = [len(np.unique(ordinary_values(ctx, j))) for j in range(len(ctx.features))]
    rows = affordable_rows(ctx, sum(min(count, INTERVALS) for count in distinct))
    axes = {
        j: axis for j in range(len(ctx.features)) if len((axis := _axis(ctx, j, rows.X)).grid) > 1
    }
    found = effects(scorer_of(ctx), rows.X, rows.weight, axes) if axes else {}
    ranked = dict(sorted(found.items(), key=lambda item: -item[1].size(item[1].pdp)))
    return Curves(rows, spread(scorer_of(ctx).margin(rows.X), rows.weight), ranked)


def feature_panel(ctx: Context, j: int, effect: Effect, lines: list[Series], y_label: str) -> Panel:
    """Curves over a feature's grid, spaced by percentile and labelled in its own units."""
    feature, points = ctx.features[j], len(effect.grid)
    few = feature.categorical or points <= 12
    x = np.arange(points, dtype=float) if few else percentile(ctx, j, effect.grid)
    marked = (
        np.arange(points)
        if few
        else np.unique(np.abs(x[:, None] - [0.04, 0.35, 0.65, 0.96]).argmin(axis=0))
    )
    for line in lines:
        line.x = Series(x=x).x
        line.style = "points" if feature.categorical and line.style == "line" else line.style
    return Panel(
        title=feature.label,
        series=lines,
        y_label=y_label,
        x_ticks=[(x[k], feature.describe(effect.grid[k])) for k in map(int, marked)],
        density=Series(x=x, y=effect.mass),
    )
