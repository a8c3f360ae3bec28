"""Finds out how a model reads columns of which it says nothing, by altering them and watching its scores."""

import warnings
from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from validator.config import Settings
from validator.errors import InputError, brief
from validator.formats import listing
from validator.inputs.binding import build_schema
from validator.inputs.features import Feature, as_text
from validator.inputs.models.model import Model
from validator.inputs.schema import Schema
from validator.inputs.tables.table import Table
from validator.inputs.tables.values import holds_codes
from validator.methods.arrays import Array

PROBED_ROWS = 2_000
MOST_CODES = 2_000  # a column of numbers with more values is not tried as text


def scores_of(model: Model, frame: pd.DataFrame) -> Array:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        scores = np.asarray(model.predict(frame), float)
    if scores.size != len(frame):
        raise InputError(f"The model returned {scores.size:,} scores for {len(frame):,} rows.")
    return scores.ravel()


def try_scores(model: Model, frame: pd.DataFrame) -> Array | None:
    try:
        return scores_of(model, frame)
    except Exception:  # the user's code can raise anything, and a refusal is an answer here
        return None


def _same(first: Array | None, second: Array | None) -> bool:
    return first is not None and second is not None and np.array_equal(first, second, equal_nan=True)


def replaced(frame: pd.DataFrame, columns: dict[str, pd.Series]) -> pd.DataFrame:
    copy = frame.copy(deep=False)
    for name, cells in columns.items():
        copy[name] = cells
    return copy


def _alterations(cells: pd.Series) -> Iterator[pd.Series]:
    """The column with its values dealt out anew, each as often as another. A constant gets values that are made up."""
    distinct = cells[~cells.astype(str).duplicated()]
    if len(distinct) > 1:
        yield distinct.iloc[np.random.default_rng(0).permutation(len(cells)) % len(distinct)].set_axis(cells.index)
        return
    if pd.api.types.is_bool_dtype(cells.dtype):
        yield ~cells
    elif pd.api.types.is_numeric_dtype(cells.dtype):
        yield cells.fillna(0) + np.resize([1, -1, 100, -100], len(cells))
    elif cells.dtype.kind == "M":
        yield cells - pd.Timedelta(days=400)
    if cells.dtype.kind == "O" or cells.isna().all():
        yield pd.Series(np.resize(["Y", "N", "yes", "no", "Yes", "No", "1", "0"], len(cells)), dtype=object)
    yield cells.mask(np.ones(len(cells), bool))


def _reacts(model: Model, frame: pd.DataFrame, scores: Array, name: str) -> bool:
    answers = (try_scores(model, replaced(frame, {name: cells})) for cells in _alterations(frame[name]))
    return any(answer is not None and not _same(answer, scores) for answer in answers)


def _first_rows(table: Table, names: Collection[str]) -> pd.DataFrame:
    columns = {name: str(table.names.find(name)) for name in names}
    head = table.head(list(columns.values()))
    spread = head.iloc[:: 1 + len(head) // PROBED_ROWS]
    return pd.DataFrame({name: spread[column] for name, column in columns.items()})


def own_column(feature: Feature, cells: pd.Series, table: Table) -> pd.Series:
    """The user's cells, unless the model's own levels show that they must be translated."""
    if not feature.categorical or feature.expects.guessed:
        return feature.own(cells, table)
    translated = pd.Series(feature.decode(feature.encode(cells, table)))
    if not table.typed or feature.expects.as_category:
        return translated
    cells = cells.reset_index(drop=True).astype(object)
    return cells.where(cells.isin(feature.levels), translated.astype(object)).astype(translated.dtype)


def _own_frame(inputs: dict[str, Feature | None], cells: pd.DataFrame, table: Table) -> pd.DataFrame:
    columns = {name: own_column(feature, cells[name], table) if feature else np.nan for name, feature in inputs.items()}
    return pd.DataFrame(columns)


def _text_codes(model: Model, schema: Schema, frame: pd.DataFrame, cells: pd.DataFrame, table: Table) -> list[str]:
    """A text file does not say whether 10 is a number or a code. The model does, by answering to only one of them."""
    texts = {}
    for feature in [] if table.typed else schema.features:
        column = cells[feature.name]
        if feature.expects.guessed and feature.expects.numeric and column.nunique() <= min(MOST_CODES, len(column) / 2):
            texts[feature.name] = as_text(column)
    found: list[str] = []
    scores = try_scores(model, frame)
    if scores is None:
        found = _needed_as_text(model, frame, texts)
        frame = replaced(frame, {name: texts[name] for name in found})
        scores = try_scores(model, frame)
    for name in [] if scores is None else [name for name in texts if name not in found]:
        assert scores is not None
        trial = replaced(frame, {name: texts[name]})
        answer = try_scores(model, trial)
        if answer is None or _same(answer, scores) or not _reacts(model, trial, answer, name):
            continue
        if holds_codes(texts[name]) or not _reacts(model, frame, scores, name):
            found.append(name)
            frame, scores = trial, answer
    return found


def _needed_as_text(model: Model, frame: pd.DataFrame, texts: dict[str, pd.Series]) -> list[str]:
    """For a model that fails on the numbers: one column, or all with leading zeros, that it takes as text."""
    padded = [name for name in texts if holds_codes(texts[name])]
    for names in (*([name] for name in texts), padded, list(texts)):
        if names and try_scores(model, replaced(frame, {name: texts[name] for name in names})) is not None:
            return names
    return []


def probed_schema(model: Model, names: list[str], table: Table, settings: Settings, notes: list[str]) -> Schema:
    """The schema of these inputs, with text codes told from numbers."""
    schema = build_schema(model, names, table, settings)
    if table.typed or not any(feature.expects.guessed for feature in schema.features):
        return schema
    cells = _first_rows(table, [feature.name for feature in schema.features])
    codes = _text_codes(model, schema, _own_frame(schema.inputs, cells, table), cells, table)
    if not codes:
        return schema
    notes.append(f"Read as text codes, since the model does not take them as numbers: {listing(codes, 6)}.")
    return build_schema(model, names, table, settings, as_text=codes)


def picked_schema(
    model: Model, offers: list[dict[str, bool]], table: Table, settings: Settings, notes: list[str], known: set[str]
) -> Schema:
    """For a model that picks its columns from a table: its features are those whose values change its scores.

    Each offer lists columns, with False for one that is handed over empty; the first that the model takes is used.
    `known` holds columns that later rows have shown it to read.
    """
    offered, frame, scores = _accepted_offer(model, offers, table, settings, notes)
    for name, flaw in table.flaws.items():  # handed over empty, which is right only if the model ignores them
        if not np.isfinite(scores).any() or _reacts(model, frame, scores, name):
            raise InputError(flaw)
    read = [name for name in offered if offered[name] and (name in known or _reacts(model, frame, scores, name))]
    if not read:
        raise InputError(f"No column of {table.name} changes the model's output: every row has the same score.")
    fillers = {name: frame[name] for name, feature in offered.items() if feature and name not in read}
    needed = _needed(model, frame, scores, read)
    notes.append(f"The model stores no feature names; it reads {len(read)} of the data's columns: {listing(read, 6)}.")
    return Schema({name: offered[name] if name in read else None for name in needed}, fillers, offered)


def _accepted_offer(
    model: Model, offers: list[dict[str, bool]], table: Table, settings: Settings, notes: list[str]
) -> tuple[dict[str, Feature | None], pd.DataFrame, Array]:
    failures = []
    for offer in offers:
        names = [name for name, with_cells in offer.items() if with_cells]
        said: list[str] = []
        features = probed_schema(model, names, table, settings, said).inputs
        offered = {name: features.get(name) for name in offer}
        frame = _own_frame(offered, _first_rows(table, names), table)
        try:
            scores = scores_of(model, frame)
        except Exception as error:
            failures.append(error)
            continue
        notes += said
        return offered, frame, scores
    if isinstance(failures[0], InputError):
        raise failures[0]
    raise InputError(f"The model cannot score {table.name}. {brief(failures[0])}") from failures[0]


def _needed(model: Model, frame: pd.DataFrame, scores: Array, read: list[str]) -> list[str]:
    """The features, and the columns that must merely be there because the model drops them or indexes by them."""
    if _same(try_scores(model, frame[read]), scores):
        return read
    for name in [name for name in frame.columns if name not in read]:
        without = frame.drop(columns=name)
        if _same(try_scores(model, without), scores):
            frame = without
    return list(frame.columns)
