"""Dates and period numbers, and the few periods that a report groups them into."""

import warnings

import numpy as np
import pandas as pd

from validator.data.tables.table import Table
from validator.data.tables.values import (
    BLANKS,
    MONTH_AND_YEAR,
    cell_error,
    holds_numbers,
    to_numbers,
)
from validator.formats import level
from validator.methods.arrays import equal_bands

MOST_PERIODS = 12
SERIAL_DATES = (29_221, 55_153)  # 1980 to 2050, as spreadsheets count days
COMPACT_DATES = {"%Y%m%d": (19000101, 21001231), "%Y%m": (190001, 210012)}
_DAY_AND_MONTH = r"^(\d{1,2})[./-](\d{1,2})[./-]\d{2,4}\b"


def to_dates(cells: pd.Series, table: Table, date_format: str | None) -> pd.Series:
    """Timestamps, or plain numbers where the column counts periods."""
    if pd.api.types.is_datetime64_any_dtype(cells.dtype):
        return cells.dt.tz_localize(None)
    codes, _ = pd.factorize(cells)
    _, first = np.unique(codes, return_index=True)
    if codes.min() < 0:
        first = first[1:]  # that of the blanks
    distinct = cells.iloc[first]
    parsed = _parse(distinct, table, date_format).reset_index(drop=True)
    return parsed.reindex(codes).set_axis(cells.index)


def _parse(cells: pd.Series, table: Table, date_format: str | None) -> pd.Series:
    text = cells.astype(object).map(level).astype(str).str.strip()
    text = text.mask(text.str.lower().isin([*BLANKS, "(blank)"]))
    if date_format is not None:
        return _as_dates(cells, text, table, date_format)
    if cells.dtype.kind != "f" and text.dropna().str.fullmatch(MONTH_AND_YEAR).all():
        return _as_dates(cells, text.str.replace("[./]", "-", regex=True), table, "%m-%Y")
    if text.str.match(_DAY_AND_MONTH, na=False).any():
        return _as_dates(cells, text, table, None)
    if holds_numbers(cells, table):
        return _from_numbers(cells, text, table)
    if text.dropna().str.fullmatch(r"[A-Za-z]{3}-\d\d").all():
        return _as_dates(cells, text, table, "%b-%y")
    return _as_dates(cells, text, table, None)


def _from_numbers(cells: pd.Series, text: pd.Series, table: Table) -> pd.Series:
    """A spreadsheet's count of days, a date without separators, or else a period's number."""
    numbers = pd.Series(to_numbers(cells, table), cells.index)
    if numbers.dropna().between(*SERIAL_DATES).all():
        return pd.to_datetime(numbers, unit="D", origin="1899-12-30")
    for date_format, ends in COMPACT_DATES.items():
        if numbers.dropna().between(*ends).all():
            return _as_dates(cells, text, table, date_format)
    return numbers


def _as_dates(
    cells: pd.Series, text: pd.Series, table: Table, date_format: str | None
) -> pd.Series:
    if date_format:
        dates = pd.to_datetime(text, format=date_format, errors="coerce")
    else:
        dates = _in_any_format(cells, text, table)
    wrong = text.notna() & ~dates.dt.year.between(1900, 2200)
    if wrong.any():
        problem = "which is not a date. Set data.date_format in the config."
        raise cell_error(table, cells, wrong.to_numpy(), problem)
    return dates


def _in_any_format(cells: pd.Series, text: pd.Series, table: Table) -> pd.Series:
    """A number above 12 settles for the whole column whether the day or the month comes first."""
    parts = text.str.extract(_DAY_AND_MONTH).astype(float)
    day_first = (parts[0] > 12).any()
    month_first = (parts[1] > 12).any()
    doubtful = parts[0].notna() & (parts[0] != parts[1])
    if day_first == month_first and doubtful.any():
        problem = (
            "which could be day first or month first. "
            "Set data.date_format, such as '%d/%m/%Y', in the config."
        )
        raise cell_error(table, cells, doubtful.to_numpy(), problem)
    local = text.str.replace(r"(?<=:\d\d)(\.\d+)?\s*(Z|[-+]\d\d:?\d\d)$", "", regex=True)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        by_month = pd.to_datetime(local, format="mixed", dayfirst=False, errors="coerce")
        by_day = pd.to_datetime(local, format="mixed", dayfirst=True, errors="coerce")
    return by_month.mask(parts[0].notna() & day_first, by_day)


def span(dates: pd.Series) -> str | None:
    if dates.isna().all():
        return None
    first = _shown(dates.min())
    last = _shown(dates.max())
    return first if first == last else f"{first} to {last}"


def _shown(date: pd.Timestamp | float) -> str:
    return f"{date:%Y-%m-%d}" if isinstance(date, pd.Timestamp) else level(date)


def periods(dates: pd.Series, most: int = MOST_PERIODS) -> pd.Categorical:
    """Months, quarters or years, whichever is finest and still few; or runs of period numbers."""
    codes, distinct = pd.factorize(dates, sort=True)
    if isinstance(distinct, pd.DatetimeIndex):
        for unit in "MQY":
            names = distinct.to_period(unit).astype(str)
            if names.nunique() <= most:
                break
    else:
        names = pd.Index([level(value) for value in distinct])
    order, unique = pd.factorize(names)
    if len(unique) > most:
        places = np.arange(len(unique))
        run = np.searchsorted(equal_bands(places, most), places)
        ends = [unique[run == r][[0, -1]].unique() for r in range(run.max() + 1)]
        order = run[order]
        unique = [" to ".join(end) for end in ends]
    return pd.Categorical.from_codes(np.append(order, -1)[codes], unique)
