"""The dates that a run records as text: YYYY-MM-DD, or a period's number."""

import datetime
from contextlib import suppress

Moment = datetime.date | float
DAYS_A_MONTH = 365.25 / 12


def moment(text: str | None) -> Moment | None:
    with suppress(ValueError):
        return float(text or "")
    with suppress(ValueError):
        return datetime.date.fromisoformat(text or "")
    return None


def end_of(span: str | None) -> str | None:
    """Of a span such as '2026-01-31 to 2026-06-30'."""
    return span.rpartition(" to ")[2] if span else None


def elapsed(start: str | None, end: str | None) -> float | None:
    """In months, or in numbered periods. None unless both are dates or both are numbers."""
    first = moment(start)
    last = moment(end)
    if isinstance(first, datetime.date) and isinstance(last, datetime.date):
        return (last - first).days / DAYS_A_MONTH
    if isinstance(first, float) and isinstance(last, float):
        return last - first
    return None


def is_later(date: str | None, than: str | None) -> bool:
    return (elapsed(than, date) or 0) > 0
