"""Who has no score, by segment and by protected group."""

from dataclasses import dataclass

import numpy as np

from validator.analysis.rows import smallest_group
from validator.context import Context


@dataclass(frozen=True)
class Gap:
    column: str
    group: str
    rows: int  # with a score or without
    share: float  # without
    range: str | None = None  # of a band of numbers


def group_coverage(ctx: Context) -> list[Gap]:
    """For each group that is large enough to name and has unscored rows, worst first."""
    unscored = ctx.data.unscored
    if unscored is None or not len(unscored.y):
        return []
    scored_groups = ctx.data.segments | ctx.data.protected
    gaps = []
    for column, groups in unscored.groups.items():
        scored_codes = scored_groups[column].codes
        size = len(groups.categories)
        rows = np.bincount(np.append(scored_codes, groups.codes), minlength=size)
        without = np.bincount(groups.codes, unscored.weight, size)
        whole = without + np.bincount(scored_codes, ctx.data.everyone.weight, size)
        for code in np.flatnonzero((rows >= 3 * smallest_group(ctx)) & (without > 0)):
            name = groups.categories[code]
            bounds = ctx.data.ranges.get((column, name))
            gaps.append(Gap(column, name, rows[code], without[code] / whole[code], range=bounds))
    return sorted(gaps, key=lambda gap: -gap.share)
