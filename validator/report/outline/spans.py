"""Running text: pieces of plain text, each with one style. Writers escape them."""

from dataclasses import dataclass
from typing import Literal

STATUS_WORDS = {
    "pass": "✓ Pass",
    "note": "i Note",
    "warn": "▲ Warning",
    "fail": "✕ Fail",
    "not_assessed": "○ Not assessed",
    "inconclusive": "○ Inconclusive",
    "waived": "◆ Waived",
    "incomplete": "○ Incomplete",
    "error": "○ Crashed",
    "measured": "· No rule",
    "overdue": "! Overdue",
}

GRAVEST_FIRST = (
    *("overdue", "fail", "error", "incomplete", "warn", "waived"),
    *("inconclusive", "note", "pass", "not_assessed", "measured"),
)

# quiet: of less weight. badge: a status in words. break: the end of a line.
Style = Literal["plain", "bold", "italic", "code", "quiet", "badge", "break"]


@dataclass(frozen=True)
class Span:
    text: str
    style: Style = "plain"
    status: str = ""  # gives a badge its colour
    anchor: str = ""  # the name by which links lead here
    link: str = ""  # the anchor to which it leads
    with_page: bool = False  # on paper, the page of that anchor follows
    file: str = ""  # the relative path to which it leads
    is_users: bool = False  # their own words, which nothing may change


Text = list[Span]
LINE_BREAK = Span("\n", "break")


def text(*pieces: str | Span) -> Text:
    """Strings become plain spans, and empty ones are dropped."""
    return [Span(piece) if isinstance(piece, str) else piece for piece in pieces if piece]


def words_of(spans: Text) -> str:
    return "".join(span.text for span in spans)


def said(words: str, style: Style = "plain") -> Span:
    return Span(words, style, is_users=True)


def bold(words: str) -> Span:
    return Span(words, "bold")


def italic(words: str) -> Span:
    return Span(words, "italic")


def code(words: str) -> Span:
    return Span(words, "code")


def quiet(words: str) -> Span:
    return Span(words, "quiet")


def badge(status: str) -> Span:
    return Span(STATUS_WORDS[status], "badge", status=status)


def status_mark(status: str) -> str:
    return STATUS_WORDS[status][0]


def status_name(status: str) -> str:
    return STATUS_WORDS[status][2:]


def shorten(words: str, most: int, ending: str = "...") -> str:
    """Cuts between words. Text that is only a little too long stays whole."""
    if len(words) <= most + 5:
        return words
    kept = words[: most - len(ending)]
    return kept.rsplit(" ", 1)[0] + ending


def shorten_name(name: str, most: int) -> str:
    """Cuts anywhere, since a name may be one long word."""
    return name if len(name) <= most else name[: most - 1] + "…"
