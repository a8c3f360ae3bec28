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
_DAY_AND_MONTH = r"^(\d{1,2})[./-](\d{1,2})[./-]\d{2,4}\b"


def to_dates(cells: pd.Series, table: Table, date_format: str | None) -> pd.Series:
    """Timestamps, or plain numbers where the column counts periods."""
    if pd.api.types.is_datetime64_any_dtype(cells.dtype):
        return cells.dt.tz_localize(None)
    codes, _ = pd.factorize(cells)
    _, first = np.unique(codes, return_index=True)
    distinct = cells.iloc[first[int(codes.min() < 0) :]]
    parsed = _parse(distinct, table, date_format).reset_index(drop=True)
    return parsed.reindex(codes).set_axis(cells.index)


def _parse(cells: pd.Series, table: Table, date_format: str | None) -> pd.Series:
    text = cells.astype(object).map(level).astype(str).str.strip()
    text = text.mask(text.str.lower().isin([*BLANKS, "(blank)"]))
    if (
        date_format is None
        and cells.dtype.kind != "f"
        and text.dropna().str.fullmatch(MONTH_AND_YEAR).all()
    ):
        text, date_format = text.str.replace("[./]", "-", regex=True), "%m-%Y"
    if (
        date_format is None
        and not text.str.contains(_DAY_AND_MONTH.replace("(", "(?:"), na=False).any()
    ):
        if holds_numbers(cells, table):
            numbers = pd.Series(to_numbers(cells, table), cells.index)
            for compact, low, high in (("%Y%m%d", 19000101, 21001231), ("%Y%m", 190001, 210012)):
                if numbers.dropna().between(low, high).all():
                    date_format = compact
            if numbers.dropna().between(*SERIAL_DATES).all():
                return pd.to_datetime(numbers, unit="D", origin="1899-12-30")
            if date_format is None:
                return numbers
        elif text.dropna().str.fullmatch(r"[A-Za-z]{3}-\d\d").all():
            date_format = "%b-%y"
    if date_format:
        dates = pd.to_datetime(text, format=date_format, errors="coerce")
    else:
        parts = text.str.extract(_DAY_AND_MONTH).astype(float)
        day_first, month_first = parts[0] > 12, parts[1] > 12
        doubtful = parts[0].notna() & (parts[0] != parts[1])
        if day_first.any() == month_first.any() and doubtful.any():
            problem = "which could be day first or month first. Set data.date_format, such as '%d/%m/%Y', in the config."
            raise cell_error(table, cells, doubtful.to_numpy(), problem)
        local = text.str.replace(r"(?<=:\d\d)(\.\d+)?\s*(Z|[-+]\d\d:?\d\d)$", "", regex=True)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            dates, by_day = (
                pd.to_datetime(local, format="mixed", dayfirst=first, errors="coerce")
                for first in (False, True)
            )
        dates = dates.mask(parts[0].notna() & day_first.any(), by_day)
    wrong = text.notna() & ~dates.dt.year.between(1900, 2200)
    if wrong.any():
        raise cell_error(
            table,
            cells,
            wrong.to_numpy(),
            "which is not a date. Set data.date_format in the config.",
        )
    return dates


def span(dates: pd.Series) -> str | None:
    if dates.isna().all():
        return None
    first, last = (
        f"{end:%Y-%m-%d}" if isinstance(end, pd.Timestamp) else level(end)
        for end in (dates.min(), dates.max())
    )
    return first if first == last else f"{first} to {last}"


def periods(dates: pd.Series) -> pd.Categorical:
    """Months, quarters or years, whichever is finest and still few; or runs of period numbers."""
    codes, distinct = pd.factorize(dates, sort=True)
    if isinstance(distinct, pd.DatetimeIndex):
        for unit in "MQY":
            names = distinct.to_period(unit).astype(str)
            if names.nunique() <= MOST_PERIODS:
                break
    else:
        names = pd.Index([level(value) for value in distinct])
    order, unique = pd.factorize(names)
    if len(unique) > MOST_PERIODS:
        run = np.searchsorted(
            equal_bands(np.arange(len(unique)), MOST_PERIODS), np.arange(len(unique))
        )
        ends = [unique[run == r][[0, -1]].unique() for r in range(run.max() + 1)]
        order, unique = run[order], [" to ".join(end) for end in ends]
    return pd.Categorical.from_codes(np.append(order, -1)[codes], unique)
