"""Outcomes that are not complete yet, and signs that some are not though nothing says so."""

import datetime
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from validator.analysis.groups import Part, named_parts
from validator.analysis.rows import mask_of
from validator.context import Context, shared
from validator.data import calendar as calendars
from validator.data.calendar import Calendar
from validator.data.samples import Rows
from validator.formats import percent
from validator.methods.arrays import Array, mean

TAILED_OFF = 0.6  # of the defaults that the earlier cohorts lead one to expect
SIGNIFICANCE = 0.001
LEAST_TIMED_DEFAULTS = 30  # from which the mature cohorts show when defaults come


@dataclass(frozen=True)
class Unfinished:
    sign: str  # a sentence
    understates: bool  # defaults may be lacking from outcomes that are judged


def cohorts_of(calendar: Calendar, rows: Rows) -> list[Part]:
    """In order of time, without the rows that have no date."""
    cohorts = calendar.cohorts
    return named_parts(list(cohorts.categories), cohorts.codes[rows.index], rows)


@shared
def unfinished(ctx: Context) -> Unfinished | None:
    """Why an as-of date is needed, or the given one is in doubt."""
    calendar = ctx.data.calendar
    if calendar is None or not ctx.inputs.target:
        return None
    if calendar.blank_lately is not None:
        cohorts = calendar.span(calendar.blank_lately)
        return Unfinished(f"Many outcomes of {cohorts} are empty, so none there is judged.", False)
    if calendar.stale_until:
        silence = (
            f"The dates of default stop at {calendar.as_of}, though many more were due by "
            f"{calendar.stale_until}. Outcomes are taken as known up to the earlier date."
        )
        return Unfinished(silence, False)
    if calendar.as_of:
        return None
    sign = _tailing_off(ctx, calendar) or _still_open(ctx, calendar)
    return Unfinished(sign, True) if sign else None


def _tailing_off(ctx: Context, calendar: Calendar) -> str | None:
    """Of the cohorts that began within the last horizon, or its later half, against the others."""
    rows = ctx.data.known_outcomes
    starts = calendar.start[rows.index]
    expected = rows.score if ctx.inputs.score_is_pd else np.ones(len(rows))
    for reach in (calendar.horizon / 2, calendar.horizon):
        is_late = starts > np.nanmax(starts) - reach + 0.1
        late, early = rows.take(is_late), rows.take(~is_late)
        if early.defaults < 20:
            continue
        factor = mean(early.y, early.weight) / mean(expected[~is_late], early.weight)
        test = replace(late, score=(factor * expected[is_late]).clip(0, 1)).backtest()
        if test.ratio < TAILED_OFF and 1 - test.jeffreys < SIGNIFICANCE:
            cohorts = calendar.span(mask_of(ctx, late))
            return (
                f"The default rate of {cohorts} is {percent(test.rate)}, where earlier cohorts "
                f"lead one to expect {percent(test.pd)}."
            )
    return None


def _still_open(ctx: Context, calendar: Calendar) -> str | None:
    """No file can know the future."""
    assert ctx.data.dates is not None
    when = ctx.data.dates.iloc[ctx.data.known_outcomes.index]
    if calendars.counts_periods(when):
        return None
    ends = calendars.window_ends(when.dropna(), calendar.horizon)
    are_open = ~calendars.have_closed(ends, pd.Timestamp(datetime.date.today()))
    if not len(ends) or are_open.mean() < 0.05:
        return None
    return (
        f"For {percent(are_open.mean())} of the outcomes, "
        f"{calendar.horizon} months have not yet passed since the row's date."
    )


def early_reading(ctx: Context, calendar: Calendar) -> Rows | None:
    """The immature rows, with their defaults so far and the chance of one by their age."""
    if calendar.so_far is None or calendar.age is None or not ctx.inputs.score_is_pd:
        return None
    rows = replace(ctx.data.everyone, y=calendar.so_far)
    rows = rows.take(~calendar.is_mature & (calendar.age > 0))
    if not len(rows):
        return None
    elapsed = _share_of_hazard(calendar, calendar.age[rows.index])
    return replace(rows, score=1 - (1 - rows.score) ** elapsed)


def has_timing(calendar: Calendar) -> bool:
    if calendar.default_age is None:
        return False
    return bool((~np.isnan(calendar.default_age[calendar.is_mature])).sum() >= LEAST_TIMED_DEFAULTS)


def _share_of_hazard(calendar: Calendar, ages: Array) -> Array:
    """H(age) / H(horizon), with H the cumulative hazard of the mature rows; or else a line."""
    if not has_timing(calendar):
        return (ages / calendar.horizon).clip(0, 1)
    assert calendar.default_age is not None
    mature = np.sort(calendar.default_age[calendar.is_mature])  # those without a default come last
    defaulted = np.searchsorted(mature, np.append(ages + 1e-9, np.inf), "right") / len(mature)
    hazard = -np.log1p(-defaulted.clip(max=1 - 1e-9))
    return hazard[:-1] / hazard[-1]


def vintage(calendar: Calendar, rows: Rows) -> tuple[Array, Array]:
    """Whole ages that every one of these rows has reached, and the share defaulted by each."""
    assert calendar.age is not None
    assert calendar.default_age is not None
    reached = min(calendar.horizon, int(calendar.age[rows.index].min() + 0.05))
    ages = np.arange(reached + 1)
    own = calendar.default_age[rows.index]
    return ages, np.array([mean(own <= age + 0.05, rows.weight) for age in ages])
