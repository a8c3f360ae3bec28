"""Partial dependence and ALE, against other implementations."""

import numpy as np
from helpers import FEATURES, booster, borrowers, context, reference
from pytest import approx
from sklearn.inspection import partial_dependence

from validator.analysis.curves import curves
from validator.analysis.scorer import scorer_of
from validator.methods import (
    effects,
)
from validator.methods.links import Link
from validator.methods.scorers import Encoding, Scorer


def test_pdp_agrees_with_scikit_learn():
    data = borrowers(400)
    X = data[FEATURES]
    model = booster(data)
    ctx = context(model, data)
    effect = curves(ctx).effects[0]
    expected = [model.predict_proba(X.assign(a=value))[:, 1].mean() for value in effect.grid]
    assert effect.pdp_output == approx(expected, abs=1e-6)
    theirs = partial_dependence(model, X, ["a"], method="brute", grid_resolution=20)
    margins = scorer_of(ctx).curves(X.to_numpy(), {0: theirs["grid_values"][0]})[0]
    assert scorer_of(ctx).link.output(margins).mean(axis=0) == approx(
        theirs["average"][0], abs=1e-6
    )


def scorer(function, features):
    return Scorer(function, Encoding.identity(features), Link("identity"), features)


GERMAN = ["DURATION_MONTHS", "AMOUNT", "AGE", "BONDS"]


def test_ale(german_rows, german_model):
    entry = reference("ale_german")
    rows, edges = german_rows(entry["data"]), entry["params"]["edges"]
    axes = {
        j: effects.Axis(
            np.array(edges[name], float), True, np.searchsorted(edges[name], rows[:, j])
        )
        for j, name in enumerate(GERMAN[:3])
    }
    levels = np.array([int(level[2]) - 1 for level in edges["BONDS"]])
    axes[3] = effects.Axis(levels.astype(float), False, np.argsort(levels)[rows[:, 3].astype(int)])
    found = effects.effects(scorer(german_model, 4), rows, np.ones(len(rows)), axes)
    for j, name in enumerate(GERMAN):
        assert found[j].ale == approx(entry["expected"][name], abs=1e-10)
    order = effects.similarity_order(
        rows[:, 3].astype(int), 5, rows[:, :3], np.zeros(3, bool)
    ).tolist()
    assert order in (levels.tolist(), levels[::-1].tolist())
    grids = dict(enumerate(np.array(entry["params"]["edges_2d"], float)))
    assert effects.second_order_ale(german_model, rows, np.ones(len(rows)), grids) == approx(
        np.array(entry["expected"]["second_order"]), abs=1e-10
    )
