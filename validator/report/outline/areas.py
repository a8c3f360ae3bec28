"""The body of the report: each area with its checks, and the checks that could not be run."""

from validator.formats import listing
from validator.policy.rules import Pack
from validator.report.digest import Digest, with_symptoms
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
from validator.report.outline.tables import Marks, shown_charts, table_blocks
from validator.report.sections import Area, Section
from validator.results import Chart, Limits, Table

_FILTERED_AS = {"error": "not_assessed", "inconclusive": "not_assessed", "incomplete": "warn"}


def area_part(area: Area, digest: Digest, medium: Medium) -> Part | None:
    sections = [section for section in area.sections if not section.is_set_aside]
    if not sections:
        return None
    blocks: list[Block] = [heading(2, area.title)]
    if area.is_judged:
        blocks.append(_conclusion(area, digest))
    parts = [_check(section, area.title, digest, medium) for section in sections]
    status = area.status if area.is_judged else ""
    return Part("area", anchors.of_area(area.name), area.title, blocks, parts, status)


def quiet_explainers(digest: Digest, medium: Medium) -> Part | None:
    sections = [section for section in digest.sections.values() if section.is_set_aside]
    if not sections:
        return None
    title = "Appendix: how the model works"
    opening = lead("These checks explain the model, and raised no warning or failure.")
    part = titled_part("appendix", "explainers", title, [opening])
    part.parts = [_check(section, title, digest, medium) for section in sections]
    return part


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
    for issue in with_symptoms(digest.issues):
        if issue.rule.id in area.rules:
            anchor = anchors.of_finding(issue.number)
            title = Span(issue.title, "bold", link=anchor)
            line += text(" ", title, Span(f" (finding {issue.number}).", link=anchor))
    if aside := [section for section in area.sections if section.is_set_aside]:
        titles = listing((section.check.title for section in aside), len(aside))
        line += text(" In the appendix: ", Span(f"{titles}.", link=anchors.of_check(aside[0].name)))
    return Paragraph(line, "conclusion", area.status)


def _check(section: Section, above: str, digest: Digest, medium: Medium) -> Part:
    check = section.check
    blocks: list[Block] = []
    if check.title != above:
        blocks.append(_heading(section))
    if check.status == "measured":
        blocks += check_words(section)
        blocks += _evidence(section, digest, medium)
    else:
        crash = f"The check crashed, so nothing here counts as passed: {check.reason}"
        blocks.append(paragraph(crash))
    status = _FILTERED_AS.get(section.status, section.status)
    return Part("check", anchors.of_check(section.name), blocks=blocks, status=status)


def _heading(section: Section) -> Heading:
    title = section.check.title
    line = text(f"{title} ", badge(section.status))
    if section.passed_in_part:
        line += text(" ", Span("in part not assessed", "badge"))
    return Heading(3, line, bookmark=title)


def check_words(section: Section) -> list[Paragraph]:
    check = section.check
    label = bold(f"{STATUS_WORDS['not_assessed']}:")
    paragraphs = [lead(check.summary)]
    paragraphs += [note(label, f" {gap}") for gap in section.gaps]
    if remarks := [*check.notes, *map(str, check.untested)]:
        paragraphs.append(note(" ".join(remarks)))
    return paragraphs


def _evidence(section: Section, digest: Digest, medium: Medium) -> list[Block]:
    """Tables that are kept off paper are for reference, and so follow the charts."""
    marks = _marks(section, digest)
    raising = {name for name, _ in marks}
    main: list[Table] = []
    for_reference: list[Table] = []
    for table in section.check.tables.values():
        has_finding = any(column.name in raising for column in table.columns)
        (main if table.printed_rows or has_finding else for_reference).append(table)
    blocks = table_blocks(main, medium, digest.run.labels, marks)
    for chart in shown_charts(section.check.charts, medium, raising):
        blocks.append(Figure(chart, _limits_for(chart, section.name, digest.judged.pack)))
    return blocks + table_blocks(for_reference, medium, digest.run.labels)


def _marks(section: Section, digest: Digest) -> Marks:
    marks: Marks = {}
    for issue in with_symptoms(digest.issues):
        for finding in issue.findings:
            if finding.check == section.name:
                place = (finding.column, finding.subject)
                marks.setdefault(place, []).append((finding, issue.number))
    return marks


def _limits_for(chart: Chart, check: str, pack: Pack) -> Limits:
    """The thresholds that the rules set on the chart's own metric, for every subject."""
    found = set()
    for rule in pack.rules:
        if rule.metric != f"{check}.{chart.limits_of}" or rule.where:
            continue
        for name, conditions in (("Warning", rule.warn), ("Fail", rule.fail)):
            if conditions and conditions[0].is_on_the_value:
                sides = (conditions[0].above, conditions[0].below)
                found |= {(name, limit) for limit in sides if limit is not None}
    return sorted(found)
