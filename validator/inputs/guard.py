"""The last guard: reported scores equal those that the model gives the user's own columns."""

import numpy as np
import pandas as pd

from validator.config import FeatureSettings
from validator.data.names import loose
from validator.data.schema import Schema, filled
from validator.data.tables.table import Table
from validator.errors import InputError
from validator.expectation import Expectation
from validator.formats import listing, real
from validator.host.model import Model
from validator.inputs.defining import define_feature
from validator.inputs.probing import own_column, replaced, same, try_scores
from validator.inputs.reading import RawSample
from validator.inputs.scoring import Scoring
from validator.methods.arrays import Array

ROWS_OF_A_BATCH = 1_000


def unread_columns(scoring: Scoring, sample: RawSample, usual: list[str]) -> set[str]:
    """Columns that change a score and are not among the features. Any other difference is refused.

    A model that picks its own columns is tried on every row. Others are tried on rows from all
    along the file. `usual` lists the validation data's columns, which development data may exceed.
    """
    schema = scoring.schema
    table = sample.table
    columns = _handed_over(schema, table)
    further = _further_columns(table, usual) if schema.offered else []
    start = 0
    for batch in table.batches([*columns.values(), *further]):
        chosen = np.arange(len(batch)) if schema.offered else _telling_rows(schema, batch, columns)
        reported = sample.score[start + chosen]
        start += len(batch)
        cells = batch.iloc[chosen]
        frame = _own_frame(schema, cells, columns, table)
        _refuse_further_inputs(scoring.model, frame, cells[further], table)
        own = try_scores(scoring.model, frame)
        # A model that takes these columns only as they are converted gives nothing to compare.
        if own is None or not _differ(own, reported).any():
            continue
        rows = schema.encode(cells, [columns[feature.name] for feature in schema.features], table)
        causes = _causes(scoring.model, frame, own, schema.frame(rows))
        offered = [name for name in causes if schema.offered.get(name)]
        if unread := {name for name in offered if not schema.inputs.get(name)}:
            return unread
        raise _irreproducible(table, cells, own, reported, causes)
    return set()


def _handed_over(schema: Schema, table: Table) -> dict[str, str]:
    """The table's column for each input that the model gets with its cells."""
    columns = {}
    for name, feature in (schema.offered or schema.inputs).items():
        if feature and (column := table.names.find(name)):
            columns[name] = column
    return columns


def _further_columns(table: Table, usual: list[str]) -> list[str]:
    known = {loose(name) for name in (*usual, *table.flaws)}
    return [name for name in table.columns if loose(name) not in known]


def _irreproducible(
    table: Table, cells: pd.DataFrame, own: Array, reported: Array, causes: list[str]
) -> InputError:
    first = np.flatnonzero(_differ(own, reported))[0]
    cause = f" The cause lies in how {listing(map(repr, causes))} is stored." if causes else ""
    return InputError(
        f"The model's scores cannot be reproduced: data row {cells.index[first]} of {table.name} "
        f"gets {real(own[first])} as it stands, and {real(reported[first])} once it is read."
        f"{cause} A row's score may depend on that row's values alone: "
        "not on chance, the batch, or a category's order."
    )


def _refuse_further_inputs(
    model: Model, frame: pd.DataFrame, further: pd.DataFrame, table: Table
) -> None:
    """A model that reads a column where there is one would score the samples on unlike inputs."""
    scores = try_scores(model, frame) if len(further.columns) else None
    if scores is None:
        return
    for name, cells in further.items():
        feature = define_feature(name, cells, table, Expectation(), FeatureSettings(), [])
        own = feature.own(cells, table)
        answer = try_scores(model, replaced(frame, {name: own}))
        under_another_name = try_scores(model, replaced(frame, {f"not {name}": own}))
        if answer is not None and not same(answer, scores) and not same(answer, under_another_name):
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
        if feature.categorical:
            chosen.append(np.flatnonzero(~cells.duplicated())[:ROWS_OF_A_BATCH])
        else:
            chosen.append(np.flatnonzero(cells.isna())[:1])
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


def _causes(model: Model, frame: pd.DataFrame, own: Array, ours: pd.DataFrame) -> list[str]:
    """Turns the user's frame into ours, a column at a time, and names those that change a score."""
    causes = []
    for name in frame.columns:
        trial = replaced(frame, {name: ours[name]}) if name in ours else frame.drop(columns=name)
        answer = try_scores(model, trial)
        if answer is None:
            continue
        if _differ(own, answer).any():
            causes.append(name)
        else:
            frame = trial
    return causes
