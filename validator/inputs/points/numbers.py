"""The numbers in a points table's cells, whose decimal mark need not be the data's."""

import re
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd

from validator.data.tables.frames import from_frame
from validator.data.tables.table import Table
from validator.data.tables.values import parse_numbers, settle_decimal_mark
from validator.errors import InputError
from validator.inputs.points.sheet import Cell, Sheet
from validator.methods.arrays import Array

UNSIGNED = r"(?:\d+(?:[.,]\d+|[ '’\u00a0\u202f]\d{3}(?!\d))*|\.\d+)(?:e[-+]?\d+)?"
_EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")  # 1,250


@dataclass(frozen=True)
class Numbers:
    mark: str | None  # None where no number of the table shows it
    are_large: bool = False  # the column's values run into thousands
    are_whole: bool = False
    are_single: bool = False  # it has single precision

    @classmethod
    def of(cls, sheet: Sheet, stated: str | None) -> Self:
        lines = [line for lines in sheet.lines.values() for line in lines]
        written = [line.points.value for line in lines if isinstance(line.points.value, str)]
        for line in lines:
            # In [1,5) and in the list 1,5 the comma is no decimal mark.
            is_plain = not re.search(r"^[\[(\]]|%,%|^[\d,]+$", line.bin.text)
            if isinstance(line.bin.value, str) and is_plain:
                written += re.findall(UNSIGNED, line.bin.text)
        table = _as_table(written or ["0"], None)
        settle_decimal_mark(table, table.columns)
        return cls(table.decimal or stated)

    def for_column(self, values: Array, dtype: Any) -> Self:
        are_large = bool(len(values)) and bool((np.abs(values) >= 1000).mean() > 0.02)
        are_whole = not (values % 1).any()
        return replace(
            self, are_large=are_large, are_whole=are_whole, are_single=dtype == "float32"
        )

    def points(self, cell: Cell) -> float:
        if isinstance(cell.value, Real) and not isinstance(cell.value, bool):
            return float(cell.value)
        value, _ = replace(self, are_large=False).read(cell.text.replace("–", "-"), cell)
        if not np.isfinite(value):
            raise InputError(f"{cell} is not a number of points.")
        return value

    def read(self, text: str, cell: Cell) -> tuple[float, int]:
        """With its count of decimals."""
        mark = self._mark_of(text, cell)
        table = _as_table([text], mark)
        (value,), _ = parse_numbers(table.column("number"), table)
        if np.isnan(value):
            raise InputError(f"{cell}: '{text}' is not a number.")
        return float(value), len(text.partition(mark)[2])

    def _mark_of(self, text: str, cell: Cell) -> str:
        is_export = re.match(r"[\[(][^;]*$", cell.text) and not re.search(r"\d,\d.*, ", cell.text)
        if not isinstance(cell.value, str) or is_export:
            return "."
        doubtful = _EITHER_WAY.fullmatch(text)
        if self.mark or not doubtful:
            return self.mark or ("," if re.fullmatch(r"[-+]?\d*,\d+", text) else ".")
        if self.are_large:
            return "." if doubtful[1] == "," else ","
        if doubtful[1] == ".":
            return "."
        raise InputError(
            f"{cell}: '{text}' could have a decimal or a thousands mark. "
            "Write it without a thousands mark, or set data.decimal to '.' or ',' in the config."
        )


def _as_table(written: list[str], mark: str | None) -> Table:
    table = from_frame(pd.DataFrame({"number": written}), "the points table", typed=False)
    table.decimal = mark
    return table
