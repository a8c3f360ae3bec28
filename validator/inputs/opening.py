"""Opens the model file and the tables, and decides which rows belong to which sample."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from validator import foreign
from validator.config import DataSettings, Settings, Split
from validator.data import calendar, score_column
from validator.data.tables import dates
from validator.data.tables.files import ARROW, DATA_SUFFIXES, SAS, open_table
from validator.data.tables.table import Table
from validator.data.tables.values import comparable, settle_decimal_mark, to_labels
from validator.errors import InputError, did_you_mean
from validator.formats import plural
from validator.host.model import Model
from validator.inputs import matching, ratings, timing
from validator.inputs.points import read_points_table
from validator.inputs.run_inputs import Notes
from validator.methods.arrays import Array
from validator.model.opening import Opened, open_model


@dataclass(frozen=True)
class Tables:
    validation: Table
    development: Table | None
    all_rows: Table  # the validation rows, with those that have no score
    scored: Array | None = None  # which of all rows have one; None where a model gives the scores
    defaulted: Table | None = None  # the validation rows with a default grade, which no other holds
    is_from_later: bool = False  # the file has rows from after the as-of date


def load_model(source: Any, data: Any, trusted: bool, settings: Settings) -> Opened:
    if not (isinstance(source, str | Path) and _is_a_table(Path(source))):
        return open_model(source, trusted, settings.model)
    path = Path(source)
    if not path.exists():
        raise InputError(f"There is no model file {path}.")
    may_hold_points = path.is_file() and path.suffix.lower() not in ARROW
    if may_hold_points:
        foreign.refuse_as_model(path)
    model = read_points_table(path, data, settings) if may_hold_points else None
    if model is None:
        raise InputError(
            f"{path.name} looks like data, not a model. The order is: validate MODEL DATA. "
            "A points table, in CSV or Excel, needs the headings Variable, Bin and Points."
        )
    return replace(open_model(model, trusted, settings.model), path=path)


def _is_a_table(path: Path) -> bool:
    if ".py:" in str(path) or path.suffix == ".py":
        return False
    return any(suffix.lower() in DATA_SUFFIXES - SAS for suffix in path.suffixes[-2:])


def open_tables(
    model: Model | None, data: Any, reference: Any, settings: Settings, notes: Notes
) -> Tables:
    ratings.refuse_conflicts(settings, bool(model))
    features = matching.stated_names(model, settings)
    wanted = [*features, *matching.role_columns(settings)]
    validation = open_table(data, wanted, settings.data)
    development = None
    if reference is not None:
        development = open_table(reference, wanted, settings.data, "the reference")
    opened = [validation, development] if development else [validation]
    for table in opened:
        _settle_numbers(table, wanted, bool(features), settings.data)
    if settings.data.split:
        validation, development = _split(validation, settings.data.split, settings.data)
    for table in opened:
        notes.assumptions.extend(table.notes)
    validation, is_from_later = timing.rows_that_count(validation, settings.data, notes)
    if development:
        development, _ = timing.rows_that_count(development, settings.data, notes)
    defaulted = None
    if (model.description.task if model else settings.model.task) != "regression":
        validation, defaulted = ratings.split_off_defaulted(
            validation, settings, bool(model), notes
        )
        if development:
            development, _ = ratings.split_off_defaulted(development, settings, bool(model), notes)
    if model:
        return Tables(validation, development, validation, None, defaulted, is_from_later)
    with_scores, scored = score_column.scored_rows(validation, settings.data, settings.decision)
    if development:
        development = _rows_with_scores(development, settings, notes)
    return Tables(with_scores, development, validation, scored, defaulted, is_from_later)


def _settle_numbers(
    table: Table, wanted: list[str], knows_features: bool, settings: DataSettings
) -> None:
    """The columns that the run expects show the decimal mark best, so they are asked first."""
    dated = [table.names.find(name or "") for name in (settings.date, settings.default_date)]
    expected = [table.names.find(name) for name in wanted]
    settle_decimal_mark(table, [column for column in expected if column and column not in dated])
    if not (table.typed and knows_features):
        every_other = [column for column in table.columns if column not in dated]
        settle_decimal_mark(table, every_other, surely_numbers=False)


def _rows_with_scores(development: Table, settings: Settings, notes: Notes) -> Table:
    table, scored = score_column.scored_rows(development, settings.data, settings.decision)
    if not scored.all():
        rows = plural((~scored).sum(), "row")
        notes.assumptions.append(f"{rows} of {development.name} without a score: left out.")
    return table


def _split(table: Table, split: Split, settings: DataSettings) -> tuple[Table, Table]:
    """The validation and the development rows of a table that holds both."""
    if split.column:
        validation, development = _split_by_column(table, split.column, split)
    else:
        validation, development = _split_by_date(table, split, settings)
    if left_out := int((~development & ~validation).sum()):
        table.notes.append(
            f"{plural(left_out, 'row')} belong to neither sample of data.split and are left out."
        )
    return (
        table.subset(validation, f"{table.name} (validation rows)"),
        table.subset(development, f"{table.name} (development rows)"),
    )


def _split_by_column(table: Table, name: str, split: Split) -> tuple[Array, Array]:
    cells = table.required(name, "data.split.column")
    codes, keys, spellings = to_labels(cells)

    def rows_with(values: list[Any]) -> Array:
        for value in values:
            if comparable(value) not in keys:
                hint = did_you_mean(value, map(str, spellings))
                raise InputError(f"data.split: '{name}' never holds '{value}'.{hint}")
        return np.isin(codes, [keys.index(comparable(value)) for value in values])

    development = rows_with(split.reference)
    validation = rows_with(split.validation) if split.validation else codes >= 0
    return validation & ~development, development


def _split_by_date(table: Table, split: Split, settings: DataSettings) -> tuple[Array, Array]:
    if not settings.date:
        raise InputError("data.split.date needs the date column: set data.date.")
    cells = table.required(settings.date, "data.date")
    when = dates.to_dates(cells, table, settings.date_format)
    first = calendar.stated_moment(split.date, "data.split.date", when, table)
    return (when >= first).to_numpy(), (when < first).to_numpy()
