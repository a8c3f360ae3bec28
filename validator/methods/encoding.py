"""From features to the columns that a model's last step takes."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from validator.methods.arrays import Array

Grids = dict[int, Array]  # by feature


@dataclass(frozen=True)
class Encoding:
    """Preprocessing that acts column by column, so it can be done once and the results mixed."""

    apply: Callable[[Array], Array]
    owner: Array  # the feature behind each encoded column

    @classmethod
    def identity(cls, features: int) -> Encoding:
        return cls(lambda rows: rows, np.arange(features))

    def of_grids(self, row: Array, grids: Grids) -> Array:
        """Line k holds the encoding of each feature's k-th grid value."""
        lines = np.tile(row, (max(map(len, grids.values())), 1))
        for feature, grid in grids.items():
            lines[: len(grid), feature] = grid
        return self.apply(lines)
