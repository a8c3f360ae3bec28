"""The body of the report: each area with its checks, and the checks that could not be run."""

from validator.report.digest import Area, Digest, Section
from validator.report.drawing import limits_for
from validator.report.outline import anchors
from validator.report.outline.blocks import (
    Block,
    Figure,
    Heading,
    Medium,
    Paragraph,
    Part,
    heading,
    lead,
    note,
    paragraph,
    titled_part,
)
from validator.report.outline.spans import STATUS_WORDS, Span, badge, bold, text
from validator.report.outline.tables import shown_charts, table_blocks

_FILTERED_AS = {"error": "not_assessed", "inconclusive": "not_assessed", "incomplete": "warn"}


def area_part(area: Area, digest: Digest, medium: Medium) -> Part:
    return Part(
        "area",
        anchors.of_area(area.name),
        area.title,
        blocks=[heading(2, area.title), *([] if area.is_advice else [_conclusion(area, digest)])],
        parts=[_check(section, area, digest, medium) for section in area.sections],
        status=area.status,
    )


def not_assessed(digest: Digest) -> Part:
    blocks: list[Block] = [lead("These checks could not be run, and none counts as passed.")]
    for reason, skipped in digest.not_applicable.items():
        line = []
        for section in skipped:
            line.append(Span(section.check.title, "bold", anchor=anchors.of_check(section.name)))
            line.append(bold("." if section is skipped[-1] else "; "))
        blocks.append(Paragraph(text(*line, f" {reason}"), status="not_assessed"))
    return titled_part("not_assessed", anchors.NOT_ASSESSED, "Checks not assessed", blocks)


def _conclusion(area: Area, digest: Digest) -> Paragraph:
    line = text(badge(area.status), f" {area.tally}")
    for issue in (part for leading in digest.issues for part in leading.with_symptoms):
        if issue.rule.id in area.rules:
            anchor = anchors.of_finding(issue.number)
            title = Span(issue.title, "bold", link=anchor)
            line += text(" ", title, Span(f" (finding {issue.number}).", link=anchor))
    return Paragraph(line, "conclusion", area.status)


def _check(section: Section, area: Area, digest: Digest, medium: Medium) -> Part:
    check = section.check
    blocks: list[Block] = []
    if check.title != area.title:
        blocks.append(_heading(section))
    if check.status == "measured":
        blocks += _words(section)
        blocks += _evidence(section, digest, medium)
    else:
        crash = f"The check crashed, so nothing here counts as passed: {check.reason}"
        blocks.append(paragraph(crash))
    status = _FILTERED_AS.get(section.status, section.status)
    return Part("check", anchors.of_check(section.name), blocks=blocks, status=status)


def _heading(section: Section) -> Heading:
    title = section.check.title
    line = text(f"{title} ", badge(section.status))
    if section.status in ("pass", "note") and section.gaps:
        line.append(Span("in part not assessed", "badge"))
    return Heading(3, line, bookmark=title)


def _words(section: Section) -> list[Paragraph]:
    check = section.check
    label = bold(f"{STATUS_WORDS['not_assessed']}:")
    paragraphs = [lead(check.summary)]
    paragraphs += [note(label, f" {gap}") for gap in section.gaps]
    if remarks := [*check.notes, *map(str, check.untested)]:
        paragraphs.append(note(" ".join(remarks)))
    return paragraphs


def _evidence(section: Section, digest: Digest, medium: Medium) -> list[Block]:
    """Tables that are kept off paper are for reference, and so follow the charts."""
    tables = section.check.tables.values()
    main = [table for table in tables if table.printed_rows]
    for_reference = [table for table in tables if not table.printed_rows]
    blocks = table_blocks(main, medium, digest.run.labels)
    for chart in shown_charts(section.check.charts, medium):
        blocks.append(Figure(chart, limits_for(chart, section.name, digest.judged.pack)))
    return blocks + table_blocks(for_reference, medium, digest.run.labels)
