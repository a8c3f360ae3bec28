"""Steps in a feature's average effect, and the step that the outcomes make at the same place."""

from dataclasses import dataclass

import numpy as np

from validator.analysis.curves import curves
from validator.analysis.risk_scale import average_curve, risk_of_output
from validator.analysis.signs import outcome_rows
from validator.analysis.values import percentile
from validator.context import Context
from validator.data.samples import Rows
from validator.methods.arrays import Array
from validator.methods.ranking import Estimate
from validator.methods.slopes import slopes

LEAST_STEP = 0.4  # in log-odds
STANDS_OUT = 2.5  # times the steps beside it
WINDOW = 0.25  # share of the rows, on each side
LEAST_ROWS = 30  # on each side
LEAST_VALUES = 5  # with fewer, every move is a step


@dataclass(frozen=True)
class Cliff:
    between: Array  # two neighbouring points of the feature's grid
    step: float  # the model's
    unsupported: Estimate  # the part of it that the outcomes do not make

    @property
    def observed(self) -> float:
        return self.step - np.sign(self.step) * self.unsupported.value


def cliffs(ctx: Context) -> dict[int, list[Cliff]]:
    """For each numeric feature that moves the score, up to two."""
    rows = outcome_rows(ctx, ctx.data.rows)
    found = {}
    for j, effect in curves(ctx).effects.items():
        if ctx.kinds[j].categorical or len(effect.grid) < LEAST_VALUES:
            continue
        steps = np.diff(average_curve(ctx, effect))
        tested = (_tested(ctx, rows, j, effect.grid[k : k + 2], steps[k]) for k in _sheer(steps))
        found[j] = list(filter(None, tested))
    return found


def _sheer(steps: Array) -> list[int]:
    """The places of the largest steps that stand out."""
    found = []
    for k in np.argsort(-np.abs(steps), kind="stable"):
        beside = np.abs(np.append(steps[max(0, k - 2) : k], steps[k + 1 : k + 3]))
        if abs(steps[k]) > max(LEAST_STEP, STANDS_OUT * np.median(beside)):
            found.append(int(k))
    return found[:2]


def _tested(ctx: Context, rows: Rows, j: int, between: Array, step: float) -> Cliff | None:
    """The two sides are compared at equal scores apart from the step."""
    values = rows.X[:, j]
    rank = percentile(ctx, j, values)
    start, end = percentile(ctx, j, between)
    below = (values <= between[0]) & (rank >= start - WINDOW)
    above = (values >= between[1]) & (rank <= end + WINDOW)
    ordinary = ctx.kinds[j].ordinary(values)
    if min((below & ordinary).sum(), (above & ordinary).sum()) < LEAST_ROWS:
        return None
    near = (below | above) & ordinary
    rows = rows.without_features().take(near)
    if ctx.classification and rows.rarer_class < 10:
        return None
    side = above[near].astype(float)
    smooth = risk_of_output(ctx, rows.score) - step * side
    y = rows.y if ctx.classification else risk_of_output(ctx, rows.y)
    observed, _ = slopes([side, smooth], y, rows.weight, rows.cluster, ctx.classification)
    return Cliff(between, step, observed.scaled(-np.sign(step), shift=abs(step)))
