"""What a committee reads first: findings merged by rule, and one line an area."""

from collections import Counter
from dataclasses import dataclass

from validator.formats import listing, plural
from validator.policy.findings import SEVERITY, Finding, JudgedRun
from validator.policy.rules import Rule
from validator.results import AREAS, CheckResult

OUTCOMES = {
    "fail": "failed",
    "warn": "warned",
    "waived": "waived",
    "pass": "passed",
    "partly": "passed in part",
    "not_assessed": "not assessed",
}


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
        return (
            "worse"
            if "worse" in trends
            else "repeated"
            if "repeated" in trends
            else self.worst.trend
        )


def issues(run: JudgedRun) -> list[Issue]:
    """By severity; within it in the pack's order, which puts what matters most first."""
    found = []
    for rule in run.findings.pack.rules:
        own = [
            finding for finding in run.findings.findings if finding.rule == rule.id and finding.open
        ]
        if own:
            found.append(Issue(rule, sorted(own, key=lambda finding: SEVERITY[finding.status])))
    return sorted(found, key=lambda issue: SEVERITY[issue.worst.status])


def status_of(findings: list[Finding], checks: list[CheckResult]) -> str:
    statuses = sorted((finding.status for finding in findings), key=SEVERITY.__getitem__)
    if any(check.status == "error" for check in checks) and "fail" not in statuses:
        return "error"
    if statuses:
        return (
            "inconclusive"
            if statuses[0] == "pass" and any(f.inconclusive for f in findings)
            else statuses[0]
        )
    return "measured" if any(check.status == "measured" for check in checks) else "not_assessed"


def tally(findings: list[Finding]) -> str:
    """'5 rules: 1 warned, 4 passed.' A rule counts once, by its worst outcome."""
    by_rule: dict[str, set[str]] = {}
    for finding in findings:
        by_rule.setdefault(finding.rule, set()).add(finding.status)
    counts = Counter(
        "partly"
        if statuses == {"pass", "not_assessed"}
        else min(statuses, key=SEVERITY.__getitem__)
        for statuses in by_rule.values()
    )
    parts = [f"{counts[status]} {word}" for status, word in OUTCOMES.items() if counts[status]]
    return f"{plural(len(by_rule), 'rule')}: {', '.join(parts)}." if by_rule else "No rule applies."


@dataclass(frozen=True)
class Section:
    """One check, with what the rules made of it."""

    name: str
    check: CheckResult
    findings: list[Finding]
    gaps: list[str]  # what stays open, and why

    @property
    def status(self) -> str:
        return status_of(self.findings, [self.check])


def sections(run: JudgedRun) -> dict[str, Section]:
    found = {}
    for name, check in run.results.checks.items():
        if not check.expected:
            continue
        findings = [finding for finding in run.findings.findings if finding.check == name]
        found[name] = Section(name, check, findings, _gaps(findings, run.findings.pack.rules))
    return found


def _question(rule: Rule) -> str:
    if not rule.title:
        return f"the rule '{rule.id}'"
    starts_with_acronym = rule.title[1:2].isupper()
    return (
        f"whether {rule.title if starts_with_acronym else rule.title[0].lower() + rule.title[1:]}"
    )


def _gaps(findings: list[Finding], rules: list[Rule]) -> list[str]:
    by_reason: dict[str, list[str]] = {}
    for rule in rules:
        own = [finding for finding in findings if finding.rule == rule.id]
        if missed := [finding for finding in own if finding.status == "not_assessed"]:
            subjects = (
                f" ({listing((f.subject_label for f in missed), 3)})"
                if len(missed) < len(own)
                else ""
            )
            by_reason.setdefault(missed[0].message, []).append(_question(rule) + subjects)
    return [f"{'; '.join(questions)}. {reason}" for reason, questions in by_reason.items()]


@dataclass(frozen=True)
class Area:
    name: str
    title: str
    sections: list[Section]  # those that ran, or crashed
    status: str
    tally: str
    headlines: list[Finding]  # the required measure, and the worst finding if that is another
    partial: bool  # some rule could not be assessed, wholly or in part


def areas(run: JudgedRun, sections: dict[str, Section]) -> list[Area]:
    found = []
    required = {rule.id for rule in run.findings.pack.rules if rule.required}
    for name, title in AREAS.items():
        own = [section for section in sections.values() if section.check.area == name]
        findings = [finding for section in own for finding in section.findings]
        status = status_of(findings, [section.check for section in own])
        unassessed = {finding.rule for finding in findings if finding.status == "not_assessed"}
        if status == "pass" and unassessed & required:
            status = "not_assessed"
        ran = [section for section in own if section.check.status != "not_applicable"]
        partial = bool(unassessed) and status not in ("not_assessed", "inconclusive")
        if own:
            found.append(
                Area(
                    name,
                    title,
                    ran,
                    status,
                    tally(findings),
                    _headlines(findings, required),
                    partial,
                )
            )
    return found


def _headlines(findings: list[Finding], required: set[str]) -> list[Finding]:
    valued = [finding for finding in findings if finding.value is not None]
    main = [finding for finding in valued if finding.rule in required][:1]

    def gravity(finding: Finding) -> float:
        return SEVERITY["pass"] - 0.5 if finding.inconclusive else SEVERITY[finding.status]

    worst = sorted(
        valued,
        key=lambda finding: (gravity(finding), not finding.open and finding.format == "flag"),
    )[:1]
    return main + [finding for finding in worst if not main or gravity(finding) < gravity(main[0])]


def challenger_sentence(run: JudgedRun) -> str | None:
    """Against the challenger that the model leads by least."""
    challengers = [check.challenge for check in run.results.checks.values() if check.challenge]
    return (
        min(challengers, key=lambda challenge: challenge.lead or 0).sentence
        if challengers
        else None
    )


def required_but_set_aside(run: JudgedRun) -> int:
    facts, rules = run.results.run, run.findings.pack.rules
    return sum(
        rule.required and rule.is_for(facts.task) and facts.switched_off(rule.check)
        for rule in rules
    )


def not_applicable(sections: dict[str, Section]) -> dict[str, list[Section]]:
    """Checks that did not apply, by reason."""
    by_reason: dict[str, list[Section]] = {}
    for section in sections.values():
        if section.check.status == "not_applicable":
            by_reason.setdefault(section.check.reason or "", []).append(section)
    return by_reason
