"""Scores a multilayer perceptron from its weights.

Changing one feature changes the first layer by its own few rows of weights, so the rest of that
layer is computed once a borrower. Blocks are small enough to stay in the processor's cache.
"""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import special

from validator.methods.arrays import Array, blocks, in_threads
from validator.methods.encoding import Encoding, Grids
from validator.methods.links import Link
from validator.methods.scorers import Reducer, Scorer

CELLS_IN_CACHE = 65_000
ACTIVATIONS: dict[str, Callable[[Array], Array]] = {  # each works in place
    "identity": lambda values: values,
    "logistic": lambda values: special.expit(values, out=values),
    "relu": lambda values: np.maximum(values, 0, out=values),
    "tanh": lambda values: np.tanh(values, out=values),
}


class NetworkScorer(Scorer):
    route = "the network's own weights"

    def __init__(
        self,
        layers: Sequence[tuple[Array, Array]],
        activation: str,
        encoding: Encoding,
        link: Link,
        features: int,
    ) -> None:
        """Each layer has its weights and its biases, and the last gives the margin."""
        super().__init__(self._predict, encoding, link, features)
        (self._weights, self._biases), *self._later = layers
        self._activate = ACTIVATIONS[activation]
        self._rows_in_cache = CELLS_IN_CACHE // max(len(biases) for _, biases in layers)
        self._columns = [np.flatnonzero(encoding.owner == j) for j in range(features)]

    def _from_first(self, first: Array) -> Array:
        """The margins, from the first layer's sums, which it overwrites."""
        values = first.reshape(-1, first.shape[-1])
        for weights, biases in self._later:
            values = self._activate(values) @ weights
            values += biases
        margins = values.reshape(first.shape[:-1])
        if self.link.scale == "log-odds":  # as the calls to any other model are
            return margins.clip(*self.link.margin(np.array([0.0, 1.0])))
        return margins

    def _first(self, encoded: Array) -> Array:
        return encoded @ self._weights + self._biases

    def _predict(self, encoded: Array) -> Array:
        parts = blocks(len(encoded), self._rows_in_cache)
        return np.concatenate(
            in_threads(lambda part: self._from_first(self._first(encoded[part])), parts)
        )

    def _term(self, encoded: Array, feature: int) -> Array:
        """What one feature adds to the first layer."""
        columns = self._columns[feature]
        return np.dot(encoded[:, columns], self._weights[columns])

    def sweep[T](self, rows: Array, grids: Grids, reduce: Reducer[T]) -> list[T]:
        everyone = self.encoding.apply(rows)
        lines = self.encoding.of_grids(rows[0], grids)
        along = {j: self._term(lines[: len(grid)], j) for j, grid in grids.items()}

        def block(part: slice) -> T:
            encoded = everyone[part]
            first = self._first(encoded)
            curves = {}
            for j, terms in along.items():
                rest = first - self._term(encoded, j)
                few = blocks(len(rest), self._rows_in_cache // len(terms))
                curves[j] = np.vstack([self._from_first(rest[at, None] + terms) for at in few])
            return reduce(part, curves)

        return in_threads(block, blocks(len(rows), 256))

    def swapped(self, rows: Array, donors: Sequence[Array]) -> Array:
        encoded = self.encoding.apply(rows)
        changes = [self.encoding.apply(donor) - encoded for donor in donors]
        scores = np.empty((len(donors), len(rows), self.features))

        def block(part: slice) -> None:
            first = self._first(encoded[part])
            for d, change in enumerate(changes):
                for j in range(self.features):
                    moved = self._term(change[part], j)
                    moved += first
                    scores[d, part, j] = self._from_first(moved)

        in_threads(block, blocks(len(rows), self._rows_in_cache))
        return scores
