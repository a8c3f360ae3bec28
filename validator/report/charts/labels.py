"""Labels and ticks that fit their room. Lengths are in inches."""

import re
import textwrap
import unicodedata

from matplotlib.ticker import MaxNLocator

from validator.formats import JOINTS, Format, real

LETTER = 0.06
_UNITS = ((1e9, "bn"), (1e6, "m"), (1e3, "k"))
_TEN_THOUSAND_OR_MORE = re.compile(r"-?\d{2,3}(,\d{3})+|-?\d(,\d{3}){2,}")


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
    """'25,000' becomes '25k'."""
    if not _TEN_THOUSAND_OR_MORE.fullmatch(text):
        return text
    value = float(text.replace(",", ""))
    for size, suffix in _UNITS:
        if abs(value) >= size:
            return real(value / size) + suffix
    return text


def slanted(ticks: list[tuple[float, str]], room: float) -> bool:
    """Whether the ticks are too wide to stand level."""
    widest = max((text_width(compact(text)) for _, text in ticks), default=0)
    return len(ticks) * (widest + 0.3) * LETTER > room + 0.25


def _tick(value: float, form: Format) -> str:
    # Adding zero drops the sign of -0.0.
    if form in ("percent", "points"):
        return f"{round(100 * value, 6) + 0:g}%"
    for size, suffix in _UNITS:
        if abs(value) >= 10 * size:
            return f"{value / size:g}{suffix}"
    return f"{round(value, 10) + 0:g}"


def round_ticks(span: tuple[float, float], form: Format, most: int = 4) -> list[tuple[float, str]]:
    low, high = span
    locator = MaxNLocator(most, steps=[1, 2, 2.5, 5, 10], integer=form == "count")
    values = locator.tick_values(low, high)
    return [(value, _tick(value, form)) for value in values if low <= value <= high]
