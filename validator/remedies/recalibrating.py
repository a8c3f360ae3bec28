"""Remedies that leave the model as it is, and move its log-odds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import yaml
from scipy.special import expit, logit

from validator.analysis.held_out import folds_of
from validator.analysis.maturity import unfinished
from validator.analysis.recodings import recoding_features
from validator.config import Calibration
from validator.context import Context, shared
from validator.data.names import loose
from validator.data.samples import Rows
from validator.formats import plural
from validator.methods.arrays import Array
from validator.methods.backtests import calibration_line
from validator.methods.residuals import MOST_FITTED, fit_logistic
from validator.remedies import kinds, subjects
from validator.remedies.fixes import Attempt, Fix, NotTried
from validator.results import Complaint

RECALIBRATION = "recalibration"
CALIBRATION_FILE = "remedy-calibration.yaml"
LEAST_OF_EACH_CLASS = 10
MOST_SEGMENTS = 20
SLOPE_P = 0.05  # a slope that is less surely off is left at 1


@dataclass(frozen=True)
class Line:
    """New log-odds from the old."""

    intercept: float
    slope: float
    offsets: Array
    segments: Sequence[Array]  # each marks the validation rows that get an offset

    def apply(self, rows: Rows) -> Array:
        """As model.calibration would: a PD of exactly 0 or 1 has no log-odds, and stays."""
        new = self.intercept + self.slope * logit(rows.score)
        for offset, marked in zip(self.offsets, self.segments, strict=True):
            new += offset * marked[rows.index]
        return expit(new)


def fit_line(ctx: Context, rows: Rows, with_slope: bool, segments: Sequence[Array] = ()) -> Line:
    rows = rows.take((rows.score > 0) & (rows.score < 1)).draw(
        MOST_FITTED, ctx.rng("recalibration")
    )
    old = logit(rows.score)
    columns = [np.ones(len(rows)), old * with_slope, *(marked[rows.index] for marked in segments)]
    intercept, steeper, *offsets = fit_logistic(np.column_stack(columns), rows.y, rows.weight, old)
    if not 1 + steeper > 0:  # to turn the ranking round is no calibration
        return fit_line(ctx, rows, False, segments)
    return Line(float(intercept), float(1 + steeper), np.array(offsets), segments)


def attempts(ctx: Context, complaints: list[Complaint]) -> list[Attempt]:
    own = [one for one in complaints if one.metric in kinds.MISCALIBRATED]
    if not own or ctx.in_points:
        return []
    found = [Attempt(RECALIBRATION, own, partial(_recalibration, ctx))]
    in_segments = [one for one in own if one.metric in kinds.SEGMENT_LEVEL]
    lasting = [one for one in in_segments if not subjects.is_period(ctx, subjects.row_of(ctx, one))]
    lawful = [one for one in lasting if not _is_protected(ctx, one)][:MOST_SEGMENTS]
    if lawful:
        found.append(Attempt("a segment adjustment", lawful, partial(_adjustment, ctx, lawful)))
    if protected := [one for one in lasting if _is_protected(ctx, one)]:
        found.append(Attempt("an adjustment by a protected column", protected, _refuse))
    return found


def _is_protected(ctx: Context, complaint: Complaint) -> bool:
    row = subjects.row_of(ctx, complaint)
    columns = {loose(name) for name in [row.get("by", ""), *complaint.features]}
    for column in ctx.data.protected:
        recodings = [ctx.features[j].name for j in recoding_features(ctx, column)]
        if columns & set(map(loose, [column, *recodings])):
            return True
    return False


def _refuse() -> Fix:
    raise NotTried("to set PDs by such a column needs legal advice first")


def _outcomes(ctx: Context) -> Rows:
    rows = ctx.data.outcomes
    if rows.rarer_class < LEAST_OF_EACH_CLASS:
        raise NotTried(f"it needs {LEAST_OF_EACH_CLASS} defaults, and as many other borrowers")
    doubt = unfinished(ctx)
    if doubt and doubt.understates:
        raise NotTried("the latest outcomes look unfinished")
    return rows


@shared
def _slope_is_off(ctx: Context) -> bool:
    rows = _outcomes(ctx).draw(MOST_FITTED, ctx.rng("recalibration"))
    _, slope = calibration_line(rows.y, rows.score, rows.weight, rows.cluster)
    return slope.scaled(1, shift=-1).p_value < SLOPE_P


@shared
def _whole_line(ctx: Context) -> Line:
    return fit_line(ctx, _outcomes(ctx), _slope_is_off(ctx))


def _cross_fitted(ctx: Context, whole: Line) -> tuple[Array, str]:
    """It is fitted to today's outcomes, since a level that has drifted is right on the old ones."""
    rows = _outcomes(ctx)
    scores = whole.apply(ctx.data.everyone)
    fold = folds_of(ctx, rows)
    for k in np.unique(fold):
        line = fit_line(ctx, rows.take(fold != k), _slope_is_off(ctx), whole.segments)
        tested = rows.take(fold == k)
        scores[tested.index] = line.apply(tested)
    return scores, f"{len(np.unique(fold))} folds"


def _recalibration(ctx: Context) -> Fix:
    line = _whole_line(ctx)
    scores, fitted_on = _cross_fitted(ctx, line)
    what = "level" if line.slope == 1 else "level and slope"
    everyone = ctx.data.everyone
    # One line keeps the order of the scores, which the folds' several lines would blur.
    after = line.apply(everyone)
    return Fix(RECALIBRATION, f"Recalibrating the {what}", fitted_on, scores, everyone, after)


def _adjustment(ctx: Context, complaints: list[Complaint]) -> Fix:
    rows = {one.subject: subjects.row_of(ctx, one) for one in complaints}
    segments = [subjects.segment(ctx, row) for row in rows.values()]
    line = fit_line(ctx, _outcomes(ctx), _slope_is_off(ctx), segments)
    scores, fitted_on = _cross_fitted(ctx, line)
    action = f"Recalibrating with an adjustment for {plural(len(segments), 'segment')}"
    return Fix("segment adjustment", action, fitted_on, scores, ctx.data.everyone, scores)


def calibration_file(ctx: Context) -> tuple[str, Calibration]:
    """Its text, and the step in it. That takes the place of any step that the model has now."""
    line = _whole_line(ctx)
    now = ctx.settings.model.calibration or Calibration()
    intercept = line.intercept + line.slope * now.intercept
    found = Calibration(intercept=round(intercept, 6), slope=round(line.slope * now.slope, 6))
    comment = "# Fitted to all validation rows with an outcome. Confirm it on later ones.\n"
    return comment + yaml.safe_dump({"model": {"calibration": found.model_dump()}}), found
