"""The cut-off and the rating scale: the user's, or stated stand-ins."""

from dataclasses import dataclass

import numpy as np

from validator.analysis.wording import output_unit
from validator.context import Context, shared
from validator.methods.arrays import Array, equal_bands, quantiles

ON_THE_BOUND = (
    1 + 2e-7
)  # a PD stored in single precision may lie just past the bound that it equals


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
        return Scale(list(grades), np.array(list(grades.values())[:-1]) * ON_THE_BOUND, True)
    bounds = equal_bands(ctx.data.score, 6, ctx.data.weight)
    names = list("ABCDEF"[: len(bounds) + 1])
    advice = (
        "set decision.grades for your own"
        if not grades
        else "decision.grades holds PDs, and these are points"
    )
    ctx.assume(f"Grades A to {names[-1]} are score bands of about equal size ({advice}).")
    return Scale(names, bounds, False)


@shared
def cutoff(ctx: Context) -> float:
    """Scores above it are declined."""
    ctx.need_classifier()
    if ctx.settings.decision.cutoff is not None and ctx.inputs.score_is_pd:
        return ctx.settings.decision.cutoff * ON_THE_BOUND
    value = float(quantiles(ctx.data.score, 0.8, ctx.data.weight))
    if value == ctx.data.score.max():  # ties at the top would leave nobody declined
        value = float(ctx.data.score[ctx.data.score < value].max())
    where = f", with a PD above {output_unit(ctx).show(value)}," if ctx.inputs.score_is_pd else ""
    declared = ctx.settings.decision.cutoff is not None
    advice = (
        "decision.cutoff is a PD, and these are points"
        if declared
        else "set decision.cutoff for your own"
    )
    ctx.assume(f"The riskiest fifth{where} counts as declined ({advice}).")
    return value
