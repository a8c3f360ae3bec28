"""Finds the model's features in the tables and scores every row, in as many passes as it takes."""

from dataclasses import dataclass, replace
from typing import Any

from validator.config import Settings
from validator.data import outcomes
from validator.data.schema import Schema
from validator.data.tables.table import Table
from validator.host.model import Model
from validator.inputs import guard, matching, picking, reading, score_checks, spelling
from validator.inputs.dummies import Regrouped, regroup
from validator.inputs.opening import Tables
from validator.inputs.reading import RawSample
from validator.inputs.run_inputs import Notes
from validator.inputs.scoring import Scoring
from validator.model.dummies import DummySet
from validator.results import Task


@dataclass(frozen=True)
class Pass:
    """What one reading of the tables gave."""

    schema: Schema
    scoring: Scoring | None
    stated_task: Task | None  # by the model, or else the config
    named_target: str | None  # by the config, or by its own name
    validation: RawSample
    development: RawSample | None
    held_as_dummies: tuple[DummySet, ...] = ()

    @property
    def samples(self) -> list[RawSample]:
        return [self.validation, self.development] if self.development else [self.validation]


def read_tables(model: Model | None, tables: Tables, settings: Settings, notes: Notes) -> Pass:
    if model is None:
        return _read(model, tables, settings, notes.assumptions)
    if names := matching.stated_names(model, settings):
        found = regroup(model, names, tables, settings, notes) or Regrouped(model, tables, settings)
        return _read_regrouped(found, notes.assumptions)
    # Only a first reading shows this model's inputs.
    assumed: list[str] = []
    read = _read(model, tables, _only_columns_described(settings, tables), assumed)
    regrouped = regroup(model, list(read.schema.inputs), tables, settings, notes)
    if regrouped or settings != _only_columns_described(settings, tables):
        found = regrouped or Regrouped(model, tables, settings)
        if model.description.width is None:
            assumed.clear()
        read = _read_regrouped(found, assumed)
    notes.assumptions.extend(dict.fromkeys(assumed))
    return read


def _read_regrouped(found: Regrouped, assumed: list[str]) -> Pass:
    read = _read(found.model, found.tables, found.settings, assumed)
    return replace(read, held_as_dummies=found.without_column)


def _only_columns_described(settings: Settings, tables: Tables) -> Settings:
    """The config may also describe a feature that a set of dummies has yet to become."""
    is_column = tables.validation.names.find
    features = {name: entry for name, entry in settings.features.items() if is_column(name)}
    return settings.replace(features=features)


def _read(model: Model | None, tables: Tables, settings: Settings, assumptions: list[str]) -> Pass:
    """Reads again if some row shows that the model reads a column which the first rows did not."""
    known: set[str] = set()
    while True:
        assumed: list[str] = []
        read = _read_once(model, tables, settings, known, assumed)
        unread = _unread_columns(read)
        if not unread:
            assumptions.extend(assumed)
            return read
        known |= unread


def _read_once(
    model: Model | None, tables: Tables, settings: Settings, known: set[str], assumptions: list[str]
) -> Pass:
    table = tables.validation
    task = model.description.task if model else settings.model.task
    names = matching.stated_names(model, settings)
    used = list(matching.used_inputs(model, names).values())
    matching.refuse_too_many(len(used))
    matching.feature_columns(table, used)  # a missing feature is reported before the outcome
    target = _named_target(table, used, task, settings, assumptions)
    scoring = None
    if model:
        free = [column for column in matching.free_columns(table, [], settings) if column != target]
        scoring = _scoring(model, names, table, free, settings, known, assumptions)
    schema = scoring.schema if scoring else matching.build_schema(None, names, table, settings)
    matching.refuse_too_many(len(schema.features))
    validation = reading.read_sample(
        table, schema, scoring, settings.data, settings.decision, settings.cases, settings.seed
    )
    development = None
    if tables.development:
        development = _read_development(tables.development, schema, scoring, settings, assumptions)
    return Pass(schema, scoring, task, target, validation, development)


def _named_target(
    table: Table, features: list[str], task: Task | None, settings: Settings, assumptions: list[str]
) -> str | None:
    declared = settings.data.target
    if settings.data.default_date and (declared or "").lower() != "none":
        return table.names.require(settings.data.default_date, "data.default_date")
    if declared is not None:
        return None if declared.lower() == "none" else outcomes.declared_target(table, declared)
    free = matching.free_columns(table, features, settings)
    target = outcomes.named_target(table, free, task == "regression")
    if target:
        assumptions.append(f"The outcome is the column '{target}' (by its name).")
    return target


def _scoring(
    model: Model,
    names: list[str],
    table: Table,
    free: list[str],
    settings: Settings,
    known: set[str],
    assumptions: list[str],
) -> Scoring:
    width = model.description.width
    if not names:
        if width is None:
            return picking.picked_scoring(model, table, free, settings, assumptions, known)
        names = matching.names_from_table(width, table, free, settings, assumptions)
    return Scoring(model, spelling.probed_schema(model, names, table, settings, assumptions))


def _read_development(
    table: Table,
    schema: Schema,
    scoring: Scoring | None,
    settings: Settings,
    assumptions: list[str],
) -> RawSample:
    """Development extracts often lack the columns that only a validation needs."""
    unset: dict[str, Any] = {"score": None} if scoring else {}
    for role in ("id", "date", "weight"):
        column = getattr(settings.data, role)
        if column and not table.names.find(column):
            unset[role] = None
            assumptions.append(
                f"{table.name} has no column '{column}', so it is read without a {role}."
            )
    data_settings = settings.data.model_copy(update=unset)
    return reading.read_sample(
        table, schema, scoring, data_settings, settings.decision, [], settings.seed
    )


def _unread_columns(read: Pass) -> set[str]:
    if read.scoring is None:
        return set()
    score_checks.check_repeatable(read.scoring, read.validation)
    unread = set()
    for sample in read.samples:
        unread |= guard.unread_columns(read.scoring, sample, read.validation.table.columns)
    return unread
