"""Leaves out the rows of a table that are not borrowers: repeated headers, footers and totals."""

from collections.abc import Collection
from dataclasses import replace
from itertools import takewhile

import numpy as np
import pandas as pd

from validator.data.names import loose
from validator.data.tables.labels import is_remark
from validator.data.tables.survey import END_ROWS, Survey, survey
from validator.data.tables.table import Table, headings, is_saved_index
from validator.data.tables.totals import Totals
from validator.errors import InputError
from validator.formats import listing
from validator.methods.arrays import Array


def without_other_rows(table: Table, wanted: Collection[str]) -> Table:
    if not table.columns:
        raise InputError(f"{table.name} is empty.")
    seen = survey(table, wanted)
    headers = _repeated_headers(table, seen)
    remarks = _remarks(table, seen, headers)
    data = np.ones(len(seen.numbers), bool)
    data[[*headers, *remarks]] = False
    totals = _totals(table, seen, data)
    kinds = {
        "a repeated header": headers,
        "a footer or title": remarks,
        "totals of other rows": totals,
    }
    notes = [_note(table, rows, kind) for kind, rows in kinds.items() if rows]
    left_out = [row + 1 for row in (*headers, *remarks, *totals)]
    return replace(table, left_out=left_out, notes=[*table.notes, *notes])


def _note(table: Table, rows: list[int], kind: str) -> str:
    numbers = listing(row + 1 for row in rows)
    which = f"row {numbers} is" if len(rows) == 1 else f"rows {numbers} are"
    return f"{table.name}: data {which} left out as {kind}."


def _whole_rows(table: Table, rows: list[int]) -> dict[int, list[str]]:
    """Every cell of a few rows, as text."""
    if not rows:
        return {}
    numbers = [row + 1 for row in rows]
    found = {}
    for batch in table.batches(table.columns):
        for number, cells in batch[batch.index.isin(numbers)].astype(object).iterrows():
            found[number - 1] = [_text(cell) for cell in cells]
    return found


def _text(cell: object) -> str:
    return "" if pd.isna(cell) is True else str(cell).strip()  # a list gives an array


def _repeated_headers(table: Table, seen: Survey) -> list[int]:
    """Files joined end to end keep their headers, which must list the columns in one order."""
    names = [loose(name) for name in table.columns]
    suspects = np.flatnonzero(seen.headings > len(seen.sample.columns) / 2).tolist()
    headers = []
    for row, cells in _whole_rows(table, suspects).items():
        for name, cell, column in zip(names, headings(cells), table.columns, strict=True):
            if loose(cell) != name and not is_saved_index(column):
                raise InputError(
                    f"{table.name}: data row {row + 1} is another header, with other columns than "
                    f"the first: it differs at '{column}'. "
                    "Give every part of the table the same columns in the same order."
                )
        headers.append(row)
    return headers


def _remarks(table: Table, seen: Survey, headers: list[int]) -> list[int]:
    """Footers at the table's end, and titles and footers above a repeated header."""
    sparse = seen.gaps & ((~np.isnan(seen.numbers)).sum(axis=1) <= 1)
    runs = []
    for end in (*headers, len(sparse)):
        upwards = range(end - 1, max(0, end - END_ROWS), -1)
        runs.append(list(takewhile(lambda row: sparse[row], upwards)))
    cells = _whole_rows(table, [row for run in runs for row in run])
    others = seen.sample.drop(index=[row + 1 for row in (*cells, *headers)], errors="ignore")

    def holds_remark(row: int) -> bool:
        filled = {name: cell for name, cell in zip(table.columns, cells[row], strict=True) if cell}
        if not 1 <= len(filled) <= 2 or len(filled) == len(table.columns):
            return False
        (name, text), *rest = filled.items()
        # A borrower may have no more than a name and an outcome, so a second cell must follow a
        # colon or count rows.
        if rest and not text.endswith(":") and rest[0][1] != str(row):
            return False
        return name in others and is_remark(text, others[name].dropna())

    return sorted(row for run in runs for row in takewhile(holds_remark, run))


def _totals(table: Table, seen: Survey, data: Array) -> list[int]:
    if not seen.numbers.shape[1]:
        return []
    totals = Totals(seen, data)
    totals.search()
    if totals.doubtful:
        raise InputError(
            f"{table.name}: data row {min(totals.doubtful) + 1} looks like a total or an average "
            "of other rows, but could be a borrower. "
            "Remove it or, if it is a borrower, give it an id and fill it in like the others."
        )
    return np.flatnonzero(data & ~totals.data).tolist()
