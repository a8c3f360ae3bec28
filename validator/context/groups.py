"""Performance within a part of the portfolio."""

from dataclasses import replace

import numpy as np
from scipy import special

from validator.context import Context, shared
from validator.inputs.samples import Rows
from validator.methods.arrays import Array
from validator.methods.backtests import calibration_line
from validator.methods.ranking import Estimate, Ranking


@shared
def _line(ctx: Context) -> tuple[float, float]:
    rows = ctx.outcomes.draw(500_000, ctx.rng("recalibration"))
    intercept, slope = calibration_line(rows.y, rows.score, rows.weight)
    return (intercept.value, slope.value) if slope.value > 0 else (0.0, 1.0)


def recalibrated(ctx: Context, rows: Rows) -> Rows:
    """PDs with the portfolio's own error in level and slope taken out, so that it is not found again in every part."""
    intercept, slope = _line(ctx)
    return replace(rows, score=special.expit(intercept + slope * special.logit(rows.score.clip(1e-6, 1 - 1e-6))))


def ar_shortfall(rows: Rows) -> Estimate:
    """The AR that these PDs would reach if they were true, less the AR that they do reach.

    A part picked by a strong feature has a narrow range of PDs, and so a low AR, under a perfect model too.
    """
    both: Array = np.repeat([1.0, 0.0], len(rows))
    promised = Ranking(
        both, np.tile(rows.score, 2), np.append(rows.weight * rows.score, rows.weight * (1 - rows.score))
    )
    return rows.ranking().ar.scaled(-1, promised.ar.value)
