import numpy as np

from validator.analysis.attribution import attribution, background_note, drivers, permutation
from validator.analysis.optional import optional
from validator.analysis.scorer import scorer_of
from validator.analysis.values import percentile
from validator.analysis.wording import about, labels_of, rows_used, scale_note
from validator.checks.declare import Measurement, Parameters, check
from validator.checks.plots import bars, labels
from validator.checks.tables import FEATURE, ROWS, estimated, info, metric, table
from validator.context import Context
from validator.formats import listing, percent, ratio
from validator.methods.arrays import share
from validator.methods.backtests import mean_estimate
from validator.methods.ranking import order_of, rank_biased_overlap
from validator.results import Chart, Panel, Series, Untested

SWARM_POINTS = 150


@check(
    "SHAP importance",
    "explanations",
    uses_outcomes=False,
    total=table(
        "Basis",
        ROWS,
        info("base_value", "Base value", "real"),
        metric("permutation_overlap", "Agreement with permutation (RBO)", "ratio"),
        printed_rows=0,
    ),
    features=table(
        "Mean absolute SHAP value",
        FEATURE,
        metric("mean_abs_shap", "Mean absolute value", "index", interval=True),
        metric("shap_share", "Share of the total", "percent"),
        printed_rows=5,
    ),
)
def shap(ctx: Context, params: Parameters) -> Measurement:
    """How far each feature moves borrowers' scores from the average.

    Interventional SHAP values, on the scale on which the model adds up, attributed to the user's own columns. They are
    exact for tree ensembles and additive models, and come from the shap library's Kernel SHAP otherwise. On every run
    the base value and the contributions must add up to the model's score. The ranking is compared with permutation
    importance by rank-biased overlap (RBO, persistence 0.9), where 1 is the same order. They describe the model, not
    causes.
    """
    found, order = attribution(ctx), drivers(ctx)
    shares = share(found.importance, found.importance.sum())
    rows = [
        {
            **about(ctx, j),
            **estimated(
                "mean_abs_shap", mean_estimate(np.abs(found.values[:, j]), found.rows.weight), 0
            ),
            "shap_share": shares[j],
        }
        for j in order
    ]
    summary = f"{listing(labels_of(ctx, order[:3]))} account for {percent(shares[order[:3]].sum())} of all contributions."
    notes = [
        f"On {rows_used(ctx, found.rows)}. {background_note(ctx)} {scale_note(ctx)}",
        "Intervals take that background as given.",
    ]
    untested: list[Untested] = []
    drops = optional(
        ctx, "the comparison with permutation importance", lambda: permutation(ctx)[1], untested
    )
    agreement = (
        None
        if drops is None
        else rank_biased_overlap(np.array(order), order_of(drops.mean(axis=0)))
    )
    if agreement is not None:
        summary += f" The ranking's agreement with permutation importance is {ratio(agreement)}, where 1 is the same order."
    some = ctx.rng("swarm").permutation(len(found.rows))[:SWARM_POINTS]
    swarm = []
    for j in order[:10]:
        values = found.rows.X[some, j]
        ordered = ctx.kinds[j].ordinary(values) & (not ctx.kinds[j].categorical)
        shade = (
            np.where(ordered, percentile(ctx, j, values).round(1), np.nan)
            if ordered.any()
            else np.full(len(some), np.nan)
        )
        by_size = np.argsort(
            found.values[some, j]
        )  # sorted, so that the points cannot be joined into borrowers
        swarm.append(Series(x=found.values[some, j][by_size], y=shade[by_size]))
    axis = f"SHAP value ({scorer_of(ctx).link.unit})"
    return Measurement(
        summary,
        {
            "total": [
                {
                    "rows": len(found.rows),
                    "base_value": found.base,
                    "permutation_overlap": agreement,
                }
            ],
            "features": rows,
        },
        [
            Chart(
                kind="swarm",
                title="Contributions to single borrowers' scores",
                panels=[Panel(categories=labels(ctx, rows[:10]), series=swarm, x_label=axis)],
                caption=(
                    "Dark points are high values of the feature and light points "
                    "low; crosses are categories, codes or missing values."
                ),
            ),
            bars(
                "Mean absolute SHAP value",
                labels(ctx, rows),
                rows,
                {"mean_abs_shap": ""},
                axis,
                "real",
                printed=False,
            ),
        ],
        notes,
        untested=untested,
        ranking=[row["feature"] for row in rows],
    )
