"""The appendix of rules: each with its limits, its source and what became of it."""

from collections import Counter
from dataclasses import dataclass

from validator.formats import exact, show
from validator.policy.findings import SEVERITY, JudgedRun
from validator.policy.rules import Condition, Rule
from validator.policy.wording import evidence_label
from validator.results import Table, find_metric


@dataclass(frozen=True)
class RuleLine:
    rule: Rule
    measure: str
    limits: list[str]
    status: str
    detail: str

    @property
    def source(self) -> str:
        basis = "Convention." if self.rule.basis == "convention" else "Own threshold."
        return f"{basis} {self.rule.source or 'No source is given.'}"


def _condition(rule: Rule, condition: Condition, table: Table | None) -> str:
    column = table.column(rule.column_of(condition)) if table else None
    if column and column.format == "flag":
        return f"{column.label.lower()}: {'yes' if condition.above is not None else 'no'}"
    sides = [
        f"{side} {exact(limit, column.format if column else 'real')}"
        for side, limit in (("below", condition.below), ("above", condition.above))
        if limit is not None
    ]
    name = (
        ""
        if condition.metric is None
        else column.label
        if column
        else condition.metric.replace("_", " ")
    )
    end = {"value": "", "low": "lower end", "high": "upper end", "change": "change"}[
        condition.bound
    ]
    return " ".join(filter(None, [name, end, " or ".join(sides)]))


def _restriction(name: str, values: list, table: Table | None) -> str:
    column = table.column(name) if table else None
    words = [show(value, "flag" if isinstance(value, bool) else "text") for value in values]
    return f"Only where “{column.label if column else name}” is {' or '.join(words)}"


def rule_lines(run: JudgedRun) -> list[RuleLine]:
    lines = []
    for rule in run.findings.pack.rules:
        findings = [finding for finding in run.findings.findings if finding.rule == rule.id]
        if not findings:
            continue
        check = run.results.checks[rule.check]
        table, column = find_metric(check.tables, rule.column) or (None, None)
        limits = [
            f"{word}: {', and '.join(_condition(rule, condition, table) for condition in conditions)}"
            for word, conditions in (("Warn", rule.warn), ("Fail", rule.fail))
            if conditions
        ]
        limits += [_restriction(name, values, table) for name, values in rule.where.items()]
        limits += [
            f"Needs {least:g} {evidence_label(name, table)}"
            for name, least in rule.min_evidence.items()
        ]
        worst = min(findings, key=lambda finding: SEVERITY[finding.status])
        tally = Counter(finding.status for finding in findings)
        detail = (
            worst.message if worst.status == "not_assessed" else show(worst.value, worst.format)
        )
        if check.status == "not_applicable":
            detail = ""  # the report gives the reason once, under the checks not assessed
        elif len(findings) > 1:
            detail = ", ".join(
                f"{tally[status]} {status.replace('_', ' ')}"
                for status in sorted(tally, key=SEVERITY.__getitem__)
            )
        lines.append(
            RuleLine(
                rule,
                f"{check.title}: {column.label}" if column else check.title,
                limits,
                worst.status,
                detail,
            )
        )
    return lines
