"""Hands a model frames of the user's own columns, alters them, and watches its scores."""

import warnings
from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from validator.data.features import STR_NA_VALUES, Feature
from validator.data.tables.table import Table
from validator.data.tables.values import parse_numbers
from validator.errors import InputError
from validator.host.model import Model
from validator.methods.arrays import Array

PROBED_ROWS = 2_000
_USUAL_FLAGS = ["Y", "N", "yes", "no", "Yes", "No", "1", "0"]


def scores_of(model: Model, frame: pd.DataFrame) -> Array:
    with warnings.catch_warnings(action="ignore"):
        scores = np.asarray(model.predict(frame), float)
    if scores.size != len(frame):
        raise InputError(f"The model returned {scores.size:,} scores for {len(frame):,} rows.")
    return scores.ravel()


def try_scores(model: Model, frame: pd.DataFrame) -> Array | None:
    try:
        return scores_of(model, frame)
    except Exception:  # the user's code can raise anything, and a refusal is an answer here
        return None


def same(first: Array | None, second: Array | None) -> bool:
    if first is None or second is None:
        return False
    return np.array_equal(first, second, equal_nan=True)


def replaced(frame: pd.DataFrame, columns: dict[str, pd.Series]) -> pd.DataFrame:
    copy = frame.copy(deep=False)
    for name, cells in columns.items():
        copy[name] = cells
    return copy


def _made_up(cells: pd.Series) -> Iterator[pd.Series]:
    """Other values for a column that holds only one."""
    if pd.api.types.is_bool_dtype(cells.dtype):
        yield ~cells
    elif pd.api.types.is_numeric_dtype(cells.dtype):
        yield cells.fillna(0) + np.resize([1, -1, 100, -100], len(cells))
    elif cells.dtype.kind == "M":
        yield cells - pd.Timedelta(days=400)
    if cells.dtype.kind == "O" or cells.isna().all():
        yield pd.Series(np.resize(_USUAL_FLAGS, len(cells)), dtype=object)
    yield cells.mask(np.ones(len(cells), bool))


def reacts(model: Model, frame: pd.DataFrame, scores: Array, name: str) -> bool:
    """Whether the column matters. Its own values are dealt out anew, each as often as another."""
    cells = frame[name]
    hashable = cells.map(repr) if cells.dtype == object else cells
    distinct = cells[~hashable.duplicated()]
    if len(distinct) > 1:
        places = np.random.default_rng(0).permutation(len(cells)) % len(distinct)
        dealt = distinct.iloc[places].set_axis(cells.index)
        return not same(try_scores(model, replaced(frame, {name: dealt})), scores)
    # A refusal of values that are made up shows nothing.
    answers = (try_scores(model, replaced(frame, {name: other})) for other in _made_up(cells))
    return any(answer is not None and not same(answer, scores) for answer in answers)


def first_rows(table: Table, names: Collection[str]) -> pd.DataFrame:
    columns = {name: str(table.names.find(name)) for name in names}
    head = table.head(list(columns.values()))
    chosen = [np.arange(0, len(head), 1 + len(head) // PROBED_ROWS)]
    if not table.typed:
        chosen += [_rows_with_words(cells, table) for _, cells in head.items()]
    spread = head.iloc[np.unique(np.concatenate(chosen))]
    return pd.DataFrame({name: spread[column] for name, column in columns.items()})


def _rows_with_words(cells: pd.Series, table: Table) -> Array:
    """A rare word, among numbers or as a level, must be met."""
    _, is_word = parse_numbers(cells, table)
    worded = np.flatnonzero(is_word | cells.isin(STR_NA_VALUES).to_numpy())
    is_first = ~cells.iloc[worded].duplicated().to_numpy()
    return worded[is_first][:20]


def own_column(feature: Feature, cells: pd.Series, table: Table) -> pd.Series:
    """The user's cells, unless the model's own levels show that they must be translated."""
    if not feature.categorical or feature.expects.guessed:
        return feature.own(cells, table)
    translated = pd.Series(feature.decode(feature.encode(cells, table)))
    if not table.typed or feature.expects.as_category:
        return translated
    cells = cells.reset_index(drop=True).astype(object)
    mended = cells.where(cells.isin(feature.levels), translated.astype(object))
    return mended.astype(translated.dtype)


def own_frame(inputs: dict[str, Feature | None], cells: pd.DataFrame, table: Table) -> pd.DataFrame:
    columns = {
        name: own_column(feature, cells[name], table) if feature else np.nan
        for name, feature in inputs.items()
    }
    return pd.DataFrame(columns)
