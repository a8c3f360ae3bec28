from dataclasses import dataclass

import numpy as np
from pydantic import Field
from scipy.sparse.csgraph import connected_components

from validator.analysis.attribution import Shuffles, permutation
from validator.analysis.challengers import gams
from validator.analysis.held_out import held_out
from validator.analysis.optional import optional
from validator.analysis.quality import quality_name
from validator.analysis.scorer import scorer_of
from validator.analysis.values import correlation
from validator.analysis.wording import about, label_of, labels_of, rows_used
from validator.checks.declare import Measurement, Parameters, check
from validator.checks.plots import bars
from validator.checks.tables import FEATURE, between, info, key, metric, table
from validator.context import Context
from validator.formats import index, listing
from validator.methods.arrays import Array, members, share
from validator.results import Chart, Row, Untested

LEADERS = 5
MOST_GROUPS = 10


@dataclass(frozen=True)
class GamLosses:
    """By feature, under the model's own shuffles."""

    loss: Array
    model_only: Array  # whether it matters to the model and hardly to the GAM
    common: Array  # whether it is among the GAM's leaders, and matters to both


class ImportanceParameters(Parameters):
    group_correlation: float = Field(
        0.8,
        gt=0,
        le=1,
        description="Rank correlation above which features are also shuffled together.",
    )


@check(
    "Permutation importance",
    "explanations",
    revision=3,
    features=table(
        "Loss when a feature is shuffled",
        FEATURE,
        metric("ar_drop", "Drop in AR", "index"),
        metric("r2_drop", "Drop in R²", "index"),
        info("drop_sd", "Spread over repeats", "index"),
        metric("gam_drop", "Drop in the GAM", "index"),
        info("black_box_only", "Matters to the model only", "flag"),
        printed_rows=0,
    ),
    groups=table(
        "Correlated features shuffled together",
        key("group", "Features"),
        metric("group_drop", "Drop", "index"),
        info("sum_of_drops", "Sum of single drops", "index"),
        printed_rows=4,
    ),
)
def importance(ctx: Context, params: ImportanceParameters) -> Measurement:
    """How much ranking power is lost when a feature's values are shuffled among borrowers.

    The loss is the drop in accuracy ratio (R² for a regression), averaged over five shuffles. Where
    the GAM benchmark runs, its spline rung gets the same shuffles, on rows that it was not fitted
    to. A feature matters to the model only if it carries at least 5% of the model's total loss and
    under a fifth of that share in the GAM. Correlated features cover for each other, so the ten
    groups that matter most are also shuffled whole.
    """
    plan, drops = permutation(ctx)
    loss = drops.mean(axis=0)
    order = np.argsort(-loss, kind="stable").tolist()
    untested: list[Untested] = []
    gam = None
    if "gam_benchmark" in ctx.selected:
        gam = optional(ctx, "the GAM's losses", lambda: _gam_losses(ctx, plan, loss), untested)
    column = "ar_drop" if ctx.classification else "r2_drop"
    rows: list[Row] = []
    for j in order:
        row = {**about(ctx, j), column: loss[j], "drop_sd": drops[:, j].std(ddof=1)}
        if gam:
            row |= {"gam_drop": gam.loss[j], "black_box_only": gam.model_only[j]}
        rows.append(row)
    groups = _groups(ctx, plan, loss, params.group_correlation)

    summary = _summary(ctx, order, loss)
    if gam:
        summary += _beside_the_gam(ctx, order, gam)
    return Measurement(
        summary=summary,
        tables={"features": rows, "groups": groups},
        charts=[_chart(ctx, order, drops, gam)],
        notes=[f"On {rows_used(ctx, plan.rows)}."],
        untested=untested,
        ranking=[row["feature"] for row in rows],
    )


def _gam_losses(ctx: Context, plan: Shuffles, loss: Array) -> GamLosses:
    gam_loss = _gam_drops(ctx, plan).mean(axis=0)
    own_share = share(loss, loss.clip(0).sum())
    gam_share = share(gam_loss, gam_loss.clip(0).sum())
    gam_uses = gam_share >= own_share / 5  # false for NaN, where the GAM loses nothing at all
    model_only = (own_share >= 0.05) & ~gam_uses
    leads_gam = np.isin(np.arange(len(loss)), np.argsort(-gam_loss)[:LEADERS])
    matters_to_both = np.minimum(own_share, gam_share) > 0.01
    return GamLosses(gam_loss, model_only, common=leads_gam & matters_to_both & ~model_only)


def _gam_drops(ctx: Context, plan: Shuffles) -> Array:
    """The GAM adds up, so shuffling a feature swaps one term."""
    ground = held_out(ctx)
    X = plan.rows.X
    unchanged = np.empty(len(X))
    swapped = np.empty((len(plan.lenders), *X.shape))
    for (_, test), fit in zip(ground.splits, gams(ctx).rungs["splines"], strict=True):
        unseen = np.isin(plan.rows.index, ground.rows.index[test])
        terms = np.column_stack([fit.term(j, X[:, j]) for j in range(X.shape[1])])
        unchanged[unseen] = fit.margin(X[unseen])
        for repeat, lenders in enumerate(plan.lenders):
            change = terms[lenders[unseen]] - terms[unseen]
            swapped[repeat, unseen] = unchanged[unseen, None] + change
    return plan.drops(unchanged, swapped)


def _groups(ctx: Context, plan: Shuffles, loss: Array, threshold: float) -> list[Row]:
    count, group_of = connected_components(np.abs(correlation(ctx)) >= threshold)
    groups = [features for features in members(group_of, count) if len(features) > 1]
    groups.sort(key=lambda features: -loss[features].sum())
    scorer = scorer_of(ctx)
    X = plan.rows.X

    def quality(rows: Array) -> float:
        return plan.quality(plan.scores(scorer, scorer.margin(rows)))

    before = quality(X)
    rows = []
    for features in groups[:MOST_GROUPS]:
        inside = np.isin(np.arange(X.shape[1]), features)
        after = [quality(np.where(inside, X[lenders], X)) for lenders in plan.lenders]
        rows.append(
            {
                "group": listing(labels_of(ctx, features), 6),
                "group_drop": before - np.mean(after),
                "sum_of_drops": loss[features].sum(),
            }
        )
    return sorted(rows, key=lambda row: -row["group_drop"])


def _summary(ctx: Context, order: list[int], loss: Array) -> str:
    first = order[0]
    cost = f"{index(loss[first])} of {quality_name(ctx)}"
    summary = f"Shuffling {label_of(ctx, first)} costs most: {cost}."
    following = labels_of(ctx, order[1:3])
    if following:
        verb = "is" if len(following) == 1 else "are"
        summary += f" Next {verb} {listing(following)}."
    return summary


def _beside_the_gam(ctx: Context, order: list[int], gam: GamLosses) -> str:
    common = [label_of(ctx, j) for j in order[:LEADERS] if gam.common[j]]
    model_only = [label_of(ctx, j) for j in order if gam.model_only[j]]
    words = ""
    if common:
        words += f" A GAM also leans on {listing(common, LEADERS)}."
    if model_only:
        words += f" Only the model finds much use for {listing(model_only)}."
    return words


def _chart(ctx: Context, order: list[int], drops: Array, gam: GamLosses | None) -> Chart:
    loss = drops.mean(axis=0)
    drawn = [between("loss", loss[j], drops[:, j].min(), drops[:, j].max()) for j in order]
    legend = {"loss": "Model"}
    if gam:
        legend["gam"] = "Spline GAM"
        for j, bar in zip(order, drawn, strict=True):
            bar["gam"] = gam.loss[j]
    return bars(
        "Loss when a feature is shuffled",
        labels_of(ctx, order),
        drawn,
        columns=legend,
        axis=f"Drop in {quality_name(ctx)}",
        form="real",
        caption="Whiskers span the five shuffles.",
    )
