"""One feature as the columns of an additive model."""

from functools import cache
from typing import NamedTuple

import numpy as np

from validator.methods.arrays import Array, quantiles
from validator.methods.columns import Kind

MOST_LEVELS = 60  # of a category, with terms of their own
STEPS = 4096  # curves are tabulated once on this many steps and looked up
POSITIONS = np.linspace(0, 1, STEPS + 1)


@cache
def spline_table(splines: int) -> Array:
    """pygam's cubic B-splines on [0, 1], rotated so that their penalty is a plain ridge.

    The penalty is the sum of the coefficients' squared second differences (Eilers and Marx, 1996).
    Column 0 is the straight line, which it leaves free; the others run from smooth to rough.
    """
    from pygam.penalties import derivative
    from pygam.utils import b_spline_basis

    basis = b_spline_basis(POSITIONS, np.array([0.0, 1.0]), splines, 3, False, False, verbose=False)
    roughness, shapes = np.linalg.eigh(derivative(splines, None).toarray())
    wiggles = basis @ shapes[:, 2:] / np.sqrt(roughness[2:])
    return np.column_stack([2 * POSITIONS - 1, wiggles]).astype(np.float32)


def step_of(position: Array) -> Array:
    return np.rint(np.clip(position, 0, 1) * STEPS).astype(np.int16)


class Placed(NamedTuple):
    """A feature's values, as every curve of it reads them."""

    step: Array  # the median's, for a value with no place in the order
    flags: Array  # a column for each value that stands alone


def _knots(ordered: Array) -> Array:
    if not len(ordered):
        return ordered
    knots = np.unique(quantiles(ordered, np.linspace(0.002, 0.998, 200)))
    if len(knots) == 1:  # a rare flag
        return np.unique(ordered[[0, -1]])
    return knots


def _positions(knots: Array, ordered: Array) -> Array:
    """Half rank, half value: heavy tails are drawn in, and thin ones keep room for a trend."""
    rank = np.searchsorted(ordered, knots) + np.searchsorted(ordered, knots, "right")
    by_rank = (rank - rank[0]) / np.ptp(rank)
    by_value = (knots - knots[0]) / np.ptp(knots)
    return (by_rank + by_value) / 2


class Term:
    """A spline over the feature's ordinary values, and a flag for each value that stands alone.

    Beyond the outer knots, at 0.2% and 99.8% of the values, the curve is flat.
    """

    def __init__(self, values: Array, kind: Kind, splines: int) -> None:
        self.kind = kind
        self.points = kind.points(values, MOST_LEVELS)
        self.has_missing = bool(np.isnan(values).any())
        ordinary = values[:0] if kind.categorical else np.sort(values[kind.ordinary(values)])
        self.knots = _knots(ordinary)
        self.splines = 0
        self.basis: Array = np.zeros((STEPS + 1, 0), np.float32)
        if len(self.knots) > 1:
            self.splines = int(np.clip(len(self.knots) + 2, 4, splines))
            self.basis = spline_table(self.splines)
            self.positions = _positions(self.knots, ordinary)
            self.median = ordinary[len(ordinary) // 2]

    def place(self, values: Array) -> Placed:
        values = np.ascontiguousarray(values)
        flags = values[:, None] == self.points
        if self.has_missing:
            flags = np.column_stack([flags, np.isnan(values)])
        if not self.splines:
            return Placed(np.zeros(len(values), np.int16), flags)
        ordinary = np.where(self.kind.ordinary(values), values, self.median)
        return Placed(step_of(np.interp(ordinary, self.knots, self.positions)), flags)

    def columns(self, placed: Placed, part: slice) -> list[Array]:
        return [self.basis.take(placed.step[part], axis=0), placed.flags[part]]

    def effect(self, placed: Placed, coefficients: Array) -> Array:
        """The columns times their coefficients, without making the columns."""
        curve, flags = np.split(coefficients, [self.basis.shape[1]])
        return (self.basis @ curve)[placed.step] + placed.flags @ flags

    def groups(self) -> list[int]:
        """Line, wiggles and flags are shrunk separately, so that a useless part drops out."""
        curve = [0] + [1] * (self.splines - 2) if self.splines else []
        return curve + [2] * (len(self.points) + self.has_missing)

    def coarse(self, placed: Placed) -> Array:
        """The few columns that enter a pair."""
        smoothest = self.basis[:, :4]
        damping = np.arange(1, smoothest.shape[1] + 1, dtype=np.float32)
        scaled = smoothest / smoothest.std(axis=0) / damping
        curves = scaled.take(placed.step, axis=0)
        return np.hstack([curves, placed.flags[:, :6]], dtype=np.float32)
