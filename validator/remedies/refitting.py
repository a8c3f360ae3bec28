"""Remedies that train the user's estimator again: under constraints, or without some features."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from validator.analysis.attribution import attribution
from validator.analysis.constrained import constrained
from validator.analysis.held_out import held_out
from validator.analysis.in_sample import clone
from validator.analysis.refits import Refit
from validator.analysis.values import ordinary_values
from validator.analysis.wording import labels_of
from validator.context import Context
from validator.data.samples import Rows
from validator.formats import listing, plural
from validator.inputs.scoring import Scoring
from validator.methods.arrays import Array, mean
from validator.remedies import kinds, subjects
from validator.remedies.fixes import Attempt, Fix, NotTried, how_fitted, unseen_scores
from validator.results import Complaint

MOST_SUSPECTS = 3  # of a gap in approvals


def attempts(ctx: Context, complaints: list[Complaint]) -> list[Attempt]:
    """Leaks come first, since they spoil every other result."""

    def about(metrics: frozenset[str]) -> list[Complaint]:
        return [one for one in complaints if one.metric in metrics and one.features]

    found = []
    if leaks := about(kinds.LEAK):
        found.append(_dropping(ctx, leaks))
    if reversals := about(kinds.REVERSAL):
        found.append(_against_reversals(ctx, reversals))
    if wrong_signs := about(kinds.WRONG_SIGN):
        found.append(_dropping(ctx, wrong_signs))
    if inputs := about(kinds.PROTECTED_INPUT):
        found.append(_dropping(ctx, inputs))
    if proxies := about(kinds.PROXY):  # to drop a proxy is idle while the column itself stays
        found.append(_dropping(ctx, inputs + proxies))
    if gaps := [one for one in complaints if one.metric in kinds.APPROVALS]:
        found += _against_gaps(ctx, gaps)
    return found


def _against_reversals(ctx: Context, complaints: list[Complaint]) -> Attempt:
    if ctx.scoring.model.description.coefficients is not None and _are_straight(ctx, complaints):
        return _dropping(ctx, complaints)  # to constrain a wrong sign is to make it zero
    what = "a refit under monotone constraints"
    return Attempt(what, complaints, partial(_constrained, ctx), refits=True)


def _are_straight(ctx: Context, complaints: list[Complaint]) -> bool:
    """Whether each reversal is the feature's whole trend."""
    rows = [
        subjects.row_of(ctx, one) for one in complaints if one.metric.startswith("monotonicity")
    ]
    return all(row["opposed_trend"] > 0 for row in rows)


def _measured_rows(ctx: Context) -> Rows:
    """Scored by the same estimator on the same training rows, so that only the fix differs."""
    return replace(held_out(ctx).rows, score=clone(ctx).scores)


def _constrained(ctx: Context) -> Fix:
    found = constrained(ctx)
    models = [refit.confirmed() for refit in found.refits]
    scores = unseen_scores(ctx, [model.output for model in models])
    rows = _measured_rows(ctx)
    action = f"A refit with monotone constraints on {plural(found.features, 'feature')}"
    name = "monotone constraints"
    return Fix(name, action, how_fitted(ctx), scores, rows, scores[rows.index], model=models[0])


def _dropping(ctx: Context, complaints: list[Complaint]) -> Attempt:
    dropped = subjects.places_of(ctx, [name for one in complaints for name in one.features])
    return _attempt_without(ctx, complaints, dropped, at_equal_approval=False)


def _attempt_without(
    ctx: Context, complaints: list[Complaint], dropped: list[int], at_equal_approval: bool
) -> Attempt:
    what = f"a refit without {listing(labels_of(ctx, dropped))}"
    of_leaks = any(one.metric in kinds.LEAK for one in complaints)
    apply = partial(_without, ctx, dropped, at_equal_approval, ["leakage"] if of_leaks else [])
    return Attempt(what, complaints, apply, refits=True)


def _without(
    ctx: Context, dropped: list[int], at_equal_approval: bool, also_checks: list[str]
) -> Fix:
    """The estimator expects its columns, so they stay, and hold one value in every row."""
    if len(dropped) == len(ctx.features):
        raise NotTried("no feature would be left")
    constants = [_usual_value(ctx, j) for j in dropped]

    def blanked(X: Array) -> Array:
        X = X.copy()
        X[:, dropped] = constants
        return X

    def output_of(model: Scoring) -> Callable[[Array], Array]:
        return lambda X: model.output(blanked(X))

    training = [replace(train, X=blanked(train.X)) for train, _ in held_out(ctx).splits]
    with ctx.side_jobs.taking_orders(len(training) > 1):  # a single refit has every core
        refits = [Refit(ctx, rows) for rows in training]
    scores = unseen_scores(ctx, [output_of(refit.confirmed()) for refit in refits])
    rows = _measured_rows(ctx)
    name = f"without {listing((ctx.features[j].name for j in dropped), len(dropped))}"
    action = f"A refit without {listing(labels_of(ctx, dropped))}"
    if at_equal_approval:
        name += ", at an equal approval rate"
        action += ", at an equal approval rate,"
    return Fix(
        name,
        action,
        how_fitted(ctx),
        scores,
        before=rows,
        after=scores[rows.index],
        at_equal_approval=at_equal_approval,
        dropped=dropped,
        also_checks=also_checks,
    )


def _usual_value(ctx: Context, j: int) -> float:
    values = ordinary_values(ctx, j)
    if not len(values):
        return 0.0
    if ctx.kinds[j].categorical:
        return float(ctx.kinds[j].points(held_out(ctx).splits[0][0].X[:, j], 1)[0])
    return float(values[len(values) // 2])


def _against_gaps(ctx: Context, complaints: list[Complaint]) -> list[Attempt]:
    """A suspect is a feature that adds much more to the group's scores than to the others'."""
    found = attribution(ctx)
    weight = found.rows.weight
    widest = np.zeros(len(ctx.features))
    for complaint in complaints:
        inside = subjects.protected_group(ctx, subjects.row_of(ctx, complaint))[found.rows.index]
        gaps = mean(found.values, weight * inside) - mean(found.values, weight * ~inside)
        widest = np.fmax(widest, gaps)
    suspects = [j for j in np.argsort(-widest, kind="stable")[:MOST_SUSPECTS] if widest[j] > 0]
    return [_attempt_without(ctx, complaints, [int(j)], at_equal_approval=True) for j in suspects]
