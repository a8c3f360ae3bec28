"""What one rule makes of one row. Nothing that is null, in doubt or short of evidence passes."""

import math
from dataclasses import dataclass
from typing import Literal

from validator.formats import show
from validator.policy.findings import Status
from validator.policy.rules import LEVELS, Condition, Level, Rule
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
    level: Level | Literal["pass", "not_assessed"]
    reason: str = ""  # why it is not assessed
    inconclusive: bool = False

    @property
    def status(self) -> Status:
        return "warn" if self.level == "incomplete" else self.level


@dataclass(frozen=True)
class Case:
    """A row before a rule."""

    rule: Rule
    table: Table
    row: Row
    previous: Row  # the baseline's row about the same subject; empty if none is comparable
    doubt: str | None  # the check's own reason why the row must not pass
    origin: Row  # from which a change is measured: `previous`, or where an open finding began

    def number(self, condition: Condition) -> float | None:
        name = self.rule.column_of(condition)
        if condition.bound == "value":
            return self.row.get(name)
        if condition.bound != "change":
            return self.row.get(f"{name}_{condition.bound}")
        if self.row.get(name) is None or self.origin.get(name) is None:
            return None
        return self.row[name] - self.origin[name]

    def deciding(self, condition: Condition) -> Condition:
        """The first of its alternatives that holds, or else one with no number, or else itself."""
        numbers = [(one, self.number(one)) for one in condition.alternatives]
        held = (one for one, number in numbers if number is not None and one.holds(number))
        unknown = (one for one, number in numbers if number is None)
        return next(held, None) or next(unknown, condition)


def outcome_of(case: Case) -> Outcome:
    rule = case.rule
    if case.row.get(rule.column) is None:
        return Outcome("not_assessed", case.doubt or NO_VALUE)
    tried = [_at_level(case, level, conditions) for level, conditions in rule.levels.items()]
    met = next((found for found in tried if found and found.level in LEVELS), None)
    if met and met.level in ("fail", "incomplete"):
        return met  # a minimum of evidence blocks a pass, never a failure
    if lacking := _lacking_evidence(case):
        return Outcome("not_assessed", lacking)
    if met and met.level == "warn":
        return met
    # A note counts as a pass, so it must not stand where a graver level is undecided.
    graver = tried[:-1] if rule.note else tried
    if undecided := next(filter(None, reversed(graver)), None):
        return undecided
    if case.doubt and (rule.required or not met):
        return Outcome("not_assessed", case.doubt, True)
    return met or Outcome("pass")


def _lacking_evidence(case: Case) -> str | None:
    for name, least in case.rule.min_evidence.items():
        held = case.row.get(name) or 0
        if held < least:
            needed = f"{least:g} {evidence_label(name, case.table)}"
            return f"Too little evidence: {show(math.floor(held), 'count')} of the {needed} needed."
    return None


def _at_level(case: Case, level: Level, conditions: list[Condition]) -> Outcome | None:
    """None if the row is clear of this level."""
    conditions = [case.deciding(condition) for condition in conditions]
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
