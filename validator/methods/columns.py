"""What the methods need to know of a feature."""

from dataclasses import dataclass

import numpy as np

from validator.methods.arrays import Array

_NINES = [10.0**digits - 1 for digits in range(2, 10)]
USUAL_CODES = [
    *(-value for value in _NINES),
    -998,
    -997,
    -98,
    -97,
    -9,
    -8,
    -7,
    *_NINES,
]  # for 'missing' and the like


@dataclass(frozen=True)
class Kind:
    categorical: bool = False
    special: tuple[float, ...] = ()

    def ordinary(self, values: Array) -> Array:
        """Which values have a place in the feature's order: not missing, infinite or a special code."""
        present = np.isfinite(values)
        return present & ~np.isin(values, self.special) if self.special else present

    def points(self, values: Array, most: int = 30) -> Array:
        """Values that stand alone: a category's commonest levels, or the special codes and infinities that occur."""
        if not self.categorical:
            return np.array(
                [code for code in (*self.special, -np.inf, np.inf) if (values == code).any()], float
            )
        levels, counts = np.unique(values[~np.isnan(values)], return_counts=True)
        return levels[np.argsort(-counts, kind="stable")[:most]]


def jitter(
    rows: Array, population: Array, kinds: list[Kind], step: float, rng: np.random.Generator
) -> Array:
    """Move each value by a normal step in percentile; a category is redrawn with that chance.

    A tied value starts anywhere within its tie, so a discrete feature has a small chance of reaching a neighbour.
    """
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
            low, high = (
                np.searchsorted(pool, rows[at, j]),
                np.searchsorted(pool, rows[at, j], "right"),
            )
            rank = (
                low + rng.random(len(at)) * (high - low) + rng.normal(0, step * len(pool), len(at))
            )
            # Steps past an end turn back: stopping there would heap rows on the most extreme value.
            rank = len(pool) - np.abs(len(pool) - np.abs(rank))
            moved[at, j] = pool[np.clip(rank, 0, len(pool) - 1).astype(int)]
    return moved


def rank_correlation(rows: Array, kinds: list[Kind]) -> Array:
    """Spearman's correlation. Missing values take the middle rank; categories have none."""
    ranks = np.zeros(rows.shape)
    for j, kind in enumerate(kinds):
        at = kind.ordinary(rows[:, j])
        if at.any() and not kind.categorical:
            _, tier, counts = np.unique(rows[at, j], return_inverse=True, return_counts=True)
            ranks[at, j] = (np.cumsum(counts) - counts / 2)[tier] / at.sum() - 0.5
    return correlation(ranks)


def correlation(columns: Array) -> Array:
    """Pearson's correlation, with zero for a constant column."""
    centred = columns - columns.mean(axis=0)
    length = np.linalg.norm(centred, axis=0)
    scaled = centred / np.where(length > 1e-12, length, np.inf)
    matrix = scaled.T @ scaled
    np.fill_diagonal(matrix, 1)
    return matrix
