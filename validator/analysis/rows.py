"""Which rows to learn from, how much they can show, and whether they may be shown."""

import numpy as np

from validator import limits
from validator.context import Context
from validator.data.samples import Rows
from validator.errors import NotApplicable
from validator.methods.arrays import Array


def labelled_rows(ctx: Context) -> Rows:
    """Rows with both features and an outcome."""
    rows = ctx.data.rows.labelled
    lacks_a_class = ctx.classification and min(rows.defaults, len(rows) - rows.defaults) < 5
    if len(ctx.outcomes) < 20 or lacks_a_class:
        raise NotApplicable("This needs at least 20 rows with an outcome, and five of each class.")
    return rows


def draw_for_outcomes(ctx: Context, rows: Rows, most: int, rng: np.random.Generator) -> Rows:
    """Of rows with an outcome. Defaults are favoured, since they carry most of the evidence."""
    if ctx.classification:
        return rows.draw_favouring_defaults(most, rng)
    return rows.draw(most, rng)


def mask_of(ctx: Context, rows: Rows) -> Array:
    """Marks these rows among all those of the validation sample."""
    mask = np.zeros(len(ctx.data.score), bool)
    mask[rows.index] = True
    return mask


def default_evidence(rows: Rows) -> float:
    """Defaults, or those that the PDs expect if more. Weights add no evidence."""
    return max(rows.defaults, rows.score.sum())


def smallest_group(ctx: Context) -> int:
    return 1 if ctx.settings.report.show_borrowers else limits.SMALLEST_GROUP


def too_few(ctx: Context, rows: Rows) -> bool:
    """Whether this group's PDs and outcomes would tell of single borrowers."""
    return rows.borrowers < smallest_group(ctx)
