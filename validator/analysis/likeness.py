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
SLIGHT_SHIFT = (
    0.15  # of the mean: in log-odds, or for a regression in standard deviations of the outcome
)


def how_unlike(
    ctx: Context,
    rows: Rows,
    developed_on: bool,
    drawn: Array,
    refit: Scoring,
    second: Callable[[], Scoring],
) -> str | None:
    """`refit` was trained on the `drawn` positions of `rows`, and `second` on another such resample."""
    some = rows.draw(COMPARED_ROWS, ctx.rng("likeness"))
    output = refit.checked_output(some.X, "the rows that it was drawn from")
    size = kish_rows(rows.weight, rows.cluster)
    if _shifted(ctx, some, output, np.isin(some.index, rows.index[drawn]), size):
        own, refitted = (
            output_unit(ctx).show(mean(score, some.weight)) for score in (some.score, output)
        )
        return f"the refit's mean {output_unit(ctx).name} is {refitted}, and the model's {own}"
    link = Link(ctx.scoring.model.description.scale, 1e-4)
    own_margin, margin = link.margin(some.score), link.margin(output)
    gap, scale = spread(margin - own_margin, some.weight), spread(own_margin, some.weight)
    # Two resamples differ by twice the variance of one fit. A model of these rows differs from one by half as much,
    # and a model of other rows by one and a half times as much, or more if those were fewer.
    leeway = 2 if developed_on else 4
    unexplained = gap**2 - (SLIGHT_GAP * scale) ** 2
    if unexplained <= leeway * _least_noise(ctx, some, link, size):
        return None
    other = second()
    noise = spread(margin - link.margin(other.checked_output(some.X, "those rows")), some.weight)
    if unexplained <= leeway * noise**2:
        return None
    return (
        f"a refit's scores differ from the model's by {percent(gap / scale)} of their spread, "
        f"and from a second refit's by {percent(noise / scale)}"
    )


def _least_noise(ctx: Context, rows: Rows, link: Link, size: float) -> float:
    """The variance between two linear models on resamples. It holds where two refits happen to agree."""
    if link.scale in ("probability", "identity"):
        per_row = mean((rows.y - rows.score) ** 2, rows.weight)
    else:
        variance = spread(rows.y, rows.weight) ** 2
        per_row = 1 / variance
    return float(2 * (len(ctx.features) + 1) * per_row / size)


def _shifted(ctx: Context, rows: Rows, output: Array, seen: Array, size: float) -> bool:
    """A flexible model has one mean on rows that it has seen and another on new ones, and either may be the model's."""
    deviation = spread(rows.y, rows.weight)
    link = Link("log-odds" if ctx.classification else "identity")
    unit = 1 if ctx.classification else deviation
    error = (1 / deviation if ctx.classification else 1) / np.sqrt(size)
    shifts = []
    for part in (seen, ~seen):
        own, refitted = (
            link.margin(mean(score[part], rows.weight[part])) for score in (rows.score, output)
        )
        shifts.append((refitted - own) / unit)
    allowed = SLIGHT_SHIFT + 4 * error
    return bool(min(shifts) > allowed or max(shifts) < -allowed)
