"""What a committee reads first: findings merged by rule, and one line an area."""

from dataclasses import dataclass

from validator.policy.findings import SEVERITY, Finding, JudgedRun
from validator.policy.rules import Rule
from validator.results import AREAS, CheckResult


@dataclass(frozen=True)
class Issue:
    """All open findings of one rule, worst first."""

    rule: Rule
    findings: list[Finding]

    @property
    def worst(self) -> Finding:
        return self.findings[0]

    @property
    def title(self) -> str:
        return self.rule.title or self.rule.id.replace("-", " ").replace("_", " ").capitalize()

    @property
    def trend(self) -> str | None:
        trends = {finding.trend for finding in self.findings}
        return "worse" if "worse" in trends else "repeated" if "repeated" in trends else self.worst.trend


def issues(run: JudgedRun) -> list[Issue]:
    """By severity; within it in the pack's order, which puts what matters most first."""
    found = []
    for rule in run.findings.pack.rules:
        own = [finding for finding in run.findings.findings if finding.rule == rule.id and finding.open]
        if own:
            found.append(Issue(rule, sorted(own, key=lambda finding: SEVERITY[finding.status])))
    return sorted(found, key=lambda issue: SEVERITY[issue.worst.status])


def status_of(findings: list[Finding], checks: list[CheckResult]) -> str:
    statuses = sorted((finding.status for finding in findings), key=SEVERITY.__getitem__)
    if any(check.status == "error" for check in checks) and "fail" not in statuses:
        return "error"
    return (
        statuses[0]
        if statuses
        else "measured"
        if any(check.status == "measured" for check in checks)
        else "not_assessed"
    )


@dataclass(frozen=True)
class Area:
    name: str
    title: str
    checks: dict[str, CheckResult]
    status: str
    headlines: list[Finding]  # the required measure, and the worst finding if that is another
    unassessed: int  # rules that could not be assessed, wholly or in part


def areas(run: JudgedRun) -> list[Area]:
    found = []
    required = {rule.id for rule in run.findings.pack.rules if rule.required}
    for name, title in AREAS.items():
        checks = {key: check for key, check in run.results.checks.items() if check.area == name}
        findings = [finding for finding in run.findings.findings if finding.check in checks]
        valued = [finding for finding in findings if finding.value is not None]
        worst, main = (
            sorted(valued, key=lambda f: (SEVERITY[f.status], not f.open and f.format == "flag"))[:1],
            [f for f in valued if f.rule in required][:1],
        )
        headlines = main + [f for f in worst if not main or SEVERITY[f.status] < SEVERITY[main[0].status]]
        status = status_of(findings, list(checks.values()))
        unassessed = {finding.rule for finding in findings if finding.status == "not_assessed"}
        if status == "pass" and unassessed & required:
            status = "not_assessed"
        if checks:
            found.append(Area(name, title, checks, status, headlines, len(unassessed)))
    return found


def challenger_sentence(run: JudgedRun) -> str | None:
    """Against the challenger that the model leads by least."""
    challengers = [check.memory["challenger"] for check in run.results.checks.values() if "challenger" in check.memory]
    return min(challengers, key=lambda challenger: challenger["lead"] or 0)["sentence"] if challengers else None


def not_applicable(run: JudgedRun) -> dict[str, list[str]]:
    """Titles of checks that did not apply, by reason. Those meant for another kind of model are no gap."""
    by_reason: dict[str, list[str]] = {}
    for name, check in run.results.checks.items():
        if check.status == "not_applicable" and not (
            name == "regression_fit" and run.results.run.task == "classification"
        ):
            by_reason.setdefault(check.reason or "", []).append(check.title)
    return by_reason
