"""The user's estimator, trained again on other rows. It is the slowest step, so it can run beside the checks."""

from collections.abc import Callable
from functools import partial

from threadpoolctl import ThreadpoolController

from validator.context import Context
from validator.context.background import AT_ONCE
from validator.errors import brief
from validator.inputs.models.model import library_of
from validator.inputs.samples import Rows
from validator.inputs.scoring import Scoring
from validator.methods.arrays import CORES
from validator.methods.trees.scorer import TreeScorer

Pending = Callable[[], Scoring | str]


def _refit(ctx: Context, rows: Rows, monotone: list[int] | None) -> Scoring | str:
    """The same estimator fitted to these rows, or the reason why that cannot be done."""
    if ctx.scoring.model.refit is None:
        return f"a {ctx.scoring.model.kind} in this form does not keep its training settings"
    try:
        return ctx.scoring.refit(rows.X, rows.y, rows.weight, monotone)
    except Exception as error:  # training may need what the file does not hold, such as an evaluation set
        return f"refitting failed ({brief(error)})"


def order_refit(ctx: Context, rows: Rows, monotone: list[int] | None = None) -> Pending:
    """Starts now, in a thread, if the run is being prepared and that is safe; else when the result is asked for."""
    if not (ctx.background.accepting and CORES > 1 and _trains_in_isolation(ctx)):
        return partial(_refit, ctx, rows, monotone)
    openmp = ThreadpoolController().select(user_api="openmp")

    def train() -> Scoring | str:
        with openmp.limit(limits=max(1, CORES // AT_ONCE)):  # OpenMP keeps a limit for each thread
            return _refit(ctx, rows, monotone)

    return ctx.background.start(train)


def _trains_in_isolation(ctx: Context) -> bool:
    """Trees need no BLAS. LightGBM, though, keeps one thread count for the whole process."""
    return isinstance(ctx.scorer, TreeScorer) and "lightgbm" not in library_of(ctx.scoring.model.final)
