"""The way in which each feature is expected to move the score."""

from dataclasses import dataclass

import numpy as np

from validator.analysis.curves import curves
from validator.analysis.scorer import route_of
from validator.analysis.values import numeric_features, ordinary_values
from validator.context import Context, shared
from validator.data.tables.values import comparable
from validator.methods.arrays import Array, quantiles

CLEAR_TREND = 0.3  # largest distance of a PDP from its own sorted values, as a share of its size
LEAST_EFFECT = 0.02  # from which a direction is inferred, as a share of the score's spread
SIGNS = {"increasing": 1, "decreasing": -1}


@dataclass(frozen=True)
class Direction:
    sign: int
    source: str  # declared, constraint or inferred

    @property
    def word(self) -> str:
        return "increasing" if self.sign > 0 else "decreasing"


def column_signs(ctx: Context) -> Array:
    """A sign for each input of the model's last step.

    It is 1 or -1 if constraining that input upward makes the PD rise or fall with its feature,
    and 0 where preprocessing does not keep the feature's order.
    """
    encoding = route_of(ctx).columns
    assert encoding is not None
    levels = np.linspace(0, 1, 50)
    grids = {j: quantiles(ordinary_values(ctx, j), levels) for j in numeric_features(ctx)}
    if not grids:
        return np.zeros(len(encoding.owner), int)
    steps = np.nan_to_num(np.diff(encoding.of_grids(ctx.data.X[0], grids), axis=0))
    rises = (steps > 0).any(axis=0)
    falls = (steps < 0).any(axis=0)
    signs = rises.astype(int) - falls.astype(int)
    return -signs if ctx.scoring.flipped else signs


def _constraints(ctx: Context) -> dict[int, int]:
    """The sign to which the model itself constrains each feature."""
    encoding = route_of(ctx).columns
    constraints = ctx.scoring.model.description.constraints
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
    """The config's direction, else the model's own constraint, else a clear trend's."""
    constrained = _constraints(ctx)
    found = {}
    for j, feature in enumerate(ctx.features):
        declared = feature.settings.direction
        if declared in SIGNS:
            found[j] = Direction(SIGNS[declared], "declared")
        elif declared or feature.categorical:
            continue
        elif j in constrained:
            found[j] = Direction(constrained[j], "constraint")
        elif sign := clear_trend(ctx, j):
            found[j] = Direction(sign, "inferred")
    return found


def clear_trend(ctx: Context, j: int) -> int | None:
    found = curves(ctx)
    effect = found.effects.get(j)
    if effect is None or not effect.size(effect.pdp) > LEAST_EFFECT * found.spread:
        return None
    rank = np.cumsum(effect.mass) - effect.mass / 2
    sign = 1 if effect.covariance(rank, effect.pdp) > 0 else -1
    rising = sign * effect.pdp
    # A flat stretch is no evidence against a trend, so the yardstick is the curve itself, sorted.
    disorder = effect.size(rising - np.sort(rising))
    return sign if disorder < CLEAR_TREND * effect.size(rising) else None


def ordered_levels(ctx: Context, j: int) -> Array:
    """Codes of a category's levels: as declared, or by value if they are numbers; else none."""
    feature = ctx.features[j]
    known = feature.levels[: feature.known_levels]
    code_of = {comparable(level): code for code, level in enumerate(known)}
    if feature.settings.levels:
        order = [comparable(level) for level in feature.settings.levels]
    elif all(isinstance(level, float) for level in code_of):
        order = sorted(code_of)
    else:
        order = []
    return np.array([code_of[level] for level in order if level in code_of], float)
