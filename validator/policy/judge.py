"""Applies rules to results. Nothing that is skipped, null or short of evidence passes."""

import datetime
from typing import NamedTuple

from validator import limits
from validator.config import Waiver
from validator.formats import Format, exact, listing, show
from validator.policy import changes, tracking
from validator.policy.findings import SEVERITY, Finding, Findings, JudgedRun, Status, Verdict
from validator.policy.rules import PLACEHOLDER, Condition, Pack, Rule
from validator.results import WITHHELD, Column, Results, Row, Table, find_metric

SUGGESTIVE_P = 0.1
NO_BASELINE = "There is no comparable earlier value (--baseline)."
UNDEFINED = "A number that the rule needs is undefined."
MAY_BE_CHANCE = (
    "The value is past the limit, but there is too little evidence to tell that from chance."
)
SMALL_GROUP = (
    f"The group has fewer than {limits.SMALLEST_GROUP} borrowers, so its values are not shown."
)
TOO_CLOSE = "The value is within the limit, but its interval is not: there is too little evidence to pass it."


def judge(
    results: Results,
    pack: Pack,
    waivers: list[Waiver],
    baseline: JudgedRun | None = None,
    today: datetime.date | None = None,
    first_judged: Findings | None = None,
) -> Findings:
    """`first_judged` holds stored results' own findings: all that is left of the groups too small to show."""
    today = today or datetime.date.today()
    not_comparable = tracking.not_comparable(results, baseline.results) if baseline else {}
    rules = [
        rule
        for rule in pack.rules
        if rule.check in results.checks and rule.is_for(results.run.task)
    ]
    findings = []
    for rule in rules:
        before = baseline.results if baseline and rule.check not in not_comparable else None
        own = [_recalled(finding, rule, first_judged) for finding in _apply(rule, results, before)]
        findings += sorted(own, key=lambda f: (SEVERITY[f.status], -f.excess))
    gaps = [
        f"{check.title} crashed: {check.reason}"
        for check in results.checks.values()
        if check.status == "error"
    ]
    for rule in rules:
        unassessed = [f for f in findings if f.rule == rule.id and f.status == "not_assessed"]
        if rule.required and unassessed and results.checks[rule.check].status != "error":
            # A check's last note names what it lacked.
            hints = [] if unassessed[0].value is not None else results.checks[rule.check].notes[-1:]
            gaps.append(
                " ".join(
                    [
                        f"The required rule '{rule.id}' was not assessed.",
                        unassessed[0].message,
                        *hints,
                    ]
                )
            )
    lacking = [
        name
        for name in pack.checks
        if name not in results.checks and not results.run.switched_off(name)
    ]
    if lacking:
        gaps.append(
            f"These results lack checks that the pack asks for ({listing(lacking)}): validate again with it."
        )
    if all(finding.status == "not_assessed" for finding in findings):
        gaps.append("No rule was assessed.")
    for finding in findings:
        finding.since = results.run.created if finding.open else None
    earlier = tracking.track(findings, results, baseline) if baseline else []
    notes = _waive(findings, waivers, today)
    statuses = {finding.status for finding in findings}
    verdict: Verdict = (
        "fail"
        if "fail" in statuses
        else "incomplete"
        if gaps
        else "warn"
        if "warn" in statuses
        else "pass"
    )
    return Findings(
        verdict=verdict,
        judged_on=today.isoformat(),
        incomplete_because=gaps,
        findings=findings,
        earlier=earlier,
        waiver_notes=notes,
        changes=changes.describe(results, pack, baseline, not_comparable) if baseline else None,
        pack=pack,
    )


def _apply(rule: Rule, results: Results, before: Results | None) -> list[Finding]:
    check = results.checks[rule.check]
    found = find_metric(check.tables, rule.column)
    unassessed = Finding(id=rule.id, rule=rule.id, metric=rule.metric, status="not_assessed")
    if check.status != "measured" or found is None:
        return [
            unassessed.model_copy(
                update={"message": check.reason or "These results do not hold the metric."}
            )
        ]
    table, column = found
    rows = [
        row
        for row in table.rows
        if all(_is_among(row.get(name), values) for name, values in rule.where.items())
    ]
    flags = [table.column(name) for name in rule.where]
    if (
        not rows
        and table.rows
        and not rule.required
        and flags
        and all(c and c.format == "flag" for c in flags)
    ):
        return []  # it is for another kind of subject, such as an additive model or a category
    if not rows:
        wanted = "; ".join(
            f"{name} is {' or '.join(map(str, values))}" for name, values in rule.where.items()
        )
        message = (
            f"Nothing was measured where {wanted}."
            if wanted and table.rows
            else "Nothing was measured for it."
        )
        return [
            unassessed.model_copy(update={"message": rule.needs or message, "label": column.label})
        ]
    earlier = (
        find_metric(before.checks[rule.check].tables, rule.column)
        if before and rule.check in before.checks
        else None
    )
    previous = {subject_of(earlier[0], row): row for row in earlier[0].rows} if earlier else {}
    findings = []
    for row in rows:
        doubted = row | {"doubt": row.get("doubt") or check.doubt}
        finding = _judge_row(
            rule,
            table,
            column,
            doubted,
            previous.get(subject_of(table, row), {}),
            results.run.labels,
        )
        findings.append(_withheld(finding) if column.name in row.get(WITHHELD, ()) else finding)
    return findings


def _withheld(finding: Finding) -> Finding:
    message = SMALL_GROUP
    if finding.open:
        subject = f" for {finding.subject_label}" if finding.subject else ""
        message = f"{finding.label}{subject} is past its limit ({finding.limit}). {SMALL_GROUP}"
    return finding.model_copy(
        update={"value": None, "low": None, "high": None, "excess": 0, "message": message}
    )


def _recalled(finding: Finding, rule: Rule, first_judged: Findings | None) -> Finding:
    """A withheld value cannot be judged again. An open finding stays open, and a pass stands if its rule does."""
    if first_judged is None or finding.message != SMALL_GROUP:
        return finding
    for old in first_judged.findings:
        if (old.id, old.metric) == (finding.id, finding.metric) and (
            old.open or rule in first_judged.pack.rules
        ):
            return finding.model_copy(
                update={"status": old.unwaived or old.status, "message": old.message}
            )
    return finding


def _is_among(value: object, values: list) -> bool:
    return value in values or str(value) in map(str, values)


def subject_of(table: Table, row: Row) -> str | None:
    return " / ".join(table.subject(row).values()) or None


def _number(rule: Rule, condition: Condition, row: Row, previous: Row) -> float | None:
    name = rule.column_of(condition)
    if condition.bound == "change":
        return (
            None
            if row.get(name) is None or previous.get(name) is None
            else row[name] - previous[name]
        )
    return row.get(name if condition.bound == "value" else f"{name}_{condition.bound}")


class _Outcome(NamedTuple):
    status: Status
    doubt: str = ""
    inconclusive: bool = False


def _outcome(rule: Rule, table: Table, row: Row, previous: Row) -> _Outcome:
    doubt = row.get("doubt")  # the check's own reason why this row must not pass
    if row.get(rule.column) is None:
        return _Outcome("not_assessed", doubt or "These data give it no value.")
    for name, least in rule.min_evidence.items():
        if (held := row.get(name) or 0) < least:
            needed = f"{least:g} {evidence_label(name, table)}"
            return _Outcome(
                "not_assessed",
                f"Too little evidence: {show(held, 'count')} of the {needed} needed.",
            )
    outcome = _Outcome("not_assessed", doubt, True) if doubt else _Outcome("pass")
    levels: list[tuple[Status, list[Condition]]] = [("fail", rule.fail), ("warn", rule.warn)]
    for level, conditions in levels:
        if not conditions:
            continue
        numbers = [_number(rule, condition, row, previous) for condition in conditions]
        unmet = [
            c
            for c, number in zip(conditions, numbers, strict=True)
            if number is not None and not c.holds(number)
        ]
        if not unmet and None not in numbers:
            return _Outcome(level)
        if not unmet:
            changed = any(condition.bound == "change" for condition in conditions)
            outcome = _Outcome("not_assessed", NO_BASELINE if changed else UNDEFINED)
        elif conditions[0] in unmet:
            continue
        elif all(_tests_significance(rule, table, condition) for condition in unmet):
            # Among many subjects, some small one is always past its limit. That alone is no sign of anything.
            p_values = [row[rule.column_of(c)] for c in unmet if c.bound == "value"]
            stray = bool(table.subject(row)) and max(p_values, default=0) >= SUGGESTIVE_P
            outcome = _Outcome("not_assessed", MAY_BE_CHANCE, not stray)
        elif conditions[0].bound in ("low", "high") and all(
            condition.metric is None for condition in unmet
        ):
            outcome = _Outcome("not_assessed", TOO_CLOSE, True)
    return outcome


def evidence_label(name: str, table: Table | None) -> str:
    column = table.column(name) if table else None
    return column.label.lower() if column else name.replace("_", " ")


def _tests_significance(rule: Rule, table: Table, condition: Condition) -> bool:
    column = table.column(rule.column_of(condition))
    return condition.bound in ("low", "high") or (column is not None and column.format == "p")


def _judge_row(
    rule: Rule, table: Table, column: Column, row: Row, previous: Row, labels: dict[str, str]
) -> Finding:
    def text(name: str) -> str:
        found = table.column(name)
        return show(found.for_readers(row.get(name), labels), found.format) if found else ""

    subject = subject_of(table, row)
    status, doubt, inconclusive = _outcome(rule, table, row, previous)
    subject_label = row.get("definition") or " / ".join(map(text, table.subject(row)))
    first = (rule.fail if status == "fail" else rule.warn or rule.fail)[0]
    number = _number(rule, first, row, previous)
    limit = describe_limit(rule, first, column.format)
    now = text(column.name)
    if first.bound == "change" and previous.get(column.name) is not None:
        now += f", against {show(previous[column.name], column.format)} last time"
    seen = f"{column.label}{f' for {subject_label}' if subject else ''} is {now} (limit: {limit})."
    if rule.says and status in ("warn", "fail"):
        seen = PLACEHOLDER.sub(lambda match: text(match[1]), rule.says).strip()
    return Finding(
        id=f"{rule.id}:{subject}" if subject else rule.id,
        rule=rule.id,
        metric=rule.metric,
        subject=subject,
        status=status,
        value=row.get(column.name),
        low=row.get(f"{column.name}_low"),
        high=row.get(f"{column.name}_high"),
        previous=previous.get(column.name),
        label=column.label,
        format=column.format,
        subject_label=subject_label,
        limit=limit,
        excess=0 if number is None else _excess(first, number),
        message=doubt or seen,
        inconclusive=inconclusive,
    )


def _excess(condition: Condition, value: float) -> float:
    sides = [
        (sign * (value - limit)) / (abs(limit) or 1)
        for sign, limit in ((1, condition.above), (-1, condition.below))
        if limit is not None
    ]
    return max(sides)


def describe_limit(rule: Rule, condition: Condition, form: Format) -> str:
    """The acceptable side, in words."""
    own = rule.column_of(condition) == rule.column
    if form == "flag" and own:
        return "no"
    low, high = (
        None if limit is None else exact(limit, form if own else "real")
        for limit in (condition.below, condition.above)
    )
    what = {"value": "", "low": "lower end ", "high": "upper end ", "change": "change "}[
        condition.bound
    ]
    what = what if own else f"{rule.column_of(condition).replace('_', ' ')} {what}"
    return what + (f"{low} to {high}" if low and high else f"≥ {low}" if low else f"≤ {high}")


def _waive(findings: list[Finding], waivers: list[Waiver], today: datetime.date) -> list[str]:
    notes = []
    for waiver in waivers:
        covered = [
            finding
            for finding in findings
            if finding.open and waiver.finding in (finding.id, finding.rule)
        ]
        if not covered:
            notes.append(f"The waiver for '{waiver.finding}' matches no open finding.")
        elif waiver.expires < today:
            notes.append(
                f"The waiver for '{waiver.finding}' expired on {waiver.expires} and no longer applies."
            )
        else:
            for finding in covered:
                finding.unwaived, finding.status, finding.waiver = (
                    finding.unwaived or finding.status,
                    "waived",
                    waiver,
                )
    return notes
