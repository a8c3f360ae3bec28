"""A variable whose bins list levels."""

import re
from typing import Any

import numpy as np
import pandas as pd

from validator import formats
from validator.data.features import reads_as_missing
from validator.data.tables.values import comparable
from validator.errors import InputError
from validator.expectation import Expectation
from validator.inputs.points import bins
from validator.inputs.points.bins import Award, Characteristic
from validator.inputs.points.numbers import Numbers
from validator.inputs.points.sheet import Cell, Line
from validator.methods.arrays import Array

_SEPARATORS = (";", "|", "\n", ",", " or ", " and ", " & ", "/")
_QUOTED = re.compile(r"""'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)\"""")
# As NumPy and pandas print an array: perhaps its class, the list, and lines about its type.
_PRINTED = re.compile(r"(?:<\w+>\s*)?\[(.*?)\](?:\s*(?:Length:|Categories \().*)?", re.DOTALL)


class _Levels(Characteristic):
    def __init__(self, name: str, first: Cell, observed: list[Any]) -> None:
        super().__init__(name, first)
        self.observed = {_key(value): value for value in observed}
        self.listed: dict[Any, tuple[Any, Award]] = {}  # by key: the level, and its points

    def add(self, level: Any, award: Award) -> None:
        _, earlier = self.listed.setdefault(_key(level), (level, award))
        if earlier is not award:
            raise bins.overlap(earlier.cell, award.cell)

    def points(self, cells: pd.Series) -> Array:
        codes, distinct = pd.factorize(cells)
        missing = self.when_missing() if (codes < 0).any() else np.nan
        return np.array([*map(self._of_level, distinct), missing])[codes]

    def _of_level(self, level: Any) -> float:
        if _key(level) in self.listed:
            return self.listed[_key(level)][1].points
        if not str(level).strip():
            return self.when_missing()
        if "rest" not in self.apart:
            shown = formats.level(level)[:60]
            raise self.no_bin(f"the level '{shown}'", f"{shown}' or for 'all other")
        return self.apart["rest"].points

    def expectation(self) -> Expectation:
        levels = {key: level for key, (level, _) in self.listed.items()}
        if "rest" in self.apart:
            for key, level in self.observed.items():
                if not reads_as_missing(str(level)):
                    levels.setdefault(key, level)
        return Expectation(categorical=True, levels=list(levels.values()))


def _key(level: Any) -> Any:
    """'None' can be a level."""
    key = comparable(level)
    return str(level).strip().casefold() if key is None else key


def read(
    name: str, lines: list[Line], numbers: Numbers, codes: list[float], observed: list[Any]
) -> Characteristic:
    found = _Levels(name, lines[0].bin, observed)
    for line in lines:
        award = Award(numbers.points(line.points), line.bin)
        if line.is_special() and "special" not in found.observed:
            for code in set(codes) & set(found.observed):
                found.add(code, award)
            continue
        for text in _listed(line.bin, found.observed):
            word = " ".join(text.casefold().split())
            is_level = _key(text) in found.observed
            if word in bins.MISSING or (word in bins.MAY_BE_MISSING and not is_level):
                _add_missing(found, text, award, is_level)
            elif not is_level and word in bins.REST | bins.MAY_BE_REST:
                found.set_apart("rest", award)
            else:
                found.add(text, award)
    return found


def _add_missing(found: _Levels, text: str, award: Award, is_level: bool) -> None:
    """An export may list 'missing' as a level of the data, and again for empty cells."""
    is_named = is_level and not reads_as_missing(text)
    if is_named and _key(text) not in found.listed:
        found.add(text, award)
        found.apart.setdefault("missing", award)
    elif is_named:
        found.apart["missing"] = award
    else:
        found.set_apart("missing", award)


def _listed(cell: Cell, observed: dict[Any, Any]) -> list[str]:
    text = cell.text
    if _key(text) in observed:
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
    if not separators or _key(text) in observed or text.casefold() in bins.MISSING:
        return [text] if text else []
    separator, *later = separators
    pieces = text.split(separator)
    is_in_names = any(separator in str(level) for level in observed.values())
    levels: list[str] = []
    while pieces:
        runs = (size for size in range(len(pieces), 1, -1) if is_in_names)
        size = next((n for n in runs if _key(separator.join(pieces[:n])) in observed), 1)
        levels += _split(separator.join(pieces[:size]), observed, tuple(later))
        pieces = pieces[size:]
    return levels
