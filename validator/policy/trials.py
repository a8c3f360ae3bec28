"""What the rules make of each remedy that was tried. None of it reaches the verdict."""

from dataclasses import dataclass
from typing import Literal

from validator.formats import listing, show
from validator.policy import causes
from validator.policy.applying import apply
from validator.policy.findings import CLEAR, Finding
from validator.policy.rules import Pack
from validator.results import CheckResult, Results, Retest, Trial

Fate = Literal["cleared", "stays", "undecided"]
MOST_NAMED = 6


@dataclass(frozen=True)
class _Judged:
    name: str
    trial: Trial
    after: list[Finding]
    cleared: list[Finding]  # of the run's own
    new: list[Finding]


def judge_trials(results: Results, findings: list[Finding], pack: Pack) -> None:
    """Tells each finding what was tried for it, and fills the trials' rows."""
    titles = {rule.id: rule.headline for rule in pack.rules}
    for check in results.checks.values():
        judged = [
            _judged(name, trial, results, findings, pack) for name, trial in check.trials.items()
        ]
        for one in judged:
            _fill_rows(check, one, titles)
        for finding in findings:
            own = [one for one in judged if finding.open and finding.key in one.trial.tried_for]
            if own:
                _tell(finding, own, titles)


def _judged(
    name: str, trial: Trial, results: Results, findings: list[Finding], pack: Pack
) -> _Judged:
    after = _findings(trial.retests, results, pack)
    anyway = _findings(trial.control, results, pack)
    before = [finding for finding in findings if finding.open]
    gone_anyway = {finding.key for finding in anyway if finding.status in CLEAR}
    credited = [one for one in before if one.key in trial.tried_for or one.key not in gone_anyway]
    cleared = [finding for finding in credited if _fate(finding, trial, after) == "cleared"]
    known = {finding.key for finding in before + anyway if finding.open}
    new = [finding for finding in after if finding.open and finding.key not in known]
    new_ids = {finding.id for finding in new}
    return _Judged(name, trial, after, cleared, [one for one in new if one.cause not in new_ids])


def _findings(retests: dict[str, Retest], results: Results, pack: Pack) -> list[Finding]:
    checks = {name: _retested(results.checks[name], one) for name, one in retests.items()}
    again = results.model_copy(update={"checks": checks})
    rules = [rule for rule in pack.rules if rule.check in checks and rule.is_for(results.run)]
    findings = [finding for rule in rules for finding in apply(rule, again)]
    causes.link(findings, pack)
    return findings


def _retested(first: CheckResult, retest: Retest) -> CheckResult:
    tables = {
        name: table.model_copy(update={"rows": retest.rows.get(name, [])})
        for name, table in first.tables.items()
    }
    return first.model_copy(update={"tables": tables, "doubt": retest.doubt})


def _successors(finding: Finding, after: list[Finding]) -> list[Finding]:
    """Another rule takes over where the remedy changes the model's kind."""
    alike = [one for one in after if one.key == finding.key]
    return [one for one in alike if one.id == finding.id] or alike


def _fate(finding: Finding, trial: Trial, after: list[Finding]) -> Fate:
    successors = _successors(finding, after)
    if any(one.open for one in successors):
        return "stays"
    if successors and all(one.status in CLEAR for one in successors):
        return "cleared"
    if finding.key in trial.moot:
        return "cleared"
    # Its subject can vanish, as a grade that is left empty does.
    others = [one for one in after if one.rule == finding.rule]
    all_pass = any(one.status == "pass" for one in others) and not any(one.open for one in others)
    return "cleared" if all_pass and not successors and not finding.features else "undecided"


def _named(findings: list[Finding], titles: dict[str, str], most: int = MOST_NAMED) -> str:
    subjects: dict[str, list[str]] = {}
    for finding in findings:
        subjects.setdefault(finding.rule, []).append(finding.subject_label)
    names = []
    for rule, labels in subjects.items():
        which = listing(filter(None, labels), 3)
        names.append(f"{titles[rule]} ({which})" if which else titles[rule])
    rest = [f"and {len(names) - most} more"] if len(names) > most else []
    return "; ".join(names[:most] + rest)


def _fill_rows(check: CheckResult, judged: _Judged, titles: dict[str, str]) -> None:
    cells = {
        "cleared": len(judged.cleared),
        "cleared_findings": _named(judged.cleared, titles) or "nothing",
        "new_findings": _named(judged.new, titles) or "nothing new",
    }
    for table in check.tables.values():
        own = {
            column.name: cells[column.purpose]
            for column in table.columns
            if column.purpose in cells
        }
        for row in table.rows:
            if table.name_of(row) == judged.name:
                row |= own


def _tell(finding: Finding, tried: list[_Judged], titles: dict[str, str]) -> None:
    def rank(one: _Judged) -> tuple[bool, int, float]:
        return finding not in one.cleared, len(one.new), -one.trial.merit

    ranked = sorted(tried, key=rank)
    finding.tried = [_sentence(finding, one, titles) for one in ranked]
    finding.cleared_by = [one.name for one in ranked if finding in one.cleared]


def _sentence(finding: Finding, judged: _Judged, titles: dict[str, str]) -> str:
    trial = judged.trial
    fate = _fate(finding, trial, judged.after)
    if fate == "cleared":
        sentence = f"{trial.action} clears this, for {trial.effect}."
        if judged.new:
            sentence += f" It brings a new finding: {_named(judged.new, titles, 2)}."
        return sentence
    does = "does not clear this" if fate == "stays" else "is not shown to clear this"
    values = [one.value for one in _successors(finding, judged.after) if one.value is not None]
    if not values or finding.value is None or finding.format == "flag":
        return f"{trial.action} {does}."
    before, after = (show(value, finding.format) for value in (finding.value, values[0]))
    return f"{trial.action} {does} ({finding.label}: {before} before, {after} after)."
