"""Dummies that the extract holds already: inputs with one prefix, of which no two are ever 1."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from validator.config import FeatureSettings, Settings
from validator.data.names import Names, loose, word_set
from validator.data.tables.table import Table
from validator.data.tables.values import comparable, parse_numbers
from validator.expectation import Expectation
from validator.inputs.defining import define_feature
from validator.inputs.dummies.absent import values_of, without_a_dummy
from validator.methods.arrays import Array
from validator.model.dummies import DummySet, matched_levels, splits

LEAST_OVERLAP = 10  # rows that independent flags would share; fewer could be absent by chance
_PREFIXES_OF_FLAGS = word_set("is has was flag flg fl ind f")


def find(
    candidates: list[str], names: list[str], samples: list[Table], picks: bool
) -> list[DummySet]:
    """`candidates` are among the model's `names`."""
    table = max(samples, key=lambda one: sum(bool(one.names.find(name)) for name in candidates))
    present = [name for name in candidates if table.names.find(name)]
    related = {name for family in _families(present).values() for name in family}
    # Even a lone flag is a dummy if another sample has the column in its place.
    lone = {name: prefix for name in present if (prefix := _column_behind(name, samples))}
    flags = _flags_among([name for name in present if name in related or name in lone], table)
    if not flags:
        return []
    holding = [one for one in samples if all(map(one.names.find, flags))]
    together, rows = _counts(flags, holding)
    free = [name for place, name in enumerate(flags) if not np.isnan(together[place, place])]
    counts = pd.DataFrame(together, flags, flags)
    found: list[DummySet] = []
    while members := _best_set(free, names, counts, rows):
        free = [name for name in free if name not in members]
        is_complete = np.diag(counts.loc[members, members]).sum() == rows
        taken = [*names, *(one.name for one in found)]
        found.append(_described(_prefix(members), members, is_complete, taken, samples))
    for prefix in dict.fromkeys(lone[name] for name in free if name in lone):
        members = [name for name in free if lone.get(name) == prefix]
        if _exclusive(members, counts) == members:
            found.append(_described(prefix, members, False, names, samples))
    return [_with_types(one, table) for one in found] if picks else found


def _column_behind(name: str, samples: list[Table]) -> str | None:
    lacking = [table for table in samples if not table.names.find(name)]
    prefixes = [
        prefix for prefix, _ in splits(name) if any(one.names.find(prefix) for one in lacking)
    ]
    return max(prefixes, key=len, default=None)


def _families(names: list[str]) -> dict[str, list[str]]:
    """By the prefix that several share."""
    families: dict[str, list[str]] = {}
    for name in names:
        for prefix, _ in splits(name):
            if loose(prefix) not in _PREFIXES_OF_FLAGS and prefix[-1].isalnum():
                families.setdefault(prefix, []).append(name)
    return {prefix: family for prefix, family in families.items() if len(family) > 1}


def _numbers(batch: pd.DataFrame, columns: list[str], table: Table) -> Array:
    return np.column_stack([parse_numbers(batch[column], table)[0] for column in columns])


def _columns(names: Any, table: Table) -> list[str]:
    return [str(table.names.find(name)) for name in names]


def _flags_among(names: list[str], table: Table) -> list[str]:
    """By the first rows."""
    if not names:
        return []
    columns = _columns(names, table)
    first_rows = _numbers(table.head(columns)[:200], columns, table)
    is_zero_or_one = np.isin(first_rows, (0, 1))
    return [name for name, cells in zip(names, is_zero_or_one.T, strict=True) if cells.all()]


def _counts(flags: list[str], samples: list[Table]) -> tuple[Array, int]:
    """Rows in which each two are both 1, or NaN for one that holds anything else; and all rows."""
    together = np.zeros((len(flags), len(flags)))
    rows = 0
    for table in samples:
        columns = _columns(flags, table)
        for batch in table.batches(columns):
            values = _numbers(batch, columns, table)
            ones = (values == 1).astype(float)
            together += ones.T @ ones
            other = ((values != 0) & (values != 1)).any(axis=0)
            together[other, other] = np.nan
            rows += len(batch)
    return together, rows


def _best_set(free: list[str], names: list[str], counts: pd.DataFrame, rows: int) -> list[str]:
    """One in which every row has a 1, and then the innermost; or else the largest."""
    ranked = []
    for prefix, family in _families(free).items():
        members = _exclusive(family, counts)
        sizes = np.diag(counts.loc[members, members])
        overlap_by_chance = (sizes.sum() ** 2 - sizes @ sizes) / 2 / rows
        least_overlap = 1 if _are_as_pandas_has_them(members, names) else LEAST_OVERLAP
        if len(members) > 1 and sizes.sum() == rows:
            ranked.append(((True, len(prefix)), members))
        elif overlap_by_chance >= least_overlap:
            ranked.append(((False, len(members)), members))
    return max(ranked)[1] if ranked else []


def _are_as_pandas_has_them(members: list[str], names: list[str]) -> bool:
    """Side by side, and sorted."""
    first = names.index(members[0]) if members else 0
    return names[first : first + len(members)] == sorted(members)


def _exclusive(family: list[str], counts: pd.DataFrame) -> list[str]:
    """Without any stray flag that only shares their prefix."""
    overlaps = counts.loc[family, family].to_numpy() > 0
    np.fill_diagonal(overlaps, False)
    if not overlaps.any():
        return family
    worst = int(overlaps.sum(axis=0).argmax())
    others = np.delete(np.delete(overlaps, worst, axis=0), worst, axis=1)
    return [] if others.any() else family[:worst] + family[worst + 1 :]


def _prefix(members: list[str]) -> str:
    shared = [prefix for prefix, family in _families(members).items() if family == members]
    # Levels such as 1.5 and 1.7 share more than their column's name, so the separator decides.
    return max(shared, key=lambda one: ("_=".find(members[0][len(one)]), len(one)))


def _described(
    prefix: str, members: list[str], is_complete: bool, taken: list[str], samples: list[Table]
) -> DummySet:
    suffixes = {name: name[len(prefix) + 1 :] for name in members}
    is_free = not Names(taken, "the model's features").find(prefix)
    values = values_of(prefix, samples) if is_free else []
    levels: dict[str, Any] = suffixes | matched_levels(suffixes, values)
    others = without_a_dummy(values, levels, all(table.typed for table in samples))
    from_extract = DummySet(prefix, levels, others)
    # Where a sample has the dummies alone, a row of zeros must stand for one level.
    is_enough = len(others) <= 1 or all(table.names.find(prefix) for table in samples)
    if values and is_enough and all(_agrees(from_extract, table) for table in samples):
        return from_extract
    if not is_free or any(table.names.find(prefix) for table in samples):
        prefix = f"{prefix} group"
    levels = suffixes | matched_levels(suffixes, [])
    rest = "other" if "other" not in map(comparable, levels.values()) else "none of these"
    return DummySet(prefix, levels, [] if is_complete else [rest])


def _agrees(dummies: DummySet, table: Table) -> bool:
    raw = table.names.find(dummies.name)
    if raw is None or not all(map(table.names.find, dummies.levels)):
        return True
    columns = _columns(dummies.levels, table)
    for batch in table.batches([raw, *columns]):
        cells = batch[raw]
        if "" not in dummies.levels.values():  # so empty text is a missing value
            cells = cells.mask(cells.isin([""]))
        built = np.column_stack(list(dummies.build(cells).values()))
        if (built != _numbers(batch, columns, table)).any():
            return False
    return True


def _with_types(one: DummySet, table: Table) -> DummySet:
    """The user's own code may tell true from 1."""
    names = list(one.levels)
    head = table.head(_columns(names, table))
    types = {}
    for name, (_, cells) in zip(names, head.items(), strict=True):
        dtype = define_feature(name, cells, table, Expectation(), FeatureSettings(), []).dtype
        types[name] = dtype if isinstance(dtype, np.dtype) and dtype.kind in "biu" else float
    return replace(one, types=types)


def as_one(table: Table, found: list[DummySet], settings: Settings) -> Table:
    """The table with one column in the place of each set."""
    segments = {table.names.find(name) for name in settings.data.segments}
    made = {}
    columns = dict(zip(table.columns, table.columns, strict=True))
    for one in found:
        own = [column for name in one.levels if (column := table.names.find(name))]
        columns |= dict.fromkeys(own, one.name)
        if len(own) == len(one.levels) and not table.names.find(one.name):
            made[one.name] = (one, own)
    kept = [name for name in columns.values() if name in made or name in table.columns]
    kept += [column for column in table.columns if column in segments]

    def scan(wanted: list[str]) -> Iterator[pd.DataFrame]:
        sources = [made[name][1] if name in made else [name] for name in wanted]
        for batch in table.scan(list(dict.fromkeys(sum(sources, [])))):
            built = {name: _levels(batch, *made[name], table) for name in wanted if name in made}
            yield batch.assign(**built)[wanted]

    return replace(table, columns=list(dict.fromkeys(kept)), scan=scan)


def _levels(batch: pd.DataFrame, dummies: DummySet, columns: list[str], table: Table) -> pd.Series:
    ones = _numbers(batch, columns, table) == 1
    codes = np.where(ones.any(axis=1), ones.argmax(axis=1), len(columns))
    levels = np.array([*dummies.levels.values(), *dummies.others, np.nan], object)
    return pd.Series(levels[codes], batch.index, dtype=object)
