"""What stands within a paragraph: text, links, bookmarks, fields and pictures."""

import io
import re
import zlib
from typing import Any

from docx.image.exceptions import UnrecognizedImageError
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.opc.part import Part
from docx.oxml import OxmlElement, parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import RGBColor
from PIL import Image

from validator import images
from validator.report.outline.spans import Span, Text

COLOURS = {
    "pass": "1A6B3C",
    "warn": "8A5A00",
    "fail": "A4262C",
    "overdue": "A4262C",
    "note": "24608F",
    "waived": "5B4A9E",
}
GREY = "59616B"
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_SVG_EXTENSION = (
    '<a:extLst {namespaces}><a:ext uri="{{96DAC541-7B7A-43D3-8B79-37D633B846F1}}">'
    '<asvg:svgBlip xmlns:asvg="http://schemas.microsoft.com/office/drawing/2016/SVG/main" '
    'r:embed="{relation}"/></a:ext></a:extLst>'
)


def legal(words: str) -> str:
    return _NOT_IN_XML.sub(" ", words)


def add_spans(paragraph: Any, spans: Text) -> None:
    for span in spans:
        run = _styled_run(paragraph, span)
        if span.anchor:
            bookmark(paragraph, span.anchor)
        if span.link:
            link(run, "w:anchor", bookmark_name(span.link))
        if span.with_page:
            paragraph.add_run(", page ")
            add_field(paragraph, f"PAGEREF {bookmark_name(span.link)} \\h", "")


def _styled_run(paragraph: Any, span: Span) -> Any:
    words = span.text.replace(" ", "\N{NO-BREAK SPACE}") if span.style == "badge" else span.text
    run = paragraph.add_run(legal(words if span.style == "break" else words.replace("\n", " ")))
    if span.style in ("bold", "badge"):
        run.bold = True
    if span.style == "italic":
        run.italic = True
    if span.style == "code":
        run.font.name = "Courier New"
    if span.style in ("quiet", "badge"):
        run.font.color.rgb = RGBColor.from_string(COLOURS.get(span.status, GREY))
    return run


def link(run: Any, attribute: str, target: str) -> None:
    holder = OxmlElement("w:hyperlink", {qn(attribute): target})
    run.element.addprevious(holder)
    holder.append(run.element)


def bookmark_name(anchor: str) -> str:
    """Word allows 40 letters, digits and underscores."""
    plain = re.sub(r"\W", "_", anchor, flags=re.ASCII)
    return f"{plain[:30]}_{zlib.crc32(anchor.encode()):x}"


def bookmark(paragraph: Any, anchor: str) -> None:
    number = str(zlib.crc32(anchor.encode()) >> 1)
    start = {qn("w:id"): number, qn("w:name"): bookmark_name(anchor)}
    paragraph._p.append(OxmlElement("w:bookmarkStart", start))
    paragraph._p.append(OxmlElement("w:bookmarkEnd", {qn("w:id"): number}))


def field_mark(paragraph: Any, kind: str) -> None:
    paragraph.add_run().element.append(OxmlElement("w:fldChar", {qn("w:fldCharType"): kind}))


def open_field(paragraph: Any, instruction: str) -> None:
    field_mark(paragraph, "begin")
    code = OxmlElement("w:instrText", {qn("xml:space"): "preserve"})
    code.text = f" {instruction} "
    paragraph.add_run().element.append(code)
    field_mark(paragraph, "separate")


def add_field(paragraph: Any, instruction: str, shown: str) -> None:
    """`shown` stands until the reader's program works the field out."""
    open_field(paragraph, instruction)
    paragraph.add_run(shown)
    field_mark(paragraph, "end")


def add_picture(paragraph: Any, uri: str, widest: int, description: str) -> None:
    content, kind = images.content_of(uri)
    raster = _blank_like(content) if kind == images.SVG else content
    run = paragraph.add_run()
    try:
        picture = run.add_picture(io.BytesIO(raster))
    except UnrecognizedImageError:  # a JPEG with neither a JFIF nor an Exif header, as for print
        decoded = Image.open(io.BytesIO(raster)).convert("RGB")
        picture = run.add_picture(io.BytesIO(_as_png(decoded)))
    if picture.width > widest:
        picture.height = round(picture.height * widest / picture.width)
        picture.width = widest
    picture._inline.docPr.set("descr", legal(description))
    if kind == images.SVG:  # Word draws it in place of the blank
        package = paragraph.part.package
        part = Part(package.next_partname("/word/media/drawing%d.svg"), kind, content, package)
        relation = paragraph.part.relate_to(part, RELATIONSHIP_TYPE.IMAGE)
        extension = _SVG_EXTENSION.format(namespaces=nsdecls("a", "r"), relation=relation)
        next(picture._inline.iter(qn("a:blip"))).append(parse_xml(extension))


def _blank_like(svg: bytes) -> bytes:
    """A PNG of the drawing's shape."""
    opening = re.search(rb"<svg[^>]*>", svg)
    tag = opening[0] if opening else b""
    box = re.search(rb"viewBox=.[-\d.]+[ ,]+[-\d.]+[ ,]+(\d+)[\d.]*[ ,]+(\d+)", tag)
    sides = box.groups() if box else re.findall(rb"\s(?:width|height)=.(\d+)", tag)
    width, height = (min(2000, max(1, int(side))) for side in [*sides, 400, 300][:2])
    return _as_png(Image.new("RGBA", (width, height)))


def _as_png(image: Image.Image) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "png")
    return buffer.getvalue()
