"""The findings in full, one block for each rule that raised any."""

from validator.formats import Format, listing, show
from validator.policy.findings import Finding
from validator.report import sizes
from validator.report.digest import Digest, Issue, one_for_each_waiver, waiver_terms
from validator.report.outline import anchors, review
from validator.report.outline.blocks import (
    Block,
    FindingBlock,
    Heading,
    Medium,
    Paragraph,
    Part,
    Row,
    Table,
    cell,
    heading,
    lead,
    note,
    number_cell,
    paragraph,
    titled_part,
)
from validator.report.outline.spans import Span, badge, bold, quiet, said, text
from validator.report.outline.tables import interval_cell, previous_cell, subject_cell, value_cell
from validator.report.sections import tally
from validator.review import Response

MOST_SUBJECTS = {"paper": 8, "screen": 300}  # the check's own table marks every one
SIZE_COLUMNS: tuple[tuple[str, str, Format], ...] = (
    ("borrowers", "Borrowers", "count"),
    ("decisions", "Decisions", "percent"),
    ("loss_change", "Expected loss", "count"),
)


def findings(digest: Digest, medium: Medium) -> Part:
    if digest.issues:
        order = "Findings stand in order of severity, and a cause holds its symptoms."
        opening = lead(f"{tally(digest.judged.findings)} {order}")
    else:
        opening = paragraph("No rule that could be assessed raised a finding.")
    blocks: list[Block] = [opening]
    if counted := review.own_tally(digest.judged):
        blocks.append(lead(counted))
    of_rules = [_finding(issue, digest, medium) for issue in digest.issues]
    own = map(review.own_block, review.own_findings(digest.judged))
    blocks += sorted([*of_rules, *own], key=lambda block: block.status == "note")
    return titled_part("findings", "findings", "Findings", blocks)


def _finding(issue: Issue, digest: Digest, medium: Medium) -> FindingBlock:
    blocks: list[Block] = [_heading(issue), paragraph(bold("Seen."), f" {issue.worst.message}")]
    if issue.rule.why:
        blocks.append(paragraph(bold("Why it matters."), f" {issue.rule.why}"))
    if issue.rule.action:
        blocks.append(paragraph(bold("What to do."), f" {issue.rule.action}"))
    blocks += _size(issue) + _tried(issue) + _details(issue, digest, medium)
    told = issue.worst.tried
    for symptom in issue.symptoms:
        title = bold(f"With it: {symptom.title}.")
        blocks.append(
            paragraph(title, " ", badge(symptom.worst.level), f" {symptom.worst.message}")
        )
        if symptom.worst is issue.gravest and not issue.worst.size:
            blocks += _size(symptom)
        if symptom.worst.tried not in (told, []):
            told = symptom.worst.tried
            blocks += _tried(symptom)
        blocks += _details(symptom, digest, medium)
    return FindingBlock(anchors.of_finding(issue.number), issue.gravest.status, blocks)


def _about_worst(label: str, issue: Issue, words: str) -> Block:
    about = f" for {issue.worst.subject_label}" if len(issue.findings) > 1 else ""
    return paragraph(bold(f"{label}{about}."), f" {words}")


def _size(issue: Issue) -> list[Block]:
    size = issue.worst.size
    return [_about_worst("Size", issue, sizes.in_words(size))] if size else []


def _tried(issue: Issue) -> list[Block]:
    tried = issue.worst.tried
    return [_about_worst("Tried", issue, " ".join(tried))] if tried else []


def _details(issue: Issue, digest: Digest, medium: Medium) -> list[Block]:
    blocks: list[Block] = []
    if len(issue.findings) > 1:
        compared = digest.judged.changes is not None
        blocks.append(_subjects(issue, compared, MOST_SUBJECTS[medium]))
    for _, waiver in one_for_each_waiver(issue.findings):
        terms = f" by {waiver.approver} {waiver_terms(waiver)}: {waiver.reason}"
        blocks.append(paragraph(bold("Waived"), said(terms)))
    return [*blocks, *_treatments(issue), _evidence(issue, digest)]


def _treatments(issue: Issue) -> list[Block]:
    """What the review says of all its subjects alike is said once."""
    subjects: dict[Response, list[Finding]] = {}
    for finding in issue.findings:
        if finding.response:
            subjects.setdefault(finding.response, []).append(finding)
    blocks = []
    for response, own in subjects.items():
        labels = [finding.subject_label for finding in own]
        about = "" if len(own) == len(issue.findings) else listing(labels, len(labels))
        blocks += review.treatment(response, own[0].overdue, about)
    return blocks


def _heading(issue: Issue) -> Heading:
    title = heading(4, f"{issue.number}. {issue.title} ", badge(issue.gravest.level))
    if trend := issue.trend:
        if trend != "new" and issue.worst.since:
            trend += f", open since the run of {issue.worst.since[:10]}"
        title.spans += text(" ", quiet(trend))
    return title


def _subjects(issue: Issue, compared: bool, most: int) -> Table:
    ranged = any(finding.low is not None for finding in issue.findings)
    head = [cell("Subject"), number_cell(issue.worst.label)]
    if ranged:
        head.append(number_cell("95% interval"))
    head.append(number_cell("Limit"))
    if compared:
        head += [number_cell("Previous"), cell("Trend")]
    shown = issue.findings[:most]
    rows = [_row(finding, ranged, compared) for finding in shown]
    table = Table(head, rows, f"{issue.title}, by subject")
    _add_consequences(table, shown)
    table.head.append(cell("Status"))
    for row, finding in zip(table.rows, shown, strict=True):
        row.cells.append(cell(badge(finding.level)))
    if len(issue.findings) > most:
        table.note = f"{len(issue.findings)} in all; the evidence and the workbook list them."
    return table


def _row(finding: Finding, ranged: bool, compared: bool) -> Row:
    cells = [subject_cell(text(finding.subject_label), finding.subject_label), value_cell(finding)]
    if ranged:
        cells.append(interval_cell(finding))
    cells.append(number_cell(finding.limit))
    if compared:
        cells += [previous_cell(finding), cell(finding.trend or "")]
    return Row(cells)


def _add_consequences(table: Table, findings: list[Finding]) -> None:
    """The columns that some finding has a value for."""
    for field, label, form in SIZE_COLUMNS:
        values = [getattr(finding.size, field, None) for finding in findings]
        if any(value is not None for value in values):
            table.head.append(number_cell(label))
            for row, value in zip(table.rows, values, strict=True):
                row.cells.append(number_cell(show(value, form), value))
    if any(finding.tried for finding in findings):
        table.head.append(cell("A remedy clears it"))
        for row, finding in zip(table.rows, findings, strict=True):
            is_cleared = bool(finding.cleared_by) if finding.tried else None
            row.cells.append(cell(show(is_cleared, "flag")))


def _evidence(issue: Issue, digest: Digest) -> Paragraph:
    name = issue.rule.check
    check = Span(digest.checks[name].title, link=anchors.of_check(name), with_page=True)
    return note("Evidence: ", check, ". Finding id: ", said(issue.worst.id, "code"))
