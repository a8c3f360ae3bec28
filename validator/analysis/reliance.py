"""How far the model leans on each input as it used to be. A dead one has no importance today."""

import numpy as np

from validator.analysis.risk_scale import risk_of_output
from validator.analysis.usual import MISSING, Usual, name_of
from validator.analysis.values import ordinary_values
from validator.context import Context
from validator.methods.arrays import Array, mean, quantiles, share

ROWS = 100
PROBED_ROWS = 10
LEAST_STEPS = 3  # in a feature's curve; fewer could be a rare flag's
_SIZES = np.geomspace(1e-3, 1e8, 800)
ANY_NUMBER = np.concatenate([-_SIZES[::-1], [0], _SIZES])


def reliance(ctx: Context, before: dict[str, Usual]) -> Array:
    """Shares of the mean absolute effect on the score. NaN where its old values are unknown."""
    effects = np.full(len(ctx.features), np.nan)
    for j, feature in enumerate(ctx.features):
        values, mass = _points(ctx, j, before.get(feature.name))
        if len(values):
            curves = _curves(ctx, j, values, ROWS)
            effects[j] = mean(np.abs(curves - mean(curves, mass)), mass).mean()
    return share(effects, np.nansum(effects))


def _curves(ctx: Context, j: int, values: Array, most_rows: int) -> Array:
    """[value, row], from the model itself: the fast routes know only the values in the data."""
    rows = ctx.data.rows.representative(most_rows, ctx.rng("reliance"))
    stacked = np.tile(rows, (len(values), 1))
    stacked[:, j] = np.repeat(values, len(rows))
    return risk_of_output(ctx, ctx.scoring.output(stacked)).reshape(len(values), -1)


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
        moves = np.diff(_curves(ctx, j, ANY_NUMBER, PROBED_ROWS), axis=0).any(axis=1)
        is_stepped = ctx.scoring.model.description.is_tree_ensemble
        has_range = is_stepped and moves.sum() >= LEAST_STEPS
        values = ANY_NUMBER[1:][moves] if has_range else np.empty(0)
    return values, np.ones(len(values))


def responds_to(ctx: Context, j: int) -> bool:
    """A column that was empty in training too is ignored by the model, and harms nobody."""
    probes = np.array([0.0, 1.0, 1000.0])
    if ctx.kinds[j].categorical:
        probes = np.arange(len(ctx.features[j].levels), dtype=float)[:20]
    return bool(len(probes) and np.ptp(_curves(ctx, j, probes, PROBED_ROWS), axis=0).any())
