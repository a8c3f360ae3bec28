"""Columns of zeros and ones that stand for one column's levels, as pandas.get_dummies makes."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from validator.expectation import Expectation
from validator.host.model import Model
from validator.model.wrapper import Wrapper

_FOR_MISSING = ("nan", "<NA>", "NaT")  # as dummy_na names it
_DERIVED_WORDS = """
    woe enc encoded encoding te le target label code codes num numeric int ord ordinal rank index
    freq frequency count cnt mean avg median rate ratio score log sq bin binned band bucket group
    grouped cat flag ind missing isnull isna scaled norm
"""
_DERIVED = frozenset(_DERIVED_WORDS.split())
# Boosters refuse some characters in a name, so developers replace or drop them.
_CLEANINGS = [(r"\s", "_"), (r"[\[\]<>]", "_"), (r"[\[\]<>]", ""), (r'[\[\]{}:",]', "_")]
_CLEANINGS += [(r"\W", "_"), (r"\W+", "_"), (r"\W", "")]


@dataclass(frozen=True)
class DummySet:
    name: str  # of the one feature
    levels: dict[str, Any]  # by dummy; NaN for the one that marks a missing value
    others: list[Any] = field(default_factory=list)  # levels that are zero in every dummy
    types: dict[str, Any] = field(default_factory=dict)  # by dummy, where they are not floats

    def build(self, cells: pd.Series) -> dict[str, Any]:
        codes, distinct = pd.factorize(cells)
        built = {}
        for dummy, level in self.levels.items():
            is_level = [value == level for value in distinct]
            flags = np.array([*is_level, pd.isna(level)], self.types.get(dummy, float))
            built[dummy] = flags[codes]
        return built

    def expectation(self) -> Expectation:
        levels = [level for level in self.levels.values() if not pd.isna(level)]
        has_base = len(self.others) == 1
        return Expectation(categorical=True, levels=[*self.others, *levels], has_base=has_base)


def splits(name: str) -> Iterator[tuple[str, str]]:
    """Each way to read it as a column's name and a level."""
    for separator in re.finditer(r"(?<=.)([_=]|[.:\- ](?=.))", name):
        yield name[: separator.start()], name[separator.end() :]


def is_derived(suffix: str) -> bool:
    """Whether it names something computed from the column, such as grade_woe, and no level."""
    return not _DERIVED.isdisjoint(re.split(r"[\W_]+", suffix.casefold()))


def _plain(text: str) -> str:
    return re.sub(r"(?<=\d)\.0$", "", text.strip()).casefold()


def _cleaned(pattern: str, replacement: str, text: str) -> str:
    if text.rstrip().endswith(("+", "-")) and not replacement:  # A+ is not A
        return text
    return re.sub(pattern, replacement, text).replace(" ", "_").casefold()


def _spellings() -> Iterator[tuple[Callable[[str], str], Callable[[str], str]]]:
    """How a level and a dummy's suffix may be compared, the strictest first.

    Only the level is cleaned, since the dummy's name has been already.
    """
    yield str, str
    for cleaning in _CLEANINGS:
        yield partial(_cleaned, *cleaning), lambda suffix: suffix.replace(" ", "_").casefold()
    yield _plain, _plain


def matched_levels(suffixes: dict[str, str], values: Iterable[Any]) -> dict[str, Any]:
    """For the dummies whose level is among the values, or is the missing value: that level."""
    free = list(values)
    found: dict[str, Any] = {}
    for of_value, of_suffix in _spellings():
        by_spelling: dict[str, list[Any]] = {}
        for value in free:
            by_spelling.setdefault(of_value(str(value)), []).append(value)
        keys = {dummy: of_suffix(text) for dummy, text in suffixes.items() if dummy not in found}
        for dummy, key in keys.items():
            alike = by_spelling.get(key, [])
            is_one_level = len({_plain(str(value)) for value in alike}) == 1
            if is_one_level and list(keys.values()).count(key) == 1:
                found[dummy] = alike[0]
                free = [value for value in free if value not in alike]
    for dummy, suffix in suffixes.items():
        if dummy not in found and suffix in _FOR_MISSING:
            found[dummy] = np.nan
    return found


class WithDummies(Wrapper):
    """Takes each set of dummies as the one column that they stand for."""

    def __init__(self, inner: Model, order: list[str], sets: list[DummySet]) -> None:
        """`order` is that of the inner model's inputs, or of the table if it picks from that."""
        self._order = order
        self._sets = sets
        if inner.description.picks_columns:
            super().__init__(inner)
            return
        owners = {dummy: one.name for one in sets for dummy in one.levels}
        names = list(dict.fromkeys(owners.get(name, name) for name in order))
        moved = {old: names.index(name) for old, name in enumerate(order) if name not in owners}
        own = inner.description
        expects = {moved[old]: expected for old, expected in own.expects.items() if old in moved}
        expects |= {names.index(one.name): one.expectation() for one in sets}
        unused = {moved[old] for old in own.unused if old in moved}
        super().__init__(inner, names=names, width=len(names), expects=expects, unused=unused)

    def build(self, frame: pd.DataFrame) -> pd.DataFrame:
        columns = dict(frame.items())
        for one in self._sets:
            if one.name in columns:
                columns |= one.build(columns.pop(one.name))
        in_order = {name: columns[name] for name in self._order if name in columns}
        return pd.DataFrame(in_order | columns, frame.index)
