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
    encoding = route_of(ctx).columns
    assert encoding is not None
    levels = np.linspace(0, 1, 50)
    grids = {j: quantiles(ordinary_values(ctx, j), levels) for j in numeric_features(ctx)}
    if not grids:
        return np.zeros(len(encoding.owner), int)
    steps = np.nan_to_num(np.diff(encoding.of_grids(ctx.data.X[0], grids), axis=0))
    return ((steps > 0).any(axis=0).astype(int) - (steps < 0).any(axis=0)) * (
        -1 if ctx.scoring.flipped else 1
    )


def _constraints(ctx: Context) -> dict[int, int]:
    encoding, constraints = route_of(ctx).columns, ctx.scoring.model.description.constraints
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
