"""One scale on which to judge the size of any model's moves."""

import numpy as np
from scipy.special import expit, logit

from validator.analysis.groups import recalibrated
from validator.analysis.scorer import scorer_of
from validator.context import Context, shared
from validator.formats import percent
from validator.methods.arrays import Array, mean, spread
from validator.methods.effects import Effect
from validator.methods.residuals import log_odds

LEAST_SPREAD = 0.1  # in log-odds, of points that rank nobody


@shared
def mean_score(ctx: Context) -> float:
    return mean(np.abs(ctx.data.score), ctx.data.everyone.weight)


@shared
def line_of_points(ctx: Context) -> tuple[float, float]:
    """The log-odds at no points, and for each point, that the outcomes imply.

    Without outcomes, the spread of the points counts as one log-odds, which is usual.
    """
    rows = ctx.data.everyone.draw(100_000, ctx.rng("line of points"))
    level, size = -3.0, 1.0
    if ctx.data.y is not None and ctx.data.outcomes.both_classes:
        implied = log_odds(recalibrated(ctx, rows).score)
        level, size = mean(implied, rows.weight), spread(implied, rows.weight)
    per_point = max(size, LEAST_SPREAD) / spread(rows.score, rows.weight)
    return level - per_point * mean(rows.score, rows.weight), per_point


def unit_of_risk(ctx: Context) -> str:
    if ctx.in_points and ctx.data.y is None:
        return "standard deviations of the points"
    return "log-odds" if ctx.classification else "times the mean prediction"


def risk_of_output(ctx: Context, output: Array) -> Array:
    """Log-odds; for a regression, the prediction over its mean, which moves much as they do."""
    if not ctx.in_points:
        return risk_of_outcome(ctx, output)
    intercept, per_point = line_of_points(ctx)
    return intercept + per_point * output


def as_level(ctx: Context, output: Array) -> Array:
    """Something of which a relative change has a meaning: points become the PDs they imply."""
    return expit(risk_of_output(ctx, output)) if ctx.in_points else output


def risk_of_outcome(ctx: Context, rate: Array) -> Array:
    """The same of a default rate or a mean outcome."""
    if not ctx.classification:
        return rate / mean_score(ctx)
    rarer = _rarer(ctx)
    if _reaches_certainty(ctx):
        return logit((rate.clip(0, 1) + rarer / 10) / (1 + rarer / 5))
    floor = max(rarer / 100, 1e-9)  # moves among PDs that are all but zero matter to nobody
    return logit(rate.clip(floor, 1 - floor))


def _rarer(ctx: Context) -> float:
    usual = as_level(ctx, ctx.data.score).mean() if ctx.in_points else mean_score(ctx)
    return float(min(usual, 1 - usual))


def _reaches_certainty(ctx: Context) -> bool:
    """One tree's vote beside none, or an isotonic step beside a PD of 0, is no vast move."""
    link = scorer_of(ctx).link
    return link.scale == "probability" or (link.scale == "log-odds" and link.floor > 1e-9)


def note_on_certainty(ctx: Context) -> list[str]:
    if not (ctx.classification and _reaches_certainty(ctx)):
        return []
    margin = percent(_rarer(ctx) / 10)
    return [f"Its PDs can be 0 or 1, so sizes in log-odds keep about {margin} away from both."]


def risk_of_margin(ctx: Context, margin: Array) -> Array:
    link = scorer_of(ctx).link
    if ctx.classification and link.scale == "log-odds" and not _reaches_certainty(ctx):
        return margin.clip(*risk_of_output(ctx, np.array([0.0, 1.0])))
    return risk_of_output(ctx, link.output(margin))


def average_curve(ctx: Context, effect: Effect) -> Array:
    return risk_of_margin(ctx, effect.pdp)
