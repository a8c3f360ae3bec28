"""Reads the other model of a comparison, on the rows that the first was validated on."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from validator.config import Against, FeatureSettings, ModelSettings, Settings
from validator.data import privacy, score_column
from validator.data.names import loose
from validator.data.tables.table import Table
from validator.errors import InputError, did_you_mean
from validator.host.model import Model
from validator.inputs import matching, opening, score_checks, versions
from validator.inputs.opening import Tables
from validator.inputs.orientation import orient
from validator.inputs.passes import read_tables
from validator.inputs.run_inputs import Inputs, Notes, Other
from validator.inputs.targets import Outcomes

OF_THE_MODEL = sorted(Against.model_fields.keys() & ModelSettings.model_fields.keys())
OF_THE_DATA = ("score", "score_kind", "points")


@dataclass(frozen=True)
class Source:
    model: Any  # None for a column of scores
    data: Any
    trusted: bool
    allow_mismatch: bool


def with_other(
    own: Inputs, source: Source, table: Table, outcomes: Outcomes, settings: Settings
) -> Inputs:
    _refuse_unclear(source, table, settings)
    notes = Notes()
    try:
        other = _read(own, source, table, outcomes, _its_settings(settings, own), notes)
    except InputError as error:
        raise InputError(f"The other model (--against): {_in_its_terms(str(error))}") from error
    _label_alike(other.inputs, settings)
    return replace(
        own,
        other=other,
        assumptions=(*own.assumptions, *_about_it(notes.assumptions, own.assumptions)),
        cautions=(*own.cautions, *_about_it(notes.cautions, own.cautions)),
    )


def _refuse_unclear(source: Source, table: Table, settings: Settings) -> None:
    column = settings.against.score
    if column and not table.names.find(column):
        raise InputError(
            f"--against: '{column}' is neither a file nor a column of {table.name}."
            + did_you_mean(column, table.columns)
        )
    if isinstance(source.model, str) and table.names.find(source.model):
        raise InputError(
            f"--against: '{source.model}' is both a file and a column of {table.name}. Write "
            f"./{source.model} for the file, or name the column as against.score in the config."
        )


def _its_settings(settings: Settings, own: Inputs) -> Settings:
    """The config as it would be if the other model were validated."""
    against = settings.against
    model = ModelSettings(task=own.task, timeout=settings.model.timeout)
    model = model.replace(**{name: getattr(against, name) for name in OF_THE_MODEL})
    data = settings.data.replace(**{name: getattr(against, name) for name in OF_THE_DATA})
    return settings.replace(model=model, data=data.replace(target=own.target or "none"))


def _in_its_terms(text: str) -> str:
    """Messages name the first model's settings, which would not help here."""
    text = re.sub(rf"\bmodel\.({'|'.join(OF_THE_MODEL)})\b", r"against.\1", text)
    text = re.sub(r"\bdata\.(score_kind|points)\b", r"against.\1", text)
    text = re.sub(r"Or confirm the scores against .*? COLUMN, or", "Or", text)
    return re.sub(r"(?<=\s)--python\b", "--against-python", text)


def _about_it(notes: list[str], said: tuple[str, ...]) -> list[str]:
    return [f"Of the other model: {_in_its_terms(note)}" for note in notes if note not in said]


def _read(
    own: Inputs, source: Source, table: Table, outcomes: Outcomes, settings: Settings, notes: Notes
) -> Other:
    loaded = None
    scored = np.ones(len(own.data.score), bool)
    if source.model is None:
        table, scored = score_column.scored_rows(table, settings.data, settings.decision)
    else:
        loaded = opening.load_model(source.model, source.data, source.trusted, settings)
    with versions.gate(loaded, settings, source.allow_mismatch):
        model = loaded.adapt() if loaded else None
        if model:
            _refuse_another_task(model, own)
            notes.assumptions.extend(model.description.notes)
            notes.cautions.extend(model.description.cautions)
        settings = settings.replace(features=_described(model, own, settings))
        read = read_tables(model, Tables(table, None, table), settings, notes)
        y = outcomes.y[0]
        known = replace(outcomes, y=[None if y is None else y[scored]])
        oriented = orient(read, own.task, known, settings, None, notes)
    score = np.full(len(scored), np.nan)
    score[scored] = oriented.scores[0]
    raw = read.validation
    sample = replace(own.data, score=score, given_score=None)
    if oriented.scoring:
        sample = replace(
            sample, kept=raw.kept, X=raw.X, batches=raw.batches, fingerprints=raw.fingerprints
        )
        score_checks.check_missing_code(oriented.scoring, [sample], notes)
        if own.task == "classification" and oriented.score_kind == "pd":
            score_checks.check_is_probability(score, "Its output", table.name)
        privacy.conceal_all(read.schema.features, [sample], settings)
    versions.confirm(loaded, sample, settings, source.allow_mismatch, notes)
    inputs = Inputs(
        task=own.task,
        schema=read.schema,
        scoring=oriented.scoring,
        data=sample,
        reference=None,
        target=own.target,
        score_kind=oriented.score_kind,
    )
    return Other(_name(loaded.path if loaded else None, settings), inputs, settings)


def _name(path: Path | None, settings: Settings) -> str:
    against = settings.against
    return against.name or against.score or (path.name if path else "the other model")


def _refuse_another_task(model: Model, own: Inputs) -> None:
    task = model.description.task
    if task not in (None, own.task):
        raise InputError(f"It is a {task} model, and the one being validated is a {own.task}.")


def _described(model: Model | None, own: Inputs, settings: Settings) -> dict[str, FeatureSettings]:
    """The config's features that this model has too, perhaps as dummies."""
    if model is None:
        return {}
    names = [loose(name) for name in matching.stated_names(model, settings)]
    categories = {loose(feature.name) for feature in own.schema.features if feature.categorical}

    def is_its_input(name: str) -> bool:
        has_dummies = name in categories and sum(one.startswith(name) for one in names) > 1
        return name in names or has_dummies

    return {name: entry for name, entry in settings.features.items() if is_its_input(loose(name))}


def _label_alike(other: Inputs, settings: Settings) -> None:
    """A feature has one label and one reason, even in a model that stores no names."""
    for feature in other.schema.features:
        if entry := matching.feature_settings(feature.name, settings):
            feature.settings = feature.settings.replace(label=entry.label, reason=entry.reason)
