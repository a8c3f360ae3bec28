"""A variable whose bins are ranges of numbers."""

import re
from itertools import pairwise

import numpy as np
import pandas as pd

from validator.data.names import words
from validator.errors import InputError
from validator.expectation import Expectation
from validator.formats import level
from validator.inputs.points import bins
from validator.inputs.points.bins import Award, Characteristic
from validator.inputs.points.intervals import LESS, MORE, Interval, Written, parse, time_units
from validator.inputs.points.numbers import Numbers
from validator.inputs.points.sheet import Cell, Line
from validator.methods.arrays import Array
from validator.methods.columns import USUAL_CODES

Bin = tuple[Interval, Award]
_LIST = re.compile(rf";|, |\bor\b(?! (?:{MORE}|{LESS}))|/(?= ?[a-z]{{2}})", re.IGNORECASE)


class _Ranges(Characteristic):
    def __init__(self, name: str, first: Cell, are_single: bool) -> None:
        super().__init__(name, first)
        self.ranges: list[Bin] = []  # rising
        self.codes: dict[float, Award] = {}  # these go before any range that holds them
        self._precision = np.float32 if are_single else np.float64

    def points(self, cells: pd.Series) -> Array:
        # NumPy compares in the array's precision, so a stored 0.3 equals the bound 0.3.
        values = cells.to_numpy(self._precision, na_value=np.nan)
        points = np.full(len(values), np.nan)
        if rest := self.apart.get("rest"):  # it takes what lies beyond the ranges, and no gap
            ends = [interval for interval, _ in self.ranges]
            low, high = (ends[0].low, ends[-1].high) if ends else (np.inf, -np.inf)
            points[(values <= low) | (values >= high)] = rest.points
        for interval, award in self.ranges:
            points[interval.holds(values)] = award.points
        for code, award in self.codes.items():
            points[values == code] = award.points
        if np.isnan(values).any():
            points[np.isnan(values)] = self.when_missing()
        if np.isnan(points).any():
            raise self._uncovered(float(values[np.isnan(points)][0]))
        return points

    def _uncovered(self, value: float) -> InputError:
        for (lower, first), (upper, second) in pairwise(self.ranges):
            if lower.high <= value <= upper.low:
                return InputError(
                    f"{first.cell} and {second.cell.quoted} leave no bin for {level(value)}, "
                    f"which '{self.name}' holds. Write the first as "
                    f"'{level(lower.low)} to <{level(upper.low)}' if that is meant."
                )
        return self.no_bin(f"the value {level(value)}", level(value))

    def expectation(self) -> Expectation:
        return Expectation(numeric=True, special=tuple(self.codes))


def has_ranges(name: str, lines: list[Line]) -> bool:
    """If not, its numbers are codes with no order."""
    written = [parse(piece, name) for line in lines for piece in _pieces(line.bin, name, False)]
    return any(one and one.low != one.high for one in written)


def read(name: str, lines: list[Line], numbers: Numbers, codes: list[float]) -> Characteristic:
    found = _Ranges(name, lines[0].bin, numbers.are_single)
    _refuse_other_units(name, lines)
    listed: list[Bin] = []
    for line in lines:
        award = Award(numbers.points(line.points), line.bin)
        if line.is_special():
            found.codes |= dict.fromkeys(codes, award)
            continue
        for piece in _pieces(line.bin, name, numbers.are_whole):
            word = " ".join(piece.casefold().split())
            if word == "none":
                raise InputError(f"{line.bin} could mean either: write '0' or 'missing'.")
            if word in bins.MISSING | bins.MAY_BE_MISSING:
                found.set_apart("missing", award)
            elif word in bins.REST | bins.MAY_BE_REST:
                found.set_apart("rest", award)
            else:
                listed.append((_interval(parse(piece, name), line.bin, numbers), award))
    # scorecardpy writes a special value beside a range that also holds it.
    is_export = any(line.bin.text.startswith("[-inf,") for line in lines)
    for interval, award in sorted(listed, key=lambda one: (one[0].low, not one[0].has_low)):
        if interval.is_one_value and (is_export or _is_code(interval.low, codes, listed)):
            if found.codes.setdefault(interval.low, award) is not award:
                raise bins.overlap(found.codes[interval.low].cell, award.cell)
        else:
            found.ranges.append((interval, award))
    for lower, upper in pairwise(found.ranges):
        _refuse_bad_joint(lower, upper)
    return found


def _is_code(value: float, declared: list[float], listed: list[Bin]) -> bool:
    """Declared, or a usual code or a negative number that lies beyond every range's bounds."""
    ranges = [interval for interval, _ in listed if not interval.is_one_value]
    bounds = [end for one in ranges for end in (one.low, one.high) if np.isfinite(end)] or [0]
    is_beyond = not min(bounds) <= value <= max(bounds)
    return value in declared or (is_beyond and (value in USUAL_CODES or value < 0 <= min(bounds)))


def _pieces(cell: Cell, name: str, are_whole: bool) -> list[str]:
    text = cell.text
    if "%,%" in text:
        return text.split("%,%")
    is_list = re.fullmatch(r"\d+(,\d+)+", text) and not re.fullmatch(r"\d{1,3}(,\d{3})+", text)
    if is_list and are_whole:
        return text.split(",")
    return [text] if parse(text, name) else [piece.strip() for piece in _LIST.split(text)]


def _interval(written: Written | None, cell: Cell, numbers: Numbers) -> Interval:
    if written is None:
        raise bins.unread_range(cell)
    low, low_decimals = numbers.read(written.low, cell)
    high, high_decimals = numbers.read(written.high, cell)
    if low > high or (low == high and not (written.has_low and written.has_high)):
        raise InputError(f"{cell} holds no value. If its bounds were rounded, give more digits.")
    return Interval(low, high, written.has_low, written.has_high, max(low_decimals, high_decimals))


def _refuse_other_units(name: str, lines: list[Line]) -> None:
    """Bounds are compared with the data as they stand."""
    first = dict.fromkeys(time_units(" ".join(words(name)))[-1:], f"its name, '{name}',")
    for line in lines:
        for unit in time_units(line.bin.text):
            first.setdefault(unit, f"cell {line.bin.address}")
            if len(first) > 1:
                other, place = next(iter(first.items()))
                raise InputError(
                    f"{line.bin} is in {unit}s, and {place} says {other}s. "
                    "Write every bound in the unit that the data hold."
                )


def _refuse_bad_joint(lower: Bin, upper: Bin) -> None:
    (below, first), (above, second) = lower, upper
    both = f"{first.cell} and {second.cell.quoted}"
    are_closed = below.has_high and above.has_low
    if below.high > above.low:
        raise bins.overlap(first.cell, second.cell)
    if below.high == above.low and are_closed:
        bound = level(above.low)
        raise InputError(
            f"{both} overlap at {bound}, and it is not clear which holds it. "
            f"Write '<{bound}' in the first, or '>{bound}' in the second."
        )
    touch = below.high == above.low and (below.has_high or above.has_low)
    # 25 to 34 and 35 to 44 leave nothing out of whole numbers. A 34.5 is refused when it is met.
    last_place = 10.0 ** -max(below.decimals, above.decimals)
    follow = are_closed and above.low - below.high < 1.001 * last_place
    if not (touch or follow):
        raise InputError(
            f"{both} leave a gap between {level(below.high)} and {level(above.low)}."
            if below.high < above.low
            else f"{both} leave a gap: neither holds {level(above.low)}."
        )
