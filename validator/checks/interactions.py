import numpy as np
from pydantic import Field

from validator.analysis.groups import unused_name
from validator.analysis.interactions import interaction_strengths
from validator.analysis.scorer import scorer_of, structure_of
from validator.analysis.values import ordinary_values
from validator.analysis.wording import (
    about,
    label_of,
    labels_by_name,
    number_drawn,
    output_unit,
    scale_note,
)
from validator.checks.declare import Measurement, Parameters, check
from validator.checks.plots import bars, labels
from validator.checks.tables import FEATURE, ROWS, between, key, metric, table
from validator.context import Context
from validator.formats import Format, percent, plural
from validator.methods.arrays import Array, quantiles, share
from validator.methods.effects import second_order_ale
from validator.methods.interactions import Interactions
from validator.methods.scorers import Grids, Pairs
from validator.results import Chart, Panel, Row, Series

STORED_PAIRS = 1000
LEAST_SHARE = 0.01  # of the score's spread, for a pair to be named or drawn
SURFACE_STEPS = 7


class InteractionParameters(Parameters):
    surfaces: int = Field(2, ge=0, le=10, description="Number of strongest pairs drawn.")


@check(
    "Interaction strength",
    "soundness",
    explainer=True,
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

    Friedman and Popescu's H² compares joint partial dependence with the sum of its parts: for each
    pair, for each feature against all others, and in total as the share of variance that main
    effects leave. It is computed on the scale on which the model adds up, since even a logistic
    regression interacts on probabilities. H² is large for two weak features whose joint effect is
    tiny, so pairs are ranked and judged by strength: the root mean square of the interaction
    itself. Additive models and boosted trees get every pair. Other models, and large unpruned
    forests, get the pairs among the eight features that interact most, and an upper bound for the
    other pairs if they could be stronger. Each row is then mixed with a few donors instead of all
    rows, and variances are covariances between donors, from which their noise drops out.
    """
    found = interaction_strengths(ctx)
    pairs = _pair_rows(ctx, found)
    features = _feature_rows(ctx, found)
    strong = [found.pairs[i] for i, row in enumerate(pairs) if row["pair_share"] > LEAST_SHARE]
    return Measurement(
        summary=_summary(ctx, found, strong, pairs),
        tables={
            "total": [{"rows": found.rows, "h2_total": found.total}],
            "pairs": pairs + _untested_bound(ctx, found, pairs),
            "features": features,
        },
        charts=[] if found.additive else _charts(ctx, features, strong[: params.surfaces]),
        notes=[_note(ctx, found)],
    )


def _pair_rows(ctx: Context, found: Interactions) -> list[Row]:
    rows = []
    for i, (j, k) in enumerate(found.pairs[:STORED_PAIRS]):
        strength = found.pair_strength[i]
        value, low, high = share(np.array([strength, *found.pair_bounds[i]]), found.spread)
        rows.append(
            {
                **about(ctx, j),
                "other": ctx.features[k].name,
                "pair_strength": strength,
                **between("pair_share", value, low, high),
                "h2_pair": found.pair[i],
            }
        )
    return rows


def _feature_rows(ctx: Context, found: Interactions) -> list[Row]:
    strength = found.overall_strength
    return [
        {**about(ctx, j), "overall_strength": strength[j], "h2_overall": found.overall[j]}
        for j in np.argsort(-strength, kind="stable")
    ]


def _untested_bound(ctx: Context, found: Interactions, pairs: list[Row]) -> list[Row]:
    """No pair is stronger than either feature's interaction with all others.

    That bound gets a row if it would top the list.
    """
    tested = {feature for pair in found.pairs for feature in pair}
    rest = [strength for j, strength in enumerate(found.overall_strength) if j not in tested]
    bound = share(max(rest, default=0), found.spread)
    if not pairs or not bound > pairs[0]["pair_share"]:
        return []
    name = unused_name("(untested pairs)", list(labels_by_name(ctx)))
    return [{"feature": name, "other": "upper bound", **between("pair_share", bound, 0, bound)}]


def _surface_grid(ctx: Context, j: int) -> Array:
    if ctx.kinds[j].categorical:
        return ctx.kinds[j].points(ctx.data.X[:, j], 8)
    values = ordinary_values(ctx, j)
    distinct = np.unique(values)
    if len(distinct) <= SURFACE_STEPS:
        return distinct
    return np.unique(quantiles(values, np.linspace(0.01, 0.99, SURFACE_STEPS)))


def _joint_average(ctx: Context, grids: Grids) -> Array:
    """The mean output at each pair of values: [first feature, second feature]."""
    j, k = grids
    scorer = scorer_of(ctx)
    rows = ctx.data.rows.representative(min(400, scorer.rows_for(500)), ctx.rng("surface"))
    stacked = np.tile(rows, (len(grids[j]), 1))
    stacked[:, j] = np.repeat(grids[j], len(rows))
    outputs = scorer.link.output(scorer.curves(stacked, {k: grids[k]})[k])
    return outputs.reshape(len(grids[j]), len(rows), -1).mean(axis=1)


def _interaction_alone(ctx: Context, grids: Grids) -> Array | None:
    """Second-order ALE, which needs two numbers and rows that have both."""
    j, k = grids
    if ctx.kinds[j].categorical or ctx.kinds[k].categorical:
        return None
    has_both = ctx.kinds[j].ordinary(ctx.data.X[:, j]) & ctx.kinds[k].ordinary(ctx.data.X[:, k])
    if not has_both.any():
        return None
    rows = ctx.data.rows.take(has_both).draw(3000, ctx.rng("surface"))
    return second_order_ale(structure_of(ctx).margin, rows.X, rows.weight, grids)


def _summary(ctx: Context, found: Interactions, strong: Pairs, pairs: list[Row]) -> str:
    if found.additive and not strong:
        return "The model is additive: no feature's effect depends on another."
    summary = f"Main effects leave {percent(found.total)} of the score's variance to interactions."
    if strong:
        j, k = strong[0]
        summary += (
            f" The strongest pair is {label_of(ctx, j)} with {label_of(ctx, k)}, at "
            f"{percent(pairs[0]['pair_share'])} of the score's spread."
        )
    return summary


def _note(ctx: Context, found: Interactions) -> str:
    basis = f"{plural(len(found.pairs), 'pair')} tested on {number_drawn(ctx, found.rows)} rows"
    if found.donors:
        basis += f", each mixed with {found.donors} others"
    return f"{basis}. {scale_note(ctx)}"


def _charts(ctx: Context, features: list[Row], drawn: Pairs) -> list[Chart]:
    overall = bars(
        "Interaction with all other features",
        labels(ctx, features),
        features,
        columns={"overall_strength": ""},
        axis=f"Strength ({structure_of(ctx).link.unit})",
        form="real",
        most=8,
    )
    charts = [overall]
    for place, (j, k) in enumerate(drawn):
        grids = {j: _surface_grid(ctx, j), k: _surface_grid(ctx, k)}
        if min(map(len, grids.values())) > 1:  # or else the pair acts through missing values
            charts.append(_surface(ctx, grids, printed=place == 0))
    return charts


def _surface(ctx: Context, grids: Grids, printed: bool) -> Chart:
    j, k = grids
    unit = output_unit(ctx)
    joint = unit.sign * _joint_average(ctx, grids)
    panels = [_heatmap(ctx, grids, joint, title=f"Average {unit.name}", form=unit.format)]
    alone = _interaction_alone(ctx, grids)
    if alone is not None:
        title = f"Interaction alone (ALE, {structure_of(ctx).link.unit})"
        panels.append(_heatmap(ctx, grids, alone, title=title, form="ratio"))
    pair = f"{label_of(ctx, j)} with {label_of(ctx, k)}"
    return Chart(kind="heatmap", title=pair, panels=panels, printed=printed)


def _heatmap(ctx: Context, grids: Grids, cells: Array, title: str, form: Format) -> Panel:
    j, k = grids
    columns = [
        Series(name=ctx.features[j].describe(value), x=line)
        for value, line in zip(grids[j], cells, strict=True)
    ]
    return Panel(
        title=title,
        series=columns,
        categories=[ctx.features[k].describe(value) for value in grids[k]],
        x_label=label_of(ctx, j),
        y_label=label_of(ctx, k),
        x_format=form,
    )
