"""How far the model leans on each input as it used to be. A dead one has no importance today."""

import numpy as np

from validator.analysis.scorer import scorer_of
from validator.analysis.usual import MISSING, Usual, name_of
from validator.analysis.values import ordinary_values
from validator.context import Context
from validator.methods.arrays import Array, mean, quantiles, share

ROWS = 200
LEAST_SPLITS = 5  # of a feature whose thresholds can stand for its values
VAST = 1e9


def reliance(ctx: Context, before: dict[str, Usual]) -> Array:
    """Shares of the mean absolute effect on the margin. NaN where its old values are unknown."""
    points = {j: _points(ctx, j, before.get(f.name)) for j, f in enumerate(ctx.features)}
    grids = {j: values for j, (values, _) in points.items() if len(values)}
    rows = ctx.data.rows.representative(ROWS, ctx.rng("reliance"))
    effects = np.full(len(ctx.features), np.nan)
    for j, curves in scorer_of(ctx).curves(rows, grids).items():
        mass = points[j][1]
        effects[j] = mean(np.abs(curves.T - mean(curves.T, mass)), mass).mean()
    return share(effects, np.nansum(effects))


def _points(ctx: Context, j: int, usual: Usual | None) -> tuple[Array, Array]:
    """Values that stand for the feature, in rising order, and their shares."""
    values, mass = _from_record(ctx, j, usual) if usual else _from_today(ctx, j)
    distinct, place = np.unique(values, return_inverse=True)
    return distinct, np.bincount(place, mass)


def _from_record(ctx: Context, j: int, usual: Usual) -> tuple[Array, Array]:
    feature = ctx.features[j]
    if feature.categorical:
        alone = {float(code): name_of(feature, code) for code in range(len(feature.levels))}
    else:
        alone = {value: name_of(feature, value) for value in (0.0, *feature.kind.special)}
    named = (alone | {np.nan: MISSING}).items()
    heaps = {value: usual.heaps[name] for value, name in named if name in usual.heaps}
    rest = np.full(len(usual.deciles), max(0, 1 - sum(heaps.values())) / 9)
    return np.array([*heaps, *usual.deciles]), np.append(list(heaps.values()), rest)


def _from_today(ctx: Context, j: int) -> tuple[Array, Array]:
    """A tree's thresholds lie where its training values lay, so they can stand for a lost range."""
    values = ordinary_values(ctx, j)
    if len(values) and np.ptp(values) > 0:
        values = quantiles(values, (np.arange(20) + 0.5) / 20)
    elif ctx.kinds[j].categorical:
        values = np.arange(ctx.features[j].known_levels or 0, dtype=float)
    else:
        whole_line = {j: np.array([-VAST, VAST])}
        points = scorer_of(ctx).test_points(ctx.data.X[0], whole_line, set())
        values = points[j] if points and len(points[j]) >= LEAST_SPLITS else np.empty(0)
    return values, np.ones(len(values))


def responds_to(ctx: Context, j: int) -> bool:
    """A column that was empty in training too is ignored by the model, and harms nobody."""
    rows = ctx.data.rows.representative(20, ctx.rng("reliance"))
    curves = scorer_of(ctx).curves(rows, {j: np.array([0.0, 1.0, 1000.0, VAST])})[j]
    return bool(np.ptp(curves, axis=1).any())
