"""The values that the features take."""

from typing import Any

import numpy as np

from validator.context import Context, shared
from validator.methods import columns
from validator.methods.arrays import Array, percentile_of


@shared
def population(ctx: Context) -> Array:
    """The rows of both samples."""
    reference = ctx.inputs.reference
    return ctx.data.X if reference is None else np.vstack([ctx.data.X, reference.X])


@shared
def _ordinary(ctx: Context) -> list[Array]:
    pairs = zip(ctx.kinds, ctx.data.X.T, strict=True)
    return [np.sort(column[kind.ordinary(column)]) for kind, column in pairs]


def ordinary_values(ctx: Context, feature: int) -> Array:
    """Sorted, and without missing values, infinities and special codes."""
    return _ordinary(ctx)[feature]


def percentile(ctx: Context, feature: int, values: Any) -> Any:
    return percentile_of(values, ordinary_values(ctx, feature))


def numeric_features(ctx: Context) -> list[int]:
    """Those that are numbers, and have an ordinary value."""
    return [
        j
        for j, kind in enumerate(ctx.kinds)
        if not kind.categorical and len(ordinary_values(ctx, j))
    ]


@shared
def correlation(ctx: Context) -> Array:
    rows = ctx.data.rows.representative(20_000, ctx.rng("correlation"))
    return columns.rank_correlation(rows, ctx.kinds)


@shared
def suspected_codes(ctx: Context) -> dict[int, list[float]]:
    """Undeclared values that look like codes for 'missing' or 'not applicable'."""
    found = {j: columns.codes_apart(ordinary_values(ctx, j)) for j in numeric_features(ctx)}
    return {j: codes for j, codes in found.items() if codes}
