"""What one rule makes of one row. Nothing that is null, in doubt or short of evidence passes."""

from dataclasses import dataclass

from validator.formats import show
from validator.policy.findings import Status
from validator.policy.rules import Condition, Rule
from validator.policy.wording import evidence_label
from validator.results import Row, Table

SUGGESTIVE_P = 0.1
NO_VALUE = "These data give it no value."
NO_BASELINE = "There is no comparable earlier value (--baseline)."
UNDEFINED = "A number that the rule needs is undefined."
MAY_BE_CHANCE = (
    "The value is past the limit, but there is too little evidence to tell that from chance."
)
TOO_CLOSE = (
    "The value is within the limit, but its interval is not: "
    "there is too little evidence to pass it."
)


@dataclass(frozen=True)
class Outcome:
    status: Status
    reason: str = ""  # why it is not assessed
    inconclusive: bool = False


@dataclass(frozen=True)
class Case:
    """A row before a rule."""

    rule: Rule
    table: Table
    row: Row
    previous: Row  # the baseline's row about the same subject; empty if none is comparable
    doubt: str | None  # the check's own reason why the row must not pass

    def number(self, condition: Condition) -> float | None:
        name = self.rule.column_of(condition)
        if condition.bound == "value":
            return self.row.get(name)
        if condition.bound != "change":
            return self.row.get(f"{name}_{condition.bound}")
        if self.row.get(name) is None or self.previous.get(name) is None:
            return None
        return self.row[name] - self.previous[name]


def outcome_of(case: Case) -> Outcome:
    rule = case.rule
    if case.row.get(rule.column) is None:
        return Outcome("not_assessed", case.doubt or NO_VALUE)
    for name, least in rule.min_evidence.items():
        held = case.row.get(name) or 0
        if held < least:
            needed = f"{least:g} {evidence_label(name, case.table)}"
            reason = f"Too little evidence: {show(held, 'count')} of the {needed} needed."
            return Outcome("not_assessed", reason)
    at_fail = _at_level(case, "fail", rule.fail)
    if at_fail and at_fail.status == "fail":
        return at_fail
    found = _at_level(case, "warn", rule.warn) or at_fail
    if found:
        return found
    return Outcome("not_assessed", case.doubt, True) if case.doubt else Outcome("pass")


def _at_level(case: Case, level: Status, conditions: list[Condition]) -> Outcome | None:
    """None if the row is clear of this level."""
    if not conditions:
        return None
    numbers = [case.number(condition) for condition in conditions]
    unmet = [
        condition
        for condition, number in zip(conditions, numbers, strict=True)
        if number is not None and not condition.holds(number)
    ]
    if not unmet:
        if None not in numbers:
            return Outcome(level)
        needs_baseline = any(condition.bound == "change" for condition in conditions)
        return Outcome("not_assessed", NO_BASELINE if needs_baseline else UNDEFINED)
    first = conditions[0]
    if first in unmet:
        return None
    if all(_tests_significance(case, condition) for condition in unmet):
        return Outcome("not_assessed", MAY_BE_CHANCE, not _is_stray(case, unmet))
    if first.bound in ("low", "high") and all(condition.metric is None for condition in unmet):
        return Outcome("not_assessed", TOO_CLOSE, True)
    return None


def _tests_significance(case: Case, condition: Condition) -> bool:
    column = case.table.column(case.rule.column_of(condition))
    return condition.bound in ("low", "high") or (column is not None and column.format == "p")


def _is_stray(case: Case, unmet: list[Condition]) -> bool:
    """Among many subjects, some small one is always past its limit. That alone shows nothing."""
    p_values = [case.number(condition) or 0 for condition in unmet if condition.bound == "value"]
    return bool(case.table.keys) and max(p_values, default=0) >= SUGGESTIVE_P
