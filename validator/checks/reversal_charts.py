"""Borrowers' own curves: those who meet a reversal, with the place where they meet it."""

import numpy as np

from validator.analysis.curves import curves, feature_panel
from validator.analysis.scorer import scorer_of
from validator.analysis.wording import output_unit
from validator.context import Context
from validator.data.samples import Rows
from validator.methods.arrays import Array
from validator.methods.effects import Effect
from validator.results import Chart, Panel, Row, Series

MOST_PANELS = 6
BORROWERS_DRAWN = 8


def reversal_charts(
    ctx: Context, rows: Rows, ranked: dict[int, Row], reversals: dict[int, Array]
) -> list[Chart]:
    """`reversals` holds each row's largest: its size, and the values at its start and its end."""
    effects = curves(ctx).effects
    shown = [j for j in ranked if j in effects and not ctx.kinds[j].categorical][:MOST_PANELS]
    if not shown:
        return []
    panels = [_panel(ctx, j, rows, ranked[j], reversals.get(j)) for j in shown]
    caption = "Axes are spaced by percentile; grey bars show where the rows are."
    if any(panel.marked for panel in panels):
        caption = (
            "Where a stretch is shaded, the borrowers drawn are among those with the largest "
            f"reversals, and meet theirs there; curves show the change from its start. {caption}"
        )
    title = "Borrowers' own curves and their average"
    return [Chart(kind="curves", title=title, caption=caption, panels=panels)]


def _panel(ctx: Context, j: int, rows: Rows, line: Row, reversals: Array | None) -> Panel:
    effect = curves(ctx).effects[j]
    unit = output_unit(ctx)
    few = rows.representative(BORROWERS_DRAWN, ctx.rng("ice"))
    span = None
    points = effect.grid
    if reversals is not None and line.get("violation_share"):
        chosen = _typical_of_the_largest(reversals)
        few = rows.X[chosen]
        span = np.array([reversals[chosen, 1].min(), reversals[chosen, 2].max()])
        points = np.union1d(points, reversals[chosen, 1:])  # so that none falls between two points

    scorer = scorer_of(ctx)
    outputs = unit.sign * scorer.link.output(scorer.curves(few, {j: points})[j])
    mean_curve = unit.sign * effect.pdp_output
    if span is not None:  # borrowers' levels differ by more than their curves turn
        outputs = outputs - outputs[:, [np.searchsorted(points, span[0])]]
        mean_curve = mean_curve - np.interp(span[0], effect.grid, mean_curve)
    own = [Series(name="Single borrowers", y=curve, style="faint") for curve in outputs]
    average = Series(name="Average of all", y=mean_curve)
    panel = feature_panel(ctx, j, effect, [average], y_label=unit.name)
    for series in own:
        series.x = _places(effect, panel, points).tolist()
    panel.series = [*own, average]
    if span is not None:
        start, end = _places(effect, panel, span)
        panel.marked = (float(start), float(end), "The reversal")
        panel.y_label = f"Change in {unit.name}"
    panel.y_format = unit.format
    panel.x_label = f"expected: {line['direction']}" + (" risk" if ctx.in_points else "")
    return panel


def _typical_of_the_largest(reversals: Array) -> Array:
    """Rows from the worst tenth, whose reversals lie where most of those do."""
    size = reversals[:, 0]
    worst = np.argsort(-size, kind="stable")[: max(BORROWERS_DRAWN, (size > 0).sum() // 10)]
    worst = worst[size[worst] > 0]
    _, place, counts = np.unique(
        reversals[worst, 1:], axis=0, return_inverse=True, return_counts=True
    )
    there = worst[place.ravel() == counts.argmax()]
    return there[:BORROWERS_DRAWN]


def _places(effect: Effect, panel: Panel, values: Array) -> Array:
    """Along the panel's axis, on which the grid's points already stand."""
    assert panel.density is not None
    return np.interp(values, effect.grid, panel.density.x).round(6)
