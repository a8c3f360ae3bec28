"""Frames and their columns, taken apart into arrays and put together in any version of pandas."""

from __future__ import annotations

from typing import Any, Callable

import numpy as np
import pandas as pd

_HAS_TEXT_TYPE = int(pd.__version__.partition(".")[0]) >= 3


def objects_apart(cells: np.ndarray) -> tuple[Any, ...]:
    """Each object is sent once. They are told apart by address, since 1 equals True and 1.0."""
    flat = cells.ravel()
    codes, addresses = pd.factorize(np.frombuffer(flat.tobytes(), np.uintp))
    places = np.empty(len(addresses), int)
    places[codes] = np.arange(len(codes))
    return "objects", _narrow(codes, len(places)).reshape(cells.shape), flat[places].tolist()


def _narrow(codes: np.ndarray, count: int) -> np.ndarray:
    return codes.astype(np.min_scalar_type(-count - 1))


def _objects(codes: np.ndarray, distinct: list[Any]) -> np.ndarray:
    cells = np.empty(len(distinct), object)
    for place, cell in enumerate(distinct):  # NumPy would spread out a cell that is a list
        cells[place] = cell
    return cells[codes]


def frame_apart(frame: pd.DataFrame) -> tuple[Any, ...]:
    types = set(frame.dtypes)
    if len(types) == 1 and all(isinstance(one, np.dtype) and one.kind in "biuf" for one in types):
        return "matrix", frame.to_numpy(), frame.index, frame.columns
    return "frame", [_cells(column) for _, column in frame.items()], frame.index, frame.columns


def _cells(column: Any) -> Any:
    return column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array


def _frame(columns: list[Any], index: pd.Index, names: pd.Index) -> pd.DataFrame:
    typed = [pd.Series(cells, dtype=cells.dtype, copy=False) for cells in columns]
    frame = pd.DataFrame(dict(enumerate(typed)), pd.RangeIndex(len(index)))
    frame.index = index
    frame.columns = names
    return frame


def index_apart(index: pd.Index) -> tuple[Any, ...]:
    if isinstance(index, pd.RangeIndex):
        return "range", index.start, index.stop, index.step, index.name
    levels = [_cells(index.get_level_values(level)) for level in range(index.nlevels)]
    return "index", levels, list(index.names)


def _index(levels: list[Any], names: list[Any]) -> pd.Index:
    if len(levels) > 1:
        return pd.MultiIndex.from_arrays(levels, names=names)
    return pd.Index(levels[0], dtype=levels[0].dtype, name=names[0], tupleize_cols=False)


def zone_name(zone: Any) -> str | None:
    return None if zone is None else str(zone)


def column_apart(cells: Any) -> tuple[Any, ...]:
    """Of one of pandas' own types."""
    dtype = cells.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        return "categories", cells.codes, cells.categories, cells.ordered
    if isinstance(dtype, pd.DatetimeTZDtype):
        return "moments", np.asarray(cells.tz_convert(None)), zone_name(dtype.tz)
    if dtype.kind in "biuf" and hasattr(dtype, "numpy_dtype"):
        numbers = cells.to_numpy(dtype.numpy_dtype, na_value=0)
        return "numbers", numbers, np.asarray(cells.isna()), dtype.name
    if isinstance(dtype, pd.StringDtype):
        codes, distinct = cells.factorize()
        return "typed", _objects(codes, [*distinct, dtype.na_value]), dtype.name
    return "typed", np.asarray(cells.astype(object)), dtype.name


def _typed(cells: np.ndarray, type_name: str) -> Any:
    """A type that this pandas lacks, or cannot make from its name, leaves the cells as they are."""
    if type_name == "str" and not _HAS_TEXT_TYPE:
        return cells
    try:
        return pd.array(cells, dtype=type_name)
    except (TypeError, ValueError, ImportError, NotImplementedError):
        return cells


def _numbers(numbers: np.ndarray, is_missing: np.ndarray, type_name: str) -> Any:
    cells = _typed(numbers, type_name)
    if not is_missing.any():
        return cells
    if isinstance(cells, np.ndarray):
        return np.where(is_missing, np.nan, cells)
    cells[is_missing] = None
    return cells


MAKERS: dict[str, Callable[..., Any]] = {
    "objects": _objects,
    "matrix": lambda values, index, names: pd.DataFrame(values, index, names, copy=False),
    "frame": _frame,
    "range": lambda start, stop, step, name: pd.RangeIndex(start, stop, step, name=name),
    "index": _index,
    "categories": pd.Categorical.from_codes,
    "moments": lambda utc, zone: pd.DatetimeIndex(utc).tz_localize("UTC").tz_convert(zone).array,
    "numbers": _numbers,
    "typed": _typed,
}
