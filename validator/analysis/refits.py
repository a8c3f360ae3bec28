"""The user's estimator, trained again on other rows.

It is the slowest step, so it can run beside the checks.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from validator.analysis.likeness import how_unlike
from validator.analysis.scorer import scorer_of
from validator.context import Context, shared
from validator.data.samples import Rows
from validator.errors import brief
from validator.inputs.scoring import Scoring
from validator.methods.arrays import CORES, Array
from validator.methods.averages import AverageScorer
from validator.methods.trees.scorer import TreeScorer
from validator.threads import AT_ONCE

Pending = Callable[[], Scoring]  # waits for a refit, or raises NoRefit

MOST_REFITS = 8
REFIT_BUDGET = 1.0  # nominal seconds for all of them; see `_nominal_seconds`
BINNING_BOOSTERS = ("XGB", "LGBM", "LightGBM", "HistGradientBoosting", "CatBoost")


class NoRefit(Exception):
    """The model cannot be trained again. The message is a clause that says why."""


class Refit:
    """A refit that has been ordered, and may still be running."""

    def __init__(self, ctx: Context, rows: Rows, monotone: list[int] | None = None) -> None:
        self._ctx = ctx
        self._unweighted = _later(ctx, _without_weights(rows), monotone)
        self.unconfirmed = _start(ctx, rows, monotone)

    def confirmed(self) -> Scoring:
        """Handed out only if the recipe reproduces the model."""
        return self.unconfirmed() if recipe(self._ctx).weighted else self._unweighted()


def _refit(ctx: Context, rows: Rows, monotone: list[int] | None) -> Scoring:
    model = ctx.scoring.model.description
    if not model.can_refit:
        usual = f"a {model.kind} in this form does not keep its training settings"
        raise NoRefit(model.why_no_refit or usual)
    try:
        return ctx.scoring.refit(rows.X, rows.y, rows.weight, monotone)
    except Exception as error:  # training may need what the file lacks, such as an evaluation set
        raise NoRefit(f"refitting failed ({brief(error)})") from error


def _later(ctx: Context, rows: Rows, monotone: list[int] | None = None) -> Pending:
    """Trains when the result is first asked for."""
    return cache(partial(_refit, ctx, rows, monotone))


def _start(ctx: Context, rows: Rows, monotone: list[int] | None = None) -> Pending:
    """Trains now, in a thread, if side jobs are being ordered and that is safe."""
    if not (ctx.side_jobs.accepting and CORES > 1 and _trains_in_isolation(ctx)):
        return _later(ctx, rows, monotone)
    train = partial(_refit, ctx, rows, monotone)
    return ctx.side_jobs.start(train, cores=max(1, CORES // AT_ONCE)).result


def _trains_in_isolation(ctx: Context) -> bool:
    """Trees need no BLAS. LightGBM, though, keeps one thread count for the whole process."""
    shares_thread_count = ctx.scoring.model.description.shares_thread_count
    scorer = scorer_of(ctx)
    parts = scorer.members if isinstance(scorer, AverageScorer) else [scorer]
    return all(isinstance(part, TreeScorer) for part in parts) and not shares_thread_count


def _without_weights(rows: Rows) -> Rows:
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
def order_resamples(ctx: Context) -> Recipe:
    reference = ctx.inputs.reference
    source = reference if reference is not None and reference.y is not None else ctx.data
    if source.y is None:
        raise NoRefit("it needs outcomes (--target)")
    rows = source.rows.labelled
    rng = ctx.rng("refit")
    first = _resample(ctx, rows, rng)
    second = _resample(ctx, rows, rng)
    developed_on = source is reference
    # With development data, only a model that fits its noise needs the second refit.
    order_second = _later if developed_on and not _fits_its_noise(ctx) else _start
    refits = [_start(ctx, rows.take(first)), order_second(ctx, rows.take(second))]
    return Recipe(rows, developed_on, [first, second], refits)


def _fits_its_noise(ctx: Context) -> bool:
    if not ctx.classification or not ctx.data.outcomes.both_classes:
        return False
    return bool(1 - ctx.reference.ranking.auc.value < (1 - ctx.data.ranking.auc.value) / 2)


def _resample(ctx: Context, rows: Rows, rng: np.random.Generator) -> Array:
    """Every level stays in, since an encoder may refuse one that it has not seen."""
    drawn = rng.integers(len(rows), size=len(rows))
    for column in rows.X.T[[kind.categorical for kind in ctx.kinds]]:
        codes = np.nan_to_num(column, nan=-1)
        levels, first = np.unique(codes, return_index=True)
        drawn = np.append(drawn, first[~np.isin(levels, codes[drawn])])
    return np.sort(drawn)


@shared
def recipe(ctx: Context) -> Recipe:
    """The file does not say whether training used the weights, so both ways are tried."""
    weighted = order_resamples(ctx)
    try:
        return _confirmed(ctx, weighted)
    except NoRefit as objection:
        if np.ptp(weighted.rows.weight) == 0:
            raise
        rows = _without_weights(weighted.rows)
        refits = [_later(ctx, rows.take(drawn)) for drawn in weighted.draws]
        try:
            return _confirmed(ctx, replace(weighted, refits=refits, weighted=False))
        except NoRefit:
            raise objection from None


def _confirmed(ctx: Context, tried: Recipe) -> Recipe:
    first, second = tried.refits
    try:
        difference = how_unlike(
            ctx, tried.rows, tried.developed_on, tried.draws[0], first(), second
        )
    except NoRefit:
        raise
    except Exception as error:
        raise cannot_score(error) from error
    if difference is None:
        return tried
    advice = "" if tried.developed_on else "; give the development data with --reference"
    raise NoRefit(
        f"it cannot be refitted, because its own settings give another model: {difference}. "
        f"Training may have used weights, other rows, or steps that the file does not hold{advice}"
    )


def further_refits(ctx: Context, used: int) -> list[Pending]:
    """More by the confirmed recipe, beyond the first `used`, where they are quick.

    Without development data they come in pairs.
    """
    found = recipe(ctx)
    affordable = min(MOST_REFITS, int(REFIT_BUDGET / _nominal_seconds(ctx, found.rows)))
    if not found.developed_on:
        affordable -= affordable % 2
    rng = ctx.rng("further refits")
    refits = list(found.refits)
    while len(refits) < affordable:
        refits.append(_later(ctx, found.rows.take(_resample(ctx, found.rows, rng))))
    return refits[used:affordable]


def _nominal_seconds(ctx: Context, rows: Rows) -> float:
    """To refit and explain once. It goes by sizes, since a clock would make runs differ."""
    scorer = scorer_of(ctx)
    description = ctx.scoring.model.description
    overhead = 0.05
    if isinstance(scorer, TreeScorer):
        trees = len(scorer.forest.roots) - 1
        bins_values = any(name in description.kind for name in BINNING_BOOSTERS)
        per_value = 5e-9 if bins_values else 1e-7
        explaining = 1e-3 * trees + 1e-2 * scorer.deep.sum()
        return float(overhead + per_value * trees * rows.X.size + explaining)
    tunes_itself = "CV" in description.kind
    if scorer.exact_shapley and description.coefficients is not None and not tunes_itself:
        return overhead + 5e-7 * rows.X.size
    return np.inf


def cannot_score(error: Exception) -> NoRefit:
    """A resample or a fold can lack a level that the model refuses to meet unseen."""
    return NoRefit(f"its refit cannot score every row ({brief(error)})")
