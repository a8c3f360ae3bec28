"""Simple models, fitted once for each split of the trial."""

from dataclasses import dataclass

import numpy as np

from validator.analysis.attribution import drivers, importance_shares
from validator.analysis.held_out import held_out
from validator.analysis.interactions import interaction_strengths
from validator.analysis.optional import optional
from validator.analysis.values import ordinary_values, suspected_codes
from validator.context import Context, shared
from validator.formats import percent
from validator.methods.columns import Kind
from validator.methods.gam import Challenger, Ladder
from validator.methods.links import Link
from validator.methods.scorecard import Scorecard, fit_scorecard
from validator.methods.scorers import Pairs
from validator.methods.splines import MOST_LEVELS
from validator.results import Untested

MOST_FEATURES = 64
MOST_PAIRS = 6
SPLINES = 12
MOST_UNSEEN = 0.1  # share of the model's importance


def challenger_kinds(ctx: Context) -> dict[int, Kind]:
    """A code left inside a curve would weaken the challenger and flatter the model, so suspects count as codes."""
    chosen = (
        drivers(ctx)[:MOST_FEATURES]
        if len(ctx.features) > MOST_FEATURES
        else range(len(ctx.features))
    )
    codes = suspected_codes(ctx)
    return {
        j: Kind(ctx.kinds[j].categorical, (*ctx.kinds[j].special, *codes.get(j, ())))
        for j in sorted(chosen)
    }


@shared
def handicap(ctx: Context) -> str | None:
    """Challengers get only so many features and levels. If the model leans on the rest, its lead proves little."""
    unseen = np.ones(len(ctx.features))
    for j, kind in challenger_kinds(ctx).items():
        values = ordinary_values(ctx, j)
        unseen[j] = (
            1 - np.isin(values, kind.points(values, MOST_LEVELS)).mean()
            if kind.categorical and len(values)
            else 0
        )
    if not unseen.any():
        return None
    importance = optional(
        ctx, "the importance of what challengers lack", lambda: importance_shares(ctx), []
    )
    lacking = float(unseen.mean() if importance is None else unseen @ importance)
    if lacking <= MOST_UNSEEN:
        return None
    return f"The challengers lack features or rare levels that carry {percent(lacking)} of the model's importance."


@dataclass(frozen=True)
class Gams:
    rungs: dict[str, list[Challenger]]  # one for each split
    pairs: Pairs
    additive: bool  # whether the model is
    doubt: str | None = None

    def best(self) -> list[str]:
        """For each split, the rung that its training rows prefer."""
        splits = range(len(self.rungs["splines"]))
        return [
            min(self.rungs, key=lambda name: self.rungs[name][split].criterion) for split in splits
        ]


@shared
def gams(ctx: Context) -> Gams:
    ctx.need_model()
    kinds, failures = challenger_kinds(ctx), list[Untested]()
    found = optional(ctx, "the third rung's pairs", lambda: interaction_strengths(ctx), failures)
    pairs = []
    if found:
        strong = [
            pair
            for pair, size in zip(found.pairs, found.pair_strength, strict=True)
            if size > 0.02 * found.spread
        ]
        pairs = [pair for pair in strong if set(pair) <= set(kinds)][:MOST_PAIRS]
    link = Link("log-odds" if ctx.classification else "identity")
    ladders = [
        Ladder(train.X, train.y, train.weight, kinds, link, SPLINES).rungs(pairs)
        for train, _ in held_out(ctx).splits
    ]
    rungs = {name: [ladder[name] for ladder in ladders] for name in ladders[0]}
    return Gams(
        rungs,
        pairs,
        bool(found and found.additive),
        str(failures[0]) if failures else handicap(ctx),
    )


@shared
def scorecards(ctx: Context) -> list[Scorecard]:
    return [
        fit_scorecard(train.X, train.y, train.weight, challenger_kinds(ctx))
        for train, _ in held_out(ctx).splits
    ]
