"""The ways in which a feature lacks an ordinary value."""

from dataclasses import dataclass

import numpy as np

from validator.context import Context
from validator.data.samples import Rows
from validator.methods.arrays import Array


@dataclass(frozen=True)
class Gap:
    """A missing, infinite or blank value, or a code."""

    feature: int
    value: float

    def marks(self, rows: Rows) -> Array:
        column = rows.X[:, self.feature]
        return np.isnan(column) if np.isnan(self.value) else column == self.value


def gaps_in_data(ctx: Context) -> list[Gap]:
    gaps = []
    for j, feature in enumerate(ctx.features):
        blanks = [float(code) for code, level in enumerate(feature.levels) if level == ""]
        for value in (np.nan, *feature.kind.special, -np.inf, np.inf, *blanks):
            gaps.append(Gap(j, value))
    return [gap for gap in gaps if gap.marks(ctx.data.rows).any()]
