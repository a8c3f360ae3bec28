"""Opens a data file by its kind."""

import zipfile
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow.dataset

from validator import limits
from validator.config import DataSettings
from validator.errors import InputError
from validator.formats import listing
from validator.inputs.names import Names
from validator.inputs.tables.header import find_header, header_notes
from validator.inputs.tables.table import BATCH_CELLS, Table, from_frame, unreadable
from validator.inputs.tables.text import read_text

ARROW = {".parquet": "parquet", ".pq": "parquet", ".feather": "ipc", ".arrow": "ipc"}
WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
SAS = {".sas7bdat"}
DATA_SUFFIXES = {*ARROW, *WORKBOOKS, *SAS, ".csv", ".tsv"}
MODEL_SUFFIXES = {".pkl", ".pickle", ".joblib", ".skops", ".onnx", ".cbm", ".ubj"}


def open_table(source: Any, wanted: Collection[str], settings: DataSettings, role: str = "the data") -> Table:
    """`wanted` holds the column names that the run expects; they show where the header is."""
    if isinstance(source, pd.DataFrame):
        table = from_frame(source, role)
    elif isinstance(source, str | Path):
        table = _open_file(Path(source), wanted, settings)
    else:
        raise InputError(f"Give {role} as a pandas DataFrame or a path, not as {type(source).__name__}.")
    table.decimal = settings.decimal
    return table


def _open_file(path: Path, wanted: Collection[str], settings: DataSettings) -> Table:
    suffix = path.suffix.lower()
    if not path.exists():
        raise InputError(f"There is no data file {path}.")
    if suffix in MODEL_SUFFIXES:
        raise InputError(f"{path.name} looks like a model, not data. The order is: validate MODEL DATA.")
    if path.is_file() and path.stat().st_size == 0:
        raise InputError(f"{path.name} is empty.")
    try:
        if path.is_dir() or suffix in ARROW:
            return _arrow(path, ARROW.get(suffix, "parquet"))
        if suffix in WORKBOOKS:
            return _workbook(path, wanted, settings.sheet)
        if suffix in SAS:
            return _sas(path, settings.encoding)
        return read_text(path, wanted, settings.encoding)
    except InputError:
        raise
    except Exception as error:  # each reader has errors of its own
        raise unreadable(path.name, error) from error


def _arrow(path: Path, kind: str) -> Table:
    dataset = pyarrow.dataset.dataset(path.resolve(), format=kind, partitioning="hive")
    if not dataset.files:
        raise InputError(f"The folder {path} holds no Parquet files.")

    def scan(columns: list[str]) -> Iterator[pd.DataFrame]:
        rows = BATCH_CELLS // max(4, len(columns))
        # Read-ahead would hold many batches in memory at once.
        for batch in dataset.to_batches(columns=columns, batch_size=rows, batch_readahead=0, fragment_readahead=0):
            frame = batch.to_pandas()
            yield frame if set(columns) <= set(frame.columns) else batch.to_pandas(ignore_metadata=True)  # an index

    return Table(path.name, dataset.schema.names, scan)


def _sas(path: Path, encoding: str) -> Table:
    with pd.read_sas(path, encoding=encoding, iterator=True) as reader:
        frame = reader.read()
        if len(frame) != reader.row_count:
            raise EOFError(f"it declares {reader.row_count} rows and holds {len(frame)}")
    return from_frame(frame, path.name, typed=False)


def _workbook(path: Path, wanted: Collection[str], sheet: str | None) -> Table:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > limits.WORKBOOK_BYTES:
                raise InputError(f"{path.name} unpacks to more than the limit of {limits.WORKBOOK_BYTES:,} bytes.")
    sheets = pd.read_excel(path, sheet_name=None, header=None, dtype=object, engine="calamine", na_filter=False)
    if sheet:
        sheet = Names(sheets, f"the sheets of {path.name}").require(sheet, "data.sheet")
        sheets = {sheet: sheets[sheet]}
    tops = {name: cells.head(limits.HEADER_SEARCH_ROWS).map(str).to_numpy().tolist() for name, cells in sheets.items()}
    headers = {name: header for name, top in tops.items() if (header := find_header(top, wanted))}
    if not headers:
        raise InputError(f"{path.name} is empty.")
    best = [name for name, header in headers.items() if header.matches == max(h.matches for h in headers.values())]
    if len(best) > 1:
        raise InputError(
            f"In {path.name} the sheets {listing(best)} all fit. Choose one with data.sheet in the config."
        )
    header = headers[best[0]]
    cells = sheets[best[0]].iloc[header.first_data_row :]
    cells = cells.mask(cells == "").dropna(how="all").infer_objects().set_axis(header.names, axis=1)
    table = from_frame(cells, path.name, typed=False)
    table.notes = header_notes(header, path.name)
    if len(sheets) > 1:
        table.notes.append(f"The data are taken from the sheet '{best[0]}' of {path.name}.")
    return table
