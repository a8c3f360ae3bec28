"""Which features matter: SHAP values and permutation importance."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from validator.analysis.rows import labelled_rows
from validator.analysis.scorer import scorer_of
from validator.context import Context, shared
from validator.data.samples import Rows
from validator.methods import ranking
from validator.methods.arrays import Array, in_threads, mean, share
from validator.methods.scorers import Scorer

REPEATS = 5


@dataclass(frozen=True)
class Attribution:
    rows: Rows
    background: Array
    values: Array
    base: float

    @property
    def importance(self) -> Array:
        return mean(np.abs(self.values), self.rows.weight)


def explain(scorer: Scorer, rows: Array, background: Array, seed: int = 0) -> tuple[Array, float]:
    """SHAP values of the margin, refused unless they add up to it."""
    values, base = scorer.shapley(rows, background, seed)
    margin = scorer.margin(rows)
    gap = np.abs(values.sum(axis=1) + base - margin).max()
    if not gap <= 1e-4 * max(1, np.abs(margin).max()):
        raise ArithmeticError(f"SHAP values miss the model's score by {gap:.2g}")
    return values, base


def background(ctx: Context, purpose: str = "background", source: Rows | None = None) -> Array:
    return (ctx.data.rows if source is None else source).representative(
        scorer_of(ctx).shapley_sizes()[1], ctx.rng(purpose)
    )


@shared
def attribution(ctx: Context) -> Attribution:
    rows = ctx.data.rows.draw(scorer_of(ctx).shapley_sizes()[0], ctx.rng("explained"))
    others = background(ctx)
    return Attribution(rows, others, *explain(scorer_of(ctx), rows.X, others, ctx.settings.seed))


def drivers(ctx: Context) -> list[int]:
    """Features, most important first; in their own order where there is no model to ask, or SHAP fails."""
    before = len(ctx.unscored)
    try:
        return ranking.order_of(attribution(ctx).importance).tolist()
    except Exception:  # the SHAP check reports it, and an order is all that the others want
        return list(range(len(ctx.features)))
    finally:
        del ctx.unscored[before:]


def importance_shares(ctx: Context) -> Array:
    importance = attribution(ctx).importance
    return share(importance, importance.sum())


def background_note(ctx: Context) -> str:
    how = "exact" if scorer_of(ctx).exact_shapley else "sampled by the shap library's Kernel SHAP"
    return f"Interventional SHAP, {how}, against a background of {len(attribution(ctx).background):,} validation rows."


@dataclass(frozen=True)
class Shuffles:
    """Rows, and for each repeat the rows that lend them their values."""

    rows: Rows
    lenders: list[Array]
    quality: Callable[[Array], float]  # AR, or R² for a regression

    def drops(self, unchanged: Array, swapped: Array) -> Array:
        """[repeat, feature] from scores [repeat, row, feature]."""
        before = self.quality(unchanged)
        return before - np.array(
            in_threads(lambda scores: [self.quality(line) for line in scores.T.copy()], swapped)
        )


def shuffles(
    rows: Rows, classification: bool, rng: np.random.Generator, repeats: int = REPEATS
) -> Shuffles:
    def quality(score: Array) -> float:
        if classification:
            return 2 * ranking.auc(rows.y, score, rows.weight) - 1
        return 1 - mean((rows.y - score) ** 2, rows.weight) / mean(
            (rows.y - mean(rows.y, rows.weight)) ** 2, rows.weight
        )

    def lenders() -> Array:
        if np.ptp(rows.weight) == 0:
            return rng.permutation(len(rows))
        return rng.choice(len(rows), len(rows), p=rows.weight / rows.weight.sum())

    return Shuffles(rows, [lenders() for _ in range(repeats)], quality)


def permutation_drops(scorer: Scorer, plan: Shuffles) -> Array:
    X = plan.rows.X
    # Rounding keeps ties tied where two routes add the same leaves in another order.
    return plan.drops(
        scorer.margin(X).round(10),
        scorer.swapped(X, [X[lenders] for lenders in plan.lenders]).round(10),
    )


@shared
def permutation(ctx: Context) -> tuple[Shuffles, Array]:
    rng, rows = ctx.rng("permutation"), labelled_rows(ctx)
    most = scorer_of(ctx).rows_for(REPEATS * len(ctx.features))
    plan = shuffles(
        (rows.draw_favouring_defaults if ctx.classification else rows.draw)(most, rng),
        ctx.classification,
        rng,
    )
    return plan, permutation_drops(scorer_of(ctx), plan)
