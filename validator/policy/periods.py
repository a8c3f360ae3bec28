"""Findings about one period, which no later work on the model can mend."""

from validator.policy.findings import Finding
from validator.policy.rules import Rule
from validator.results import CheckResult, Results, find_metric
from validator.timeline import is_later


def periods_of(check: CheckResult | None, metric: str) -> list[str]:
    """The subjects of the metric's table that are periods, in order of time."""
    found = find_metric(check.tables, metric) if check else None
    if check is None or found is None:
        return []
    table = found[0]
    subjects = [table.name_of(row) or "" for row in table.rows]
    if any(column.kind == "period" for column in table.keys):
        return subjects
    return [subject for subject in check.periods if subject in subjects]


def note_those_outlived(findings: list[Finding], rule: Rule, periods: list[str]) -> None:
    """An earlier period's finding becomes a note once the latest periods have all passed."""
    if rule.ends_after is None:
        return
    statuses = {finding.subject: finding.status for finding in findings}
    latest = periods[-rule.ends_after :]
    if any(statuses.get(period) != "pass" for period in latest):
        return
    for finding in findings:
        if finding.open and finding.subject in periods:
            finding.status = "note"
            finding.voids_evidence = False
            finding.message += f" Every period from {latest[0]} on has passed."


def is_left_behind(old: Finding, results: Results, before: Results) -> bool:
    """Whether the data have moved on to later periods, and no longer hold the finding's."""
    raised_at = old.terms.latest_date if old.terms else None
    if raised_at is None and old.subject in periods_of(before.checks.get(old.check), old.column):
        raised_at = before.run.samples["validation"].latest_date  # an earlier release kept none
    periods = periods_of(results.checks.get(old.check), old.column)
    if not periods or old.subject in periods:
        return False
    return is_later(results.run.samples["validation"].latest_date, raised_at)
