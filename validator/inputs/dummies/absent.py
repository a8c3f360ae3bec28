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
from validator.inputs.run_inputs import Notes
from validator.model.dummies import DummySet, is_derived, matched_levels, splits

MOST_LEVELS = 5_000


def find(
    used: list[str], names: list[str], samples: list[Table], settings: Settings, notes: Notes
) -> list[DummySet]:
    """`used` are the inputs that need a column, among all the model's `names`."""
    table = samples[0]
    lacking = [name for name in used if not table.names.find(name)]
    own_columns = {table.names.find(name) for name in names}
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


def values_of(column: str, samples: list[Table]) -> list[Any]:
    """The distinct values that are not blank, in any sample."""
    found: dict[Any, None] = {}
    for table in samples:
        name = table.names.find(column)
        for batch in table.batches([name]) if name else ():
            found |= dict.fromkeys(batch[name].dropna().unique().tolist())
            if len(found) > MOST_LEVELS:
                return []
    return [value for value in found if str(value).strip()]


def without_a_dummy(values: list[Any], levels: dict[str, Any], is_typed: bool) -> list[Any]:
    """One spelling of each other level, in the order in which pandas would have them."""

    def key(value: Any) -> Any:
        return str(value) if comparable(value) is None else comparable(value)

    known = set(map(key, levels.values()))
    others: dict[Any, Any] = {}
    for value in values:
        if key(value) not in known and (is_typed or not reads_as_missing(str(value))):
            others.setdefault(key(value), value)
    return sorted(others.values(), key=sort_key)


def _of_column(
    column: str, suffixes: dict[str, str], samples: list[Table], settings: Settings, notes: Notes
) -> DummySet | None:
    declared = _declared_levels(column, settings)
    values = values_of(column, samples)
    levels = matched_levels(suffixes, values)
    unmatched = {name: text for name, text in suffixes.items() if name not in levels}
    levels |= matched_levels(unmatched, declared)
    if all(map(pd.isna, levels.values())):
        return None
    unmet = {name: text for name, text in suffixes.items() if name not in levels}
    unmet = {name: text for name, text in unmet.items() if not is_derived(text)}
    is_typed = all(table.typed for table in samples)
    others = without_a_dummy(values, levels, is_typed)
    if declared:
        known = without_a_dummy(declared, levels, is_typed=True)
    else:
        known = _known_among(others, levels, column, samples)
        _refuse_doubt(column, unmet, others, known, samples[0])
    if unmet:
        notes.cautions.append(
            f"No row of '{column}' holds the level of {plural(len(unmet), 'dummy column')}, "
            "which is therefore zero throughout."
        )
    levels |= unmet
    return DummySet(column, {name: levels[name] for name in suffixes if name in levels}, known)


def _declared_levels(column: str, settings: Settings) -> list[Any]:
    name = Names(settings.features, "the config's features").find(column)
    return settings.features[name].levels if name else []


def _known_among(
    others: list[Any], levels: dict[str, Any], column: str, samples: list[Table]
) -> list[Any]:
    """Which levels without a dummy the model was trained on. Any other is new to it."""
    if len(samples) > 1 and (developed := values_of(column, samples[1:])):
        return without_a_dummy(developed, levels, samples[1].typed)
    # drop_first leaves out the level that sorts first, unless the categories had their own order.
    with_dummies = [_order(level) for level in levels.values() if not pd.isna(level)]
    first = [other for other in others if _order(other) < min(with_dummies)]
    return first[:1]


def _order(level: Any) -> tuple[bool, Any]:
    number = comparable(level)
    return sort_key(number if isinstance(number, float) else level)


def _refuse_doubt(
    column: str, unmet: dict[str, str], others: list[Any], known: list[Any], table: Table
) -> None:
    """A dummy without its level beside a level without its dummy may be two spellings of one."""
    are_numbers = all(isinstance(comparable(other), float) for other in others)
    may_be_amounts = are_numbers and len(others) > 2
    is_doubtful = bool(unmet) and len(others) > min(1, len(known))
    if is_doubtful or may_be_amounts:
        examples = f", and none is that of {listing(map(repr, unmet), 3)}" if unmet else ""
        raise InputError(
            f"The model seems to take dummies of '{column}', but {table.name} holds "
            f"{plural(len(others), 'value')} without one{examples}. If that is right, list the "
            f"levels of training under features.{column}.levels in the config. "
            "If not, build the inputs in the function that model.prepare names."
        )
