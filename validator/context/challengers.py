"""Simple models, fitted once for each split of the trial."""

from dataclasses import dataclass

from validator.context import Context, shared
from validator.context.attribution import drivers
from validator.context.structure import interactions, suspected_codes
from validator.context.trials import trial
from validator.methods.columns import Kind
from validator.methods.gam import Challenger, Ladder
from validator.methods.links import Link
from validator.methods.scorecard import Scorecard, fit_scorecard
from validator.methods.scorers import Pairs

MOST_FEATURES = 64
MOST_PAIRS = 6
SPLINES = 12


def challenger_kinds(ctx: Context) -> dict[int, Kind]:
    """A code left inside a curve would weaken the challenger and flatter the model, so suspects count as codes."""
    chosen = drivers(ctx)[:MOST_FEATURES] if len(ctx.features) > MOST_FEATURES else range(len(ctx.features))
    codes = suspected_codes(ctx)
    return {j: Kind(ctx.kinds[j].categorical, (*ctx.kinds[j].special, *codes.get(j, ()))) for j in sorted(chosen)}


@dataclass(frozen=True)
class Gams:
    rungs: dict[str, list[Challenger]]  # one for each split
    pairs: Pairs

    def best(self) -> list[str]:
        """For each split, the rung that its training rows prefer."""
        splits = range(len(self.rungs["splines"]))
        return [min(self.rungs, key=lambda name: self.rungs[name][split].criterion) for split in splits]


@shared
def gams(ctx: Context) -> Gams:
    kinds, found = challenger_kinds(ctx), interactions(ctx)
    strong = [pair for pair, size in zip(found.pairs, found.pair_strength, strict=True) if size > 0.02 * found.spread]
    pairs = [pair for pair in strong if set(pair) <= set(kinds)][:MOST_PAIRS]
    link = Link("log-odds" if ctx.classification else "identity")
    ladders = [
        Ladder(train.X, train.y, train.weight, kinds, link, SPLINES).rungs(pairs) for train, _ in trial(ctx).splits
    ]
    return Gams({name: [ladder[name] for ladder in ladders] for name in ladders[0]}, pairs)


@shared
def scorecards(ctx: Context) -> list[Scorecard]:
    return [fit_scorecard(train.X, train.y, train.weight, challenger_kinds(ctx)) for train, _ in trial(ctx).splits]
