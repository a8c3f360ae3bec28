"""The part of the comparison that needs both models: drivers, effect curves and reasons."""

from dataclasses import replace

import numpy as np

from validator.analysis.attribution import importance_shares
from validator.analysis.curves import curves, feature_panel
from validator.analysis.decision import cutoff
from validator.analysis.optional import optional
from validator.analysis.reasons import measured_reasons, wording
from validator.analysis.risk_scale import risk_of_margin, unit_of_risk
from validator.analysis.rival import Rival
from validator.analysis.scorer import scorer_of, structure_of
from validator.analysis.wording import column_label
from validator.checks.declare import Measurement
from validator.checks.tables import info, key, metric, proportion, table
from validator.context import Context
from validator.data.features import Feature
from validator.data.names import loose
from validator.data.samples import Rows
from validator.data.tables.values import comparable
from validator.formats import percent
from validator.methods.arrays import Array, mean
from validator.methods.decisions import Swap
from validator.methods.effects import Effect
from validator.results import Chart, Row, Series

CURVE_ROWS = 300
MOST_DECLINES = 1_000
MOST_PANELS = 6

DRIVERS = table(
    "Drivers, those whose weight differs most first",
    key("feature", "Feature", "column"),
    info("own_weight", "Weight in this model", "percent"),
    info("other_weight", "In the other", "percent"),
    metric("weight_difference", "Difference", "points"),
    metric("curve_distance", "Distance between the effect curves", "ratio"),
    info("used_by", "Used by"),
)
REASONS = table(
    "Borrowers whom both decline",
    info("declines", "Examined", "count"),
    metric("first_reason_change", "Another first reason", "percent", interval=True),
    depends_on=["decision.cutoff", "decision.reason_baseline", "decision.reason_floor"],
)


def add_to(found: Measurement, ctx: Context, other: Rival) -> list[str]:
    """Returns what it found, in words."""
    sentences = []
    twins = _twins(ctx, other.ctx)
    drivers = optional(ctx, "the drivers", lambda: _drivers(ctx, other.ctx, twins), found.untested)
    pairs = optional(
        ctx, "the effect curves", lambda: _curves(ctx, other.ctx, twins), found.untested
    )
    if pairs:
        found.charts.append(_chart(ctx, pairs))
    if drivers:
        distances = {ctx.features[j].name: _distance(*pair) for j, pair in (pairs or {}).items()}
        found.tables["drivers"] = [
            row | {"curve_distance": distances.get(row["feature"])} for row in drivers
        ]
        sentences.append(_in_words(ctx, drivers[0]))
    if ctx.classification:
        reasons = optional(ctx, "the first reasons", lambda: _reasons(ctx, other), found.untested)
        if reasons:
            found.tables["reasons"] = [reasons]
            changed = percent(reasons["first_reason_change"])
            sentences.append(f"Of those whom both decline, {changed} get another first reason.")
    return sentences


def _twins(ctx: Context, theirs: Context) -> dict[int, int]:
    """For each feature that both use, its place among the other's."""
    places = {loose(feature.name): k for k, feature in enumerate(theirs.features)}
    names = [loose(feature.name) for feature in ctx.features]
    return {j: places[name] for j, name in enumerate(names) if name in places}


def _drivers(ctx: Context, theirs: Context, twins: dict[int, int]) -> list[Row]:
    own = importance_shares(ctx)
    others = importance_shares(theirs)
    rows = []
    for j, feature in enumerate(ctx.features):
        weight, users = (others[twins[j]], "both") if j in twins else (0.0, "this model alone")
        rows.append(_driver(feature, own[j], weight, users))
    for k, feature in enumerate(theirs.features):
        if k not in twins.values():
            rows.append(_driver(feature, 0.0, others[k], "the other alone"))
    return sorted(rows, key=lambda row: -abs(row["weight_difference"]))


def _driver(feature: Feature, own: float, other: float, users: str) -> Row:
    weights = {"own_weight": own, "other_weight": other, "weight_difference": own - other}
    return {"feature": feature.name, **weights, "used_by": users}


def _in_words(ctx: Context, row: Row) -> str:
    return (
        f"The driver that differs most is {column_label(ctx, row['feature'])}, with "
        f"{percent(row['own_weight'])} of the weight here and {percent(row['other_weight'])} there."
    )


Curves = tuple[Effect, Array, Array]  # for its grid and shares; this model's curve; the other's


def _curves(ctx: Context, theirs: Context, twins: dict[int, int]) -> dict[int, Curves]:
    """Those that differ most come first."""
    effects = curves(ctx).effects
    grids = {}  # by this model's feature, in the other's codes
    for j, effect in effects.items():
        if j not in twins:
            continue
        grid = _translated(effect.grid, ctx.features[j], theirs.features[twins[j]])
        if grid is not None:
            grids[j] = grid
    if not grids:
        return {}
    rows = ctx.data.rows.draw(CURVE_ROWS, ctx.rng("compared curves"))
    own = _average_curves(ctx, rows, {j: effects[j].grid for j in grids})
    their_grids = {twins[j]: grid for j, grid in grids.items()}
    others = _average_curves(theirs, _with_features(theirs, rows), their_grids)
    found = {
        j: (effects[j], effects[j].centred(own[j]), effects[j].centred(others[twins[j]]))
        for j in grids
    }
    return dict(sorted(found.items(), key=lambda item: -_distance(*item[1])))


def _translated(grid: Array, own: Feature, theirs: Feature) -> Array | None:
    """Each model has its own codes for a category's levels. None if the other lacks one."""
    if not (own.categorical or theirs.categorical):
        return grid
    if not theirs.categorical:
        return None  # its curve is drawn over rising numbers, and levels stand in another order
    values = [comparable(own.levels[int(code)]) for code in grid] if own.categorical else list(grid)
    codes = {comparable(level): float(code) for code, level in enumerate(theirs.levels)}
    return np.array([codes[value] for value in values]) if set(values) <= set(codes) else None


def _with_features(ctx: Context, rows: Rows) -> Rows:
    return replace(rows, X=ctx.data.features_at(rows.index))


def _average_curves(ctx: Context, rows: Rows, grids: dict[int, Array]) -> dict[int, Array]:
    margins = scorer_of(ctx).curves(rows.X, grids)
    return {j: mean(risk_of_margin(ctx, curve), rows.weight) for j, curve in margins.items()}


def _distance(effect: Effect, own: Array, other: Array) -> float:
    return effect.size(own - other)


def _chart(ctx: Context, pairs: dict[int, Curves]) -> Chart:
    axis = unit_of_risk(ctx) if ctx.classification else "relative effect"
    panels = []
    for j, (effect, own, other) in list(pairs.items())[:MOST_PANELS]:
        lines = [Series(name="This model", y=own), Series(name="The other", y=other)]
        panels.append(feature_panel(ctx, j, effect, lines, y_label=axis))
    return Chart(kind="curves", title="The effect curves that differ most", panels=panels)


def _reasons(ctx: Context, other: Rival) -> Row | None:
    everyone = other.rows
    swap = Swap.of(everyone.score <= cutoff(ctx), other.scores(everyone), everyone.weight)
    declined = (swap.first == 0) & (swap.second < 1)
    affordable = min(structure_of(one).shapley_sizes()[0] for one in (ctx, other.ctx))
    most = int(np.clip(affordable // 4, 30, MOST_DECLINES))
    rows = ctx.data.rows.take(declined[ctx.data.kept]).draw(most, ctx.rng("compared reasons"))
    if not len(rows):
        return None
    own = _first_reasons(ctx, rows)
    theirs = _first_reasons(other.ctx, _with_features(other.ctx, rows))
    changed = proportion("first_reason_change", own != theirs, rows.weight, rows.cluster)
    return {"declines": len(rows), **changed}


def _first_reasons(ctx: Context, rows: Rows) -> Array:
    texts = np.array([*map(loose, wording(ctx).texts), ""])
    return texts[measured_reasons(ctx, rows, ctx.settings.decision.reason_baseline)[:, 0]]
