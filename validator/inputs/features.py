"""Features: from a table's cells to the matrix that checks alter, and back to what the model was fitted on."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pandas._libs.parsers import STR_NA_VALUES

from validator import formats, limits
from validator.config import FeatureSettings
from validator.errors import InputError
from validator.inputs.models.model import Expectation
from validator.inputs.tables.table import Table
from validator.inputs.tables.values import comparable, holds_numbers, to_numbers
from validator.methods.arrays import Array
from validator.methods.columns import Kind


@dataclass
class Feature:
    name: str
    settings: FeatureSettings
    expects: Expectation
    kind: Kind
    dtype: Any = None  # as stored, or as pandas would read it
    as_stored: bool = False  # the model may tell an integer from a float, or a single from a double
    heading: str | None = None
    levels: list[Any] = field(default_factory=list)  # a category's code is its place here; unseen ones are added
    respelt: dict[str, str] = field(default_factory=dict)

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

    def describe(self, value: float) -> str:
        if np.isnan(value):
            return "missing"
        return formats.level(self.levels[int(value)]) if self.categorical else formats.real(value)

    def encode(self, cells: pd.Series, table: Table) -> Array:
        if not self.categorical:
            return to_numbers(cells, table)
        codes, spellings = pd.factorize(cells)
        if len(spellings) + len(self.levels) > 2 * limits.LEVELS:
            raise self._too_many_levels()
        numbers = self._takes_numbers(cells, table)
        values = to_numbers(pd.Series(spellings, name=cells.name), table).tolist() if numbers else list(spellings)
        place = {value: self.code(value, table.typed) for value in sorted(values, key=_sort_key)}
        if len(self.levels) > limits.LEVELS:
            raise self._too_many_levels()
        return np.array([*(place[value] for value in values), self.code(None, table.typed)], float)[codes]

    def _too_many_levels(self) -> InputError:
        return InputError(f"Column '{self.name}' has more than the limit of {limits.LEVELS:,} levels.")

    def _takes_numbers(self, cells: pd.Series, table: Table) -> bool:
        if self.expects.levels:
            return not any(isinstance(level, str) for level in self.expects.levels) and holds_numbers(cells, table)
        if self.expects.text:
            return False
        # Leading zeros make a code text.
        return not table.typed and holds_numbers(cells, table) and not cells.astype(str).str.match(r"0\d").any()

    @cached_property
    def _exact(self) -> dict[Any, int]:
        return {level: code for code, level in enumerate(self.levels)}

    @cached_property
    def _loose(self) -> dict[Any, int | None]:
        found: dict[Any, int | None] = {}
        for code, level in enumerate(self.expects.levels or []):
            found[comparable(level)] = None if comparable(level) in found else code
        return found

    def code(self, value: Any, typed: bool = True) -> float:
        if pd.isna(value) or (not typed and value not in self._exact and str(value).strip() in STR_NA_VALUES):
            # A text file cannot tell empty text from a missing value; the model's own levels can.
            return self._exact.get("", np.nan) if not typed else np.nan
        if value in self._exact:
            return self._exact[value]
        alike = self._loose.get(comparable(value)) if comparable(value) is not None else None
        if alike is not None:
            if isinstance(comparable(value), str):
                self.respelt[str(value)] = str(self.levels[alike])
            return alike
        self.levels.append(value)
        return self._exact.setdefault(value, len(self.levels) - 1)

    def decode(self, values: Array) -> Any:
        if not self.categorical:
            return _retyped(values, self.dtype) if self.as_stored else values
        codes = np.nan_to_num(values, nan=-1).astype(int)
        if self.expects.as_category:
            known = self.expects.levels or self.levels
            return pd.Categorical.from_codes(np.where(codes < len(known), codes, -1), known)
        if getattr(self.dtype, "kind", "") == "M":
            return pd.Series([*self.levels, None], dtype=self.dtype).array[codes]
        cells = np.array([*self.levels, self.expects.missing_as], object)
        if all(isinstance(cell, int | float | np.number) and not isinstance(cell, bool) for cell in cells):
            return _retyped(cells.astype(float)[codes], np.dtype(int))
        return pd.Series(cells[codes], dtype=object)  # pandas would turn None into NaN


def _sort_key(value: Any) -> tuple[bool, Any]:
    return (False, value) if isinstance(value, int | float) else (True, str(value))


def _type_when_read(cells: pd.Series) -> Any:
    """The type that pandas gives a column of a text file or workbook, which is what a developer's code expects."""
    if pd.api.types.is_numeric_dtype(cells.dtype) or cells.dtype.kind == "M":
        return cells.dtype
    text = cells.astype(str).str.strip().str.lower()
    return (
        np.dtype(int)
        if text.str.fullmatch(r"[-+]?\d+", na=False).all()
        else np.dtype(bool)
        if text.isin(["true", "false"]).all()
        else None
    )


def _retyped(values: Array, dtype: Any) -> Any:
    if getattr(dtype, "kind", "O") not in "fiub":
        return values
    if not isinstance(dtype, np.dtype):  # nullable
        return (
            pd.array(values, dtype="Float64").astype(dtype)
            if dtype.kind == "f" or not np.nan_to_num(values % 1).any()
            else values
        )
    with np.errstate(invalid="ignore"):
        cast = values.astype(dtype)
    return cast if dtype.kind == "f" or (cast == values).all() else values


def define_feature(
    name: str, cells: pd.Series, table: Table, expects: Expectation, settings: FeatureSettings, special: list[float]
) -> Feature:
    stored_as_category = isinstance(cells.dtype, pd.CategoricalDtype)
    unsaid = not expects.numeric and not expects.categorical
    if unsaid:
        numeric = pd.api.types.is_numeric_dtype(cells.dtype) or (
            not stored_as_category
            and (not table.typed or pd.api.types.infer_dtype(cells) != "string")
            and holds_numbers(cells, table)
        )
        expects = Expectation(numeric=numeric, categorical=not numeric, as_category=stored_as_category)
        if stored_as_category:
            expects.levels = cells.cat.categories.tolist()
    elif expects.as_category and expects.levels is None:
        expects.levels = _unstored_levels(name, cells, expects, settings)
    categorical = expects.categorical or settings.categorical
    codes = special if settings.special_values is None else settings.special_values
    feature = Feature(name, settings, expects, Kind(categorical, () if categorical else tuple(codes)))
    feature.dtype = cells.dtype if table.typed else _type_when_read(cells) if unsaid else None
    feature.as_stored = unsaid
    if str(cells.name).replace(" ", "_") == name:  # LightGBM replaces spaces
        feature.heading = str(cells.name)
    feature.levels = list(expects.levels or [])
    return feature


def _unstored_levels(name: str, cells: pd.Series, expects: Expectation, settings: FeatureSettings) -> list[Any]:
    """The model reads category codes, and does not say which level had which. A guess could score wrongly."""
    found = sorted(cells.dropna().unique().tolist(), key=_sort_key)
    found = [level for level in found if level != ""]
    stored = cells.cat.categories.tolist() if isinstance(cells.dtype, pd.CategoricalDtype) else found
    if expects.fits_levels:
        for levels in (settings.levels, stored, found):
            if expects.fits_levels(levels):
                return levels
    elif settings.levels:
        return settings.levels
    raise InputError(
        f"The model does not store the levels of '{name}' in a form that can be read, and another order would give "
        f"wrong scores. List them in training order under features.{name}.levels in the config."
    )


@dataclass
class Schema:
    """The model's inputs in order; None stands for a column that it was given and drops."""

    inputs: dict[str, Feature | None]

    @cached_property
    def features(self) -> list[Feature]:
        return [feature for feature in self.inputs.values() if feature]

    @cached_property
    def plain(self) -> bool:
        """Whether the matrix is itself what the model takes."""
        return all(feature and not feature.categorical and not feature.as_stored for feature in self.inputs.values())

    def encode(self, batch: pd.DataFrame, columns: list[str], table: Table) -> Array:
        lines = np.empty((len(columns), len(batch)))
        for line, feature, column in zip(lines, self.features, columns, strict=True):
            line[:] = feature.encode(batch[column], table)
        return lines.T

    def frame(self, rows: Array) -> pd.DataFrame:
        if self.plain:
            return pd.DataFrame(rows, columns=list(self.inputs), copy=False)
        decoded = {feature.name: feature.decode(rows[:, j]) for j, feature in enumerate(self.features)}
        return pd.DataFrame({name: decoded.get(name, np.nan) for name in self.inputs})
