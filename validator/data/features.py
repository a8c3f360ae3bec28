"""Features: from a table's cells to the matrix that checks alter, and back to the model's form."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from validator import formats, limits
from validator.config import FeatureSettings
from validator.data.tables.table import Table
from validator.data.tables.values import (
    comparable,
    holds_numbers,
    is_padded,
    parse_numbers,
    to_numbers,
)
from validator.errors import InputError
from validator.expectation import Expectation
from validator.methods.arrays import Array
from validator.methods.columns import Kind

WITHHELD = "(withheld)"
# What pandas.read_csv takes for a missing value, as its manual lists under `na_values`.
STR_NA_VALUES = {
    *("", "#N/A", "#N/A N/A", "#NA", "-1.#IND", "-1.#QNAN", "-NaN", "-nan", "1.#IND", "1.#QNAN"),
    *("<NA>", "N/A", "NA", "NULL", "NaN", "None", "n/a", "nan", "null"),
}


@dataclass
class Feature:
    name: str
    settings: FeatureSettings
    expects: Expectation
    kind: Kind
    dtype: Any = None  # as stored, or as pandas would read it
    as_stored: bool = False  # the model may tell an integer from a float, or a single from a double
    numbered: bool = False  # a category whose levels are numbers, however a file spells them
    boxed: bool = False  # true and false with blanks, which pandas holds as objects
    heading: str | None = None
    # A category's code is its place here; unseen ones are added.
    levels: list[Any] = field(default_factory=list)
    respelt: dict[str, str] = field(default_factory=dict)
    # What keeps single borrowers out of the output; see privacy.py.
    secret: bool = False  # no value is shown
    hidden_levels: set[int] = field(default_factory=set)
    step: float = 0  # numbers are shown rounded to it
    like_id: bool = False  # not even a decile is stored unrounded

    @property
    def label(self) -> str:
        return self.settings.label or self.heading or self.name

    @property
    def categorical(self) -> bool:
        return self.kind.categorical

    @property
    def known_levels(self) -> int | None:
        """Codes from here on are levels that the model never saw."""
        return None if self.expects.levels is None else len(self.expects.levels)

    def lasting_name(self, code: int) -> str:
        """By which runs are compared. An extract of dummies does not name the level without one."""
        is_base = self.expects.has_base and code == 0
        return "the base level" if is_base else formats.level(self.levels[code])

    def shows(self, value: float) -> bool:
        return not self.secret and value not in self.hidden_levels

    def rounded(self, values: Any) -> Any:
        return np.round(values, -round(np.log10(self.step))) if self.step else values

    def describe(self, value: float) -> str:
        if np.isnan(value):
            return "missing"
        if value in self.kind.special or np.isinf(value):
            return formats.real(value)
        if not self.shows(value):
            return WITHHELD
        if self.categorical:
            return formats.level(self.levels[int(value)])
        return formats.coefficient(self.rounded(value))

    def encode(self, cells: pd.Series, table: Table) -> Array:
        if self.expects.lenient:
            return parse_numbers(cells, table)[0]
        if not self.categorical:
            return to_numbers(cells, table, allow_infinite=True)
        return self._level_codes(cells, table)

    def _level_codes(self, cells: pd.Series, table: Table) -> Array:
        try:
            codes, spellings = pd.factorize(cells)
        except TypeError:
            raise InputError(
                f"Column '{self.name}' holds lists or records. Give each value a column."
            ) from None
        if len(spellings) + len(self.levels) > 2 * limits.LEVELS:
            raise self._too_many_levels()
        values = list(spellings)
        if self.numbered and holds_numbers(cells, table):
            distinct = pd.Series(spellings, name=cells.name)
            values = to_numbers(distinct, table, allow_infinite=True).tolist()
        elif self.expects.text and self.expects.guessed:
            values = list(map(_spelt, values))
        # A spreadsheet drops the zeros of 01 and 1.10 from every cell, or from none.
        stored_as_text = table.typed and all(isinstance(value, str) for value in values)
        zeros_kept = stored_as_text or any(map(is_padded, values))
        place = {}
        for value in sorted(values, key=sort_key):  # new levels get their codes in this order
            place[value] = self._code(value, table.typed, zeros_kept)
        if len(self.levels) > limits.LEVELS:
            raise self._too_many_levels()
        blank = self._code(None, table.typed, zeros_kept=True)  # last, for pandas' code -1
        return np.array([*(place[value] for value in values), blank], float)[codes]

    def _too_many_levels(self) -> InputError:
        return InputError(
            f"Column '{self.name}' has more than the limit of {limits.LEVELS:,} levels."
        )

    @cached_property
    def _exact(self) -> dict[Any, int]:
        return {level: code for code, level in enumerate(self.levels)}

    @cached_property
    def _respellings(self) -> dict[Any, list[int]]:
        """The codes of the model's own levels, by each key that a file may hold for them."""
        found: dict[Any, list[int]] = {}
        for code, level in enumerate(self.expects.levels or []):
            found.setdefault(comparable(level), []).append(code)
            if is_padded(level):
                found.setdefault(float(level), []).append(code)
        return found

    def _code(self, value: Any, typed: bool, zeros_kept: bool) -> float:
        is_blank_word = not typed and value not in self._exact and reads_as_missing(str(value))
        if pd.isna(value) or is_blank_word:
            # A text file cannot tell empty text from a missing value; the model's own levels can.
            return np.nan if typed else self._exact.get("", np.nan)
        key = comparable(value)
        alike = self._respellings.get(key, []) if key is not None else []
        if zeros_kept and isinstance(key, float):
            alike = [code for code in alike if not is_padded(self.levels[code])]
        if value in self._exact:
            return self._exact[value]
        if len(alike) > 1 and isinstance(key, float):
            first, second = (self.levels[code] for code in alike[:2])
            raise InputError(
                f"Column '{self.name}' holds {formats.level(value)}, which could be the model's "
                f"level '{first}' or '{second}'. Save the column as text."
            )
        if len(alike) == 1:
            known = self.levels[alike[0]]
            if isinstance(key, str) or is_padded(known):
                self.respelt[formats.level(value)] = str(known)
            return alike[0]
        self.levels.append(value)
        return self._exact.setdefault(value, len(self.levels) - 1)

    def decode(self, values: Array) -> Any:
        if self.boxed:
            flags = (values != 0).astype(object)
            cells = np.where(np.isnan(values), self.expects.missing_as, flags)
            return pd.Series(cells, dtype=object)
        if not self.categorical:
            return _retyped(values, self.dtype) if self.as_stored else values
        codes = np.nan_to_num(values, nan=-1).astype(int)
        if self.expects.as_category:
            return self._as_category(codes)
        return self._as_cells(codes)

    def _as_cells(self, codes: Array) -> Any:
        has_own_type = isinstance(self.dtype, pd.StringDtype | pd.PeriodDtype | pd.IntervalDtype)
        is_time = getattr(self.dtype, "kind", "") in ("M", "m")
        if is_time or (has_own_type and self.expects.guessed):
            return pd.Series([*self.levels, None], dtype=self.dtype).array[codes]
        cells = np.array([*self.levels, self.expects.missing_as], object)
        if all(map(_is_number, cells)):
            follows_data = self.expects.guessed and self.dtype is not None
            stored = self.dtype if follows_data else np.dtype(int)
            return _retyped(cells.astype(float)[codes], stored)
        return pd.Series(cells[codes], dtype=object)  # pandas would turn None into NaN

    def _as_category(self, codes: Array) -> pd.Categorical:
        if not self.expects.guessed:
            known = self.expects.levels or self.levels
            return pd.Categorical.from_codes(np.where(codes < len(known), codes, -1), known)
        if codes.max(initial=0) < len(self.dtype.categories):
            return pd.Categorical.from_codes(codes, dtype=self.dtype)
        return pd.Categorical.from_codes(codes, self.levels, ordered=self.dtype.ordered)

    def as_in_training(self, decoded: pd.Series) -> pd.Series:
        """Training can choose columns by their type, which scoring does not look at."""
        if isinstance(self.dtype, pd.CategoricalDtype) and not self.expects.as_category:
            return decoded.astype("category")
        if not self.categorical and isinstance(self.dtype, np.dtype):
            return pd.Series(_retyped(decoded.to_numpy(float), self.dtype))
        return decoded

    def own(self, cells: pd.Series, table: Table) -> pd.Series:
        """The column as its user would hand it over: not through the matrix, and barely changed."""
        cells = cells.reset_index(drop=True)
        if self.numbered or not self.categorical:
            if table.typed and (self.boxed or pd.api.types.is_numeric_dtype(cells.dtype)):
                return cells
            values = parse_numbers(cells, table)[0]
            return self.decode(values) if self.boxed else pd.Series(_retyped(values, self.dtype))
        if table.typed and not (self.expects.text and pd.api.types.is_numeric_dtype(cells.dtype)):
            return cells
        read = as_text(cells) if self.expects.text else _with_missing(cells)
        words = [word for word in self.levels if isinstance(word, str) and reads_as_missing(word)]
        return read.mask(cells.isin(words), cells) if words else read


def reads_as_missing(text: str) -> bool:
    """To pandas, in a text file; but 'None' or 'NA' can be a model's level."""
    return text.strip() in STR_NA_VALUES


def as_text(cells: pd.Series) -> pd.Series:
    spelt = cells.astype(object).map(_spelt, na_action="ignore")
    return _with_missing(spelt).reset_index(drop=True)


def _with_missing(cells: pd.Series) -> pd.Series:
    """As pandas reads a text file."""
    if cells.dtype.kind == "M":
        return cells
    return cells.astype(object).mask(cells.astype(str).str.strip().isin(STR_NA_VALUES), np.nan)


def sort_key(value: Any) -> tuple[bool, Any]:
    return (False, value) if isinstance(value, int | float) else (True, str(value))


def _is_number(cell: Any) -> bool:
    return isinstance(cell, int | float | np.number) and not isinstance(cell, bool)


def _spelt(cell: Any) -> str:
    return cell if isinstance(cell, str) else formats.level(cell)


def _retyped(values: Array, dtype: Any) -> Any:
    if getattr(dtype, "kind", "O") not in "fiub":
        return values
    if not isinstance(dtype, np.dtype):  # nullable
        whole = not np.isinf(values).any() and not np.nan_to_num(values % 1).any()
        if dtype.kind == "f" or whole:
            return pd.array(values, dtype="Float64").astype(dtype)
        return values
    with np.errstate(invalid="ignore"):
        cast = values.astype(dtype)
    return cast if dtype.kind == "f" or (cast == values).all() else values
