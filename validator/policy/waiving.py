"""Which findings a waiver covers: those no graver and no larger than it was granted for."""

import datetime

from validator.config import Waiver
from validator.formats import exact, show
from validator.policy.findings import SEVERITY, Finding

WORDS = {"warn": "a warning", "incomplete": "incomplete evidence", "fail": "a failure"}


def waive(
    findings: list[Finding], waivers: list[Waiver], today: datetime.date, record: list[Finding]
) -> list[str]:
    """Returns what page one must say. `record` holds this model's findings as last judged."""
    notes = []
    for waiver in waivers:
        named = [
            finding for finding in findings if finding.open and waiver.finding in finding.names
        ]
        title = f"The waiver for '{waiver.finding}'"
        if not named:
            notes.append(f"{title} matches no open finding.")
        elif waiver.expires < today:
            notes.append(f"{title} expired on {waiver.expires} and no longer applies.")
        else:
            remarks = [_apply(waiver, finding, record) for finding in named]
            notes += [f"{title} {remark}" for remark in dict.fromkeys(remarks) if remark]
        for finding in named:
            finding.outside_waiver = finding.status != "waived"
    return notes


def outliving_their_model(findings: list[Finding], earlier: list[Finding]) -> list[str]:
    """Notes on the waivers that now cover another model than the one they were granted for."""
    of_old_model = [old.waiver for old in earlier if old.ending == "retired"]
    waivers = [finding.waiver for finding in findings if finding.waiver]
    names = dict.fromkeys(waiver.finding for waiver in waivers if waiver in of_old_model)
    return [
        f"The waiver for '{name}' was granted for the old model: confirm or withdraw it."
        for name in names
    ]


def _apply(waiver: Waiver, finding: Finding, record: list[Finding]) -> str:
    """Waives the finding if it can. Returns a remark, if one is called for."""
    level = finding.unwaived_level
    sides = (old.granted_side or old.side for old in _as_last_seen(finding, record))
    finding.granted_side = next(filter(None, sides), finding.side)
    granted = waiver.severity or _granted_at(finding, record)
    if SEVERITY[level] < SEVERITY[granted]:
        return (
            f"covers {WORDS[granted]}, and not {WORDS[level]}. "
            f"If that is accepted too, state 'severity: {level}'."
        )
    if breach := _past_bounds(waiver, finding):
        return f"does not cover '{finding.id}': {breach}."
    finding.unwaived = finding.unwaived or finding.status
    finding.status = "waived"
    finding.waiver = waiver
    if waiver.severity is None and level != "warn":
        return f"states no severity. It is taken to cover {WORDS[level]}, as last judged."
    return ""


def _as_last_seen(finding: Finding, record: list[Finding]) -> list[Finding]:
    return [old for old in record if old.open and finding.id in (old.id, old.later_id)]


def _granted_at(finding: Finding, record: list[Finding]) -> str:
    """For a waiver that does not say: the severity that its approver had seen, or a warning.

    A finding that has outgrown its waiver does not come under it by being repeated.
    """
    seen = _as_last_seen(finding, record)
    levels = ["warn" if old.outside_waiver else old.unwaived_level for old in seen]
    waived = [old.unwaived_level for old in seen if old.status == "waived"]
    return max(levels[:1] + waived, key=SEVERITY.__getitem__, default="warn")


def _past_bounds(waiver: Waiver, finding: Finding) -> str:
    if waiver.ceiling is None and waiver.floor is None:
        if finding.side in (None, finding.granted_side):
            return ""
        bound = "ceiling" if finding.side == "above" else "floor"
        return f"the error has changed sides. If that is accepted too, state a {bound}"
    if finding.value is None:
        return "its value is not shown, so it cannot be held to the waiver's bounds"
    value = show(finding.value, finding.format)
    if waiver.ceiling is not None and finding.value > waiver.ceiling:
        return f"{value} is above its ceiling of {exact(waiver.ceiling, finding.format)}"
    if waiver.floor is not None and finding.value < waiver.floor:
        return f"{value} is below its floor of {exact(waiver.floor, finding.format)}"
    # A bound on the harmless side alone would let the finding grow without end.
    if finding.side == "below" and waiver.floor is None:
        return f"{value} is too low, and the waiver states a ceiling but no floor"
    if finding.side == "above" and waiver.ceiling is None:
        return f"{value} is too high, and the waiver states a floor but no ceiling"
    return ""
