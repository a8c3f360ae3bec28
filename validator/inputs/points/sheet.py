"""Finds the rows of a points table, and remembers the cell of each entry."""

import csv
import re
import unicodedata
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from validator import limits
from validator.data.names import loose
from validator.data.tables.files import WORKBOOKS
from validator.data.tables.streams import encoding_of, open_text
from validator.data.tables.table import unreadable
from validator.data.tables.workbooks import read_sheets, unmerged
from validator.errors import InputError
from validator.formats import level, listing

Grid = list[list[Any]]

# The likeliest come first. Some call a variable an attribute, and others its bins.
_HEADINGS = {
    "variable": "variable variablename characteristic feature featurename factor riskfactor "
    "predictor driver field input attribute",
    "bin": "bin bins binlabel binrange valuerange range band bucket interval attribute "
    "attributes class group category level condition value values",
    "points": "points point scorecardpoints scorepoints partialscore score",
}
_BASE = re.compile(r"(base|basic|starting|initial)(points?|score|value)?|intercept|constant|offset")


@dataclass(frozen=True)
class Cell:
    value: Any
    file: str
    address: str  # such as B7

    @property
    def text(self) -> str:
        written = level(self.value) if str(self.value).strip() else ""
        return unicodedata.normalize("NFKC", written).strip()  # such as a non-breaking space

    @property
    def as_name(self) -> str:
        """Its letters stay as they are: x² is not the column x2."""
        return level(self.value).strip() if self.text else ""

    def __str__(self) -> str:
        return f"{self.file}, cell {self.quoted}"

    @property
    def quoted(self) -> str:
        return f"{self.address} ('{' '.join(self.text.split())[:60]}')"


@dataclass(frozen=True)
class Line:
    bin: Cell
    points: Cell
    has_borrowers: bool  # by the table's own count

    def is_special(self) -> bool:
        return self.bin.text.casefold() == "special"


@dataclass(frozen=True)
class Sheet:
    lines: dict[str, list[Line]]  # by variable
    base: Cell | None


def read_sheet(path: Path, encoding: str | None) -> Sheet | None:
    """None if nothing in the file has the headings of a points table."""
    try:
        grids = _workbook(path) if path.suffix.lower() in WORKBOOKS else _text(path, encoding)
    except InputError:
        raise
    except Exception as error:  # each reader has errors of its own
        raise unreadable(path.name, error) from error
    found = {name: header for name, grid in grids.items() if (header := _header(grid))}
    if len(found) > 1:
        raise InputError(
            f"In {path.name} the sheets {listing(found)} each hold a points table. "
            "Save the one to validate in a file of its own."
        )
    for name, (row, columns) in found.items():
        if len(grids[name]) > limits.POINTS_TABLE_ROWS:
            raise InputError(
                f"{path.name} has more than the limit of {limits.POINTS_TABLE_ROWS:,} rows "
                "for a points table."
            )
        sheet = _read_rows(grids[name], row, columns, path.name)
        _refuse_other_parts(grids[name], columns, sheet, path.name)
        return sheet
    return None


def _workbook(path: Path) -> dict[str, Grid]:
    grids = {}
    for name, cells in read_sheets(path).items():
        if header := _header(cells.head(limits.HEADER_SEARCH_ROWS).to_numpy().tolist()):
            grids[name] = unmerged(path, name, cells, header[0] + 1).to_numpy().tolist()
    return grids


def _text(path: Path, encoding: str | None) -> dict[str, Grid]:
    for separator in ",;\t|":
        with open_text(path, encoding_of(path, encoding)) as text:
            rows = csv.reader(text, delimiter=separator, skipinitialspace=separator != "\t")
            grid = list(islice(rows, limits.HEADER_SEARCH_ROWS))
            if _header(grid):
                return {path.name: grid + list(islice(rows, limits.POINTS_TABLE_ROWS))}
    return {}


def _header(grid: Grid) -> tuple[int, dict[str, int]] | None:
    """Its row, and the column of each role."""
    for row, cells in enumerate(grid[: limits.HEADER_SEARCH_ROWS]):
        headings = list(map(loose, cells))
        columns: dict[str, int] = {}
        for role, names in _HEADINGS.items():
            places = (headings.index(name) for name in names.split() if name in headings)
            place = next((place for place in places if place not in columns.values()), None)
            if place is not None:
                columns[role] = place
        if len(columns) == len(_HEADINGS):
            return row, columns
    return None


def _read_rows(grid: Grid, header: int, columns: dict[str, int], file: str) -> Sheet:
    headings = list(map(loose, grid[header]))
    for place in columns.values():
        if headings.count(headings[place]) > 1:
            raise InputError(f"{_cell(grid, header, place, file)}: two columns have this heading.")
    lines: dict[str, list[Line]] = {}
    spelling: dict[str, str] = {}
    base = None
    name = ""
    for row in range(header + 1, len(grid)):
        variable, bin, points = (_cell(grid, row, place, file) for place in columns.values())
        if loose(points.text) == headings[columns["points"]]:  # the header again
            continue
        _refuse_overflow(grid, row, len(headings), file)
        if _is_base(variable, bin):
            if base:
                raise InputError(f"{points}: the base points are in {base.address} already.")
            base, name = points, ""
            continue
        # A variable may be named once, above or beside its bins, as in a merged cell.
        name = spelling.setdefault(loose(variable.as_name), variable.as_name) or name
        if not bin.text and not points.text:
            continue
        for cell, lacks in ((variable, not name), (bin, not bin.text), (points, not points.text)):
            if lacks:
                raise InputError(
                    f"{file}, cell {cell.address} is empty, or a formula that was never "
                    "calculated. Each row needs a variable, a bin and "
                    "points; write 'missing' for empty values, and remove totals."
                )
        count = _cell(grid, row, headings.index("count"), file).text if "count" in headings else ""
        lines.setdefault(name, []).append(Line(bin, points, count not in ("", "0", "0.0")))
    if not lines:
        raise InputError(f"{file} has the headings of a points table, and no bins.")
    return Sheet(lines, base)


def _refuse_other_parts(grid: Grid, columns: dict[str, int], sheet: Sheet, file: str) -> None:
    """Base points or a second table, in a place that is not read."""
    bin_headings, point_headings = (set(_HEADINGS[role].split()) for role in ("bin", "points"))
    for row, cells in enumerate(grid):
        outside = {
            place: loose(cell) for place, cell in enumerate(cells) if place not in columns.values()
        }
        beside = [
            place
            for place in outside
            if outside[place] in bin_headings and outside.get(place + 1) in point_headings
        ]
        if beside:
            raise InputError(
                f"{_cell(grid, row, beside[0], file)} heads a second table. "
                "Move its rows under those of the first."
            )
        for place, cell in enumerate(cells):
            names_base = re.match(r"(base|basic|starting)(points?|score)|intercept", loose(cell))
            has_number = any(re.search(r"\d", str(later)) for later in cells[place : place + 3])
            if names_base and has_number and sheet.base is None:
                raise InputError(
                    f"{_cell(grid, row, place, file)} is not a row of the table. If every score "
                    "starts from it, make it one, with 'Base points' as its variable. "
                    "If not, add that row with 0 points."
                )


def _refuse_overflow(grid: Grid, row: int, width: int, file: str) -> None:
    for place in range(width, len(grid[row])):
        if (cell := _cell(grid, row, place, file)).text:
            raise InputError(
                f"{cell} lies beyond the last heading. Put quotes around a bin that holds the "
                "file's separator."
            )


def _is_base(variable: Cell, bin: Cell) -> bool:
    if not variable.text:
        return bool(re.fullmatch(r"base(points?|score)|intercept", loose(bin.text)))
    has_no_bin = re.fullmatch(r"[-–—]?|nan?|n/a|none|all\w*|everyone", loose(bin.text))
    is_called_so = _BASE.fullmatch(loose(variable.text).strip("()"))
    return bool(is_called_so and (has_no_bin or _BASE.fullmatch(loose(bin.text))))


def _cell(grid: Grid, row: int, column: int, file: str) -> Cell:
    letters = ""
    number = column + 1
    while number:
        number, letter = divmod(number - 1, 26)
        letters = chr(ord("A") + letter) + letters
    value = grid[row][column] if column < len(grid[row]) else ""
    return Cell(value, file, f"{letters}{row + 1}")
