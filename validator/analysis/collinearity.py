"""Variance inflation factors, of the values that the model sees."""

import numpy as np

from validator.analysis.optional import optional
from validator.analysis.scorer import route_of
from validator.analysis.values import numeric_features
from validator.context import Context
from validator.methods import columns
from validator.methods.arrays import Array


def inflation_factors(ctx: Context) -> dict[int, float]:
    """By numeric feature. Outliers and codes stay in: a few shared ones make inputs collinear."""
    seen = {j: ctx.data.X[:, j] for j in numeric_features(ctx)}
    if seen:
        seen |= optional(ctx, "the preprocessing", lambda: _preprocessed(ctx, list(seen)), []) or {}
    filled = {j: _filled(values) for j, values in seen.items() if np.isfinite(values).any()}
    varying = {j: values for j, values in filled.items() if np.ptp(values) > 0}
    if not varying or len(ctx.data.X) <= 2 * len(varying):
        return {}
    matrix = columns.correlation(np.column_stack(list(varying.values())))
    ridge = 1e-9 * np.eye(len(varying))  # gives exact copies a large finite VIF
    factors = np.diag(np.linalg.inv(matrix + ridge)).clip(1, 1e6)
    return dict(zip(varying, factors.tolist(), strict=True))


def _preprocessed(ctx: Context, features: list[int]) -> dict[int, Array]:
    """For those that the model's own steps turn into one column, or one and a flag for missing."""
    encoding = route_of(ctx).columns
    if encoding is None:
        return {}
    encoded = encoding.apply(ctx.data.X)
    found = {}
    for j in features:
        own = encoded[:, encoding.owner == j].T
        if len(own) > 1:
            own = own[[not _is_flag(column) for column in own]]
        if len(own) == 1:
            found[j] = own[0].astype(float)
    return found


def _is_flag(column: Array) -> bool:
    return bool(np.isin(column, [column.min(), column.max()]).all())


def _filled(values: Array) -> Array:
    finite = np.isfinite(values)
    return values if finite.all() else np.where(finite, values, np.median(values[finite]))
