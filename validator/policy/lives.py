"""Each finding's life over one model's runs: when it opened, was waived and closed."""

from dataclasses import dataclass, field

from validator.config import Waiver
from validator.policy.closing import LaterRun, ending_of, why_still_open
from validator.policy.findings import Ending, Finding, JudgedRun
from validator.policy.tracking import successor
from validator.results import Results


@dataclass
class Life:
    """Runs are named by their place in the history, from 0."""

    finding: Finding  # as it was last raised
    since: str  # when the run that first raised it was made, which may be before this history
    opened: int
    runs: int = 0  # for which it has been open
    waivers: list[tuple[int, Waiver]] = field(default_factory=list)  # each with its first run
    closed: int | None = None
    ending: Ending | None = None


def lives(history: list[JudgedRun]) -> list[Life]:
    """Of one model's runs, oldest first, whether or not each was the next one's baseline.

    A finding that closes and comes back has two lives.
    """
    found: list[Life] = []
    for place, run in enumerate(history):
        before = history[max(place - 1, 0)].results
        unclaimed = {finding.id: finding for finding in run.findings.unresolved}
        for life in found:
            if life.closed is None:
                _carry(life, place, run, before, unclaimed)
        for finding in unclaimed.values():
            life = Life(finding, finding.since or run.results.run.created, place)
            _extend(life, place, finding)
            found.append(life)
    return found


def _carry(
    life: Life, place: int, run: JudgedRun, before: Results, unclaimed: dict[str, Finding]
) -> None:
    """Closes the life, or extends it by this run's finding, which is then claimed."""
    old = life.finding
    judged = run.findings
    later = LaterRun(run.results, judged.findings, judged.pack, before)
    closed = {finding.id: finding for finding in judged.earlier if finding.trend == "closed"}
    recorded = closed.get(old.id)
    raised = successor(old, unclaimed)
    current = successor(old, {finding.id: finding for finding in judged.findings})
    # What a run said of a finding stands, even if this release would have ended it.
    if raised and raised.trend in ("repeated", "worse", "not_reassessed"):
        _extend(life, place, unclaimed.pop(raised.id))
    elif recorded:
        life.closed = place
        life.ending = recorded.ending
    elif ending := ending_of(old, later):
        life.closed = place
        life.ending = ending
    elif raised:
        _extend(life, place, unclaimed.pop(raised.id))
    elif why_still_open(old, current, later):
        _extend(life, place, old.model_copy(update={"trend": "not_reassessed"}))
    else:
        life.closed = place


def _extend(life: Life, place: int, finding: Finding) -> None:
    life.finding = finding
    life.since = min(life.since, finding.since or life.since)
    life.runs += 1
    if finding.waiver and finding.waiver not in (waiver for _, waiver in life.waivers):
        life.waivers.append((place, finding.waiver))
