"""Borrowers' ids, as numbers that are the same whatever type a file stores them in."""

import numpy as np
import pandas as pd

from validator.data.tables.table import Table
from validator.errors import InputError
from validator.formats import plural
from validator.methods.arrays import Array

_WHOLE_NUMBER = r"-?(0|[1-9][0-9]{0,18})"  # as long as the longest 64-bit integer


def read_ids(table: Table, name: str) -> Array:
    return hashed_ids(table.required(name, "data.id"))


def identifying_ids(table: Table, name: str) -> Array:
    ids = read_ids(table, name)
    borrowers = len(pd.unique(ids))
    if len(ids) >= 20 * borrowers and borrowers < 5:
        raise InputError(
            f"data.id: '{name}' takes {plural(borrowers, 'value')} in the {len(ids):,} rows of "
            f"{table.name}, so it does not identify borrowers. Name another column, or none."
        )
    return ids


def id_keys(cells: pd.Series) -> Array:
    """The same text for an id whether a file stores it as text, an integer or a float."""
    text = cells.astype(str).str.strip()
    return text.str.replace(r"\.0$", "", regex=True).to_numpy(object, na_value="")


def hashed_ids(cells: pd.Series) -> Array:
    """A whole number stands for itself, however it is stored."""
    if pd.api.types.is_integer_dtype(cells.dtype) and not cells.isna().any():
        return cells.to_numpy(np.int64)
    codes, distinct = pd.factorize(cells)
    keys = pd.Series(id_keys(pd.Series(distinct)), dtype=object)
    hashed = pd.util.hash_array(keys.to_numpy(), categorize=False).view(np.int64)
    whole = keys.str.fullmatch(_WHOLE_NUMBER).to_numpy(bool)
    lowest_bits = [int(key) % 2**64 for key in keys[whole].tolist()]
    hashed[whole] = np.array(lowest_bits, np.uint64).view(np.int64)
    ids = np.append(hashed, 0)[codes]
    blank = np.append(keys == "", True)[codes]  # each is a borrower of its own
    ids[blank] = np.random.default_rng(len(cells)).integers(-(2**63), -(2**62), blank.sum())
    return ids
