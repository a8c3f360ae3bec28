"""The scorers, against each other and scikit-learn."""

import numpy as np
from helpers import FEATURES, Run, borrowers, logistic
from pytest import approx
from sklearn.inspection import permutation_importance

from validator.methods.links import Link
from validator.methods.scorers import AdditiveScorer, Encoding, Scorer


def test_permutation_importance_agrees_with_scikit_learn():
    data = borrowers(8000)
    theirs = permutation_importance(
        logistic(), data[FEATURES], data["default"], scoring="roc_auc", n_repeats=10, random_state=0
    )
    run = Run(logistic(), data, "importance")
    assert [run.row("importance.features", feature=name)["ar_drop"] for name in FEATURES] == approx(
        2 * theirs.importances_mean, abs=0.02
    )


GRID = np.array([-1.0, 0, 1, 2])
LINK = Link("log-odds")


def test_closed_forms_agree_with_the_generic_route():
    rng = np.random.default_rng(0)
    additive = AdditiveScorer(np.tanh, 0.2, Encoding.identity(3), LINK, 3)
    plain, rows = Scorer(additive.head, additive.encoding, LINK, 3), rng.normal(size=(30, 3))
    for method in ("shapley", "output_shapley"):
        assert getattr(additive, method)(rows[:2], rows)[0] == approx(
            getattr(plain, method)(rows[:2], rows)[0]
        )
    assert additive.swapped(rows, [rows[::-1]]) == approx(plain.swapped(rows, [rows[::-1]]))
    assert additive.curves(rows, {1: GRID})[1] == approx(plain.curves(rows, {1: GRID})[1])
