"""How well one feature alone tells two groups apart."""

import numpy as np

from validator.methods.arrays import Array, mean
from validator.methods.columns import Kind
from validator.methods.ranking import Estimate, Ranking
from validator.methods.stability import Bins


def binned(values: Array, kind: Kind, bands: int = 20) -> Array:
    ordinary = values[kind.ordinary(values) & (not kind.categorical)]
    return Bins.of(ordinary, kind.points(values, most=100), bands=bands).codes(values)


def single_feature_auc(codes: Array, y: Array, weight: Array, half: Array) -> Estimate:
    """Each half of the rows is scored by its bin's rate in the other half, so many bins gain nothing."""
    score, size, prior = np.empty(len(y)), int(codes.max()) + 1, 2 * weight.mean()
    for learn in (half, ~half):
        hits, mass = (np.bincount(codes[learn], w[learn], size) for w in (weight * y, weight))
        score[~learn] = ((hits + prior * mean(y, weight)) / (mass + prior))[codes[~learn]]
    return Ranking(y, score, weight).auc
