"""Values of a feature that cannot honestly be held against a borrower."""

import numpy as np

from validator.analysis.directions import SIGNS, directions, ordered_levels
from validator.context import Context
from validator.data.samples import Rows
from validator.methods.arrays import Array, mean

MOST_BETTER = 0.05  # share of borrowers with a safer value still
CLEAR_Z = 4  # of the outcomes' trend in a feature with no declared direction
TREND_ROWS = 20_000


def at_safe_end(ctx: Context, j: int, values: Array) -> Array:
    """Marks the values that next to nobody betters, such as no late payments at all."""
    everyone = ctx.data.rows
    sign = _direction(ctx, j, everyone)
    column = sign * _ranks(ctx, j, everyone.X[:, j])
    ordered = np.sort(column[~np.isnan(column)])
    if not sign or not len(ordered):
        return np.zeros(len(values), bool)

    def is_safe(risk: Array) -> Array:
        better = np.searchsorted(ordered, risk) / len(ordered)
        worse = 1 - np.searchsorted(ordered, risk, "right") / len(ordered)
        return (better <= MOST_BETTER) & (worse > 10 * better)

    # Without a declared direction, a very low value can be a risk of its own, as no debt at all is.
    is_declared = ctx.features[j].settings.direction in SIGNS
    if not is_declared and not _is_safer(everyone, is_safe(column), ~np.isnan(column)):
        return np.zeros(len(values), bool)
    return is_safe(sign * _ranks(ctx, j, values))


def _ranks(ctx: Context, j: int, values: Array) -> Array:
    """Numbers in the feature's order; NaN for what has no place in it."""
    if not ctx.kinds[j].categorical:
        return np.where(ctx.kinds[j].ordinary(values), values, np.nan)
    ranks = np.full(len(values), np.nan)
    for rank, code in enumerate(ordered_levels(ctx, j)):
        ranks[values == code] = rank
    return ranks


def _direction(ctx: Context, j: int, rows: Rows) -> int:
    """The config's, else that of the outcomes: the model's own may be the fault."""
    feature = ctx.features[j]
    if feature.settings.direction or feature.categorical:
        return SIGNS.get(feature.settings.direction or "", 0)
    known = rows.without_features().take(~np.isnan(rows.y) & feature.kind.ordinary(rows.X[:, j]))
    if not known.both_classes:
        return directions(ctx)[j].sign if j in directions(ctx) else 0
    known = known.draw_favouring_defaults(TREND_ROWS, ctx.rng("safe ends"))
    trend = known.ranking(rows.X[np.searchsorted(rows.index, known.index), j]).ar
    return int(np.sign(trend.value)) if abs(trend.value) > CLEAR_Z * trend.error else 0


def _is_safer(rows: Rows, marked: Array, ordinary: Array) -> bool:
    """Whether they default less than the other rows, as far as outcomes are known."""
    known = ~np.isnan(rows.y) & ordinary
    if not known.any():
        return True
    inside = known & marked
    outside = known & ~marked
    rate_inside = mean(rows.y[inside], rows.weight[inside])
    return bool(rate_inside < mean(rows.y[outside], rows.weight[outside]))
