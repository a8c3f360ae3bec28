"""What a committee reads first: findings merged by rule, and one line an area."""

from collections import Counter
from dataclasses import dataclass, field, replace

from validator.config import Settings, Waiver
from validator.formats import in_a_sentence, listing, plural
from validator.policy.findings import CLEAR, SEVERITY, Finding, Findings, JudgedRun
from validator.policy.rules import Rule
from validator.report.sizes import largest_first
from validator.results import AREAS, UNJUDGED_AREAS, CheckResult, Run, Size, find_metric

MOST_SYMPTOMS = 3  # named beside their cause
ENDINGS = {
    None: "closed",
    "retired": "retired with the old model",
    "past": "ended: the data have moved on from its period",
    "reviewed": "ended by the validator",
}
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
class Issue:
    """The findings of one rule, worst first, and those of other rules that they account for."""

    number: int  # by which every part of the report refers to it; a symptom has its cause's
    rule: Rule
    findings: list[Finding]
    symptoms: list[Issue] = field(default_factory=list)

    @property
    def is_ended(self) -> bool:
        """The validator has dismissed or closed all of it, or all that a mere note causes."""
        judged_by = [self] if self.worst.open else self.symptoms
        still_raised = [one for issue in judged_by for one in issue.findings if one.open]
        return all(one.response and one.response.ending for one in still_raised)

    @property
    def worst(self) -> Finding:
        return self.findings[0]

    @property
    def gravest(self) -> Finding:
        """A cause is as grave as the worst that it does."""
        return min((issue.worst for issue in self.with_symptoms), key=_severity)

    @property
    def with_symptoms(self) -> list[Issue]:
        return [self, *self.symptoms]

    @property
    def title(self) -> str:
        return self.rule.headline

    @property
    def size(self) -> Size | None:
        """Its own, or for a cause that is only a note, that of what it causes."""
        return self._spokesman.size

    @property
    def _spokesman(self) -> Finding:
        return self.worst if self.worst.open else self.gravest

    @property
    def next_step(self) -> str:
        """What was tried, and the rule's advice unless that is shown to work."""
        first = self._spokesman
        if not first.tried:
            return self.rule.action
        if not first.cleared_by:
            return f"{self.rule.action} {first.tried[0]}".strip()
        others = [one for one in self.findings if one.open and one is not first]
        left = [one.subject_label for one in others if first.cleared_by[0] not in one.cleared_by]
        return first.tried[0] + (f" That leaves {listing(left, 2)}." if left else "")

    @property
    def trend(self) -> str | None:
        trends = {finding.trend for finding in self.findings}
        for trend in ("worse", "repeated"):
            if trend in trends:
                return trend
        return self.worst.trend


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


@dataclass(frozen=True)
class Digest:
    """A judged run, sorted for its readers. Every part of the outline is made from this."""

    run: Run
    config: Settings
    checks: dict[str, CheckResult]
    judged: Findings
    issues: list[Issue]
    sections: dict[str, Section]
    areas: list[Area]
    not_applicable: dict[str, list[Section]]  # by reason
    need_model: dict[str, CheckResult]  # by name; they do not apply to scores, and show only here
    need_features: set[str]  # the same for rules, by id, where the scores come without features
    challenger: str | None
    required_but_set_aside: int  # rules


def digest_of(run: JudgedRun) -> Digest:
    need_model = _needing_a_model(run)
    need_features = _needing_features(run)
    applying = [
        finding
        for finding in run.findings.findings
        if finding.check not in need_model and finding.rule not in need_features
    ]
    judged = run.findings.model_copy(update={"findings": applying})
    sections = {
        name: one
        for name, one in _sections(run.results.checks, judged).items()
        if name not in need_model
    }
    return Digest(
        run=run.results.run,
        config=run.results.run.settings,
        checks=run.results.checks,
        judged=judged,
        issues=issues(run.findings),
        sections=sections,
        areas=_areas(sections, run.findings.pack.rules),
        not_applicable=_not_applicable(sections),
        need_model=need_model,
        need_features=need_features,
        challenger=_challenger_sentence(run),
        required_but_set_aside=_required_but_set_aside(run),
    )


def issues(judged: Findings) -> list[Issue]:
    """By severity; within it by size, and else in the pack's order, which puts causes first."""
    raised = [finding for finding in judged.findings if finding.raised]
    leading = []
    for issue in _by_rule([finding for finding in raised if not finding.cause], judged):
        own = {finding.id for finding in issue.findings}
        symptoms = _by_rule([finding for finding in raised if finding.cause in own], judged)
        leading.append(replace(issue, symptoms=symptoms))
    # Evidence that cannot support a verdict ranks with the failures, which may rest on it.
    leading.sort(key=lambda issue: max(issue.gravest.severity, SEVERITY["incomplete"]))
    leading = largest_first(leading, lambda issue: issue.size, lambda issue: issue.gravest.level)
    numbers = dict(judged.numbers)
    for issue in leading:
        numbers.setdefault(issue.rule.id, max(numbers.values(), default=0) + 1)
    return [_numbered(issue, numbers[issue.rule.id]) for issue in leading]


def with_symptoms(leading: list[Issue]) -> list[Issue]:
    return [issue for cause in leading for issue in cause.with_symptoms]


def numbers_for(judged: Findings, first_judged: Findings | None) -> dict[str, int]:
    """Minutes cite a finding by its number, so one that was given once is never given again."""
    numbers = {}
    if first_judged:
        numbers = first_judged.numbers | {one.rule.id: one.number for one in issues(first_judged)}
    now = issues(judged.model_copy(update={"numbers": numbers}))
    return numbers | {issue.rule.id: issue.number for issue in now}


def _by_rule(findings: list[Finding], judged: Findings) -> list[Issue]:
    found = []
    for rule in judged.pack.rules:
        if own := [finding for finding in findings if finding.rule == rule.id]:
            own.sort(key=_severity)
            found.append(Issue(0, rule, largest_first(own, lambda one: one.size, _severity)))
    return found


def _numbered(issue: Issue, number: int) -> Issue:
    gravest_first = sorted(issue.symptoms, key=lambda symptom: symptom.worst.severity)
    symptoms = [replace(symptom, number=number) for symptom in gravest_first]
    return replace(issue, number=number, symptoms=symptoms)


def cautions_of(judged: Findings) -> list[str]:
    """What changes the meaning of a whole run: a new model, and findings that are cautions."""
    leading = {finding.rule for finding in judged.findings if finding.open and not finding.cause}
    rules = [rule for rule in judged.pack.rules if rule.caution and rule.id in leading]
    lines = [f"{rule.headline}." for rule in rules]
    if judged.changes and judged.changes.new_model:
        lines.append(judged.changes.new_model)
    return lines


def what_goes_with(issue: Issue) -> str:
    titles = [in_a_sentence(symptom.title) for symptom in issue.symptoms]
    rest = f"; and {len(titles) - MOST_SYMPTOMS} more" if len(titles) > MOST_SYMPTOMS else ""
    return f"With it: {'; '.join(titles[:MOST_SYMPTOMS])}{rest}."


def status_of(findings: list[Finding], checks: list[CheckResult]) -> str:
    worst = min(findings, key=_severity).level if findings else None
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


def one_for_each_waiver(findings: list[Finding]) -> list[tuple[Finding, Waiver]]:
    """A waiver of a whole rule covers many findings, and the first stands for them."""
    first: dict[str, tuple[Finding, Waiver]] = {}
    for finding in findings:
        if finding.waiver:
            first.setdefault(finding.waiver.finding, (finding, finding.waiver))
    return list(first.values())


def waiver_terms(waiver: Waiver) -> str:
    terms = [f"until {waiver.expires}"]
    if waiver.floor is not None:
        terms.append(f"for values down to {waiver.floor:g}")
    if waiver.ceiling is not None:
        terms.append(f"for values up to {waiver.ceiling:g}")
    return ", ".join(terms)


def _severity(finding: Finding) -> int:
    return finding.severity


def _outcome(statuses: set[str]) -> str:
    if statuses == {"pass", "not_assessed"}:
        return "partly"
    return min(statuses, key=SEVERITY.__getitem__)


def _needing_a_model(run: JudgedRun) -> dict[str, CheckResult]:
    """One that the pack requires is a gap in the evidence, and stays among those not assessed."""
    rules = [rule for rule in run.findings.pack.rules if rule.is_for(run.results.run)]
    required = {rule.check for rule in rules if rule.required}
    return {
        name: check
        for name, check in run.results.checks.items()
        if check.needs_model and check.expected and name not in required
    }


def _needing_features(run: JudgedRun) -> set[str]:
    """Rules that judge features one by one, have none to judge, and are not required."""
    if run.results.run.has_model or run.results.run.labels:
        return set()
    found = set()
    for rule in run.findings.pack.rules:
        check = run.results.checks.get(rule.check)
        table, _ = (check and find_metric(check.tables, rule.column)) or (None, None)
        if table is None or table.rows or rule.required or not rule.is_for(run.results.run):
            continue
        if any(key.kind == "feature" for key in table.keys):
            found.add(rule.id)
    return found


def _sections(checks: dict[str, CheckResult], judged: Findings) -> dict[str, Section]:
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


def _areas(sections: dict[str, Section], rules: list[Rule]) -> list[Area]:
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
    return SEVERITY["note"] - 0.5 if finding.inconclusive else _severity(finding)


def _says_little(finding: Finding) -> bool:
    """A pass that is past its first limit rests on a further condition, which is not shown."""
    return finding.status == "pass" and (finding.format == "flag" or finding.excess > 0)


def _not_applicable(sections: dict[str, Section]) -> dict[str, list[Section]]:
    by_reason: dict[str, list[Section]] = {}
    for section in sections.values():
        if section.check.status == "not_applicable":
            by_reason.setdefault(section.check.reason or "", []).append(section)
    return by_reason


def _challenger_sentence(run: JudgedRun) -> str | None:
    """Against the challenger that the model leads by least."""
    challenges = [check.challenge for check in run.results.checks.values() if check.challenge]
    if not challenges:
        return None
    return min(challenges, key=lambda challenge: challenge.lead or 0).sentence


def _required_but_set_aside(run: JudgedRun) -> int:
    facts = run.results.run
    rules = [rule for rule in run.findings.pack.rules if rule.required and rule.is_for(facts)]
    return sum(facts.switched_off(rule.check) for rule in rules)
