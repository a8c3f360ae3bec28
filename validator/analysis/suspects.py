"""The features behind a performance that is too good, and what is left without them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from validator.analysis.attribution import drivers
from validator.analysis.held_out import held_out
from validator.analysis.quality import quality
from validator.analysis.rows import draw_for_outcomes
from validator.context import Context, shared
from validator.methods.arrays import Array

TRAINING_ROWS = 6_000
MOST_FEATURES = 40
MOST_SUSPECTS = 8
MOST_LEADERS = 3  # that are named where the model is strong, and no more than that
NEAR_PERFECT = 0.92  # AR or R², from which the suspects are sought one by one
TRIED_EACH_ROUND = 3
ORDINARY_AR, ORDINARY_R2 = 0.8, 0.6  # the search for suspects ends here


@dataclass(frozen=True)
class FreshFit:
    """A small booster on some of the features, scored on rows that it has not seen."""

    scores: Array
    quality: float  # AR, or R²
    leaders: list[int]  # its features, most used first


class FreshModels:
    """The user's own estimator may be slow, or closed to us, so a booster stands in for it."""

    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx
        self._ground = held_out(ctx)
        self._training = [
            draw_for_outcomes(ctx, train, TRAINING_ROWS, ctx.rng("suspects"))
            for train, _ in self._ground.splits
        ]
        many = len(ctx.features) > MOST_FEATURES and ctx.inputs.scoring is not None
        self._features = sorted(drivers(ctx)[:MOST_FEATURES] if many else range(len(ctx.features)))
        self._fits: dict[frozenset[int], FreshFit] = {}

    def without(self, left_out: Sequence[int]) -> FreshFit:
        key = frozenset(left_out)
        if key not in self._fits:
            self._fits[key] = self._fit([j for j in self._features if j not in key])
        return self._fits[key]

    def _fit(self, features: list[int]) -> FreshFit:
        import xgboost

        rows = self._ground.rows
        if not features:
            return FreshFit(np.zeros(len(rows)), 0.0, [])
        objective = "binary:logistic" if self._ctx.classification else "reg:squarederror"
        settings = {
            "objective": objective,
            "max_depth": 4,
            "eta": 0.2,
            "max_bin": 128,
            "nthread": 1,
        }
        scores = np.empty(len(rows))
        gain = np.zeros(len(features))
        for train, (_, test) in zip(self._training, self._ground.splits, strict=True):
            weight = train.weight / train.weight.mean()
            table = xgboost.DMatrix(_finite(train.X[:, features]), train.y, weight=weight)
            booster = xgboost.train(settings, table, 40)
            scores[test] = booster.inplace_predict(_finite(rows.X[np.ix_(test, features)]))
            for name, total in booster.get_score(importance_type="total_gain").items():
                gain[int(name[1:])] += total
        leaders = [features[place] for place in np.argsort(-gain, kind="stable")]
        return FreshFit(scores, quality(self._ctx, rows, scores).value, leaders)


def _finite(X: Array) -> Array:
    return X.clip(-1e30, 1e30)


@shared
def fresh_models(ctx: Context) -> FreshModels:
    return FreshModels(ctx)


def ordinary_quality(ctx: Context) -> float:
    return ORDINARY_AR if ctx.classification else ORDINARY_R2


def suspects(ctx: Context, known: list[int]) -> list[int]:
    """The known ones, and the fewest others without which a fresh model is no longer exceptional.

    Of a ratio's two terms, the data cannot say which came later, so both are named.
    """
    fresh = fresh_models(ctx)
    ordinary = ordinary_quality(ctx)
    found = list(known)
    if fresh.without(known).quality < NEAR_PERFECT:
        return _with_leaders(fresh, found, ordinary)
    while fresh.without(found).quality > ordinary and len(found) < MOST_SUSPECTS:
        candidates = fresh.without(found).leaders[:TRIED_EACH_ROUND]
        left = {j: fresh.without([*found, j]).quality for j in candidates}
        costliest = min(left, key=left.__getitem__)
        # Where several features leak alike, no one loss costs anything: the most used goes first.
        stands_out = left[costliest] < left[candidates[0]] - 0.02
        found.append(costliest if stands_out else candidates[0])
    for j in reversed(found[len(known) :]):  # a later suspect can make an earlier one needless
        others = [k for k in found if k != j]
        if fresh.without(others).quality <= ordinary:
            found = others
    if len(found) == len(known):
        return found
    return found + _partners(fresh, found[:-1], found[-1])


def _with_leaders(fresh: FreshModels, known: list[int], ordinary: float) -> list[int]:
    found = list(known)
    while fresh.without(found).quality > ordinary and len(found) < len(known) + MOST_LEADERS:
        found.append(fresh.without(found).leaders[0])
    return found


def _partners(fresh: FreshModels, before: list[int], last: int) -> list[int]:
    """The features whose loss would cost about as much as that of the last suspect."""
    start = fresh.without(before)

    def cost(j: int) -> float:
        return start.quality - fresh.without([*before, j]).quality

    candidates = [j for j in start.leaders[:TRIED_EACH_ROUND] if j != last]
    return [j for j in candidates if cost(j) > max(0.1, cost(last) / 2)]
