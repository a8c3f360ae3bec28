"""The population stability index, on bins that can be stored and used again."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from validator.methods.arrays import Array, by_cluster, equal_bands

FEW_VALUES = 20
HEAP = 0.1  # share of rows at one value


@dataclass(frozen=True)
class Bins:
    """Ordered bands, then one bin for each listed value, then one for missing."""

    bounds: Array
    points: Array

    @classmethod
    def of(
        cls, ordinary: Array, points: Array, weight: Array | None = None, bands: int = 10
    ) -> Bins:
        if not len(ordinary):
            return cls(np.empty(0), points)
        if np.ptp(ordinary) == 0:  # a constant gets its own band, so that any other value shows
            return cls(np.array([np.nextafter(ordinary[0], -np.inf), ordinary[0]]), points)
        return cls(equal_bands(ordinary, bands, weight), points)

    @classmethod
    def around_heaps(
        cls, ordinary: Array, points: Array, weight: Array | None = None, bands: int = 10
    ) -> Bins:
        """The same, with no band that holds a heap and any other value of this sample."""
        distinct, heaps = _heaps(ordinary)
        bounds = cls.of(ordinary, points, weight, bands).bounds
        if len(distinct) < 2:
            return cls(bounds, points)
        ends = np.concatenate([heaps - 1, heaps])
        inner_ends = ends[(ends >= 0) & (ends < len(distinct) - 1)]
        return cls(np.union1d(bounds, distinct[inner_ends]), points)

    @classmethod
    def for_comparing(
        cls,
        ordinary: Array,
        points: Array,
        weight: Array | None,
        few: int = FEW_VALUES,
        slack: float = 0.05,
        rounded: Callable[[Array], Array] = np.asarray,
    ) -> Bins:
        """A heap gets a narrow band, so that a new value beside it shows, and rounding does not.

        The band reaches `slack` of the way to the nearest other value. `rounded` acts on the
        other bounds.
        """
        distinct, heaps = _heaps(ordinary, few)
        if not len(distinct):
            return cls(np.empty(0), points)
        gaps = np.diff(distinct, prepend=-np.inf, append=np.inf)
        nearest = np.minimum(gaps[:-1], gaps[1:])[heaps]
        heaped = distinct[heaps]
        reach = np.where(np.isfinite(nearest), slack * nearest, 1e-6 * np.abs(heaped) + 1e-12)
        bounds = [heaped - reach, heaped + reach]
        if len(heaps) < len(distinct):
            bounds.append(rounded(np.setdiff1d(equal_bands(ordinary, 10, weight), heaped)))
            # Values as far again beyond the range, as after a change of unit, must not hide in
            # the outer tenths.
            bounds.append(rounded(distinct[[0, -1]] + np.ptp(distinct) * np.array([-1, 1])))
        return cls(np.unique(np.concatenate(bounds)), points)

    @property
    def size(self) -> int:
        return len(self.bounds) + len(self.points) + 2

    def codes(self, values: Array) -> Array:
        values = np.ascontiguousarray(values)
        codes = np.zeros(len(values), np.int16)
        # With so few bounds this beats a binary search several times over.
        for bound in self.bounds:
            codes += values > bound
        for offset, point in enumerate(self.points, len(self.bounds) + 1):
            codes[values == point] = offset
        codes[np.isnan(values)] = self.size - 1
        return codes

    def totals(self, values: Array, weight: Array) -> Array:
        return np.bincount(self.codes(values), weight, self.size)


def _heaps(values: Array, few: int = FEW_VALUES) -> tuple[Array, Array]:
    """The distinct values, and the places of those that stand alone: all, if they are few."""
    distinct, counts = np.unique(values, return_counts=True)
    return distinct, np.flatnonzero((counts >= HEAP * len(values)) | (len(distinct) <= few))


def pool_rare_levels(expected: Array, actual: Array, rows: float) -> tuple[Array, Array, float]:
    """Shares by level with the rare levels added up last, and the part that those hold.

    A level is rare by its share of both samples, so that one which has grown keeps its bin, and
    the choice of bins favours no difference. `rows` is the size of the smaller sample.
    """
    average = (expected + actual) / 2
    own = (average * rows >= 15) | (average >= 0.025) | ((average > 0).sum() <= 30)
    pooled = [np.append(shares[own], shares[~own].sum()) for shares in (expected, actual)]
    return pooled[0], pooled[1], float(average[~own].sum())


@dataclass(frozen=True)
class Shift:
    psi: float
    chance_level: float  # exceeded by 5% of samples from one population
    p_value: float


def psi(expected: Array, actual: Array, expected_rows: float, actual_rows: float) -> Shift:
    """PSI = sum((a - e) ln(a / e)), over the bins' actual and expected shares.

    For samples of n and m rows from one population, it is about (1/n + 1/m) times a chi-squared
    variable with one degree of freedom fewer than the bins (Yurdakul, 2018). That gives the
    chance level and the p-value. The customary limit of 0.1 ignores n and m, and small samples
    often exceed it by chance.

    A bin that is empty in one sample is given half a row there; one empty in both is left out.
    """
    used = (expected > 0) | (actual > 0)
    before = _shares(expected, expected_rows)[used]
    after = _shares(actual, actual_rows)[used]
    index = float((after - before) @ np.log(after / before))
    scale = 1 / expected_rows + 1 / actual_rows
    freedom = max(1, used.sum() - 1)
    return Shift(
        psi=index,
        chance_level=float(scale * special.chdtri(freedom, 0.05)),
        p_value=float(special.chdtrc(freedom, index / scale)),
    )


def _shares(totals: Array, rows: float) -> Array:
    return np.where(totals > 0, totals / totals.sum(), 0.5 / rows)


def kish_rows(weight: Array, cluster: Array | None = None) -> float:
    """The effective sample size, sum(w)² / sum(w²) (Kish, 1965).

    A cluster counts as one row with its rows' total weight, as if they were all alike.
    """
    totals = by_cluster(weight, cluster)
    return float(totals.sum() ** 2 / (totals @ totals))
