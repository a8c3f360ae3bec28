"""A text file does not say whether 10 is a number or a code, or None a level or a blank. The model's answers do."""

import numpy as np
import pandas as pd

from validator.config import Settings
from validator.data.features import Feature, as_text, reads_as_missing
from validator.data.schema import Schema
from validator.data.tables.table import Table
from validator.data.tables.values import holds_codes, holds_numbers, parse_numbers
from validator.formats import listing
from validator.inputs.matching import build_schema
from validator.inputs.probing import first_rows, own_frame, reacts, replaced, same, try_scores
from validator.model.model import Expectation, Model

TEXT = Expectation(categorical=True, text=True, guessed=True)
LENIENT = Expectation(numeric=True, guessed=True, lenient=True)
NUMBERED = Expectation(numeric=True, categorical=True, guessed=True)


def probed_schema(
    model: Model, names: list[str], table: Table, settings: Settings, notes: list[str]
) -> Schema:
    schema = build_schema(model, names, table, settings)
    unsure = [
        f
        for f in schema.features
        if f.expects.guessed or (f.categorical and f.expects.levels is None)
    ]
    if table.typed or not unsure:
        return schema
    cells = first_rows(table, [feature.name for feature in schema.features])
    frame = own_frame(schema.inputs, cells, table)
    words = {feature.name: _blank_words(feature, cells[feature.name]) for feature in unsure}
    if try_scores(model, frame) is None:  # it may refuse blanks that are levels to it
        frame = replaced(
            frame, {name: _with_words(frame[name], cells[name]) for name in words if words[name]}
        )
    probed = _numbers_or_text(model, unsure, frame, cells, table)
    if codes := [name for name in probed if probed[name] is TEXT]:
        notes.append(
            f"Read as text, since the model does not take them as numbers: {listing(codes, 6)}."
        )
        frame = replaced(frame, {name: as_text(cells[name]) for name in codes})
    schema = build_schema(
        model, names, table, settings, probed
    )  # afresh, without the levels that probing has met
    for feature in schema.features:
        feature.levels += [
            word for word in words.get(feature.name, []) if _knows(model, frame, feature.name, word)
        ]
    return schema


def _blank_words(feature: Feature, cells: pd.Series) -> list[str]:
    if not feature.categorical or feature.numbered:
        return []
    return [
        cell
        for cell in cells.fillna("").unique()
        if isinstance(cell, str) and reads_as_missing(cell)
    ]


def _with_words(read: pd.Series, cells: pd.Series) -> pd.Series:
    return read.astype(object).fillna(cells.reset_index(drop=True).fillna(""))


def _knows(model: Model, frame: pd.DataFrame, name: str, level: str) -> bool:
    """Whether it treats this level otherwise than one that it cannot know."""
    known, unknown = (
        try_scores(model, replaced(frame, {name: pd.Series([cell] * len(frame), dtype=object)}))
        for cell in (level, "\N{SNOWMAN}")
    )
    return known is not None and bool(np.isfinite(known).all()) and not same(known, unknown)


def _other_reading(
    feature: Feature, cells: pd.Series, table: Table
) -> tuple[Expectation, pd.Series] | None:
    """The column as text where it was read as numbers, or the other way round, if that is plausible."""
    if feature.expects.text and not feature.expects.guessed:
        if not holds_numbers(cells, table) or (values := parse_numbers(cells, table))[1].any():
            return None
        is_flag = cells.astype(str).str.strip().str.lower().isin(["true", "false"]).all()
        return NUMBERED, pd.Series(values[0].astype(bool) if is_flag else values[0])
    if not feature.expects.numeric:
        return None
    text = as_text(cells)
    is_plain = pd.to_numeric(text, errors="coerce").notna().sum() == text.notna().sum()
    may_be_codes = text.nunique() <= len(text) / 2 or holds_codes(text)
    return (TEXT, text) if may_be_codes or not is_plain else None


def _numbers_or_text(
    model: Model, unsure: list[Feature], frame: pd.DataFrame, cells: pd.DataFrame, table: Table
) -> dict[str, Expectation]:
    readings = {f.name: other for f in unsure if (other := _other_reading(f, cells[f.name], table))}
    others = {name: column for name, (_, column) in readings.items()}
    taken = [] if try_scores(model, frame) is not None else _needed_otherwise(model, frame, others)
    found = {name: readings[name][0] for name in taken}
    frame = replaced(frame, {name: others[name] for name in taken})
    scores = try_scores(model, frame)
    if scores is None:
        return {}
    for name in [name for name in others if name not in taken]:
        trial = replaced(frame, {name: others[name]})
        answer = try_scores(model, trial)
        if (
            same(answer, scores)
            and parse_numbers(cells[name], table)[1].any()
            and reacts(model, frame, scores, name)
        ):
            found[name] = (
                LENIENT  # it does its own cleaning, and gives the stray words the scores of blanks
            )
        elif answer is None or same(answer, scores) or not reacts(model, trial, answer, name):
            continue
        elif holds_codes(others[name]) or not reacts(model, frame, scores, name):
            found[name] = readings[name][0]
            frame, scores = trial, answer
    return found


def _needed_otherwise(model: Model, frame: pd.DataFrame, others: dict[str, pd.Series]) -> list[str]:
    """For a model that fails on the first reading: the one column, or the few, that it takes in the second."""
    padded = [name for name in others if holds_codes(others[name])]
    for names in (*([name] for name in others), padded, list(others)):
        if (
            names
            and try_scores(model, replaced(frame, {name: others[name] for name in names}))
            is not None
        ):
            return names
    return []
