"""Numbers and lists in words, spelt the same way in sentences, tables and charts."""

import math
import re
from collections.abc import Iterable
from typing import Any, Literal, SupportsFloat

Format = Literal[
    "text",
    "flag",
    "count",
    "index",
    "ratio",
    "real",
    "coefficient",
    "percent",
    "points",
    "p",
    "score",
    "score_change",
]
# Columns in the model's own unit are declared as these, and stored as one of the others.
PD_UNITS: dict[Format, Format] = {"score": "percent", "score_change": "points"}
OTHER_UNITS: dict[Format, Format] = {"score": "real", "score_change": "real"}
BLANK = "–"
# Where snake_case and CamelCase names can break.
JOINTS = re.compile(r"(?<=_)(?=[^_ ])|(?<=[a-z0-9])(?=[A-Z])")
OPTION = r"(?<![\w-])--[a-z][a-z-]+"  # of the command, as a sentence names it


def _digits(value: float, significant: int, most_decimals: int) -> str:
    magnitude = math.floor(math.log10(abs(value))) if value else significant
    return _fixed(value, min(most_decimals, max(0, significant - 1 - magnitude)))


def _fixed(value: float, decimals: int) -> str:
    return f"{round(value, decimals) + 0.0:,.{decimals}f}"  # adding zero drops the sign of -0.0


def real(value: float) -> str:
    if math.isinf(value):
        return "infinite" if value > 0 else "minus infinite"
    if abs(value) >= 1e12:
        return f"{value:.2e}"
    text = _digits(value, 3, 6)
    return text.rstrip("0").rstrip(".") if "." in text else text


def coefficient(value: float) -> str:
    """However small, as a feature's value or its coefficient can be."""
    return f"{value:.2e}" if 0 < abs(value) < 1e-4 else real(value)


def percent(value: float) -> str:
    """Never rounded to all or nothing: a PD of 0.9996 is no certainty."""
    if 0.9995 <= value < 1 - 1e-12:
        return ">99.9%"
    if 1e-12 < value < 5e-6:
        return "<0.001%"
    return _digits(100 * value, 3 if abs(value) >= 0.1 else 2, 3) + "%"


def points(value: float) -> str:
    """A difference between two percentages."""
    return _digits(100 * value, 2, 3) + " pp"


def count(value: SupportsFloat) -> str:
    return _fixed(float(value), 0)


def index(value: float) -> str:
    """AUC, AR, KS, PSI and the like."""
    return _fixed(value, 3)


def ratio(value: float) -> str:
    return _fixed(value, 2) if abs(value) < 10 else _digits(value, 3, 1)


def _p_value(value: float) -> str:
    return "<0.001" if value < 0.001 else _fixed(value, 3)


_SPELLERS = {
    "count": count,
    "index": index,
    "ratio": ratio,
    "coefficient": coefficient,
    "real": real,
    "percent": percent,
    "points": points,
    "p": _p_value,
}


def show(value: Any, form: Format) -> str:
    if value is None or (isinstance(value, float) and not math.isfinite(value)):
        return BLANK
    if form == "flag":
        return "yes" if value else "no"
    return str(value) if form == "text" or isinstance(value, str) else _SPELLERS[form](value)


def exact(limit: float, form: Format) -> str:
    """A threshold as it was set: neither rounded nor padded."""
    unit = {"percent": "%", "points": " pp"}.get(form, "")
    return f"{limit * (100 if unit else 1):,.10g}{unit}"


def among(part: int, whole: int, noun: str) -> str:
    if whole == 1:
        return f"the one {noun}" if part else f"no {noun}"
    if part == whole:
        return f"all {whole:,} {noun}s"
    return f"{part or 'none'} of the {whole:,} {noun}s"


def listing(items: Iterable[Any], most: int = 4, last: str = "and") -> str:
    words = [str(item) for item in items]
    if len(words) > most:
        words = [*words[:most], f"{len(words) - most} more"]
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def plural(number: SupportsFloat, noun: str) -> str:
    return f"{count(number)} {noun}{'' if number == 1 else 's'}"


def ordinal(share: float) -> str:
    """A position between 0 and 1 as a percentile: '5th'."""
    rank = min(99, max(1, round(100 * share)))
    endings = {} if 10 <= rank <= 20 else {1: "st", 2: "nd", 3: "rd"}
    return f"{rank}{endings.get(rank % 10, 'th')}"


def level(value: Any) -> str:
    """A category's value as its user would write it."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value) if str(value).strip() else "(blank)"


def one_line(text: str) -> str:
    """With a space for each control character, which could steer a terminal or break a file."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def in_a_sentence(title: str) -> str:
    starts_with_acronym = title[1:2].isupper()
    return title if starts_with_acronym else f"{title[0].lower()}{title[1:]}"
