"""Excel and OpenDocument workbooks. Hidden and filtered rows are data like any others."""

import re
import zipfile
from collections.abc import Collection
from pathlib import Path

import pandas as pd
from python_calamine import CalamineWorkbook, MergedCellsNotSupported

from validator import limits
from validator.data.names import Names
from validator.data.tables.frames import from_frame
from validator.data.tables.header import (
    Header,
    find_header,
    header_notes,
    like_data,
    refuse_data_above,
)
from validator.data.tables.table import Table
from validator.errors import InputError
from validator.formats import listing

Rows = list[list[str]]


def read_sheets(path: Path) -> dict[str, pd.DataFrame]:
    """Every cell from A1 on, with an empty one as empty text."""
    _refuse_too_large(path)
    return pd.read_excel(
        path, sheet_name=None, header=None, dtype=object, engine="calamine", na_filter=False
    )


def read_workbook(path: Path, wanted: Collection[str], sheet: str | None) -> Table:
    sheets = read_sheets(path)
    if sheet:
        sheet = Names(sheets, f"the sheets of {path.name}").require(sheet, "data.sheet")
        sheets = {sheet: sheets[sheet]}
    tops = {name: _top_rows(cells) for name, cells in sheets.items()}
    chosen, header = _data_sheet(tops, wanted, path.name)
    refuse_data_above(header, path.name)
    _refuse_continuation(tops, chosen, header, path.name)
    cells = unmerged(path, chosen, sheets[chosen], header.first_data_row)
    cells = cells.iloc[header.first_data_row :]
    cells = cells[~cells.isin(["", " "]).all(axis=1)]
    cells = cells.mask(cells.isin([""])).infer_objects().set_axis(header.names, axis=1)
    table = from_frame(cells, path.name, typed=False)
    table.flaws |= _uncalculated(path, cells)
    table.notes = header_notes(header, path.name)
    if len(sheets) > 1:
        table.notes.append(f"The data are taken from the sheet '{chosen}' of {path.name}.")
    return table


def _top_rows(cells: pd.DataFrame) -> Rows:
    return cells.head(limits.HEADER_SEARCH_ROWS).map(str).to_numpy().tolist()


def unmerged(path: Path, sheet: str, cells: pd.DataFrame, first_row: int) -> pd.DataFrame:
    """A cell merged down several rows holds its value in the first alone, and means it for all."""
    if not cells.iloc[first_row:].isin([""]).any(axis=None):
        return cells
    try:
        with CalamineWorkbook.from_path(path) as book:
            ranges = book.get_sheet_by_name(sheet, load_merged_cells=True).merged_cell_ranges or []
    except MergedCellsNotSupported:  # an OpenDocument file
        return cells
    values = cells.to_numpy(object, copy=True)
    for (top, left), (bottom, _) in ranges:
        if first_row <= top < len(values) and left < values.shape[1]:
            values[top : bottom + 1, left] = values[top, left]
    return pd.DataFrame(values, dtype=object)


def _uncalculated(path: Path, cells: pd.DataFrame) -> dict[str, str]:
    """A program can write formulas without their results, and such a column reads as empty."""
    empty = [
        str(name) for name, column in cells.items() if column.isna().all() and str(name).strip()
    ]
    if not empty or not zipfile.is_zipfile(path):
        return {}
    with zipfile.ZipFile(path) as archive:
        sheets = [name for name in archive.namelist() if name.startswith("xl/worksheets/sheet")]
        if not any(re.search(rb"</f>(<v ?/>|<v></v>)?</c>", archive.read(name)) for name in sheets):
            return {}
    problem = (
        "is empty, and the workbook holds formulas that were never calculated. Open it and save it."
    )
    return {name: f"In {path.name}, the column '{name}' {problem}" for name in empty}


def _refuse_too_large(path: Path) -> None:
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
    if unpacked > limits.WORKBOOK_BYTES:
        raise InputError(
            f"{path.name} unpacks to more than the limit of {limits.WORKBOOK_BYTES:,} bytes."
        )


def _data_sheet(tops: dict[str, Rows], wanted: Collection[str], book: str) -> tuple[str, Header]:
    headers = {name: header for name, top in tops.items() if (header := find_header(top, wanted))}
    if not headers:
        raise InputError(f"{book} is empty.")
    most = max(header.matches for header in headers.values())
    best = [name for name, header in headers.items() if header.matches == most]
    if len(best) > 1:
        raise InputError(
            f"In {book} the sheets {listing(best)} all fit. Choose one with data.sheet in the "
            "config or, if they hold one table, save it as one sheet or CSV file."
        )
    return best[0], headers[best[0]]


def _refuse_continuation(tops: dict[str, Rows], chosen: str, header: Header, book: str) -> None:
    data = tops[chosen][header.first_data_row :]
    for name, top in tops.items():
        filled = [row for row in top if any(cell.strip() for cell in row)]
        if name != chosen and any(like_data(row, data) for row in filled[:1]):
            raise InputError(
                f"In {book} the sheet '{name}' has no header and seems to continue the sheet "
                f"'{chosen}'. Save the table as one sheet or CSV file, or choose one sheet with "
                "data.sheet in the config."
            )
