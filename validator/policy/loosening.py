"""Whether a rule has become easier to pass."""

from validator.formats import listing
from validator.policy.rules import Condition, Rule


def _implies(old: Condition, new: Condition, rule: Rule) -> bool:
    if (rule.column_of(old), old.bound) != (rule.column_of(new), new.bound):
        return False
    return (old.above is None or (new.above is not None and new.above <= old.above)) and (
        old.below is None or (new.below is not None and new.below >= old.below)
    )


def how_loosened(old: Rule, new: Rule | None) -> str | None:
    if new is None or new.metric != old.metric:
        return "was removed" if new is None else "now judges another metric"
    for level, successors in (("fail", [new.fail]), ("warn", [new.warn, new.fail])):
        before = getattr(old, level)
        # As strict as before: whatever met all the old conditions meets all the new ones.
        if before and not any(
            after and all(any(_implies(o, n, old) for o in before) for n in after)
            for after in successors
        ):
            limits = [
                listing(
                    f"{side} {getattr(c, side):g}"
                    for c in cs
                    for side in ("above", "below")
                    if getattr(c, side) is not None
                )
                for cs in (before, successors[0])
            ]
            return f"was loosened: {level} {limits[0]} is now {limits[1] or 'absent'}"
    if old.required and not new.required:
        return "is no longer required"
    narrower = any(
        name not in old.where or set(old.where[name]) - set(values)
        for name, values in new.where.items()
    )
    more_evidence = any(
        least > old.min_evidence.get(name, 0) for name, least in new.min_evidence.items()
    )
    return (
        "was loosened: it applies in fewer cases"
        if narrower or more_evidence or new.applies_to not in (None, old.applies_to)
        else None
    )
