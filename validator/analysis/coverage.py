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


def group_coverage(ctx: Context) -> list[Gap]:
    """For each group that is large enough to name and has unscored rows, worst first."""
    unscored, found = ctx.data.unscored, []
    for column, groups in unscored.groups.items() if unscored and len(unscored.y) else []:
        assert unscored is not None
        scored, size = (ctx.data.segments | ctx.data.protected)[column], len(groups.categories)
        rows = np.bincount(scored.codes, minlength=size) + np.bincount(groups.codes, minlength=size)
        without = np.bincount(groups.codes, unscored.weight, size)
        whole = without + np.bincount(scored.codes, ctx.data.everyone.weight, size)
        named = np.flatnonzero((rows >= 3 * smallest_group(ctx)) & (without > 0))
        found += [
            Gap(column, groups.categories[code], rows[code], without[code] / whole[code])
            for code in named
        ]
    return sorted(found, key=lambda gap: -gap.share)
