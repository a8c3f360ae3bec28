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
    return Bins.around_heaps(values[kind.ordinary(values)], kind.points(values), bands=bands).codes(
        values
    )


def best_revealed(codes: Array, group: Array, candidates: Array, weight: Array, half: Array) -> int:
    """The candidate group whose `single_feature_auc` is surest to be high. It works on counts, so groups are cheap."""
    size, prior = int(codes.max()) + 1, 2 * weight.mean()
    cell = codes.astype(int) + size * half
    mass = np.bincount(cell, weight, 2 * size)
    rows_of = members(group, int(group.max()) + 1)
    least = []
    for candidate in candidates:
        at = rows_of[candidate]
        hits = np.bincount(cell[at], weight[at], 2 * size)
        other_half = np.roll((hits + prior * hits.sum() / mass.sum()) / (mass + prior), size)
        counted = Ranking(
            np.repeat([1, 0], 2 * size),
            np.tile(other_half, 2),
            np.append(hits, (mass - hits).clip(0)),
        )
        least.append(counted.auc.value - Z95 / np.sqrt(12 * min(len(at), len(group) - len(at))))
    return int(candidates[np.argmax(least)])


def single_feature_auc(codes: Array, y: Array, weight: Array, half: Array) -> Estimate:
    """Each half of the rows is scored by its bin's rate in the other half, so many bins gain nothing."""
    score, size, prior = np.empty(len(y)), int(codes.max()) + 1, 2 * weight.mean()
    for learn in (half, ~half):
        hits, mass = (np.bincount(codes[learn], w[learn], size) for w in (weight * y, weight))
        score[~learn] = ((hits + prior * mean(y, weight)) / (mass + prior))[codes[~learn]]
    return Ranking(y, score, weight).auc
