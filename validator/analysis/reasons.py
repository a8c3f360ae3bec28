"""Adverse-action reasons: contributions, mapped through the config's wording."""

from dataclasses import dataclass

import numpy as np

from validator.analysis.attribution import attribution, background, explain
from validator.analysis.decision import cutoff
from validator.analysis.safe_ends import at_safe_end
from validator.analysis.scorer import affordable_rows, structure_of
from validator.context import Context, shared
from validator.data.samples import Rows
from validator.errors import NotApplicable
from validator.methods.arrays import Array, spread
from validator.methods.columns import Kind
from validator.methods.shapley import top_adverse

MOST_REASONS = 4
BASELINES = {
    "all": "all applicants",
    "just_approved": "the tenth of applicants just inside the cut-off",
}


@dataclass(frozen=True)
class Wording:
    texts: list[str]
    usual: Array  # by feature: its place in `texts`
    when_missing: Array  # or a special code
    kinds: list[Kind]
    floor: float

    def reasons(self, rows: Array, contributions: Array) -> Array:
        """Places in `texts`, strongest first; -1 where a row has no more.

        Features that share a text add up.
        """
        totals = np.zeros((len(rows), len(self.texts)))
        for j, kind in enumerate(self.kinds):
            text = np.where(kind.ordinary(rows[:, j]), self.usual[j], self.when_missing[j])
            totals[np.arange(len(rows)), text] += contributions[:, j]
        return top_adverse(totals, MOST_REASONS, self.floor)


@shared
def wording(ctx: Context) -> Wording:
    rows = affordable_rows(ctx, 1)
    usual = [feature.settings.reason or feature.label for feature in ctx.features]
    missing = [f"Value missing: {feature.label}" for feature in ctx.features]
    texts = list(dict.fromkeys(usual + missing))
    place = {text: i for i, text in enumerate(texts)}
    score_spread = spread(structure_of(ctx).margin(rows.X), rows.weight)
    return Wording(
        texts=texts,
        usual=np.array([place[text] for text in usual]),
        when_missing=np.array([place[text] for text in missing]),
        kinds=ctx.kinds,
        floor=max(1e-9, ctx.settings.decision.reason_floor * score_spread),
    )


def baseline(ctx: Context, name: str) -> Array:
    """The background against which reasons are measured, for a key of BASELINES."""
    if name == "all":
        return background(ctx)
    rows = ctx.data.rows
    approved = np.flatnonzero(rows.score <= cutoff(ctx))
    if not len(approved):
        raise NotApplicable("Nobody is approved at this cut-off: check decision.cutoff.")
    nearest = approved[np.argsort(-rows.score[approved], kind="stable")]
    last = np.searchsorted(np.cumsum(rows.weight[nearest]), rows.weight.sum() / 10)
    return background(ctx, "just approved", rows.take(nearest[: last + 1]))


def measured_reasons(ctx: Context, rows: Rows, against: str) -> Array:
    """By row and rank, as places in the wording's texts. `against` is a key of BASELINES."""
    return wording(ctx).reasons(rows.X, _contributions(ctx, rows, against))


def _contributions(ctx: Context, rows: Rows, name: str) -> Array:
    if name == "all":
        found = attribution(ctx)
        if np.isin(rows.index, found.rows.index).all():  # they are explained already
            return found.values[np.searchsorted(found.rows.index, rows.index)]
    values, _ = explain(structure_of(ctx), rows.X, baseline(ctx, name), ctx.settings.seed)
    return values


def contradicted(ctx: Context, place: int, rows: Array) -> Array:
    """Marks the rows of which this reason is untrue, in every feature that it stands for."""
    words = wording(ctx)
    features = np.flatnonzero(words.usual == place).tolist()
    untrue = [at_safe_end(ctx, j, rows[:, j]) for j in features]
    for j in np.flatnonzero(words.when_missing == place):
        untrue.append(words.kinds[j].ordinary(rows[:, j]))
    return np.all(untrue, axis=0)
