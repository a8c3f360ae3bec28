"""The user's booster, refitted to keep to the expected directions."""

from dataclasses import dataclass

from validator.analysis.directions import column_signs, directions
from validator.analysis.held_out import held_out
from validator.analysis.refits import NoRefit, Refit
from validator.analysis.scorer import route_of
from validator.analysis.values import numeric_features
from validator.context import Context, shared


@dataclass(frozen=True)
class Constrained:
    features: int  # that have a direction
    refits: list[Refit]  # one for each split


def need_constraints(ctx: Context) -> None:
    if not ctx.scoring.model.description.takes_constraints:
        raise NoRefit("it applies to XGBoost, LightGBM and histogram boosting, outside any wrapper")


@shared
def constrained(ctx: Context) -> Constrained:
    need_constraints(ctx)
    encoding = route_of(ctx).columns
    expected = _expected_signs(ctx)
    if not expected or encoding is None:
        raise NoRefit("no input of the booster has an expected direction")
    inputs = zip(encoding.owner.tolist(), column_signs(ctx), strict=True)
    signs = [int(expected.get(owner, 0) * sign) for owner, sign in inputs]
    held = ctx.scoring.model.description.constraints
    if all(held.get(column) == sign for column, sign in enumerate(signs) if sign):
        raise NoRefit("the model already has these constraints")
    refits = [Refit(ctx, train, signs) for train, _ in held_out(ctx).splits]
    return Constrained(len(expected), refits)


def _expected_signs(ctx: Context) -> dict[int, int]:
    """Of the numeric features that take any ordinary value."""
    numeric = set(numeric_features(ctx))
    return {j: direction.sign for j, direction in directions(ctx).items() if j in numeric}
