"""Users' Markdown. It holds no HTML, and no image but those that were read from local files."""

import re
from collections.abc import Mapping
from functools import cache
from itertools import pairwise
from typing import Literal

from markdown_it import MarkdownIt
from markdown_it.rules_block.table import escapedSplit
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup

TOP_LEVEL = 4  # of its headings, which stand below the report's own
_TIMES = re.compile(r"(?<=[\w)%])\*(?=[\w(])")


@cache
def _parser() -> MarkdownIt:
    """A line such as `[Source]: Moody's` would define a link, and not be shown."""
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    parser.inline.ruler.before("emphasis", "times", _times_sign)
    return parser.disable("reference")


def _times_sign(state: StateInline, silent: bool) -> bool:
    """The stars of PD*LGD*EAD are no emphasis."""
    if not _TIMES.match(state.src, state.pos):
        return False
    state.pending += "" if silent else "*"
    state.pos += 1
    return True


def overfull_row(text: str) -> str | None:
    """The first row of a table whose last cells Markdown would drop."""
    lines = re.split(r"\r\n?|\n", text)
    for token in _parser().parse(text):
        if token.type == "table_open" and token.map:
            rows = lines[slice(*token.map)]
            widths = [len(escapedSplit(row.strip("> \t").strip("| "))) for row in rows]
            for row, width in zip(rows, widths, strict=True):
                if width > widths[1]:
                    return row
    return None


def _as_meant(text: str) -> str:
    """'> 20%' opens no quotation, and one line that begins '2027. ' no list."""
    text = re.sub(r"(?m)^>(?= ?=? ?[\d.$€£])", r"\\>", text)
    return text if "\n" in text.strip() else re.sub(r"^(\s*\d+)([.)] )", r"\1\\\2", text)


def image_addresses(text: str) -> list[str]:
    pieces = (piece for token in _parser().parse(text) for piece in token.children or [])
    return list(dict.fromkeys(str(one.attrs["src"]) for one in pieces if one.type == "image"))


def exhibits(text: str) -> list[tuple[Literal["table", "figure"], int, str]]:
    """Its tables, and the images that stand alone, each with its first line and its title."""
    found: list[tuple[Literal["table", "figure"], int, str]] = []
    for token, following in pairwise(_parser().parse(_as_meant(text))):
        if token.level or not token.map:  # it is within a list or a quotation, or opens nothing
            continue
        pieces = following.children or []
        if token.type == "table_open":
            found.append(("table", token.map[0], ""))
        elif token.type == "paragraph_open" and [one.type for one in pieces] == ["image"]:
            found.append(("figure", token.map[0], pieces[0].content))
    return found


def _with_captions(tokens: list[Token], captions: Mapping[int, str]) -> list[Token]:
    captioned = []
    for token in tokens:
        if token.level == 0 and token.map and token.map[0] in captions:
            words = Token("text", "", 0, content=captions[token.map[0]])
            captioned += [
                Token("paragraph_open", "p", 1, attrs={"class": "caption"}, block=True),
                Token("inline", "", 0, children=[words]),
                Token("paragraph_close", "p", -1, block=True),
            ]
        captioned.append(token)
    return captioned


def tokens_of(
    text: str, images: Mapping[str, str], captions: Mapping[int, str] | None = None
) -> list[Token]:
    """An image that is not among those given becomes its description."""
    tokens = _parser().parse(_as_meant(text))
    levels = [int(token.tag[1]) for token in tokens if token.type == "heading_open"]
    for token in tokens:
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(6, int(token.tag[1]) - min(levels) + TOP_LEVEL)}"
        if token.type == "ordered_list_open" and "start" in token.attrs:  # for WeasyPrint
            token.attrs["style"] = f"counter-reset: list-item {int(token.attrs['start']) - 1}"
        for piece in token.children or []:
            if piece.type == "image" and piece.attrs["src"] in images:
                piece.attrs["src"] = images[str(piece.attrs["src"])]
            elif piece.type == "image":
                piece.type = "text"
    return _with_captions(tokens, captions or {})


def to_html(
    text: str, images: Mapping[str, str] | None = None, captions: Mapping[int, str] | None = None
) -> Markup:
    parser = _parser()
    tokens = tokens_of(text, images or {}, captions)
    return Markup(parser.renderer.render(tokens, parser.options, {}))
