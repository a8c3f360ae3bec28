"""Follows each borrower from the start of a period to its end: to a grade, to default, or out."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from validator.analysis.decision import scale
from validator.context import Context
from validator.data.calendar import horizon_of
from validator.data.samples import Sample
from validator.formats import plural
from validator.methods.arrays import Array

DEFAULT = -2
EXIT = -1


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
    """A row for each of the sample's, and for those that were left out as already in default."""
    rows = sample.everyone
    panel = pd.DataFrame({"borrower": sample.ids, "grade": scale(ctx).of_sample(sample)})
    panel["defaults"] = rows.y == 1
    panel["weight"] = rows.weight
    panel["date"] = 0 if sample.dates is None else sample.dates.to_numpy()
    defaulted = sample.ratings.defaulted
    if defaulted is None:
        return panel
    others = pd.DataFrame({"borrower": defaulted.ids, "grade": DEFAULT, "defaults": False})
    others["weight"] = np.nan
    others["date"] = 0 if defaulted.dates is None else defaulted.dates.to_numpy()
    return pd.concat([panel, others], ignore_index=True)


def _between_dates(ctx: Context) -> Moves | None:
    if ctx.data.ids is None or ctx.data.dates is None:
        return None
    if ctx.data.everyone.cluster is None:
        return None  # nobody has two rows
    panel = _panel(ctx, ctx.data).dropna(subset="date")
    panel = _one_row_a_date(panel)
    if not panel.borrower.duplicated().any():
        return None
    panel, how = _at_whole_periods(panel, horizon_of(ctx.data.dates, ctx.settings.data))
    following = panel.groupby("borrower", sort=False)[["grade", "weight"]].shift(-1)
    # Later than this, a borrower with no further row may simply not be due for one.
    last_start = panel.date[following.grade.notna()].max()
    starts = (panel.date <= last_start) & (panel.grade != DEFAULT)
    return _moves(panel[starts], following[starts], how)


def _one_row_a_date(panel: pd.DataFrame) -> pd.DataFrame:
    """In order of date. Of a borrower's rows on one date, the worst grade and any default count."""
    if panel.duplicated(["borrower", "date"]).any():
        panel = panel.assign(rank=panel.grade.replace(DEFAULT, panel.grade.max() + 1))
        panel["defaults"] = panel.groupby(["borrower", "date"]).defaults.transform("any")
        panel = panel.sort_values("rank").drop_duplicates(["borrower", "date"], keep="last")
    return panel.sort_values("date", kind="stable")


def _at_whole_periods(panel: pd.DataFrame, horizon: int) -> tuple[pd.DataFrame, str]:
    """Keeps snapshots a horizon apart, since a year's drift is slight in each of its months."""
    as_given = panel, "Each borrower is followed from one date to their next."
    is_calendar = pd.api.types.is_datetime64_any_dtype(panel.date)
    time = panel.date.dt.year * 12 + panel.date.dt.month if is_calendar else panel.date
    span = time.max() - time.min()
    step = min(horizon, span) if is_calendar else horizon
    gaps = time.groupby(panel.borrower).diff().dropna()
    places = time.rank(method="dense").groupby(panel.borrower).diff().dropna()
    are_snapshots = (places <= 1).mean() > 0.5
    if not are_snapshots or gaps.median() >= 0.75 * step:
        return as_given
    kept = panel.assign(date=time)[(time.max() - time) % step == 0]
    kept = kept.drop_duplicates(["borrower", "date"], keep="last")
    if not kept.borrower.duplicated().any():
        return as_given
    apart = plural(step, "month" if is_calendar else "period")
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
    starts = _one_row_a_date(_panel(ctx, reference)).drop_duplicates("borrower", keep="last")
    ends = _one_row_a_date(_panel(ctx, data)).drop_duplicates("borrower", keep="first")
    following = ends.set_index("borrower").reindex(starts.borrower).set_axis(starts.index)
    how = "Each borrower is followed from their last development row to their first validation row."
    return _moves(starts, following, how)


def _moves(starts: pd.DataFrame, following: pd.DataFrame, how: str) -> Moves:
    """A default counts as one even if the borrower has a grade again by the end."""
    after = following.grade.fillna(EXIT).mask(starts.defaults, DEFAULT)
    return Moves(
        before=starts.grade.to_numpy(int),
        after=after.to_numpy(int),
        weight=following.weight.fillna(starts.weight).to_numpy(float),
        borrower=starts.borrower.to_numpy(),
        how=how,
    )
