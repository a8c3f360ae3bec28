"""Reads one table into a sample: features and scores in batches, then the columns that have a role."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from validator import formats
from validator.config import DataSettings
from validator.data.grouping import read_groups
from validator.data.names import loose
from validator.data.outcomes import Labels
from validator.data.samples import Sample, Unscored
from validator.data.schema import Schema
from validator.data.score_column import read_scores
from validator.data.tables import dates
from validator.data.tables.table import Table
from validator.data.tables.values import cell_error, comparable, to_labels, to_numbers
from validator.errors import InputError, did_you_mean
from validator.inputs.scoring import Scoring
from validator.methods.arrays import Array
from validator.methods.columns import Kind

KEPT_ROWS = 100_000
MOST_SEGMENTS, MOST_GROUPS = 40, 30  # a numeric column with more values is cut into fifths


def feature_columns(table: Table, names: list[str]) -> list[str]:
    found = [table.names.find(name) for name in names]
    missing = [name for name, column in zip(names, found, strict=True) if column is None]
    if missing:
        hint = did_you_mean(missing[0], set(table.columns) - set(found)).replace(
            "valid name", "column"
        )
        quoted = formats.listing((f"'{name}'" for name in missing), most=8)
        raise InputError(
            f"{table.name} lacks {formats.plural(len(missing), 'feature')} of the model: {quoted}.{hint}"
        )
    for name, column in zip(names, found, strict=True):
        if column != name and found.count(column) > 1:
            raise InputError(f"{table.name} lacks the model's feature '{name}'.")
    return [str(column) for column in found]


def read_sample(
    table: Table,
    schema: Schema,
    scoring: Scoring | None,
    settings: DataSettings,
    cases: list[str],
    seed: int,
) -> Sample:
    columns = feature_columns(table, [feature.name for feature in schema.features])

    def column(name: str, setting: str) -> pd.Series:
        return table.column(table.names.require(name, setting))

    def batches() -> Iterator[Array]:
        for batch in table.batches(columns) if columns else []:
            yield schema.encode(batch, columns, table)

    given = read_scores(table, settings) if settings.score else None
    ids = _hashed_ids(column(settings.id, "data.id")) if settings.id else None
    if ids is not None:
        _refuse_constant_id(ids, str(settings.id), table.name)
    named: Any = (
        np.flatnonzero(np.isin(ids, _hashed_ids(pd.Series(cases, dtype=object))))
        if ids is not None and cases
        else []
    )
    size = (
        len(given) if given is not None else sum(len(batch) for batch in table.batches(columns[:1]))
    )
    kept = np.arange(size)
    most = max(20_000, min(KEPT_ROWS, 10_000_000 // max(1, len(columns))))
    if size > most:
        kept = np.union1d(
            np.random.default_rng(seed).choice(size, most, replace=False), np.array(named, int)
        )
    X, score, fingerprints, start = (
        np.empty((len(kept), len(columns))),
        np.empty(size),
        np.zeros(size, np.uint64),
        0,
    )
    for rows in batches():
        part = slice(start, start + len(rows))
        low, high = np.searchsorted(kept, [part.start, part.stop])
        X[low:high], fingerprints[part], start = (
            rows[kept[low:high] - start],
            _fingerprints(rows),
            part.stop,
        )
        if scoring:
            score[part] = scoring.checked_output(rows, table.name)
    sample = Sample(
        table.name,
        score,
        kept,
        X,
        (lambda: iter([X])) if len(kept) == size else batches,
        fingerprints,
        ids=ids,
    )
    if given is not None:
        sample.score, sample.given_score = (score, given) if scoring else (given, None)
    if settings.id:
        sample.shown_ids = lambda: column(str(settings.id), "data.id")
    if settings.weight:
        sample.weight = _weights(column(settings.weight, "data.weight"), table)
    if settings.date:
        sample.dates = dates.to_dates(
            column(settings.date, "data.date"), table, settings.date_format
        )
        sample.period = dates.span(sample.dates)
    return sample


def read_groupings(
    table: Table, schema: Schema, sample: Sample, settings: DataSettings, notes: list[str]
) -> None:
    kinds = {loose(feature.name): feature.kind for feature in schema.features}
    for setting, names, most, found in (
        ("data.segments", settings.segments, MOST_SEGMENTS, sample.segments),
        ("data.protected", settings.protected, MOST_GROUPS, sample.protected),
    ):
        for name in names:
            kind = kinds.get(loose(name), Kind(special=tuple(settings.special_values)))
            cells = table.column(table.names.require(name, setting))
            found[name], ranges = read_groups(cells, table, most, kind)
            sample.ranges |= {(name, band): span for band, span in ranges.items()}
            note = f"'{name}' is read as a number and cut into fifths; if it holds codes, store it as text."
            if ranges and note not in notes:
                notes.append(note)


def set_unscored_apart(
    table: Table,
    scored: Array,
    sample: Sample,
    settings: DataSettings,
    labels: Labels | None,
    event: int,
) -> Unscored:
    """`table` has all the rows, and the sample's groups still do."""
    y, weight = np.full((~scored).sum(), np.nan), np.ones((~scored).sum())
    if labels and len(y):
        codes, keys, _ = to_labels(table.column(labels.column)[~scored])
        y = np.array([*(key == labels.keys[event] for key in keys), np.nan], float)[codes]
    if settings.weight and len(y):
        weight = _weights(
            table.column(table.names.require(settings.weight, "data.weight"))[~scored], table
        )
    groups = {
        name: column[~scored] for name, column in (sample.segments | sample.protected).items()
    }
    for found in (sample.segments, sample.protected):
        found |= {name: column[scored] for name, column in found.items()}
    return Unscored(y, weight, groups)


def _refuse_constant_id(ids: Array, column: str, source: str) -> None:
    borrowers = len(pd.unique(ids))
    if len(ids) >= 20 * borrowers and borrowers < 5:
        raise InputError(
            f"data.id: '{column}' takes {formats.plural(borrowers, 'value')} in the {len(ids):,} rows of {source}, "
            "so it does not identify borrowers. Name another column, or none."
        )


def _weights(cells: pd.Series, table: Table) -> Array:
    weight = to_numbers(cells, table)
    if not (weight > 0).all():
        raise cell_error(
            table,
            cells,
            ~(weight > 0),
            "but weights must be above zero. Remove rows that should not count.",
        )
    return weight


def _fingerprints(rows: Array) -> Array:
    """Equal for equal features, to single precision, so that a trip through a text file changes nothing."""
    total = np.zeros(len(rows), np.uint64)
    multipliers: Any = np.random.PCG64(0).random_raw(rows.shape[1]) | np.uint64(1)
    with np.errstate(over="ignore"):
        for column, multiplier in zip(rows.T, multipliers, strict=True):
            single = column.astype(np.float32) + np.float32(0)
            single[np.isnan(single)] = np.nan  # one pattern of bits for all
            total += single.view(np.uint32).astype(np.uint64) * multiplier
    return total


def id_keys(cells: pd.Series) -> Array:
    """The same text for an id whether a file stores it as text, an integer or a float."""
    return (
        cells.astype(str)
        .str.strip()
        .str.replace(r"\.0$", "", regex=True)
        .to_numpy(object, na_value="")
    )


def _hashed_ids(cells: pd.Series) -> Array:
    if pd.api.types.is_integer_dtype(cells.dtype) and not cells.isna().any():
        return cells.to_numpy(np.int64)
    codes, distinct = pd.factorize(cells)
    keys = pd.Series(id_keys(pd.Series(distinct)), dtype=object)
    hashed = pd.util.hash_array(keys.to_numpy(), categorize=False).view(np.int64)
    whole = keys.str.fullmatch(r"-?(0|[1-9][0-9]{0,17})").to_numpy(bool)
    hashed[whole] = keys[whole].astype(np.int64)
    ids = np.append(hashed, 0)[codes]
    blank = np.append(keys == "", True)[codes]  # each is a borrower of its own
    ids[blank] = np.random.default_rng(len(cells)).integers(-(2**63), -(2**62), blank.sum())
    return ids


def split_table(table: Table, settings: DataSettings) -> tuple[Table, Table]:
    """The validation and the development rows of a table that holds both."""
    split = settings.split
    assert split is not None
    if split.column:
        codes, keys, spellings = to_labels(
            table.column(table.names.require(split.column, "data.split.column"))
        )
        for value in (*split.reference, *split.validation):
            if comparable(value) not in keys:
                raise InputError(
                    f"data.split: '{split.column}' never holds '{value}'."
                    + did_you_mean(value, map(str, spellings))
                )
        reference, validation = (
            np.isin(codes, [keys.index(comparable(value)) for value in values])
            for values in (split.reference, split.validation)
        )
        validation = validation & ~reference if split.validation else ~reference & (codes >= 0)
    else:
        if not settings.date:
            raise InputError("data.split.date needs the date column: set data.date.")
        when = dates.to_dates(
            table.column(table.names.require(settings.date, "data.date")),
            table,
            settings.date_format,
        )
        first = dates.to_dates(
            pd.Series([str(split.date)], name="data.split.date"),
            replace(table, name="The config"),
            None,
        )
        if (first.dtype.kind == "f") != (when.dtype.kind == "f"):
            raise InputError(
                f"data.split.date must be a {'period number' if when.dtype.kind == 'f' else 'date, YYYY-MM-DD'}, "
                f"as '{settings.date}' is."
            )
        reference, validation = (when < first[0]).to_numpy(), (when >= first[0]).to_numpy()
    if left_out := int((~reference & ~validation).sum()):
        table.notes.append(
            f"{formats.plural(left_out, 'row')} belong to neither sample of data.split and are left out."
        )
    return table.subset(validation, f"{table.name} (validation rows)"), table.subset(
        reference, f"{table.name} (development rows)"
    )
