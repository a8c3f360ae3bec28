"""One pass over a few columns, which keeps what can show that a row is not a borrower."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from validator.data.names import loose
from validator.data.tables.labels import WHOLE_LABEL, WITHIN_LABEL
from validator.data.tables.table import Table, is_saved_index
from validator.data.tables.values import parse_numbers, settle_decimal_mark
from validator.methods.arrays import Array

NUMBER_COLUMNS, TEXT_COLUMNS = 8, 4
SEARCHED_COLUMNS = 60
SAMPLE_ROWS = 1000
END_ROWS = 30
NO_LABEL, WORD_OF_LABEL, LABEL = 0, 1, 2  # "Acme", "Total Oil" or "North total", "Total"


@dataclass
class Survey:
    """Arrays have an entry for each row, from 0."""

    numbers: Array  # rows by numeric columns
    labels: Array
    blanks: Array  # columns by rows
    gaps: Array  # whether the row leaves a column blank that nearly all others fill
    headings: Array  # how many of its cells are names of columns
    sample: pd.DataFrame  # the first rows
    ends: pd.DataFrame  # the first and the last rows, indexed from 0
    text_columns: list[str]


def survey(table: Table, wanted: Collection[str]) -> Survey:
    numeric, text, table = _choose_columns(table, wanted)
    names = pa.array([name.strip().lower() for name in table.columns])
    numbers, labels, blanks, headings = [], [], [], []
    sample = tail = pd.DataFrame()
    for batch in table.batches([*numeric, *text]):
        values, label, blank, heading = _read_batch(batch, numeric, names, table)
        numbers.append(values)
        labels.append(label)
        blanks.append(blank)
        headings.append(heading)
        if not len(sample):
            sample = batch.head(SAMPLE_ROWS).astype(object)
        tail = pd.concat([tail, batch.tail(END_ROWS).astype(object)]).tail(END_ROWS)
    blank = np.hstack(blanks)
    mostly_filled = blank.mean(axis=1) <= 0.4
    ends = pd.concat([sample.head(END_ROWS), tail[tail.index > END_ROWS]])
    ends.index -= 1
    return Survey(
        numbers=np.hstack(numbers).T,
        labels=np.hstack(labels),
        blanks=blank,
        gaps=blank[mostly_filled].any(axis=0),
        headings=np.hstack(headings),
        sample=sample,
        ends=ends,
        text_columns=text,
    )


def _read_batch(
    batch: pd.DataFrame, numeric: list[str], names: pa.Array, table: Table
) -> tuple[Array, Array, Array, Array]:
    """Its numbers, labels, blanks and headings. The numeric columns come first."""
    values = np.empty((len(numeric), len(batch)))
    blank = np.empty((len(batch.columns), len(batch)), bool)
    label = np.zeros(len(batch), np.int8)
    heading = np.zeros(len(batch), np.int8)
    for place, (name, cells) in enumerate(batch.items()):
        if name in numeric:
            values[place], worded = parse_numbers(cells, table)
            blank[place] = np.isnan(values[place])
        elif _may_hold_words(cells):
            blank[place] = cells.isna() | cells.isin([""])
            worded = ~blank[place]
        else:
            blank[place] = cells.isna()
            continue
        if worded.any():
            words = pc.utf8_lower(pa.array(cells[worded].astype(str), pa.string()))
            label[worded] = np.maximum(label[worded], _labels(words))
            heading[worded] += np.asarray(pc.is_in(pc.utf8_trim(words, " \ufeff"), names))
    values[np.abs(values) > 1e100] = np.nan  # infinities, and codes whose squares would overflow
    return values, label, blank, heading


def _choose_columns(table: Table, wanted: Collection[str]) -> tuple[list[str], list[str], Table]:
    """Numeric and other columns, and a copy of the table that knows its decimal mark."""
    keys = {loose(name) for name in wanted}
    used = [name for name in table.columns if loose(name) in keys]
    # Labels stand in the first columns, and outcomes often in the last.
    foremost = [*table.columns[:2], *used[: NUMBER_COLUMNS - 3], table.columns[-1]]
    searched = list(dict.fromkeys([*foremost, *used, *table.columns]))[:SEARCHED_COLUMNS]
    head = table.head(searched).head(SAMPLE_ROWS)
    opening = replace(table, scan=lambda columns: iter([head[columns]]))
    settle_decimal_mark(opening, searched)
    numeric, text = [], []
    for name in searched:
        if _is_nested(head[name]) or not head[name].notna().any():
            continue
        values, worded = parse_numbers(head[name], opening)
        if np.isfinite(values).sum() > worded.sum() and not is_saved_index(name):
            numeric.append(name)
        else:
            text.append(name)
    if not numeric and not text:
        return searched[:1], [], table
    return numeric[:NUMBER_COLUMNS], text[:TEXT_COLUMNS], replace(table, decimal=opening.decimal)


def _is_nested(cells: pd.Series) -> bool:
    if cells.dtype != object:
        return False
    return any(isinstance(cell, bytes) or not pd.api.types.is_scalar(cell) for cell in cells)


def _may_hold_words(cells: pd.Series) -> bool:
    if cells.dtype.kind not in "OU":
        return False
    return pd.api.types.infer_dtype(cells) not in ("date", "period", "interval")


def _labels(words: pa.Array) -> Array:
    has_word = np.asarray(pc.match_substring_regex(words, WITHIN_LABEL))
    labels = np.where(has_word, WORD_OF_LABEL, NO_LABEL).astype(np.int8)
    if has_word.any():
        labels[np.asarray(pc.match_substring_regex(words, WHOLE_LABEL))] = LABEL
    return labels
