"""The population stability index, on bins that can be stored and used again."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from validator.methods.arrays import Array, equal_bands


@dataclass(frozen=True)
class Bins:
    """Ordered bands, then one bin for each listed value, then one for missing."""

    bounds: Array
    points: Array

    @classmethod
    def of(cls, ordinary: Array, points: Array, weight: Array | None = None, bands: int = 10) -> "Bins":
        if len(ordinary) and np.ptp(ordinary) == 0:  # a constant gets a band of its own, so that any other value shows
            return cls(np.array([np.nextafter(ordinary[0], -np.inf), ordinary[0]]), points)
        return cls(equal_bands(ordinary, bands, weight) if len(ordinary) else np.empty(0), points)

    @property
    def size(self) -> int:
        return len(self.bounds) + len(self.points) + 2

    def codes(self, values: Array) -> Array:
        values = np.ascontiguousarray(values)
        codes = np.zeros(len(values), np.int16)
        for bound in self.bounds:  # with so few bounds this beats a binary search several times over
            codes += values > bound
        for offset, point in enumerate(self.points, len(self.bounds) + 1):
            codes[values == point] = offset
        codes[np.isnan(values)] = self.size - 1
        return codes

    def totals(self, values: Array, weight: Array) -> Array:
        return np.bincount(self.codes(values), weight, self.size)


@dataclass(frozen=True)
class Shift:
    psi: float
    chance_level: float  # exceeded by 5% of samples from one population
    p_value: float


def psi(expected: Array, actual: Array, expected_rows: float, actual_rows: float) -> Shift:
    """A bin that is empty in one sample is given half a row there; one empty in both is left out."""
    used = (expected > 0) | (actual > 0)
    before, after = (
        np.where(totals > 0, totals / totals.sum(), 0.5 / rows)[used]
        for totals, rows in ((expected, expected_rows), (actual, actual_rows))
    )
    index = float((after - before) @ np.log(after / before))
    scale, freedom = 1 / expected_rows + 1 / actual_rows, max(1, used.sum() - 1)
    return Shift(index, float(scale * special.chdtri(freedom, 0.05)), float(special.chdtrc(freedom, index / scale)))


def kish_rows(weight: Array, cluster: Array | None = None) -> float:
    totals = weight if cluster is None else np.bincount(cluster, weight)
    return float(totals.sum() ** 2 / (totals @ totals))
