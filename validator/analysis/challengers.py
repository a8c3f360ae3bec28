"""Simple models, fitted once for each split of the trial."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from validator.analysis.attribution import drivers, importance_shares
from validator.analysis.held_out import held_out
from validator.analysis.interactions import interaction_strengths
from validator.analysis.optional import optional
from validator.analysis.values import ordinary_values, suspected_codes
from validator.context import Context, shared
from validator.formats import percent
from validator.methods.arrays import Array
from validator.methods.columns import Kind
from validator.methods.gam import Challenger, Ladder
from validator.methods.interactions import Interactions
from validator.methods.links import Link
from validator.methods.scorecard import Scorecard, fit_scorecard
from validator.methods.scorers import Pairs
from validator.methods.splines import MOST_LEVELS
from validator.results import Untested

MOST_FEATURES = 64
MOST_PAIRS = 6
LEAST_PAIR_STRENGTH = 0.02  # as a share of the score's spread
SPLINES = 12
MOST_UNSEEN = 0.1  # share of the model's importance


def challenger_kinds(ctx: Context) -> dict[int, Kind]:
    """The features that challengers get, with suspected codes counted as codes.

    A code left inside a curve would weaken the challenger and flatter the model.
    """
    chosen = list(range(len(ctx.features)))
    if len(chosen) > MOST_FEATURES:
        chosen = sorted(drivers(ctx)[:MOST_FEATURES])
    suspected = suspected_codes(ctx)
    kinds = {}
    for j in chosen:
        codes = (*ctx.kinds[j].special, *suspected.get(j, ()))
        kinds[j] = Kind(ctx.kinds[j].categorical, codes)
    return kinds


@shared
def handicap(ctx: Context) -> str | None:
    """Why the model's lead proves little, if it leans on what the challengers do not get."""
    unseen = np.ones(len(ctx.features))
    for j, kind in challenger_kinds(ctx).items():
        unseen[j] = _rare_level_share(ctx, j, kind)
    if not unseen.any():
        return None
    importance = optional(
        ctx, "the importance of what challengers lack", lambda: importance_shares(ctx), []
    )
    lacking = float(unseen.mean() if importance is None else unseen @ importance)
    if lacking <= MOST_UNSEEN:
        return None
    return (
        f"The challengers lack features or rare levels that carry {percent(lacking)} "
        "of the model's importance."
    )


def _rare_level_share(ctx: Context, j: int, kind: Kind) -> float:
    """The share of rows whose level is too rare to get a term of its own."""
    values = ordinary_values(ctx, j)
    if not kind.categorical or not len(values):
        return 0
    return 1 - np.isin(values, kind.points(values, MOST_LEVELS)).mean()


@dataclass(frozen=True)
class Gams:
    rungs: dict[str, list[Challenger]]  # one for each split
    pairs: Pairs
    additive: bool  # whether the model is
    doubt: str | None = None

    def best(self) -> list[str]:
        """For each split, the rung that its training rows prefer."""
        splits = range(len(self.rungs["splines"]))
        return [self._best_in(split) for split in splits]

    def best_outputs(self) -> list[Callable[[Array], Array]]:
        return [self.rungs[rung][split].output for split, rung in enumerate(self.best())]

    def _best_in(self, split: int) -> str:
        return min(self.rungs, key=lambda name: self.rungs[name][split].criterion)


@shared
def gams(ctx: Context) -> Gams:
    ctx.need_model()
    kinds = challenger_kinds(ctx)
    failures: list[Untested] = []
    found = optional(ctx, "the third rung's pairs", lambda: interaction_strengths(ctx), failures)
    pairs = _strongest_pairs(found, set(kinds)) if found else []
    link = Link("log-odds" if ctx.classification else "identity")
    ladders = [
        Ladder(train.X, train.y, train.weight, kinds, link, SPLINES).rungs(pairs)
        for train, _ in held_out(ctx).splits
    ]
    return Gams(
        rungs={name: [ladder[name] for ladder in ladders] for name in ladders[0]},
        pairs=pairs,
        additive=bool(found and found.additive),
        doubt=str(failures[0]) if failures else handicap(ctx),
    )


def _strongest_pairs(found: Interactions, features: set[int]) -> Pairs:
    pairs = []
    for pair, strength in zip(found.pairs, found.pair_strength, strict=True):
        if strength > LEAST_PAIR_STRENGTH * found.spread and set(pair) <= features:
            pairs.append(pair)
    return pairs[:MOST_PAIRS]


@shared
def scorecards(ctx: Context) -> list[Scorecard]:
    return [
        fit_scorecard(train.X, train.y, train.weight, challenger_kinds(ctx))
        for train, _ in held_out(ctx).splits
    ]
