"""The model's shape: effect curves, expected directions and interactions."""

from dataclasses import dataclass

import numpy as np

from validator.context import Context, shared
from validator.data.samples import Rows
from validator.data.tables.values import comparable
from validator.methods import columns
from validator.methods.arrays import Array, quantiles, spread
from validator.methods.effects import Axis, Effect, effects, similarity_order
from validator.methods.interactions import Interactions, h_statistics
from validator.results import Panel, Series

INTERVALS = 24
MOST_LEVELS = 20
CLEAR_TREND = 0.3  # largest distance of a PDP from its own sorted values, as a share of its size


@dataclass(frozen=True)
class Curves:
    rows: Rows
    spread: float  # standard deviation of the margin
    effects: dict[int, Effect]  # largest first


def grid(ctx: Context, feature: int, intervals: int) -> Array:
    """Observed values: all of them if few, else quantiles with the tails drawn more finely."""
    values = ctx.ordinary[feature]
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
    rows = ctx.explained(sum(min(len(np.unique(values)), INTERVALS) for values in ctx.ordinary))
    axes = {
        j: axis for j in range(len(ctx.features)) if len((axis := _axis(ctx, j, rows.X)).grid) > 1
    }
    found = effects(ctx.scorer, rows.X, rows.weight, axes) if axes else {}
    ranked = dict(sorted(found.items(), key=lambda item: -item[1].size(item[1].pdp)))
    return Curves(rows, spread(ctx.scorer.margin(rows.X), rows.weight), ranked)


def feature_panel(ctx: Context, j: int, effect: Effect, lines: list[Series], y_label: str) -> Panel:
    """Curves over a feature's grid, spaced by percentile and labelled in its own units."""
    feature, points = ctx.features[j], len(effect.grid)
    few = feature.categorical or points <= 12
    x = np.arange(points, dtype=float) if few else ctx.percentile(j, effect.grid)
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


@dataclass(frozen=True)
class Direction:
    sign: int
    source: str  # declared, constraint or inferred

    @property
    def word(self) -> str:
        return "increasing" if self.sign > 0 else "decreasing"


def column_signs(ctx: Context) -> Array:
    """For each input of the model's last step: 1 or -1 if constraining it upward makes the PD rise or fall with its
    feature, and 0 where preprocessing does not keep the feature's order."""
    encoding = ctx.route.columns
    assert encoding is not None
    grids = {
        j: quantiles(values, np.linspace(0, 1, 50))
        for j, values in enumerate(ctx.ordinary)
        if len(values) and not ctx.kinds[j].categorical
    }
    if not grids:
        return np.zeros(len(encoding.owner), int)
    steps = np.nan_to_num(np.diff(encoding.of_grids(ctx.data.X[0], grids), axis=0))
    return ((steps > 0).any(axis=0).astype(int) - (steps < 0).any(axis=0)) * (
        -1 if ctx.scoring.flipped else 1
    )


def _constraints(ctx: Context) -> dict[int, int]:
    encoding, constraints = ctx.route.columns, ctx.scoring.model.description.constraints
    if encoding is None or not constraints:
        return {}
    signs = column_signs(ctx)
    return {
        int(encoding.owner[column]): int(sign * signs[column])
        for column, sign in constraints.items()
        if signs[column]
    }


@shared
def directions(ctx: Context) -> dict[int, Direction]:
    constrained = _constraints(ctx)
    found = {}
    for j, feature in enumerate(ctx.features):
        if feature.settings.direction in ("increasing", "decreasing"):
            found[j] = Direction(
                1 if feature.settings.direction == "increasing" else -1, "declared"
            )
        elif feature.settings.direction or feature.categorical:
            continue
        elif j in constrained:
            found[j] = Direction(constrained[j], "constraint")
        elif (effect := curves(ctx).effects.get(j)) and effect.size(effect.pdp) > 0.02 * curves(
            ctx
        ).spread:
            rank = np.cumsum(effect.mass) - effect.mass / 2
            # A flat stretch is no evidence against a trend, so the curve is compared with its own sorted values.
            sign = 1 if effect.covariance(rank, effect.pdp) > 0 else -1
            rising = sign * effect.pdp
            if effect.size(rising - np.sort(rising)) < CLEAR_TREND * effect.size(rising):
                found[j] = Direction(sign, "inferred")
    return found


def ordered_levels(ctx: Context, j: int) -> Array:
    """Codes of a category's levels in their declared order, or by value if they are numbers; else none."""
    feature = ctx.features[j]
    code = {comparable(level): i for i, level in enumerate(feature.levels[: feature.known_levels])}
    if feature.settings.levels:
        return np.array(
            [code[key] for key in map(comparable, feature.settings.levels) if key in code], float
        )
    numbers = all(isinstance(key, float) for key in code)
    return np.array([code[key] for key in sorted(code)] if numbers else [], float)


@shared
def interactions(ctx: Context) -> Interactions:
    rng, (most, donors) = ctx.rng("interactions"), ctx.scorer.interaction_sizes(len(ctx.data.rows))
    rows = ctx.data.rows.representative(most, rng)
    return h_statistics(ctx.scorer, rows, [rng.permutation(rows) for _ in range(donors)])


@shared
def correlation(ctx: Context) -> Array:
    return columns.rank_correlation(
        ctx.data.rows.representative(20_000, ctx.rng("correlation")), ctx.kinds
    )


@shared
def suspected_codes(ctx: Context) -> dict[int, list[float]]:
    """Undeclared values that look like codes for 'missing' or 'not applicable'."""
    codes = columns.USUAL_CODES
    found = {}
    for j, values in enumerate(ctx.ordinary):
        rest = values[~np.isin(values, codes)]
        if ctx.kinds[j].categorical or not len(rest):
            continue
        reach = np.abs(rest[[0, -1]]).max()
        apart = [
            c
            for c in codes
            if (c < 0 <= rest[0] or abs(c) > 2 * reach) and (values == c).mean() >= 0.002
        ]
        if apart:
            found[j] = apart
    return found


def scale_note(ctx: Context) -> str:
    link = ctx.scorer.link
    clipped = np.mean((ctx.data.score < link.floor) | (ctx.data.score > 1 - link.floor))
    if link.floor > 1e-9 and link.scale in ("log-odds", "probit"):
        return f"Scale: {link.scale}, with PDs held {link.floor:g} from 0 and 1, which affects {clipped:.1%} of rows."
    return f"Scale: {link.unit}."
