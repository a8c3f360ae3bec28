"""The document that the report is written into: the bank's own, or a plain one."""

import io
import zipfile
from pathlib import Path
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Inches, Mm, Pt, RGBColor

from validator import limits
from validator.config import ReportSettings
from validator.errors import InputError, brief
from validator.report.word.runs import GREY, add_field

PAPERS = {"A4": (Mm(210), Mm(297)), "Letter": (Inches(8.5), Inches(11))}
TABLE_TEXT = "Report Table"
NOTE = "Report Note"
# Each style that the report uses: its size, and whether it is bold.
STYLES = {
    "Title": (20, True),
    "Heading 1": (15, True),
    "Heading 2": (12, True),
    "Heading 3": (10.5, True),
    "Heading 4": (10, True),
    "Caption": (9, True),
    "toc 1": (10, False),
    "Quote": (10, False),
    NOTE: (8.5, False),
    TABLE_TEXT: (8, False),
}
_TEMPLATE_TYPE = b"wordprocessingml.template.main+xml"
_DOCUMENT_TYPE = b"wordprocessingml.document.main+xml"


def open_template(look: ReportSettings) -> Any:
    """What the bank's holds already, such as a cover, stays in front."""
    document = _own(Path(look.word_template)) if look.word_template else _plain(look)
    body = document.element.body
    has_content = bool(body.xpath(".//w:t | .//w:drawing | .//w:pict | .//w:tbl"))
    if has_content:
        document.add_page_break()
    else:
        body.clear_content()
    for name, (size, is_bold) in STYLES.items():
        if not look.word_template or name not in document.styles:
            _define(document, name, size, is_bold, look.colour)
    _number_pages(document.sections[-1])
    return document


def _own(path: Path) -> Any:
    try:
        return docx.Document(_as_document(path))
    except Exception as error:  # it may be no archive, or an archive of anything
        raise InputError(
            f"report.word_template: {path} is not a .docx or .dotx file ({brief(error)})."
        ) from None


def _as_document(path: Path) -> io.BytesIO:
    """A .dotx differs from a .docx in one declared type."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(buffer, "w") as copy:
        if sum(member.file_size for member in source.infolist()) > limits.WORD_TEMPLATE_BYTES:
            raise ValueError(f"it holds over {limits.WORD_TEMPLATE_BYTES:,} bytes")
        for name in source.namelist():
            content = source.read(name)
            if name == "[Content_Types].xml":
                content = content.replace(_TEMPLATE_TYPE, _DOCUMENT_TYPE)
            copy.writestr(name, content)
    return buffer


def _plain(look: ReportSettings) -> Any:
    document = docx.Document()
    section = document.sections[0]
    section.page_width, section.page_height = PAPERS[look.paper]
    section.left_margin = section.right_margin = section.top_margin = Mm(17)
    section.bottom_margin = Mm(19)
    section.footer_distance = Mm(9)
    normal = document.styles["Normal"]
    normal.font.name = "Arial"
    normal.font.size = Pt(9.5)
    normal.paragraph_format.space_after = Pt(4)
    normal.paragraph_format.line_spacing = 1.05
    return document


def _number_pages(section: Any) -> None:
    """The text cites pages, so they get numbers unless the template gives them some."""
    if any("PAGE" in part._element.xml for part in (section.header, section.footer)):
        return
    footer = section.footer.paragraphs[-1]
    footer = section.footer.add_paragraph() if footer.runs else footer
    footer.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    footer.add_run("Page ")
    add_field(footer, "PAGE", "1")
    footer.add_run(" of ")
    add_field(footer, "NUMPAGES", "1")


def _define(document: Any, name: str, size: float, is_bold: bool, colour: str) -> None:
    styles = document.styles
    if name in styles:
        style = styles[name]
        for fonts in list(style.element.iter(qn("w:rFonts"))):  # they would overrule the body's
            fonts.getparent().remove(fonts)
    else:
        is_words_own = name not in (NOTE, TABLE_TEXT)
        style = styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH, builtin=is_words_own)
        style.base_style = styles.default(WD_STYLE_TYPE.PARAGRAPH)
    style.font.size = Pt(size)
    style.font.bold = is_bold
    layout = style.paragraph_format
    if is_bold:
        style.font.color.rgb = RGBColor.from_string(colour.lstrip("#"))
        layout.keep_with_next = True
        layout.space_before = Pt(size * 0.8)
        layout.space_after = Pt(3)
    if name == NOTE:
        style.font.color.rgb = RGBColor.from_string(GREY)
    if name == TABLE_TEXT:
        style.font.name = "Arial"  # for which the columns' widths are worked out
        layout.space_before = layout.space_after = Pt(1)
    if name.startswith("Heading") and style.element.pPr.find(qn("w:outlineLvl")) is None:
        level = int(name[-1]) - 1  # by which the contents find it
        style.element.pPr.append(parse_xml(f'<w:outlineLvl {nsdecls("w")} w:val="{level}"/>'))


def text_width(document: Any) -> int:
    section = document.sections[-1]
    if None in (section.page_width, section.left_margin, section.right_margin):
        return Mm(160)
    return section.page_width - section.left_margin - section.right_margin
