"""Users' Markdown. It holds no HTML, and no image but those that were read from local files."""

from collections.abc import Mapping
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

TOP_LEVEL = 4  # of its headings, which stand below the report's own


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])


def image_addresses(text: str) -> list[str]:
    pieces = (piece for token in _parser().parse(text) for piece in token.children or [])
    return list(dict.fromkeys(str(one.attrs["src"]) for one in pieces if one.type == "image"))


def tokens_of(text: str, images: Mapping[str, str]) -> list[Token]:
    """An image that is not among those given becomes its description."""
    tokens = _parser().parse(text)
    levels = [int(token.tag[1]) for token in tokens if token.type == "heading_open"]
    for token in tokens:
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(6, int(token.tag[1]) - min(levels) + TOP_LEVEL)}"
        for piece in token.children or []:
            if piece.type == "image" and piece.attrs["src"] in images:
                piece.attrs["src"] = images[str(piece.attrs["src"])]
            elif piece.type == "image":
                piece.type = "text"
    return tokens


def to_html(text: str, images: Mapping[str, str] | None = None) -> Markup:
    parser = _parser()
    return Markup(parser.renderer.render(tokens_of(text, images or {}), parser.options, {}))
