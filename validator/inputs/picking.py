"""Models that pick their own columns from a table, as a scoring function does."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from validator.config import Settings
from validator.data.features import Feature
from validator.data.schema import Schema
from validator.data.tables.table import Table
from validator.errors import InputError, brief
from validator.formats import listing
from validator.inputs.probing import first_rows, own_frame, reacts, same, scores_of, try_scores
from validator.inputs.spelling import probed_schema
from validator.methods.arrays import Array
from validator.model.model import Model

Offer = dict[
    str, bool
]  # columns in the table's order, with False for one that is handed over empty


def picked_schema(
    model: Model,
    table: Table,
    free: list[str],
    settings: Settings,
    notes: list[str],
    known: set[str],
) -> tuple[Model, Schema]:
    """Its features are the columns whose values change its scores, and those that later rows have made `known`."""
    model, offered, frame, scores = _accepted_offer(model, table, free, settings, notes)
    for (
        name,
        flaw,
    ) in table.flaws.items():  # handed over empty, which is right only if the model ignores them
        if not np.isfinite(scores).any() or reacts(model, frame, scores, name):
            raise InputError(flaw)
    read = [
        name
        for name in offered
        if offered[name] and (name in known or reacts(model, frame, scores, name))
    ]
    if not read:
        raise InputError(
            f"No column of {table.name} changes the model's output: every row has the same score."
        )
    fillers = {
        name: frame[name] for name, feature in offered.items() if feature and name not in read
    }
    inputs = {
        name: offered[name] if name in read else None
        for name in _needed(model, frame, scores, read)
    }
    notes.append(
        f"The model stores no feature names; it reads {len(read)} of the data's columns: {listing(read, 6)}."
    )
    return model, Schema(inputs, fillers, offered)


def _offers(table: Table, free: list[str], settings: Settings) -> list[Offer]:
    """A function that drops the outcome or the score by name gets those in the last, empty."""
    data = settings.data
    roles = {table.names.find(name) for name in (data.id, data.date, data.weight) if name}
    readable = {column: column in free or column in roles for column in table.columns}
    usual = {column: True for column in readable if readable[column]}
    flawed = dict.fromkeys(table.flaws, False)
    offers = [offer | flawed for offer in (usual, dict.fromkeys(free, True), readable)]
    return [
        offer for i, offer in enumerate(offers) if any(offer.values()) and offer not in offers[:i]
    ]


def _with_index(model: Model, index: list[str]) -> Model:
    """The model, given these columns as the frame's index, which is how its user holds them."""
    return replace(
        model,
        predict=lambda frame: model.predict(frame.set_index(index)),
        refit=None,
        transform=None,
    )


def _accepted_offer(
    model: Model, table: Table, free: list[str], settings: Settings, notes: list[str]
) -> tuple[Model, dict[str, Feature | None], pd.DataFrame, Array]:
    is_function = model.refit is None
    forms = [_with_index(model, table.index), model] if table.index and is_function else [model]
    failures = []
    for offer, form in product(_offers(table, free, settings), forms):
        names = [name for name, with_cells in offer.items() if with_cells]
        said: list[str] = []
        features = probed_schema(form, names, table, settings, said).inputs
        offered = {name: features.get(name) for name in offer}
        frame = own_frame(offered, first_rows(table, names), table)
        try:
            scores = scores_of(form, frame)
        except Exception as error:
            failures.append(error)
            continue
        notes += said
        return form, offered, frame, scores
    if isinstance(failures[0], InputError):
        raise failures[0]
    raise InputError(f"The model cannot score {table.name}. {brief(failures[0])}") from failures[0]


def _needed(model: Model, frame: pd.DataFrame, scores: Array, read: list[str]) -> list[str]:
    """The features, and the columns that must merely be there because the model drops them or indexes by them."""
    if same(try_scores(model, frame[read]), scores):
        return read
    for name in [name for name in frame.columns if name not in read]:
        without = frame.drop(columns=name)
        if same(try_scores(model, without), scores):
            frame = without
    return list(frame.columns)
