"""The model's inputs, in order, and the frame in which it gets them."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from validator.data.features import Feature
from validator.data.tables.table import Table
from validator.methods.arrays import Array


@dataclass
class Schema:
    """None stands for a column that the model is given, and whose values make no difference."""

    inputs: dict[str, Feature | None]
    # Cells for such a column; else it is left empty.
    fillers: dict[str, pd.Series] = field(default_factory=dict)
    # What is offered to a model that picks its own columns.
    offered: dict[str, Feature | None] = field(default_factory=dict)

    @cached_property
    def features(self) -> list[Feature]:
        return [feature for feature in self.inputs.values() if feature]

    @cached_property
    def plain(self) -> bool:
        """Whether the matrix is itself what the model takes."""
        return all(
            feature and not feature.categorical and not feature.as_stored
            for feature in self.inputs.values()
        )

    def encode(self, batch: pd.DataFrame, columns: list[str], table: Table) -> Array:
        lines = np.empty((len(columns), len(batch)))
        for line, feature, column in zip(lines, self.features, columns, strict=True):
            line[:] = feature.encode(batch[column], table)
        return lines.T

    def frame(self, rows: Array) -> pd.DataFrame:
        if self.plain:
            return pd.DataFrame(rows, columns=list(self.inputs), copy=False)
        decoded = {}
        for j, feature in enumerate(self.features):
            decoded[feature.name] = feature.decode(rows[:, j])
        for name, cells in self.fillers.items():
            if name in self.inputs:
                decoded[name] = filled(cells, len(rows))
        return pd.DataFrame({name: decoded.get(name, np.nan) for name in self.inputs})

    def training_frame(self, rows: Array) -> pd.DataFrame:
        frame = self.frame(rows).copy(deep=False)
        for name, feature in self.inputs.items():
            if feature:
                frame[name] = feature.as_in_training(frame[name])
            elif name not in self.fillers:
                # A sampler would refuse blanks, even in a column that a later step drops.
                frame[name] = 0.0
        return frame


def filled(cells: pd.Series, rows: int) -> pd.Series:
    """So many cells like these. Ids stay distinct, since a function may index or join by them."""
    lap, place = np.divmod(np.arange(rows), len(cells))
    repeated = cells.iloc[place].reset_index(drop=True)
    if rows <= len(cells):
        return repeated
    if pd.api.types.is_integer_dtype(cells.dtype) and cells.is_unique:
        return pd.Series(np.arange(rows) + cells.min())
    if pd.api.types.infer_dtype(cells) == "string" and cells.is_unique and len(cells) > 1:
        suffixes = np.array(["", *map(str, range(1, lap[-1] + 1))], object)
        return repeated.astype(object) + suffixes[lap]
    return repeated
