"""What is different since the baseline run."""

from collections import Counter

from validator.policy.findings import Changes, Finding, Findings
from validator.report.digest import ENDINGS, Digest
from validator.report.outline import anchors, review
from validator.report.outline.blocks import (
    Block,
    Caution,
    Figure,
    Items,
    Medium,
    Paragraph,
    Part,
    Prose,
    Row,
    Table,
    cell,
    lead,
    note,
    paragraph,
    titled_part,
)
from validator.report.outline.spans import badge, bold, code, text
from validator.report.outline.tables import shown_charts, table_blocks
from validator.review import ReviewDecision

TITLE = "Changes since the last review"
MOST_RULES = 8  # that are named; any that is looser is a caution too


def since_baseline(changes: Changes, digest: Digest, medium: Medium) -> Part:
    blocks: list[Block] = [_opening(changes, digest.judged)]
    if changes.baseline_evidence_id:
        blocks.append(note("The baseline's evidence id: ", code(changes.baseline_evidence_id)))
    blocks += _last_decision(changes.baseline_decision)
    if cautions := [line for line in (changes.new_model, *changes.loosened) if line]:
        blocks.append(Caution([text(line) for line in cautions]))
    not_compared = [
        f"{digest.checks[name].title} is not compared, because {reason}."
        for name, reason in changes.not_comparable.items()
    ]
    inputs = [line for line in changes.inputs if not _is_of_a_rule(line)]
    rules = [line for line in changes.inputs if _is_of_a_rule(line)]
    if len(rules) > MOST_RULES:
        rules = [f"{len(rules)} rules are new or changed."]
    blocks.append(Items([text(line) for line in inputs + rules + not_compared]))
    if digest.judged.earlier:
        blocks.append(_earlier(digest.judged.earlier))
    for finding in digest.judged.earlier:
        if finding.response:
            blocks += review.treatment(finding.response, finding.overdue, about=finding.id)
    blocks += table_blocks(changes.tables, medium)
    blocks += map(Figure, shown_charts(changes.charts, medium))
    return titled_part("changes", anchors.CHANGES, TITLE, blocks)


def _is_of_a_rule(line: str) -> bool:
    return line.startswith("The rule '")


def _last_decision(decision: ReviewDecision) -> list[Block]:
    if decision.outcome is None:
        return []
    blocks: list[Block] = [
        paragraph(bold("The last decision:"), f" {review.DECISIONS[decision.outcome]}.")
    ]
    return blocks + [Prose(condition, label="Its condition") for condition in decision.conditions]


def _opening(changes: Changes, judged: Findings) -> Paragraph:
    now = Counter(finding.trend for finding in judged.findings)
    earlier = Counter(finding.ending or finding.trend for finding in judged.earlier)
    retired = f"{earlier['retired']} retired, " if earlier["retired"] else ""
    closed = earlier["closed"] + earlier["past"] + earlier["reviewed"]
    return lead(
        f"The run of {changes.baseline_created[:10]} ended in ",
        badge(changes.baseline_verdict),
        f". Findings since then: {now['new']} new, {now['worse']} worse, "
        f"{now['repeated']} repeated, {retired}{closed} closed and "
        f"{earlier['not_reassessed']} not reassessed.",
    )


def _earlier(findings: list[Finding]) -> Table:
    head = [cell("Finding"), cell("What was seen then"), cell("Now")]
    rows = [
        Row([cell(code(finding.id)), cell(finding.message), cell(_fate(finding))])
        for finding in findings
    ]
    return Table(head, rows, "Earlier findings that this run does not raise")


def _fate(finding: Finding) -> str:
    if finding.trend == "closed":
        return ENDINGS[finding.ending]
    if finding.kept_open:
        return f"still open: not reassessed. {finding.kept_open}"
    return "still open: not reassessed"
