"""Which column is the outcome, whether that makes it a regression, and each row's outcome."""

from dataclasses import dataclass

import numpy as np

from validator.config import Settings
from validator.data import outcomes
from validator.data.outcomes import Labels
from validator.data.tables.table import Table
from validator.data.tables.values import to_labels, to_numbers
from validator.errors import InputError
from validator.formats import level
from validator.inputs import timing
from validator.inputs.matching import free_columns
from validator.inputs.passes import Pass
from validator.inputs.run_inputs import Notes
from validator.methods.arrays import Array
from validator.results import Task


@dataclass(frozen=True)
class Outcomes:
    y: list[Array | None]  # for each sample
    labels: Labels | None = None  # a classification's
    event: int = 1  # which of the labels means default

    @property
    def event_as_written(self) -> str | None:
        return level(self.labels.spellings[self.event]) if self.labels else None


def settle_target(read: Pass, settings: Settings, notes: Notes) -> str | None:
    if settings.data.target is not None or settings.data.default_date:
        return read.named_target
    if read.named_target is None:
        return _only_candidate(read, settings, notes)
    if read.stated_task != "regression":
        _doubt_name(read, read.named_target, settings)
    return read.named_target


def _doubt_name(read: Pass, target: str, settings: Settings) -> None:
    """A telling word within a name is not enough if the model ranks another column far better."""
    if outcomes.plain_name(target):
        return
    table = read.validation.table
    features = [feature.name for feature in read.schema.features]
    candidates = outcomes.two_valued(table, free_columns(table, features, settings))
    power = {}
    for name in candidates:
        indicator = Labels.read(table, name).indicator(1)
        power[name] = abs(outcomes.ranking_gain(indicator, read.validation.score).value)
    if target in power and max(power.values()) > power[target] + 0.1:
        raise outcomes.ask_for_target(candidates)


def _only_candidate(read: Pass, settings: Settings, notes: Notes) -> str | None:
    table = read.validation.table
    features = [feature.name for feature in read.schema.features]
    taken = [*features, *settings.data.segments, *settings.data.protected]
    free = free_columns(table, taken, settings)
    if read.stated_task == "regression" and free:
        raise outcomes.ask_for_target(free)
    observed = [name for name in free if not outcomes.is_prediction(name)]
    candidates = outcomes.two_valued(table, observed) if observed else []
    if not candidates:
        notes.assumptions.append(
            "The data hold no outcome, so checks that need one are not assessed. "
            "Name one with --target."
        )
        return None
    if len(candidates) > 1:
        raise outcomes.ask_for_target(candidates)
    (target,) = candidates
    if not outcomes.ranks(Labels.read(table, target).indicator(1), read.validation.score):
        raise outcomes.ask_for_target(candidates)
    notes.assumptions.append(
        f"The outcome is the column '{target}' "
        "(the only two-valued one left, and the model ranks it)."
    )
    return target


def settle_task(read: Pass, target: str | None, settings: Settings, notes: Notes) -> Task:
    if read.stated_task:
        return read.stated_task
    if settings.data.default_date:
        return "classification"
    if target and read.validation.table.column(target).nunique() > 20:
        notes.assumptions.append(
            f"The outcome '{target}' takes many values, so this is validated as a regression."
        )
        return "regression"
    return "classification"


def read_outcomes(
    read: Pass, target: str | None, task: Task, settings: Settings, notes: Notes
) -> Outcomes:
    if not target:
        return Outcomes([None for _ in read.samples])
    if settings.data.default_date:
        return _from_dates(read, task, settings, notes)
    y: list[Array | None] = []
    labels = None
    event = 1
    for table in (sample.table for sample in read.samples):
        column = table.names.find(target)
        if column is None:
            note = f"{table.name} has no outcome '{target}', so it serves for drift only."
            notes.assumptions.append(note)
            y.append(None)
        elif settings.data.date and _is_empty(table, column):  # no window has closed yet
            y.append(np.full(len(table.column(column)), np.nan))
        elif task == "regression":
            y.append(_amounts(table, column, settings))
        elif labels is None:
            labels = Labels.read(table, column, settings.data.event)
            event = _settle_event(labels, settings, notes)
            y.append(labels.indicator(event))
        else:
            theirs = Labels.read(table, column, labels.spellings[event])
            y.append(theirs.indicator(outcomes.same_event(labels, event, theirs)))
    return Outcomes(y, labels, event)


def _from_dates(read: Pass, task: Task, settings: Settings, notes: Notes) -> Outcomes:
    if task == "regression":
        raise InputError("data.default_date is for PDs, and this is a regression. Remove it.")
    y = [timing.outcomes_from_dates(sample.table, settings.data) for sample in read.samples]
    if y[-1] is None:
        name = read.samples[-1].name
        notes.assumptions.append(f"{name} has no dates of default, so it serves for drift only.")
    return Outcomes(y)


def _is_empty(table: Table, column: str) -> bool:
    return all(not to_labels(batch[column])[1] for batch in table.batches([column]))


def _settle_event(labels: Labels, settings: Settings, notes: Notes) -> int:
    event, note = outcomes.settle_event(labels, settings.data.event)
    if note:
        notes.assumptions.append(note)
    return event


def _amounts(table: Table, column: str, settings: Settings) -> Array:
    y = to_numbers(table.column(column), table)
    distinct = len(np.unique(y[~np.isnan(y)]))
    if distinct < 2:
        raise InputError(f"{table.name}: the outcome '{column}' is constant or empty.")
    if distinct == 2 and settings.model.task is None:
        raise InputError(
            f"The model is a regressor, but '{column}' has two values. "
            "Set model.task in the config: classification if it predicts a PD, else regression."
        )
    return y
