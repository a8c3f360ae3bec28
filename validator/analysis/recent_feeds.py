"""Feeds that broke during the validation window, for everyone or for one declared segment."""

from dataclasses import dataclass, replace

import numpy as np

from validator.analysis.feeds import Fault, faults
from validator.analysis.groups import part_numbers, period_parts
from validator.analysis.usual import Usual, usual_inputs
from validator.analysis.wording import column_label
from validator.context import Context
from validator.methods.arrays import Array, mean

LATEST_ROWS = 50
SEGMENT_SHARE = 0.1  # of the rows, in a segment that is examined alone


@dataclass(frozen=True)
class Window:
    """Both arrays mark the sample's kept rows."""

    early: Array
    latest: Array
    since: str


def window(ctx: Context) -> Window | None:
    """The first third of the periods, and as few of the last as hold enough rows."""
    if ctx.data.dates is None:
        return None
    rows = ctx.data.rows.without_features()
    periods = period_parts(ctx, rows.take(ctx.data.dates.iloc[rows.index].notna().to_numpy()))
    if len(periods) < 2:
        return None
    from_here_on = np.cumsum([len(part.rows) for part in reversed(periods)])[::-1]
    first_of_latest = max(1, int((from_here_on >= LATEST_ROWS).sum()) - 1)
    period_of_row = part_numbers(ctx, periods)[rows.index]
    is_dated = period_of_row < len(periods)
    early = period_of_row < max(1, len(periods) // 3)
    latest = is_dated & (period_of_row >= first_of_latest)
    return Window(early, latest, periods[first_of_latest].start)


def recent_faults(ctx: Context, dates: Window, before: dict[str, Usual]) -> dict[int, Fault]:
    when = f"In the latest rows (from {dates.since} on)"
    found = faults(ctx, before, ctx.data.rows.take(dates.latest))
    found = {j: replace(fault, where=f"{when},") for j, fault in found.items()}
    for words, inside in _large_segments(ctx):
        # Segments differ from each other, so each is set against its own first periods.
        own_past = usual_inputs(ctx, ctx.data, inside & dates.early)
        rows = ctx.data.rows.take(inside & dates.latest)
        if len(rows) < LATEST_ROWS:
            continue
        size = mean(inside[dates.latest], ctx.data.rows.weight[dates.latest])
        for j, fault in faults(ctx, own_past, rows).items():
            if fault.share > 0.5 and (j not in found or found[j].share < 0.8 * size * fault.share):
                found[j] = replace(fault, share=size * fault.share, where=f"{when} of {words},")
    return found


def _large_segments(ctx: Context) -> list[tuple[str, Array]]:
    found = []
    for column, groups in ctx.data.segments.items():
        codes = groups.codes[ctx.data.kept]
        sizes = np.bincount(codes) / len(codes)
        for code in np.flatnonzero((sizes >= SEGMENT_SHARE) & (sizes < 1)):
            name = groups.categories[code]
            words = f"{column_label(ctx, column)} {ctx.data.ranges.get((column, name), name)}"
            found.append((words, codes == code))
    return found
