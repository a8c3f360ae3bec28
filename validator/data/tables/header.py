"""Where the header is, in a file that may open with titles or a second header."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from validator.data.names import loose
from validator.data.tables.values import BLANKS
from validator.errors import InputError

_NUMBER = re.compile(r"\s*[-+]?[\d.,]*\d([eE][-+]?\d+)?\s*")
# What a borrower may have in place of a plain number: an amount, a date, a flag, an error or a
# word for "missing".
_VALUE = re.compile(
    r"[\W\d]*\d[\W\d]*|[-+]?inf(inity)?|true|false|yes|no|#\w.*[!?]|missing|unknown|not \w+|n\.a\."
)


@dataclass(frozen=True)
class Header:
    names: list[str]
    row: int
    first_data_row: int
    matches: int  # wanted names that it holds
    data_above: int  # rows above it that are laid out like the data


def find_header(rows: Sequence[Sequence[str]], wanted: Collection[str]) -> Header | None:
    """The row with most wanted names; or else the last row of words above the first numbers."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    if not any(filled):
        return None
    names = {loose(name) for name in wanted}
    matches = [len(names & {loose(cell) for cell in row}) for row in rows]
    numeric = [any(map(is_number, row)) for row in rows]
    if max(matches):
        row = max(range(len(rows)), key=lambda i: (matches[i], filled[i], -i))
    else:
        wide = [i for i, cells in enumerate(filled) if cells > max(filled) / 2]
        first_numbers = next((i for i in wide if numeric[i]), 0)
        above = [i for i in wide if i < first_numbers]
        words = [i for i in above if not _holds_values(rows[i], rows[i + 1 :])]
        row = max(words, default=wide[0])
    start = row + 1
    below = [i for i in range(start, len(rows)) if filled[i]]
    words_follow = len(below) > 2 and not numeric[below[0]]
    if words_follow and _describes(rows[below[0]], [rows[i] for i in below[1:]]):
        start = below[0] + 1
    return Header(
        names=[cell.strip().lstrip("\ufeff") for cell in rows[row]],
        row=row,
        first_data_row=start,
        matches=matches[row],
        data_above=sum(like_data(earlier, rows[start:]) for earlier in rows[:row]),
    )


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def like_data(row: Sequence[str], data: Sequence[Sequence[str]]) -> bool:
    """Whether a row has numbers and words in the same places as one of the data's rows."""

    def pattern(cells: Sequence[str]) -> dict[int, bool]:
        return {place: is_number(cell) for place, cell in enumerate(cells) if cell.strip()}

    mine = pattern(row)
    return len(mine) > 1 and any(mine.values()) and any(mine == pattern(other) for other in data)


def _describes(row: Sequence[str], data: Sequence[Sequence[str]]) -> bool:
    """A row of units has words where the data have numbers, and nothing that a borrower has."""
    over_numbers = [cell for cell, under in zip(row, data[0], strict=False) if is_number(under)]
    words = sum(cell.strip().lower() not in BLANKS for cell in over_numbers)
    filled = sum(cell.strip().lower() not in BLANKS for cell in row)
    return (words > 1 or words == filled == 1) and not _holds_values(row, data)


def _holds_values(row: Sequence[str], data: Sequence[Sequence[str]]) -> bool:
    others = [other for other in data if other != row]  # a header may be repeated
    for place, cell in enumerate(row):
        text = cell.strip().lower()
        if text in (*BLANKS, "0/1", "1/0", "0-1"):
            continue
        column = [other[place] for other in others if place < len(other)]
        # L1 above L2 is an id, but X1 above 0.5 is a heading.
        forms = {re.sub(r"\d+", "0", under) for under in column}
        if _VALUE.fullmatch(text) or re.sub(r"\d+", "0", cell) in forms:
            return True
    return all(cell.strip().lower() in BLANKS for cell in row)


def refuse_data_above(header: Header, name: str) -> None:
    if header.data_above > 2:  # one or two may be totals, or the columns' numbers
        raise InputError(
            f"{name} has {header.data_above} rows of data above its header, which is in row "
            f"{header.row + 1}. Move the header to the top, or remove those rows."
        )


def header_notes(header: Header, name: str) -> list[str]:
    notes = [f"The header of {name} is taken from row {header.row + 1}."] if header.row else []
    if header.first_data_row > header.row + 1:
        notes.append(
            f"Row {header.first_data_row} of {name} is read as a second header, not as data."
        )
    return notes
