"""The types of an outline. A writer needs one way to lay out each `kind` of block."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import ClassVar, Literal

from validator.report.outline.spans import GRAVEST_FIRST, Span, Text, text, words_of
from validator.results import Chart, Limits

# Paper has room for fewer rows, columns and charts, and cannot fold a table away.
Medium = Literal["screen", "paper"]
MOST_ROOMY_COLUMNS = 9


@dataclass
class Block:
    kind: ClassVar[str]
    number: int = field(default=0, kw_only=True)  # from 1, among the outline's blocks of its kind

    def inner(self) -> list[Block]:
        return []


@dataclass
class Heading(Block):
    kind = "heading"
    level: int  # 1: the title. 2: a part. 3: a check. 4: anything smaller
    spans: Text
    bookmark: str = ""  # its name in a list of headings, if that is not all of its text
    label: str = ""  # its section's number


@dataclass
class Paragraph(Block):
    kind = "paragraph"
    spans: Text
    style: Literal["body", "kicker", "lead", "note", "conclusion"] = "body"
    status: str = ""


@dataclass
class Caution(Block):
    kind = "caution"
    lines: list[Text]


@dataclass
class Items(Block):
    kind = "items"
    lines: list[Text]
    style: Literal["bullets", "sources"] = "bullets"  # sources are numbered, in small type


@dataclass
class Caption(Block):
    """Of a table or an image within the user's own words."""

    kind = "caption"
    of: Literal["table", "figure"]
    line: int  # of the Markdown, on which that begins
    title: str = ""
    label: str = ""


@dataclass
class Prose(Block):
    """The user's own words, as they were written."""

    kind = "prose"
    markdown: str
    label: str = ""  # with one, it stands in a box
    images: dict[str, str] = field(default_factory=dict)  # embedded, by their address in the text
    captions: list[Caption] = field(default_factory=list)

    @property
    def captions_by_line(self) -> dict[int, str]:
        return {one.line: _caption(one.label, one.title) for one in self.captions}

    def inner(self) -> list[Block]:
        return list(self.captions)


@dataclass
class Facts(Block):
    kind = "facts"
    rows: list[tuple[str, Text]]


@dataclass(frozen=True)
class Cell:
    spans: Text
    # long: it has a word that may have to break anywhere. name: it should not be squeezed.
    style: Literal["text", "number", "long", "name"] = "text"
    footnote: Text = field(default_factory=list)  # in small type below, such as an interval
    order: float | None = None  # what the column sorts by, if not by its text
    width: int = 1  # in columns

    @property
    def text(self) -> str:
        return words_of(self.spans)

    @property
    def is_plain(self) -> bool:
        return self.spans == text(self.text)

    @property
    def status(self) -> str:
        """That of the badge with which it opens, if it does."""
        return self.spans[0].status if self.spans else ""

    @property
    def sorts_by(self) -> float | None:
        if self.order is None and self.status in GRAVEST_FIRST:
            return GRAVEST_FIRST.index(self.status)
        return self.order


@dataclass(frozen=True)
class Row:
    cells: list[Cell]
    status: str = ""


@dataclass
class Table(Block):
    kind = "table"
    head: list[Cell]
    rows: list[Row]
    title: str = ""
    # measured: a check's numbers. strip: the same, in one row that has no subject.
    style: Literal["plain", "measured", "strip", "rules", "areas"] = "plain"
    remark: str = ""  # follows the title
    note: str = ""  # follows the table
    folded: bool = False  # only its title shows at first
    label: str = ""  # such as 'Table 3'

    @property
    def caption(self) -> str:
        return _caption(self.label, self.title)

    @property
    def is_wide(self) -> bool:
        return len(self.head) > MOST_ROOMY_COLUMNS


@dataclass
class Figure(Block):
    kind = "figure"
    chart: Chart
    limits: Limits = field(default_factory=list)
    label: str = ""

    @property
    def title(self) -> str:
        return self.chart.title

    @property
    def caption(self) -> str:
        return _caption(self.label, self.title)


def _caption(label: str, title: str) -> str:
    return ". ".join(filter(None, (label, title)))


@dataclass
class FindingBlock(Block):
    """All that is said about the open findings of one rule."""

    kind = "finding"
    anchor: str
    status: str
    blocks: list[Block]

    def inner(self) -> list[Block]:
        return self.blocks


@dataclass(frozen=True)
class Entry:
    title: str
    link: str
    status: str = ""
    label: str = ""


@dataclass
class Contents(Block):
    kind = "contents"
    entries: list[Entry]


@dataclass(frozen=True)
class Highlight:
    """A finding on page one."""

    badge: Span
    spans: Text

    @property
    def status(self) -> str:
        return self.badge.status


@dataclass
class PageOne(Block):
    """The page that stands alone. Its layout is fixed, so its pieces have names."""

    kind = "page_one"
    kicker: str
    title: str
    model: Text
    data: Text
    decision_label: str
    decision_words: str
    decision_note: Text
    verdict: str
    verdict_label: str
    verdict_words: str
    verdict_note: str
    opening: list[Block]
    opinion_label: str
    opinion: str  # Markdown; if empty, room is left to write by hand
    conditions: list[str]  # Markdown
    signers: list[tuple[str, str]]  # a role, and the name if it is known
    cautions: list[Block]
    findings_heading: Heading
    findings: list[Highlight]
    no_findings: str  # stands in their place
    own_findings: list[Highlight]
    waived: list[Highlight]
    pictures: list[Block]
    measures: list[Block]  # from the notes on waivers to the challenger
    small_print: list[list[Block]]  # side by side

    def inner(self) -> list[Block]:
        small_print = [block for column in self.small_print for block in column]
        return [
            *self.opening,
            *self.cautions,
            self.findings_heading,
            *self.pictures,
            *self.measures,
            *small_print,
        ]


PartKind = Literal[
    "page_one",
    "contents",
    "findings",
    "changes",
    "scope",
    "chapter",
    "area",
    "check",
    "not_assessed",
    "appendices",
    "appendix",
]


@dataclass
class Part:
    """A stretch of the report: its own blocks, then the parts within it."""

    kind: PartKind
    anchor: str = ""
    title: str = ""  # in the contents; without one it is not listed
    blocks: list[Block] = field(default_factory=list)
    parts: list[Part] = field(default_factory=list)
    status: str = ""
    label: str = ""  # its number or letter


@dataclass
class Outline:
    title: str
    contents: Contents
    parts: list[Part]

    def blocks(self) -> list[Block]:
        """In reading order. Those inside a finding or page one are reached through it."""
        return [block for part in walk_parts(self.parts) for block in part.blocks]


@dataclass
class Page:
    """A document that is too short for parts."""

    title: str
    blocks: list[Block]

    def __post_init__(self) -> None:
        number(self.blocks)


def walk_parts(parts: list[Part]) -> Iterator[Part]:
    for part in parts:
        yield part
        yield from walk_parts(part.parts)


def walk(blocks: list[Block]) -> Iterator[Block]:
    for block in blocks:
        yield block
        yield from walk(block.inner())


def number(blocks: list[Block]) -> None:
    seen: Counter[str] = Counter()
    for block in walk(blocks):
        seen[block.kind] += 1
        block.number = seen[block.kind]


def heading(level: int, *pieces: str | Span) -> Heading:
    return Heading(level, text(*pieces))


def paragraph(*pieces: str | Span) -> Paragraph:
    return Paragraph(text(*pieces))


def lead(*pieces: str | Span) -> Paragraph:
    return Paragraph(text(*pieces), "lead")


def note(*pieces: str | Span) -> Paragraph:
    return Paragraph(text(*pieces), "note")


def cell(*pieces: str | Span) -> Cell:
    return Cell(text(*pieces))


def number_cell(words: str, order: float | None = None) -> Cell:
    """Without an `order`, it sorts by the first number in its words."""
    number = re.search(r"-?\d[\d,]*(\.\d+)?", words)
    is_date = re.fullmatch(r"\d{4}-\d\d-\d\d", words)
    if order is None and number and not is_date:
        order = float(number[0].replace(",", "")) / (100 if "%" in words else 1)
    return Cell(text(words), "number", order=order)


def titled_part(kind: PartKind, anchor: str, title: str, blocks: list[Block]) -> Part:
    """A part that opens with its title."""
    return Part(kind, anchor, title, [heading(2, title), *blocks])
