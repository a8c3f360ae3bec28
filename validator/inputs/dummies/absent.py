"""Dummies that the model takes and the extract lacks, where it holds the column behind them."""

from typing import Any

import pandas as pd

from validator.config import Settings
from validator.data.features import reads_as_missing, sort_key
from validator.data.names import Names
from validator.data.tables.table import Table
from validator.data.tables.values import comparable
from validator.errors import InputError
from validator.formats import listing, plural
from validator.inputs.matching import feature_settings
from validator.inputs.run_inputs import Notes
from validator.model.dummies import DummySet, is_derived, matched_levels, splits

MOST_LEVELS = 5_000
MOST_THRESHOLDS = 4  # more flags on one column of numbers are its dummies


def find(
    used: list[str], names: list[str], samples: list[Table], settings: Settings, notes: Notes
) -> list[DummySet]:
    """`used` are the inputs that need a column, among all the model's `names`."""
    table = samples[0]
    # The dummy of empty text, such as job_, would be taken for the column itself.
    lacking = [name for name in used if not table.names.find(name) or _is_of_blank(name, table)]
    own_columns = {table.names.find(name) for name in names if name not in lacking}
    by_column: dict[str, dict[str, str]] = {}
    for name in lacking:
        for prefix, suffix in splits(name):
            column = table.names.find(prefix)
            if column and column not in own_columns and not prefix.endswith("_"):
                by_column.setdefault(column, {})[name] = suffix
    sets: list[DummySet] = []
    for column in sorted(by_column, key=len, reverse=True):  # home_type comes before home
        taken = {dummy for one in sets for dummy in one.levels}
        suffixes = {name: text for name, text in by_column[column].items() if name not in taken}
        if suffixes and (found := _of_column(column, suffixes, samples, settings, notes)):
            sets.append(found)
    return sets


def _is_of_blank(name: str, table: Table) -> bool:
    return name.endswith("_") and name not in table.columns


def values_of(column: str, samples: list[Table]) -> list[Any]:
    """The distinct values in any sample, with empty text for every blank."""
    found: dict[Any, None] = {}
    for table in samples:
        name = table.names.find(column)
        for batch in table.batches([name]) if name else ():
            found |= dict.fromkeys(batch[name].dropna().unique().tolist())
            if batch[name].isna().any():
                found[""] = None
            if len(found) > MOST_LEVELS:
                return []
    return list(found)


def without_a_dummy(values: list[Any], levels: dict[str, Any], is_typed: bool) -> list[Any]:
    """One spelling of each other level, in the order in which pandas would have them."""

    def key(value: Any) -> Any:
        return str(value) if comparable(value) is None else comparable(value)

    known = set(map(key, levels.values()))
    others: dict[Any, Any] = {}
    for value in values:
        is_blank = not str(value).strip() or (not is_typed and reads_as_missing(str(value)))
        if key(value) not in known and not is_blank:
            others.setdefault(key(value), value)
    return sorted(others.values(), key=sort_key)


def _of_column(
    column: str, suffixes: dict[str, str], samples: list[Table], settings: Settings, notes: Notes
) -> DummySet | None:
    described = feature_settings(column, settings)
    declared = described.levels if described else []
    values = values_of(column, samples)
    levels = matched_levels(suffixes, [*values, *(one for one in declared if one not in values)])
    if all(pd.isna(level) or level == "" for level in levels.values()):
        return None
    _refuse_described(column, suffixes, settings)
    unmet = {name: text for name, text in suffixes.items() if name not in levels}
    unmet = {name: text for name, text in unmet.items() if not is_derived(text)}
    is_typed = all(table.typed for table in samples)
    others = without_a_dummy(values, levels, is_typed)
    if declared:
        known = without_a_dummy(declared, levels, is_typed=True)
    else:
        known = _known_among(others, levels, column, samples)
        if doubt := _doubt(values, levels, unmet, others, known, is_typed):
            raise InputError(
                f"The model seems to take dummies of '{column}', but {doubt}. If the dummies "
                f"follow the column as it stands, list the levels of training under "
                f"features.{column}.levels in the config. If it was filled or recoded first, build "
                "the inputs in the function that model.prepare names."
            )
    if unmet:
        notes.cautions.append(
            f"No row of '{column}' holds the level of {listing(map(repr, unmet))}: zero throughout."
        )
    levels |= unmet
    return DummySet(column, {name: levels[name] for name in suffixes if name in levels}, known)


def _known_among(
    others: list[Any], levels: dict[str, Any], column: str, samples: list[Table]
) -> list[Any]:
    """Which levels without a dummy the model was trained on. Any other is new to it."""
    if len(samples) > 1 and (developed := values_of(column, samples[1:])):
        return without_a_dummy(developed, levels, samples[1].typed)
    # drop_first leaves out the level that sorts first, unless the categories had their own order.
    return [other for other in others if _sorts_first(other, levels)][:1]


def _sorts_first(value: Any, levels: dict[str, Any]) -> bool:
    return all(_order(value) < _order(level) for level in levels.values() if not pd.isna(level))


def _order(level: Any) -> tuple[bool, Any]:
    number = comparable(level)
    return sort_key(number if isinstance(number, float) else level)


def _refuse_described(column: str, suffixes: dict[str, str], settings: Settings) -> None:
    dummies = Names(suffixes, "the model's features")
    for name, entry in settings.features.items():
        if dummies.find(name) and entry.says_more_than_a_label():
            raise InputError(
                f"features.{name} in the config is a dummy, which is built from '{column}'. "
                f"Describe features.{column} instead; for a direction, list its levels in order."
            )


def _doubt(
    values: list[Any],
    levels: dict[str, Any],
    unmet: dict[str, str],
    others: list[Any],
    known: list[Any],
    is_typed: bool,
) -> str | None:
    """Why plain get_dummies may not be what made them; it completes "but ..."."""
    unlisted = [str(value) for value in values if value not in levels.values()]
    blanks = [text for text in unlisted if not text.strip() or reads_as_missing(text)]
    marks_missing = any(map(pd.isna, levels.values()))
    no_row = f"no row holds the level of {listing(map(repr, unmet), 3)}"
    if unmet and len(others) > min(1, len(known)):  # a level may have been renamed
        return f"{no_row}, while {plural(len(others), 'other value')} cannot be matched to one"
    if unmet and blanks and not marks_missing:
        return f"{no_row}, with which its empty cells may have been filled"
    if marks_missing and not is_typed and not known and "" in blanks and len(blanks) > 1:
        return f"'{max(blanks)}' could be a missing value, or the level that has no dummy"
    numbers = [other for other in others if isinstance(comparable(other), float)]
    has_few_dummies = len(levels) <= max(MOST_THRESHOLDS, len(numbers))
    is_dropped_first = len(numbers) == 1 and _sorts_first(numbers[0], levels)
    if has_few_dummies and numbers and not is_dropped_first:
        return "some of its numbers have none, as they would if the inputs marked thresholds"
    return None
