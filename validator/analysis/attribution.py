"""Which features matter: SHAP values and permutation importance."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from validator.analysis.rows import draw_for_outcomes, labelled_rows
from validator.analysis.scorer import scorer_of, structure_of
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


def background(
    ctx: Context, purpose: str = "background", source: Rows | None = None, most: int | None = None
) -> Array:
    """As many rows as the scorer can afford, up to `most`, to stand for `source` or for all."""
    rows = ctx.data.rows if source is None else source
    _, affordable = structure_of(ctx).shapley_sizes()
    return rows.representative(min(affordable, most or affordable), ctx.rng(purpose))


@shared
def attribution(ctx: Context) -> Attribution:
    scorer = structure_of(ctx)
    affordable, _ = scorer.shapley_sizes()
    rows = ctx.data.rows.draw(affordable, ctx.rng("explained"))
    others = background(ctx)
    values, base = explain(scorer, rows.X, others, ctx.settings.seed)
    return Attribution(rows, others, values, base)


def drivers(ctx: Context) -> list[int]:
    """Features, most important first; in their own order where there are no SHAP values."""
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


@dataclass(frozen=True)
class Shuffles:
    """Rows, and for each repeat the rows that lend them their values."""

    rows: Rows
    lenders: list[Array]
    quality: Callable[[Array], float]  # AR, or R² for a regression
    classification: bool

    def scores(self, scorer: Scorer, margin: Array) -> Array:
        """Margins rank as PDs do, but R² needs the outcome's own scale."""
        return margin if self.classification else scorer.link.output(margin)

    def drops(self, unchanged: Array, swapped: Array) -> Array:
        """[repeat, feature] from scores [repeat, row, feature]."""
        before = self.quality(unchanged)
        after = in_threads(self._by_feature, swapped)
        return before - np.array(after)

    def _by_feature(self, scores: Array) -> list[float]:
        return [self.quality(column) for column in scores.T.copy()]


def shuffles(
    rows: Rows, classification: bool, rng: np.random.Generator, repeats: int = REPEATS
) -> Shuffles:
    def quality(score: Array) -> float:
        if classification:
            return 2 * ranking.auc(rows.y, score, rows.weight) - 1
        error = mean((rows.y - score) ** 2, rows.weight)
        variance = mean((rows.y - mean(rows.y, rows.weight)) ** 2, rows.weight)
        return 1 - error / variance

    def lenders() -> Array:
        if np.ptp(rows.weight) == 0:
            return rng.permutation(len(rows))
        return rng.choice(len(rows), len(rows), p=rows.weight / rows.weight.sum())

    return Shuffles(rows, [lenders() for _ in range(repeats)], quality, classification)


def permutation_drops(scorer: Scorer, plan: Shuffles) -> Array:
    X = plan.rows.X
    unchanged = plan.scores(scorer, scorer.margin(X))
    swapped = plan.scores(scorer, scorer.swapped(X, [X[lenders] for lenders in plan.lenders]))
    # Rounding keeps ties tied where two routes add the same leaves in another order.
    return plan.drops(unchanged.round(10), swapped.round(10))


@shared
def permutation(ctx: Context) -> tuple[Shuffles, Array]:
    """The shuffles, and the drop in quality for each: [repeat, feature]."""
    rng = ctx.rng("permutation")
    labelled = labelled_rows(ctx)
    scorer = scorer_of(ctx)
    most = scorer.rows_for(REPEATS * len(ctx.features))
    rows = draw_for_outcomes(ctx, labelled, most, rng)
    plan = shuffles(rows, ctx.classification, rng)
    return plan, permutation_drops(scorer, plan)
