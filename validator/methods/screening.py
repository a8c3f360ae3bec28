"""How well one feature alone tells two groups apart."""

import numpy as np

from validator.methods.arrays import Z95, Array, mean, members
from validator.methods.columns import Kind
from validator.methods.ranking import Estimate, Ranking
from validator.methods.stability import Bins


def binned(values: Array, kind: Kind, bands: int = 20) -> Array:
    """Every level of a category has a bin, however many there are."""
    if kind.categorical:
        return np.nan_to_num(values, nan=-1).astype(int) + 1
    bins = Bins.around_heaps(values[kind.ordinary(values)], kind.points(values), bands=bands)
    return bins.codes(values)


def best_revealed(codes: Array, group: Array, candidates: Array, weight: Array, half: Array) -> int:
    """The candidate group whose `single_feature_auc` is surest to be high.

    That is the highest AUC - 1.96 / sqrt(12 n), with n the rows of the group or of the rest,
    whichever are fewer: 1 / (12 n) is about the variance of a useless score's AUC. It works on
    counts, so groups are cheap.
    """
    size = int(codes.max()) + 1
    prior = 2 * weight.mean()
    cell = codes.astype(int) + np.where(half, size, 0)
    mass = np.bincount(cell, weight, 2 * size)
    is_member = np.repeat([1, 0], 2 * size)
    rows_of = members(group, int(group.max()) + 1)
    lower_bounds = []
    for candidate in candidates:
        at = rows_of[candidate]
        hits = np.bincount(cell[at], weight[at], 2 * size)
        misses = (mass - hits).clip(0)
        rates = (hits + prior * hits.sum() / mass.sum()) / (mass + prior)
        in_other_half = np.roll(rates, size)
        counted = Ranking(is_member, np.tile(in_other_half, 2), np.append(hits, misses))
        fewer = min(len(at), len(group) - len(at))
        lower_bounds.append(counted.auc.value - Z95 / np.sqrt(12 * fewer))
    return int(candidates[np.argmax(lower_bounds)])


def single_feature_auc(
    codes: Array, y: Array, weight: Array, half: Array, cluster: Array | None = None
) -> Estimate:
    """The AUC of each row's bin's rate in the other half of the rows, so many bins gain nothing.

    In rows, that rate is (hits + 2 overall rate) / (rows + 2). The error takes the rates as given.
    """
    score = np.empty(len(y))
    size = int(codes.max()) + 1
    for learn in (half, ~half):
        rates = learnt_rates(codes, y, weight, size, learn)
        score[~learn] = rates[codes[~learn]]
    return Ranking(y, score, weight, cluster).auc


def learnt_rates(
    codes: Array, y: Array, weight: Array, size: int, learn: Array | slice = slice(None)
) -> Array:
    """Each bin's rate among the `learn` rows, drawn toward the overall rate by two rows."""
    prior = 2 * weight.mean()
    hits = np.bincount(codes[learn], (weight * y)[learn], size)
    mass = np.bincount(codes[learn], weight[learn], size)
    return (hits + prior * mean(y, weight)) / (mass + prior)
