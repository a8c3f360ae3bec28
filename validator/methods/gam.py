"""The ladder of additive challengers: LOESS transforms, splines, and splines with pairs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import chain

import numpy as np

from validator.methods import glm
from validator.methods.arrays import Array, blocks, in_threads, mean, quantiles, spread
from validator.methods.columns import Kind
from validator.methods.links import Link
from validator.methods.scorers import Pairs

FIRST_PENALTY = 10.0  # where tuning starts
STEPS = 4096  # the basis is tabulated once on this many steps and looked up


@cache
def spline_table(splines: int) -> Array:
    """pygam's cubic basis on [0, 1], rotated so that its second-difference penalty is a plain ridge.

    Column 0 is the straight line, which that penalty leaves free; the others run from smooth to rough.
    """
    from pygam.penalties import derivative
    from pygam.utils import b_spline_basis

    basis = b_spline_basis(np.linspace(0, 1, STEPS + 1), np.array([0.0, 1.0]), splines, 3, False, False, verbose=False)
    roughness, shapes = np.linalg.eigh(derivative(splines, None).toarray())
    wiggles = basis @ shapes[:, 2:] / np.sqrt(roughness[2:])
    return np.column_stack([np.linspace(-1, 1, STEPS + 1), wiggles]).astype(np.float32)


def spline_columns(position: Array, splines: int) -> Array:
    return spline_table(splines).take(np.rint(np.clip(position, 0, 1) * STEPS).astype(int), axis=0)


class Term:
    """One feature's columns: a spline over its ordinary values, and a flag for each value that stands alone."""

    def __init__(self, values: Array, kind: Kind, splines: int) -> None:
        self.kind, self.points = kind, kind.points(values, most=60)
        self.has_missing = bool(np.isnan(values).any())
        ordinary = np.sort(values[kind.ordinary(values)]) if not kind.categorical else values[:0]
        self.knots = np.unique(quantiles(ordinary, np.linspace(0.002, 0.998, 200))) if len(ordinary) else ordinary
        if len(self.knots) == 1:  # a rare flag
            self.knots = np.unique(ordinary[[0, -1]])
        self.splines = int(np.clip(len(self.knots) + 2, 4, splines)) if len(self.knots) > 1 else 0
        if self.splines:
            # Half rank, half value: heavy tails are drawn in, and thin ones keep room for a trend.
            rank = np.searchsorted(ordinary, self.knots) + np.searchsorted(ordinary, self.knots, "right")
            self.positions = sum((scale - scale[0]) / np.ptp(scale) for scale in (rank, self.knots)) / 2
            self.middle = float(self.position(ordinary[len(ordinary) // 2]))

    def position(self, values: Array) -> Array:
        return np.interp(values, self.knots, self.positions)

    def curve(self, values: Array) -> Array:
        if not self.splines:
            return np.zeros((len(values), 0), np.float32)
        return spline_columns(np.where(self.kind.ordinary(values), self.position(values), self.middle), self.splines)

    def flags(self, values: Array) -> Array:
        flags = values[:, None] == self.points
        return np.column_stack([flags, np.isnan(values)]) if self.has_missing else flags

    def columns(self, values: Array) -> Array:
        values = np.ascontiguousarray(values)
        return np.hstack([self.curve(values), self.flags(values)], dtype=np.float32)

    def groups(self) -> list[int]:
        """Line, wiggles and flags are shrunk separately, so that a useless part drops out."""
        curve = [0] + [1] * (self.splines - 2) if self.splines else []
        return curve + [2] * (len(self.points) + self.has_missing)

    def coarse(self, values: Array) -> Array:
        """The few columns that enter a pair."""
        curve = self.curve(values)[:, :4]
        if self.splines:
            curve = curve / spline_table(self.splines)[:, :4].std(axis=0) / np.arange(1, curve.shape[1] + 1)
        return np.hstack([curve, self.flags(values)[:, :6]], dtype=np.float32)


@dataclass(frozen=True)
class Challenger:
    link: Link
    margin: Callable[[Array], Array]
    term: Callable[[int, Array], Array]  # a feature's main effect at the given values
    criterion: float  # AIC on the training rows; lower is better
    training_margin: Array

    def output(self, rows: Array) -> Array:
        return self.link.output(self.margin(rows))


class Ladder:
    """Everything here is learnt from the training rows alone."""

    def __init__(self, rows: Array, y: Array, weight: Array, kinds: dict[int, Kind], link: Link, splines: int) -> None:
        self.rows, self.weight, self.link = rows, weight, link
        self.centre, self.unit = (
            (float(mean(y, weight)), spread(y, weight) or 1.0) if link.scale == "identity" else (0.0, 1.0)
        )
        self.y = (y - self.centre) / self.unit
        self.terms = {j: Term(rows[:, j], kind, splines) for j, kind in kinds.items()}

    def _criterion(self, fitted: glm.Fit, extra_freedom: float = 0) -> float:
        misfit = len(self.y) * np.log(fitted.deviance + 1e-12) if self.link.scale == "identity" else fitted.deviance
        return float(misfit + 2 * (fitted.freedom + extra_freedom))

    def loess(self) -> Challenger:
        link = self.link if self.link.scale == "identity" else Link("probit")
        smoothers = {j: _smoother(term, self.rows[:, j], self.y, self.weight, link) for j, term in self.terms.items()}

        def design(rows: Array) -> Array:
            return np.column_stack([np.ones(len(rows)), *(smooth(rows[:, j]) for j, smooth in smoothers.items())])

        training = design(self.rows)
        fitted = glm.fit(training, self.y, self.weight, link, np.append(0, np.full(len(smoothers), 0.1)))
        slopes = dict(zip(smoothers, fitted.coefficients[1:] * self.unit, strict=True))
        smoothing = sum(len(t.points) - 1 if t.kind.categorical else min(3, len(t.knots)) for t in self.terms.values())
        return Challenger(
            link,
            lambda rows: design(rows) @ fitted.coefficients * self.unit + self.centre,
            lambda j, values: slopes[j] * smoothers[j](values) if j in slopes else np.zeros(len(values)),
            self._criterion(fitted, smoothing),
            training @ fitted.coefficients * self.unit + self.centre,
        )

    def _design(self, pairs: Pairs) -> tuple[Array, list[int], Callable[[Array], list[Array]]]:
        """Main effects and then pairs; each column's penalty group; and the pairs' columns for any rows."""
        centres = {j: self.terms[j].coarse(self.rows[:, j]).mean(axis=0) for j in set(chain(*pairs))}

        def products(rows: Array) -> list[Array]:
            coarse = {j: self.terms[j].coarse(rows[:, j]) - centre for j, centre in centres.items()}
            return [(coarse[j][:, :, None] * coarse[k][:, None, :]).reshape(len(rows), -1) for j, k in pairs]

        added = products(self.rows)
        groups = [-1, *(3 * i + group for i, term in enumerate(self.terms.values()) for group in term.groups())]
        groups += [3 * i + (k > 0) for i, part in enumerate(added, len(self.terms)) for k in range(part.shape[1])]
        design = np.empty((len(self.rows), len(groups)), np.float32)

        def fill(part: slice) -> None:
            rows = self.rows[part]
            main = (term.columns(rows[:, j]) for j, term in self.terms.items())
            np.concatenate([np.ones((len(rows), 1)), *main, *(pair[part] for pair in added)], 1, out=design[part])

        in_threads(fill, blocks(len(design), 8192))
        return design, groups, products

    def rungs(self, pairs: Pairs) -> dict[str, Challenger]:
        design, groups, products = self._design(pairs)
        main = 1 + sum(len(term.groups()) for term in self.terms.values())
        penalties = np.append(0, np.full(len(groups) - 1, FIRST_PENALTY))
        fitted = glm.fit(design[:, :main], self.y, self.weight, self.link, penalties[:main], np.array(groups[:main]))
        found = {"loess": self.loess(), "splines": self._challenger(design[:, :main], fitted, None)}
        if not pairs:
            return found | {"pairs": found["splines"]}
        # The fit goes on from where the main effects ended.
        penalties[:main], start = fitted.penalties, np.pad(fitted.coefficients, (0, len(groups) - main))
        fitted = glm.fit(design, self.y, self.weight, self.link, penalties, np.array(groups), start)
        return found | {"pairs": self._challenger(design, fitted, products)}

    def _challenger(
        self, design: Array, fitted: glm.Fit, products: Callable[[Array], list[Array]] | None
    ) -> Challenger:
        beta = (fitted.coefficients * self.unit).astype(np.float32)
        ends = np.cumsum([1, *(len(term.groups()) for term in self.terms.values())])
        main = dict(zip(self.terms, np.split(beta, ends)[1:], strict=False))

        def term(j: int, values: Array) -> Array:
            return (self.terms[j].columns(values) @ main[j]).astype(float) if j in main else np.zeros(len(values))

        def margin(rows: Array) -> Array:
            interplay = np.hstack(products(rows)) @ beta[ends[-1] :] if products else 0
            return self.centre + beta[0] + interplay + sum(term(j, rows[:, j]) for j in main)

        return Challenger(self.link, margin, term, self._criterion(fitted), (design @ beta).astype(float) + self.centre)


def _smoother(term: Term, values: Array, y: Array, weight: Array, link: Link) -> Callable[[Array], Array]:
    """The outcome's local mean on the link's scale, centred. Missing values and special codes take the median's."""
    overall = mean(y, weight)

    def transform(rates: Array) -> Array:
        if link.scale != "identity":
            rates = np.clip(rates, overall / 20, 1 - (1 - overall) / 20)
        return link.margin(rates) - link.margin(overall)

    if term.kind.categorical:
        flags, prior = term.flags(values), 20 * weight.mean()
        effects = transform(((weight * y) @ flags + prior * overall) / (weight @ flags + prior))
        return lambda new: term.flags(new) @ effects
    if not term.splines:
        return lambda new: np.zeros(len(new))
    ordinary = term.kind.ordinary(values)
    cell = np.searchsorted(term.knots, values[ordinary]).clip(0, len(term.knots) - 1)
    mass, total = (np.bincount(cell, w[ordinary], len(term.knots)) for w in (weight, weight * y))
    curve = transform(loess(np.cumsum(mass) - mass / 2, total / np.maximum(mass, 1e-300), mass))
    median = np.interp(term.middle, term.positions, curve)
    return lambda new: np.where(term.kind.ordinary(new), np.interp(new, term.knots, curve), median)


def loess(x: Array, y: Array, mass: Array, span: float = 0.4) -> Array:
    """Local linear regression with tricube weights, over the nearest `span` of the mass."""
    offset = x - x[:, None]
    nearest = np.argsort(np.abs(offset), axis=1, kind="stable")
    enough = np.argmax(np.cumsum(mass[nearest], axis=1) >= span * mass.sum() - 1e-9, axis=1)
    reach = np.abs(offset[np.arange(len(x)), nearest[np.arange(len(x)), enough]])[:, None]
    local = mass * np.clip(1 - (np.abs(offset) / np.maximum(reach, 1e-300)).clip(0, 1) ** 3, 0, 1) ** 3
    local /= np.maximum(local.sum(axis=1, keepdims=True), 1e-300)
    centre = (local * offset).sum(axis=1, keepdims=True)
    variance = (local * (offset - centre) ** 2).sum(axis=1)
    slope = (local * (offset - centre)) @ y / np.where(variance > 1e-12, variance, np.inf)
    return local @ y - slope * centre[:, 0]
