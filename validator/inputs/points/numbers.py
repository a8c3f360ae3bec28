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
from validator.inputs.points.sheet import Cell, Line, Sheet
from validator.methods.arrays import Array

UNSIGNED = r"(?:\d+(?:[.,]\d+|[ '’\u00a0\u202f]\d{3}(?!\d))*|\.\d+)(?:e[-+]?\d+)?"
_EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")  # 1,250


@dataclass(frozen=True)
class Numbers:
    mark: str | None  # None where no number of the table shows it
    stated: str | None  # by data.decimal, which is mainly about the data's file
    by_data: str | None = None  # the only one under which a variable's bounds divide its values
    are_whole: bool = False  # its values
    are_single: bool = False  # they have single precision

    @classmethod
    def of(cls, sheet: Sheet, stated: str | None) -> Self:
        lines = [line for lines in sheet.lines.values() for line in lines]
        written = [line.points.value for line in lines if isinstance(line.points.value, str)]
        table = _as_table([*written, *_in_bins(lines), "0"], None)
        settle_decimal_mark(table, table.columns)
        return cls(table.decimal, stated)

    def for_variable(self, lines: list[Line], values: Array, dtype: Any) -> Self:
        """`values` are its ordinary ones."""
        sizes = np.abs(values[values != 0])
        fitting = set()
        for text in filter(_EITHER_WAY.fullmatch, _in_bins(lines)):
            as_thousands = float(re.sub("[.,]", "", text))
            own, other = (".", ",") if "." in text else (",", ".")
            for mark, bound in ((own, as_thousands / 1000), (other, as_thousands)):
                if len(sizes) and sizes.min() <= bound <= sizes.max():
                    fitting.add(mark)
        by_data = fitting.pop() if len(fitting) == 1 else None
        are_whole = not (values % 1).any()
        return replace(self, by_data=by_data, are_whole=are_whole, are_single=dtype == "float32")

    def points(self, cell: Cell) -> float:
        if isinstance(cell.value, Real) and not isinstance(cell.value, bool):
            return float(cell.value)
        # Points do not run into thousands.
        own = Numbers(self.mark or ("." if "." in cell.text else None), self.stated)
        value, _ = own.read(cell.text.replace("–", "-"), cell)
        if not np.isfinite(value):
            raise InputError(f"{cell} is not a number of points.")
        return value

    def read(self, text: str, cell: Cell) -> tuple[float, int]:
        """With its count of decimals."""
        mark = self._mark_of(text, cell)
        table = _as_table([text], mark)
        (value,), _ = parse_numbers(table.column("number"), table)
        if np.isnan(value):
            raise InputError(f"{cell} is not a number, or holds one that cannot be read.")
        return float(value), len(text.partition(mark)[2])

    def _mark_of(self, text: str, cell: Cell) -> str:
        if not isinstance(cell.value, str):
            return "."
        if not _EITHER_WAY.fullmatch(text):
            has_decimal_comma = re.fullmatch(r"[^,]*,\d+(e.*)?", text) and "." not in text
            groups_with_points = re.fullmatch(r"[-+]?\d+(\.\d{3})+(,\d+|\.\d{3})", text)
            return "," if has_decimal_comma or groups_with_points else "."
        evidence = {self.by_data, self.mark} - {None} or {self.stated}
        if len(evidence) == 1 and None not in evidence:
            return str(evidence.pop())
        raise InputError(
            f"{cell}: '{text}' could have a decimal or a thousands mark. "
            "Write it without a thousands mark, or with a fourth decimal."
        )


def _in_bins(lines: list[Line]) -> list[str]:
    written = []
    for line in lines:
        text = line.bin.text
        # In [1,5) and in the list 1,5 the comma is no decimal mark.
        is_divided_by_comma = re.fullmatch(r"[\[(][^; ]*[\])](%,%.*)?|\d+(,\d+)+", text)
        if is_divided_by_comma:
            text = text.replace(",", " , ")
        if isinstance(line.bin.value, str):
            written += re.findall(UNSIGNED, text)
    return written


def _as_table(written: list[str], mark: str | None) -> Table:
    table = from_frame(pd.DataFrame({"number": written}), "the points table", typed=False)
    table.decimal = mark
    return table
