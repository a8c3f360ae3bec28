"""The appendix of rules: each with its limits, its source and what became of it."""

from collections import Counter

from validator import results
from validator.formats import exact, show
from validator.policy.findings import SEVERITY, Finding
from validator.policy.rules import Condition, Rule
from validator.policy.wording import BOUNDS, evidence_label
from validator.report.digest import Digest
from validator.report.outline.blocks import Items, Part, Row, Table, cell, paragraph, titled_part
from validator.report.outline.spans import LINE_BREAK, badge, code, quiet, text
from validator.results import CheckResult, find_metric

_HOW_TO_READ = (
    "Every threshold is house policy: either a convention of the trade or the pack's own choice. "
    "A rule with several subjects shows its worst outcome. "
    "The numbers in brackets give each threshold's source:"
)


def rulebook(digest: Digest) -> Part:
    judged = digest.judged
    sources: list[str] = []
    rows = []
    for rule in judged.pack.rules:
        findings = [finding for finding in judged.findings if finding.rule == rule.id]
        if not findings:
            continue
        source = _source(rule)
        if source not in sources:
            sources.append(source)
        rows.append(_row(rule, findings, digest.checks[rule.check], sources.index(source) + 1))
    applied = f"The pack is “{judged.pack.name}”, applied on {judged.judged_on}."
    head = [cell("Rule"), cell("Limits"), cell("Reason"), cell("Outcome")]
    blocks = [
        paragraph(f"{applied} {judged.pack.description} {_HOW_TO_READ}"),
        Items([text(source) for source in sources], "sources"),
        Table(head, rows, "The rules and their outcomes", "rules"),
    ]
    return titled_part("appendix", "rules", "Appendix: rules", blocks)


def _source(rule: Rule) -> str:
    basis = "Convention." if rule.basis == "convention" else "Own threshold."
    return f"{basis} {rule.source or 'No source is given.'}"


def _row(rule: Rule, findings: list[Finding], check: CheckResult, source_number: int) -> Row:
    table, column = find_metric(check.tables, rule.column) or (None, None)
    measure = f"{check.title}: {column.label}" if column else check.title
    worst = min(findings, key=lambda finding: finding.severity)
    cells = [
        cell(code(rule.id), " (required)" if rule.required else "", LINE_BREAK, measure),
        cell(" ".join(f"{limit}." for limit in _limits(rule, table))),
        cell(f"{rule.why} ", quiet(f"[{source_number}]")),
        cell(badge(worst.level), LINE_BREAK, _outcome(findings, check)),
    ]
    return Row(cells, worst.status)


def _outcome(findings: list[Finding], check: CheckResult) -> str:
    if check.status == "not_applicable":
        return ""  # the report gives the reason once, under the checks not assessed
    if len(findings) > 1:
        counts = Counter(finding.status for finding in findings)
        statuses = sorted(counts, key=SEVERITY.__getitem__)
        return ", ".join(f"{counts[status]} {status.replace('_', ' ')}" for status in statuses)
    (finding,) = findings
    if finding.status == "not_assessed":
        return finding.message
    return show(finding.value, finding.format)


def _limits(rule: Rule, table: results.Table | None) -> list[str]:
    limits = []
    for level, conditions in reversed(rule.levels.items()):
        spelt = [_with_alternatives(rule, condition, table) for condition in conditions]
        limits.append(f"{level.capitalize()}: {', and '.join(spelt)}")
    for name, values in rule.where.items():
        limits.append(_restriction(name, values, table))
    for name, least in rule.min_evidence.items():
        limits.append(f"Needs {least:g} {evidence_label(name, table)}")
    return limits


def _with_alternatives(rule: Rule, condition: Condition, table: results.Table | None) -> str:
    first, *others = (_condition(rule, one, table) for one in condition.alternatives)
    return first + "".join(f" (or {other})" for other in others)


def _condition(rule: Rule, condition: Condition, table: results.Table | None) -> str:
    column = table.column(rule.column_of(condition)) if table else None
    if column and column.format == "flag":
        answer = "no" if condition.above is None else "yes"
        return f"{column.label.lower()}: {answer}"
    form = column.format if column else "real"
    sides = []
    for side, limit in (("below", condition.below), ("above", condition.above)):
        if limit is not None:
            sides.append(f"{side} {exact(limit, form)}")
    name = ""
    if condition.metric is not None:
        name = column.label if column else condition.metric.replace("_", " ")
    return f"{name} {BOUNDS[condition.bound]}{' or '.join(sides)}".strip()


def _restriction(name: str, values: list, table: results.Table | None) -> str:
    column = table.column(name) if table else None
    label = column.label if column else name
    words = [show(value, "flag" if isinstance(value, bool) else "text") for value in values]
    return f"Only where “{label}” is {' or '.join(words)}"
