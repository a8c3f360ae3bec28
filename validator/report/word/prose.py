"""Users' Markdown as Word's own paragraphs, lists, tables and pictures."""

from collections.abc import Mapping
from typing import Any

from docx.opc.constants import RELATIONSHIP_TYPE
from docx.shared import Mm
from markdown_it.tree import SyntaxTreeNode

from validator.report.markdown import TOP_LEVEL, tokens_of
from validator.report.outline.blocks import Cell
from validator.report.outline.spans import code, text
from validator.report.word.runs import add_picture, add_spans, legal, link
from validator.report.word.tables import add_table
from validator.report.word.template import text_width

INDENT = Mm(6)
_LOOKS = {"strong": "bold", "em": "italic", "s": "strike"}


def add_prose(
    document: Any,
    markdown: str,
    images: Mapping[str, str],
    marker: str = "",
    captions: Mapping[int, str] | None = None,
) -> None:
    """With a `marker`, it is one item of a list."""
    nodes = SyntaxTreeNode(tokens_of(markdown, images, captions)).children
    _add_blocks(document, nodes, int(bool(marker)), marker)


def add_item(document: Any, depth: int, marker: str, style: str | None = None) -> Any:
    """Its marker is text, since a bank's template need not define any list."""
    paragraph = document.add_paragraph(style=style)
    if depth:
        paragraph.paragraph_format.left_indent = depth * INDENT
    if marker:
        paragraph.paragraph_format.first_line_indent = -INDENT
        paragraph.add_run(f"{marker}\t")
    return paragraph


def _add_blocks(
    document: Any,
    nodes: list[SyntaxTreeNode],
    depth: int,
    marker: str = "",
    style: str | None = None,
) -> None:
    for node in nodes:
        match node.type:
            case "heading":
                level = min(4, int(node.tag[1]) - TOP_LEVEL + 3)
                heading = document.add_paragraph(style=f"Heading {level}")
                _add_inline(heading, node, text_width(document))
            case "paragraph" if node.attrs.get("class") == "caption":
                _add_inline(document.add_paragraph(style="Caption"), node, text_width(document))
            case "paragraph":
                room = text_width(document) - depth * INDENT
                _add_inline(add_item(document, depth, marker, style), node, room)
            case "bullet_list" | "ordered_list":
                for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
                    own = "•" if node.type == "bullet_list" else f"{number}."
                    _add_blocks(document, item.children, depth + 1, own, style)
            case "blockquote":
                _add_blocks(document, node.children, depth + 1, marker, "Quote")
            case "fence" | "code_block":
                for line in node.content.splitlines():
                    add_spans(add_item(document, depth + 1, ""), [code(line)])
            case "table":
                _add_table(document, node)
        marker = ""


def _add_table(document: Any, node: SyntaxTreeNode) -> None:
    """It is laid out by its plain words, and then given their emphasis and pictures."""
    lines = [line.children for section in node.children for line in section.children]
    head, *rows = ([_plain_cell(cell) for cell in line] for line in lines)
    table = add_table(document, head, rows)
    for row, line in zip(table.rows[1:], lines[1:], strict=True):
        for target, cell in zip(row.cells, line, strict=True):
            _add_inline(target.paragraphs[0].clear(), cell, target.width)


def _plain_cell(node: SyntaxTreeNode) -> Cell:
    words = "".join(part.content for part in node.walk() if part.type in ("text", "code_inline"))
    is_right = "right" in str(node.attrs.get("style", ""))
    return Cell(text(words), "number" if is_right else "text")


def _add_inline(
    paragraph: Any, node: SyntaxTreeNode, room: int, looks: tuple[str, ...] = (), address: str = ""
) -> None:
    for part in node.children:
        if part.type == "image":
            add_picture(paragraph, str(part.attrs["src"]), room, part.content)
        elif part.type in ("text", "code_inline", "softbreak", "hardbreak"):
            words = {"softbreak": " ", "hardbreak": "\n"}.get(part.type, part.content)
            run = paragraph.add_run(legal(words))
            for look in looks:
                setattr(run.font, look, True)
            if part.type == "code_inline":
                run.font.name = "Courier New"
            if address.startswith(("http://", "https://", "mailto:")):
                relation = paragraph.part.relate_to(address, RELATIONSHIP_TYPE.HYPERLINK, True)
                link(run, "r:id", relation)
        else:
            own = (*looks, _LOOKS[part.type]) if part.type in _LOOKS else looks
            _add_inline(paragraph, part, room, own, str(part.attrs.get("href", address)))
