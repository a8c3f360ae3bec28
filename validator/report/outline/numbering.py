"""The numbers of sections, tables and figures. Minutes cite them, so every format has the same."""

from collections import Counter
from collections.abc import Iterator
from string import ascii_uppercase

from validator.report.outline.blocks import Caption, Figure, Heading, Part, Table, walk, walk_parts

Key = tuple[str, str, str, int]  # table or figure, its part, its title, and which of that title


def number_sections(body: list[Part], appendices: list[Part]) -> None:
    for number, part in enumerate(body, 1):
        _label(part, str(number))
    for letter, part in zip(ascii_uppercase, appendices, strict=False):
        _label(part, letter)


def _label(part: Part, label: str) -> None:
    part.label = label
    _own_heading(part).label = label
    headed = [
        inner for inner in part.parts if inner.blocks and isinstance(inner.blocks[0], Heading)
    ]
    for number, inner in enumerate(headed, 1):
        _label(inner, f"{label}.{number}")


def _own_heading(part: Part) -> Heading:
    return next(block for block in part.blocks if isinstance(block, Heading))


def _captioned(parts: list[Part]) -> Iterator[tuple[str, Key, Table | Figure | Caption]]:
    """Each with the series in which it counts: that of the tables, or of the figures."""
    seen: Counter[tuple[str, str, str]] = Counter()
    for part in walk_parts(parts):
        for block in walk(part.blocks):
            if isinstance(block, Caption):
                series: str = block.of
            elif isinstance(block, Table | Figure) and block.title:
                series = block.kind
            else:
                continue
            name = (series, part.anchor, block.title)
            seen[name] += 1
            yield series, (*name, seen[name]), block


def number_captions(parts: list[Part], on_paper: list[Part]) -> None:
    """Paper counts 1, 2, 3. What only a screen has room for follows its neighbour, as 2a."""
    counts: Counter[str] = Counter()
    numbers = {}
    for series, key, _ in _captioned(on_paper):
        counts[series] += 1
        numbers[key] = counts[series]

    last: Counter[str] = Counter()
    extras: Counter[tuple[str, int]] = Counter()
    for series, key, block in _captioned(parts):
        suffix = ""
        if key in numbers:
            last[series] = numbers[key]
        else:
            extras[series, last[series]] += 1
            suffix = _letters(extras[series, last[series]])
        block.label = f"{series.capitalize()} {last[series]}{suffix}"


def _letters(number: int) -> str:
    """a to z, then aa."""
    before, place = divmod(number - 1, 26)
    return (_letters(before) if before else "") + ascii_uppercase[place].lower()
