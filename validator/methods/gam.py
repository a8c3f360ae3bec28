"""The ladder of additive challengers: LOESS transforms, splines, and splines with pairs."""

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
    criterion: float  # AIC on the training rows; lower is better
    training_margin: Array

    def output(self, rows: Array) -> Array:
        return self.link.output(self.margin(rows))


class Ladder:
    """Everything here is learnt from the training rows alone."""

    def __init__(
        self, rows: Array, y: Array, weight: Array, kinds: dict[int, Kind], link: Link, splines: int
    ) -> None:
        self.rows, self.weight, self.link = rows, weight, link
        self.centre, self.unit = (
            (float(mean(y, weight)), spread(y, weight) or 1.0)
            if link.scale == "identity"
            else (0.0, 1.0)
        )
        self.y = (y - self.centre) / self.unit
        self.terms = {j: Term(rows[:, j], kind, splines) for j, kind in kinds.items()}
        self.training = self._place(rows)

    def _place(self, rows: Array) -> Placement:
        return dict(
            zip(
                self.terms,
                in_threads(lambda j: self.terms[j].place(rows[:, j]), self.terms),
                strict=True,
            )
        )

    def _challenger(
        self,
        link: Link,
        fitted: glm.Fit,
        effect: Callable[[int, Placed], Array],
        interplay: Callable[[Placement], Array | float] = lambda _: 0.0,
        extra_freedom: float = 0,
    ) -> Challenger:
        def margin(placement: Placement) -> Array:
            total = (
                fitted.coefficients[0]
                + interplay(placement)
                + sum(effect(j, placement[j]) for j in placement)
            )
            return self.centre + self.unit * total

        def term(j: int, values: Array) -> Array:
            return (
                self.unit * effect(j, self.terms[j].place(values))
                if j in self.terms
                else np.zeros(len(values))
            )

        misfit = (
            len(self.y) * np.log(fitted.deviance + 1e-12)
            if link.scale == "identity"
            else fitted.deviance
        )
        criterion = float(misfit + 2 * (fitted.freedom + extra_freedom))
        return Challenger(
            link, lambda rows: margin(self._place(rows)), term, criterion, margin(self.training)
        )

    def loess(self) -> Challenger:
        link = self.link if self.link.scale == "identity" else Link("probit")
        smoothers = {
            j: _smoother(
                term,
                self.training[j],
                term.kind.ordinary(self.rows[:, j]),
                self.y,
                self.weight,
                link,
            )
            for j, term in self.terms.items()
        }
        design = np.array(
            [np.ones(len(self.y)), *(smooth(self.training[j]) for j, smooth in smoothers.items())]
        ).T
        fitted = glm.fit(
            design, self.y, self.weight, link, np.append(0, np.full(len(smoothers), 0.1))
        )
        slopes = dict(zip(smoothers, fitted.coefficients[1:], strict=True))
        smoothing = sum(
            len(t.points) - 1 if t.kind.categorical else min(3, len(t.knots))
            for t in self.terms.values()
        )
        return self._challenger(
            link,
            fitted,
            lambda j, placed: slopes[j] * smoothers[j](placed),
            extra_freedom=smoothing,
        )

    def _pair_columns(self, pairs: Pairs) -> Callable[[Placement], list[Array]]:
        centres = {
            j: self.terms[j].coarse(self.training[j]).mean(axis=0) for j in set(chain(*pairs))
        }

        def products(placement: Placement) -> list[Array]:
            coarse = {
                j: self.terms[j].coarse(placement[j]) - centre for j, centre in centres.items()
            }
            return [
                (coarse[j][:, :, None] * coarse[k][:, None, :]).reshape(len(coarse[j]), -1)
                for j, k in pairs
            ]

        return products

    def _design(self, added: list[Array]) -> tuple[Array, Array]:
        """The intercept, main effects and the pairs' columns, and each column's penalty group."""
        groups = [
            -1,
            *(
                3 * i + group
                for i, term in enumerate(self.terms.values())
                for group in term.groups()
            ),
        ]
        groups += [
            3 * i + (k > 0)
            for i, pair in enumerate(added, len(self.terms))
            for k in range(pair.shape[1])
        ]
        design = np.empty((len(self.y), len(groups)), np.float32)

        def fill(part: slice) -> None:
            main = chain(*(term.columns(self.training[j], part) for j, term in self.terms.items()))
            design[part, 0] = 1
            np.concatenate([*main, *(pair[part] for pair in added)], axis=1, out=design[part, 1:])

        in_threads(fill, blocks(len(design), 1024))
        return design, np.array(groups)

    def rungs(self, pairs: Pairs) -> dict[str, Challenger]:
        products = self._pair_columns(pairs)
        design, groups = self._design(products(self.training))
        ends = np.cumsum([1, *(len(term.groups()) for term in self.terms.values())])
        main, penalties = ends[-1], np.append(0, np.full(len(groups) - 1, FIRST_PENALTY))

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
        penalties[:main], start = (
            alone.penalties,
            np.pad(alone.coefficients, (0, len(groups) - main)),
        )
        joint = glm.fit(design, self.y, self.weight, self.link, penalties, groups, start)

        def interplay(placement: Placement) -> Array:
            return np.hstack(products(placement)) @ joint.coefficients[main:].astype(np.float32)

        return found | {"pairs": self._challenger(self.link, joint, effects(joint), interplay)}


def _smoother(
    term: Term, placed: Placed, ordinary: Array, y: Array, weight: Array, link: Link
) -> Callable[[Placed], Array]:
    """The outcome's local mean on the link's scale, centred. Missing values and special codes take the median's."""
    overall = mean(y, weight)

    def transform(rates: Array) -> Array:
        if link.scale != "identity":
            rates = np.clip(rates, overall / 20, 1 - (1 - overall) / 20)
        return link.margin(rates) - link.margin(overall)

    if term.kind.categorical:
        prior = 20 * weight.mean()
        effects = transform(
            ((weight * y) @ placed.flags + prior * overall) / (weight @ placed.flags + prior)
        )
        return lambda new: new.flags @ effects
    if not term.splines:
        return lambda new: np.zeros(len(new.step))
    nearest_knot = np.rint(np.interp(POSITIONS, term.positions, np.arange(len(term.knots)))).astype(
        int
    )
    cell, counted = nearest_knot[placed.step], weight * ordinary
    mass, total = (np.bincount(cell, amount, len(term.knots)) for amount in (counted, counted * y))
    curve = transform(loess(np.cumsum(mass) - mass / 2, total / np.maximum(mass, 1e-300), mass))
    table = np.interp(POSITIONS, term.positions, curve)
    return lambda new: table[new.step]


def loess(x: Array, y: Array, mass: Array, span: float = 0.4) -> Array:
    """Local linear regression with tricube weights, over the nearest `span` of the mass."""
    offset = x - x[:, None]
    nearest = np.argsort(np.abs(offset), axis=1, kind="stable")
    enough = np.argmax(np.cumsum(mass[nearest], axis=1) >= span * mass.sum() - 1e-9, axis=1)
    reach = np.abs(offset[np.arange(len(x)), nearest[np.arange(len(x)), enough]])[:, None]
    local = (
        mass * np.clip(1 - (np.abs(offset) / np.maximum(reach, 1e-300)).clip(0, 1) ** 3, 0, 1) ** 3
    )
    local /= np.maximum(local.sum(axis=1, keepdims=True), 1e-300)
    centre = (local * offset).sum(axis=1, keepdims=True)
    variance = (local * (offset - centre) ** 2).sum(axis=1)
    slope = (local * (offset - centre)) @ y / np.where(variance > 1e-12, variance, np.inf)
    return local @ y - slope * centre[:, 0]
