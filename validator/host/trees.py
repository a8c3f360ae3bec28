"""A model's trees in the engine's form, with its library's rule for the values that they split."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from validator.errors import brief
from validator.methods.trees.tree import Tree


class Unsupported(Exception):
    """A faster route does not fit this model; the message completes 'because ...'."""


def why_unsupported(error: Exception) -> str:
    return str(error) if isinstance(error, Unsupported) else f"reading it failed ({brief(error)})"


@dataclass(frozen=True)
class Trees:
    trees: list[Tree]
    single_precision: bool = False  # values are rounded to it before they are compared
    absent_is_missing: bool = False  # what a sparse matrix leaves out is missing, and not zero
    missing_code: float = np.nan
    zero_within: float | None = None  # values this close to zero are zero
    missing_at_zero: list[int] = field(default_factory=list)  # columns

    def split_values(self, data: Any) -> np.ndarray:
        """The last step's input, as the values that the splits compare."""
        matrix = dense(data, absent=np.nan if self.absent_is_missing else 0)
        if self.single_precision:
            with np.errstate(over="ignore"):
                matrix = matrix.astype(np.float32).astype(float)
        if not np.isnan(self.missing_code):
            matrix[matrix == np.float32(self.missing_code)] = np.nan
        if self.zero_within is not None:
            zeros = np.zeros(matrix.shape[1])
            zeros[self.missing_at_zero] = np.nan
            matrix = np.where(np.abs(matrix) <= self.zero_within, zeros, matrix)
        return matrix

    def zero_is_missing(self, data: Any) -> bool:
        """Whether a zero in input of this form can be taken for a missing value."""
        is_left_out = self.absent_is_missing and is_sparse(data)
        return bool(is_left_out or self.missing_code == 0 or self.missing_at_zero)


def try_reading(read: Callable[[], Trees | None]) -> tuple[Trees | None, str | None]:
    """A description's `trees` and `why_trees_unread`. A model can be scored without its trees."""
    try:
        return read(), None
    except Exception as error:  # libraries change their insides
        return None, why_unsupported(error)


def is_sparse(data: Any) -> bool:
    """A model's environment need not have scipy."""
    return type(data).__module__.startswith("scipy.sparse")


def dense(data: Any, absent: float = 0) -> np.ndarray:
    """A float matrix; category columns become their codes."""
    if is_sparse(data):
        stored = data.tocoo()
        matrix = np.full(data.shape, absent, float)
        matrix[stored.row, stored.col] = stored.data
        return matrix
    if isinstance(data, pd.DataFrame):
        data = _with_codes(data)
    return np.array(data, float, order="C")


def _with_codes(frame: pd.DataFrame) -> pd.DataFrame:
    coded = frame.copy(deep=False)
    for name, dtype in frame.dtypes.items():
        if isinstance(dtype, pd.CategoricalDtype):
            coded[name] = frame[name].cat.codes.where(frame[name].notna())
    return coded


def set_bits(words: Iterable[int]) -> list[int]:
    """The members of a set that is stored as words of 32 bits."""
    members = []
    for place, word in enumerate(map(int, words)):
        members += [32 * place + bit for bit in range(32) if word >> bit & 1]
    return members
