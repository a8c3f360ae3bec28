"""What became of the findings of earlier runs."""

from validator.policy.closing import LaterRun, ending_of, why_still_open
from validator.policy.comparability import uncertainty
from validator.policy.findings import SEVERITY, Finding, JudgedRun
from validator.policy.rules import Pack
from validator.results import Results

NOISE_WITHOUT_INTERVAL = 0.1  # share of the earlier value


def inherited(results: Results, pack: Pack, baseline: JudgedRun) -> list[Finding]:
    """The baseline's unresolved findings, without those that have lost their model or period."""
    later = LaterRun(results, [], pack, baseline.results)
    return [old for old in baseline.findings.unresolved if not ending_of(old, later)]


def track(
    findings: list[Finding], results: Results, pack: Pack, baseline: JudgedRun
) -> list[Finding]:
    """Marks open findings as new, repeated or worse. Returns the earlier ones that are not."""
    now = {finding.id: finding for finding in findings}
    for finding in findings:
        finding.trend = "new" if finding.open else None
    later = LaterRun(results, findings, pack, baseline.results)
    earlier = []
    for old in baseline.findings.unresolved:
        if ending := ending_of(old, later):
            update = {"trend": "closed", "ending": ending, "kept_open": ""}
            earlier.append(old.model_copy(update=update))
            continue
        current = successor(old, now)
        if current and current.open:
            has_turned = {current.side, old.side} == {"above", "below"}
            current.trend = "worse" if has_turned or _worse(current, old) else "repeated"
            current.since = min(filter(None, (current.since, old.since)))
            continue
        obstacle = why_still_open(old, current, later)
        trend = "not_reassessed" if obstacle else "closed"
        earlier.append(old.model_copy(update={"trend": trend, "kept_open": obstacle}))
        if current and not obstacle:
            current.trend = "closed"
    return earlier


def successor(old: Finding, now: dict[str, Finding]) -> Finding | None:
    return now.get(old.id) or now.get(old.later_id or "")


def _worse(now: Finding, old: Finding) -> bool:
    step = SEVERITY[now.unwaived or now.status] - SEVERITY[old.unwaived or old.status]
    if step or now.previous is None or now.value is None or now.limit != old.limit:
        return step < 0
    noise = uncertainty(now.low, now.high, old.low, old.high)
    if noise is None:
        noise = NOISE_WITHOUT_INTERVAL * abs(now.previous)
    return now.excess > old.excess and abs(now.value - now.previous) > noise
