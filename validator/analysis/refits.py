"""The user's estimator, trained again on other rows. It is the slowest step, so it can run beside the checks."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
from threadpoolctl import ThreadpoolController

from validator.analysis.likeness import how_unlike
from validator.context import Context, shared
from validator.data.samples import Rows
from validator.errors import brief
from validator.inputs.scoring import Scoring
from validator.methods.arrays import CORES, Array
from validator.methods.trees.scorer import TreeScorer
from validator.threads import AT_ONCE

Pending = Callable[[], Scoring | str]


def order_refit(ctx: Context, rows: Rows, monotone: list[int] | None = None) -> Pending:
    """The refit, or the reason why there is none. None is handed out unless the recipe reproduces the model."""
    weighted = _start(ctx, rows, monotone)

    def confirmed() -> Scoring | str:
        found = recipe(ctx)
        if isinstance(found, str):
            return found
        return weighted() if found.weighted else _refit(ctx, _unweighted(rows), monotone)

    return confirmed


def _refit(ctx: Context, rows: Rows, monotone: list[int] | None = None) -> Scoring | str:
    """The same estimator fitted to these rows, or the reason why that cannot be done."""
    if not ctx.scoring.model.description.can_refit:
        return f"a {ctx.scoring.model.description.kind} in this form does not keep its training settings"
    try:
        return ctx.scoring.refit(rows.X, rows.y, rows.weight, monotone)
    except (
        Exception
    ) as error:  # training may need what the file does not hold, such as an evaluation set
        return f"refitting failed ({brief(error)})"


def _start(ctx: Context, rows: Rows, monotone: list[int] | None = None) -> Pending:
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
    return (
        isinstance(ctx.scorer, TreeScorer) and not ctx.scoring.model.description.shares_thread_count
    )


def _unweighted(rows: Rows) -> Rows:
    return replace(rows, weight=np.ones(len(rows)))


@dataclass(frozen=True)
class Recipe:
    """A way to train the estimator, with its refits on two resamples."""

    rows: Rows  # that were resampled
    developed_on: bool  # they are the development rows
    draws: list[Array]
    refits: list[Pending]
    weighted: bool = True  # training uses the data's weights


@shared
def order_resamples(ctx: Context) -> Recipe | str:
    """With development data the second refit is seldom needed, so it waits until it is asked for."""
    reference = ctx.inputs.reference
    source = reference if reference is not None and reference.y is not None else ctx.data
    if source.y is None:
        return "it needs outcomes (--target)"
    rows, rng = source.rows.labelled, ctx.rng("refit")
    first, second = (_resample(ctx, rows, rng) for _ in range(2))
    refits = [
        _start(ctx, rows.take(first)),
        (lambda: _refit(ctx, rows.take(second)))
        if source is reference
        else _start(ctx, rows.take(second)),
    ]
    return Recipe(rows, source is reference, [first, second], list(map(cache, refits)))


def _resample(ctx: Context, rows: Rows, rng: np.random.Generator) -> Array:
    """Every level stays in, since an encoder may refuse one that it has not seen."""
    drawn = rng.integers(len(rows), size=len(rows))
    for column in rows.X.T[[kind.categorical for kind in ctx.kinds]]:
        codes = np.nan_to_num(column, nan=-1)
        levels, first = np.unique(codes, return_index=True)
        drawn = np.append(drawn, first[~np.isin(levels, codes[drawn])])
    return np.sort(drawn)


@shared
def recipe(ctx: Context) -> Recipe | str:
    """The file does not say whether training used the weights, so both ways are tried."""
    weighted = order_resamples(ctx)
    if isinstance(weighted, str):
        return weighted
    objection = _objection(ctx, weighted)
    if objection is None:
        return weighted
    if np.ptp(weighted.rows.weight) == 0:
        return objection
    rows = _unweighted(weighted.rows)
    refits = [cache(lambda drawn=drawn: _refit(ctx, rows.take(drawn))) for drawn in weighted.draws]
    unweighted = replace(weighted, refits=list(refits), weighted=False)
    return objection if _objection(ctx, unweighted) else unweighted


def _objection(ctx: Context, tried: Recipe) -> str | None:
    first = tried.refits[0]()
    if isinstance(first, str):
        return first
    try:
        difference = how_unlike(
            ctx, tried.rows, tried.developed_on, tried.draws[0], first, tried.refits[1]
        )
    except Exception as error:
        return f"its refit cannot score every row ({brief(error)})"
    if difference is None:
        return None
    cause = "Training may have used weights, other rows, or steps that the file does not hold"
    advice = "" if tried.developed_on else "; give the development data with --reference"
    return f"it cannot be refitted, because its own settings give another model: {difference}. {cause}{advice}"
