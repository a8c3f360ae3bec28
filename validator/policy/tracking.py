"""What became of the findings of earlier runs."""

from dataclasses import dataclass

from validator.policy.closing import Review, why_still_open
from validator.policy.comparability import uncertainty
from validator.policy.findings import SEVERITY, Finding, JudgedRun
from validator.policy.rules import Pack
from validator.results import Results

NOISE_WITHOUT_INTERVAL = 0.1  # share of the earlier value


def track(
    findings: list[Finding], results: Results, pack: Pack, baseline: JudgedRun
) -> list[Finding]:
    """Marks open findings as new, repeated or worse. Returns the earlier ones that are not."""
    now = {finding.id: finding for finding in findings}
    for finding in findings:
        finding.trend = "new" if finding.open else None
    review = Review(results, findings, pack, baseline.results)
    earlier = []
    for old in baseline.findings.unresolved:
        current = _successor(old, now)
        if current and current.open:
            current.trend = "worse" if _worse(current, old) else "repeated"
            current.since = min(filter(None, (current.since, old.since)))
            continue
        obstacle = why_still_open(old, current, review)
        trend = "not_reassessed" if obstacle else "closed"
        earlier.append(old.model_copy(update={"trend": trend, "kept_open": obstacle}))
        if current and not obstacle:
            current.trend = "closed"
    return earlier


def _successor(old: Finding, now: dict[str, Finding]) -> Finding | None:
    return now.get(old.id) or now.get(old.later_id or "")


def _worse(now: Finding, old: Finding) -> bool:
    step = SEVERITY[now.unwaived or now.status] - SEVERITY[old.unwaived or old.status]
    if step or now.previous is None or now.value is None or now.limit != old.limit:
        return step < 0
    noise = uncertainty(now.low, now.high, old.low, old.high)
    if noise is None:
        noise = NOISE_WITHOUT_INTERVAL * abs(now.previous)
    return now.excess > old.excess and abs(now.value - now.previous) > noise


@dataclass(frozen=True)
class Unresolved:
    finding: Finding  # as it was last raised
    since: str
    runs: int  # for which it has been open


def unresolved_after(history: list[JudgedRun]) -> list[Unresolved]:
    """Of one model's runs, oldest first, whether or not each was the next one's baseline."""
    held: dict[str, Unresolved] = {}
    for before, run in zip([history[0], *history], history, strict=False):
        held = _carried(held, run, before.results)
    return list(held.values())


def _carried(held: dict[str, Unresolved], run: JudgedRun, before: Results) -> dict[str, Unresolved]:
    now = {finding.id: finding for finding in run.findings.findings}
    raised = {finding.id: finding for finding in run.findings.unresolved}
    review = Review(run.results, run.findings.findings, run.findings.pack, before)
    closed = {finding.id for finding in run.findings.earlier if finding.trend == "closed"}
    carried = {
        name: Unresolved(finding, finding.since or run.results.run.created, 1)
        for name, finding in raised.items()
    }
    for name, old in held.items():
        finding = _successor(old.finding, raised)
        if finding is None:
            current = _successor(old.finding, now)
            if name in closed or not why_still_open(old.finding, current, review):
                continue
            finding = old.finding.model_copy(update={"trend": "not_reassessed"})
        since = min(old.since, finding.since or old.since)
        carried[finding.id] = Unresolved(finding, since, old.runs + 1)
    return carried
