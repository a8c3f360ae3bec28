"""Which of a feature's values could name a borrower, and so stay out of the output."""

import numpy as np
import pandas as pd

from validator import limits
from validator.inputs.features import Feature
from validator.inputs.samples import Rows
from validator.methods.arrays import Array, quantiles

MANY_LEVELS = 100
COMMON_LEVEL = 0.01  # share of a sample's rows


def conceal(feature: Feature, column: int, samples: list[Rows], is_id: bool) -> None:
    """`samples` begins with the validation rows."""
    values = samples[0].X[:, column]
    if is_id:
        feature.secret = True
    elif feature.categorical:
        feature.hidden_levels = _personal_levels(feature, column, samples)
    elif _nearly_unique_whole_numbers(values := values[feature.kind.ordinary(values)], samples[0].borrowers):
        distinct = np.unique(values)
        feature.secret = bool(np.median(np.diff(distinct)) <= 1)  # rounding would only give another borrower's number
        feature.step = rounding_step(distinct)


def _personal_levels(feature: Feature, column: int, samples: list[Rows]) -> set[int]:
    """In a column of very many levels, or of nearly one for each borrower, all but the common levels."""
    levels = len(feature.levels)
    if levels <= min(MANY_LEVELS, max(rows.borrowers for rows in samples) / 3):
        return set()
    common = np.zeros(levels, bool)
    for rows in samples:
        present = ~np.isnan(rows.X[:, column])
        codes = rows.X[present, column].astype(int)
        holders = borrowers_by_code(codes, None if rows.cluster is None else rows.cluster[present], levels)
        frequent = np.bincount(codes, minlength=levels) >= COMMON_LEVEL * len(rows)
        common |= (holders >= limits.SMALLEST_GROUP) & (frequent | (levels <= MANY_LEVELS))
    return set(np.flatnonzero(~common).tolist())


def borrowers_by_code(codes: Array, cluster: Array | None, size: int) -> Array:
    if cluster is not None:
        codes = pd.unique(cluster.astype(np.int64) * size + codes) % size
    return np.bincount(codes, minlength=size)


def _nearly_unique_whole_numbers(values: Array, borrowers: int) -> bool:
    if len(values) < 20 or (values % 1).any():
        return False
    return len(pd.unique(values)) >= max(20, 0.95 * min(len(values), borrowers))


def rounding_step(values: Array) -> float:
    """A power of ten that is small beside the values' spread. An account number rounded to it is nobody's."""
    low, high = quantiles(values, [0.25, 0.75])
    return float(10 ** np.floor(np.log10(max((high - low) / 20, 10))))
