"""Tables that keep superseded Parquet files: Delta is read by its log, and others are refused."""

import os
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.fs

from validator.data.tables.frames import frames
from validator.data.tables.table import Table
from validator.errors import InputError, brief
from validator.extras import require

EXPORT = "Export its current rows to Parquet or CSV."


def is_delta(path: Path) -> bool:
    return (path / "_delta_log").is_dir()


def read_delta(path: Path, batch_cells: int) -> Table:
    try:
        deltalake = require("deltalake")
    except InputError as error:
        raise InputError(f"{path.name} is a Delta table: it has a _delta_log. {error}") from None
    root = path.resolve()
    files = pyarrow.fs.SubTreeFileSystem(root.as_posix(), pyarrow.fs.LocalFileSystem())
    try:
        delta = deltalake.DeltaTable(root)
        # This refuses deletion vectors and column mapping. DeltaTable.scan reads them, but in no
        # fixed order of rows.
        dataset = delta.to_pyarrow_dataset(filesystem=files)
    except Exception as error:  # not all of its errors share a base class
        raise InputError(
            f"Cannot read {path.name} by its _delta_log. {EXPORT} {brief(error)}"
        ) from error
    parts = sorted(dataset.get_fragments(), key=lambda part: part.path)

    def pieces(columns: list[str], rows: int) -> Iterator[pa.Table]:
        for part in parts:
            batches = part.to_batches(
                schema=dataset.schema, columns=columns, batch_size=rows, batch_readahead=0
            )
            for batch in batches:
                yield pa.Table.from_batches([batch])

    def scan(columns: list[str]) -> Iterator[pd.DataFrame]:
        rows = batch_cells // max(4, len(columns))
        return frames(pieces(columns, rows), rows)

    note = f"{path.name} is a Delta table, and is read at its latest version, {delta.version()}."
    return Table(path.name, dataset.schema.names, scan, notes=[note])


def refuse_versioned_files(path: Path) -> None:
    """Only its log says which of such a table's files count, so none is read as plain Parquet."""
    above = list(path.resolve().parents)
    within = [Path(folder) for folder, _, _ in os.walk(path, followlinks=True)]
    for folder in (*above, *within):
        if is_delta(folder):
            relation = "is part of" if folder in above else "holds"
            raise InputError(
                f"{path.name} {relation} the Delta table {folder.name}, whose "
                "_delta_log says which rows are current. Give that table's own folder."
            )
        if (folder / ".hoodie").is_dir():
            raise InputError(
                f"{folder.name} is a Hudi table, whose files hold superseded rows. {EXPORT}"
            )
        if any(folder.glob("metadata/*.metadata.json*")):
            raise InputError(
                f"{folder.name} is an Iceberg table, whose files hold superseded rows. {EXPORT}"
            )
