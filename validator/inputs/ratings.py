"""The grades, exposures and LGDs that come with the data, and borrowers already in default."""

from dataclasses import replace

import numpy as np
import pandas as pd

from validator.config import Settings
from validator.data import grades
from validator.data.grades import NO_GRADE
from validator.data.ids import read_ids
from validator.data.samples import Defaulted, Ratings, Sample
from validator.data.tables.table import Table
from validator.data.tables.values import cell_error, to_numbers
from validator.errors import InputError
from validator.formats import listing, plural
from validator.inputs.reading import read_dates
from validator.inputs.run_inputs import Notes
from validator.methods.arrays import Array

MOST_IN_CREDIT = 0.25  # share of rows
MOST_LGD = 1.5  # costs can take a loss past the exposure; a percentage is far above this


def refuse_conflicts(settings: Settings, has_model: bool) -> None:
    data = settings.data
    decision = settings.decision
    if (data.grade or data.grade_before_override) and not grades.grade_names(decision):
        raise InputError("A column of grades needs their order and PDs: set decision.master_scale.")
    if data.lgd is not None and not data.exposure:
        raise InputError("data.lgd needs each row's exposure too: set data.exposure.")
    if data.grade_before_override and has_model and not data.grade:
        raise InputError("data.grade_before_override needs the final grade too: set data.grade.")
    if not decision.master_scale or settings.model.task == "regression":
        return
    performing = grades.performing_grades(decision)
    if len(performing) < 2:
        raise InputError("decision.master_scale needs two or more grades with a PD below 1.")
    if decision.grades and list(decision.grades) != performing:
        raise InputError(
            "decision.grades must name the grades of decision.master_scale in the same order, "
            f"without those of default: {listing(performing, 25)}."
        )


def split_off_defaulted(
    table: Table, settings: Settings, has_model: bool, notes: Notes
) -> tuple[Table, Table | None]:
    """The rows of performing borrowers, and those with a default grade if there are any."""
    performing = len(grades.performing_grades(settings.decision))
    if performing == len(grades.grade_names(settings.decision)):
        return table, None
    final = _final_cells(table, settings, has_model)
    if final is None:
        return table, None
    in_default = _read(final, table, settings) >= performing
    if in_default.all():
        raise InputError(f"{table.name}: every row has a default grade, so none can be validated.")
    if not in_default.any():
        return table, None
    notes.assumptions.append(
        f"{plural(in_default.sum(), 'row')} of {table.name} with a default grade (PD 1): "
        "already in default, and left out."
    )
    return table.part(~in_default), table.part(in_default)


def with_ratings(
    samples: list[Sample],
    tables: list[Table],
    defaulted: Table | None,
    settings: Settings,
    has_model: bool,
    notes: Notes,
) -> list[Sample]:
    """The validation data come first. Only they must have the columns that the config names."""
    data = settings.data
    if data.grade:
        tables[0].names.require(data.grade, "data.grade")
    found = [Ratings(_final_grades(table, settings, has_model)) for table in tables]
    found[0] = replace(
        found[0],
        before_override=_before_override(tables[0], settings, notes),
        exposure=_exposure(tables[0], data.exposure, notes) if data.exposure else None,
        lgd=None if data.lgd is None else _lgd(tables[0], data.lgd, samples[0]),
        defaulted=_who_and_when(defaulted, settings),
    )
    return [replace(sample, ratings=own) for sample, own in zip(samples, found, strict=True)]


def _final_cells(table: Table, settings: Settings, has_model: bool) -> pd.Series | None:
    data = settings.data
    if data.grade:
        column = table.names.find(data.grade)
        return table.column(column) if column else None
    if has_model or not settings.decision.master_scale:
        return None
    cells = table.required(str(data.score), "--score")
    return cells if grades.holds_grades(cells, table, data, settings.decision) else None


def _read(cells: pd.Series, table: Table, settings: Settings) -> Array:
    return grades.read_grades(cells, table, grades.grade_names(settings.decision))


def _final_grades(table: Table, settings: Settings, has_model: bool) -> Array | None:
    cells = _final_cells(table, settings, has_model)
    if cells is None:
        return None
    final = _read(cells, table, settings)
    if (final == NO_GRADE).any():
        problem = "but every row with a score needs a grade. Fill it in, or remove the row."
        raise cell_error(table, cells, final == NO_GRADE, problem)
    return final


def _before_override(table: Table, settings: Settings, notes: Notes) -> Array | None:
    name = settings.data.grade_before_override
    if not name:
        return None
    cells = table.required(name, "data.grade_before_override")
    before = _read(cells, table, settings)
    blank = before == NO_GRADE
    if blank.all():
        raise InputError(f"{table.name}: the column '{name}' holds no grades.")
    if blank.any():
        rows = plural(blank.sum(), "row")
        notes.assumptions.append(f"{rows} with no grade in '{name}': taken as not overridden.")
    return before


def _exposure(table: Table, name: str, notes: Notes) -> Array:
    cells = table.required(name, "data.exposure")
    exposure = to_numbers(cells, table)
    # A few accounts are in credit. If most are, the ledger shows a debt as a negative number.
    in_credit = exposure < 0
    unusable = np.isnan(exposure) | (in_credit & (in_credit.mean() > MOST_IN_CREDIT))
    if unusable.any():
        raise cell_error(table, cells, unusable, "but an exposure must be zero or more.")
    if in_credit.any():
        rows = plural(in_credit.sum(), "row")
        notes.assumptions.append(f"{rows} with a credit balance in '{name}': no exposure.")
    return exposure.clip(min=0)


def _lgd(table: Table, given: float | str, sample: Sample) -> Array:
    if not isinstance(given, str):
        return np.full(len(sample.score), given)
    cells = table.required(given, "data.lgd")
    lgd = to_numbers(cells, table)
    is_given = np.nan_to_num(lgd) != 0
    y = sample.everyone.y
    if is_given[y == 1].any() and (y == 0).any() and not is_given[y == 0].any():
        raise InputError(
            f"data.lgd: in {table.name}, '{given}' has a value only for defaults, so it holds "
            "realised losses. Expected loss needs an estimate for every row: a column, or a number."
        )
    unusable = ~((lgd >= 0) & (lgd <= MOST_LGD))
    if unusable.any():
        raise cell_error(table, cells, unusable, "but an LGD is a fraction, such as 0.45.")
    return lgd


def _who_and_when(table: Table | None, settings: Settings) -> Defaulted | None:
    if table is None or not settings.data.id:
        return None
    ids = read_ids(table, settings.data.id)
    return Defaulted(ids, read_dates(table, settings.data))
