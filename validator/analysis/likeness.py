"""Whether a refit is the model again, to within what resampling explains."""

from collections.abc import Callable

import numpy as np

from validator.analysis.wording import output_unit
from validator.context import Context
from validator.data.samples import Rows
from validator.formats import percent
from validator.inputs.scoring import Scoring
from validator.methods.arrays import Array, mean, spread
from validator.methods.links import Link
from validator.methods.stability import kish_rows

COMPARED_ROWS = 20_000
SLIGHT_GAP = 0.25  # in standard deviations of the model's score
SLIGHT_SHIFT = 0.15  # of the mean: in log-odds, or in standard deviations of an amount


def how_unlike(
    ctx: Context,
    rows: Rows,
    developed_on: bool,
    drawn: Array,
    refit: Scoring,
    second: Callable[[], Scoring],
) -> str | None:
    """How the refit differs from the model, or None if resampling explains it.

    `refit` was trained on the `drawn` positions of `rows`, and `second` on another such resample.
    """
    some = rows.draw(COMPARED_ROWS, ctx.rng("likeness"))
    output = refit.checked_output(some.X, "the rows that it was drawn from")
    size = kish_rows(rows.weight, rows.cluster)
    seen = np.isin(some.index, rows.index[drawn])
    if _shifted(ctx, some, output, seen, size):
        return _shift_in_words(ctx, some, output)
    link = Link(ctx.scoring.model.description.scale, 1e-4)
    own_margin = link.margin(some.score)
    margin = link.margin(output)
    gap = spread(margin - own_margin, some.weight)
    scale = spread(own_margin, some.weight)
    # Two resamples differ by twice the variance of one fit. A model of these rows differs from one
    # by half as much, and a model of other rows by one and a half times as much, or more if those
    # were fewer.
    leeway = 2 if developed_on else 4
    unexplained = gap**2 - (SLIGHT_GAP * scale) ** 2
    if unexplained <= leeway * _least_noise(ctx, some, link, size):
        return None
    second_margin = link.margin(second().checked_output(some.X, "those rows"))
    noise = spread(margin - second_margin, some.weight)
    if unexplained <= leeway * noise**2:
        return None
    return (
        f"a refit's scores differ from the model's by {percent(gap / scale)} of their spread, "
        f"and from a second refit's by {percent(noise / scale)}"
    )


def _least_noise(ctx: Context, rows: Rows, link: Link, size: float) -> float:
    """The variance between linear models on two resamples: a floor, should two refits agree."""
    if link.scale in ("probability", "identity"):
        per_row = mean((rows.y - rows.score) ** 2, rows.weight)
    else:
        variance = spread(rows.y, rows.weight) ** 2
        per_row = 1 / variance
    return float(2 * (len(ctx.features) + 1) * per_row / size)


def _shifted(ctx: Context, rows: Rows, output: Array, seen: Array, size: float) -> bool:
    """Whether the refit's mean is off the same way on rows that it has seen and on new ones.

    A flexible model has one mean on each, and either may be the model's.
    """
    deviation = spread(rows.y, rows.weight)
    if ctx.classification:
        link = Link("log-odds")
        unit = 1.0
        error_per_row = 1 / deviation
    else:
        link = Link("identity")
        unit = deviation
        error_per_row = 1.0
    shifts = []
    for part in (seen, ~seen):
        own = link.margin(mean(rows.score[part], rows.weight[part]))
        refitted = link.margin(mean(output[part], rows.weight[part]))
        shifts.append((refitted - own) / unit)
    allowed = SLIGHT_SHIFT + 4 * error_per_row / np.sqrt(size)
    return bool(min(shifts) > allowed or max(shifts) < -allowed)


def _shift_in_words(ctx: Context, rows: Rows, output: Array) -> str:
    unit = output_unit(ctx)
    own = unit.show(mean(rows.score, rows.weight))
    refitted = unit.show(mean(output, rows.weight))
    return f"the refit's mean {unit.name} is {refitted}, and the model's {own}"
