"""Calls the function that model.prepare names."""

from __future__ import annotations

from typing import Any, Callable

import numpy as np
import pandas as pd

from validator.errors import InputError
from validator.host.libraries.functions import is_reordered
from validator.host.trees import dense, is_sparse


def prepared(function: Callable[[pd.DataFrame], Any], frame: pd.DataFrame) -> pd.DataFrame:
    """Its answer, with a row for each of the frame's, in order. An array's columns are numbered."""
    answer = function(frame.copy())  # it may change its argument
    if is_sparse(answer):
        answer = dense(answer)
    if not isinstance(answer, (pd.DataFrame, pd.Series, np.ndarray)):
        raise InputError(
            f"model.prepare returns a {type(answer).__name__}. "
            "It must return a DataFrame of the model's inputs."
        )
    if len(answer) != len(frame):
        raise InputError(
            f"model.prepare returns {len(answer):,} rows for {len(frame):,}. "
            "It must keep every row: fill what is missing, and filter the extract beforehand."
        )
    if is_reordered(answer, frame):
        answer = answer.reindex(frame.index)  # type: ignore[union-attr]
    built = pd.DataFrame(answer).reset_index(drop=True)
    for name, cells in built.items():
        if cells.iloc[0] is ...:  # as in the stub of `validate init`
            raise InputError(f"model.prepare still has ... for '{name}'. Fill in its formula.")
    return built
