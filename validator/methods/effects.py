"""Partial dependence and accumulated local effects (Apley and Zhu), read from rows' curves."""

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
    place: Array  # of each row on the grid: its level, or the first point at or above it; -1 if it has none


@dataclass(frozen=True)
class Effect:
    grid: Array
    moments: Array  # [point, point]: how much of all rows lies at each point and between neighbours
    pdp_output: Array
    pdp: Array  # margins, averaged over the rows that have a place on the grid
    ale: Array

    @property
    def mass(self) -> Array:
        return self.moments.sum(axis=1)

    def centred(self, curve: Array) -> Array:
        return curve - mean(curve, self.mass)

    def covariance(self, first: Array, second: Array) -> float:
        """Of two curves, each read off at the rows' own values."""
        return float(self.centred(first) @ self.moments @ self.centred(second))

    def size(self, curve: Array) -> float:
        return float(np.sqrt(max(0, self.covariance(curve, curve))))


def effects(scorer: Scorer, rows: Array, weight: Array, axes: dict[int, Axis]) -> dict[int, Effect]:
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
            ale = (_ordered_ale if axis.ordered else _categorical_ale)(mass, step_in, step_out)
            moments = _moments(axis, rows[:, j], weight / weight.sum())
            found[j] = Effect(axis.grid, moments, output / weight.sum(), margin / mass.sum(), ale)
    return found


def _moments(axis: Axis, values: Array, weight: Array) -> Array:
    placed, points = axis.place >= 0, len(axis.grid)
    upper, weight = axis.place[placed], weight[placed]
    if not axis.ordered:
        return np.diag(np.bincount(upper, weight, points))
    lower, back = (
        np.maximum(upper - 1, 0),
        upper - np.interp(values[placed], axis.grid, np.arange(points)),
    )
    own = np.bincount(upper, weight * (1 - back) ** 2, points) + np.bincount(
        lower, weight * back**2, points
    )
    between = np.bincount(lower, weight * back * (1 - back), points)[:-1]
    return np.diag(own) + np.diag(between, 1) + np.diag(between, -1)


def _totals(scorer: Scorer, curves: Array, weight: Array, place: Array) -> Array:
    points = curves.shape[1]
    placed, at, row = weight * (place >= 0), np.maximum(place, 0), np.arange(len(curves))
    own = curves[row, at]
    step_in, step_out = (
        own - curves[row, np.maximum(at - 1, 0)],
        curves[row, np.minimum(at + 1, points - 1)] - own,
    )
    return np.array(
        [
            np.bincount(at, placed, points),
            weight @ scorer.link.output(curves),
            placed @ curves,
            np.bincount(at, placed * step_in, points),
            np.bincount(at, placed * step_out, points),
        ]
    )


def _ordered_ale(mass: Array, step_in: Array, step_out: Array) -> Array:
    # Rows at the lowest point belong to the first interval.
    counts, steps = mass[1:].copy(), step_in[1:].copy()
    counts[0] += mass[0]
    steps[0] += step_out[0]
    ale = np.append(0, np.cumsum(np.nan_to_num(share(steps, counts))))
    return ale - mean((ale[1:] + ale[:-1]) / 2, counts)


def _categorical_ale(mass: Array, step_in: Array, step_out: Array) -> Array:
    ale = np.append(
        0, np.cumsum(np.nan_to_num(share(step_out[:-1] + step_in[1:], mass[:-1] + mass[1:])))
    )
    return ale - mean(ale, mass)


def similarity_order(place: Array, levels: int, others: Array, categorical: Array) -> Array:
    """An order of levels in which neighbours have similar borrowers: one-dimensional scaling of their distances."""
    distance = np.zeros((levels, levels))
    groups = [others[place == level] for level in range(levels)]
    for j, column in enumerate(others.T):
        present = column[np.isfinite(column)]
        if not len(present):
            continue
        points = (
            np.unique(present)[:100]
            if categorical[j]
            else np.quantile(present, np.linspace(0, 1, 100))
        )
        compare = np.equal if categorical[j] else np.less_equal
        profiles = np.array([compare(group[:, j, None], points).mean(axis=0) for group in groups])
        gaps = np.abs(profiles[:, None] - profiles[None])
        distance += gaps.sum(axis=2) / 2 if categorical[j] else gaps.max(axis=2)
    centring = np.eye(levels) - 1 / levels
    axis = np.linalg.eigh(-centring @ distance**2 @ centring)[1][:, -1]
    return np.argsort(axis * np.sign(axis[np.argmax(np.abs(axis))]), kind="stable")


def second_order_ale(
    score: Callable[[Array], Array], rows: Array, weight: Array, grids: Grids
) -> Array:
    """The pure interaction of two ordered features, at the corners of their grid's cells."""
    (j, first), (k, second) = grids.items()
    a, b = (
        np.clip(np.searchsorted(grid, rows[:, f]), 1, len(grid) - 1) for f, grid in grids.items()
    )
    difference = np.zeros(len(rows))
    for down_a, down_b in np.ndindex(2, 2):
        corner = rows.copy()
        corner[:, j], corner[:, k] = first[a - down_a], second[b - down_b]
        difference += (-1) ** (down_a + down_b) * score(corner)
    counts, steps = np.zeros((2, len(first) - 1, len(second) - 1))
    np.add.at(counts, (a - 1, b - 1), weight)
    np.add.at(steps, (a - 1, b - 1), weight * difference)
    nearest_filled = ndimage.distance_transform_edt(
        counts == 0, return_distances=False, return_indices=True
    )
    surface = np.pad(
        share(steps, counts)[tuple(nearest_filled)].cumsum(axis=0).cumsum(axis=1), ((1, 0), (1, 0))
    )

    def main_effect(surface: Array, counts: Array) -> Array:
        rise = np.diff(surface, axis=0)
        average = share((counts * (rise[:, 1:] + rise[:, :-1]) / 2).sum(axis=1), counts.sum(axis=1))
        return np.append(0, np.cumsum(np.nan_to_num(average)))

    surface = surface - main_effect(surface, counts)[:, None] - main_effect(surface.T, counts.T)
    cells = (surface[1:, 1:] + surface[1:, :-1] + surface[:-1, 1:] + surface[:-1, :-1]) / 4
    return surface - (counts * cells).sum() / counts.sum()
