"""What a model expects in an input column. Models state it and data meet it, so it lies apart."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np


@dataclass(frozen=True)
class GarbledLevels:
    """Levels that are stored in a form from which they can be recognised, but not read."""

    start: bytes  # of all the levels, joined and encoded as UTF-8
    offsets: list[int]  # where each level begins, counted in characters or in bytes

    def fit(self, levels: list[Any]) -> bool:
        text = [str(level) for level in levels]
        encoded = [level.encode() for level in text]
        in_characters = list(accumulate(map(len, text), initial=0))
        in_bytes = list(accumulate(map(len, encoded), initial=0))
        has_same_lengths = self.offsets in (in_characters, in_bytes)
        return has_same_lengths and b"".join(encoded).startswith(self.start)


@dataclass(frozen=True)
class Expectation:
    """What a model was fitted on in one input column."""

    numeric: bool = False
    levels: list[Any] | None = None  # None: not stored
    categorical: bool = False
    text: bool = False  # it reads every level as text, so a file's spelling must reach it unchanged
    as_category: bool = False  # it takes pandas' category type, whose codes it reads
    guessed: bool = False  # the model does not say, so it gets the column as the file holds it
    lenient: bool = False  # it takes a cell that is not a number as missing
    has_base: bool = False  # its first level is the one that has no dummy
    special: tuple[float, ...] = ()  # codes that it treats apart from the order of its numbers
    missing_as: Any = np.nan
    garbled_levels: GarbledLevels | None = None
