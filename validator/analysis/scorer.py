"""The fastest confirmed way to score altered rows, and the rows that it can afford."""

import numpy as np

from validator.analysis.values import population
from validator.context import Context, shared
from validator.data.samples import Rows
from validator.inputs.routes import Route, choose_route
from validator.inputs.scoring import Scoring
from validator.methods.arrays import Array
from validator.methods.scorers import Scorer


@shared
def route_of(ctx: Context) -> Route:
    rows = ctx.data.rows.draw(20_000, ctx.rng("route"))
    return _confirmed_route(ctx, ctx.scoring, rows.X, rows.score)


def scorer_of(ctx: Context) -> Scorer:
    return route_of(ctx).scorer


def structure_of(ctx: Context) -> Scorer:
    """For SHAP values and interactions, which a calibration would bend."""
    return scorer_of(ctx).structure


def structure_of_refit(ctx: Context, refit: Scoring) -> Scorer:
    rows = ctx.data.rows.draw(2_000, ctx.rng("route"))
    return _confirmed_route(ctx, refit, rows.X, refit.output(rows.X)).scorer.structure


def _confirmed_route(ctx: Context, scoring: Scoring, rows: Array, output: Array) -> Route:
    route = choose_route(scoring, rows, output, population(ctx))
    route.scorer.unscored = ctx.unscored
    route.scorer.usual_margin = float(np.nanmedian(route.scorer.link.margin(output)))
    return route


def affordable_rows(ctx: Context, predictions_per_row: int) -> Rows:
    most = scorer_of(ctx).rows_for(predictions_per_row)
    return ctx.data.rows.draw(most, ctx.rng("explained"))
