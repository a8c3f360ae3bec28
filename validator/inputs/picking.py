"""Models that pick their own columns from a table, as a scoring function does."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from validator.config import Settings
from validator.data.features import Feature
from validator.data.schema import Schema
from validator.data.tables.table import Table
from validator.errors import InputError, brief
from validator.formats import listing
from validator.host.model import Model
from validator.inputs.probing import first_rows, own_frame, reacts, same, scores_of, try_scores
from validator.inputs.scoring import Scoring
from validator.inputs.spelling import probed_schema
from validator.methods.arrays import Array
from validator.model.wrapper import Wrapper

# Columns in the table's order, with False for one that is handed over empty.
Offer = dict[str, bool]


@dataclass(frozen=True)
class _Accepted:
    """An offer that the model could score."""

    model: Model  # in the form in which it takes the table
    offered: dict[str, Feature | None]
    frame: pd.DataFrame
    scores: Array

    def reacts_to(self, name: str) -> bool:
        return reacts(self.model, self.frame, self.scores, name)


class _Indexed(Wrapper):
    """The model, given some columns as the frame's index, which is how its user holds them."""

    def __init__(self, model: Model, index: list[str]) -> None:
        super().__init__(model, may_preprocess=model.description.may_preprocess)
        self._index = index

    def build(self, frame: pd.DataFrame) -> pd.DataFrame:
        return frame.set_index(self._index)


def picked_scoring(
    model: Model,
    table: Table,
    free: list[str],
    settings: Settings,
    assumptions: list[str],
    known: set[str],
) -> Scoring:
    """Its features are the columns that change its scores, and those `known` from later rows."""
    accepted = _accepted_offer(model, table, free, settings, assumptions)
    # Flawed columns are handed over empty, which is right only if the model ignores them.
    for name, flaw in table.flaws.items():
        if not np.isfinite(accepted.scores).any() or accepted.reacts_to(name):
            raise InputError(flaw)
    with_cells = [name for name, feature in accepted.offered.items() if feature]
    read = [name for name in with_cells if name in known or accepted.reacts_to(name)]
    if not read:
        raise InputError(
            f"No column of {table.name} changes the model's output: every row has the same score."
        )
    fillers = {name: accepted.frame[name] for name in with_cells if name not in read}
    needed = _needed(accepted, read)
    inputs = {name: accepted.offered[name] if name in read else None for name in needed}
    reader = "model.prepare" if settings.model.prepare else "The model stores no feature names; it"
    assumptions.append(f"{reader} reads {len(read)} of the data's columns: {listing(read, 6)}.")
    return Scoring(accepted.model, Schema(inputs, fillers, accepted.offered))


def _offers(table: Table, free: list[str], settings: Settings) -> list[Offer]:
    """A function that drops the outcome or the score by name gets those in the last, empty."""
    data = settings.data
    readable = (
        data.id,
        data.date,
        data.weight,
        data.exposure,
        data.grade,
        data.grade_before_override,
    )
    roles = {table.names.find(name) for name in readable if name}
    everything = {column: column in free or column in roles for column in table.columns}
    with_roles = {column: True for column, is_readable in everything.items() if is_readable}
    without_roles = dict.fromkeys(free, True)
    flawed = dict.fromkeys(table.flaws, False)
    offers = []
    for columns in (with_roles, without_roles, everything):
        offer = columns | flawed
        if any(offer.values()) and offer not in offers:
            offers.append(offer)
    return offers


def _accepted_offer(
    model: Model, table: Table, free: list[str], settings: Settings, assumptions: list[str]
) -> _Accepted:
    forms = [model]
    if table.index and not model.description.can_refit:  # a function, or a formula
        forms = [_Indexed(model, table.index), model]
    failures = []
    for offer, form in product(_offers(table, free, settings), forms):
        names = [name for name, with_cells in offer.items() if with_cells]
        assumed: list[str] = []
        features = probed_schema(form, names, table, settings, assumed).inputs
        offered = {name: features.get(name) for name in offer}
        frame = own_frame(offered, first_rows(table, names), table)
        try:
            scores = scores_of(form, frame)
        except Exception as error:
            failures.append(error)
            continue
        assumptions += assumed
        return _Accepted(form, offered, frame, scores)
    if isinstance(failures[0], InputError):
        raise failures[0]
    raise InputError(f"The model cannot score {table.name}. {brief(failures[0])}") from failures[0]


def _needed(accepted: _Accepted, read: list[str]) -> list[str]:
    """The features, and columns that must merely be there because it drops or indexes by them."""
    frame = accepted.frame
    if same(try_scores(accepted.model, frame[read]), accepted.scores):
        return read
    for name in accepted.frame.columns:
        if name in read:
            continue
        without = frame.drop(columns=name)
        if same(try_scores(accepted.model, without), accepted.scores):
            frame = without
    return list(frame.columns)
