"""Each feature's effect curves, and their panel in a chart."""

from dataclasses import dataclass

import numpy as np

from validator.analysis.scorer import affordable_rows, scorer_of, structure_of
from validator.analysis.values import ordinary_values, percentile
from validator.context import Context, shared
from validator.data.samples import Rows
from validator.methods.arrays import Array, quantiles, spread
from validator.methods.effects import Axis, Effect, effects, similarity_order
from validator.methods.scorers import Scorer
from validator.results import Panel, Series

INTERVALS = 24
MOST_LEVELS = 20
MOST_TICKS = 12  # a longer grid is spaced by percentile, and marked at these:
MARKED_PERCENTILES = [0.04, 0.35, 0.65, 0.96]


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
    levels = np.append(np.linspace(0, 1, intervals + 1), [0.01, 0.99])
    return np.unique(quantiles(values, levels))


def _axis(ctx: Context, j: int, rows: Array) -> Axis:
    kind = ctx.kinds[j]
    values = rows[:, j]
    if not kind.categorical:
        points = grid(ctx, j, INTERVALS)
        places = np.where(kind.ordinary(values), np.searchsorted(points, values), -1)
        return Axis(points, True, places)
    levels = kind.points(values, MOST_LEVELS)
    if len(levels) > 2:
        levels = _alike_together(ctx, j, rows, levels)
    return Axis(levels, False, _places(values, levels))


def _places(values: Array, levels: Array) -> Array:
    """Each value's place among the levels, or -1."""
    if not len(levels):
        return np.full(len(values), -1)
    matches = values[:, None] == levels
    return np.where(matches.any(axis=1), matches.argmax(axis=1), -1)


def _alike_together(ctx: Context, j: int, rows: Array, levels: Array) -> Array:
    """The levels, ordered by how alike their borrowers are in other features."""
    others = [k for k in range(rows.shape[1]) if k != j][:40]
    categorical = np.array([ctx.kinds[k].categorical for k in others])
    places = _places(rows[:, j], levels)
    some = np.concatenate([np.flatnonzero(places == place)[:300] for place in range(len(levels))])
    return levels[similarity_order(places[some], len(levels), rows[some][:, others], categorical)]


@shared
def curves(ctx: Context) -> Curves:
    return _curves(ctx, scorer_of(ctx))


def curves_before_step(ctx: Context) -> Curves:
    structure = structure_of(ctx)
    return curves(ctx) if structure is scorer_of(ctx) else _curves(ctx, structure)


def _curves(ctx: Context, scorer: Scorer) -> Curves:
    features = range(len(ctx.features))
    distinct = [len(np.unique(ordinary_values(ctx, j))) for j in features]
    rows = affordable_rows(ctx, sum(min(count, INTERVALS) for count in distinct))
    axes = {j: _axis(ctx, j, rows.X) for j in features}
    varying = {j: axis for j, axis in axes.items() if len(axis.grid) > 1}
    found = effects(scorer, rows.X, rows.weight, varying) if varying else {}
    order = sorted(found, key=lambda j: -found[j].size(found[j].pdp))
    return Curves(
        rows=rows,
        spread=spread(scorer.margin(rows.X), rows.weight),
        effects={j: found[j] for j in order},
    )


def feature_panel(ctx: Context, j: int, effect: Effect, lines: list[Series], y_label: str) -> Panel:
    """Curves over a feature's grid, spaced by percentile and labelled in its own units."""
    feature = ctx.features[j]
    if feature.categorical or len(effect.grid) <= MOST_TICKS:
        marked = np.arange(len(effect.grid))
        x = marked.astype(float)
    else:
        x = percentile(ctx, j, effect.grid)
        marked = np.unique(np.abs(x[:, None] - MARKED_PERCENTILES).argmin(axis=0))
    density = Series(x=x, y=effect.mass)
    for line in lines:
        line.x = list(density.x)
        if feature.categorical and line.style == "line":
            line.style = "points"
    return Panel(
        title=feature.label,
        series=lines,
        y_label=y_label,
        x_ticks=[(x[k], feature.describe(effect.grid[k])) for k in marked.tolist()],
        density=density,
    )
