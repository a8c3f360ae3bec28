"""Which numbers of two runs mean the same thing."""

import math
from collections.abc import Iterable
from typing import Any

from validator.formats import listing
from validator.results import CheckResult, Results


def settings_behind(check: CheckResult, features: Iterable[str] = ()) -> dict[str, Any]:
    """All that gives a check's numbers their meaning, in rows about these features."""
    own = {f"features.{name}": check.feature_settings.get(name, {}) for name in features}
    return check.parameters | check.settings | own


def changed(now: dict[str, Any], before: dict[str, Any]) -> list[str]:
    """The names that differ. One that only one release knows says nothing."""
    return [name for name in now if name in before and _form(now[name]) != _form(before[name])]


def _form(value: Any) -> Any:
    """Extracts spell a column or a label in any letter case, and JSON has no tuples."""
    if isinstance(value, tuple | list):
        return list(map(_form, value))
    return value.strip().casefold() if isinstance(value, str) else value


def not_comparable(results: Results, before: Results) -> dict[str, str]:
    """For the checks that both runs measured, but in different ways: what changed."""
    reasons = {}
    for name, check in results.checks.items():
        earlier = before.checks.get(name)
        if earlier is None or not check.status == earlier.status == "measured":
            continue
        if names := changed(settings_behind(check), settings_behind(earlier)):
            reasons[name] = f"{listing(names)} changed"
    return reasons


def uncertainty(*ends: float | None) -> float | None:
    """Half-width of the 95% interval of a difference between two independent estimates."""
    low, high, old_low, old_high = ends
    if low is None or high is None or old_low is None or old_high is None:
        return None
    return math.hypot(high - low, old_high - old_low) / 2
