"""Scorers for an average of exact models, each followed by a monotone step such as a calibration.

The step bends every effect, so that even a sum of terms would seem to interact. Scores are
therefore taken after it, and the model's structure before it.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from validator.methods.arrays import Array, blocks, in_threads
from validator.methods.encoding import Encoding, Grids
from validator.methods.links import Link
from validator.methods.members import Member
from validator.methods.scorers import Pairs, Reducer, Scorer
from validator.methods.trees import stretches
from validator.methods.trees.scorer import TreeScorer

CELLS_AT_ONCE = 16_000_000
CELLS_A_THREAD = 250_000
MARGIN_ROUNDING = 2e-5  # boosters add their leaves in single precision


class _Sum(Scorer):
    """A function of the sum of a function of each member's margin."""

    def __init__(self, members: list[Scorer], link: Link) -> None:
        self.members = members
        owners = [member.encoding.owner for member in members]
        self._joints = np.cumsum([len(owner) for owner in owners])[:-1]

        def encode(rows: Array) -> Array:
            return np.hstack([member.encoding.apply(rows) for member in members])

        encoding = Encoding(encode, np.concatenate(owners))
        super().__init__(self._predict, encoding, link, members[0].features)

    def _part(self, place: int, margins: Array) -> Array:
        raise NotImplementedError

    def _finish(self, total: Array) -> Array:
        return total

    def _total(self, margins: Iterable[Array]) -> Array:
        return sum((self._part(place, own) for place, own in enumerate(margins)), np.array(0.0))

    def _combine(self, margins: Iterable[Array]) -> Array:
        return self._finish(self._total(margins))

    def _predict(self, encoded: Array) -> Array:
        parts = zip(self.members, np.split(encoded, self._joints, axis=1), strict=True)
        return self._combine(member.head(own) for member, own in parts)

    def mixtures(self, row: Array, others: Array, present: Array) -> Array:
        own, theirs = np.split(row, self._joints), np.split(others, self._joints, axis=1)
        parts = zip(self.members, own, theirs, strict=True)
        return self._combine(member.mixtures(one, rest, present) for member, one, rest in parts)

    def rows_for(self, predictions_per_row: int) -> int:
        return min(member.rows_for(predictions_per_row) for member in self.members)

    def swapped(self, rows: Array, donors: Sequence[Array]) -> Array:
        return self._combine(member.swapped(rows, donors) for member in self.members)

    def sweep[T](self, rows: Array, grids: Grids, reduce: Reducer[T]) -> list[T]:
        if len(self.members) == 1:  # nothing is to be added, so no curve need be kept

            def alone(part: slice, curves: Grids) -> T:
                return reduce(part, {j: self._combine([own]) for j, own in curves.items()})

            return self.members[0].sweep(rows, grids, alone)
        points = sum(map(len, grids.values()))
        found = []
        for block in blocks(len(rows), CELLS_AT_ONCE // points):
            found += self._sweep_block(rows[block], block.start, grids, reduce)
        return found

    def _sweep_block[T](self, rows: Array, start: int, grids: Grids, reduce: Reducer[T]) -> list[T]:
        totals = {j: np.zeros((len(rows), len(grid))) for j, grid in grids.items()}
        for place, member in enumerate(self.members):

            def add(part: slice, curves: Grids, place: int = place) -> None:
                for j, own in curves.items():
                    totals[j][part] += self._part(place, own)

            member.sweep(rows, grids, add)

        def finish(part: slice) -> T:
            curves = {j: self._finish(total[part]) for j, total in totals.items()}
            return reduce(slice(start + part.start, start + part.stop), curves)

        points = sum(map(len, grids.values()))
        return in_threads(finish, blocks(len(rows), CELLS_A_THREAD // points))


class _MeanMargin(_Sum):
    """A weighted sum of margins, in which SHAP values and partial dependence add up too."""

    def __init__(self, members: list[Scorer], weights: list[float], link: Link) -> None:
        super().__init__(members, link)
        self._weights = weights
        # A probability that is turned round is 1 - p.
        turned = sum(-weight for weight in weights if weight < 0)
        self._offset = turned if link.scale == "probability" else 0.0
        self.exact_shapley = all(member.exact_shapley for member in members)
        self.cheap_pairs = all(member.cheap_pairs for member in members)
        self.is_additive = all(member.is_additive for member in members)

    def _part(self, place: int, margins: Array) -> Array:
        return self._weights[place] * margins

    def _finish(self, total: Array) -> Array:
        return total + self._offset

    def terms(self, rows: Array) -> Array:
        return self._total(member.terms(rows) for member in self.members)

    def shapley_sizes(self) -> tuple[int, int]:
        rows, background = zip(*(member.shapley_sizes() for member in self.members), strict=True)
        return min(rows), min(background)

    def shapley(self, rows: Array, background: Array, seed: int = 0) -> tuple[Array, float]:
        each = [member.shapley(rows, background, seed) for member in self.members]
        values, bases = zip(*each, strict=True)
        return self._total(values), float(self._combine(bases))

    def main_effects(self, rows: Array) -> tuple[Array, Array]:
        if not self.cheap_pairs:
            return super().main_effects(rows)
        alone, rest = zip(*(member.main_effects(rows) for member in self.members), strict=True)
        return self._total(alone), self._total(rest)

    def pair_excess(self, rows: Array, pairs: Pairs, alone: Array) -> Array:
        if not self.cheap_pairs:
            return super().pair_excess(rows, pairs, alone)
        # A member whose pairs are cheap does not read `alone`.
        return self._total(member.pair_excess(rows, pairs, alone) for member in self.members)


@dataclass(frozen=True, kw_only=True)
class _LinkBeforeStep(Link):
    """Its output is that of a borrower to whom every member gives this same margin."""

    step: str
    onward: Callable[[Array], Array]

    @property
    def unit(self) -> str:
        return f"{self.scale} before {self.step}"

    def output(self, margin: Array) -> Array:
        return self.onward(margin)


class AverageScorer(_Sum):
    def __init__(
        self,
        members: list[Scorer],
        steps: Sequence[Member],
        convert: Callable[[Array], Array],
        link: Link,
    ) -> None:
        """`convert` is monotone, and makes the PD of the average."""
        super().__init__(members, link)
        self._steps = steps
        self._convert = convert
        low, high = convert(np.array([0.25, 0.75]))
        self._signs = [step.direction * (1 if high >= low else -1) for step in steps]
        is_vote = len(steps) > 1 and all(one.knots is one.sigmoid is None for one in steps)
        self._step_name = "the vote" if is_vote else "calibration"
        routes = " and ".join(dict.fromkeys(member.route for member in members))
        many = f" for its {len(members)} models" if len(members) > 1 else ""
        self.route = f"{routes}{many}, followed by {self._step_name}"
        self._before_step = self._mean_margin()

    def _mean_margin(self) -> Scorer | None:
        scale, *others = {member.link.scale for member in self.members}
        if others:
            return None

        def onward(margin: Array) -> Array:
            if scale == "probability":
                margins = [(margin if sign > 0 else 1 - margin).clip(0, 1) for sign in self._signs]
            else:
                margins = [sign * margin for sign in self._signs]
            return self.link.output(self._combine(margins))

        weights = [sign * step.weight for sign, step in zip(self._signs, self._steps, strict=True)]
        many = f", mean of {len(weights)}" if len(weights) > 1 else ""
        link = _LinkBeforeStep(scale, step=self._step_name + many, onward=onward)
        return _MeanMargin(self.members, weights, link)

    @property
    def structure(self) -> Scorer:
        return self._before_step or self

    @property
    def in_same_order(self) -> Scorer:
        return self.structure if len(self.members) == 1 else self

    def _part(self, place: int, margins: Array) -> Array:
        step, link = self._steps[place], self.members[place].link
        if not step.reads_log_odds:
            margins = link.output(margins)
        elif link.scale != "log-odds":
            margins = Link("log-odds", step.floor).margin(link.output(margins))
        return step.weight * step.step(margins)

    def _finish(self, total: Array) -> Array:
        return self.link.margin(self._convert(total.clip(0, 1)))

    def rounding(self, rows: Array) -> Array:
        """An isotonic step can be steep enough to make much of the members' own rounding."""
        margins = np.array([member.margin(rows) for member in self.members])
        shifts = MARGIN_ROUNDING * np.array(self._signs)[:, None]
        high, low = (self.link.output(self._combine(margins + way * shifts)) for way in (1, -1))
        return high - low

    def test_points(self, row: Array, observed: Grids, whole: set[int]) -> Grids | None:
        forests = [member for member in self.members if isinstance(member, TreeScorer)]
        if len(forests) < len(self.members):
            return None
        return stretches.test_points([one.splits for one in forests], row, observed, whole)

    def turning_points(self, row: Array, observed: Grids, whole: set[int]) -> Grids:
        asked = row, observed, whole
        each = [one.test_points(*asked) or one.turning_points(*asked) for one in self.members]
        return {j: np.unique(np.concatenate([own.get(j, []) for own in each])) for j in observed}

    def proved_directions(self, row: Array, grids: Grids) -> dict[int, set[int]]:
        proved = {j: {1, -1} for j in grids}
        for member, sign in zip(self.members, self._signs, strict=True):
            own = member.proved_directions(row, grids)
            for j in grids:
                proved[j] &= {sign * direction for direction in own.get(j, ())}
        return proved
