"""One range of numbers, as a program exports it or a person types it."""

import re
from dataclasses import dataclass

import numpy as np

from validator.inputs.points.numbers import UNSIGNED

# A dash that follows a number joins two; any other is a sign.
_NUMBER = re.compile(rf"(?<![\d#])(?<![\d#] )-(?:inf|{UNSIGNED})|inf|{UNSIGNED}")
# A comma alone divides the bounds only where nothing else does.
_BRACKETS = [
    re.compile(rf"([\[(\]])(.+?)(?:{divider})(.+)([\])\[])") for divider in (";|, | - | to ", ",")
]
_TIME_UNITS = {"year": "year|yr", "month": "month|mth", "week": "week", "day": "day"}
_SYMBOLS = (
    (r"[−–—]", "-"),
    (r"≤|=<", "<="),
    (r"≥|=>", ">="),
    (r"\+?(∞|\binf(inity)?\b)|\b(high|max)\b", "inf"),
    (r"\b(low|min)\b", "-inf"),
    (r"(?<=[,;]) ?\)$", " inf)"),
    (r"^\( ?(?=[,;])", "(-inf"),
    (r"[$€£¥]|\b((year|yr|month|mth|week|day)s?|old|eur|usd|gbp|chf)\b", " "),
)
MORE = "more|over|above|older|up|higher|greater"
LESS = "less|fewer|under|below|younger|lower"
_WORDS = (
    (rf"# ?(\+|plus|(or|and|&) ({MORE}))(?! ?to)", ">=#"),
    (rf"# ?(or|and|&) ({LESS})$", "<=#"),
    (r"between ?# ?and", "#~"),
    (r"(?<=#) ?up to", "~"),
    (r"up to( and including)?|at most|no more than|(less than or equal to)", "<="),
    (r"at least|from|greater than or equal to", ">="),
    (r"less than|fewer than|younger than|under|below", "<"),
    (r"more than|greater than|older than|over|above", ">"),
    (r"(and|&|,|but)(?= ?x? ?<)", "~"),
    (r"to|through|-|\.\.", "~"),
    (r" ", ""),
)
_BOTH_ENDS = (
    re.compile(r"x?(?P<low>>=?)?#(~x?|x?(?=<))(?P<high><=?)?#"),  # 25 to 34; >= 25 and < 35
    re.compile(r"#(?P<low><=?)[x~](?P<high><=?)?#"),  # 25 <= x < 35
)
_ONE_END = re.compile(r"x?(?P<sign>[<>]=?|==?)?#|#(?P<turned>[<>]=?)x")


@dataclass(frozen=True)
class Written:
    """Its bounds are still text."""

    low: str = "-inf"
    high: str = "inf"
    has_low: bool = True  # the bound itself belongs to it
    has_high: bool = True


@dataclass(frozen=True)
class Interval:
    low: float
    high: float
    has_low: bool
    has_high: bool
    decimals: int  # to which it was written

    @property
    def is_one_value(self) -> bool:
        return self.low == self.high

    def holds(self, values: np.ndarray) -> np.ndarray:
        above = values >= self.low if self.has_low else values > self.low
        below = values <= self.high if self.has_high else values < self.high
        return above & below


def parse(text: str, variable: str) -> Written | None:
    """None if it is no range, and no number."""
    name = re.escape(variable.casefold())
    its_name = rf"\b{name}(?= ?[<>=≤≥])|(?<=[<>=≤≥]) ?{name}$"  # 'months' can be a unit too
    text = re.sub(rf"{its_name}|\.\.\.|\bvalue\b", "x", text.casefold())
    for pattern, symbol in _SYMBOLS:
        text = re.sub(pattern, symbol, text)
    text = re.sub(r" +", " ", text).strip()
    if exported := next(filter(None, (form.fullmatch(text) for form in _BRACKETS)), None):
        opening, low, high, closing = (part.strip() for part in exported.groups())
        is_divided_anywhere = text.count(",") > 1 and not re.search("[; ]", text)
        if is_divided_anywhere or not (_NUMBER.fullmatch(low) and _NUMBER.fullmatch(high)):
            return None
        return Written(low, high, opening == "[" or low == "-inf", closing == "]" or high == "inf")
    bounds = _NUMBER.findall(text)
    shape = _NUMBER.sub("#", text)
    for pattern, symbol in _WORDS:
        shape = re.sub(pattern, symbol, shape)
    return _of_shape(shape, bounds)


def time_units(text: str) -> list[str]:
    """In the order in which they stand."""
    found = re.findall(rf"\b({'|'.join(_TIME_UNITS.values())})s?\b", text.casefold())
    return [unit for word in found for unit, forms in _TIME_UNITS.items() if word in forms]


def _of_shape(shape: str, bounds: list[str]) -> Written | None:
    if turned_round := re.fullmatch(r"x?(<=?#)(?:and|&|,)x?(>=?#)", shape):
        return _of_shape(f"{turned_round[2]}~{turned_round[1]}", bounds[::-1])
    for pattern in _BOTH_ENDS:
        if found := pattern.fullmatch(shape):
            low, high = bounds
            return Written(low, high, found["low"] not in (">", "<"), found["high"] != "<")
    found = _ONE_END.fullmatch(shape)
    if found is None:
        return None
    (bound,) = bounds
    turned = (found["turned"] or "").translate(str.maketrans("<>", "><"))
    sign = found["sign"] or turned
    if sign.startswith("<"):
        return Written(high=bound, has_high=sign == "<=")
    if sign.startswith(">"):
        return Written(low=bound, has_low=sign == ">=")
    return Written(bound, bound)
