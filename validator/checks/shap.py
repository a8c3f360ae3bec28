import numpy as np

from validator.analysis.attribution import attribution, drivers, importance_shares, permutation
from validator.analysis.optional import optional
from validator.analysis.scorer import structure_of
from validator.analysis.values import percentile
from validator.analysis.wording import about, labels_of, number_drawn, rows_used, scale_note
from validator.checks.declare import Measurement, Parameters, check
from validator.checks.plots import bars, labels
from validator.checks.tables import FEATURE, ROWS, estimated, info, metric, table
from validator.context import Context
from validator.formats import listing, percent, ratio
from validator.methods.arrays import Array
from validator.methods.backtests import mean_estimate
from validator.methods.ranking import order_of, rank_biased_overlap
from validator.results import Chart, Panel, Row, Series, Untested

SWARM_POINTS = 150
SWARM_FEATURES = 10


@check(
    "SHAP importance",
    "explanations",
    revision=2,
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

    Interventional SHAP values, on the scale on which the model adds up, attributed to the user's
    own columns. They are exact for tree ensembles and additive models, and come from the shap
    library's Kernel SHAP otherwise. On every run the base value and the contributions must add up
    to the model's score. The ranking is compared with permutation importance by rank-biased overlap
    (RBO, persistence 0.9), where 1 is the same order. They describe the model, not causes.
    """
    found = attribution(ctx)
    order = drivers(ctx)
    shares = importance_shares(ctx)
    rows: list[Row] = []
    for j in order:
        size = mean_estimate(np.abs(found.values[:, j]), found.rows.weight, found.rows.cluster)
        rows.append(
            {**about(ctx, j), **estimated("mean_abs_shap", size, least=0), "shap_share": shares[j]}
        )
    untested: list[Untested] = []
    agreement = optional(
        ctx, "the comparison with permutation importance", lambda: _agreement(ctx, order), untested
    )
    total = {"rows": len(found.rows), "base_value": found.base, "permutation_overlap": agreement}

    axis = f"SHAP value ({structure_of(ctx).link.unit})"
    return Measurement(
        summary=_summary(ctx, order, shares, agreement),
        tables={"total": [total], "features": rows},
        charts=[_swarm(ctx, order[:SWARM_FEATURES], axis), _bars(ctx, rows, axis)],
        notes=[
            f"On {rows_used(ctx, found.rows)}. {_background_note(ctx)} {scale_note(ctx)}",
            "Intervals take that background as given.",
        ],
        untested=untested,
        ranking=[row["feature"] for row in rows],
    )


def _agreement(ctx: Context, order: list[int]) -> float:
    _, drops = permutation(ctx)
    return rank_biased_overlap(np.array(order), order_of(drops.mean(axis=0)))


def _summary(ctx: Context, order: list[int], shares: Array, agreement: float | None) -> str:
    leading = order[:3]
    names = listing(labels_of(ctx, leading))
    summary = f"{names} account for {percent(shares[leading].sum())} of all contributions."
    if agreement is not None:
        summary += (
            f" The ranking's agreement with permutation importance is {ratio(agreement)}, "
            "where 1 is the same order."
        )
    return summary


def _background_note(ctx: Context) -> str:
    is_exact = structure_of(ctx).exact_shapley
    how = "exact" if is_exact else "sampled by the shap library's Kernel SHAP"
    size = number_drawn(ctx, len(attribution(ctx).background))
    return f"Interventional SHAP, {how}, against a background of {size} validation rows."


def _swarm(ctx: Context, features: list[int], axis: str) -> Chart:
    found = attribution(ctx)
    some = ctx.rng("swarm").permutation(len(found.rows))[:SWARM_POINTS]
    series = []
    for j in features:
        contributions = found.values[some, j]
        shades = _shades(ctx, j, found.rows.X[some, j])
        by_size = np.argsort(contributions)  # so that the points cannot be joined into borrowers
        series.append(Series(x=contributions[by_size], y=shades[by_size]))
    return Chart(
        kind="swarm",
        title="Contributions to single borrowers' scores",
        caption=(
            "Dark points are high values of the feature and light points "
            "low; crosses are categories, codes or missing values."
        ),
        panels=[Panel(categories=labels_of(ctx, features), series=series, x_label=axis)],
    )


def _shades(ctx: Context, j: int, values: Array) -> Array:
    """Each value's percentile to a tenth, or NaN where it has no place in an order."""
    ordinary = ctx.kinds[j].ordinary(values)
    if ctx.kinds[j].categorical or not ordinary.any():
        return np.full(len(values), np.nan)
    return np.where(ordinary, percentile(ctx, j, values).round(1), np.nan)


def _bars(ctx: Context, rows: list[Row], axis: str) -> Chart:
    return bars(
        "Mean absolute SHAP value",
        labels(ctx, rows),
        rows,
        columns={"mean_abs_shap": ""},
        axis=axis,
        form="real",
        printed=False,
    )
