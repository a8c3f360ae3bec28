"""What a committee reads first: findings merged by rule, and one line an area."""

from dataclasses import dataclass, field, replace

from validator.config import Settings, Waiver
from validator.formats import in_a_sentence, listing
from validator.policy.findings import SEVERITY, Finding, Findings, JudgedRun
from validator.policy.rules import Rule
from validator.report.sections import Area, Section, areas_of, not_applicable, sections_of
from validator.report.sizes import largest_first
from validator.results import CheckResult, Run, Size, find_metric

MOST_SYMPTOMS = 3  # named beside their cause
ENDINGS = {
    None: "closed",
    "retired": "retired with the old model",
    "past": "ended: the data have moved on from its period",
    "reviewed": "ended by the validator",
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
        for name, one in sections_of(run.results.checks, judged).items()
        if name not in need_model
    }
    return Digest(
        run=run.results.run,
        config=run.results.run.settings,
        checks=run.results.checks,
        judged=judged,
        issues=issues(run.findings),
        sections=sections,
        areas=areas_of(sections, run.findings.pack.rules),
        not_applicable=not_applicable(sections),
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
        metric = find_metric(check.tables, rule.column) if check else None
        if metric is None or rule.required or not rule.is_for(run.results.run):
            continue
        table, _ = metric
        if not table.rows and any(key.kind == "feature" for key in table.keys):
            found.add(rule.id)
    return found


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
