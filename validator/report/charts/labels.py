"""Labels and ticks that fit their room. Lengths are in inches."""

import math
import re
import textwrap
import unicodedata
from os.path import commonprefix

from matplotlib.ticker import MaxNLocator

from validator.formats import JOINTS, Format, real

LETTER = 0.06
_UNITS = ((1e9, "bn"), (1e6, "m"), (1e3, "k"))
_TEN_THOUSAND_OR_MORE = re.compile(r"(?<![\w,.])([1-9]\d{1,2}|[1-9],\d{3})(,\d{3})+(?![\w,.])")


def _letter_width(letter: str) -> float:
    if unicodedata.east_asian_width(letter) in "WF" or letter in "WM%@":
        return 1.8
    if letter.isupper() or letter in "mw":
        return 1.25
    return 1


def text_width(text: str) -> int:
    """In average letters."""
    return round(max(sum(map(_letter_width, line)) for line in text.split("\n")))


def wrap(text: str, width: int, lines: int = 2) -> str:
    """Breaks a long name onto further lines. If they are too few, its middle goes."""
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    text = " ".join(printable.split())
    letters = max(4, width * len(text) // max(1, text_width(text)))
    if len(text) <= letters:
        return text
    # For a moment, a tab marks each joint as a place to break.
    jointed = JOINTS.sub("\t", text)
    parts = textwrap.wrap(jointed, letters, expand_tabs=False, replace_whitespace=False)
    if len(parts) <= lines:
        return "\n".join(parts).replace("\t", "")
    text = _without_middle(text, letters * lines)
    return "\n".join(text[start : start + letters] for start in range(0, len(text), letters))


def _without_middle(text: str, room: int) -> str:
    """Names often differ only at the end."""
    if len(text) <= room:
        return text
    head = room // 2
    tail = room - head - 1
    return f"{text[:head]}…{text[-tail:]}"


def compact(text: str) -> str:
    """'≤ 25,000' becomes '≤ 25k'."""

    def shorter(number: re.Match[str]) -> str:
        value = float(number[0].replace(",", ""))
        size, suffix = next(unit for unit in _UNITS if value >= unit[0])
        return real(value / size) + suffix

    return _TEN_THOUSAND_OR_MORE.sub(shorter, text)


def all_compact(texts: list[str]) -> list[str]:
    """Unless two would then read alike."""
    shorter = list(map(compact, texts))
    return shorter if len(set(shorter)) == len(set(texts)) else texts


def all_cut(texts: list[str], width: int) -> list[str]:
    """To one line each. If two would then read alike, the start and end that all share go first."""
    cut = [wrap(text, width, 1) for text in texts]
    if len(set(cut)) == len(set(texts)):
        return cut
    start = len(commonprefix(texts))
    end = len(commonprefix([text[start:][::-1] for text in texts]))
    before, after = ("…" if length else "" for length in (start, end))
    return [wrap(before + text[start : len(text) - end] + after, width, 1) for text in texts]


def _tick(value: float, form: Format) -> str:
    if form in ("percent", "points"):
        return f"{100 * value:.12g}%"
    for size, suffix in _UNITS:
        if abs(value) >= 10 * size:
            return f"{value / size:.12g}{suffix}"
    return f"{value:.12g}"


def round_ticks(span: tuple[float, float], form: Format, most: int = 4) -> list[tuple[float, str]]:
    low, high = span
    locator = MaxNLocator(most, steps=[1, 2, 2.5, 5, 10], integer=form == "count")
    values = locator.tick_values(low, high)
    decimals = 2 - math.floor(math.log10(values[1] - values[0]))
    # Adding zero drops the sign of -0.0.
    shown = [round(float(value), decimals) + 0 for value in values if low <= value <= high]
    return [(value, _tick(value, form)) for value in shown]
