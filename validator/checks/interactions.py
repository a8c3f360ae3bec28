import numpy as np
from pydantic import Field

from validator.analysis.groups import unused_name
from validator.analysis.interactions import interaction_strengths
from validator.analysis.scorer import scorer_of
from validator.analysis.values import ordinary_values
from validator.analysis.wording import about, label_of, labels_by_name, output_unit, scale_note
from validator.checks.declare import Measurement, Parameters, check
from validator.checks.plots import bars, labels
from validator.checks.tables import FEATURE, ROWS, between, key, metric, table
from validator.context import Context
from validator.formats import Format, percent, plural
from validator.methods.arrays import Array, quantiles, share
from validator.methods.effects import second_order_ale
from validator.methods.interactions import Interactions
from validator.results import Chart, Panel, Row, Series

STORED_PAIRS = 1000


class InteractionParameters(Parameters):
    surfaces: int = Field(2, ge=0, le=10, description="Number of strongest pairs drawn.")


@check(
    "Interaction strength",
    "soundness",
    uses_outcomes=False,
    total=table("In total", ROWS, metric("h2_total", "Variance beyond main effects", "percent")),
    pairs=table(
        "Strongest pairs",
        FEATURE,
        key("other", "With", "feature"),
        metric("pair_strength", "Strength", "index"),
        metric("pair_share", "Interaction / score's spread", "index", interval=True),
        metric("h2_pair", "H²", "index"),
        printed_rows=5,
    ),
    features=table(
        "Each feature against all others",
        FEATURE,
        metric("overall_strength", "Strength", "index"),
        metric("h2_overall", "H²", "index"),
        printed_rows=0,
    ),
)
def interactions(ctx: Context, params: InteractionParameters) -> Measurement:
    """How much of the score comes from features acting together.

    Friedman and Popescu's H² compares joint partial dependence with the sum of its parts: for each pair, for each
    feature against all others, and in total as the share of variance that main effects leave. It is computed on the
    scale on which the model adds up, since even a logistic regression interacts on probabilities. H² is large for two
    weak features whose joint effect is tiny, so pairs are ranked and judged by strength: the root mean square of the
    interaction itself. Additive models and boosted trees get every pair. Other models, and large unpruned forests, get
    the pairs among the eight features that interact most, and an upper bound for the other pairs if they could be
    stronger. Each row is then mixed with a few donors instead of all rows, and variances are covariances between
    donors, from which their noise drops out.
    """
    found = interaction_strengths(ctx)
    pairs = [
        {
            **about(ctx, j),
            "other": ctx.features[k].name,
            "pair_strength": size,
            **between("pair_share", *share(np.array([size, *bounds]), found.spread)),
            "h2_pair": h2,
        }
        for (j, k), size, bounds, h2 in zip(
            found.pairs[:STORED_PAIRS],
            found.pair_strength,
            found.pair_bounds,
            found.pair,
            strict=False,
        )
    ]
    order = np.argsort(-found.overall_strength, kind="stable")
    features = [
        {
            **about(ctx, j),
            "overall_strength": found.overall_strength[j],
            "h2_overall": found.overall[j],
        }
        for j in order
    ]
    strong = [
        pair for pair, row in zip(found.pairs, pairs, strict=False) if row["pair_share"] > 0.01
    ]
    summary = f"Main effects leave {percent(found.total)} of the score's variance to interactions."
    if strong:
        j, k = strong[0]
        summary += (
            f" The strongest pair is {label_of(ctx, j)} with {label_of(ctx, k)}, at "
            f"{percent(pairs[0]['pair_share'])} of the score's spread."
        )
    elif found.additive:
        summary = "The model is additive: no feature's effect depends on another."
    pairs += _untested(ctx, found, pairs)
    axis = f"Strength ({scorer_of(ctx).link.unit})"
    charts = [
        bars(
            "Interaction with all other features",
            labels(ctx, features),
            features,
            {"overall_strength": ""},
            axis,
            "real",
            most=8,
        )
    ]
    charts += [
        _surface(ctx, *pair, printed=place == 0)
        for place, pair in enumerate(strong[: params.surfaces])
    ]
    donors = f", each mixed with {found.donors} others" if found.donors else ""
    return Measurement(
        summary,
        {
            "total": [{"rows": found.rows, "h2_total": found.total}],
            "pairs": pairs,
            "features": features,
        },
        [chart for chart in charts if chart.panels and not found.additive],
        [
            f"{plural(len(found.pairs), 'pair')} tested on {found.rows:,} rows{donors}. {scale_note(ctx)}"
        ],
    )


def _untested(ctx: Context, found: Interactions, pairs: list[Row]) -> list[Row]:
    """No pair is stronger than either feature's interaction with all others. The bound matters if it tops the list."""
    tested = {feature for pair in found.pairs for feature in pair}
    rest = [strength for j, strength in enumerate(found.overall_strength) if j not in tested]
    bound = share(max(rest, default=0), found.spread)
    if not pairs or not bound > pairs[0]["pair_share"]:
        return []
    name = unused_name("(untested pairs)", list(labels_by_name(ctx)))
    return [{"feature": name, "other": "upper bound", **between("pair_share", bound, 0, bound)}]


def _surface(ctx: Context, j: int, k: int, printed: bool) -> Chart:
    rows = ctx.data.rows.representative(min(400, scorer_of(ctx).rows_for(500)), ctx.rng("surface"))
    grids = {
        f: ctx.kinds[f].points(ctx.data.X[:, f], 8)
        if ctx.kinds[f].categorical
        else _steps(ordinary_values(ctx, f))
        for f in (j, k)
    }
    chart = Chart(
        kind="heatmap",
        title=f"{label_of(ctx, j)} with {label_of(ctx, k)}",
        panels=[],
        printed=printed,
    )
    if min(map(len, grids.values())) < 2:  # the pair acts through missing values
        return chart

    def panel(title: str, cells: Array, form: Format) -> Panel:
        series = [
            Series(name=ctx.features[j].describe(value), x=line)
            for value, line in zip(grids[j], cells, strict=True)
        ]
        names = [ctx.features[k].describe(value) for value in grids[k]]
        return Panel(
            title=title,
            series=series,
            categories=names,
            x_label=label_of(ctx, j),
            y_label=label_of(ctx, k),
            x_format=form,
        )

    stacked = np.tile(rows, (len(grids[j]), 1))
    stacked[:, j] = np.repeat(grids[j], len(rows))
    joint = (
        scorer_of(ctx)
        .link.output(scorer_of(ctx).curves(stacked, {k: grids[k]})[k])
        .reshape(len(grids[j]), len(rows), -1)
    )
    chart.panels.append(
        panel(f"Average {output_unit(ctx).name}", joint.mean(axis=1), output_unit(ctx).format)
    )
    complete = ctx.data.rows.take(
        ctx.kinds[j].ordinary(ctx.data.X[:, j]) & ctx.kinds[k].ordinary(ctx.data.X[:, k])
    )
    if len(complete) and not ctx.kinds[j].categorical and not ctx.kinds[k].categorical:
        complete = complete.draw(3000, ctx.rng("surface"))
        alone = second_order_ale(scorer_of(ctx).margin, complete.X, complete.weight, grids)
        chart.panels.append(
            panel(f"Interaction alone (ALE, {scorer_of(ctx).link.unit})", alone, "ratio")
        )
    return chart


def _steps(values: Array) -> Array:
    distinct = np.unique(values)
    return (
        distinct if len(distinct) <= 7 else np.unique(quantiles(values, np.linspace(0.01, 0.99, 7)))
    )
