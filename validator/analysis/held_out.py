"""Fair ground on which to compare the model with challengers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from validator.analysis.rows import labelled_rows
from validator.analysis.seen import overlap, seen
from validator.context import Context, shared
from validator.data.samples import Rows
from validator.methods.arrays import Array
from validator.results import Yardstick


def has_separate_reference(ctx: Context) -> bool:
    reference = ctx.inputs.reference
    if reference is None or reference.y is None:
        return False
    found = seen(ctx)
    return found is None or not found.in_sample


@dataclass(frozen=True)
class HeldOut:
    rows: Rows
    splits: list[tuple[Rows, Array]]  # training rows, and the positions in `rows` to test on
    cross_fitted: bool

    def scores(self, outputs: Sequence[Callable[[Array], Array]]) -> Array:
        """Each row's score from the one fit, of those given for each split, that did not see it."""
        score = np.empty(len(self.rows))
        for (_, test), output in zip(self.splits, outputs, strict=True):
            score[test] = output(self.rows.X[test])
        return score

    @property
    def description(self) -> str:
        tested = f"{len(self.rows):,} validation rows"
        if self.cross_fitted:
            return f"Challengers are cross-fitted in {len(self.splits)} folds of {tested}."
        train, _ = self.splits[0]
        return f"Challengers are fitted on {len(train):,} development rows and scored on {tested}."


@shared
def held_out(ctx: Context) -> HeldOut:
    rows = labelled_rows(ctx)
    if has_separate_reference(ctx):
        split = (_development_rows(ctx, rows), np.arange(len(rows)))
        return HeldOut(rows, [split], cross_fitted=False)
    fold = folds_of(ctx, rows)
    splits = [(rows.take(fold != k), np.flatnonzero(fold == k)) for k in np.unique(fold)]
    return HeldOut(rows, splits, cross_fitted=True)


def _development_rows(ctx: Context, tested: Rows) -> Rows:
    """Those with an outcome, less any that are also among the tested rows."""
    train = ctx.reference.rows.labelled
    if not overlap(ctx):
        return train
    theirs = ctx.reference.fingerprints[train.index]
    ours = ctx.data.fingerprints[tested.index]
    return train.take(~np.isin(theirs, ours))


def folds_of(ctx: Context, rows: Rows) -> Array:
    """Each row's fold. A unit stays in one, and units that default are dealt out evenly."""
    folds = 5 if len(rows) < 10_000 else 3
    _, unit = np.unique(_units(ctx, rows), return_inverse=True)
    defaults = np.zeros(unit.max() + 1, bool)
    if ctx.classification:
        defaults = np.bincount(unit, rows.y) > 0
    order = np.lexsort((ctx.rng("folds").random(len(defaults)), defaults))
    fold_of_unit = np.argsort(order) % folds
    return fold_of_unit[unit]


def _units(ctx: Context, rows: Rows) -> Array:
    """What must not be split: a borrower's rows, or else copies of one row."""
    if rows.cluster is not None:
        return rows.cluster
    copies, _ = pd.factorize(ctx.data.fingerprints[rows.index])
    if copies.max() < len(rows) / 10:  # features this coarse make equal rows of other borrowers
        return np.arange(len(rows))
    return copies


def reference_yardstick(ctx: Context, *metrics: str) -> Yardstick | None:
    """For metrics that another development sample would change."""
    if ctx.inputs.reference is None:
        return None
    score = ctx.reference.score
    return Yardstick(metrics=list(metrics), rows=len(score), mean_score=score.mean())
