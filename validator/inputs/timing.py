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


def refuse_incomplete(settings: DataSettings) -> None:
    if (settings.as_of or settings.default_date) and not settings.date:
        raise InputError("An as-of date and data.default_date need each row's date: set data.date.")
    if settings.default_date and settings.target not in (None, "none", settings.default_date):
        raise InputError("Give either data.target or data.default_date, not both.")


def rows_that_count(table: Table, settings: DataSettings, notes: Notes) -> tuple[Table, bool]:
    """Without rows dated after the as-of date, and borrowers already in default.

    Also says whether there were such later rows.
    """
    is_timed = settings.as_of or settings.default_date
    if not is_timed or not table.names.find(str(settings.date)):
        return table, False
    when = calendar.read_dates(table, str(settings.date), "data.date", settings)
    later = np.zeros(len(when), bool)
    if settings.as_of:
        later = (when > _stated_as_of(table, when, settings)).to_numpy()
    defaulted = calendar.default_dates(table, when, settings)
    in_default = np.zeros(len(when), bool) if defaulted is None else (defaulted <= when).to_numpy()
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
    return table.part(~(later | in_default)), bool(later.any())


def _stated_as_of(table: Table, when: pd.Series, settings: DataSettings) -> Moment:
    return calendar.stated_moment(settings.as_of, "The as-of date", when, table)


def outcomes_from_dates(table: Table, settings: DataSettings) -> Array | None:
    """1 for a default within the row's window, whether or not that has closed."""
    if not table.names.find(str(settings.date)):
        return None
    when = calendar.read_dates(table, str(settings.date), "data.date", settings)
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
    when = sample.dates.reset_index(drop=True)
    when = when if calendar.counts_periods(when) else when.dt.normalize()
    found = Calendar(
        horizon=calendar.horizon_of(when, settings),
        start=calendar.on_a_line(when),
        cohorts=dates.periods(when, calendar.MOST_COHORTS),
        is_mature=np.ones(len(when), bool),
        counts_periods=calendar.counts_periods(when),
    )
    defaulted = calendar.default_dates(table, when, settings)
    if settings.as_of:
        found = _as_of(found, when, _stated_as_of(table, when, settings), defaulted)
    elif defaulted is not None:  # the data are known at least up to their own last date
        found = _as_of(found, when, pd.concat([when, defaulted]).max(), defaulted)
    elif sample.y is not None:
        blank = _blank_lately(found.cohorts.codes, np.isnan(sample.y))
        found = replace(found, is_mature=~blank, blank_lately=bool(blank.any()))
    if sample.y is None:
        return replace(sample, calendar=found)
    # A 0/1 outcome does not say whether its default came before the as-of date.
    if found.as_of and defaulted is None and not is_from_later:
        found = replace(found, so_far=(sample.y == 1).astype(float))
    return replace(sample, calendar=found, y=np.where(found.is_mature, sample.y, np.nan))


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
    is_known = ((defaulted <= ends) & (defaulted <= as_of)).to_numpy()
    default_age = np.where(is_known, calendar.on_a_line(defaulted) - found.start, np.nan)
    return replace(found, so_far=is_known.astype(float), default_age=default_age)


def _blank_lately(codes: Array, is_blank: Array) -> Array:
    """The rows of the last cohorts, if those lack far more outcomes than the first.

    The outcomes that they do hold are mostly the early defaults, and would pass for a high rate.
    """
    dated = codes >= 0
    blank_shares = share(np.bincount(codes[dated], is_blank[dated]), np.bincount(codes[dated]))
    if is_blank.all():
        return is_blank
    usual = blank_shares[: max(1, len(blank_shares) // 3)].mean()
    complete = np.flatnonzero(blank_shares <= usual + MANY_BLANKS)
    return codes > complete.max()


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
    if found is None or not (found.as_of or found.blank_lately):
        return None
    assert sample.dates is not None
    unit = "period" if calendar.counts_periods(sample.dates) else "month"
    source = "" if settings.as_of else ", the last date in the data"
    opening = f"As of {found.as_of}{source}, with a horizon of {plural(found.horizon, unit)}:"
    parts = [opening if found.as_of else "With no as-of date:"]
    waiting = ~found.is_mature & ~np.isnan(found.start)
    if found.is_mature.any():
        rows = count(found.is_mature.sum())
        parts.append(f"outcomes are judged on {found.span(found.is_mature)} ({rows} rows).")
    else:
        parts.append("no outcome is complete yet, so ranking and calibration are not judged.")
    if waiting.any():
        why = "not mature" if found.as_of else "largely without outcomes"
        parts.append(f"The {count(waiting.sum())} rows of {found.span(waiting)} are {why}.")
    if undated := int((~found.is_mature & np.isnan(found.start)).sum()):
        parts.append(f"The outcomes of {plural(undated, 'row')} without a date are not used.")
    if found.as_of:
        parts.append(f"Drift is sought in {found.span(found.latest)}.")
    return " ".join(parts)
