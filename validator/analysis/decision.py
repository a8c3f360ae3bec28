"""The cut-off and the rating scale: the user's, or stated stand-ins."""

from dataclasses import dataclass

import numpy as np

from validator.analysis.wording import output_unit
from validator.context import Context, shared
from validator.methods.arrays import Array, equal_bands, quantiles

# A PD stored in single precision may lie just past the bound that it equals.
ON_THE_BOUND = 1 + 2e-7


@dataclass(frozen=True)
class Scale:
    names: list[str]
    bounds: Array  # upper score of every grade but the last
    declared: bool

    def grade(self, score: Array) -> Array:
        return np.searchsorted(self.bounds, score)


@shared
def scale(ctx: Context) -> Scale:
    grades = ctx.settings.decision.grades
    if grades and (ctx.inputs.score_is_pd or not ctx.classification):
        upper_bounds = np.array(list(grades.values())[:-1])
        return Scale(list(grades), upper_bounds * ON_THE_BOUND, declared=True)

    bounds = equal_bands(ctx.data.score, 6, ctx.data.weight)
    names = list("ABCDEF"[: len(bounds) + 1])
    if ctx.in_points:
        advice = "decision.grades holds PDs, and these are points: it needs data.points"
    else:
        advice = "set decision.grades for your own"
    ctx.assume(f"Grades A to {names[-1]} are score bands of about equal size ({advice}).")
    return Scale(names, bounds, declared=False)


@shared
def cutoff(ctx: Context) -> float:
    """Scores above it are declined."""
    ctx.need_classifier()
    declared = ctx.settings.decision.cutoff
    if declared is not None and ctx.inputs.score_is_pd:
        return declared * ON_THE_BOUND

    score = ctx.data.score
    value = float(quantiles(score, 0.8, ctx.data.weight))
    if value == score.max():  # ties at the top would leave nobody declined
        value = float(score[score < value].max())
    who = "The riskiest fifth"
    if ctx.inputs.score_is_pd:
        who += f", with a PD above {output_unit(ctx).show(value)},"
    if ctx.in_points:
        advice = "decision.cutoff is a PD, and these are points: it needs data.points"
    else:
        advice = "set decision.cutoff for your own"
    ctx.assume(f"{who} counts as declined ({advice}).")
    return value
