"""The cut-off and the rating scale: the user's, or stated stand-ins."""

from dataclasses import dataclass

import numpy as np

from validator.analysis.wording import output_unit
from validator.context import Context, shared
from validator.data.grades import grade_names, performing_grades
from validator.data.samples import Rows, Sample
from validator.methods.arrays import Array, equal_bands, mean, quantiles

# A PD stored in single precision may lie just past the bound that it equals.
ON_THE_BOUND = 1 + 2e-7
NEAR = 0.05  # share of the borrowers on each side of the cut-off
GRADE_SETTINGS = ("decision.grades", "decision.master_scale", "data.grade")


@dataclass(frozen=True)
class Scale:
    names: list[str]
    bounds: Array  # upper score of every grade but the last
    declared: bool
    given: Array | None = None  # the grade of each validation row, where the data hold it

    @property
    def stated_bounds(self) -> Array:
        """Without the allowance for single precision."""
        return np.array([float(f"{bound:.6g}") for bound in self.bounds])

    def grade(self, score: Array) -> Array:
        """Of scores, such as those of altered rows. A borrower's own grade may be another."""
        return np.searchsorted(self.bounds, score)

    def of(self, rows: Rows) -> Array:
        """The grades of validation rows."""
        return self.grade(rows.score) if self.given is None else self.given[rows.index]

    def of_sample(self, sample: Sample) -> Array:
        final = sample.ratings.final
        return self.grade(sample.score) if final is None or self.given is None else final

    def grades_alike(self, data: Sample, reference: Sample) -> bool:
        """Final grades cannot be set against grades that are only read off a score."""
        return data.ratings.final is None or reference.ratings.final is not None


def has_own_scale(ctx: Context) -> bool:
    if ctx.data.ratings.final is not None:
        return True
    return bool(grade_names(ctx.settings.decision)) and not ctx.in_points


def _own_scale(ctx: Context) -> Scale:
    decision = ctx.settings.decision
    names = performing_grades(decision) if ctx.classification else grade_names(decision)
    given = ctx.data.ratings.final
    if given is not None and ctx.in_points:
        ctx.assume("Where points need a grade, they are cut so that each grade keeps its share.")
        shares = np.bincount(given, ctx.data.weight, len(names)) / ctx.data.everyone.weight.sum()
        bounds = quantiles(ctx.data.score, np.cumsum(shares)[:-1], ctx.data.weight)
        return Scale(names, bounds, declared=True, given=given)
    if list(decision.grades) == names:
        bounds = np.array(list(decision.grades.values())[:-1])
    else:
        pds = np.array([decision.master_scale[name] for name in names])
        bounds = np.sqrt(pds[:-1] * pds[1:])
        if given is None:
            ctx.assume(
                "A score takes the nearest grade of the master scale, by ratio "
                "(set decision.grades for your own bounds)."
            )
    return Scale(names, bounds * ON_THE_BOUND, declared=True, given=given)


@shared
def scale(ctx: Context) -> Scale:
    if has_own_scale(ctx):
        return _own_scale(ctx)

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


def near_cutoff(ctx: Context, rows: Rows) -> Array:
    """The scores between which a small error would change the decision."""
    approved = mean(rows.score <= cutoff(ctx), rows.weight)
    return quantiles(rows.score, np.clip([approved - NEAR, approved + NEAR], 0, 1), rows.weight)
