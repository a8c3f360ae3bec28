"""Page one's table: one or two measures for each area, in a director's words."""

from validator.formats import BLANK, exact, show
from validator.policy.findings import Finding
from validator.policy.rules import Condition, Level, Rule
from validator.policy.wording import BOUNDS
from validator.report.digest import Digest
from validator.report.outline import anchors
from validator.report.outline.blocks import Cell, Paragraph, Row, Table, cell, note, number_cell
from validator.report.outline.spans import Span, badge, quiet, shorten_name, text
from validator.report.outline.tables import subject_cell
from validator.report.sections import Area


def measures_table(digest: Digest) -> Table:
    compared = digest.judged.changes is not None
    numbers = ["Value", "95% interval", "Previous"] if compared else ["Value", "95% interval"]
    head = [
        cell("Area"),
        cell("Measure"),
        *map(number_cell, numbers),
        cell("Warns if"),
        cell("Fails if"),
        cell("Status"),
    ]
    rows = []
    for area in digest.areas:
        if area.is_judged:
            lines = [_measure(finding, digest, compared) for finding in area.headlines]
            rows += _area_rows(area, lines or [[Cell(text(BLANK), width=3 + len(numbers))]])
    return Table(head, rows, style="areas")


def measures_note(digest: Digest) -> Paragraph:
    sentences = ["Most limits also need enough evidence; the appendix of rules has them in full."]
    if any(area.partial for area in digest.areas):
        sentences.append("* In part not assessed: the area's section says what and why.")
    if not digest.judged.changes:
        sentences.append("No earlier run was given, so there are no previous values.")
    return note(" ".join(sentences))


def _area_rows(area: Area, lines: list[list[Cell]]) -> list[Row]:
    """The area's name stands in its first row, and its own status in the last."""
    names = [cell(Span(area.title, link=_anchor(area)))] + [cell() for _ in lines[1:]]
    statuses = [cell(badge(finding.level)) for finding in area.headlines[:-1]]
    statuses.append(cell(badge(area.status), "*" if area.partial else ""))
    return [
        Row([name, *line, status])
        for name, line, status in zip(names, lines, statuses, strict=True)
    ]


def _anchor(area: Area) -> str:
    if any(not section.is_set_aside for section in area.sections):
        return anchors.of_area(area.name)
    if area.sections:
        return anchors.of_check(area.sections[0].name)
    if area.headlines:  # measured by a check of another area
        return anchors.of_check(area.headlines[0].check)
    return anchors.NOT_ASSESSED


def _measure(finding: Finding, digest: Digest, compared: bool) -> list[Cell]:
    rule = digest.judged.pack.rule(finding.rule)
    assert rule is not None

    def shown(value: float | None) -> str:
        return show(value if value is None else _scaled(rule, value), finding.format)

    label = text(rule.measure or finding.label)
    if finding.subject:
        label += text(" ", quiet(f"({shorten_name(_subject(finding, digest), 34)})"))
    has_interval = finding.low is not None and finding.high is not None
    cells = [
        subject_cell(label, finding.subject_label),
        number_cell(shown(finding.value)),
        number_cell(f"{shown(finding.low)} to {shown(finding.high)}" if has_interval else BLANK),
    ]
    if compared:
        cells.append(number_cell(shown(finding.previous)))
    cells.append(cell(_limit(rule, finding, ("warn",))))
    cells.append(cell(_limit(rule, finding, ("fail", "incomplete"))))
    return cells


def _subject(finding: Finding, digest: Digest) -> str:
    """A feature's label is enough, without the detail of how it was moved."""
    labels = [digest.run.labels.get(name, name) for name in finding.features]
    if len(labels) == 1 and finding.subject_label.startswith(f"{labels[0]} / "):
        return labels[0]
    return finding.subject_label.replace(" / ", ": ")


def _scaled(rule: Rule, value: float, is_change: bool = False) -> float:
    """AR = 2 AUC - 1, so a difference in AR is twice that in AUC."""
    if rule.as_ar is None:
        return value
    is_difference = is_change or rule.as_ar == "auc_difference"
    return round(2 * value if is_difference else 2 * value - 1, 12)


def _limit(rule: Rule, finding: Finding, levels: tuple[Level, ...]) -> str:
    """The first condition of the first of these levels that the rule has."""
    level = next((level for level in levels if level in rule.levels), None)
    if level is None:
        return "never"
    first = rule.levels[level][0]
    if rule.column_of(first) != rule.column:
        return "a related test"
    words = _when(rule, first, finding)
    if level == finding.level and first.or_else and not _holds(first, finding):
        words += ", or a related test"
    elif level not in ("warn", finding.level) and _holds(first, finding):
        words += ", and a further test"
    return f"{words} (incomplete)" if level == "incomplete" else words


def _holds(condition: Condition, finding: Finding) -> bool:
    return finding.value is not None and condition.holds(finding.value)


def _when(rule: Rule, condition: Condition, finding: Finding) -> str:
    if finding.format == "flag":
        return "no" if condition.above is None else "yes"
    is_change = condition.bound == "change"
    sides = [
        f"{sign}\N{NO-BREAK SPACE}{exact(_scaled(rule, limit, is_change), finding.format)}"
        for sign, limit in (("<", condition.below), (">", condition.above))
        if limit is not None
    ]
    return BOUNDS[condition.bound] + " or ".join(sides)
