"""Opens a data file by its kind."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import pandas as pd

from validator import foreign
from validator.config import DataSettings
from validator.data.tables import lakes
from validator.data.tables.frames import from_frame
from validator.data.tables.other_rows import without_other_rows
from validator.data.tables.parquet import read_parts
from validator.data.tables.sas import read_sas
from validator.data.tables.table import BATCH_CELLS, Table, unreadable
from validator.data.tables.text import read_text
from validator.data.tables.workbooks import read_workbook
from validator.errors import InputError

ARROW = {".parquet", ".pq", ".feather", ".arrow"}
WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
SAS = {".sas7bdat"}
DATA_SUFFIXES = {*ARROW, *WORKBOOKS, *SAS, ".csv", ".tsv"}
MODEL_SUFFIXES = {".pkl", ".pickle", ".joblib", ".skops", ".onnx", ".cbm", ".ubj"}


def open_table(
    source: Any, wanted: Collection[str], settings: DataSettings, role: str = "the data"
) -> Table:
    """`wanted` holds the column names that the run expects; they show where the header is."""
    if isinstance(source, pd.DataFrame):
        table = from_frame(source, role)
    elif isinstance(source, str | Path):
        table = _open_file(Path(source), wanted, settings)
    else:
        raise InputError(
            f"Give {role} as a pandas DataFrame or a path, not as {type(source).__name__}."
        )
    table.decimal = settings.decimal
    return without_other_rows(table, wanted)


def _open_file(path: Path, wanted: Collection[str], settings: DataSettings) -> Table:
    suffix = path.suffix.lower()
    if not path.exists():
        raise InputError(f"There is no data file {path}.")
    if suffix in MODEL_SUFFIXES:
        raise InputError(
            f"{path.name} looks like a model, not data. The order is: validate MODEL DATA."
        )
    if path.is_file() and path.stat().st_size == 0:
        raise InputError(f"{path.name} is empty.")
    foreign.refuse_as_data(_first_part(path) if path.is_dir() else path)
    try:
        if lakes.is_delta(path):
            return lakes.read_delta(path, BATCH_CELLS)
        if path.is_dir() or suffix in ARROW:
            lakes.refuse_versioned_files(path)
            return read_parts(path, BATCH_CELLS)
        if suffix in WORKBOOKS:
            return read_workbook(path, wanted, settings.sheet)
        if suffix in SAS:
            return read_sas(path, settings.encoding)
        return read_text(path, wanted, settings.encoding)
    except InputError:
        raise
    except Exception as error:  # each reader has errors of its own
        raise unreadable(path.name, error) from error


def _first_part(folder: Path) -> Path:
    """One part tells whether the folder's content was fetched."""
    return next(folder.rglob("*.parquet"), folder)
