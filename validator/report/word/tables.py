"""Native tables, with a heading row that repeats on every page."""

from collections.abc import Sequence
from typing import Any

from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement, parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Pt

from validator.report.outline.blocks import Cell
from validator.report.outline.spans import LINE_BREAK, Span, quiet, words_of
from validator.report.word.runs import add_spans
from validator.report.word.template import TABLE_TEXT, text_width

LETTER = Pt(4.5)  # about, in the tables' type
PADDING = Pt(11)
LONGEST_WORD = 24
PALE_GREY = "F1F3F5"
SHORT = 8  # rows of a table that is kept on one page
_BORDERS = (
    f"<w:tblBorders {nsdecls('w')}>"
    '<w:bottom w:val="single" w:sz="4" w:color="D5D9DE"/>'
    '<w:insideH w:val="single" w:sz="4" w:color="D5D9DE"/></w:tblBorders>'
)
_MARGINS = (
    f'<w:tblCellMar {nsdecls("w")}><w:left w:w="80" w:type="dxa"/>'
    '<w:right w:w="80" w:type="dxa"/></w:tblCellMar>'
)


def add_table(document: Any, head: Sequence[Cell], rows: Sequence[Sequence[Cell]]) -> Any:
    lines = [head, *rows] if head else list(rows)
    widths = _widths(head, rows, text_width(document))
    table = document.add_table(0, len(widths))
    table.autofit = False
    layout = table._tbl.tblPr.find(qn("w:tblLayout"))
    layout.addprevious(parse_xml(_BORDERS))
    layout.addnext(parse_xml(_MARGINS))
    for column, width in zip(table.columns, widths, strict=True):
        column.width = width
    style = document.styles[TABLE_TEXT].style_id
    for place, cells in enumerate(lines):
        row = table.add_row()
        is_head = bool(head) and place == 0
        properties = row._tr.get_or_add_trPr()
        properties.append(OxmlElement("w:cantSplit"))
        if is_head:
            properties.append(OxmlElement("w:tblHeader"))
        stays_with_next = is_head or place < len(lines) - 1 < SHORT
        targets = iter(row.cells)
        for cell in cells:
            target, *merged = (next(targets) for _ in range(cell.width))
            target = target.merge(merged[-1]) if merged else target
            _fill(target, cell, style, is_head, stays_with_next)
    document.add_paragraph(style=TABLE_TEXT)  # or two tables in a row would become one
    return table


def set_widths(table: Any, widths: list[int]) -> None:
    """Word goes by the cells' widths, and LibreOffice by the columns'."""
    for column, width in zip(table.columns, widths, strict=True):
        column.width = width
        for cell in column.cells:
            cell.width = width


def shade(cell: Any, colour: str) -> None:
    fill = {qn("w:val"): "clear", qn("w:color"): "auto", qn("w:fill"): colour}
    cell._tc.get_or_add_tcPr().append(OxmlElement("w:shd", fill))


def _fill(target: Any, cell: Cell, style: str, is_head: bool, stays_with_next: bool) -> None:
    paragraph = target.paragraphs[0]
    paragraph._p.style = style  # by name, it would be looked up anew for every cell
    if stays_with_next:
        paragraph.paragraph_format.keep_with_next = True
    if cell.style == "number":
        paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    if is_head:
        shade(target, PALE_GREY)
    add_spans(paragraph, [Span(cell.text, "bold")] if is_head else cell.spans)
    if cell.footnote:
        add_spans(paragraph, [LINE_BREAK, quiet(words_of(cell.footnote))])


def _widths(head: Sequence[Cell], rows: Sequence[Sequence[Cell]], room: int) -> list[int]:
    """Each column gets room for its longest word. What is left goes to those with most text."""
    count = sum(cell.width for cell in head or rows[0])
    least, wanted = [1] * count, [1] * count
    for cells in [head, *rows]:
        for place, cell in enumerate(cells if len(cells) == count else []):
            whole = max(len(cell.text), len(words_of(cell.footnote)))
            is_unbroken = any(span.style == "badge" for span in cell.spans[:1]) and whole < 16
            words = [cell.text] if is_unbroken else cell.text.split()
            least[place] = max(least[place], min(LONGEST_WORD, max(map(len, words), default=0)))
            wanted[place] = max(wanted[place], least[place], 0 if cells is head else min(whole, 90))
    floors = [letters * LETTER + PADDING for letters in least]
    spare = room - sum(floors)
    if spare <= 0:
        return [round(floor * room / sum(floors)) for floor in floors]
    claims = [more - letters + 1 for more, letters in zip(wanted, least, strict=True)]
    return [
        round(floor + spare * claim / sum(claims))
        for floor, claim in zip(floors, claims, strict=True)
    ]
