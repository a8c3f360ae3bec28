"""Each feature in one place: its values, its chart and its findings."""

from validator import results
from validator.policy.findings import Finding
from validator.report.digest import Digest, Issue, with_symptoms
from validator.report.outline import anchors
from validator.report.outline.areas import area_part, check_words
from validator.report.outline.blocks import (
    Block,
    Cell,
    Figure,
    Heading,
    Medium,
    Paragraph,
    Part,
    Table,
    cell,
    heading,
    note,
)
from validator.report.outline.spans import Span, Text, badge, text
from validator.report.outline.tables import table_blocks
from validator.report.sections import Area, Section

MAIN_DRIVERS = 6

Raised = dict[str, list[tuple[Issue, Finding]]]  # by feature


def features_part(area: Area, digest: Digest, medium: Medium) -> Part | None:
    sections = [one for one in area.sections if any(chart.feature for chart in one.check.charts)]
    if len(area.sections) != 1 or not sections:
        return area_part(area, digest, medium)
    (section,) = sections
    index, bins = section.check.tables.values()
    raised = _raised(digest)
    names = [row["feature"] for row in index.rows]
    has_finding = {name for name, own in raised.items() if any(one.open for _, one in own)}
    on_paper = [name for at, name in enumerate(names) if at < MAIN_DRIVERS or name in has_finding]
    # Those on paper come first, so that their numbers are the same on a screen.
    shown = on_paper if medium == "paper" else list(dict.fromkeys(on_paper + names))
    places = {name: place for place, name in enumerate(names, 1)}

    blocks: list[Block] = [
        heading(2, Span(area.title, anchor=anchors.of_check(section.name))),
        *check_words(section),
    ]
    if left_out := len(names) - len(shown):
        blocks.append(
            note(
                f"The main drivers and those with an open finding are drawn. "
                f"The HTML has the other {left_out}."
            )
        )
    blocks.append(_index(index, digest, medium, raised, {name: places[name] for name in shown}))
    by_feature: dict[str, list[results.Row]] = {}
    for row in bins.rows:
        by_feature.setdefault(row["feature"], []).append(row)
    parts = []
    for name in shown:
        own_bins = bins.model_copy(
            update={"columns": bins.columns[1:], "rows": by_feature.get(name, [])}
        )
        own = _page(name, digest, section, raised.get(name, []))
        own += table_blocks([own_bins], medium)
        status = _status(raised.get(name, []))
        parts.append(Part("check", anchors.of_feature(places[name]), blocks=own, status=status))
    return Part("area", anchors.of_area(area.name), area.title, blocks, parts)


def _status(raised: list[tuple[Issue, Finding]]) -> str:
    findings = sorted((finding for _, finding in raised), key=lambda finding: finding.severity)
    return findings[0].status if findings else "measured"


def _raised(digest: Digest) -> Raised:
    found: Raised = {}
    for issue in with_symptoms(digest.issues):
        for finding in issue.findings:
            for name in dict.fromkeys(finding.features):
                if not found.get(name) or found[name][-1][0] is not issue:
                    found.setdefault(name, []).append((issue, finding))
    return found


def _index(
    index: results.Table, digest: Digest, medium: Medium, raised: Raised, places: dict[str, int]
) -> Table:
    """Each name leads to its feature's page."""
    every = index.model_copy(update={"printed_rows": max(index.printed_rows, len(places))})
    table = next(iter(table_blocks([every], medium, digest.run.labels, whole=medium == "screen")))
    assert isinstance(table, Table)
    table.head.append(cell("Findings"))
    for row, measured in zip(table.rows, index.rows, strict=False):
        name = measured["feature"]
        if name in places:
            link = Span(row.cells[0].text, link=anchors.of_feature(places[name]))
            row.cells[0] = Cell([link], row.cells[0].style)
        numbers = dict.fromkeys(issue.number for issue, _ in raised.get(name, []))
        row.cells.append(cell(", ".join(map(str, sorted(numbers)))))
    return table


def _page(
    name: str, digest: Digest, section: Section, raised: list[tuple[Issue, Finding]]
) -> list[Block]:
    label = digest.run.labels.get(name, name)
    blocks: list[Block] = [Heading(3, text(label))]
    line: Text = []
    for issue, finding in raised:
        title = Span(
            f"{issue.title} (finding {issue.number}). ", link=anchors.of_finding(issue.number)
        )
        line += text(badge(finding.level), " ", title)
    if line:
        blocks.append(Paragraph(line, "note"))
    return blocks + [Figure(chart) for chart in section.check.charts if chart.feature == name]
