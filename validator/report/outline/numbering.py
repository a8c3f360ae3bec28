"""The numbers of sections, tables and figures. Minutes cite them, so every format has the same."""

from collections import Counter
from collections.abc import Iterator
from string import ascii_uppercase

from validator.report.outline.blocks import Figure, Heading, Part, Table, walk

Key = tuple[str, str, str, int]  # a block's kind, its part, its title, and which of that title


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


def _captioned(parts: list[Part]) -> Iterator[tuple[Key, Table | Figure]]:
    seen: Counter[tuple[str, str, str]] = Counter()
    for part in (part for outer in parts for part in outer.walk()):
        for block in walk(part.blocks):
            if isinstance(block, Table | Figure) and block.title:
                name = (block.kind, part.anchor, block.title)
                seen[name] += 1
                yield (*name, seen[name]), block


def number_captions(parts: list[Part], on_paper: list[Part]) -> None:
    """Paper counts 1, 2, 3. What only a screen has room for follows its neighbour, as 2a."""
    counts: Counter[str] = Counter()
    numbers = {}
    for key, block in _captioned(on_paper):
        counts[block.kind] += 1
        numbers[key] = counts[block.kind]
    last: Counter[str] = Counter()
    extras: Counter[tuple[str, int]] = Counter()
    for key, block in _captioned(parts):
        suffix = ""
        if key in numbers:
            last[block.kind] = numbers[key]
        else:
            extras[block.kind, last[block.kind]] += 1
            suffix = _letters(extras[block.kind, last[block.kind]])
        block.label = f"{block.kind.capitalize()} {last[block.kind]}{suffix}"


def _letters(number: int) -> str:
    """a to z, then aa."""
    before, place = divmod(number - 1, 26)
    return (_letters(before) if before else "") + ascii_uppercase[place].lower()
