"""Joins the validator's review to what the rules found. It changes no status and no verdict."""

import datetime
import hashlib

from validator.policy.findings import Finding, Findings, JudgedRun, Own
from validator.results import Run
from validator.review import FullReview, OwnFinding, Response, ReviewDecision

OTHER_DATA = "The review's decision was made on another model or other data, and is not shown."
OTHER_OUTCOME = "The earlier decision was made on other findings, and is not shown."


def fingerprint(run: Run, judged: Findings) -> str:
    """Of what a decision is about. Neither a rerun nor a waiver changes it."""
    return f"{_of_data(run)}-{_digest(str(_open_levels(judged)))}"


def _open_levels(judged: Findings) -> list[tuple[str, str]]:
    return sorted((one.id, one.unwaived_level) for one in judged.findings if one.open)


def _of_data(run: Run) -> str:
    hashes = [file.sha256 for kind in ("model", "data") for file in run.files(kind)]
    return f"run-{_digest(run.digests.get('scores') or str(hashes))}"


def _digest(facts: str) -> str:
    return hashlib.sha256(facts.encode()).hexdigest()[:12]


def _is_of_other_data(review: FullReview, run: Run, baseline: JudgedRun | None) -> bool:
    """Without `of`, a review that stands unchanged from the baseline was written for that."""
    if review.of is not None:
        return not review.of.startswith(_of_data(run))
    if baseline is None or baseline.findings.review != review:
        return False
    was_so = baseline.findings.decision_note == OTHER_DATA
    return was_so or _of_data(baseline.results.run) != _of_data(run)


def add_review(
    judged: Findings,
    run: Run,
    given: FullReview | None,
    baseline: JudgedRun | None,
    first_judged: Findings | None,
    inherited: list[Finding],
) -> None:
    """Stored results keep their review, unless another is given."""
    review = given or (first_judged.review if first_judged else None)
    today = datetime.date.fromisoformat(judged.judged_on)
    judged.review = review
    review = review or FullReview()
    responses = _responses(run, review)

    earlier = {name: old for old in inherited for name in (old.id, old.later_id) if name}
    is_outdated = _is_of_other_data(review, run, baseline)
    # An ending is about the finding that its author saw; `_carried` says what is left of it.
    unended = {name: one.replace(closed=None, dismissed=None) for name, one in responses.items()}
    for finding in judged.findings:
        if finding.raised:
            carried = _carried(earlier.get(finding.id), finding)
            _respond(finding, carried, unended if is_outdated else responses, today)
    for old in judged.earlier:
        _respond(old, old.response or Response(), responses, today)
        if old.trend == "not_reassessed" and _is_ended_now(old, responses):
            old.trend = "closed"
            old.ending = "reviewed"
            old.kept_open = ""
        old.overdue &= old.trend == "not_reassessed"
    judged.own = _own(review, responses, run, baseline, first_judged, today)
    highest = max((entry.number for entry in judged.own), default=0)
    judged.own_numbers = max(highest, _numbers_used(baseline, first_judged))

    judged.unmatched = _unmatched(responses, judged)
    _decide(judged, run, review, None if given else first_judged, is_outdated)


def _unmatched(responses: dict[str, Response], judged: Findings) -> dict[str, Response]:
    answered = [finding for finding in judged.findings if finding.raised] + judged.earlier
    names = {name for finding in answered for name in finding.names}
    names |= {entry.finding.id for entry in judged.own}
    return {
        name: entry
        for name, entry in responses.items()
        if name not in names and entry != Response()
    }


def _responses(run: Run, review: FullReview) -> dict[str, Response]:
    """The config's narrative is a review in its plainest form."""
    texts = run.settings.narrative.responses
    found = {name: Response(response=text) for name, text in texts.items()}
    for name, entry in review.responses.items():
        found[name] = found.get(name, Response()).overruled_by(entry)
    return found


def _carried(old: Finding | None, now: Finding) -> Response:
    """One that is raised again is not closed, and a dismissal covers only what was seen."""
    if old is None or old.response is None:
        return Response()
    dismissed = None if now.trend == "worse" else old.response.dismissed
    return old.response.replace(closed=None, dismissed=dismissed)


def _respond(
    finding: Finding, response: Response, responses: dict[str, Response], today: datetime.date
) -> None:
    for name in finding.names:
        response = response.overruled_by(responses.get(name, Response()))
    finding.response = None if response == Response() else response
    finding.overdue = response.is_overdue(today)


def _is_ended_now(old: Finding, responses: dict[str, Response]) -> bool:
    return any(responses[name].ending for name in old.names if name in responses)


def _own(
    review: FullReview,
    responses: dict[str, Response],
    run: Run,
    baseline: JudgedRun | None,
    first_judged: Findings | None,
    today: datetime.date,
) -> list[Own]:
    """A new model does not retire these: only the validator can end them."""
    before = baseline.findings.own if baseline else []
    carried = {entry.finding.id: entry for entry in before if entry.open}
    findings = {name: entry.finding for name, entry in carried.items()}
    reviewed = first_judged.own if first_judged else []
    findings |= {entry.finding.id: entry.finding for entry in reviewed if entry.open}
    for finding in review.findings:
        findings[finding.id] = _restated(findings.get(finding.id), finding)
    numbers = {entry.finding.id: entry.number for entry in (*reviewed, *before)}
    used = _numbers_used(baseline, first_judged)
    found = []
    for name, finding in findings.items():
        finding = finding.overruled_by(responses.get(name, Response()))
        entry = Own(
            finding=finding,
            number=numbers.setdefault(name, max([used, *numbers.values()]) + 1),
            since=carried[name].since if name in carried else run.created,
            carried=name in carried,
            overdue=finding.is_overdue(today),
        )
        found.append(entry)
    return found


def _restated(old: OwnFinding | None, new: OwnFinding) -> OwnFinding:
    """What is not said again still holds."""
    if old is None:
        return new
    return old.overruled_by(new).replace(title=new.title, text=new.text or old.text)


def _numbers_used(baseline: JudgedRun | None, first_judged: Findings | None) -> int:
    earlier = [first_judged, baseline.findings if baseline else None]
    return max((judged.own_numbers for judged in earlier if judged), default=0)


def _decide(
    judged: Findings, run: Run, review: FullReview, decided_on: Findings | None, is_outdated: bool
) -> None:
    """A decision never passes to a run that its author has not seen."""
    decision = review.decision
    if decision != ReviewDecision():
        if is_outdated:
            judged.decision_note = OTHER_DATA
        elif review.of not in (None, fingerprint(run, judged)):
            judged.decision_note = OTHER_OUTCOME
        elif decided_on and (decided_on.decision_note or _outcome(decided_on) != _outcome(judged)):
            judged.decision_note = decided_on.decision_note or OTHER_OUTCOME
    if judged.decision_note:
        decision = ReviewDecision()
    judged.decision = decision.replace(opinion=decision.opinion or run.settings.narrative.opinion)


def _outcome(judged: Findings) -> tuple[str, list[tuple[str, str]]]:
    return judged.verdict, _open_levels(judged)
