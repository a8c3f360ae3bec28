"""CSV, TSV and the like. Every cell is read as text; `values` gives it a type."""

import csv
import io
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from validator import limits
from validator.data.tables.delimited import BLOCK_BYTES, Delimited
from validator.data.tables.header import Header, find_header, header_notes, refuse_data_above
from validator.data.tables.streams import encoding_of, open_text
from validator.data.tables.table import Table, duplicates, headings, refuse_too_wide
from validator.errors import InputError

SEPARATORS = ",;\t| "


class _Layout(NamedTuple):
    """How a file's first lines read with one separator."""

    separator: str
    header: Header
    lines_above: int  # the data
    width: int  # of most data rows

    @property
    def merit(self) -> tuple[int, bool, bool, int]:
        """What speaks for this separator, weightiest first."""
        header_fits = self.width == len(self.header.names) > 1
        clearly_splits = self.separator != " " and self.width > 1
        return self.header.matches, header_fits, clearly_splits, self.width


def read_text(path: Path, wanted: Collection[str], stated_encoding: str | None) -> Table:
    encoding = encoding_of(path, stated_encoding)
    with open_text(path, encoding) as text:
        opening = text.read(BLOCK_BYTES // 4).lstrip("\ufeff")
    if "\0" in opening:
        raise UnicodeError
    lines = list(islice(io.StringIO(opening, newline=""), 4 * limits.HEADER_SEARCH_ROWS))
    layouts = [layout for separator in SEPARATORS if (layout := _layout(lines, separator, wanted))]
    if not layouts:
        raise InputError(f"{path.name} is empty, or is not a table.")
    separator, header, lines_above, width = max(layouts, key=lambda layout: layout.merit)
    refuse_too_wide(width, path.name)
    refuse_data_above(header, path.name)
    written = _names(header, width, separator)
    places = {name: place for place, name in enumerate(headings(written))}

    file = Delimited(path, encoding, separator, lines_above, len(written))
    if lines_above > header.first_data_row:  # a title or a heading spans lines
        file.check_quotes()
    notes = []
    if encoding not in ("utf-8", "utf-8-sig"):
        notes.append(f"The text of {path.name} is read as {encoding}.")
    notes += header_notes(header, path.name)
    notes += file.check()

    def scan(columns: list[str]) -> Iterator[pd.DataFrame]:
        for batch in file.batches([places[name] for name in columns]):
            yield batch.to_pandas().set_axis(columns, axis=1)

    flaws = duplicates(written, path.name)
    return Table(
        path.name, list(places), scan, typed=False, separator=separator, notes=notes, flaws=flaws
    )


def _names(header: Header, width: int, separator: str) -> list[str]:
    names = header.names
    if width == len(names) + 1 and separator == " ":  # R writes no heading over its row names
        names = ["", *names]
    if any(names[width:]):
        return names
    return (names + [""] * width)[:width]


def _layout(lines: list[str], separator: str, wanted: Collection[str]) -> _Layout | None:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ")
    try:
        parsed = [(row, reader.line_num) for row in islice(reader, 2 * limits.HEADER_SEARCH_ROWS)]
    except csv.Error:
        return None
    rows = [row for row, _ in parsed]
    header = find_header(rows[: limits.HEADER_SEARCH_ROWS + 3], wanted)
    if header is None:
        return None
    data = rows[header.first_data_row :]
    widths = [len(row) for row in data if any(cell.strip() for cell in row)]
    width = max(set(widths), key=widths.count, default=len(header.names))
    _, lines_above = parsed[header.first_data_row - 1]
    return _Layout(separator, header, lines_above, width)
