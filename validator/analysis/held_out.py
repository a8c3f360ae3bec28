"""Fair ground on which to compare the model with challengers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from validator.analysis.rows import labelled_rows
from validator.context import Context, shared
from validator.data.samples import Rows
from validator.methods.arrays import Array, mean, spread
from validator.methods.backtests import mean_estimate
from validator.methods.ranking import Estimate

IN_SAMPLE_SHARE = 0.2  # of validation rows found among the development rows


@shared
def overlap(ctx: Context) -> float | None:
    """Share of validation rows that are development rows, beyond the matches that coarse features give anyway."""
    reference = ctx.inputs.reference
    if reference is None or not ctx.features:
        return None
    theirs, ours = pd.Series(reference.fingerprints), pd.Series(ctx.data.fingerprints)
    if len(theirs) == len(ours) and reference.fingerprints.sum() == ctx.data.fingerprints.sum():
        return 1.0
    matched, copies = ours.isin(theirs), theirs.value_counts()
    if (
        ctx.data.dates is not None
        and reference.dates is not None
        and reference.dates.dtype.kind == ctx.data.dates.dtype.kind
    ):
        matched &= ~(
            ctx.data.dates > reference.dates.max()
        ).to_numpy()  # a later row is another observation
    shuffled = pd.DataFrame(ctx.rng("overlap").permuted(reference.X[:20_000, :50], axis=0))
    if shuffled.duplicated().mean() * len(theirs) / len(shuffled) < 0.01:
        # Features this fine match by chance only in heaps, such as applicants with no bureau record.
        return float(
            (matched & ~ours.isin(copies.index[copies > max(20, len(theirs) / 500)])).mean()
        )
    by_chance = theirs.duplicated(keep=False).mean()
    return (
        None if by_chance > 0.8 else max(0.0, float((matched.mean() - by_chance) / (1 - by_chance)))
    )


def has_separate_reference(ctx: Context) -> bool:
    reference = ctx.inputs.reference
    return (
        reference is not None and reference.y is not None and (overlap(ctx) or 0) < IN_SAMPLE_SHARE
    )


@dataclass(frozen=True)
class HeldOut:
    rows: Rows
    splits: list[
        tuple[Rows, Array]
    ]  # training rows, and positions in `rows` that they may be scored on
    cross_fitted: bool

    def scores(self, outputs: Sequence[Callable[[Array], Array]]) -> Array:
        """Each row's score from the one fit, of those given for each split, that did not see it."""
        score = np.empty(len(self.rows))
        for (_, test), output in zip(self.splits, outputs, strict=True):
            score[test] = output(self.rows.X[test])
        return score

    @property
    def description(self) -> str:
        if self.cross_fitted:
            return f"Challengers are cross-fitted in {len(self.splits)} folds of {len(self.rows):,} validation rows."
        return (
            f"Challengers are fitted on {len(self.splits[0][0]):,} development "
            f"rows and scored on {len(self.rows):,} validation rows."
        )


@shared
def held_out(ctx: Context) -> HeldOut:
    rows = labelled_rows(ctx)
    if has_separate_reference(ctx):
        train = ctx.reference.rows.labelled
        if overlap(ctx):
            train = train.take(
                ~np.isin(ctx.reference.fingerprints[train.index], ctx.data.fingerprints[rows.index])
            )
        return HeldOut(rows, [(train, np.arange(len(rows)))], False)
    folds = 5 if len(rows) < 10_000 else 3
    # A borrower's rows, and copies of one row, stay in one fold; defaults are dealt out evenly.
    unit = rows.cluster
    if unit is None:
        copies = pd.factorize(ctx.data.fingerprints[rows.index])[0]
        unit = copies if copies.max() >= len(rows) / 10 else np.arange(len(rows))
    unit = np.unique(unit, return_inverse=True)[1]
    bad = np.bincount(unit, rows.y) > 0 if ctx.classification else np.zeros(unit.max() + 1)
    order = np.lexsort((ctx.rng("folds").random(len(bad)), bad))
    fold = (np.argsort(order) % folds)[unit]
    return HeldOut(
        rows, [(rows.take(fold != k), np.flatnonzero(fold == k)) for k in np.unique(fold)], True
    )


def quality(ctx: Context, rows: Rows, score: Array) -> Estimate:
    """AR, or R² for a regression."""
    if ctx.classification:
        return rows.ranking(score).ar
    return mean_estimate(
        1 - ((rows.y - score) / spread(rows.y, rows.weight)) ** 2, rows.weight, rows.cluster
    )


def lead(ctx: Context, rows: Rows, first: Array, second: Array) -> Estimate:
    """Paired difference in AUC, or in R² for a regression."""
    if ctx.classification:
        return rows.ranking(first).auc_over(rows.ranking(second))
    saved = ((rows.y - second) ** 2 - (rows.y - first) ** 2) / mean(
        (rows.y - mean(rows.y, rows.weight)) ** 2, rows.weight
    )
    return mean_estimate(saved, rows.weight, rows.cluster)


def standing_word(gain: Estimate) -> str:
    return "leads" if gain.low > 0 else "trails" if gain.high < 0 else "cannot be told apart from"
