"""Segments and protected groups, for the rows with a score and for those without."""

from dataclasses import replace

import numpy as np
import pandas as pd

from validator.config import DataSettings
from validator.data.grouping import (
    as_ages,
    is_named_like_age,
    read_amounts,
    read_groups,
)
from validator.data.names import loose
from validator.data.samples import Unscored
from validator.data.schema import Schema
from validator.data.tables.table import Table
from validator.data.tables.values import to_labels
from validator.inputs import timing
from validator.inputs.opening import Tables
from validator.inputs.reading import Groups, to_weights
from validator.inputs.run_inputs import Notes
from validator.inputs.targets import Outcomes
from validator.methods.arrays import Array
from validator.methods.columns import Kind

# A numeric column with more values is cut into fifths.
MOST_SEGMENTS = 40
MOST_GROUPS = 30


def read_all_rows(table: Table, schema: Schema, settings: DataSettings, notes: Notes) -> Groups:
    kinds = {loose(feature.name): feature.kind for feature in schema.features}
    usual_kind = Kind(special=tuple(settings.special_values))
    ranges = {}

    def read(name: str, setting: str, most: int) -> pd.Categorical:
        cells = table.required(name, setting)
        groups, bands = read_groups(cells, table, most, kinds.get(loose(name), usual_kind))
        for band, span in bands.items():
            ranges[name, band] = span
        note = (
            f"'{name}' is read as a number and cut into fifths; "
            "if it holds codes, store it as text."
        )
        if bands and note not in notes.assumptions:
            notes.assumptions.append(note)
        return groups

    segments = {name: read(name, "data.segments", MOST_SEGMENTS) for name in settings.segments}
    protected = {name: read(name, "data.protected", MOST_GROUPS) for name in settings.protected}
    numbers = {}
    age_columns = set()
    in_fifths = {name for name, _ in ranges}
    for name in protected:
        if name in in_fifths or is_named_like_age(name):
            cells = table.required(name, "data.protected")
            amounts = read_amounts(cells, table, kinds.get(loose(name), usual_kind))
            ages = as_ages(amounts, is_named_like_age(name))
            if ages is not None:
                age_columns.add(name)
                numbers[name] = ages
            elif name in in_fifths:
                numbers[name] = amounts
    return Groups(segments, protected, ranges, numbers, frozenset(age_columns))


def set_unscored_apart(
    groups: Groups, tables: Tables, outcomes: Outcomes, settings: DataSettings
) -> tuple[Groups, Unscored | None]:
    """From the groups of all rows: those of the rows with a score, and the other rows."""
    if tables.scored is None:
        return groups, None
    left_out = ~tables.scored
    unscored = Unscored(
        y=_outcomes_of(left_out, tables.all_rows, outcomes, settings),
        weight=_weights_of(left_out, tables.all_rows, settings),
        groups=_take(groups.segments | groups.protected, left_out),
    )
    segments = _take(groups.segments, tables.scored)
    protected = _take(groups.protected, tables.scored)
    amounts = {name: column[tables.scored] for name, column in groups.amounts.items()}
    return replace(groups, segments=segments, protected=protected, amounts=amounts), unscored


def _take(columns: dict[str, pd.Categorical], rows: Array) -> dict[str, pd.Categorical]:
    return {name: column[rows] for name, column in columns.items()}


def _outcomes_of(rows: Array, table: Table, outcomes: Outcomes, settings: DataSettings) -> Array:
    if settings.default_date and rows.any():
        from_dates = timing.outcomes_from_dates(table, settings)
        if from_dates is not None:
            return from_dates[rows]
    labels = outcomes.labels
    if labels is None or not rows.any():
        return np.full(rows.sum(), np.nan)
    codes, keys, _ = to_labels(table.column(labels.column)[rows])
    is_default = [key == labels.keys[outcomes.event] for key in keys]
    return np.array([*is_default, np.nan], float)[codes]  # a blank has the code -1


def _weights_of(rows: Array, table: Table, settings: DataSettings) -> Array:
    if not settings.weight or not rows.any():
        return np.ones(rows.sum())
    cells = table.required(settings.weight, "data.weight")
    return to_weights(cells[rows], table)
