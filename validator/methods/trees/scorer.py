"""The tree engine behind the scorer's interface."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
from scipy import special

from validator.methods.arrays import Array, blocks, in_threads
from validator.methods.links import Link
from validator.methods.scorers import Encoding, Grids, Pairs, Reducer, Scorer
from validator.methods.trees import ensemble, mixing, patterns, proof, stretches, sweep
from validator.methods.trees.tree import Tree

MOST_TABLE_WORK = 20_000_000  # in one tree; costlier trees are walked pair by pair,
SPARE_TABLE_WORK = 3_000_000_000  # unless they need no more than this together
SPARSE_TABLE_WORK = 50_000_000  # in one leaf whose patterns are listed as they occur
MOST_PAIR_WORK = 6_000_000  # in all trees; beyond it, H is sampled
TREE_GROUPS = 4  # fixed, so that sums do not depend on the number of cores


class TreeScorer(Scorer):
    route = "the exact tree engine"
    exact_shapley = True

    def __init__(
        self,
        trees: list[Tree],
        base: float,
        encoding: Encoding,
        link: Link,
        features: int,
        zero_is_missing: bool = False,
    ) -> None:
        super().__init__(self._predict, encoding, link, features)
        self.trees = trees
        self.forest = ensemble.flatten(trees, encoding.owner)
        self.base = base
        self.zero_is_missing = zero_is_missing
        self.paths = patterns.trace(self.forest)
        slots = np.where(self.forest.nodes["leaf"], self.paths.slots, 0).astype(float)
        self.deep = _deep_trees(slots, self.forest.roots[:-1].astype(int))
        self.row_limit = 5_000 if self.deep.mean() > 0.25 else 20_000
        patterns_fit = slots.max() <= patterns.MOST_SLOTS
        self.cheap_pairs = bool(patterns_fit and slots @ slots <= MOST_PAIR_WORK)

    def rows_for(self, predictions_per_row: int) -> int:
        return int(np.clip(500_000_000 // max(1, predictions_per_row), 1000, self.row_limit))

    def shapley_sizes(self) -> tuple[int, int]:
        if not self.deep.any():
            return self.row_limit, self.row_limit
        walks = 1_200_000 / self.deep.sum()
        background = int(np.clip(np.sqrt(walks / 10), 24, 500))
        return int(np.clip(walks / background, 100, self.row_limit)), background

    def _predict(self, encoded: Array) -> Array:
        encoded = np.ascontiguousarray(encoded)
        margin = np.full(len(encoded), self.base)

        def block(part: slice) -> None:
            ensemble.predict(*self.forest, encoded[part], margin[part])

        in_threads(block, blocks(len(encoded), 512))
        return margin

    def sweep[T](self, rows: Array, grids: Grids, reduce: Reducer[T]) -> list[T]:
        encoded = np.ascontiguousarray(self.encoding.apply(rows))
        lines = np.ascontiguousarray(self.encoding.of_grids(rows[0], grids))
        sizes = np.array([len(grids.get(j, ())) for j in range(self.features)])
        starts = np.append(0, np.cumsum(sizes)).astype(np.uint32)
        beyond_grid = np.arange(1, len(lines))[:, None] >= sizes[self.encoding.owner]
        ascending = ((np.diff(lines, axis=0) >= 0) | beyond_grid).all(axis=0) & ~np.isnan(lines[0])
        turns = sweep.grid_turns(self.forest.nodes, self.forest.sets, lines, ascending, starts)

        def block(part: slice) -> T:
            table = np.zeros((part.stop - part.start, starts[-1] + 1))
            sweep.sweep(*self.forest, *turns, starts, encoded[part], self.base, table)
            return reduce(part, {j: table[:, starts[j] : starts[j + 1]] for j in grids})

        return in_threads(block, blocks(len(rows), min(1024, 2_000_000 // int(starts[-1]))))

    def swapped(self, rows: Array, donors: Sequence[Array]) -> Array:
        encoded = np.ascontiguousarray(self.encoding.apply(rows))
        others = [self.encoding.apply(donor) for donor in donors]
        margin = np.full(len(rows), self.base)
        change = np.zeros((len(rows), self.features, len(donors)))

        def block(part: slice) -> None:
            given = np.stack([other[part] for other in (encoded, *others)], axis=2)
            sweep.swap(*self.forest, np.ascontiguousarray(given), margin[part], change[part])

        in_threads(block, blocks(len(rows), 128))
        change += margin[:, None, None]
        return change.transpose(2, 0, 1)

    def mixtures(self, row: Array, others: Array, present: Array) -> Array:
        words = mixing.as_words(present)
        row, others = np.ascontiguousarray(row), np.ascontiguousarray(others)
        margins = np.full((len(others), mixing.AT_ONCE * words.shape[1]), self.base)
        deepest = int(self.paths.depth.max())

        def block(part: slice) -> None:
            mixing.mix(*self.forest, deepest, row, others[part], words, margins[part])

        in_threads(block, blocks(len(others), 25))
        return margins[:, : len(present)].T

    @cached_property
    def _weights(self) -> Array:
        """[a, b]: the chance that a feature comes after a given others and before b given others.

        That is a! b! / (a + b + 1)!, or Beta(a + 1, b + 1).
        """
        counts = np.arange(self.paths.depth.max() + 2) + 1
        return special.beta(counts[:, None], counts)

    def _over_trees(self, chosen: Array, work: Callable[[Array], Array]) -> Array:
        """Sum of `work` over groups of the chosen trees, each given as its nodes, depth first."""
        tree_of = np.repeat(np.arange(len(chosen)), np.diff(self.forest.roots))
        wanted = chosen[tree_of]
        group_of = tree_of % TREE_GROUPS
        groups = [self.paths.order[wanted & (group_of == group)] for group in range(TREE_GROUPS)]
        total, *others = in_threads(work, groups)
        for other in others:
            total += other
        return total

    def shapley(self, rows: Array, background: Array, seed: int = 0) -> tuple[Array, float]:
        encoded = np.ascontiguousarray(self.encoding.apply(rows))
        others = np.ascontiguousarray(self.encoding.apply(background))
        values = self._shallow_shapley(encoded, others)
        if self.deep.any():
            self._add_deep_shapley(encoded, others, values)
        return values, float(self.head(others).mean())

    def _shallow_shapley(self, encoded: Array, others: Array) -> Array:
        columns = np.ascontiguousarray(encoded.T)
        background = np.ascontiguousarray(others.T)
        nodes, _, sets = self.forest
        weights = self._weights

        def work(visit: Array) -> Array:
            out = np.zeros((self.features, len(encoded)))
            patterns.shapley(nodes, sets, self.paths, visit, columns, background, weights, out)
            return out

        return np.ascontiguousarray(self._over_trees(~self.deep, work).T)

    def _add_deep_shapley(self, encoded: Array, others: Array, values: Array) -> None:
        nodes, roots, sets = self.forest
        deep_roots = roots[:-1][self.deep]
        deepest = int(self.paths.depth.max())

        def block(part: slice) -> None:
            patterns.paired_shapley(
                nodes, deep_roots, sets, deepest, encoded[part], others, self._weights, values[part]
            )

        in_threads(block, blocks(len(encoded), 8))

    def _patterned(self, rows: Array, pairs: Pairs) -> Array:
        """The lines of `patterns.dependence`: one for each pair or, if none, two a feature."""
        columns = np.ascontiguousarray(self.encoding.apply(rows).T)
        pair_line = np.full((self.features, self.features), -1, np.int32)
        for line, (j, k) in enumerate(pairs):
            pair_line[j, k] = pair_line[k, j] = line
        singles = 0 if pairs else self.features
        nodes, _, sets = self.forest

        def work(visit: Array) -> Array:
            out = np.zeros((2 * singles + len(pairs), len(rows)))
            alone, interplay, excess = np.split(out, [singles, 2 * singles])
            patterns.dependence(
                nodes, sets, self.paths, visit, columns, pair_line, alone, interplay, excess
            )
            return out

        return self._over_trees(np.ones(len(self.deep), bool), work)

    def main_effects(self, rows: Array) -> tuple[Array, Array]:
        if not self.cheap_pairs:
            return super().main_effects(rows)
        alone, interplay = np.split(self._patterned(rows, []), 2)
        return alone.T, self.margin(rows)[:, None] - interplay.T

    def pair_excess(self, rows: Array, pairs: Pairs, alone: Array) -> Array:
        if not self.cheap_pairs:
            return super().pair_excess(rows, pairs, alone)
        return self._patterned(rows, pairs)

    @cached_property
    def splits(self) -> stretches.Splits:
        return stretches.Splits(self.forest, self.encoding)

    def test_points(self, row: Array, observed: Grids, whole: set[int]) -> Grids:
        return stretches.test_points([self.splits], row, observed, whole)

    def proved_directions(self, row: Array, grids: Grids) -> dict[int, set[int]]:
        if self.zero_is_missing:
            return {}
        probes = {j: _probe(grid) for j, grid in grids.items()}
        try:
            lines = self.encoding.of_grids(row, probes)
        except ValueError:  # the preprocessing refuses such values
            return {}
        asked = np.isin(self.encoding.owner, list(grids))
        rises, falls = proof.may_move(self.forest, lines.shape[1], asked)
        proved = {}
        for j, probe in probes.items():
            proved[j] = {1, -1}
            for column in self.splits.of(j):
                slope = _slope(probe, lines[: len(probe), column])  # zero for a missing-value flag
                if slope is None:
                    proved[j].clear()
                    continue
                if rises[column]:
                    proved[j].discard(-slope)
                if falls[column]:
                    proved[j].discard(slope)
        return proved


def _deep_trees(slots: Array, roots: Array) -> Array:
    by_leaf = np.minimum(slots**2 * 2**slots, SPARSE_TABLE_WORK)
    work = np.add.reduceat(np.where(slots > patterns.MOST_SLOTS, np.inf, by_leaf), roots)
    costly = work > MOST_TABLE_WORK
    return costly & (work[costly].sum() > SPARE_TABLE_WORK)


def _probe(grid: Array) -> Array:
    """Only a rescaling is known to keep the order of untried values, so look far past the data."""
    far = 1.37 * np.outer([-1, 1], 10.0 ** np.arange(-3, 10)).ravel()
    return np.unique([*far, *grid, *np.linspace(grid.min(), grid.max(), 30)])


def _slope(values: Array, encoded: Array) -> int | None:
    """The sign of a rescaling's slope; None for any other encoding."""
    slope = (encoded[-1] - encoded[0]) / (values[-1] - values[0])
    anchor = np.argmin(np.abs(values))
    line = encoded[anchor] + slope * (values - values[anchor])
    if np.allclose(encoded, line, rtol=1e-5, atol=1e-5 * abs(encoded[anchor])):
        return int(np.sign(slope))
    return None
