"""Whether a rule has become easier to pass."""

import math

from validator.policy.rules import LEVELS, Condition, Rule
from validator.policy.wording import BOUNDS


def how_loosened(old: Rule, new: Rule | None) -> str | None:
    if new is None:
        return "was removed"
    if new.metric != old.metric:
        return "now judges another metric"
    for place, level in enumerate(LEVELS[:-1]):  # a note holds nobody to anything
        before = getattr(old, level)
        as_grave = (getattr(new, name) for name in LEVELS[: place + 1])
        if not any(_catches_all(conditions, before, old) for conditions in as_grave):
            return _moved(level, before, getattr(new, level))
    if old.required and not new.required:
        return "is no longer required"
    if _applies_less_often(old, new):
        return "was loosened: it applies in fewer cases"
    return None


def _catches_all(new: list[Condition], old: list[Condition], rule: Rule) -> bool:
    """Whatever met all the old conditions meets all the new ones."""
    if not old:
        return True
    implied = (any(_implies(before, after, rule) for before in old) for after in new)
    return bool(new) and all(implied)


def _implies(old: Condition, new: Condition, rule: Rule) -> bool:
    return all(
        any(_is_within(before, after, rule) for after in new.alternatives)
        for before in old.alternatives
    )


def _is_within(old: Condition, new: Condition, rule: Rule) -> bool:
    if (rule.column_of(old), old.bound) != (rule.column_of(new), new.bound):
        return False
    above = old.above is None or (new.above is not None and new.above <= old.above)
    below = old.below is None or (new.below is not None and new.below >= old.below)
    return above and below


def _moved(level: str, old: list[Condition], new: list[Condition]) -> str:
    return f"was loosened: {level} {_limits(old)} is now {_limits(new) or 'absent'}"


def _limits(conditions: list[Condition]) -> str:
    return " and ".join(" or ".join(map(_limit, one.alternatives)) for one in conditions)


def _limit(condition: Condition) -> str:
    sides = (("above", condition.above), ("below", condition.below))
    limits = " or ".join(f"{side} {limit:g}" for side, limit in sides if limit is not None)
    return f"{condition.metric or ''} {BOUNDS[condition.bound]}{limits}".strip()


def _applies_less_often(old: Rule, new: Rule) -> bool:
    for name, values in new.where.items():
        if name not in old.where or set(old.where[name]) - set(values):
            return True
    if any(least > old.min_evidence.get(name, 0) for name, least in new.min_evidence.items()):
        return True
    if set(new.stands_in_for) - set(old.stands_in_for):
        return True
    if (new.ends_after or math.inf) < (old.ends_after or math.inf):
        return True
    if {old.applies_to, new.applies_to} == {"classification", "pd"}:
        return False  # points never gave it a number to judge
    return new.applies_to not in (None, old.applies_to)
