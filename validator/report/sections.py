"""What the rules made of each check, and of each area of checks."""

from collections import Counter
from dataclasses import dataclass

from validator.formats import in_a_sentence, listing, plural
from validator.policy.findings import CLEAR, SEVERITY, Finding, Findings
from validator.policy.rules import Rule
from validator.results import AREAS, UNJUDGED_AREAS, CheckResult, find_metric

OUTCOMES = {
    "fail": "failed",
    "warn": "warned",
    "waived": "waived",
    "note": "noted",
    "pass": "passed",
    "partly": "passed in part",
    "not_assessed": "not assessed",
}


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

    @property
    def passed_in_part(self) -> bool:
        return self.status in CLEAR and bool(self.gaps)

    @property
    def is_set_aside(self) -> bool:
        """An explainer that raised nothing stands in an appendix."""
        is_quiet = not any(finding.open for finding in self.findings)
        return self.check.explainer and self.check.status == "measured" and is_quiet


@dataclass(frozen=True)
class Area:
    name: str
    title: str
    sections: list[Section]  # those that ran, or crashed
    status: str
    tally: str
    headlines: list[Finding]  # the required measure, and the worst finding if that is another
    partial: bool  # some rule could not be assessed, wholly or in part
    rules: set[str]  # the ids of those that count here
    is_judged: bool  # false where it only describes or advises


def status_of(findings: list[Finding], checks: list[CheckResult]) -> str:
    worst = min(findings, key=lambda one: one.severity).level if findings else None
    if worst != "fail" and any(check.status == "error" for check in checks):
        return "error"
    if worst in CLEAR and any(finding.inconclusive for finding in findings):
        return "inconclusive"
    if worst:
        return worst
    return "measured" if any(check.status == "measured" for check in checks) else "not_assessed"


def tally(findings: list[Finding]) -> str:
    """'5 rules: 1 warned, 4 passed.' A rule counts once, by its worst outcome."""
    by_rule: dict[str, set[str]] = {}
    for finding in findings:
        by_rule.setdefault(finding.rule, set()).add(finding.status)
    if not by_rule:
        return "No rule applies."
    counts = Counter(_outcome(statuses) for statuses in by_rule.values())
    parts = [f"{counts[status]} {word}" for status, word in OUTCOMES.items() if counts[status]]
    return f"{plural(len(by_rule), 'rule')}: {', '.join(parts)}."


def _outcome(statuses: set[str]) -> str:
    if statuses == {"pass", "not_assessed"}:
        return "partly"
    return min(statuses, key=SEVERITY.__getitem__)


def sections_of(checks: dict[str, CheckResult], judged: Findings) -> dict[str, Section]:
    found = {}
    for name, check in checks.items():
        if check.expected:
            findings = [finding for finding in judged.findings if finding.check == name]
            found[name] = Section(name, check, findings, _gaps(findings, judged.pack.rules))
    return found


def _gaps(findings: list[Finding], rules: list[Rule]) -> list[str]:
    by_reason: dict[str, list[str]] = {}
    for rule in rules:
        own = [finding for finding in findings if finding.rule == rule.id]
        missed = [finding for finding in own if finding.status == "not_assessed"]
        if not missed:
            continue
        question = _question(rule)
        if len(missed) < len(own):
            question += f" ({listing((finding.subject_label for finding in missed), 3)})"
        by_reason.setdefault(missed[0].message, []).append(question)
    return [f"{'; '.join(questions)}. {reason}" for reason, questions in by_reason.items()]


def _question(rule: Rule) -> str:
    if not rule.title:
        return f"the rule '{rule.id}'"
    return f"whether {in_a_sentence(rule.title)}"


def areas_of(sections: dict[str, Section], rules: list[Rule]) -> list[Area]:
    required = {rule.id for rule in rules if rule.required}
    only_noting = {rule.id for rule in rules if list(rule.levels) == ["note"]}
    by_area: dict[str, list[Finding]] = {}
    for section in sections.values():
        for finding in section.findings:
            by_area.setdefault(_area_of(finding, section.check), []).append(finding)
    found = []
    for name in AREAS:
        own = [section for section in sections.values() if section.check.area == name]
        if own or name in by_area:
            found.append(_area(name, own, by_area.get(name, []), required, only_noting))
    return found


def _area_of(finding: Finding, check: CheckResult) -> str:
    _, column = find_metric(check.tables, finding.column) or (None, None)
    return column.area if column and column.area in AREAS else check.area


def _area(
    name: str,
    sections: list[Section],
    findings: list[Finding],
    required: set[str],
    only_noting: set[str],
) -> Area:
    unassessed = {finding.rule for finding in findings if finding.status == "not_assessed"}
    status = status_of(findings, [section.check for section in sections])
    if status in CLEAR and unassessed & required:
        status = "not_assessed"
    return Area(
        name=name,
        title=AREAS[name],
        sections=[section for section in sections if section.check.status != "not_applicable"],
        status=status,
        tally=tally(findings),
        headlines=_headlines(sorted(findings, key=lambda one: one.rule in only_noting), required),
        partial=bool(unassessed) and status not in ("not_assessed", "inconclusive"),
        rules={finding.rule for finding in findings},
        is_judged=bool(findings) or name not in UNJUDGED_AREAS,
    )


def _headlines(findings: list[Finding], required: set[str]) -> list[Finding]:
    valued = [finding for finding in findings if finding.value is not None]
    if not valued:
        return []
    worst = min(valued, key=lambda finding: (_gravity(finding), _says_little(finding)))
    main = next((finding for finding in valued if finding.rule in required), worst)
    return [main, worst] if _gravity(worst) < _gravity(main) else [main]


def _gravity(finding: Finding) -> float:
    """As severity, with an inconclusive finding just ahead of a note."""
    return SEVERITY["note"] - 0.5 if finding.inconclusive else finding.severity


def _says_little(finding: Finding) -> bool:
    """A pass that is past its first limit rests on a further condition, which is not shown."""
    return finding.status == "pass" and (finding.format == "flag" or finding.excess > 0)


def not_applicable(sections: dict[str, Section]) -> dict[str, list[Section]]:
    by_reason: dict[str, list[Section]] = {}
    for section in sections.values():
        if section.check.status == "not_applicable":
            by_reason.setdefault(section.check.reason or "", []).append(section)
    return by_reason
