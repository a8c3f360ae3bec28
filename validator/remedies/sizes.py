"""Whom a finding touches, and what would change if it alone were put right."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import expit

from validator.analysis.attribution import attribution
from validator.analysis.challengers import gams, scorecards
from validator.analysis.curves import grid
from validator.analysis.decision import cutoff, scale
from validator.analysis.directions import directions
from validator.analysis.gaps import gaps_in_data
from validator.analysis.held_out import held_out
from validator.analysis.losses import exposure_of, loss_at_default
from validator.analysis.rows import too_few
from validator.analysis.scorer import affordable_rows, scorer_of, structure_of
from validator.analysis.values import ordinary_values
from validator.context import Context
from validator.data.samples import Rows
from validator.methods.arrays import Array, mean, share
from validator.methods.residuals import level_shift, log_odds
from validator.remedies import kinds, subjects
from validator.remedies.recalibrating import fit_line
from validator.results import Complaint, Row, Size

CURVE_ROWS = 2_000
CURVE_POINTS = 50
SLIGHT = 0.02  # in log-odds: a smaller move touches nobody


@dataclass(frozen=True)
class Correction:
    rows: Rows  # all of them, or a sample that stands for all
    touched: Array
    scores: Array | None = None  # of every one of these rows, once it is put right


def size_of(ctx: Context, complaint: Complaint) -> Size | None:
    """None where a size has no meaning."""
    row = subjects.row_of(ctx, complaint)
    if complaint.metric in kinds.SHARE_OF_ROWS:
        part = row[complaint.metric.partition(".")[2]]
        return Size(borrowers=part * ctx.data.everyone.weight.sum(), share=part)
    correct = next((how for metrics, how in _CORRECTIONS if complaint.metric in metrics), None)
    found = correct(ctx, complaint, row) if correct else None
    if found is None or too_few(ctx, found.rows.without_features().take(found.touched)):
        return None
    return _measured(ctx, found)


def _measured(ctx: Context, found: Correction) -> Size:
    rows = found.rows
    everyone = ctx.data.everyone
    touched = float(mean(found.touched, rows.weight))
    size = Size(borrowers=touched * everyone.weight.sum(), share=touched)
    exposure, all_exposure = exposure_of(ctx, rows), exposure_of(ctx, everyone)
    if exposure is not None and all_exposure is not None and exposure.any():
        size.exposure_share = float(mean(found.touched, exposure))
        size.exposure = size.exposure_share * all_exposure.sum()
    if found.scores is None or not ctx.classification:
        return size
    before, after = rows.score, found.scores
    size.decisions = float(mean((before > cutoff(ctx)) != (after > cutoff(ctx)), rows.weight))
    size.grades = float(mean(scale(ctx).grade(before) != scale(ctx).grade(after), rows.weight))
    at_stake, all_at_stake = loss_at_default(ctx, rows), loss_at_default(ctx, everyone)
    if at_stake is not None and all_at_stake is not None and at_stake.any() and not ctx.in_points:
        scaled_up = share(all_at_stake.sum(), at_stake.sum())
        size.loss_change = float(scaled_up * at_stake @ (after - before))
        size.loss_moved = float(scaled_up * at_stake @ np.abs(after - before))
    return size


Marking = Callable[[Context, Row], Array]


def _gives_pds(ctx: Context) -> bool:
    return ctx.classification and not ctx.in_points


def _touching(mark: Marking, ctx: Context, complaint: Complaint, row: Row) -> Correction:
    return Correction(ctx.data.everyone, mark(ctx, row))


def _levelling(mark: Marking, ctx: Context, complaint: Complaint, row: Row) -> Correction:
    return _levelled(ctx, ctx.data.everyone, mark(ctx, row))


def _levelled(ctx: Context, rows: Rows, touched: Array, weight: Array | None = None) -> Correction:
    """The touched rows' log-odds move until their mean PD is their default rate."""
    known = touched & ~np.isnan(rows.y)
    if not _gives_pds(ctx) or not rows.y[known].any():
        return Correction(rows, touched)
    weight = rows.weight if weight is None else weight
    shift = level_shift(rows.y[known], log_odds(rows.score[known]), weight[known])
    return Correction(
        rows, touched, np.where(touched, expit(log_odds(rows.score) + shift), rows.score)
    )


def _level(ctx: Context, complaint: Complaint, row: Row) -> Correction:
    rows = ctx.data.everyone
    weight = exposure_of(ctx, rows) if complaint.metric in kinds.BY_EXPOSURE else None
    return _levelled(ctx, rows, subjects.everyone(ctx, row), weight)


def _slope(ctx: Context, complaint: Complaint, row: Row) -> Correction:
    rows = ctx.data.everyone
    line = fit_line(ctx, ctx.outcomes, with_slope=True)
    return Correction(rows, subjects.everyone(ctx, row), line.apply(rows))


def _missing(ctx: Context, complaint: Complaint, row: Row) -> Correction:
    (j,) = subjects.places_of(ctx, [row["feature"]])
    own = (gap for gap in gaps_in_data(ctx) if gap.feature == j)
    gap = next(gap for gap in own if ctx.features[j].describe(gap.value) == row["value"])
    return _levelled(ctx, ctx.data.rows, gap.marks(ctx.data.rows))


def _reversal(ctx: Context, complaint: Complaint, row: Row) -> Correction | None:
    """Each borrower's own curve gives way to the nearest monotone one, by least squares."""
    (j,) = subjects.places_of(ctx, [row["feature"]])
    if ctx.kinds[j].categorical or not _gives_pds(ctx):
        return None
    scorer = scorer_of(ctx)
    points = grid(ctx, j, CURVE_POINTS)
    rows = affordable_rows(ctx, len(points)).draw(CURVE_ROWS, ctx.rng("reversal sizes"))
    sign = directions(ctx)[j].sign
    curves = sign * scorer.curves(rows.X, {j: points})[j]
    values = ordinary_values(ctx, j)
    mass = np.bincount(np.searchsorted(points, values), minlength=len(points))
    place = np.searchsorted(points, rows.X[:, j]).clip(max=len(points) - 1)
    moves = np.zeros(len(rows))
    for i in np.flatnonzero((np.diff(curves) < 0).any(axis=1)):
        moves[i] = isotonic_regression(curves[i], weights=mass).x[place[i]] - curves[i, place[i]]
    mended = scorer.link.output(scorer.margin(rows.X) + sign * moves)
    moved = np.abs(log_odds(mended) - log_odds(rows.score)) > SLIGHT
    touched = moved & ctx.kinds[j].ordinary(rows.X[:, j])
    return Correction(rows, touched, np.where(touched, mended, rows.score))


def _without_features(ctx: Context, complaint: Complaint, row: Row) -> Correction | None:
    """Their contributions are taken out of each score, and the mean PD is kept."""
    places = subjects.places_of(ctx, complaint.features)
    if not places or not _gives_pds(ctx):
        return None
    found = attribution(ctx)
    rows = found.rows
    whole = found.base + found.values.sum(axis=1)
    rest = whole - found.values[:, places].sum(axis=1)
    before, after = (log_odds(structure_of(ctx).link.output(sums)) for sums in (whole, rest))
    without = log_odds(rows.score) + after - before
    without += level_shift(rows.score, without, rows.weight)
    touched = np.abs(without - log_odds(rows.score)) > SLIGHT
    return Correction(rows, touched, np.where(touched, expit(without), rows.score))


def _simpler(ctx: Context, complaint: Complaint, row: Row) -> Correction | None:
    if not _gives_pds(ctx):
        return None
    ground = held_out(ctx)
    if complaint.metric in kinds.GAM:
        scores = ground.scores(gams(ctx).best_outputs())
    else:
        scores = ground.scores([card.output for card in scorecards(ctx)])
    return Correction(ground.rows, np.ones(len(scores), bool), scores)


_CORRECTIONS: list[
    tuple[frozenset[str], Callable[[Context, Complaint, Row], Correction | None]]
] = [
    (kinds.LEVEL | kinds.BY_EXPOSURE, _level),
    (kinds.SLOPE, _slope),
    (kinds.GRADE, partial(_levelling, subjects.grade)),
    (kinds.TENTH, partial(_levelling, subjects.tenth)),
    (kinds.AT_THE_CUTOFF, partial(_levelling, subjects.at_the_cutoff)),
    (kinds.SEGMENT_LEVEL, partial(_levelling, subjects.segment)),
    (kinds.SEGMENT_OTHER, partial(_touching, subjects.segment)),
    (kinds.GROUP_LEVEL, partial(_levelling, subjects.protected_group)),
    (kinds.APPROVALS, partial(_touching, subjects.protected_group)),
    (kinds.MISSING, _missing),
    (kinds.REVERSAL, _reversal),
    (kinds.LEAK | kinds.WRONG_SIGN | kinds.PROTECTED_INPUT | kinds.PROXY, _without_features),
    (kinds.GAM | kinds.SCORECARD, _simpler),
]
