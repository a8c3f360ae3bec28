"""The ladder of additive challengers: LOESS transforms, splines, and splines with pairs.

Each rung is a generalised additive model (Hastie and Tibshirani, 1986):
link(mean outcome) = intercept + the sum of one curve a feature.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain

import numpy as np

from validator.methods import glm
from validator.methods.arrays import Array, blocks, in_threads, mean, spread
from validator.methods.columns import Kind
from validator.methods.links import Link
from validator.methods.scorers import Pairs
from validator.methods.splines import POSITIONS, Placed, Term

FIRST_PENALTY = 10.0  # where tuning starts
Placement = dict[int, Placed]  # by feature


@dataclass(frozen=True)
class Challenger:
    link: Link
    margin: Callable[[Array], Array]
    term: Callable[[int, Array], Array]  # a feature's main effect at the given values
    criterion: float  # AIC on the training rows (see `Ladder._criterion`); lower is better
    training_margin: Array

    def output(self, rows: Array) -> Array:
        return self.link.output(self.margin(rows))


class Ladder:
    """Everything here is learnt from the training rows alone."""

    def __init__(
        self, rows: Array, y: Array, weight: Array, kinds: dict[int, Kind], link: Link, splines: int
    ) -> None:
        self.rows = rows
        self.weight = weight
        self.link = link
        self.centre = 0.0
        self.unit = 1.0
        if link.scale == "identity":  # so that the penalties do not depend on the outcome's unit
            self.centre = float(mean(y, weight))
            self.unit = spread(y, weight) or 1.0
        self.y = (y - self.centre) / self.unit
        self.terms = {j: Term(rows[:, j], kind, splines) for j, kind in kinds.items()}
        self.training = self._place(rows)

    def _place(self, rows: Array) -> Placement:
        placed = in_threads(lambda j: self.terms[j].place(rows[:, j]), self.terms)
        return dict(zip(self.terms, placed, strict=True))

    def _criterion(self, link: Link, deviance: float, freedom: float) -> float:
        """Akaike's (1974) deviance + 2 freedom. A sum of squares S enters as n ln S."""
        if link.scale == "identity":
            deviance = len(self.y) * np.log(deviance + 1e-12)
        return float(deviance + 2 * freedom)

    def _challenger(
        self,
        link: Link,
        fitted: glm.Fit,
        effect: Callable[[int, Placed], Array],
        interplay: Callable[[Placement], Array | float] = lambda _: 0.0,
        extra_freedom: float = 0,
    ) -> Challenger:
        def margin(placement: Placement) -> Array:
            main_effects = sum(effect(j, placement[j]) for j in placement)
            total = fitted.coefficients[0] + interplay(placement) + main_effects
            return self.centre + self.unit * total

        def term(j: int, values: Array) -> Array:
            if j not in self.terms:
                return np.zeros(len(values))
            return self.unit * effect(j, self.terms[j].place(values))

        return Challenger(
            link=link,
            margin=lambda rows: margin(self._place(rows)),
            term=term,
            criterion=self._criterion(link, fitted.deviance, fitted.freedom + extra_freedom),
            training_margin=margin(self.training),
        )

    def loess(self) -> Challenger:
        """The first rung: probit(PD) = a + sum(b_j T_j(x_j)), or the same without the probit.

        T_j is the outcome smoothed over feature j alone, so a curve's shape takes no account of
        the other features.
        """
        link = self.link if self.link.scale == "identity" else Link("probit")
        smoothers = {}
        for j, term in self.terms.items():
            ordinary = term.kind.ordinary(self.rows[:, j])
            smoothers[j] = _smoother(term, self.training[j], ordinary, self.y, self.weight, link)
        transforms = [smooth(self.training[j]) for j, smooth in smoothers.items()]
        design = np.array([np.ones(len(self.y)), *transforms]).T
        penalties = np.append(0, np.full(len(smoothers), 0.1))
        fitted = glm.fit(design, self.y, self.weight, link, penalties)
        slopes = dict(zip(smoothers, fitted.coefficients[1:], strict=True))

        def effect(j: int, placed: Placed) -> Array:
            return slopes[j] * smoothers[j](placed)

        smoothing = sum(map(_smoother_freedom, self.terms.values()))
        return self._challenger(link, fitted, effect, extra_freedom=smoothing)

    def _pair_columns(self, pairs: Pairs) -> Callable[[Placement], list[Array]]:
        """For each pair, every product of the two features' centred coarse columns."""
        paired = {j: self.terms[j] for j in chain(*pairs)}
        centres = {j: term.coarse(self.training[j]).mean(axis=0) for j, term in paired.items()}

        def products(placement: Placement) -> list[Array]:
            coarse = {j: term.coarse(placement[j]) - centres[j] for j, term in paired.items()}
            crossed = [coarse[j][:, :, None] * coarse[k][:, None, :] for j, k in pairs]
            return [columns.reshape(len(columns), -1) for columns in crossed]

        return products

    def _design(self, added: list[Array]) -> tuple[Array, Array]:
        """The intercept, main effects and the pairs' columns, and each column's penalty group."""
        groups = [-1]  # the intercept's penalty is not tuned
        for i, term in enumerate(self.terms.values()):
            groups += [3 * i + group for group in term.groups()]
        for i, pair in enumerate(added, len(self.terms)):
            # A pair's first column, the product of two lines, is shrunk apart from the rest.
            groups += [3 * i + min(column, 1) for column in range(pair.shape[1])]
        design = np.empty((len(self.y), len(groups)), np.float32)

        def fill(part: slice) -> None:
            main = chain(*(term.columns(self.training[j], part) for j, term in self.terms.items()))
            design[part, 0] = 1
            np.concatenate([*main, *(pair[part] for pair in added)], axis=1, out=design[part, 1:])

        in_threads(fill, blocks(len(design), 1024))
        return design, np.array(groups)

    def rungs(self, pairs: Pairs) -> dict[str, Challenger]:
        """The three challengers, by name.

        "splines" has a P-spline (Eilers and Marx, 1996) for each feature, with tuned penalties.
        "pairs" adds a small tensor product for each given pair, as in Lou, Caruana, Gehrke and
        Hooker (2013), who use trees for the terms.
        """
        products = self._pair_columns(pairs)
        design, groups = self._design(products(self.training))
        ends = np.cumsum([1, *(len(term.groups()) for term in self.terms.values())])
        main = ends[-1]
        penalties = np.append(0, np.full(len(groups) - 1, FIRST_PENALTY))

        def effects(fitted: glm.Fit) -> Callable[[int, Placed], Array]:
            own = dict(zip(self.terms, np.split(fitted.coefficients, ends)[1:], strict=False))
            return lambda j, placed: self.terms[j].effect(placed, own[j])

        alone = glm.fit(
            design[:, :main], self.y, self.weight, self.link, penalties[:main], groups[:main]
        )
        found = {
            "loess": self.loess(),
            "splines": self._challenger(self.link, alone, effects(alone)),
        }
        if not pairs:
            return found | {"pairs": found["splines"]}
        # The fit goes on from where the main effects ended.
        penalties[:main] = alone.penalties
        start = np.pad(alone.coefficients, (0, len(groups) - main))
        joint = glm.fit(design, self.y, self.weight, self.link, penalties, groups, start)

        def interplay(placement: Placement) -> Array:
            return np.hstack(products(placement)) @ joint.coefficients[main:].astype(np.float32)

        return found | {"pairs": self._challenger(self.link, joint, effects(joint), interplay)}


def _smoother_freedom(term: Term) -> int:
    """Roughly what a transform has learnt from the outcomes before the GLM sees it."""
    if term.kind.categorical:
        return len(term.points) - 1
    return min(3, len(term.knots))


def _smoother(
    term: Term, placed: Placed, ordinary: Array, y: Array, weight: Array, link: Link
) -> Callable[[Placed], Array]:
    """The outcome's local mean on the link's scale, centred.

    Missing values and special codes take the median's. A level's mean is drawn towards the
    overall one by 20 rows' worth.
    """
    overall = mean(y, weight)

    def transform(rates: Array) -> Array:
        if link.scale != "identity":
            rates = np.clip(rates, overall / 20, 1 - (1 - overall) / 20)
        return link.margin(rates) - link.margin(overall)

    if term.kind.categorical:
        prior = 20 * weight.mean()
        level_totals = (weight * y) @ placed.flags + prior * overall
        effects = transform(level_totals / (weight @ placed.flags + prior))
        return lambda new: new.flags @ effects
    if not term.splines:
        return lambda new: np.zeros(len(new.step))
    knots = len(term.knots)
    nearest_knot = np.rint(np.interp(POSITIONS, term.positions, np.arange(knots))).astype(int)
    cell = nearest_knot[placed.step]
    counted = np.where(ordinary, weight, 0)
    mass = np.bincount(cell, counted, knots)
    rates = np.bincount(cell, counted * y, knots) / np.maximum(mass, 1e-300)
    ranks = np.cumsum(mass) - mass / 2
    curve = transform(loess(ranks, rates, mass))
    table = np.interp(POSITIONS, term.positions, curve)
    return lambda new: table[new.step]


def loess(x: Array, y: Array, mass: Array, span: float = 0.4) -> Array:
    """Local linear regression (Cleveland, 1979), without the robustness passes.

    At each x a line is fitted with weights mass (1 - (d / h)³)³, where d is a point's distance
    and h the least distance that takes in `span` of the mass.
    """
    offset = x - x[:, None]
    distance = np.abs(offset)
    nearest = np.argsort(distance, axis=1, kind="stable")
    enough = np.argmax(np.cumsum(mass[nearest], axis=1) >= span * mass.sum() - 1e-9, axis=1)
    point = np.arange(len(x))
    reach = distance[point, nearest[point, enough]][:, None]
    relative = (distance / np.maximum(reach, 1e-300)).clip(0, 1)
    local = mass * np.clip(1 - relative**3, 0, 1) ** 3
    local /= np.maximum(local.sum(axis=1, keepdims=True), 1e-300)
    centre = (local * offset).sum(axis=1, keepdims=True)
    variance = (local * (offset - centre) ** 2).sum(axis=1)
    slope = (local * (offset - centre)) @ y / np.where(variance > 1e-12, variance, np.inf)
    return local @ y - slope * centre[:, 0]
