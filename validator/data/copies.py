"""Rows that repeat others, as a bad join leaves them, and that are no fresh evidence."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from validator.data.samples import Sample
from validator.methods.arrays import Array

NEGLIGIBLE = 0.02  # share of rows; fewer copies than this move no interval
PROBED_ROWS = 20_000


def combined(keys: Array, *columns: Any) -> Array:
    """A hash for each row, of its key and of those columns that exist."""
    parts = [keys, *(np.asarray(column) for column in columns if column is not None)]
    table = pd.DataFrame(dict(enumerate(parts)))
    return pd.util.hash_pandas_object(table, index=False).to_numpy()


def _chance_of_a_match(distinct: Array, rows: int) -> float:
    """That a borrower equals one of so many others, were the features independent.

    `distinct` holds no row twice, so that copies do not make the features look coarse.
    """
    chance = float(rows)
    for column in distinct[:PROBED_ROWS, :50].T:
        counts = np.unique(column, return_counts=True)[1]
        chance *= float(counts @ counts / counts.sum() ** 2)
    return chance


def with_copies_marked(sample: Sample) -> Sample:
    """A copy has another row's features and outcome, where that cannot be chance."""
    if not sample.X.shape[1]:
        return sample
    repeats = pd.Series(sample.fingerprints).duplicated().to_numpy()
    if repeats.mean() < NEGLIGIBLE:
        return replace(sample, repeated_share=0.0)
    # An id shows a borrower's other dates for what they are. Without one they are no fresher.
    alike = combined(sample.fingerprints, None if sample.ids is None else sample.dates)
    distinct = ~pd.Series(sample.fingerprints[sample.kept]).duplicated().to_numpy()
    chance = _chance_of_a_match(sample.X[distinct], int((~repeats).sum()))
    if chance < (1e-4 if sample.y is None else 0.05):  # outcomes give a second test
        groups = _outside_heaps(alike)
        if not _outcomes_differ(groups, sample.y):
            return _marked(sample, groups)
    elif sample.ids is None:
        return sample  # coarse features cannot tell a copy from another borrower
    if sample.ids is None:
        return replace(sample, repeated_share=0.0)
    return _marked(sample, combined(alike, sample.ids))


def _outside_heaps(keys: Array) -> Array:
    """Fine features still match in heaps, such as applicants with no bureau record."""
    groups = pd.factorize(keys)[0]
    sizes = np.bincount(groups)
    in_heap = (sizes > max(20, 5 * np.median(sizes)))[groups]
    return np.where(in_heap, -1 - np.arange(len(groups)), groups)


def _outcomes_differ(groups: Array, y: Array | None) -> bool:
    """Borrowers who only look alike default apart from each other. Copies never do."""
    if y is None:
        return False
    first = pd.Series(y).groupby(groups).transform("first").to_numpy()
    repeats = pd.Series(groups).duplicated().to_numpy() & ~np.isnan(y)
    if not repeats.any():
        return False
    by_chance = np.mean(y[repeats] != np.random.default_rng(0).permutation(first[repeats]))
    return bool(np.mean(y[repeats] != first[repeats]) > by_chance / 4)


def _marked(sample: Sample, groups: Array) -> Sample:
    codes, distinct = pd.factorize(combined(groups, sample.y))
    repeated = 1 - len(distinct) / len(codes)
    return replace(
        sample, repeated_share=repeated, copies=codes if repeated >= NEGLIGIBLE else None
    )
