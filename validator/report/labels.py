"""Labels and ticks that fit their room. Lengths are in inches."""

import re
import textwrap
import unicodedata
from typing import Any

from matplotlib.ticker import MaxNLocator

from validator.formats import JOINTS, Format, real

LETTER = 0.06


def text_width(text: str) -> int:
    """In average letters."""

    def letter(c: str) -> float:
        return (
            1.8
            if unicodedata.east_asian_width(c) in "WF" or c in "WM%@"
            else 1.25
            if c.isupper() or c in "mw"
            else 1
        )

    return round(max(sum(map(letter, line)) for line in text.split("\n")))


def wrap(text: str, width: int, lines: int = 2) -> str:
    """Long names break onto further lines; past those, the middle goes, since names often differ at the end."""
    text = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    width = max(4, width * len(text) // max(1, text_width(text)))
    if len(text) <= width:
        return text
    parts = textwrap.wrap(
        JOINTS.sub("\t", text), width, expand_tabs=False, replace_whitespace=False
    )
    wrapped = [line.replace("\t", "") for line in parts]
    if len(wrapped) > lines:
        room = width * lines
        text = (
            text if len(text) <= room else f"{text[: room // 2]}…{text[-(room - room // 2 - 1) :]}"
        )
        wrapped = [text[start : start + width] for start in range(0, len(text), width)]
    return "\n".join(wrapped)


def compact(text: str) -> str:
    if re.fullmatch(r"-?\d{2,3}(,\d{3})+|-?\d(,\d{3}){2,}", text):
        value = float(text.replace(",", ""))
        size, suffix = next(
            unit for unit in ((1e9, "bn"), (1e6, "m"), (1e3, "k")) if abs(value) >= unit[0]
        )
        return real(value / size) + suffix
    return text


def slanted(ticks: list[tuple[float, str]], room: float) -> bool:
    return (
        len(ticks)
        * (max((text_width(compact(text)) for _, text in ticks), default=0) + 0.3)
        * LETTER
        > room + 0.25
    )


def _tick(value: float, form: Format) -> str:
    if form in ("percent", "points"):
        return f"{round(100 * value, 6) + 0:g}%"
    for size, suffix in ((1e9, "bn"), (1e6, "m"), (1e3, "k")):
        if abs(value) >= 10 * size:
            return f"{value / size:g}{suffix}"
    return f"{round(value, 10) + 0:g}"


def set_scale(axis: Any, limits: tuple[float, float], form: Format, most: int = 4) -> Any:
    ticks: Any = MaxNLocator(most, steps=[1, 2, 2.5, 5, 10], integer=form == "count").tick_values(
        *limits
    )
    ticks = ticks[(ticks >= limits[0]) & (ticks <= limits[1])]
    axis.set_ticks(ticks, [_tick(tick, form) for tick in ticks])
    return ticks
