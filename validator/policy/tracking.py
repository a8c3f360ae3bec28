"""Which numbers can be compared with the baseline's, and what became of its findings."""

import math
from typing import Any

from validator.formats import listing
from validator.policy.findings import SEVERITY, Finding, JudgedRun
from validator.results import Results

# Settings that change what a check's numbers mean, beside its own parameters.
_MEANINGS = {
    "data.weight": None,
    "data.special_values": (
        "monotonicity",
        "pdp_ale",
        "missing_values",
        "data_quality",
        "drift",
        "what_if",
        "robustness",
    ),
    "decision.cutoff": ("fairness", "reason_codes"),
    "decision.grades": ("calibration", "rating_scale", "what_if", "robustness"),
    "decision.reason_baseline": ("reason_codes",),
    "decision.reason_floor": ("reason_codes",),
    "data.target": None,
    "data.event": None,
}


def _flat(value: Any, prefix: str = "") -> dict[str, Any]:
    if not isinstance(value, dict) or prefix == "decision.grades":
        return {prefix: value}
    return {
        name: item
        for key, part in value.items()
        for name, item in _flat(part, f"{prefix}.{key}".lstrip(".")).items()
    }


def different(now: dict[str, Any], before: dict[str, Any]) -> dict[str, tuple[Any, Any]]:
    now, before = _flat(now), _flat(before)
    return {
        key: (before.get(key), now.get(key))
        for key in {**before, **now}
        if before.get(key) != now.get(key)
    }


def settings_of(results: Results) -> dict[str, Any]:
    return results.run.settings.model_dump(
        mode="json", exclude={"narrative", "waivers", "report", "rules"}
    )


def not_comparable(results: Results, before: Results) -> dict[str, str]:
    settings = different(settings_of(results), settings_of(before))
    reasons = {}
    for name, check in results.checks.items():
        if name in before.checks and check.status == before.checks[name].status == "measured":
            changed = list(different(check.parameters, before.checks[name].parameters))
            changed += [
                key
                for key, checks in _MEANINGS.items()
                if key in settings and (checks is None or name in checks)
            ]
            if changed:
                reasons[name] = f"{listing(changed)} changed"
    return reasons


def track(findings: list[Finding], results: Results, baseline: JudgedRun) -> list[Finding]:
    """Marks open findings as new, repeated or worse, and returns the earlier ones that are no longer open."""
    before = {finding.id: finding for finding in baseline.findings.unresolved}
    now = {finding.id: finding for finding in findings}
    for finding in findings:
        if finding.open:
            old = before.get(finding.id)
            finding.trend = (
                "new" if old is None else "worse" if _worse(finding, old) else "repeated"
            )
            finding.since = old.since if old else finding.since
    earlier = []
    for old in before.values():
        current = now.get(old.id)
        if current is None or not current.open:
            # Only a pass closes a finding, or the feature's removal from the model. Skipping the check does not.
            feature = (old.subject or "").split(" / ")[0]
            removed = (
                feature in baseline.results.run.labels
                and bool(results.run.labels)
                and feature not in results.run.labels
            )
            trend = (
                "closed" if removed or (current and current.status == "pass") else "not_reassessed"
            )
            earlier.append(old.model_copy(update={"trend": trend}))
            if current and trend == "closed":
                current.trend = "closed"
    return earlier


def _worse(now: Finding, old: Finding) -> bool:
    step = SEVERITY[now.status] - SEVERITY[old.unwaived or old.status]
    if step or now.previous is None or now.value is None or now.limit != old.limit:
        return step < 0
    noise = uncertainty(now.low, now.high, old.low, old.high)
    return now.excess > old.excess and abs(now.value - now.previous) > (
        0.1 * abs(now.previous) if noise is None else noise
    )


def uncertainty(*ends: float | None) -> float | None:
    """Half-width of the 95% interval of a difference between two independent estimates."""
    low, high, old_low, old_high = ends
    if low is None or high is None or old_low is None or old_high is None:
        return None
    return math.hypot(high - low, old_high - old_low) / 2
