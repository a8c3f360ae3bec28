"""A text file does not say whether 10 is a number or a code, or None a level or a blank.

The model's answers do.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from validator.config import Settings
from validator.data.features import Feature, as_text, reads_as_missing
from validator.data.schema import Schema
from validator.data.tables.table import Table
from validator.data.tables.values import holds_codes, holds_numbers, parse_numbers
from validator.expectation import Expectation
from validator.formats import listing
from validator.host.model import Model
from validator.inputs.defining import flags_among
from validator.inputs.matching import build_schema
from validator.inputs.probing import first_rows, own_frame, reacts, replaced, same, try_scores

TEXT = Expectation(categorical=True, text=True, guessed=True)
LENIENT = Expectation(numeric=True, guessed=True, lenient=True)
NUMBERED = Expectation(numeric=True, categorical=True, guessed=True)


@dataclass(frozen=True)
class _Reading:
    """One way to read a column, and the cells that it gives."""

    expects: Expectation
    cells: pd.Series


def probed_schema(
    model: Model, names: list[str], table: Table, settings: Settings, assumptions: list[str]
) -> Schema:
    schema = build_schema(model, names, table, settings)
    unsure = [feature for feature in schema.features if _is_unsure(feature)]
    if table.typed or not unsure:
        return schema
    cells = first_rows(table, [feature.name for feature in schema.features])
    frame = own_frame(schema.inputs, cells, table)
    words = {feature.name: _blank_words(feature, cells[feature.name]) for feature in unsure}
    if try_scores(model, frame) is None:  # it may refuse blanks that are levels to it
        worded = {name: _with_words(frame[name], cells[name]) for name in words if words[name]}
        frame = replaced(frame, worded)
    probed = _numbers_or_text(model, unsure, frame, cells, table)
    if codes := [name for name in probed if probed[name] is TEXT]:
        assumptions.append(
            f"Read as text, since the model does not take them as numbers: {listing(codes, 6)}."
        )
        frame = replaced(frame, {name: as_text(cells[name]) for name in codes})
    # It is built afresh, without the levels that probing has met.
    schema = build_schema(model, names, table, settings, probed)
    for feature in schema.features:
        for word in words.get(feature.name, []):
            if _knows(model, frame, feature.name, word):
                feature.levels.append(word)
    return schema


def _is_unsure(feature: Feature) -> bool:
    return feature.expects.guessed or (feature.categorical and feature.expects.levels is None)


def _blank_words(feature: Feature, cells: pd.Series) -> list[str]:
    """The cells, such as None or NA, that pandas would read as missing."""
    if not feature.categorical or feature.numbered:
        return []
    distinct = cells.fillna("").unique()
    return [cell for cell in distinct if isinstance(cell, str) and reads_as_missing(cell)]


def _with_words(read: pd.Series, cells: pd.Series) -> pd.Series:
    return read.astype(object).fillna(cells.reset_index(drop=True).fillna(""))


def _knows(model: Model, frame: pd.DataFrame, name: str, level: str) -> bool:
    """Whether it treats this level otherwise than one that it cannot know."""

    def scores_with(cell: str) -> np.ndarray | None:
        column = pd.Series(cell, range(len(frame)), dtype=object)
        return try_scores(model, replaced(frame, {name: column}))

    known = scores_with(level)
    unknown = scores_with("\N{SNOWMAN}")
    return known is not None and bool(np.isfinite(known).all()) and not same(known, unknown)


def _other_reading(feature: Feature, cells: pd.Series, table: Table) -> _Reading | None:
    """The column as text where it was read as numbers, or the reverse, if that is plausible."""
    if feature.expects.text and not feature.expects.guessed:
        return _as_numbers(cells, table)
    if not feature.expects.numeric:
        return None
    text = as_text(cells)
    is_plain = pd.to_numeric(text, errors="coerce").notna().sum() == text.notna().sum()
    may_be_codes = text.nunique() <= len(text) / 2 or holds_codes(text)
    return _Reading(TEXT, text) if may_be_codes or not is_plain else None


def _as_numbers(cells: pd.Series, table: Table) -> _Reading | None:
    if not holds_numbers(cells, table):
        return None
    values, is_word = parse_numbers(cells, table)
    if is_word.any():
        return None
    if flags_among(cells).all():
        values = values.astype(bool)
    return _Reading(NUMBERED, pd.Series(values))


def _numbers_or_text(
    model: Model, unsure: list[Feature], frame: pd.DataFrame, cells: pd.DataFrame, table: Table
) -> dict[str, Expectation]:
    """The features that the model takes otherwise than they were first read."""
    others = {}
    for feature in unsure:
        if other := _other_reading(feature, cells[feature.name], table):
            others[feature.name] = other
    needed = _needed_otherwise(model, frame, others)
    found = {name: others[name].expects for name in needed}
    frame = _read_otherwise(frame, others, needed)
    scores = try_scores(model, frame)
    if scores is None:
        return {}
    for name, other in others.items():
        if name in needed:
            continue
        trial = replaced(frame, {name: other.cells})
        answer = try_scores(model, trial)
        if same(answer, scores):
            _, is_word = parse_numbers(cells[name], table)
            if is_word.any() and reacts(model, frame, scores, name):
                found[name] = LENIENT  # it cleans its input, and scores stray words as blanks
            continue
        if answer is None or not reacts(model, trial, answer, name):
            continue
        if holds_codes(other.cells) or not reacts(model, frame, scores, name):
            found[name] = other.expects
            frame = trial
            scores = answer
    return found


def _read_otherwise(
    frame: pd.DataFrame, others: dict[str, _Reading], names: list[str]
) -> pd.DataFrame:
    return replaced(frame, {name: others[name].cells for name in names})


def _needed_otherwise(model: Model, frame: pd.DataFrame, others: dict[str, _Reading]) -> list[str]:
    """If the model fails on the first reading: the column, or few, that it takes in the second."""
    if try_scores(model, frame) is not None:
        return []
    each_alone = [[name] for name in others]
    padded = [name for name, other in others.items() if holds_codes(other.cells)]
    for names in (*each_alone, padded, list(others)):
        if names and try_scores(model, _read_otherwise(frame, others, names)) is not None:
            return names
    return []
