"""Who is approved under two scores, and what the difference is worth."""

from dataclasses import dataclass

import numpy as np

from validator.methods.arrays import Array, mean
from validator.methods.backtests import mean_estimate
from validator.methods.ranking import Estimate


def approved_at_rate(score: Array, rate: float, weight: Array) -> Array:
    """Each row's chance of approval if the safest `rate` of the weight is approved.

    It is 0 or 1, but for the rows that tie at the edge, which share what is left.
    """
    _, tier = np.unique(score, return_inverse=True)
    mass = np.bincount(tier, weight)
    safer = np.cumsum(mass) - mass
    chance = (rate * mass.sum() - safer) / mass
    return chance.clip(0, 1).round(6)[tier]  # rounding drops what adding the weights left over


@dataclass(frozen=True)
class Swap:
    """Two ways to approve the same share of the rows. Each array holds a chance by row."""

    first: Array
    second: Array

    @classmethod
    def of(cls, approved: Array, other_score: Array, weight: Array) -> Swap:
        rate = mean(approved, weight)
        return cls(approved.astype(float), approved_at_rate(other_score, rate, weight))

    @property
    def only_first(self) -> Array:
        return self.first * (1 - self.second)

    @property
    def only_second(self) -> Array:
        return (1 - self.first) * self.second

    @property
    def changed(self) -> Array:
        return self.only_first + self.only_second

    def rate_change(self, y: Array, weight: Array, cluster: Array | None = None) -> Estimate:
        """The first's default rate among the approved, less the second's.

        It is (defaults swapped in - defaults swapped out) / approved. The two sets are of one size
        by design, so outcomes count from the mean of the swapped rows, and only those add error.
        """
        if not self.changed.any():
            return Estimate(0, 0)
        centred = y - mean(y, weight * self.changed)
        terms = (self.first - self.second) * centred / mean(self.first, weight)
        return mean_estimate(terms, weight, cluster)
