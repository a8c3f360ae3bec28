"""What a feature holds, from the model's own expectation or else from its column."""

from typing import Any

import numpy as np
import pandas as pd

from validator.config import FeatureSettings
from validator.data.features import Feature, sort_key
from validator.data.tables.table import Table
from validator.data.tables.values import BLANKS, holds_codes, holds_numbers
from validator.errors import InputError
from validator.methods.columns import Kind
from validator.model.model import Expectation


def define_feature(
    name: str,
    cells: pd.Series,
    table: Table,
    expects: Expectation,
    settings: FeatureSettings,
    special: list[float],
) -> Feature:
    """`cells` are the column's first."""
    if not expects.numeric and not expects.categorical:
        if _is_blank(cells):  # a column can begin late in the file
            cells = table.column(str(cells.name))
        expects = _guess(cells, table)
    elif expects.as_category and expects.levels is None:
        expects.levels = _unstored_levels(name, table.column(str(cells.name)), expects, settings)
    categorical = expects.categorical or settings.categorical
    codes = special if settings.special_values is None else settings.special_values
    feature = Feature(
        name, settings, expects, Kind(categorical, () if categorical else tuple(codes))
    )
    feature.as_stored = expects.guessed
    feature.boxed = expects.guessed and not categorical and _holds_flags_and_blanks(cells, table)
    feature.numbered = categorical and _has_numbered_levels(cells, table, expects)
    if table.typed:
        feature.dtype = cells.dtype
    elif expects.guessed and not expects.text:
        feature.dtype = _type_when_read(cells)
    if str(cells.name).replace(" ", "_") == name:  # LightGBM replaces spaces
        feature.heading = str(cells.name)
    if expects.guessed and expects.as_category:
        feature.dtype = cells.dtype
        feature.levels = cells.cat.categories.tolist()
    else:
        feature.levels = list(expects.levels or [])
    return feature


def _is_blank(cells: pd.Series) -> bool:
    if pd.api.types.is_numeric_dtype(cells.dtype):
        return False
    present = cells.dropna()
    if len(present) and not isinstance(present.iloc[0], str):
        return False
    return all(
        part.astype(str).str.strip().str.lower().isin(BLANKS).all()
        for part in (present.head(10), present)
    )


def _guess(cells: pd.Series, table: Table) -> Expectation:
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return Expectation(categorical=True, as_category=True, guessed=True)
    stored_as_text = table.typed and pd.api.types.infer_dtype(cells) == "string"
    blanks = cells[cells.isna()] if table.typed and cells.dtype == object else []
    missing = next(iter(blanks), np.nan)
    may_be_numbers = not stored_as_text and pd.api.types.infer_dtype(cells) not in (
        "bytes",
        "period",
        "timedelta64",
    )
    if pd.api.types.is_numeric_dtype(cells.dtype) or (
        may_be_numbers and holds_numbers(cells, table)
    ):
        return Expectation(numeric=True, guessed=True, missing_as=missing)
    return Expectation(categorical=True, text=stored_as_text, guessed=True, missing_as=missing)


def _holds_flags_and_blanks(cells: pd.Series, table: Table) -> bool:
    if pd.api.types.is_numeric_dtype(cells.dtype):
        return False
    if table.typed:
        return pd.api.types.infer_dtype(cells) == "boolean"
    flags = cells.astype(str).str.strip().str.lower().isin(["true", "false"])
    return bool(flags.any() and not flags.all())


def _has_numbered_levels(cells: pd.Series, table: Table, expects: Expectation) -> bool:
    if expects.levels:
        return not any(isinstance(level, str) for level in expects.levels)
    if expects.text or expects.as_category:
        return False
    if expects.numeric:
        return True
    return not table.typed and holds_numbers(cells, table) and not holds_codes(cells)


def _type_when_read(cells: pd.Series) -> Any:
    """The type that pandas gives a column of a text file or workbook, which is what a developer's code expects."""
    if pd.api.types.is_numeric_dtype(cells.dtype) or cells.dtype.kind == "M":
        return cells.dtype
    text = cells.astype(str).str.strip().str.lower()
    if text.str.fullmatch(r"[-+]?\d+", na=False).all():
        return np.dtype(int)
    return np.dtype(bool) if text.isin(["true", "false"]).all() else None


def _unstored_levels(
    name: str, cells: pd.Series, expects: Expectation, settings: FeatureSettings
) -> list[Any]:
    """The model reads category codes, and does not say which level had which. A guess could score wrongly."""
    found = sorted(cells.dropna().unique().tolist(), key=sort_key)
    found = [level for level in found if level != ""]
    stored = (
        cells.cat.categories.tolist() if isinstance(cells.dtype, pd.CategoricalDtype) else found
    )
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
