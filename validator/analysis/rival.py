"""The other model of a comparison, beside this one."""

from dataclasses import dataclass, replace

import numpy as np

from validator.context import Context, shared
from validator.data.samples import Rows
from validator.errors import NotCalledFor
from validator.methods.arrays import Array


@dataclass(frozen=True)
class Rival:
    name: str
    ctx: Context  # what a check would be given if this were the model validated
    rows: Rows  # that both models score, with the first model's scores
    both_give_pds: bool

    def scores(self, rows: Rows) -> Array:
        return self.ctx.data.score[rows.index]

    def as_scored(self, rows: Rows) -> Rows:
        return replace(rows, score=self.scores(rows))


@shared
def rival(ctx: Context) -> Rival:
    other = ctx.inputs.other
    if other is None:
        raise NotCalledFor("This needs another model file, or a column of its scores: --against.")
    theirs = Context(other.inputs, other.settings)
    theirs.unscored = ctx.unscored
    rows = ctx.data.everyone.take(~np.isnan(theirs.data.score))
    give_pds = ctx.classification and not (ctx.in_points or theirs.in_points)
    return Rival(other.name, theirs, rows, give_pds)
