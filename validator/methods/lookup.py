"""Closed forms for a sum of tables, each of one feature or of two, as in an EBM.

An encoded column holds the number of a feature's bin.
"""

from collections.abc import Sequence

import numpy as np

from validator.methods.arrays import Array, blocks, in_threads
from validator.methods.encoding import Encoding, Grids
from validator.methods.links import Link
from validator.methods.scorers import CELLS_PER_CALL, ClosedForms, Pairs, Reducer

MOST_HALVINGS = 20
type Term = tuple[tuple[int, ...], Array]  # its columns, and a table with an axis for each


class TableScorer(ClosedForms):
    route = "closed forms for a sum of tables"

    def __init__(self, terms: Sequence[Term], encoding: Encoding, link: Link, features: int):
        super().__init__(self._predict, encoding, link, features)
        self.base = 0.0
        self._terms = terms
        # By feature: its own column, the other column if any, and the table as [other, own].
        self._views: list[list[tuple[int, int | None, Array]]] = [[] for _ in range(features)]
        for columns, table in terms:
            if len(columns) == 1:
                self._views[encoding.owner[columns[0]]].append((columns[0], None, table[None]))
            else:
                first, second = columns
                self._views[encoding.owner[first]].append((first, second, table.T.copy()))
                self._views[encoding.owner[second]].append((second, first, table))

    def _bins(self, rows: Array) -> Array:
        return _by_column(self.encoding.apply(rows))

    def _total(self, bins: Array) -> Array:
        total = np.full(bins.shape[1], self.base)
        for columns, table in self._terms:
            total += table[tuple(bins[column] for column in columns)]
        return total

    def _predict(self, encoded: Array) -> Array:
        return self._total(_by_column(encoded))

    def _touching(self, feature: int, own: Array, others: Array) -> Array:
        """The sum of the terms that hold this feature, which takes its bins from `own`."""
        total = np.zeros(own.shape[1])
        for column, other, table in self._views[feature]:
            total += table[0 if other is None else others[other], own[column]]
        return total

    def sweep[T](self, rows: Array, grids: Grids, reduce: Reducer[T]) -> list[T]:
        everyone = self._bins(rows)
        lines = _by_column(self.encoding.of_grids(rows[0], grids))

        def block(part: slice) -> T:
            bins = everyone[:, part]
            margin = self._total(bins)
            curves = {}
            for j, grid in grids.items():
                rest = margin - self._touching(j, bins, bins)
                curves[j] = np.repeat(rest[:, None], len(grid), axis=1)
                for column, other, table in self._views[j]:
                    along = table[:, lines[column, : len(grid)]]
                    curves[j] += along if other is None else along[bins[other]]
            return reduce(part, curves)

        points = sum(map(len, grids.values()))
        return in_threads(block, blocks(len(rows), CELLS_PER_CALL // points))

    def test_points(self, row: Array, observed: Grids, whole: set[int]) -> Grids:
        """A value from every bin. Those that hold no borrower are found by halving."""
        points = observed
        for _ in range(MOST_HALVINGS):
            lines = self.encoding.of_grids(row, points)
            found = {}
            for j, values in points.items():
                bins = lines[: len(values), self.encoding.owner == j]
                steps = np.abs(np.diff(bins, axis=0)).max(axis=1, initial=0)
                middles = (values[1:] / 2 + values[:-1] / 2)[steps > 1]
                firsts = values[np.append(True, steps > 0)]
                lasts = values[:-1][steps > 1]
                found[j] = np.unique(
                    [*firsts, *lasts, *(middles.round() if j in whole else middles)]
                )
            if all(np.array_equal(found[j], points[j]) for j in points):
                break
            points = found
        return points

    def swapped(self, rows: Array, donors: Sequence[Array]) -> Array:
        bins = self._bins(rows)

        def touching(own: Array) -> Array:
            return np.column_stack([self._touching(j, own, bins) for j in range(self.features)])

        rest = self._total(bins)[:, None] - touching(bins)
        return np.array([rest + touching(self._bins(donor)) for donor in donors])

    def _parts(self, bins: Array, background: Array) -> tuple[Array, dict[tuple[int, int], Array]]:
        """Each feature's main effect and each pair's excess, at the rows, centred on zero.

        A main effect is the dependence on a feature, with the others taken from the background.
        """
        alone = np.zeros((bins.shape[1], self.features))
        excess: dict[tuple[int, int], Array] = {}
        for columns, table in self._terms:
            usual = table[tuple(background[column] for column in columns)].mean()
            own = table[tuple(bins[column] for column in columns)] - usual
            owners = self.encoding.owner[list(columns)].tolist()
            if len(columns) == 1:
                alone[:, owners[0]] += own
                continue
            for (column, other), view, j in zip(
                (columns, columns[::-1]), (table, table.T), owners, strict=True
            ):
                shares = np.bincount(background[other], minlength=view.shape[1])
                effect = (view @ shares / background.shape[1])[bins[column]] - usual
                alone[:, j] += effect
                own = own - effect
            pair = min(owners), max(owners)
            excess[pair] = excess.get(pair, 0) + own
        return alone, excess

    def shapley(self, rows: Array, background: Array, seed: int = 0) -> tuple[Array, float]:
        """A feature has its main effect, and half the excess of each of its pairs."""
        others = self._bins(background)
        values, excess = self._parts(self._bins(rows), others)
        for pair, line in excess.items():
            values[:, pair] += line[:, None] / 2
        return values, float(self._total(others).mean())

    def main_effects(self, rows: Array) -> tuple[Array, Array]:
        bins = self._bins(rows)
        alone, excess = self._parts(bins, bins)
        rest = self._total(bins)[:, None] - alone
        for pair, line in excess.items():
            rest[:, pair] -= line[:, None]
        return alone, rest

    def pair_excess(self, rows: Array, pairs: Pairs, alone: Array) -> Array:
        bins = self._bins(rows)
        _, excess = self._parts(bins, bins)
        none = np.zeros(len(rows))
        return np.array([excess.get((min(pair), max(pair)), none) for pair in pairs])


def _by_column(encoded: Array) -> Array:
    return encoded.T.astype(np.intp, order="C")
