"""The last guard: the scores that are reported equal those that the model gives the user's own columns."""

import numpy as np
import pandas as pd

from validator.config import FeatureSettings
from validator.data.names import loose
from validator.data.samples import Sample
from validator.data.schema import Schema, filled
from validator.data.tables.table import Table
from validator.errors import InputError
from validator.formats import listing, real
from validator.inputs.defining import define_feature
from validator.inputs.probing import own_column, replaced, same, try_scores
from validator.inputs.scoring import Scoring
from validator.methods.arrays import Array
from validator.model.model import Expectation

ROWS_OF_A_BATCH = 1_000


def unread_columns(scoring: Scoring, table: Table, sample: Sample, usual: list[str]) -> set[str]:
    """Columns that change a score and are not among the features. Any other difference is refused.

    A model that picks its own columns is tried on every row. Others are tried on rows from all along the file.
    `usual` lists the validation data's columns, which the development data may go beyond.
    """
    schema, start = scoring.schema, 0
    offered = schema.offered or schema.inputs
    columns = {
        name: column for name in offered if offered[name] and (column := table.names.find(name))
    }
    known = {loose(name) for name in (*usual, *table.flaws)}
    further = [name for name in table.columns if schema.offered and loose(name) not in known]
    for batch in table.batches([*columns.values(), *further]):
        chosen = np.arange(len(batch)) if schema.offered else _telling_rows(schema, batch, columns)
        reported = sample.score[start + chosen]
        start += len(batch)
        cells = batch.iloc[chosen]
        frame = _own_frame(schema, cells, columns, table)
        _refuse_further_inputs(scoring, frame, cells[further], table)
        own = try_scores(scoring.model, frame)
        if (
            own is None
        ):  # it takes these columns only as they are converted, so there is nothing to compare
            continue
        wrong = np.flatnonzero(_differ(own, reported))
        if not len(wrong):
            continue
        rows = schema.encode(cells, [columns[feature.name] for feature in schema.features], table)
        causes = _causes(scoring, frame, own, schema.frame(rows))
        if unread := {
            name for name in causes if schema.offered.get(name) and not schema.inputs.get(name)
        }:
            return unread
        cause = f" The cause lies in how {listing(map(repr, causes))} is stored." if causes else ""
        raise InputError(
            f"The model's scores cannot be reproduced: data row {cells.index[wrong[0]]} of {table.name} gets "
            f"{real(own[wrong[0]])} as it stands, and {real(reported[wrong[0]])} once it is read.{cause} "
            "A row's score may depend on that row's values alone: not on chance, the batch, or a category's order."
        )
    return set()


def _refuse_further_inputs(
    scoring: Scoring, frame: pd.DataFrame, further: pd.DataFrame, table: Table
) -> None:
    """A model that reads a column where there is one would score the two samples on different inputs."""
    scores = try_scores(scoring.model, frame) if len(further.columns) else None
    for name, cells in further.items() if scores is not None else []:
        feature = define_feature(name, cells, table, Expectation(), FeatureSettings(), [])
        own = feature.own(cells, table)
        answer, renamed = (
            try_scores(scoring.model, replaced(frame, {key: own})) for key in (name, f"not {name}")
        )
        if answer is not None and not same(answer, scores) and not same(answer, renamed):
            raise InputError(
                f"The model reads '{name}', which {table.name} has and the validation data lack."
            )


def _differ(first: Array, second: Array) -> Array:
    return ~np.isclose(first, second, rtol=1e-4, atol=1e-6 * np.abs(second).max())


def _telling_rows(schema: Schema, batch: pd.DataFrame, columns: dict[str, str]) -> Array:
    """Evenly spaced rows, and the first with each level or with a missing value."""
    chosen = [np.arange(0, len(batch), 1 + len(batch) // ROWS_OF_A_BATCH)]
    for feature in schema.features:
        cells = batch[columns[feature.name]]
        first = ~cells.duplicated() if feature.categorical else cells.isna()
        chosen.append(np.flatnonzero(first)[: ROWS_OF_A_BATCH if feature.categorical else 1])
    return np.unique(np.concatenate(chosen))


def _own_frame(
    schema: Schema, cells: pd.DataFrame, columns: dict[str, str], table: Table
) -> pd.DataFrame:
    own = {}
    for name, feature in (schema.offered or schema.inputs).items():
        if feature is None:
            own[name] = pd.Series(np.nan, range(len(cells)))
        elif name in columns:
            own[name] = own_column(feature, cells[columns[name]], table)
        elif name in schema.inputs:  # development data often lack a name or an id
            own[name] = filled(schema.fillers[name], len(cells))
    return pd.DataFrame(own)


def _causes(scoring: Scoring, frame: pd.DataFrame, own: Array, ours: pd.DataFrame) -> list[str]:
    """Turns the user's frame into ours, a column at a time, and names the columns whose turn changes a score."""
    causes = []
    for name in frame.columns:
        trial = replaced(frame, {name: ours[name]}) if name in ours else frame.drop(columns=name)
        answer = try_scores(scoring.model, trial)
        if answer is None:
            continue
        if _differ(own, answer).any():
            causes.append(name)
        else:
            frame = trial
    return causes
