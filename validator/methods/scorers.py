"""The primitive under most checks: each row's score when some of its features take other values.

Rows are float matrices with one column a feature; categories are codes and missing is NaN.
Scores are margins: values on the scale on which the model adds up.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from validator.methods.arrays import Array, blocks, share
from validator.methods.encoding import Encoding, Grids
from validator.methods.links import Link
from validator.methods.shapley import sampled_shapley

type Reducer[T] = Callable[[slice, Grids], T]
Pairs = list[tuple[int, int]]

CELLS_PER_CALL = 4_000_000
PREDICTIONS_PER_TASK = 1_000_000


@dataclass(frozen=True, eq=False)
class Unscored:
    """One call in which the model gave some altered rows no finite score."""

    rows: int


class Scorer:
    """The generic route: altered rows are stacked into few calls to the model.

    An altered row may get no finite score, as where a function takes the logarithm of a
    difference. Such rows are counted in `unscored`. A curve bridges them, and an average leaves
    them out; elsewhere they take `usual_margin`.
    """

    route = "batched calls to the model"
    exact_shapley = False
    row_limit = 5_000
    cheap_pairs = False
    is_additive = False  # the margin is a sum of one term for each feature

    def __init__(
        self, head: Callable[[Array], Array], encoding: Encoding, link: Link, features: int
    ) -> None:
        self._call = head
        self.encoding = encoding
        self.link = link
        self.features = features
        self.unscored: list[Unscored] = []
        self.usual_margin = 0.0
        self.rows_per_call = max(1, CELLS_PER_CALL // len(encoding.owner))
        self.budget = int(PREDICTIONS_PER_TASK * min(1, 100 / len(encoding.owner)))

    @property
    def structure(self) -> Scorer:
        """The scorer before any last monotone step, on which SHAP and interactions are taken."""
        return self

    @property
    def in_same_order(self) -> Scorer:
        """One with the same outputs, whose margins rise with them and may be quicker to get."""
        return self

    def terms(self, rows: Array) -> Array:
        """As [row, feature], where the scorer `is_additive`."""
        raise NotImplementedError

    def rounding(self, rows: Array) -> Array | float:
        """How much further than usual the output may lie from the model's own."""
        return 0.0

    def rows_for(self, predictions_per_row: int) -> int:
        """Sample sizes follow from counts, never from the clock, so that a run can be repeated."""
        return int(np.clip(self.budget // max(1, predictions_per_row), 100, self.row_limit))

    def shapley_sizes(self) -> tuple[int, int]:
        """Rows to explain, and rows of background."""
        background = 24
        rows = self.budget // (background * self._coalitions())
        return int(np.clip(rows, 30, 300)), background

    def interaction_sizes(self, available: int) -> tuple[int, int]:
        """Rows for H, and donors for each; none where every row can be crossed with every other."""
        if self.cheap_pairs:
            return 5_000, 0
        if available**2 * (self.features + 28) <= self.budget:
            return available, 0
        mixtures = int(np.clip(self.budget / (2 * self.features + 29), 1200, 20_000))
        donors = int(np.clip(mixtures // available, 4, 32))
        return mixtures // 4, donors

    def _coalitions(self) -> int:
        return 4 * self.features + 32

    def _margin_or_nan(self, encoded: Array) -> Array:
        margin = self._call(encoded)
        finite = np.isfinite(margin)
        if finite.all():
            return margin
        self.unscored.append(Unscored(int((~finite).sum())))
        return np.where(finite, margin, np.nan)

    def head(self, encoded: Array) -> Array:
        """The margins of rows that are already encoded, in one call."""
        return _or_else(self._margin_or_nan(encoded), self.usual_margin)

    def _head_in_blocks(self, encoded: Array) -> Array:
        parts = blocks(len(encoded), self.rows_per_call)
        return np.concatenate([self.head(encoded[part]) for part in parts])

    def margin(self, rows: Array) -> Array:
        parts = blocks(len(rows), self.rows_per_call)
        return np.concatenate([self.head(self.encoding.apply(rows[part])) for part in parts])

    def output(self, rows: Array) -> Array:
        return self.link.output(self.margin(rows))

    def _crossed(self, encoded: Array, owned: Array, values: Array) -> Array:
        """Every row with every line of values in the owned columns."""
        scores = []
        for part in blocks(len(encoded), self.rows_per_call // len(values)):
            stacked = np.repeat(encoded[part, None, :], len(values), axis=1)
            stacked[:, :, owned] = values
            margins = self._margin_or_nan(stacked.reshape(-1, encoded.shape[1]))
            curves = margins.reshape(-1, len(values))
            scores.append(_or_else(_bridged(curves), self.usual_margin))
        return np.concatenate(scores)

    def sweep[T](self, rows: Array, grids: Grids, reduce: Reducer[T]) -> list[T]:
        """Each row's curve over each feature's grid, handed to `reduce` in blocks of rows."""
        encoded = self.encoding.apply(rows)
        lines = self.encoding.of_grids(rows[0], grids)
        curves = {}
        for feature, grid in grids.items():
            owned = self.encoding.owner == feature
            # Rows that differ only in this feature have one curve.
            distinct, back = _distinct(np.where(owned, 0, encoded))
            curves[feature] = self._crossed(distinct, owned, lines[: len(grid), owned])[back]
        return [reduce(slice(0, len(rows)), curves)]

    def curves(self, rows: Array, grids: Grids) -> Grids:
        """By feature: the margins as [row, grid point]."""
        parts = self.sweep(rows, grids, lambda _, curves: curves)
        return {feature: np.concatenate([part[feature] for part in parts]) for feature in grids}

    def swapped(self, rows: Array, donors: Sequence[Array]) -> Array:
        """Entry [d, i, j] is row i's score with feature j taken from row i of donor matrix d."""
        encoded = self.encoding.apply(rows)
        owner = self.encoding.owner
        unchanged = self._head_in_blocks(encoded)
        scores = np.tile(unchanged[None, :, None], (len(donors), 1, self.features))
        for d, donor in enumerate(map(self.encoding.apply, donors)):
            differs = (donor != encoded) & ~(np.isnan(donor) & np.isnan(encoded))
            changed = [differs[:, owner == j].any(axis=1) for j in range(self.features)]
            changed_features, changed_rows = np.nonzero(changed)
            for part in blocks(len(changed_rows), self.rows_per_call):
                row, feature = changed_rows[part], changed_features[part]
                mixed = np.where(owner == feature[:, None], donor[row], encoded[row])
                margin = self._margin_or_nan(mixed)
                scores[d, row, feature] = _or_else(margin, scores[d, row, feature])
        return scores

    def mixer(self, rows: Array, donors: Sequence[Array]) -> Callable[[Array], Array]:
        """A function of subsets of the features, each given as a line of flags.

        Its [d, i, s] is row i's score with the features outside subset s taken from row i of
        donor matrix d.
        """
        encoded = self.encoding.apply(rows)
        others = np.array([self.encoding.apply(donor) for donor in donors])

        def scores(subset: Array) -> Array:
            mixed = np.where(subset[self.encoding.owner], encoded, others)
            margins = self._head_in_blocks(mixed.reshape(-1, encoded.shape[1]))
            return margins.reshape(len(donors), -1)

        return lambda subsets: np.stack([scores(subset) for subset in subsets], axis=2)

    def shapley(self, rows: Array, background: Array, seed: int = 0) -> tuple[Array, float]:
        """Interventional SHAP values of the margin (Lundberg and Lee, 2017), and their base value.

        They are the Shapley values of v(S) = the mean, over the background, of the margin with
        the features in S taken from the row. The base is v of no feature. Another background
        gives other values, and a mix of two rows may be a borrower that cannot exist.
        """
        return self._sampled(rows, background, lambda margin: margin, self._coalitions(), seed)

    def output_shapley(self, rows: Array, background: Array, seed: int = 0) -> tuple[Array, float]:
        """The same on the scale of the output. Meant for a few rows."""
        return self._sampled(rows, background, self.link.output, max(510, self._coalitions()), seed)

    def _sampled(
        self,
        rows: Array,
        background: Array,
        scale: Callable[[Array], Array],
        coalitions: int,
        seed: int,
    ) -> tuple[Array, float]:
        encoded = self.encoding.apply(rows)
        others = self.encoding.apply(background)
        own = scale(self._head_in_blocks(encoded))

        def worth(row: int, present: Array) -> Array:
            if present.all():  # shap asks this of every row, and a call to the model costs time
                return np.full(len(present), own[row])
            means = []
            for part in blocks(len(present), self.rows_per_call // len(others)):
                scores = scale(self.mixtures(encoded[row], others, present[part]))
                means.append(share(np.nansum(scores, axis=1), np.isfinite(scores).sum(axis=1)))
            return _or_else(np.concatenate(means), scale(np.array(self.usual_margin)))

        values = sampled_shapley(worth, len(rows), self.features, coalitions, seed)
        return values, float(scale(self._head_in_blocks(others)).mean())

    def mixtures(self, row: Array, others: Array, present: Array) -> Array:
        """Margins as [subset, other], with the features in each subset taken from the row.

        The rows are encoded, and `present` has a line of flags for each subset.
        """
        mixed = np.where(present[:, None, self.encoding.owner], row, others)
        return self._margin_or_nan(mixed.reshape(-1, len(row))).reshape(-1, len(others))

    def _dependence(self, rows: Array, encoded: Array, features: list[int]) -> tuple[Array, Array]:
        """Partial dependence at each row on these features, and on all the others."""
        owned = np.isin(self.encoding.owner, features)
        values = np.nan_to_num(rows[:, features], nan=np.inf)  # NaN would never equal NaN
        _, first, back, counts = np.unique(
            values, return_index=True, return_inverse=True, return_counts=True, axis=0
        )
        table = self._crossed(encoded, owned, encoded[first][:, owned])
        on_these = table.mean(axis=0)[back.ravel()]
        on_others = table @ counts / len(rows)
        return on_these, on_others

    def main_effects(self, rows: Array) -> tuple[Array, Array]:
        """Partial dependence at each row on each feature, and on all but it; up to constants."""
        encoded = self.encoding.apply(rows)
        by_feature = [self._dependence(rows, encoded, [j]) for j in range(self.features)]
        alone, rest = zip(*by_feature, strict=True)
        return np.column_stack(alone), np.column_stack(rest)

    def pair_excess(self, rows: Array, pairs: Pairs, alone: Array) -> Array:
        """One line a pair: its joint partial dependence less its main effects, up to a constant."""
        encoded = self.encoding.apply(rows)
        lines = []
        for j, k in pairs:
            joint, _ = self._dependence(rows, encoded, [j, k])
            lines.append(joint - alone[:, j] - alone[:, k])
        return np.array(lines)

    def test_points(self, row: Array, observed: Grids, whole: set[int]) -> Grids | None:
        """A value from every stretch on which the model is constant; None if they are unknown."""
        return None

    def turning_points(self, row: Array, observed: Grids, whole: set[int]) -> Grids:
        """Where there are no `test_points`: values at which a curve is known to turn or jump."""
        return {}

    def proved_directions(self, row: Array, grids: Grids) -> dict[int, set[int]]:
        """Directions (1, -1) in which the model is monotone for all inputs, by feature."""
        return {}


def _or_else(margin: Array, substitute: Array | float) -> Array:
    gaps = np.isnan(margin)
    return np.where(gaps, substitute, margin) if gaps.any() else margin


def _bridged(curves: Array) -> Array:
    """Each gap takes the last value before it, or else the first after it.

    That neither makes nor hides a reversal.
    """
    known = ~np.isnan(curves)
    if known.all():
        return curves
    last = np.maximum.accumulate(np.where(known, np.arange(curves.shape[1]), 0), axis=1)
    first = known.argmax(axis=1)[:, None]
    return np.take_along_axis(curves, np.maximum(last, first), axis=1)


def _distinct(rows: Array) -> tuple[Array, Array]:
    """The rows that differ bit for bit, and each row's place among them."""
    keys = np.ascontiguousarray(rows).view(f"V{rows.shape[1] * rows.itemsize}").ravel()
    _, first, back = np.unique(keys, return_index=True, return_inverse=True)
    return rows[first], back


def _turns(curve: Array) -> Array:
    """The places of its peaks and troughs."""
    steps = np.diff(curve).round(10)
    moving = np.flatnonzero(steps)
    return moving[1:][np.diff(np.sign(steps[moving])) != 0]


class ClosedForms(Scorer):
    """One that can afford every row and pair."""

    exact_shapley = True
    row_limit = 20_000
    cheap_pairs = True

    def rows_for(self, predictions_per_row: int) -> int:
        rows = 100 * PREDICTIONS_PER_TASK // max(1, predictions_per_row)
        return int(np.clip(rows, 1000, self.row_limit))

    def shapley_sizes(self) -> tuple[int, int]:
        return self.row_limit, self.row_limit


class AdditiveScorer(ClosedForms):
    """For a model that is a sum of one term a feature."""

    route = "closed forms for an additive model"
    is_additive = True

    def __init__(
        self,
        terms: Callable[[Array], Array],
        intercept: float,
        encoding: Encoding,
        link: Link,
        features: int,
    ) -> None:
        def head(encoded: Array) -> Array:
            return terms(encoded).sum(axis=1) + intercept

        super().__init__(head, encoding, link, features)
        self._terms = terms
        self.intercept = intercept

    def terms(self, rows: Array) -> Array:
        return self._terms(self.encoding.apply(rows))

    def sweep[T](self, rows: Array, grids: Grids, reduce: Reducer[T]) -> list[T]:
        terms = self.terms(rows)
        lines = self._terms(self.encoding.of_grids(rows[0], grids))
        rest = terms.sum(axis=1, keepdims=True) + self.intercept - terms

        def curves(part: slice) -> Grids:
            return {j: rest[part, j, None] + lines[: len(grid), j] for j, grid in grids.items()}

        points = sum(map(len, grids.values()))
        return [reduce(part, curves(part)) for part in blocks(len(rows), CELLS_PER_CALL // points)]

    def turning_points(self, row: Array, observed: Grids, whole: set[int]) -> Grids:
        lines = self._terms(self.encoding.of_grids(row, observed))
        return {j: values[_turns(lines[: len(values), j])] for j, values in observed.items()}

    def swapped(self, rows: Array, donors: Sequence[Array]) -> Array:
        terms = self.terms(rows)
        margin = terms.sum(axis=1, keepdims=True) + self.intercept
        return np.array([margin + (self.terms(donor) - terms) for donor in donors])

    def shapley(self, rows: Array, background: Array, seed: int = 0) -> tuple[Array, float]:
        """A feature's SHAP value is its term, less that term's mean over the background."""
        average = self.terms(background).mean(axis=0)
        return self.terms(rows) - average, float(average.sum() + self.intercept)

    def output_shapley(self, rows: Array, background: Array, seed: int = 0) -> tuple[Array, float]:
        # Mixing terms gives the same sums as mixing inputs, without calling the model.
        def total(terms: Array) -> Array:
            return terms.sum(axis=1) + self.intercept

        as_terms = Encoding(self.terms, np.arange(self.features))
        mixer = Scorer(total, as_terms, self.link, self.features)
        return mixer.output_shapley(rows, background, seed)

    def main_effects(self, rows: Array) -> tuple[Array, Array]:
        terms = self.terms(rows)
        return terms, terms.sum(axis=1, keepdims=True) - terms

    def pair_excess(self, rows: Array, pairs: Pairs, alone: Array) -> Array:
        return np.zeros((len(pairs), len(rows)))
