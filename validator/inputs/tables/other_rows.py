"""Leaves out the rows of a table that are not borrowers: repeated headers, footers and totals."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from validator.errors import InputError
from validator.formats import listing
from validator.inputs.names import loose
from validator.inputs.tables.labels import is_remark
from validator.inputs.tables.survey import END_ROWS, Survey, survey
from validator.inputs.tables.table import Table, headings, is_saved_index
from validator.inputs.tables.totals import Totals
from validator.methods.arrays import Array


def without_other_rows(table: Table, wanted: Collection[str]) -> Table:
    if not table.columns:
        raise InputError(f"{table.name} is empty.")
    seen = survey(table, wanted)
    headers = _repeated_headers(table, seen)
    footer = _footer(table, seen)
    data = np.ones(len(seen.numbers), bool)
    data[[*headers, *footer]] = False
    totals = _totals(table, seen, data)
    notes = [
        f"{table.name}: data {'row' if len(rows) == 1 else 'rows'} {listing(row + 1 for row in rows)} "
        f"{'is' if len(rows) == 1 else 'are'} left out as {kind}."
        for kind, rows in (("a repeated header", headers), ("a footer", footer), ("totals of other rows", totals))
        if rows
    ]
    left_out = [row + 1 for row in (*headers, *footer, *totals)]
    return replace(table, left_out=left_out, notes=[*table.notes, *notes])


def _whole_rows(table: Table, rows: list[int]) -> dict[int, list[str]]:
    """Every cell of a few rows, as text."""
    found: dict[int, list[str]] = {}
    for batch in table.batches(table.columns) if rows else []:
        for number, cells in batch[batch.index.isin([row + 1 for row in rows])].astype(object).iterrows():
            found[number - 1] = ["" if pd.isna(cell) is True else str(cell).strip() for cell in cells]
    return found


def _repeated_headers(table: Table, seen: Survey) -> list[int]:
    """Files that were joined end to end keep their headers, which must list the columns in one order."""
    names = [loose(name) for name in table.columns]
    suspects = np.flatnonzero(seen.headings > len(seen.sample.columns) / 2).tolist()
    headers = []
    for row, cells in _whole_rows(table, suspects).items():
        for name, cell, column in zip(names, headings(cells), table.columns, strict=True):
            if loose(cell) != name and not is_saved_index(column):
                raise InputError(
                    f"{table.name}: data row {row + 1} is another header, with other columns than the first: "
                    f"it differs at '{column}'. Give every part of the table the same columns in the same order."
                )
        headers.append(row)
    return headers


def _footer(table: Table, seen: Survey) -> list[int]:
    """The last rows, if they hold only a remark."""
    count, last = 0, len(seen.numbers) - 1
    while count < min(END_ROWS, last) and (~np.isnan(seen.numbers[last - count])).sum() <= 1:
        count += 1
    suspects = [row for row in range(last - count + 1, last + 1) if seen.gaps[row]]
    cells_of = _whole_rows(table, suspects)
    footer = []
    for row in range(last, last - count, -1):
        filled = {name: cell for name, cell in zip(table.columns, cells_of.get(row, []), strict=False) if cell}
        if not 1 <= len(filled) <= 2 or len(filled) == len(table.columns):
            break
        name, text = next(iter(filled.items()))
        if name not in seen.sample:
            break
        if not is_remark(text, seen.sample[name].loc[: last - count + 1].dropna()):
            break
        if len(filled) == 2 and not text.endswith(":"):  # a borrower may have no more than a name and an outcome
            break
        footer.append(row)
    return footer[::-1]


def _totals(table: Table, seen: Survey, data: Array) -> list[int]:
    if not seen.numbers.shape[1]:
        return []
    totals = Totals(seen, data)
    totals.search()
    if totals.doubtful:
        raise InputError(
            f"{table.name}: data row {min(totals.doubtful) + 1} looks like a total or an average of other rows, but "
            "could be a borrower. Remove it or, if it is a borrower, give it an id and fill it in like the others."
        )
    return np.flatnonzero(data & ~totals.data).tolist()
