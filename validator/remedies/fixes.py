"""A remedy once it is applied, and the measuring that is done again on it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from validator.analysis.decision import cutoff
from validator.analysis.directions import directions
from validator.analysis.held_out import held_out
from validator.analysis.in_sample import clone
from validator.context import Context, Earlier, shared
from validator.data.samples import Rows
from validator.data.schema import Schema
from validator.inputs.scoring import Scoring
from validator.methods.arrays import Array, mean, quantiles
from validator.results import Complaint, Retest

# These need only scores and outcomes, so every remedy meets them.
OF_SCORES = ("discrimination", "calibration", "segments", "rating_scale", "cutoff", "fairness")
OF_THE_MODEL = ("monotonicity", "what_if")


class NotTried(Exception):
    """The message is a clause that says why."""


@dataclass(frozen=True)
class Fix:
    name: str
    action: str  # the subject of a sentence
    fitted_on: str
    scores: Array  # of every validation row, each from a fit that has not seen it
    before: Rows  # on which its effect is measured, with the scores that it is set against
    after: Array  # its own scores there
    at_equal_approval: bool = False
    dropped: Sequence[int] = ()
    model: Scoring | None = None  # for the checks that alter rows
    also_checks: Sequence[str] = ()
    known: dict[Callable[..., Any], Any] = field(default_factory=dict)  # shared work, for those


@dataclass(frozen=True)
class Attempt:
    """A remedy that some findings call for. Nothing is fitted until `apply` is called."""

    what: str  # completes "Not tested: "
    complaints: list[Complaint]
    apply: Callable[[], Fix]
    refits: bool = False  # it trains the user's estimator


def unseen_scores(ctx: Context, outputs: Sequence[Callable[[Array], Array]]) -> Array:
    """Of every row, from one fit for each split. Rows that no fit has seen get the first's."""
    ground = held_out(ctx)
    scores = np.full(len(ctx.data.score), np.nan)
    scores[ground.rows.index] = ground.scores(outputs)
    start = 0
    for rows in ctx.data.batches() if len(ground.rows) < len(scores) else ():
        own = scores[start : start + len(rows)]
        waiting = np.isnan(own)
        if waiting.any():
            own[waiting] = outputs[0](rows[waiting])
        start += len(rows)
    if not np.isfinite(scores).all():
        raise NotTried("its fit gives some rows no score")
    return scores


def how_fitted(ctx: Context) -> str:
    ground = held_out(ctx)
    return f"{len(ground.splits)} folds" if ground.cross_fitted else "development data"


@shared
def control(ctx: Context) -> dict[str, Retest]:
    """A refit in folds has fewer rows, and newer ones, than the model had. No fix is to be blamed
    for that, or given the credit."""
    ground = held_out(ctx)
    if not ground.cross_fitted:
        return {}
    scores = ctx.data.score.copy()
    scores[ground.rows.index] = clone(ctx).scores
    return retests(ctx, Fix("", "", "", scores, ground.rows, clone(ctx).scores))


def retests(ctx: Context, fix: Fix) -> dict[str, Retest]:
    """Of the checks that this run has measured."""
    on_scores = _with_scores(ctx, fix)
    contexts = dict.fromkeys([*OF_SCORES, *fix.also_checks], on_scores)
    if fix.model:
        contexts |= dict.fromkeys(OF_THE_MODEL, _with_model(ctx, fix.model))
    found = {}
    for name, trial in contexts.items():
        first = ctx.raised.results.get(name)
        if first is None or first.status != "measured":
            continue
        again = ctx.raised.run_again(trial, name)
        if again.status == "measured":
            judged = {
                key: table.rows
                for key, table in again.tables.items()
                if any(column.role == "metric" for column in table.columns)
            }
            found[name] = Retest(rows=judged, doubt=again.doubt)
    return found


def _with_scores(ctx: Context, fix: Fix) -> Context:
    """As if the remedy's scores had come in a column, beside the features that it uses."""
    kept = [j for j in range(len(ctx.features)) if j not in fix.dropped]

    def batches() -> Iterator[Array]:
        return (rows[:, kept] for rows in ctx.data.batches())

    data = replace(ctx.data, score=fix.scores, given_score=None)
    if fix.dropped:
        data = replace(data, X=data.X[:, kept], batches=batches)
    schema = Schema({ctx.features[j].name: ctx.features[j] for j in kept})
    inputs = replace(
        ctx.inputs, data=data, schema=schema, scoring=None, reference=None, score_kind="pd"
    )
    # Searched segments are measured again under their own names, as in a later quarter.
    searches = ctx.raised.results.get("segments")
    memories = {"segments": searches.memory} if searches else {}
    subjects = frozenset(one.subject for one in ctx.raised.complaints if one.subject)
    trial = Context(inputs, ctx.settings, ctx.selected, Earlier(memories, subjects))
    if fix.at_equal_approval:
        weight = ctx.data.everyone.weight
        approved = mean(ctx.data.score <= cutoff(ctx), weight)
        trial.take_as_computed(cutoff, float(quantiles(fix.scores, approved, weight)))
    for work, value in fix.known.items():
        trial.take_as_computed(work, value)
    return trial


def _with_model(ctx: Context, model: Scoring) -> Context:
    score = ctx.data.score.copy()
    score[ctx.data.kept] = model.output(ctx.data.X)
    inputs = replace(ctx.inputs, data=replace(ctx.data, score=score), scoring=model)
    trial = Context(inputs, ctx.settings, ctx.selected)
    trial.take_as_computed(directions, directions(ctx))  # it is held to what the model was
    return trial
