"""What is different since the baseline run."""

from collections import Counter

from validator.policy.findings import Changes, Finding, Findings
from validator.report.digest import ENDINGS, Digest
from validator.report.outline import anchors
from validator.report.outline.blocks import (
    Block,
    Caution,
    Figure,
    Items,
    Medium,
    Paragraph,
    Part,
    Row,
    Table,
    cell,
    lead,
    note,
    titled_part,
)
from validator.report.outline.spans import badge, code, text
from validator.report.outline.tables import shown_charts, table_blocks

TITLE = "Changes since the last review"


def since_baseline(changes: Changes, digest: Digest, medium: Medium) -> Part:
    blocks: list[Block] = [_opening(changes, digest.judged)]
    if changes.baseline_evidence_id:
        blocks.append(note("The baseline's evidence id: ", code(changes.baseline_evidence_id)))
    if cautions := [line for line in (changes.new_model, *changes.loosened) if line]:
        blocks.append(Caution([text(line) for line in cautions]))
    not_compared = [
        f"{digest.checks[name].title} is not compared, because {reason}."
        for name, reason in changes.not_comparable.items()
    ]
    blocks.append(Items([text(line) for line in changes.inputs + not_compared]))
    if digest.judged.earlier:
        blocks.append(_earlier(digest.judged.earlier))
    blocks += table_blocks(changes.tables, medium)
    blocks += map(Figure, shown_charts(changes.charts, medium))
    return titled_part("changes", anchors.CHANGES, TITLE, blocks)


def _opening(changes: Changes, judged: Findings) -> Paragraph:
    now = Counter(finding.trend for finding in judged.findings)
    earlier = Counter(finding.ending or finding.trend for finding in judged.earlier)
    retired = f"{earlier['retired']} retired, " if earlier["retired"] else ""
    closed = earlier["closed"] + earlier["past"]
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
