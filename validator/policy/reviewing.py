"""Joins the validator's review to what the rules found. It changes no status and no verdict."""

import datetime
import hashlib

from validator.policy.findings import Finding, Findings, JudgedRun, Own
from validator.results import Run
from validator.review import FullReview, Response, ReviewDecision

OTHER_DATA = "The review's decision was made on another model or other data, and is not shown."
OTHER_OUTCOME = "The earlier decision was made on other findings, and is not shown."


def fingerprint(run: Run) -> str:
    """Of the model and data that a decision is about. Running them again does not change it."""
    hashes = [file.sha256 for kind in ("model", "data") for file in run.files(kind)]
    facts = run.digests.get("scores") or str(hashes)
    return f"run-{hashlib.sha256(facts.encode()).hexdigest()[:12]}"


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
    for finding in judged.findings:
        if finding.raised:
            _respond(finding, _carried(earlier.get(finding.id), finding), responses, today)
    for old in judged.earlier:
        _respond(old, old.response or Response(), responses, today)
        if old.trend == "not_reassessed" and _is_ended_now(old, responses):
            old.trend, old.ending, old.kept_open = "closed", "reviewed", ""
        old.overdue &= old.trend == "not_reassessed"
    judged.own = _own(review, responses, run, baseline, first_judged, today)

    answered = [finding for finding in judged.findings if finding.raised] + judged.earlier
    names = {name for finding in answered for name in finding.names}
    names |= {entry.finding.id for entry in judged.own}
    judged.unmatched = {
        name: entry
        for name, entry in responses.items()
        if name not in names and entry != Response()
    }
    _decide(judged, run, review, None if given else first_judged)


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
    findings |= {finding.id: finding for finding in review.findings}
    numbered = [*(first_judged.own if first_judged else []), *before]
    numbers = {entry.finding.id: entry.number for entry in numbered}
    found = []
    for name, finding in findings.items():
        finding = finding.overruled_by(responses.get(name, Response()))
        entry = Own(
            finding=finding,
            number=numbers.setdefault(name, max(numbers.values(), default=0) + 1),
            since=carried[name].since if name in carried else run.created,
            carried=name in carried,
            overdue=finding.is_overdue(today),
        )
        found.append(entry)
    return found


def _decide(judged: Findings, run: Run, review: FullReview, decided_on: Findings | None) -> None:
    """A decision never passes to a run that its author has not seen."""
    decision = review.decision
    if decision != ReviewDecision():
        if review.of not in (None, fingerprint(run)):
            judged.decision_note = OTHER_DATA
        elif decided_on and (decided_on.decision_note or _outcome(decided_on) != _outcome(judged)):
            judged.decision_note = decided_on.decision_note or OTHER_OUTCOME
    if judged.decision_note:
        decision = ReviewDecision()
    judged.decision = decision.replace(opinion=decision.opinion or run.settings.narrative.opinion)


def _outcome(judged: Findings) -> tuple[str, set[tuple[str, str]]]:
    return judged.verdict, {(one.id, one.unwaived_level) for one in judged.findings if one.open}
