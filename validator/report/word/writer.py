"""One layout for each kind of block."""

import datetime
import io
import re
from pathlib import Path
from typing import Any

from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Mm, Pt, RGBColor

from validator import images
from validator.config import ReportSettings
from validator.errors import brief
from validator.report.charts.painter import Painter
from validator.report.outline import blocks
from validator.report.outline.blocks import Block, Cell, Outline, cell
from validator.report.outline.spans import LINE_BREAK, Span, bold, quiet, text
from validator.report.word import runs
from validator.report.word.prose import add_item, add_prose
from validator.report.word.tables import PALE_GREY, add_table, set_widths, shade
from validator.report.word.template import NOTE, open_template, text_width

SHADES = {"pass": "E9F4ED", "warn": "FDF4DE", "fail": "FBEAEA"}
# Of the settings in a document, those that must come after updateFields.
_LATER_SETTINGS = ("hdrShapeDefaults", "footnotePr", "endnotePr", "compat", "docVars", "rsids")


def to_word(outline: Outline, look: ReportSettings, painter: Painter) -> bytes:
    writer = _Writer(look, painter)
    for part in blocks.walk_parts(outline.parts):
        before = len(writer.document.paragraphs) if part.anchor else 0
        writer.add(part.blocks)
        if part.anchor and part.blocks:
            first = writer.document.paragraphs[before]
            runs.bookmark(first, part.anchor)
            if part.kind == "contents":
                first.style = NOTE  # so that the contents do not list themselves
                first.runs[0].font.size = Pt(15)
                first.runs[0].bold = True
                first.paragraph_format.page_break_before = True
    document = writer.document
    document.core_properties.title = runs.legal(outline.title)[:255]
    document.core_properties.author = document.core_properties.comments = ""
    document.core_properties.created = datetime.datetime.now(datetime.UTC)
    _update_fields_on_opening(document)
    buffer = io.BytesIO()
    document.save(buffer)
    return buffer.getvalue()


def _update_fields_on_opening(document: Any) -> None:
    """Only the reader's program knows on which page a heading falls."""
    settings = document.settings.element
    later = [child for child in settings if child.tag in {qn(f"w:{n}") for n in _LATER_SETTINGS}]
    if later and settings.find(qn("w:updateFields")) is None:
        later[0].addprevious(OxmlElement("w:updateFields", {qn("w:val"): "true"}))


class _Writer:
    """Each private method lays out the kind of block of its name."""

    def __init__(self, look: ReportSettings, painter: Painter) -> None:
        self.document = open_template(look)
        self.look = look
        self.painter = painter
        self.width = text_width(self.document)

    def add(self, some: list[Block]) -> None:
        for block in some:
            getattr(self, f"_{block.kind}")(block)

    def write(self, spans: list[Span], style: str | None = None) -> Any:
        paragraph = self.document.add_paragraph(style=style)
        runs.add_spans(paragraph, spans)
        return paragraph

    def caption(self, label: str, title: str, remark: str) -> None:
        paragraph = self.document.add_paragraph(style="Caption")
        if numbered := re.fullmatch(r"(\w+) (\d+)", label):
            paragraph.add_run(f"{numbered[1]} ")
            # It is reset to our number, so that a template's own captions cannot move it.
            runs.add_field(paragraph, f"SEQ {numbered[1]} \\r {numbered[2]}", numbered[2])
            paragraph.add_run(". ")
        runs.add_spans(paragraph, text(title))
        if remark:
            paragraph.add_run(runs.legal(f" {remark}")).bold = False

    def _heading(self, block: blocks.Heading) -> None:
        label = f"{block.label}  " if block.label else ""
        self.write(text(label, *block.spans), f"Heading {block.level - 1}")

    def _paragraph(self, block: blocks.Paragraph) -> None:
        self.write(block.spans, NOTE if block.style in ("note", "kicker") else None)

    def _caution(self, block: blocks.Caution) -> None:
        for line in block.lines:
            for run in self.write(line).runs:
                run.bold = True

    def _items(self, block: blocks.Items) -> None:
        for number, line in enumerate(block.lines, 1):
            marker, style = (f"{number}.", NOTE) if block.style == "sources" else ("•", None)
            runs.add_spans(add_item(self.document, 1, marker, style), line)

    def _prose(self, block: blocks.Prose) -> None:
        if block.label:
            self.write([bold(block.label)], NOTE).paragraph_format.keep_with_next = True
        add_prose(self.document, block.markdown, block.images, captions=block.captions_by_line)

    def _facts(self, block: blocks.Facts) -> None:
        add_table(self.document, [], [[cell(bold(name)), Cell(fact)] for name, fact in block.rows])

    def _table(self, block: blocks.Table) -> None:
        if block.title:
            self.caption(block.label, block.title, block.remark)
        add_table(self.document, block.head, [row.cells for row in block.rows])
        if block.note:
            self.write(text(block.note), NOTE)

    def _figure(self, block: blocks.Figure) -> None:
        if block.title:
            self.caption(block.label, block.title, block.chart.caption)
        try:
            pictures = self.painter.pictures(block.chart, block.limits, as_png=True)
        except Exception as error:  # one chart must not cost the report
            self.write(text(f"This chart could not be drawn ({brief(error)})."), NOTE)
            return
        for picture in pictures:
            runs.add_picture(self.document.add_paragraph(), picture, self.width, block.title)

    def _finding(self, block: blocks.FindingBlock) -> None:
        self.add(block.blocks[:1])
        runs.bookmark(self.document.paragraphs[-1], block.anchor)
        self.add(block.blocks[1:])

    def _contents(self, block: blocks.Contents) -> None:
        """The field holds the entries already. Their pages come when it is updated."""
        for entry in block.entries:
            paragraph = self.document.add_paragraph(style="toc 1")
            if entry is block.entries[0]:
                runs.open_field(paragraph, r'TOC \o "1-1" \h \z')
            title = f"{entry.label}  {entry.title}".strip()
            runs.add_spans(paragraph, [Span(title, link=entry.link)])
        runs.field_mark(paragraph, "end")

    def _page_one(self, page: blocks.PageOne) -> None:
        top = self.write(text(page.kicker), NOTE)
        if self.look.logo:
            logo = images.embedded(Path(self.look.logo), "report.logo")
            runs.add_picture(top.insert_paragraph_before(), logo, Mm(35), "Logo")
        self.write(text(page.title), "Title")
        self.write(page.model)
        self.write(page.data)
        self._boxes(page)
        self.add(page.opening)
        self._sign_off(page)
        self.add([*page.cautions, page.findings_heading])
        if not page.findings:
            self.write(text(page.no_findings))
        if lines := [*page.own_findings, *page.findings, *page.waived]:
            add_table(self.document, [], [[cell(line.badge), Cell(line.spans)] for line in lines])
        self.add([*page.pictures, *page.measures])
        for block in (block for column in page.small_print for block in column):
            if isinstance(block, blocks.Paragraph):
                self.write(block.spans, NOTE)
            else:
                self.add([block])

    def _boxes(self, page: blocks.PageOne) -> None:
        decision = _box(page.decision_label, bold(page.decision_words), page.decision_note)
        outcome = Span(page.verdict_words, "badge", page.verdict)
        verdict = _box(page.verdict_label, outcome, text(page.verdict_note))
        table = add_table(self.document, [], [[decision, verdict]])
        set_widths(table, [self.width // 2] * 2)

        left, right = table.rows[0].cells
        shade(left, PALE_GREY)
        shade(right, SHADES.get(page.verdict, PALE_GREY))
        _outcome_font(left).size = _outcome_font(right).size = Pt(15)
        _outcome_font(left).color.rgb = RGBColor.from_string(self.look.colour[1:])

    def _sign_off(self, page: blocks.PageOne) -> None:
        self.write(text(page.opinion_label), "Heading 3")
        add_prose(self.document, page.opinion, {})
        if page.conditions:
            self.write([bold("Conditions")]).paragraph_format.keep_with_next = True
        for number, condition in enumerate(page.conditions, 1):
            add_prose(self.document, condition, {}, f"{number}.")
        lines = [
            [cell(quiet(f"{role}: "), name), cell(quiet("Signature")), cell(quiet("Date"))]
            for role, name in page.signers
        ]
        table = add_table(self.document, [], lines)
        set_widths(table, [round(self.width * part) for part in (0.45, 0.35, 0.2)])
        for row in table.rows:
            row.height = Mm(9)


def _box(label: str, outcome: Span, note: list[Span]) -> Cell:
    return cell(quiet(label), LINE_BREAK, outcome, LINE_BREAK, *note)


def _outcome_font(box: Any) -> Any:
    """The outcome follows the label and a line break."""
    return box.paragraphs[0].runs[2].font
