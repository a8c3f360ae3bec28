"""One scale on which to judge the size of any model's moves."""

import numpy as np
from scipy.special import logit

from validator.analysis.scorer import scorer_of
from validator.context import Context, shared
from validator.methods.arrays import Array, mean
from validator.methods.effects import Effect


@shared
def mean_score(ctx: Context) -> float:
    return mean(np.abs(ctx.data.score), ctx.data.everyone.weight)


def unit_of_risk(ctx: Context) -> str:
    return "log-odds" if ctx.classification else "times the mean prediction"


def risk_of_output(ctx: Context, output: Array) -> Array:
    """Log-odds; for a regression, the prediction over its mean, which moves much as they do."""
    if not ctx.classification:
        return output / mean_score(ctx)
    rarer = min(mean_score(ctx), 1 - mean_score(ctx))
    if scorer_of(ctx).link.scale == "probability":  # one tree's vote beside none is no vast step
        return logit((output.clip(0, 1) + rarer / 10) / (1 + rarer / 5))
    floor = max(rarer / 100, 1e-9)  # moves among PDs that are all but zero matter to nobody
    return logit(output.clip(floor, 1 - floor))


def risk_of_margin(ctx: Context, margin: Array) -> Array:
    link = scorer_of(ctx).link
    if ctx.classification and link.scale == "log-odds":
        return margin.clip(*risk_of_output(ctx, np.array([0.0, 1.0])))
    return risk_of_output(ctx, link.output(margin))


def average_curve(ctx: Context, effect: Effect) -> Array:
    return risk_of_margin(ctx, effect.pdp)
