"""When each row's outcome window opens and closes, and how much of it has been seen."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from validator.config import DataSettings
from validator.data.tables import dates
from validator.data.tables.table import Table
from validator.errors import InputError
from validator.methods.arrays import Array

Moment = Any  # a timestamp, or a period's number
USUAL_MONTHS = 12
MOST_COHORTS = 60
LEAST_LATEST_ROWS = 200  # a smaller last cohort is joined by those before it
_MONTH = r"\d{6}(\.0)?|\d{4}[-/.]\d\d?|\d\d?[-/.]\d{4}|[A-Za-z]{3,9}[- ]?\d{2,4}"
_QUARTER = r"\d{2,4}[- ]?[Qq][1-4]|[1-4][Qq][- ]?\d{2,4}"
# What databases write for "never".
_NEVER = re.compile(r"9999-12-31|\d\d[./-]\d\d[./-]9999|^99991231|^1900-01-01|^01[./-]01[./-]1900")


@dataclass(frozen=True)
class Calendar:
    """Of one sample. Times are in months, or in the data's own periods."""

    horizon: int
    start: Array  # NaN where a row has no date
    cohorts: pd.Categorical
    is_mature: Array
    counts_periods: bool = False  # the dates are numbers of periods
    as_of: str | None = None  # None where nothing says which windows have closed
    age: Array | None = None  # of each window on that day
    so_far: Array | None = None  # 1 where a default is known by then; None if the data cannot say
    default_age: Array | None = None  # where defaults have dates; NaN for none by then
    blank_lately: Array | None = None  # marks the latest rows, if their outcomes are missing
    stale_until: str | None = None  # a later as-of date, which the dates of default do not bear out

    @property
    def latest(self) -> Array:
        """Marks the rows of the last cohort."""
        codes = self.cohorts.codes
        from_the_end = np.cumsum(np.bincount(codes[codes >= 0])[::-1])
        joined = min(int(np.searchsorted(from_the_end, LEAST_LATEST_ROWS)), len(from_the_end) - 1)
        return codes >= codes.max() - joined

    def span(self, rows: Array) -> str:
        """The cohorts of the marked rows, in words."""
        codes = self.cohorts.codes[rows & (self.cohorts.codes >= 0)]
        first, last = self.cohorts.categories[[codes.min(), codes.max()]]
        if first == last:
            return f"period {first}" if self.counts_periods else first
        return f"periods {first} to {last}" if self.counts_periods else f"{first} to {last}"


def horizon_of(when: pd.Series, settings: DataSettings) -> int:
    return settings.horizon or (1 if counts_periods(when) else USUAL_MONTHS)


def is_usual_horizon(when: pd.Series | None, settings: DataSettings) -> bool:
    return when is None or horizon_of(when, settings) == horizon_of(when, DataSettings())


def counts_periods(when: pd.Series) -> bool:
    return when.dtype.kind == "f"


def read_days(table: Table, settings: DataSettings) -> pd.Series:
    """The day on which each row's window opens, or its period's number."""
    return _days(table.required(str(settings.date), "data.date"), table, settings)


def _days(cells: pd.Series, table: Table, settings: DataSettings) -> pd.Series:
    when = dates.to_dates(cells, table, settings.date_format).reset_index(drop=True)
    if counts_periods(when) or when.isna().all():
        return when
    if "%d" in (settings.date_format or ""):
        return when.dt.normalize()
    return to_period_end(when.dt.normalize(), cells.iloc[when.first_valid_index()])


def to_period_end(when: Any, as_written: object) -> Any:
    """A month or a quarter stands for its last day, as a snapshot's date does."""
    text = str(as_written).strip()
    if re.fullmatch(_QUARTER, text):
        return when + pd.offsets.QuarterEnd(0)
    return when + pd.offsets.MonthEnd(0) if re.fullmatch(_MONTH, text) else when


def stated_moment(text: object, setting: str, like: pd.Series, table: Table) -> Moment:
    """A date or a period's number from the config, of the same kind as the data's."""
    stated = pd.Series([str(text)], name=setting)
    moment = dates.to_dates(stated, replace(table, name="The config", decimal="."), None)
    if counts_periods(moment) != counts_periods(like) or moment.isna().all():
        form = "period number" if counts_periods(like) else "date, YYYY-MM-DD"
        raise InputError(f"{setting} must be a {form}, as the data's dates are.")
    return moment[0]


def default_dates(table: Table, when: pd.Series, settings: DataSettings) -> pd.Series | None:
    """None where there is no such column, as development data may lack it."""
    if not settings.default_date or not table.names.find(settings.default_date):
        return None
    cells = table.column(str(table.names.find(settings.default_date)))
    never = [cell for cell in cells.dropna().unique() if _means_never(str(cell).strip())]
    cells = cells.mask(cells.isin(never))
    if cells.isna().all():  # nobody has defaulted
        return when.mask(when.notna())
    defaulted = _days(cells, table, settings)
    if counts_periods(defaulted) != counts_periods(when) or set(defaulted.dropna()) == {0, 1}:
        raise InputError(
            f"data.default_date: '{settings.default_date}' must hold the same kind of date as "
            f"'{settings.date}', and be empty where there is no default. "
            "Give a 0/1 outcome as data.target."
        )
    _refuse_code_for_never(defaulted, when, table, settings)
    return defaulted


def _refuse_code_for_never(
    defaulted: pd.Series, when: pd.Series, table: Table, settings: DataSettings
) -> None:
    """A code such as 1970-01-01 would have every good borrower left out as already in default."""
    earliest = defaulted.min()
    is_earliest = defaulted == earliest
    if earliest < when.min() and is_earliest.mean() > 0.5:
        raise InputError(
            f"data.default_date: '{settings.default_date}' is {dates.span(defaulted[is_earliest])} "
            f"in most rows of {table.name}, which is before any row's own date. "
            "If that means no default, leave those cells empty."
        )


def _means_never(text: str) -> bool:
    return not text or bool(_NEVER.search(text))


def window_ends(when: pd.Series, horizon: int) -> pd.Series:
    if counts_periods(when):
        return when + horizon
    ends = when + pd.DateOffset(months=horizon)
    return ends.mask(when.dt.is_month_end, ends + pd.offsets.MonthEnd(0))


def have_closed(ends: pd.Series, as_of: Moment) -> Array:
    """A year from 1 January is over on 31 December."""
    slack = 0 if counts_periods(ends) else pd.Timedelta(days=1)
    return (ends <= as_of + slack).to_numpy()


def on_a_line(when: pd.Series) -> Array:
    """Months since the year 0, so that the ends of months lie whole numbers apart."""
    if counts_periods(when):
        return when.to_numpy(float)
    months = 12 * when.dt.year + when.dt.month + when.dt.day / when.dt.days_in_month
    return months.to_numpy(float, na_value=np.nan)
