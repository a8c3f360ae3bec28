"""Users' Markdown. It holds no HTML, and no image but those that were read from local files."""

import re
from collections.abc import Mapping
from functools import cache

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


def tokens_of(text: str, images: Mapping[str, str]) -> list[Token]:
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
    return tokens


def to_html(text: str, images: Mapping[str, str] | None = None) -> Markup:
    parser = _parser()
    return Markup(parser.renderer.render(tokens_of(text, images or {}), parser.options, {}))
