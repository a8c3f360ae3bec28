"""What is at stake on each row."""

from validator.context import Context
from validator.data.samples import Rows
from validator.methods.arrays import Array


def exposure_of(ctx: Context, rows: Rows) -> Array | None:
    """Of validation rows, with their weights."""
    exposure = ctx.data.ratings.exposure
    return None if exposure is None else rows.weight * exposure[rows.index]


def loss_at_default(ctx: Context, rows: Rows) -> Array | None:
    """LGD times exposure, with the rows' weights. Times a PD, it is the expected loss."""
    exposure = exposure_of(ctx, rows)
    lgd = ctx.data.ratings.lgd
    return None if exposure is None or lgd is None else exposure * lgd[rows.index]


def fewest_summed(ctx: Context) -> int:
    """Defaults in a realised loss that is shown. Of fewer, it would tell a borrower's exposure."""
    return 1 if ctx.settings.report.show_borrowers else 3
