"""What the methods need to know of a feature."""

from dataclasses import dataclass

import numpy as np

from validator.methods.arrays import Array

_NINES = [10.0**digits - 1 for digits in range(2, 10)]
# Numbers that often stand for 'missing' and the like.
_LARGE_CODES = [*(nines - less for nines in _NINES for less in range(5)), 77, 88, 777, 888, 8888]
USUAL_CODES = [*(-code for code in _LARGE_CODES), -9, -8, -7, *_LARGE_CODES]
LEAST_CODE_SHARE = 0.0003  # of rows


@dataclass(frozen=True)
class Kind:
    categorical: bool = False
    special: tuple[float, ...] = ()

    def ordinary(self, values: Array) -> Array:
        """Which values have a place in the order: not missing, infinite or a special code."""
        present = np.isfinite(values)
        return present & ~np.isin(values, self.special) if self.special else present

    def points(self, values: Array, most: int = 30) -> Array:
        """Values that stand alone: the commonest levels, or the codes and infinities that occur."""
        if not self.categorical:
            codes = (*self.special, -np.inf, np.inf)
            return np.array([code for code in codes if (values == code).any()], float)
        levels, counts = np.unique(values[~np.isnan(values)], return_counts=True)
        return levels[np.argsort(-counts, kind="stable")[:most]]


def jitter(
    rows: Array, population: Array, kinds: list[Kind], step: float, rng: np.random.Generator
) -> Array:
    """Move each value by a normal step in percentile; a category is redrawn with that chance."""
    moved = rows.copy()
    for j, kind in enumerate(kinds):
        pool = np.sort(population[kind.ordinary(population[:, j]), j])
        at = np.flatnonzero(kind.ordinary(rows[:, j]))
        if not len(pool):
            continue
        if kind.categorical:
            at = at[rng.random(len(at)) < step]
            moved[at, j] = rng.choice(pool, len(at))
        else:
            moved[at, j] = _stepped(rows[at, j], pool, step, rng)
    return moved


def _stepped(values: Array, pool: Array, step: float, rng: np.random.Generator) -> Array:
    """A value starts anywhere within its tie, so that a discrete one may reach a neighbour."""
    low = np.searchsorted(pool, values)
    high = np.searchsorted(pool, values, "right")
    start = low + rng.random(len(values)) * (high - low)
    rank = start + rng.normal(0, step * len(pool), len(values))
    # Steps past an end turn back: stopping there would heap rows on the most extreme value.
    rank = len(pool) - np.abs(len(pool) - np.abs(rank))
    return pool[np.clip(rank, 0, len(pool) - 1).astype(int)]


def rank_correlation(rows: Array, kinds: list[Kind]) -> Array:
    """The correlation of mid-ranks (Spearman, 1904), unweighted.

    Missing values and codes take the middle rank, which draws a gappy feature's correlations
    towards zero. Categories have no ranks, and get zero.
    """
    ranks = np.zeros(rows.shape)
    for j, kind in enumerate(kinds):
        at = kind.ordinary(rows[:, j])
        if at.any() and not kind.categorical:
            _, tier, counts = np.unique(rows[at, j], return_inverse=True, return_counts=True)
            ranks[at, j] = (np.cumsum(counts) - counts / 2)[tier] / at.sum() - 0.5
    return correlation(ranks)


def correlation(columns: Array) -> Array:
    """Pearson's cov(x, y) / (sd(x) sd(y)) of each two columns; zero beside a constant one."""
    centred = columns - columns.mean(axis=0)
    length = np.linalg.norm(centred, axis=0)
    scaled = centred / np.where(length > 1e-12, length, np.inf)
    matrix = scaled.T @ scaled
    np.fill_diagonal(matrix, 1)
    return matrix


def codes_apart(values: Array) -> list[float]:
    """Heaps that lie beyond the other values: usual codes, and any that lie very far out."""
    distinct, counts = np.unique(values, return_counts=True)
    heaped = counts >= max(3, LEAST_CODE_SHARE * len(values))
    usual = np.isin(distinct, USUAL_CODES)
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
