"""Which numbers of two runs mean the same thing."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from validator.formats import listing
from validator.results import CheckResult, Results, find_metric


def settings_behind(
    check: CheckResult, metric: str | None = None, features: Iterable[str] = ()
) -> dict[str, Any]:
    """All that gives a check's numbers their meaning; or one metric's, for these features."""
    settings = check.parameters | check.settings
    if found := find_metric(check.tables, metric or ""):
        for name in _of_some_tables(check) - set(found[0].depends_on):
            settings.pop(name, None)
    own = {f"features.{name}": check.feature_settings.get(name, {}) for name in features}
    return settings | own


def _of_some_tables(check: CheckResult) -> set[str]:
    return {name for table in check.tables.values() for name in table.depends_on}


def is_comparable(
    check: CheckResult, earlier: CheckResult, metric: str, features: Sequence[str] = ()
) -> bool:
    now = settings_behind(check, metric, features)
    return not changed(now, settings_behind(earlier, metric, features))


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
            reasons[name] = f"{listing(names)} changed{_extent(check, names)}"
    return reasons


def _extent(check: CheckResult, names: list[str]) -> str:
    if not _of_some_tables(check).issuperset(names):
        return ""
    tables = [table for table in check.tables.values() if set(table.depends_on) & set(names)]
    return f" (this concerns only {listing(f'“{table.title}”' for table in tables)})"


def uncertainty(*ends: float | None) -> float | None:
    """Half-width of the 95% interval of a difference between two independent estimates."""
    low, high, old_low, old_high = ends
    if low is None or high is None or old_low is None or old_high is None:
        return None
    return math.hypot(high - low, old_high - old_low) / 2
