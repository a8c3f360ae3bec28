"""Applies the calendar: which rows count at all, and whose outcomes are complete."""

from dataclasses import replace

import numpy as np
import pandas as pd

from validator.config import DataSettings
from validator.data import calendar
from validator.data.calendar import Calendar, Moment
from validator.data.samples import Sample
from validator.data.tables import dates
from validator.data.tables.table import Table
from validator.errors import InputError
from validator.formats import count, plural
from validator.inputs.run_inputs import Notes
from validator.methods.arrays import Array, share

MANY_BLANKS = 0.2  # more of a cohort's outcomes than of the first cohorts'
MANY_IN_DOUBT = 0.1  # of the defaults
LONG_SILENCE = 1.5  # months, or usual steps between dates of default
MISSED_DEFAULTS = 12  # that a silence must have been due to hold, to show a stale file


def refuse_incomplete(settings: DataSettings) -> None:
    if (settings.as_of or settings.default_date) and not settings.date:
        raise InputError("An as-of date and data.default_date need each row's date: set data.date.")
    if settings.default_date and settings.target not in (None, "none", settings.default_date):
        raise InputError("Give either data.target or data.default_date, not both.")


def rows_that_count(table: Table, settings: DataSettings, notes: Notes) -> tuple[Table, bool]:
    """Without rows dated after the as-of date, and borrowers already in default.

    Also says whether such later rows show that the file was made well after that date.
    """
    is_timed = settings.as_of or settings.default_date
    if not is_timed or not table.names.find(str(settings.date)):
        return table, False
    when = calendar.read_days(table, settings)
    later = np.zeros(len(when), bool)
    is_from_later = False
    if settings.as_of:
        as_of = _stated_as_of(table, when, settings)
        later = (when > as_of).to_numpy()
        is_from_later = bool(_on_line(when.max()) - _on_line(as_of) > 0.5)
    defaulted = calendar.default_dates(table, when, settings)
    in_default = np.zeros(len(when), bool) if defaulted is None else (defaulted <= when).to_numpy()
    if defaulted is not None and calendar.counts_periods(when):
        _refuse_defaults_of_own_period(table, when, defaulted, settings)
    if (later | in_default).all():
        raise InputError(
            f"{table.name} has no rows left: each is dated after the as-of date, or is in default "
            f"on its own date. Its dates run over {dates.span(when)}."
        )
    for marked, why in (
        (later, "dated after the as-of date"),
        (in_default & ~later, "already in default"),
    ):
        if marked.any():
            notes.assumptions.append(
                f"{plural(marked.sum(), 'row')} of {table.name} {why}: left out."
            )
    if is_from_later and defaulted is None:
        notes.assumptions.append(
            f"{table.name} was made after the as-of date, so its outcomes give no early reading."
        )
    return table.part(~(later | in_default)), is_from_later


def _refuse_defaults_of_own_period(
    table: Table, when: pd.Series, defaulted: pd.Series, settings: DataSettings
) -> None:
    """Such a row may date from before its default or after it, unless the borrower has others."""
    in_doubt = (defaulted == when).to_numpy()
    if id_column := table.names.find(settings.id or ""):
        in_doubt = in_doubt & ~table.column(id_column).duplicated(keep=False).to_numpy()
    if in_doubt.sum() > max(1, MANY_IN_DOUBT * defaulted.count()):
        raise InputError(
            f"{plural(in_doubt.sum(), 'row')} of {table.name} default in the period of their own "
            "date, which could be before or after they were rated. Remove them if they were "
            "already in default; otherwise give full dates, or a 0/1 outcome as data.target."
        )


def _on_line(moment: Moment) -> float:
    return float(calendar.on_a_line(pd.Series([moment]))[0])


def _stated_as_of(table: Table, when: pd.Series, settings: DataSettings) -> Moment:
    moment = calendar.stated_moment(settings.as_of, "The as-of date", when, table)
    if calendar.counts_periods(when):
        return moment
    return calendar.to_period_end(moment, settings.as_of)


def outcomes_from_dates(table: Table, settings: DataSettings) -> Array | None:
    """1 for a default within the row's window, whether or not that has closed."""
    if not table.names.find(str(settings.date)):
        return None
    when = calendar.read_days(table, settings)
    defaulted = calendar.default_dates(table, when, settings)
    if defaulted is None:
        return None
    ends = calendar.window_ends(when, calendar.horizon_of(when, settings))
    return (defaulted <= ends).to_numpy(float)


def with_calendar(
    sample: Sample, table: Table, settings: DataSettings, is_from_later: bool = False
) -> Sample:
    """Outcomes of windows that have not closed become unknown.

    `is_from_later` says that the file was made after the as-of date.
    """
    if sample.dates is None or sample.dates.isna().all():
        return sample
    when = calendar.read_days(table, settings)
    found = Calendar(
        horizon=calendar.horizon_of(when, settings),
        start=calendar.on_a_line(when),
        cohorts=dates.periods(when, calendar.MOST_COHORTS),
        is_mature=np.ones(len(when), bool),
        counts_periods=calendar.counts_periods(when),
    )
    defaulted = calendar.default_dates(table, when, settings)
    as_of = _stated_as_of(table, when, settings) if settings.as_of else None
    if defaulted is not None:
        found = _with_dated_defaults(found, when, as_of, defaulted, sample.ids)
    elif as_of is not None:
        found = _as_of(found, when, as_of, None)
    if sample.y is None:
        return replace(sample, calendar=found)
    if found.so_far is not None:  # from dates, of which none after the as-of date counts
        return replace(sample, calendar=found, y=np.where(found.is_mature, found.so_far, np.nan))
    found = _without_blank_cohorts(found, np.isnan(sample.y))
    # A 0/1 outcome does not say whether its default came before the as-of date.
    if found.as_of and not is_from_later:
        found = replace(found, so_far=(sample.y == 1).astype(float))
    return replace(sample, calendar=found, y=np.where(found.is_mature, sample.y, np.nan))


def _with_dated_defaults(
    found: Calendar, when: pd.Series, stated: Moment | None, defaulted: pd.Series, ids: Array | None
) -> Calendar:
    """A file is known up to its own last date, unless its defaults stop well short of that."""
    as_of = pd.concat([when, defaulted]).max() if stated is None else stated
    # Where the data give the last date, it may be a slip of the pen.
    trusted = defaulted.where(defaulted < as_of) if stated is None else defaulted
    if _falls_silent(found, trusted, as_of, ids):
        found = replace(found, stale_until=dates.span(pd.Series([as_of])))
        as_of = trusted.max()
    return _as_of(found, when, as_of, defaulted)


def _falls_silent(found: Calendar, defaulted: pd.Series, as_of: Moment, ids: Array | None) -> bool:
    """Whether many defaults were due, at the pace so far, after the last one."""
    times = calendar.on_a_line(defaulted)
    distinct = np.unique(times[~np.isnan(times)])
    if len(distinct) < 2:
        return False
    last = distinct[-1]
    end = _on_line(as_of)
    if end - last <= LONG_SILENCE * max(1, np.median(np.diff(distinct))):
        return False
    # The time for which rows were at risk, up to the last default and up to the end.
    before = np.nansum((last - found.start).clip(0, found.horizon))
    in_all = np.nansum((end - found.start).clip(0, found.horizon))
    within = times <= found.start + found.horizon
    defaults = within.sum() if ids is None else len(np.unique(ids[within]))
    return bool(before and defaults * (in_all - before) / before >= MISSED_DEFAULTS)


def _without_blank_cohorts(found: Calendar, is_blank: Array) -> Calendar:
    closed = found.is_mature
    if found.as_of and is_blank[closed].all():  # any that are overdue leave the run incomplete
        return found
    blank = np.zeros(len(closed), bool)
    blank[closed] = _blank_lately(found.cohorts.codes[closed], is_blank[closed])
    return replace(found, is_mature=closed & ~blank, blank_lately=blank) if blank.any() else found


def _as_of(
    found: Calendar, when: pd.Series, as_of: Moment, defaulted: pd.Series | None
) -> Calendar:
    ends = calendar.window_ends(when, found.horizon)
    day = pd.Series([as_of])
    found = replace(
        found,
        as_of=dates.span(day),
        is_mature=calendar.have_closed(ends, as_of),
        age=calendar.on_a_line(day) - found.start,
    )
    if defaulted is None:
        return found
    if not found.counts_periods and defaulted.count() > 1 and defaulted.dt.day.max() == 1:
        # A month's defaults are stamped with its first day, so a window needs its last day.
        found = replace(found, is_mature=(ends <= as_of).to_numpy())
    is_known = ((defaulted <= ends) & (defaulted <= as_of)).to_numpy()
    default_age = np.where(is_known, calendar.on_a_line(defaulted) - found.start, np.nan)
    return replace(found, so_far=is_known.astype(float), default_age=default_age)


def _blank_lately(codes: Array, is_blank: Array) -> Array:
    """The rows of the last cohorts, if those lack far more outcomes than the first.

    The outcomes that they do hold are mostly the early defaults, and would pass for a high rate.
    """
    if is_blank.all():
        return is_blank
    dated = codes >= 0
    blank_shares = share(np.bincount(codes[dated], is_blank[dated]), np.bincount(codes[dated]))
    usual = blank_shares[: max(1, len(blank_shares) // 3)].mean()
    complete = np.flatnonzero(blank_shares <= usual + MANY_BLANKS)
    return codes > complete.max()


def with_unscored_timed(
    sample: Sample, all_rows: Table, scored: Array, settings: DataSettings
) -> Sample:
    """The rows without a score are compared with the others, so the same windows count for both."""
    found = sample.calendar
    if found is None or sample.unscored is None or scored.all():
        return sample
    if not found.as_of and found.blank_lately is None:
        return sample
    when = calendar.read_days(all_rows, settings)[~scored]
    first_waiting = np.nanmin(found.start[~found.is_mature], initial=np.inf)
    is_mature = ~(calendar.on_a_line(when) >= first_waiting)
    if found.as_of:
        as_of = calendar.stated_moment(found.as_of, "The as-of date", when, all_rows)
        is_mature &= calendar.have_closed(calendar.window_ends(when, found.horizon), as_of)
    y = np.where(is_mature, sample.unscored.y, np.nan)
    return replace(sample, unscored=replace(sample.unscored, y=y))


def with_usable_outcomes(sample: Sample, is_classification: bool) -> Sample:
    """Most checks need both defaults and others. With none of the first, few can see outcomes."""
    if sample.y is None:
        return sample
    known = sample.y[~np.isnan(sample.y)]
    if not len(known):
        return replace(sample, y=None)
    if is_classification and known.all():
        raise InputError(
            f"{sample.name}: every known outcome is a default. If an empty cell means that there "
            "was none, fill it; if the other value means default, say so with --event."
        )
    if is_classification and not known.any():
        return replace(sample, y=None, without_defaults=sample.y)
    return sample


def in_words(sample: Sample, settings: DataSettings) -> str | None:
    """Which cohorts went where."""
    found = sample.calendar
    if found is None or not (found.as_of or found.blank_lately is not None):
        return None
    assert sample.dates is not None
    unit = "period" if calendar.counts_periods(sample.dates) else "month"
    source = "" if settings.as_of else ", the last date in the data"
    if found.stale_until:
        source = f", where the dates of default stop (not {found.stale_until})"
    opening = f"As of {found.as_of}{source}, with a horizon of {plural(found.horizon, unit)}:"
    parts = [opening if found.as_of else "With no as-of date:"]
    waiting = ~found.is_mature & ~np.isnan(found.start)
    judged = found.is_mature & ~np.isnan(np.nan if sample.y is None else sample.y)
    if judged.any():
        parts.append(f"outcomes are judged on {found.span(judged)} ({count(judged.sum())} rows).")
    else:
        parts.append("there is no complete outcome, so ranking and calibration are not judged.")
    blank = waiting & (False if found.blank_lately is None else found.blank_lately)
    for rows, why in ((blank, "largely without outcomes"), (waiting & ~blank, "not mature")):
        if rows.any():
            parts.append(f"The {count(rows.sum())} rows of {found.span(rows)} are {why}.")
    if undated := int((~found.is_mature & np.isnan(found.start)).sum()):
        parts.append(f"The outcomes of {plural(undated, 'row')} without a date are not used.")
    if found.as_of:
        parts.append(f"Drift is sought in {found.span(found.latest)}.")
    return " ".join(parts)
