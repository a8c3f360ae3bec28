"""A variable whose bins list levels."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd

from validator import formats
from validator.data.features import reads_as_missing
from validator.data.tables.values import comparable, is_padded
from validator.errors import InputError
from validator.expectation import Expectation
from validator.inputs.points import bins
from validator.inputs.points.bins import Award, Characteristic
from validator.inputs.points.numbers import Numbers
from validator.inputs.points.sheet import Cell, Line
from validator.methods.arrays import Array

_FLAGS = {"yes": 1, "y": 1, "no": 0, "n": 0}
_SEPARATORS = (";", "|", "\n", ",", " or ", " and ", " & ", "/")
_QUOTED = re.compile(r"""'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)\"""")
# As NumPy and pandas print an array: perhaps its class, the list, and lines about its type.
_PRINTED = re.compile(r"(?:<\w+>\s*)?\[(.*?)\](?:\s*(?:Length:|Categories \().*)?", re.DOTALL)


class _Levels(Characteristic):
    def __init__(self, name: str, first: Cell, observed: Sequence[Any]) -> None:
        super().__init__(name, first)
        self._all_observed = observed
        self.observed = {level_key(value): value for value in observed}
        self.listed: dict[Any, tuple[Any, Award]] = {}  # by key: the level, and its points
        # Spellings of one level are one, unless the data hold several and the table parts them.
        self._spellings = Counter(map(level_key, observed))
        self._as_spelt: dict[str, tuple[Any, Award]] = {}
        self._parted: set[Any] = set()  # keys

    def add(self, level: Any, award: Award) -> None:
        key = level_key(level)
        _, same = self._as_spelt.setdefault(spelling(level), (level, award))
        _, alike = self.listed.setdefault(key, (level, award))
        if same is not award:
            raise bins.overlap(same.cell, award.cell)
        if alike is not award:
            if self._spellings[key] < 2:
                raise bins.overlap(alike.cell, award.cell)
            self._parted.add(key)

    def points(self, cells: pd.Series) -> Array:
        codes, distinct = pd.factorize(cells)
        missing = self.when_missing() if (codes < 0).any() else np.nan
        return np.array([*map(self._of_level, distinct), missing])[codes]

    def _of_level(self, level: Any) -> float:
        key = level_key(level)
        found = self._as_spelt.get(spelling(level)) if key in self._parted else self.listed.get(key)
        if found:
            return found[1].points
        if not str(level).strip():
            return self.when_missing()
        if "rest" not in self.apart:
            shown = formats.level(level)[:60]
            raise self.no_bin(f"the level '{shown}'", f"{shown}' or for 'all other")
        return self.apart["rest"].points

    def expectation(self) -> Expectation:
        levels = {key: level for key, (level, _) in self.listed.items()}
        if "" in self.observed:  # it is scored as missing, and is no level that is new
            levels[""] = self.observed[""]
        if "rest" in self.apart:
            for key, level in self.observed.items():
                if not reads_as_missing(str(level)):
                    levels.setdefault(key, level)
        parted = [level for level in self._all_observed if level_key(level) in self._parted]
        whole = [level for key, level in levels.items() if key not in self._parted]
        return Expectation(categorical=True, levels=whole + parted)


def spelling(level: Any) -> str:
    """As a table's cell gives it."""
    return unicodedata.normalize("NFKC", formats.level(level))


def level_key(level: Any) -> Any:
    """'None' can be a level."""
    key = comparable(level)
    return str(level).strip().casefold() if key is None else key


def read(
    name: str,
    lines: list[Line],
    numbers: Numbers,
    codes: list[float],
    observed: Sequence[Any] = (),
    confirmed: Sequence[Any] = (),
) -> Characteristic:
    """`observed` are the data's levels, and `confirmed` those that the config lists."""
    found = _Levels(name, lines[0].bin, observed)
    for_missing = []
    for line in lines:
        award = Award(numbers.points(line.points), line.bin)
        if line.is_special() and "special" not in found.observed:
            for code in set(codes) & set(found.observed):
                found.add(code, award)
            continue
        for text in _listed(line.bin, found.observed):
            word = " ".join(text.casefold().split())
            is_level = level_key(text) in found.observed
            if word in bins.MISSING or (word in bins.MAY_BE_MISSING and not is_level):
                for_missing.append((text, award))
            elif not is_level and word in bins.REST | bins.MAY_BE_REST:
                found.set_apart("rest", award)
            elif word in _FLAGS and set(found.observed) - {""} == {0, 1}:
                found.add(_FLAGS[word], award)
            else:
                found.add(text, award)
    _add_missing(found, for_missing)
    if observed:
        _check_unmet(found, confirmed)
    return found


def _add_missing(found: _Levels, written: list[tuple[str, Award]]) -> None:
    """Of two such words, one may be a level of the data, as NA is North America."""
    for place, (text, award) in enumerate(written, 1):
        is_level = level_key(text) in found.observed and level_key(text) not in found.listed
        has_another = place < len(written) or "missing" in found.apart
        if is_level and (has_another or not reads_as_missing(text)):
            found.add(text, award)
        if not (is_level and has_another):
            found.set_apart("missing", award)


def _check_unmet(found: _Levels, confirmed: Sequence[Any]) -> None:
    """A bin that no row meets may be misread or misspelt, and 'all other' would hide that."""
    unlisted = [
        key
        for key, level in found.observed.items()
        if key not in found.listed and not reads_as_missing(str(level))
    ]
    known = {*found.observed, *map(level_key, confirmed)}
    unmet = [entry for key, entry in found.listed.items() if key not in known]
    if not unlisted or not unmet:
        return
    holds_numbers = all(isinstance(key, float) for key in unlisted)
    for level, award in unmet:
        key = level_key(level)
        if holds_numbers and all(isinstance(key, float) for key in known - {""}):
            if isinstance(key, str) and not is_padded(key):
                raise bins.unread_range(award.cell)
        elif isinstance(key, str) and (_is_like_a_range(key) or _has_a_twin(key, unlisted)):
            raise _matches_nothing(found, level, award)
    level, award = unmet[0]
    if "rest" in found.apart and len(unmet) == len(found.listed):
        raise _matches_nothing(found, level, award)
    if "rest" in found.apart:
        levels = formats.listing(f"'{formats.level(level)}'" for level, _ in unmet)
        found.caution = (
            f"No row of '{found.name}' is {levels}, as the points table lists, "
            "while levels that it does not list get the points of all others."
        )


def _is_like_a_range(text: str) -> bool:
    return bool(re.search(r"[<>≤≥]|\d ?\+|\bto\b|^\w{1,3} ?[-–] ?\w{1,3}$|\d ?[-–] ?\d", text))


def _has_a_twin(text: str, unlisted: list[Any]) -> bool:
    others = [str(key) for key in unlisted]
    return len(text) > 2 and bool(get_close_matches(text, others, n=1, cutoff=0.7))


def _matches_nothing(found: _Levels, level: Any, award: Award) -> InputError:
    return InputError(
        f"{award.cell}: no row of '{found.name}' is '{level}', and other rows are in no listed "
        "bin. The column is read as text, so list each level as the data spell it. If this one "
        f"is only absent, put it under features.{found.name}.levels in the config."
    )


def _listed(cell: Cell, observed: dict[Any, Any]) -> list[str]:
    text = cell.text
    if level_key(text) in observed:
        return [text]
    if "%,%" in text:  # scorecardpy's
        return text.split("%,%")
    printed = _PRINTED.fullmatch(text)
    inner = printed[1] if printed else text
    if _QUOTED.match(inner) or (printed and _QUOTED.search(inner)):
        if "..." in _QUOTED.sub("", inner):
            raise InputError(f"{cell} was cut short when it was printed. List all its levels.")
        return [re.sub(r"\\(.)", r"\1", one or other) for one, other in _QUOTED.findall(inner)]
    if printed and re.fullmatch(r"[-\d.\s]+|(True|False|\s)+", inner):
        return [number.rstrip(".") for number in inner.split()]
    return _split(inner.strip("{}"), observed, _SEPARATORS)


def _split(text: str, observed: dict[Any, Any], separators: tuple[str, ...]) -> list[str]:
    """A level's name may hold a separator, so the longest run that the data hold stays whole."""
    text = text.strip()
    if not separators or level_key(text) in observed or text.casefold() in bins.MISSING:
        return [text] if text else []
    separator, *later = separators
    pieces = text.split(separator)
    is_in_names = any(separator in str(level) for level in observed.values())
    levels: list[str] = []
    while pieces:
        size = len(pieces) if is_in_names else 1
        while size > 1 and level_key(separator.join(pieces[:size])) not in observed:
            size -= 1
        levels += _split(separator.join(pieces[:size]), observed, tuple(later))
        pieces = pieces[size:]
    return levels
