"""Partial dependence and accumulated local effects, read from rows' curves.

Partial dependence (Friedman, 2001) is PD(z) = the mean over rows of f(z, the row's other values).
Where features are correlated, it scores borrowers that cannot exist.

Accumulated local effects (Apley and Zhu, 2020) move each row only across its own interval of the
grid. ALE(z_k) = the sum over intervals i <= k of the mean, over the rows in interval i, of
f(z_i, others) - f(z_(i-1), others), less a constant that centres it.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from validator.methods.arrays import Array, mean, share
from validator.methods.scorers import Grids, Scorer


@dataclass(frozen=True)
class Axis:
    grid: Array
    ordered: bool
    place: Array  # of each row on the grid: its level, the first point at or above it, or else -1


@dataclass(frozen=True)
class Effect:
    grid: Array
    moments: Array  # [point, point]: the share of all rows at each point and between neighbours
    pdp_output: Array
    pdp: Array  # margins, averaged over the rows that have a place on the grid
    ale: Array

    @property
    def mass(self) -> Array:
        return self.moments.sum(axis=1)

    def centred(self, curve: Array) -> Array:
        return curve - mean(curve, self.mass)

    def covariance(self, first: Array, second: Array) -> float:
        """a' M b of two centred curves: the covariance of their values at the rows' own places.

        A row between two points reads the straight line between them. One with no place on the
        grid counts as zero.
        """
        return float(self.centred(first) @ self.moments @ self.centred(second))

    def size(self, curve: Array) -> float:
        """The curve's standard deviation over the rows, in the same sense."""
        return float(np.sqrt(max(0, self.covariance(curve, curve))))


def effects(scorer: Scorer, rows: Array, weight: Array, axes: dict[int, Axis]) -> dict[int, Effect]:
    """Both curves of each feature that has a row on its grid."""

    def totals(part: slice, curves: Grids) -> Grids:
        return {
            j: _totals(scorer, curve, weight[part], axes[j].place[part])
            for j, curve in curves.items()
        }

    parts = scorer.sweep(rows, {j: axis.grid for j, axis in axes.items()}, totals)
    found = {}
    for j, axis in axes.items():
        mass, output, margin, step_in, step_out = np.sum([part[j] for part in parts], axis=0)
        if mass.sum() > 0:
            accumulate = _ordered_ale if axis.ordered else _categorical_ale
            found[j] = Effect(
                grid=axis.grid,
                moments=_moments(axis, rows[:, j], weight / weight.sum()),
                pdp_output=output / weight.sum(),
                pdp=margin / mass.sum(),
                ale=accumulate(mass, step_in, step_out),
            )
    return found


def _moments(axis: Axis, values: Array, weight: Array) -> Array:
    points = len(axis.grid)
    placed = axis.place >= 0
    upper, weight = axis.place[placed], weight[placed]
    if not axis.ordered:
        return np.diag(np.bincount(upper, weight, points))
    lower = np.maximum(upper - 1, 0)
    # How far each row lies from its upper point towards its lower one, from 0 to 1.
    back = upper - np.interp(values[placed], axis.grid, np.arange(points))
    at_upper = np.bincount(upper, weight * (1 - back) ** 2, points)
    at_lower = np.bincount(lower, weight * back**2, points)
    own = at_upper + at_lower
    between = np.bincount(lower, weight * back * (1 - back), points)[:-1]
    return np.diag(own) + np.diag(between, 1) + np.diag(between, -1)


def _totals(scorer: Scorer, curves: Array, weight: Array, place: Array) -> Array:
    """By grid point: mass, summed outputs and margins, and its rows' steps into and out of it."""
    points = curves.shape[1]
    placed = np.where(place >= 0, weight, 0)
    at = np.maximum(place, 0)
    row = np.arange(len(curves))
    own = curves[row, at]
    step_in = own - curves[row, np.maximum(at - 1, 0)]
    step_out = curves[row, np.minimum(at + 1, points - 1)] - own
    return np.array(
        [
            np.bincount(at, placed, points),
            weight @ scorer.link.output(curves),
            placed @ curves,
            np.bincount(at, placed * step_in, points),
            np.bincount(at, placed * step_out, points),
        ]
    )


def _accumulated(steps: Array, mass: Array) -> Array:
    """The running sum of mean steps, from zero. An empty interval adds nothing."""
    return np.append(0, np.cumsum(np.nan_to_num(share(steps, mass))))


def _ordered_ale(mass: Array, step_in: Array, step_out: Array) -> Array:
    # Rows at the lowest point belong to the first interval.
    counts, steps = mass[1:].copy(), step_in[1:].copy()
    counts[0] += mass[0]
    steps[0] += step_out[0]
    ale = _accumulated(steps, counts)
    return ale - mean((ale[1:] + ale[:-1]) / 2, counts)


def _categorical_ale(mass: Array, step_in: Array, step_out: Array) -> Array:
    """The step between two levels is averaged over the rows of both."""
    ale = _accumulated(step_out[:-1] + step_in[1:], mass[:-1] + mass[1:])
    return ale - mean(ale, mass)


def similarity_order(place: Array, levels: int, others: Array, categorical: Array) -> Array:
    """An order of levels in which neighbours have similar borrowers (Apley and Zhu, 2020).

    Two levels' distance is summed over the other features: the Kolmogorov-Smirnov distance for a
    number, and half the summed gaps in shares for a category. The order is that on the first axis
    of classical multidimensional scaling.
    """
    distance = np.zeros((levels, levels))
    groups = [others[place == level] for level in range(levels)]
    for j, column in enumerate(others.T):
        present = column[np.isfinite(column)]
        if len(present):
            distance += _distances([group[:, j] for group in groups], present, categorical[j])
    centring = np.eye(levels) - 1 / levels
    axis = np.linalg.eigh(-centring @ distance**2 @ centring)[1][:, -1]
    sign = np.sign(axis[np.argmax(np.abs(axis))])  # an eigenvector's own is arbitrary
    return np.argsort(axis * sign, kind="stable")


def _distances(groups: list[Array], present: Array, categorical: bool) -> Array:
    """Between each two groups' distributions of one feature, compared at up to 100 points."""
    if categorical:
        levels = np.unique(present)[:100]
        shares = np.array([(group[:, None] == levels).mean(axis=0) for group in groups])
        return np.abs(shares[:, None] - shares[None]).sum(axis=2) / 2
    points = np.quantile(present, np.linspace(0, 1, 100))
    below = np.array([(group[:, None] <= points).mean(axis=0) for group in groups])
    return np.abs(below[:, None] - below[None]).max(axis=2)


def second_order_ale(
    score: Callable[[Array], Array], rows: Array, weight: Array, grids: Grids
) -> Array:
    """The pure interaction of two ordered features, at the corners of their grid's cells.

    Each cell takes its rows' mean of f(high, high) - f(high, low) - f(low, high) + f(low, low).
    These are accumulated along both axes, and the two main effects and the mean are taken off
    (Apley and Zhu, 2020). An empty cell copies the nearest filled one, so it is no evidence.
    """
    (j, first), (k, second) = grids.items()
    a = np.clip(np.searchsorted(first, rows[:, j]), 1, len(first) - 1)
    b = np.clip(np.searchsorted(second, rows[:, k]), 1, len(second) - 1)
    difference = np.zeros(len(rows))
    for down_a, down_b in np.ndindex(2, 2):
        corner = rows.copy()
        corner[:, j] = first[a - down_a]
        corner[:, k] = second[b - down_b]
        difference += (-1) ** (down_a + down_b) * score(corner)
    counts, steps = np.zeros((2, len(first) - 1, len(second) - 1))
    np.add.at(counts, (a - 1, b - 1), weight)
    np.add.at(steps, (a - 1, b - 1), weight * difference)
    nearest_filled = ndimage.distance_transform_edt(
        counts == 0, return_distances=False, return_indices=True
    )
    mean_steps = share(steps, counts)[tuple(nearest_filled)]
    surface = np.pad(mean_steps.cumsum(axis=0).cumsum(axis=1), ((1, 0), (1, 0)))
    surface = surface - _main_effect(surface, counts)[:, None] - _main_effect(surface.T, counts.T)
    cells = (surface[1:, 1:] + surface[1:, :-1] + surface[:-1, 1:] + surface[:-1, :-1]) / 4
    return surface - (counts * cells).sum() / counts.sum()


def _main_effect(surface: Array, counts: Array) -> Array:
    """The surface's own first-order ALE, along its first axis."""
    rise = np.diff(surface, axis=0)
    steps = (counts * (rise[:, 1:] + rise[:, :-1]) / 2).sum(axis=1)
    return _accumulated(steps, counts.sum(axis=1))
