"""Remedies that put a simple challenger in the model's place."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from validator.analysis.challengers import challenger_kinds, gams, handicap, scorecards
from validator.analysis.held_out import held_out
from validator.analysis.in_sample import Contender, contender
from validator.context import Context
from validator.methods.arrays import Array
from validator.methods.scorecard import Scorecard, fit_scorecard
from validator.remedies import kinds, points_file
from validator.remedies.fixes import Attempt, Fix, how_fitted, unseen_scores
from validator.results import Complaint

SCORECARD_FILE = "remedy-scorecard.csv"
METRICS = kinds.GAM | kinds.SCORECARD


def attempts(ctx: Context, complaints: list[Complaint]) -> list[Attempt]:
    own = [one for one in complaints if one.metric in METRICS]
    if not own:
        return []
    found = [Attempt("the scorecard", own, partial(_scorecard, ctx))]
    if ctx.inputs.scoring:
        found.append(Attempt("the GAM", own, partial(_gam, ctx)))
    return found


def _gam(ctx: Context) -> Fix:
    return _in_its_place(ctx, "GAM", gams(ctx).best_outputs())


def _scorecard(ctx: Context) -> Fix:
    cards = [points_file.as_written(ctx, card) for card in scorecards(ctx)]
    return _in_its_place(ctx, "scorecard", [card.output for card in cards])


def _in_its_place(ctx: Context, name: str, outputs: Sequence[Callable[[Array], Array]]) -> Fix:
    ground = held_out(ctx)
    scores = unseen_scores(ctx, outputs)
    own = scores[ground.rows.index]
    known: dict[Callable[..., Any], Any] = {
        held_out: replace(ground, rows=replace(ground.rows, score=own)),
        contender: Contender(own, ""),
        scorecards: scorecards(ctx),
        handicap: None,
    }
    if ctx.inputs.scoring:
        known[gams] = replace(gams(ctx), additive=True, doubt=None)
    return Fix(
        name,
        f"Adopting the {name}",
        how_fitted(ctx),
        scores,
        before=replace(ground.rows, score=contender(ctx).scores),
        after=own,
        at_equal_approval=ctx.in_points,
        also_checks=["gam_benchmark", "scorecard_benchmark"],
        known=known,
    )


def final_scorecard(ctx: Context) -> Scorecard:
    """The one fitted on the development data, or else one on all the validation rows."""
    ground = held_out(ctx)
    rows = ground.rows
    if not ground.cross_fitted:
        return points_file.as_written(ctx, scorecards(ctx)[0])
    card = fit_scorecard(rows.X, rows.y, rows.weight, challenger_kinds(ctx))
    return points_file.as_written(ctx, card)
