"""Applies a pack to results, and gives the verdict."""

import datetime
from dataclasses import dataclass, field

from validator.config import Waiver
from validator.formats import listing
from validator.policy import causes, changes, tracking, trials
from validator.policy.applying import apply, terms_of
from validator.policy.findings import Finding, Findings, JudgedRun, Verdict
from validator.policy.reviewing import add_review
from validator.policy.rules import Pack, Rule
from validator.policy.stored_rules import fitted_to_stored
from validator.policy.waiving import outliving_their_model, waive
from validator.results import CheckResult, Complaint, Results
from validator.review import FullReview


@dataclass(frozen=True)
class Policy:
    """All that results are judged by."""

    pack: Pack
    waivers: list[Waiver] = field(default_factory=list)
    baseline: JudgedRun | None = None
    # Stored results' own findings: all that is left of the groups that are too small to show.
    first_judged: Findings | None = None
    review: FullReview | None = None


def judge(results: Results, policy: Policy, today: datetime.date | None = None) -> Findings:
    today = today or datetime.date.today()
    pack = policy.pack
    if policy.first_judged:
        pack = fitted_to_stored(pack, results, policy.first_judged.pack)
    baseline = policy.baseline
    rules = [rule for rule in pack.rules if _applies(rule, results)]
    inherited = tracking.inherited(results, pack, baseline) if baseline else []
    findings = [
        finding for rule in rules for finding in _findings(rule, results, policy, inherited)
    ]
    as_first_judged = policy.first_judged.findings if policy.first_judged else []
    waiver_notes = waive(findings, policy.waivers, today, as_first_judged + inherited)
    causes.link(findings, pack)
    gaps = _gaps(results, pack, findings)
    _withdraw_passes(findings, pack)
    earlier = tracking.track(findings, results, pack, baseline) if baseline else []
    trials.judge_trials(results, findings, pack)
    judged = Findings(
        verdict=_verdict(findings, gaps),
        judged_on=today.isoformat(),
        incomplete_because=gaps,
        findings=findings,
        earlier=earlier,
        waiver_notes=waiver_notes + outliving_their_model(findings, earlier),
        changes=changes.describe(results, pack, baseline) if baseline else None,
        pack=pack,
    )
    add_review(judged, results.run, policy.review, baseline, policy.first_judged, inherited)
    return judged


def complaints(results: Results, policy: Policy) -> list[Complaint]:
    """The raised findings, the gravest first, for the measuring that they call for."""
    findings = judge(results, policy).findings
    about_data = {one.id for one in findings if results.checks[one.check].area == "data"}
    found: dict[str, Complaint] = {}
    for finding in sorted(findings, key=lambda finding: finding.severity):
        if finding.raised and not finding.withheld:
            complaint = Complaint(
                metric=finding.metric,
                subject=finding.subject,
                features=finding.features,
                is_open=finding.open,
                from_the_data=finding.cause in about_data and finding.id not in about_data,
            )
            found.setdefault(finding.key, complaint)
    return list(found.values())


def _applies(rule: Rule, results: Results) -> bool:
    check = results.checks.get(rule.check)
    return check is not None and rule.is_for(results.run) and (check.expected or rule.required)


def _findings(
    rule: Rule, results: Results, policy: Policy, inherited: list[Finding]
) -> list[Finding]:
    before = policy.baseline.results if policy.baseline else None
    findings = apply(rule, results, before, inherited)
    first = policy.first_judged.findings if policy.first_judged else []
    later_ids = {finding.id: finding.later_id for finding in first}
    for finding in findings:
        finding.later_id = later_ids.get(finding.id)
        if finding.withheld and policy.first_judged:
            _recall(finding, rule, policy.first_judged)
        if finding.open:
            finding.since = results.run.created
            finding.terms = terms_of(finding, rule, results)
    return sorted(findings, key=lambda finding: (finding.severity, -finding.excess))


def _recall(finding: Finding, rule: Rule, first_judged: Findings) -> None:
    """A withheld value cannot be judged again. A pass stands only if its rule does."""
    for old in first_judged.findings:
        is_same = (old.id, old.metric) == (finding.id, finding.metric)
        if is_same and (old.open or rule in first_judged.pack.rules):
            finding.status = old.unwaived or old.status
            finding.voids_evidence = old.voids_evidence
            finding.message = old.message


def _gaps(results: Results, pack: Pack, findings: list[Finding]) -> list[str]:
    """Why the run is incomplete."""
    judged = [check for check in results.checks.values() if not check.advisory]
    crashed = [check for check in judged if check.status == "error"]
    gaps = [f"{check.title} crashed: {check.reason}" for check in crashed]
    gaps += _gaps_of_rules(results, pack, findings)
    if lacking := _lacking_checks(results, pack):
        gaps.append(
            f"These results lack checks that the pack asks for ({listing(lacking)}): "
            "validate again with it."
        )
    if all(finding.status == "not_assessed" for finding in findings):
        gaps.append("No rule was assessed.")
    return gaps


def _gaps_of_rules(results: Results, pack: Pack, findings: list[Finding]) -> list[str]:
    raised = {finding.rule for finding in findings if finding.open}
    excused = {name for rule in pack.rules if rule.id in raised for name in rule.stands_in_for}
    gaps = []
    for rule in pack.rules:
        own = [finding for finding in findings if finding.rule == rule.id]
        if any(finding.level == "incomplete" for finding in own):
            gaps.append(f"This evidence cannot support a verdict. {rule.headline}.")
        unassessed = [finding for finding in own if finding.status == "not_assessed"]
        if rule.required and unassessed and rule.id not in excused:
            check = results.checks[rule.check]
            if check.status != "error":  # a crash is a gap of its own
                gaps.append(_required_gap(rule, unassessed[0], check))
    return gaps


def _lacking_checks(results: Results, pack: Pack) -> list[str]:
    required = {rule.check for rule in pack.rules if rule.required}
    excused = set(results.run.predates) - required
    absent = [name for name in pack.checks if name not in results.checks and name not in excused]
    return [name for name in absent if not results.run.switched_off(name)]


def _withdraw_passes(findings: list[Finding], pack: Pack) -> None:
    """What the pack requires cannot be shown on evidence that supports no verdict."""
    if not any(finding.level == "incomplete" for finding in findings):
        return
    required = {rule.id for rule in pack.rules if rule.required}
    for finding in findings:
        if finding.rule in required and finding.status == "pass":
            finding.status = "not_assessed"
            finding.inconclusive = True
            finding.message = "It is within its limit, on evidence that cannot support a verdict."


def _required_gap(rule: Rule, finding: Finding, check: CheckResult) -> str:
    causes = [str(part) for part in check.untested if rule.column in part.metrics]
    return " ".join([f"The required rule '{rule.id}' was not assessed.", finding.message, *causes])


def _verdict(findings: list[Finding], gaps: list[str]) -> Verdict:
    statuses = {finding.status for finding in findings}
    if "fail" in statuses:
        return "fail"
    if gaps:
        return "incomplete"
    return "warn" if "warn" in statuses else "pass"
