"""The user's estimator, trained again on other rows. It is the slowest step, so it can run beside the checks."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import cache
from typing import Any

from threadpoolctl import threadpool_limits

from validator.context import Context
from validator.errors import brief
from validator.inputs.samples import Rows
from validator.inputs.scoring import Scoring
from validator.methods.arrays import CORES

Pending = Callable[[], Scoring | str]


def refit(ctx: Context, rows: Rows, monotone: list[int] | None = None) -> Scoring | str:
    """The same estimator fitted to these rows, or the reason why that cannot be done."""
    if ctx.scoring.model.refit is None:
        return f"a {ctx.scoring.model.kind} in this form does not keep its training settings"
    try:
        return ctx.scoring.refit(rows.X, rows.y, rows.weight, monotone)
    except Exception as error:  # training may need what the file does not hold, such as an evaluation set
        return f"refitting failed ({brief(error)})"


def order_refit(ctx: Context, rows: Rows, monotone: list[int] | None = None) -> Pending:
    """Starts now, in a thread, if the run is being prepared and that is safe; else when the result is asked for."""
    if not (ctx.preparing and CORES > 1 and _trains_in_isolation(ctx.scoring.model.final)):
        return cache(lambda: refit(ctx, rows, monotone))
    future: Future[Scoring | str] = Future()

    def train() -> None:
        try:
            with threadpool_limits(CORES // 2, "openmp"):  # this limit holds for one thread alone
                future.set_result(refit(ctx, rows, monotone))
        except BaseException as error:
            future.set_exception(error)

    # An executor's threads would hold up the exit after Ctrl-C.
    ctx.threads.append(thread := threading.Thread(target=train, daemon=True))
    thread.start()
    return future.result


def _trains_in_isolation(estimator: Any) -> bool:
    """LightGBM keeps one thread count for the whole process, and of other libraries nothing is known."""
    if not hasattr(estimator, "get_params"):
        return False
    parts = [estimator, *(part for part in estimator.get_params().values() if hasattr(part, "fit"))]
    return all(type(part).__module__.partition(".")[0] in ("xgboost", "sklearn") for part in parts)
