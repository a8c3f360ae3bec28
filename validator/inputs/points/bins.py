"""What a variable of numbers and one of levels have in common."""

import datetime
from abc import ABC, abstractmethod
from dataclasses import dataclass

import pandas as pd

from validator.errors import InputError
from validator.expectation import Expectation
from validator.inputs.points.sheet import Cell
from validator.methods.arrays import Array

MISSING = {"missing", "null", "nan", "na", "n/a", "<na>", "blank", "empty", "missing value"}
MISSING |= {"missing values", "is null", "is missing", "(missing)", "(blank)", "_missing_", "."}
REST = {"else", "otherwise", "rest", "all other", "all others", "any other", "anything else"}
REST |= {"everything else", "all else"}
# These mean the same, unless the data hold a level of that name.
MAY_BE_MISSING = {"unknown", "none", "no data", "not given", "not available", "no information"}
MAY_BE_REST = {"other", "others"}


@dataclass(frozen=True)
class Award:
    points: float
    cell: Cell  # of its bin


class Characteristic(ABC):
    """One variable's bins."""

    def __init__(self, name: str, first: Cell) -> None:
        self.name = name
        self._first = first
        self.apart: dict[str, Award] = {}  # for "missing" and for the "rest"
        self.caution: str | None = None

    @abstractmethod
    def points(self, cells: pd.Series) -> Array: ...

    @abstractmethod
    def expectation(self) -> Expectation: ...

    def set_apart(self, role: str, award: Award) -> None:
        if role in self.apart:
            raise overlap(self.apart[role].cell, award.cell)
        self.apart[role] = award

    def when_missing(self) -> float:
        if "missing" not in self.apart:
            raise self.no_bin("its empty cells", "missing")
        return self.apart["missing"].points

    def no_bin(self, what: str, to_add: str) -> InputError:
        return InputError(
            f"{self._first.file}: '{self.name}' has no bin for {what}; its bins begin at cell "
            f"{self._first.address}. Add a row for '{to_add}', with the points given in use."
        )


def overlap(first: Cell, second: Cell) -> InputError:
    return InputError(f"{first} overlaps {second.quoted}. Each value must be in one bin.")


def unread_range(cell: Cell) -> InputError:
    if isinstance(cell.value, datetime.date):
        return InputError(f"{cell} is a date, as a spreadsheet makes of 1-3. Write '1 to 3'.")
    if "%" in cell.text.replace("%,%", ""):
        return InputError(
            f"{cell} could mean a fraction or a percentage. Write it as the data hold it."
        )
    return InputError(
        f"{cell} is no range, and the data hold numbers. Write it as '< 25', '25 to 34', "
        "'[25, 35)', '35+' or 'missing'; or, if it names a code, write the code."
    )
