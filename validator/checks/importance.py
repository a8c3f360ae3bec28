import numpy as np
from pydantic import Field
from scipy.sparse.csgraph import connected_components

from validator.analysis.attribution import Shuffles, permutation
from validator.analysis.challengers import gams
from validator.analysis.held_out import held_out
from validator.analysis.optional import optional
from validator.analysis.scorer import scorer_of
from validator.analysis.values import correlation
from validator.analysis.wording import about, label_of, labels_of, rows_used
from validator.checks.declare import Measurement, Parameters, check
from validator.checks.plots import bars, labels
from validator.checks.tables import FEATURE, between, info, key, metric, table
from validator.context import Context
from validator.formats import index, listing
from validator.methods.arrays import Array, members, share
from validator.results import Row, Untested

LEADERS = 5
MOST_GROUPS = 10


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

    The loss is the drop in accuracy ratio (R² for a regression), averaged over five shuffles. Where the GAM benchmark
    runs, its spline rung gets the same shuffles, on rows that it was not fitted to. A feature matters to the model
    only if it carries at least 5% of the model's total loss and under a fifth of that share in the GAM. Correlated
    features cover for each other, so the ten groups that matter most are also shuffled whole.
    """
    plan, drops = permutation(ctx)
    loss, column, name = (
        drops.mean(axis=0),
        *(("ar_drop", "AR") if ctx.classification else ("r2_drop", "R²")),
    )
    notes, gam = [f"On {rows_used(ctx, plan.rows)}."], None
    untested: list[Untested] = []
    if "gam_benchmark" in ctx.selected:
        gam = optional(
            ctx, "the GAM's losses", lambda: _gam_drops(ctx, plan).mean(axis=0), untested
        )
    order = np.argsort(-loss, kind="stable").tolist()
    rows: list[Row] = [
        {**about(ctx, j), column: loss[j], "drop_sd": drops[:, j].std(ddof=1)} for j in order
    ]
    summary = f"Shuffling {label_of(ctx, order[0])} costs most: {index(loss[order[0]])} of {name}."
    if order[1:]:
        summary += f" Next {'are' if order[2:] else 'is'} {listing(labels_of(ctx, order[1:3]))}."
    drawn = [between("loss", loss[j], drops[:, j].min(), drops[:, j].max()) for j in order]
    if gam is not None:
        own, theirs = (share(values, values.clip(0).sum()) for values in (loss, gam))
        alone = (own >= 0.05) & ~(theirs >= own / 5)
        for j, row, bar in zip(order, rows, drawn, strict=True):
            row |= {"gam_drop": gam[j], "black_box_only": alone[j]}
            bar["gam"] = gam[j]
        both = [
            j
            for j in order[:LEADERS]
            if j in np.argsort(-gam)[:LEADERS] and min(own[j], theirs[j]) > 0.01 and not alone[j]
        ]
        only = [label_of(ctx, j) for j in order if alone[j]]
        summary += f" A GAM also leans on {listing(labels_of(ctx, both), LEADERS)}." if both else ""
        summary += f" Only the model finds much use for {listing(only)}." if only else ""
    legend = {"loss": "Model"} | ({} if gam is None else {"gam": "Spline GAM"})
    return Measurement(
        summary,
        {"features": rows, "groups": _groups(ctx, plan, loss, params.group_correlation)},
        [
            bars(
                "Loss when a feature is shuffled",
                labels(ctx, rows),
                drawn,
                legend,
                f"Drop in {name}",
                "real",
                "Whiskers span the five shuffles.",
            )
        ],
        notes,
        untested=untested,
        ranking=[row["feature"] for row in rows],
    )


def _gam_drops(ctx: Context, plan: Shuffles) -> Array:
    ground, X = held_out(ctx), plan.rows.X
    unchanged, swapped = np.empty(len(X)), np.empty((len(plan.lenders), *X.shape))
    for (_, test), fit in zip(ground.splits, gams(ctx).rungs["splines"], strict=True):
        at = np.isin(plan.rows.index, ground.rows.index[test])
        terms = np.column_stack([fit.term(j, X[:, j]) for j in range(X.shape[1])])
        unchanged[at] = fit.margin(X[at])
        for repeat, lenders in enumerate(plan.lenders):
            swapped[repeat, at] = unchanged[at, None] + (terms[lenders[at]] - terms[at])
    return plan.drops(unchanged, swapped)


def _groups(ctx: Context, plan: Shuffles, loss: Array, threshold: float) -> list[Row]:
    groups, group = connected_components(np.abs(correlation(ctx)) >= threshold)
    X, rows = plan.rows.X, []
    before = plan.quality(scorer_of(ctx).margin(X))
    for together in sorted(
        (at for at in members(group, groups) if len(at) > 1), key=lambda at: -loss[at].sum()
    )[:MOST_GROUPS]:
        inside = np.isin(np.arange(X.shape[1]), together)
        after = [
            plan.quality(scorer_of(ctx).margin(np.where(inside, X[lenders], X)))
            for lenders in plan.lenders
        ]
        rows.append(
            {
                "group": listing(labels_of(ctx, together), 6),
                "group_drop": before - np.mean(after),
                "sum_of_drops": loss[together].sum(),
            }
        )
    return sorted(rows, key=lambda row: -row["group_drop"])
