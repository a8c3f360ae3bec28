"""Reads one table: features and scores in batches, then the columns that have a role."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from validator.config import DataSettings, Decision
from validator.data.ids import hashed_ids, identifying_ids
from validator.data.samples import Sample, Unscored
from validator.data.schema import Schema
from validator.data.score_column import read_scores
from validator.data.tables import dates
from validator.data.tables.table import Table
from validator.data.tables.values import cell_error, to_numbers
from validator.inputs.matching import feature_columns
from validator.inputs.scoring import Scoring
from validator.methods.arrays import Array

# Features are kept in memory for so many cells, within these bounds on the rows.
KEPT_CELLS = 10_000_000
KEPT_ROWS = 100_000
LEAST_KEPT_ROWS = 20_000


@dataclass(frozen=True)
class Groups:
    segments: dict[str, pd.Categorical] = field(default_factory=dict)  # by column
    protected: dict[str, pd.Categorical] = field(default_factory=dict)
    ranges: dict[tuple[str, str], str] = field(default_factory=dict)  # by column and band
    amounts: dict[str, Array] = field(default_factory=dict)  # behind a protected column's bands
    ages: frozenset[str] = frozenset()  # the protected columns whose amounts are years of age


@dataclass(frozen=True)
class RawSample:
    """A sample before it is known what its outcome is, or which way its scores run."""

    table: Table
    score: Array
    given_score: Array | None
    kept: Array
    X: Array
    batches: Callable[[], Iterator[Array]]
    fingerprints: Array
    ids: Array | None
    shown_ids: Callable[[], pd.Series] | None
    weight: Array | None
    dates: pd.Series | None

    @property
    def name(self) -> str:
        return self.table.name

    def finish(
        self,
        score: Array,
        y: Array | None,
        groups: Groups | None = None,
        unscored: Unscored | None = None,
    ) -> Sample:
        groups = groups or Groups()
        return Sample(
            name=self.name,
            score=score,
            kept=self.kept,
            X=self.X,
            batches=self.batches,
            fingerprints=self.fingerprints,
            y=y,
            weight=self.weight,
            ids=self.ids,
            dates=self.dates,
            period=None if self.dates is None else dates.span(self.dates),
            segments=groups.segments,
            protected=groups.protected,
            ranges=groups.ranges,
            amounts=groups.amounts,
            ages=groups.ages,
            given_score=self.given_score,
            unscored=unscored,
            shown_ids=self.shown_ids,
        )


def read_sample(
    table: Table,
    schema: Schema,
    scoring: Scoring | None,
    settings: DataSettings,
    decision: Decision,
    cases: list[str],
    seed: int,
) -> RawSample:
    columns = feature_columns(table, [feature.name for feature in schema.features])
    given = None
    if settings.score:
        # Beside a model, the column is to reproduce its scores, which a grade's PD cannot.
        given = read_scores(table, settings, Decision() if scoring else decision)
    ids = identifying_ids(table, settings.id) if settings.id else None
    size = sum(map(len, table.batches(columns[:1]))) if given is None else len(given)
    kept = _rows_to_keep(size, len(columns), _rows_of_cases(ids, cases), seed)
    batches = partial(_encoded_batches, table, schema, columns)

    X = np.empty((len(kept), len(columns)))
    score = np.empty(size)
    fingerprints = np.zeros(size, np.uint64)
    start = 0
    for rows in batches():
        stop = start + len(rows)
        low, high = np.searchsorted(kept, [start, stop])
        X[low:high] = rows[kept[low:high] - start]
        fingerprints[start:stop] = _fingerprints(rows)
        if scoring:
            score[start:stop] = scoring.checked_output(rows, table.name)
        start = stop

    return RawSample(
        table=table,
        score=score if scoring or given is None else given,
        given_score=given if scoring else None,
        kept=kept,
        X=X,
        batches=partial(iter, [X]) if len(kept) == size else batches,
        fingerprints=fingerprints,
        ids=ids,
        shown_ids=partial(table.required, settings.id, "data.id") if settings.id else None,
        weight=_read_weights(table, settings),
        dates=read_dates(table, settings),
    )


def _encoded_batches(table: Table, schema: Schema, columns: list[str]) -> Iterator[Array]:
    if not columns:
        return
    for batch in table.batches(columns):
        yield schema.encode(batch, columns, table)


def _rows_to_keep(size: int, width: int, wanted: Array, seed: int) -> Array:
    most = max(LEAST_KEPT_ROWS, min(KEPT_ROWS, KEPT_CELLS // max(1, width)))
    if size <= most:
        return np.arange(size)
    drawn = np.random.default_rng(seed).choice(size, most, replace=False)
    return np.union1d(drawn, wanted)


def _rows_of_cases(ids: Array | None, cases: list[str]) -> Array:
    if ids is None or not cases:
        return np.array([], int)
    return np.flatnonzero(np.isin(ids, hashed_ids(pd.Series(cases, dtype=object))))


def read_dates(table: Table, settings: DataSettings) -> pd.Series | None:
    if not settings.date:
        return None
    return dates.to_dates(table.required(settings.date, "data.date"), table, settings.date_format)


def _read_weights(table: Table, settings: DataSettings) -> Array | None:
    if not settings.weight:
        return None
    return to_weights(table.required(settings.weight, "data.weight"), table)


def to_weights(cells: pd.Series, table: Table) -> Array:
    weight = to_numbers(cells, table)
    unusable = ~(weight > 0)
    if unusable.any():
        advice = "but weights must be above zero. Remove rows that should not count."
        raise cell_error(table, cells, unusable, advice)
    return weight


def _fingerprints(rows: Array) -> Array:
    """Equal for equal features, to single precision, so that a trip through text changes none."""
    total = np.zeros(len(rows), np.uint64)
    multipliers: Any = np.random.PCG64(0).random_raw(rows.shape[1]) | np.uint64(1)
    with np.errstate(over="ignore"):
        for column, multiplier in zip(rows.T, multipliers, strict=True):
            single = column.astype(np.float32) + np.float32(0)  # the sum turns -0 into 0
            single[np.isnan(single)] = np.nan  # one pattern of bits for all
            total += single.view(np.uint32).astype(np.uint64) * multiplier
    return total
