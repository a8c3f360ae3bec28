"""Whether there are enough rows to learn from, and enough borrowers to show."""

from validator import limits
from validator.context import Context
from validator.data.samples import Rows
from validator.errors import NotApplicable


def labelled_rows(ctx: Context) -> Rows:
    """Rows with both features and an outcome."""
    rows = ctx.data.rows.labelled
    lacks_a_class = ctx.classification and min(rows.defaults, len(rows) - rows.defaults) < 5
    if len(ctx.outcomes) < 20 or lacks_a_class:
        raise NotApplicable("This needs at least 20 rows with an outcome, and five of each class.")
    return rows


def smallest_group(ctx: Context) -> int:
    return 1 if ctx.settings.report.show_borrowers else limits.SMALLEST_GROUP


def too_few(ctx: Context, rows: Rows) -> bool:
    """Whether this group's PDs and outcomes would tell of single borrowers."""
    return rows.borrowers < smallest_group(ctx)
