"""The other model of a comparison, beside this one."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from validator.context import Context, shared
from validator.data.samples import Rows
from validator.errors import NotCalledFor
from validator.methods.arrays import Array
from validator.methods.ranking import auc

LEAST_UNBOOKED = 0.02  # share of rows
# Of a score for having no outcome. A cohort that is merely young stays far below.
SELECTIVE_AUC = 0.7


@dataclass(frozen=True)
class Rival:
    name: str
    ctx: Context  # what a check would be given if this were the model validated
    rows: Rows  # that both models score, with the first model's scores
    both_give_pds: bool

    def scores(self, rows: Rows) -> Array:
        return self.ctx.data.score[rows.index]

    @cached_property
    def selection(self) -> Literal["own", "other"] | None:
        """The model whose scores decided who has an outcome, if either's did."""
        lacks_outcome = np.isnan(self.rows.y)
        if not LEAST_UNBOOKED < lacks_outcome.mean() < 1:
            return None
        own = auc(lacks_outcome, self.rows.score, self.rows.weight)
        other = auc(lacks_outcome, self.scores(self.rows), self.rows.weight)
        if max(own, other) < SELECTIVE_AUC:
            return None
        return "own" if own > other else "other"

    def as_scored(self, rows: Rows) -> Rows:
        return replace(rows, score=self.scores(rows))


@shared
def rival(ctx: Context) -> Rival:
    other = ctx.inputs.other
    if other is None:
        raise NotCalledFor("This needs another model file, or a column of its scores (--against).")
    theirs = Context(other.inputs, other.settings)
    theirs.unscored = ctx.unscored
    rows = ctx.data.everyone.take(~np.isnan(theirs.data.score))
    give_pds = ctx.classification and not (ctx.in_points or theirs.in_points)
    return Rival(other.name, theirs, rows, give_pds)
