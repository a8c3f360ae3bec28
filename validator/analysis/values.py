"""The values that the features take."""

from typing import Any

import numpy as np

from validator.context import Context, shared
from validator.methods import columns
from validator.methods.arrays import Array, percentile_of

LEAST_CODE_SHARE = 0.0003  # of rows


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
    found = {j: _codes_apart(ordinary_values(ctx, j)) for j in numeric_features(ctx)}
    return {j: codes for j, codes in found.items() if codes}


def _codes_apart(values: Array) -> list[float]:
    """Heaps that lie beyond the other values: usual codes, and any that lie very far out."""
    distinct, counts = np.unique(values, return_counts=True)
    heaped = counts >= max(3, LEAST_CODE_SHARE * len(values))
    usual = np.isin(distinct, columns.USUAL_CODES)
    is_end = np.isin(np.arange(len(distinct)), [0, len(distinct) - 1])
    far = is_end & (counts >= max(10, 10 * LEAST_CODE_SHARE * len(values))) & (distinct != 0)
    rest = distinct[~(usual | far)]
    if len(rest) < 2:
        return []
    reach = np.abs(rest[[0, -1]]).max()
    below_zero = (distinct < 0) & (rest[0] >= 0)
    beyond = np.abs(distinct) > np.where(usual, 2, 5) * reach
    apart = (usual | far) & heaped & (beyond | (below_zero & (usual | (len(rest) > 20))))
    if not apart.any():
        return []
    # Once one is found, its rarer fellows count too, as 96 does beside 98.
    return distinct[apart | (usual & (beyond | below_zero))].tolist()
