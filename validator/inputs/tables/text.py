"""CSV, TSV and the like. Every cell is read as text; `values` gives it a type."""

import csv
import io
from collections.abc import Collection, Iterator
from functools import reduce
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from pandas.io.common import get_handle

from validator import limits
from validator.errors import InputError
from validator.inputs.tables.header import Header, find_header, header_notes
from validator.inputs.tables.table import Table, headings, refuse_too_wide

SEPARATORS = ",;\t| "
BLOCK_BYTES = 16 * 1024**2


def read_text(path: Path, wanted: Collection[str], encoding: str) -> Table:
    with get_handle(path, "r", encoding=encoding, compression="infer") as opened:
        opening = opened.handle.read(BLOCK_BYTES // 4).lstrip("\ufeff")
    if "\0" in opening:
        raise UnicodeError
    lines = list(islice(io.StringIO(opening, newline=""), 4 * limits.HEADER_SEARCH_ROWS))
    layouts = [layout for separator in SEPARATORS if (layout := _layout(lines, separator, wanted))]
    if not layouts:
        raise InputError(f"{path.name} is empty, or is not a table.")
    _, separator, header, skipped_lines, width = max(layouts, key=lambda layout: layout[0])
    refuse_too_wide(width, path.name)
    names = header.names
    if width == len(names) + 1 and separator == " ":  # R writes no heading over its row names
        names = ["", *names]
    names = headings((names + [""] * width)[:width] if not any(names[width:]) else names)

    def scan(columns: list[str]) -> Iterator[pd.DataFrame]:
        for batch in _batches(path, encoding, separator, skipped_lines, len(names)):
            yield pa.table([batch.column(names.index(c)) for c in columns], names=columns).to_pandas()

    return Table(path.name, names, scan, typed=False, separator=separator, notes=header_notes(header, path.name))


def _layout(lines: list[str], separator: str, wanted: Collection[str]) -> tuple[Any, str, Header, int, int] | None:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ")
    try:
        parsed = [(row, reader.line_num) for row in islice(reader, 2 * limits.HEADER_SEARCH_ROWS)]
    except csv.Error:
        return None
    rows = [row for row, _ in parsed]
    header = find_header(rows[: limits.HEADER_SEARCH_ROWS + 3], wanted)
    if header is None:
        return None
    widths = [len(row) for row in rows[header.first_data_row :] if any(cell.strip() for cell in row)]
    width = max(set(widths), key=widths.count, default=len(header.names))
    fit = (header.matches, width == len(header.names) > 1, separator != " " and width > 1, width)
    return fit, separator, header, parsed[header.first_data_row - 1][1], width


def _batches(path: Path, encoding: str, separator: str, skipped_lines: int, width: int) -> Iterator[pa.RecordBatch]:
    misfits = []

    def on_misfit(row: Any) -> str:
        if not row.text.strip(f'{separator} \t\x1a"'):
            return "skip"
        misfits.append(row)
        return "error"

    names = [str(i) for i in range(width)]
    with get_handle(path, "rb", compression="infer", is_text=False) as opened:
        try:
            for batch in pyarrow.csv.open_csv(
                opened.handle,
                pyarrow.csv.ReadOptions(
                    skip_rows=skipped_lines,
                    column_names=names,
                    encoding=encoding,
                    block_size=BLOCK_BYTES,
                    use_threads=False,
                ),
                pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=True, invalid_row_handler=on_misfit),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
            ):
                filled = (pc.not_equal(pc.ascii_trim_whitespace(column), "") for column in batch.columns)
                first = next(filled)
                yield batch if pc.all(first).as_py() else batch.filter(reduce(pc.or_, filled, first))
        except pa.ArrowInvalid as error:
            if misfits:
                row = misfits[0]
                raise InputError(
                    f"{path.name}: row {row.number} has {row.actual_columns} cells where the header has {width}. "
                    "The file may be truncated, end in a footer, or hold an unquoted separator."
                ) from None
            if "Empty CSV" not in str(error):
                raise
