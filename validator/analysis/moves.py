"""Follows each borrower from the start of a period to its end: to a grade, to default, or out."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from validator.analysis.decision import scale
from validator.context import Context
from validator.data.calendar import counts_periods, horizon_of, on_a_line
from validator.data.samples import Sample
from validator.formats import plural
from validator.methods.arrays import Array

DEFAULT = -2
EXIT = -1
SLACK = 0.5  # of a month or a period
STRAY = 0.1  # of the largest snapshot's rows, and of all rows


@dataclass(frozen=True)
class Moves:
    before: Array  # the grade at the start
    after: Array  # the grade at the end, or DEFAULT, or EXIT
    weight: Array
    borrower: Array
    how: str  # which rows were paired, as a sentence

    @property
    def stay_rated(self) -> Array:
        return self.after >= 0


def observed_moves(ctx: Context) -> Moves | None:
    """None unless some borrower has a grade at both ends of a period."""
    for moves in (_between_dates, _since_development):
        found = moves(ctx)
        if found and found.stay_rated.any():
            return found
    return None


def _panel(ctx: Context, sample: Sample) -> pd.DataFrame:
    """A row for each of the sample's, and for those that were left out as already in default.

    Times are in months or periods. `fails_at` is that of the borrower's next default, if known.
    """
    rows = sample.everyone
    panel = pd.DataFrame({"borrower": sample.ids, "grade": scale(ctx).of_sample(sample)})
    panel["weight"] = rows.weight
    panel["time"] = _times(sample.dates)
    panel["fails_at"] = np.where(rows.y == 1, -np.inf, np.nan)
    panel["has_failed"] = False  # by the as-of date, at a time that is not known
    calendar = sample.calendar
    if calendar and calendar.default_age is not None:
        panel["time"] = calendar.start
        panel["fails_at"] = calendar.start + calendar.default_age
    elif calendar and calendar.so_far is not None:
        panel["has_failed"] = calendar.so_far == 1
    defaulted = sample.ratings.defaulted
    if defaulted is not None:
        others = pd.DataFrame({"borrower": defaulted.ids, "grade": DEFAULT, "has_failed": False})
        others["time"] = _times(defaulted.dates)
        panel = pd.concat([panel, others], ignore_index=True)
    panel = _one_row_a_date(panel)
    next_default = panel.time.where(panel.grade == DEFAULT).groupby(panel.borrower).bfill()
    return panel.assign(fails_at=np.fmin(panel.fails_at, next_default))


def _times(dates: pd.Series | None) -> Array | float:
    return 0.0 if dates is None else on_a_line(dates)


def _one_row_a_date(panel: pd.DataFrame) -> pd.DataFrame:
    """In order of date. Of a borrower's rows on one date, the worst grade and any default count."""
    same = ["borrower", "time"]
    if panel.duplicated(same).any():
        panel = panel.assign(rank=panel.grade.replace(DEFAULT, panel.grade.max() + 1))
        panel["fails_at"] = panel.groupby(same).fails_at.transform("min")
        panel = panel.sort_values("rank").drop_duplicates(same, keep="last")
    return panel.sort_values("time", kind="stable")


def _between_dates(ctx: Context) -> Moves | None:
    if ctx.data.ids is None or ctx.data.dates is None:
        return None
    if ctx.data.everyone.cluster is None:
        return None  # nobody has two rows
    panel = _without_stray_dates(_panel(ctx, ctx.data).dropna(subset="time"))
    if not panel.borrower.duplicated().any():
        return None
    horizon = horizon_of(ctx.data.dates, ctx.settings.data)
    panel, how = _at_whole_periods(panel, horizon, counts_periods(ctx.data.dates))
    following = panel.groupby("borrower", sort=False)[["grade", "weight", "time"]].shift(-1)
    # Later than this, a borrower with no further row may simply not be due for one.
    last_start = panel.time.max() - _usual_gap(panel) + SLACK
    starts = ((panel.time <= last_start) | following.grade.notna()) & (panel.grade != DEFAULT)
    return _moves(panel[starts], following[starts], how)


def _usual_gap(panel: pd.DataFrame) -> float:
    """Between a borrower's rows; NaN if nobody has two."""
    gaps = panel.groupby("borrower").time.diff().dropna()
    return float(gaps.median()) if len(gaps) else np.nan


def _without_stray_dates(panel: pd.DataFrame) -> pd.DataFrame:
    """Where nearly all rows belong to large snapshots, the few others must set no period."""
    month = np.ceil(panel.time)
    sizes = month.groupby(month).transform("size")
    is_large = sizes >= STRAY * sizes.max()
    return panel[is_large] if is_large.mean() >= 1 - STRAY else panel


def _at_whole_periods(
    panel: pd.DataFrame, horizon: int, in_periods: bool
) -> tuple[pd.DataFrame, str]:
    """Keeps snapshots a horizon apart, since a year's drift is slight in each of its months."""
    as_given = panel, "Each borrower is followed from one date to their next."
    time = panel.time if in_periods else np.ceil(panel.time)
    span = int(time.max() - time.min())
    step = horizon if in_periods else min(horizon, span)
    gaps = time.groupby(panel.borrower).diff().dropna()
    places = time.rank(method="dense").groupby(panel.borrower).diff().dropna()
    are_snapshots = (places <= 1).mean() > 0.5
    if not are_snapshots or gaps.median() >= 0.75 * step:
        return as_given
    kept = panel.assign(month=time)[(time.max() - time) % step == 0]
    kept = kept.drop_duplicates(["borrower", "month"], keep="last")
    if not kept.borrower.duplicated().any():
        return as_given
    apart = plural(step, "period" if in_periods else "month")
    return kept, (
        f"Borrowers are followed between dates {apart} apart, counted back from the latest; "
        "other dates are passed over."
    )


def _since_development(ctx: Context) -> Moves | None:
    data = ctx.data
    reference = ctx.inputs.reference
    if data.ids is None or reference is None or reference.ids is None:
        return None
    if not scale(ctx).grades_alike(data, reference):
        return None
    earlier = _without_stray_dates(_panel(ctx, reference))
    starts = earlier.drop_duplicates("borrower", keep="last")
    # Those who had left before the last development period take no part.
    starts = starts[~(starts.time < earlier.time.max() - _usual_gap(earlier) + SLACK)]
    ends = _panel(ctx, data).drop_duplicates("borrower", keep="first")
    following = ends.set_index("borrower").reindex(starts.borrower).set_axis(starts.index)
    if data.dates is None:
        following["time"] = np.inf
    how = "Each borrower is followed from their last development row to their first validation row."
    return _moves(starts, following, how)


def _moves(starts: pd.DataFrame, following: pd.DataFrame, how: str) -> Moves:
    """A default counts as one even if the borrower has a grade again by the end."""
    lengths = (following.time - starts.time).dropna()
    usual = lengths.median() if len(lengths) else np.inf
    end = following.time.fillna(starts.time + usual).fillna(np.inf)
    defaults = (starts.fails_at <= end + 1e-6) | (starts.has_failed & following.grade.isna())
    after = following.grade.fillna(EXIT).mask(defaults, DEFAULT)
    return Moves(
        before=starts.grade.to_numpy(int),
        after=after.to_numpy(int),
        weight=following.weight.fillna(starts.weight).to_numpy(float),
        borrower=starts.borrower.to_numpy(),
        how=how,
    )
