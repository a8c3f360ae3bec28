"""What a feature holds, from the model's own expectation or else from its column."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from validator.config import FeatureSettings
from validator.data.features import Feature, sort_key
from validator.data.tables.table import Table
from validator.data.tables.values import BLANKS, holds_codes, holds_numbers
from validator.errors import InputError
from validator.expectation import Expectation
from validator.methods.columns import Kind


def define_feature(
    name: str,
    cells: pd.Series,
    table: Table,
    expects: Expectation,
    settings: FeatureSettings,
    special: list[float],
) -> Feature:
    """`cells` are the column's first."""
    column = str(cells.name)
    if not expects.numeric and not expects.categorical:
        if _is_blank(cells):  # a column can begin late in the file
            cells = table.column(column)
        expects = _guess(cells, table)
    elif expects.as_category and expects.levels is None:
        levels = _unstored_levels(name, table.column(column), expects, settings)
        expects = replace(expects, levels=levels)
    categorical = expects.categorical or settings.categorical
    codes = special if settings.special_values is None else settings.special_values
    all_codes = tuple(dict.fromkeys([*codes, *expects.special]))
    return Feature(
        name=name,
        settings=settings,
        expects=expects,
        kind=Kind(categorical, () if categorical else all_codes),
        dtype=_own_type(cells, table, expects),
        as_stored=expects.guessed,
        numbered=categorical and _has_numbered_levels(cells, table, expects),
        boxed=expects.guessed and not categorical and _holds_flags_and_blanks(cells, table),
        heading=column if column.replace(" ", "_") == name else None,  # LightGBM replaces spaces
        levels=_first_levels(cells, expects),
    )


def flags_among(cells: pd.Series) -> pd.Series:
    """Which cells say true or false."""
    return _lower_case(cells).isin(["true", "false"])


def _lower_case(cells: pd.Series) -> pd.Series:
    return cells.astype(str).str.strip().str.lower()


def _is_blank(cells: pd.Series) -> bool:
    if pd.api.types.is_numeric_dtype(cells.dtype):
        return False
    present = cells.dropna()
    if len(present) and not isinstance(present.iloc[0], str):
        return False
    # The first few cells usually settle it.
    return all(_lower_case(part).isin(BLANKS).all() for part in (present.head(10), present))


def _guess(cells: pd.Series, table: Table) -> Expectation:
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return Expectation(categorical=True, as_category=True, guessed=True)
    content = pd.api.types.infer_dtype(cells)
    stored_as_text = table.typed and content == "string"
    blanks = cells[cells.isna()] if table.typed and cells.dtype == object else []
    missing = next(iter(blanks), np.nan)
    may_be_numbers = not stored_as_text and content not in ("bytes", "period", "timedelta64")
    stored_as_numbers = pd.api.types.is_numeric_dtype(cells.dtype)
    if stored_as_numbers or (may_be_numbers and holds_numbers(cells, table)):
        return Expectation(numeric=True, guessed=True, missing_as=missing)
    return Expectation(categorical=True, text=stored_as_text, guessed=True, missing_as=missing)


def _first_levels(cells: pd.Series, expects: Expectation) -> list[Any]:
    if expects.guessed and expects.as_category:
        return cells.cat.categories.tolist()
    return list(expects.levels or [])


def _holds_flags_and_blanks(cells: pd.Series, table: Table) -> bool:
    if pd.api.types.is_numeric_dtype(cells.dtype):
        return False
    if table.typed:
        return pd.api.types.infer_dtype(cells) == "boolean"
    flags = flags_among(cells)
    return bool(flags.any() and not flags.all())


def _has_numbered_levels(cells: pd.Series, table: Table, expects: Expectation) -> bool:
    if expects.levels:
        return not any(isinstance(level, str) for level in expects.levels)
    if expects.text or expects.as_category:
        return False
    if expects.numeric:
        return True
    return not table.typed and holds_numbers(cells, table) and not holds_codes(cells)


def _own_type(cells: pd.Series, table: Table, expects: Expectation) -> Any:
    if table.typed or (expects.guessed and expects.as_category):
        return cells.dtype
    return _type_when_read(cells) if expects.guessed and not expects.text else None


def _type_when_read(cells: pd.Series) -> Any:
    """The type that pandas gives a column of text, which is what a developer's code expects."""
    if pd.api.types.is_numeric_dtype(cells.dtype) or cells.dtype.kind == "M":
        return cells.dtype
    text = _lower_case(cells)
    if text.str.fullmatch(r"[-+]?\d+", na=False).all():
        return np.dtype(int)
    return np.dtype(bool) if text.isin(["true", "false"]).all() else None


def _unstored_levels(
    name: str, cells: pd.Series, expects: Expectation, settings: FeatureSettings
) -> list[Any]:
    """The model reads category codes, and does not say whose they are. A guess could be wrong."""
    present = sorted(cells.dropna().unique().tolist(), key=sort_key)
    in_sorted_order = [level for level in present if level != ""]
    candidates = [settings.levels]
    if isinstance(cells.dtype, pd.CategoricalDtype):
        candidates.append(cells.cat.categories.tolist())
    candidates.append(in_sorted_order)
    if expects.garbled_levels:
        for levels in candidates:
            if expects.garbled_levels.fit(levels):
                return levels
    elif settings.levels:
        return settings.levels
    raise InputError(
        f"The model does not store the levels of '{name}' in a form that can be read, "
        "and another order would give wrong scores. "
        f"List them in training order under features.{name}.levels in the config."
    )
