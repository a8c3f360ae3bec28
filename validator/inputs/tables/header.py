"""Where the header is, in a file that may open with titles or a second header."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from validator.inputs.names import loose
from validator.inputs.tables.values import BLANKS

_NUMBER = re.compile(r"\s*[-+]?[\d.,]*\d([eE][-+]?\d+)?\s*")


@dataclass(frozen=True)
class Header:
    names: list[str]
    row: int
    first_data_row: int
    matches: int  # wanted names that it holds


def find_header(rows: Sequence[Sequence[str]], wanted: Collection[str]) -> Header | None:
    """The row with most of the wanted names; failing that, the last row of words above the first numbers."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    if not any(filled):
        return None
    names = {loose(name) for name in wanted}
    matches = [len(names & {loose(cell) for cell in row}) for row in rows]
    numeric = [any(_NUMBER.fullmatch(cell) for cell in row) for row in rows]
    wide = [i for i, cells in enumerate(filled) if cells > max(filled) / 2]
    first_numbers = next((i for i in wide if numeric[i]), None)
    if max(matches):
        row = max(range(len(rows)), key=lambda i: (matches[i], filled[i], -i))
    else:
        row = max((i for i in wide if i < (first_numbers or 0)), default=wide[0])
    start = row + 1
    # A row of units or descriptions under the header has words wherever the data have numbers.
    below = [i for i in wide if i > row]
    if len(below) > 2 and not numeric[below[0]] and numeric[below[1]]:
        cells = [mine for mine, next_ in zip(rows[below[0]], rows[below[1]], strict=False) if _NUMBER.fullmatch(next_)]
        if sum(cell.strip().lower() not in BLANKS for cell in cells) > 1:
            start = below[0] + 1
    return Header([cell.strip().lstrip("\ufeff") for cell in rows[row]], row, start, matches[row])


def header_notes(header: Header, name: str) -> list[str]:
    notes = [f"The header of {name} is taken from row {header.row + 1}."] if header.row else []
    if header.first_data_row > header.row + 1:
        notes.append(f"Row {header.first_data_row} of {name} is read as a second header, not as data.")
    return notes
