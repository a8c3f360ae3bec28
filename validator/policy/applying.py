"""One rule, applied to every row of its metric's table."""

from collections.abc import Sequence
from typing import Literal

from validator import limits
from validator.formats import show
from validator.policy import wording
from validator.policy.comparability import changed, is_comparable, settings_behind
from validator.policy.findings import Finding, Terms
from validator.policy.identity import PAIRED, is_paired
from validator.policy.outcomes import NO_BASELINE, Case, outcome_of
from validator.policy.periods import note_those_outlived, periods_of
from validator.policy.rules import LEVELS, Condition, Rule
from validator.results import WITHHELD, CheckResult, Column, Results, Row, Table, find_metric

SMALL_GROUP = (
    f"The group has fewer than {limits.SMALLEST_GROUP} borrowers, so its values are not shown."
)


def apply(
    rule: Rule,
    results: Results,
    before: Results | None = None,
    unresolved: Sequence[Finding] = (),
) -> list[Finding]:
    """`unresolved` are the same model's earlier findings that are still open."""
    check = results.checks[rule.check]
    found = find_metric(check.tables, rule.column)
    if check.status != "measured" or found is None:
        return [_unassessed(rule, check.reason or "These results do not hold the metric.")]
    table, column = found
    rows = [row for row in table.rows if _is_selected(rule, row)]
    if not rows:
        return _without_rows(rule, table, column)
    if rule.changing_columns and before and is_paired(results.run, before.run):
        findings = apply(rule, results)
        for finding in findings:
            finding.message = finding.message.replace(NO_BASELINE, PAIRED)
        return findings
    previous = _comparable_rows(rule, check, before)
    origins = _origins(rule, check, unresolved)
    findings = []
    for row in rows:
        doubt = table.text_for("doubt", row) or check.doubt
        subject = table.name_of(row)
        last_time = previous.get(subject, {})
        case = Case(rule, table, row, last_time, doubt, last_time | origins.get(subject, {}))
        finding = _finding(case, column, results.run.labels)
        finding.features += check.features_of.get(finding.subject or "", [])
        finding.size = check.sizes.get(finding.key) if finding.open else None
        if column.name in row.get(WITHHELD, ()):
            _withhold(finding)
        findings.append(finding)
    note_those_outlived(findings, rule, periods_of(check, rule.column))
    return findings


def terms_of(finding: Finding, rule: Rule, results: Results) -> Terms:
    check = results.checks[rule.check]
    prose = dict.fromkeys(("needs", "why", "action", "source", "measure"), "")
    settings = settings_behind(check, rule.column, finding.features)
    is_relative = check.yardstick and rule.column in check.yardstick.metrics
    is_period = finding.subject in periods_of(check, rule.column)
    return Terms(
        settings=settings,
        rule=rule.model_copy(update=prose),
        yardstick=check.yardstick if is_relative else None,
        model_hashes=results.run.model_hashes,
        area=check.area,
        latest_date=results.run.samples["validation"].latest_date if is_period else None,
    )


def _unassessed(rule: Rule, message: str, label: str = "") -> Finding:
    return Finding(
        id=rule.id,
        rule=rule.id,
        metric=rule.metric,
        status="not_assessed",
        message=message,
        label=label,
    )


def _is_selected(rule: Rule, row: Row) -> bool:
    return all(
        row.get(name) in values or str(row.get(name)) in map(str, values)
        for name, values in rule.where.items()
    )


def _selects_by_flags(rule: Rule, table: Table) -> bool:
    flags = {column.name for column in table.columns if column.format == "flag"}
    return bool(rule.where) and flags >= rule.where.keys()


def _without_rows(rule: Rule, table: Table, column: Column) -> list[Finding]:
    if table.optional and not table.rows and not rule.required:
        return []
    message = "Nothing was measured for it."
    if rule.where and table.rows:
        if _selects_by_flags(rule, table) and not rule.required:
            return []  # it is for another kind of subject, such as an additive model or a category
        wanted = (
            f"{name} is {' or '.join(map(str, values))}" for name, values in rule.where.items()
        )
        message = f"Nothing was measured where {'; '.join(wanted)}."
    return [_unassessed(rule, rule.needs or message, column.label)]


def _comparable_rows(
    rule: Rule, check: CheckResult, before: Results | None
) -> dict[str | None, Row]:
    """The baseline's, by subject."""
    earlier = before.checks.get(rule.check) if before else None
    found = find_metric(earlier.tables, rule.column) if earlier else None
    if earlier is None or found is None:
        return {}
    table = found[0]
    return {
        table.name_of(row): row
        for row in table.rows
        if is_comparable(check, earlier, rule.column, table.features(row))
    }


def _origins(
    rule: Rule, check: CheckResult, unresolved: Sequence[Finding]
) -> dict[str | None, Row]:
    """By subject, the values before a change that is still open. Only a return to them ends it."""
    if not rule.changing_columns:
        return {}
    origins = {}
    for old in unresolved:
        if (old.rule, old.metric) != (rule.id, rule.metric):
            continue
        settings = settings_behind(check, rule.column, old.features)
        if old.terms and changed(settings, old.terms.settings):
            continue
        if old.origin:
            origins[old.subject] = old.origin
        elif old.previous is not None:  # all that an earlier release kept
            origins[old.subject] = {rule.column: old.previous}
    return origins


def _finding(case: Case, column: Column, labels: dict[str, str]) -> Finding:
    rule = case.rule
    outcome = outcome_of(case)
    subject = case.table.name_of(case.row)
    conditions = getattr(rule, outcome.level) if outcome.level in LEVELS else rule.first_limit
    first = case.deciding(conditions[0])
    finding = Finding(
        id=f"{rule.id}:{subject}" if subject else rule.id,
        rule=rule.id,
        metric=rule.metric,
        subject=subject,
        features=case.table.features(case.row),
        status=outcome.status,
        value=case.row.get(column.name),
        low=case.row.get(f"{column.name}_low"),
        high=case.row.get(f"{column.name}_high"),
        previous=case.previous.get(column.name),
        origin=_origin(case),
        label=column.label,
        format=column.format,
        subject_label=wording.subject_label(case.table, case.row, labels),
        limit=wording.describe_limit(rule, first, column.format),
        excess=_excess(first, case.number(first)),
        side=_side(case, first),
        inconclusive=outcome.inconclusive,
        voids_evidence=outcome.level == "incomplete",
    )
    if finding.raised and rule.says:
        finding.message = wording.filled_in(rule.says, case.table, case.row, labels)
    else:
        finding.message = outcome.reason or _seen(finding, first)
    return finding


def _origin(case: Case) -> dict[str, float]:
    names = sorted(case.rule.changing_columns)
    return {name: case.origin[name] for name in names if case.origin.get(name) is not None}


def _side(case: Case, condition: Condition) -> Literal["above", "below"] | None:
    number = case.number(condition)
    is_own = case.rule.column_of(condition) == case.rule.column
    if not is_own or number is None or not condition.holds(number):
        return None
    return "below" if condition.below is not None and number < condition.below else "above"


def _named(finding: Finding) -> str:
    return f"{finding.label} for {finding.subject_label}" if finding.subject else finding.label


def _seen(finding: Finding, condition: Condition) -> str:
    now = show(finding.value, finding.format)
    origin = finding.origin.get(finding.column)
    if condition.bound == "change" and origin is not None:
        when = "last time" if origin == finding.previous else "before the finding opened"
        now += f", against {show(origin, finding.format)} {when}"
    return f"{_named(finding)} is {now} (limit: {finding.limit})."


def _excess(condition: Condition, value: float | None) -> float:
    """The distance past the limit, relative to it."""
    if value is None:
        return 0
    sides = []
    if condition.above is not None:
        sides.append((value - condition.above) / (abs(condition.above) or 1))
    if condition.below is not None:
        sides.append((condition.below - value) / (abs(condition.below) or 1))
    return max(sides)


def _withhold(finding: Finding) -> None:
    finding.withheld = True
    finding.value = finding.low = finding.high = None
    finding.excess = 0
    finding.side = None
    finding.message = SMALL_GROUP
    if finding.raised:
        finding.message = f"{_named(finding)} is past its limit ({finding.limit}). {SMALL_GROUP}"
