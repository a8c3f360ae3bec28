import numpy as np
import pytest
from helpers import FEATURES, Run, booster, borrowers, fit, linear, relabel
from pytest import approx
from scipy.special import expit
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import roc_auc_score

DATA = borrowers()
TRAIN = borrowers(6000, seed=1)


def function(margin):
    return lambda X: expit(margin(X))


def amounts(mean):
    return DATA[FEATURES].assign(y=np.random.default_rng(0).gamma(20, mean(DATA) / 20))


def test_a_true_product_leads_by_its_auc_and_the_pairs_close_the_gap():
    def truth(X):
        return linear(X) + 1.2 * X.b * X.d

    data = relabel(DATA, truth)
    run = Run(function(truth), data, "gam_benchmark", reference=relabel(TRAIN, truth))
    loess, splines, pairs, model = run.rows("gam_benchmark.rungs")
    auc = roc_auc_score(data["default"], truth(data))
    assert model["test_ar"] == approx(2 * auc - 1)
    assert loess["rung_gap"] == approx(model["test_ar"] - loess["test_ar"])
    assert loess["gap_closed"] is None
    assert (splines["gap_closed"], pairs["gap_closed"]) == approx((0, 1), abs=0.15)
    challenge = run.checks["gam_benchmark"].challenge
    assert challenge.lead == approx(auc - (pairs["test_ar"] + 1) / 2)
    assert "the best GAM" in challenge.sentence


def test_each_rung_gains_what_it_should():
    def ladder(truth):
        data = borrowers(8000, truth, 2)
        run = Run(function(truth), data, "gam_benchmark", reference=relabel(TRAIN, truth))
        return [row["rung_gap"] for row in run.rows("gam_benchmark.rungs")[:3]]

    assert ladder(linear) == approx([0, 0, 0], abs=0.012)
    loess, splines, _ = ladder(lambda X: 1.5 * np.sin(4 * X.a) + 0.3 * X.b - 1)
    assert loess > 0.03 and splines == approx(0, abs=0.025)
    _, splines, pairs = ladder(lambda X: linear(X) + 1.2 * X.b * X.d)
    assert splines > 0.05 and pairs == approx(0, abs=0.012)


def test_a_rung_that_was_not_chosen_still_denies_the_pass():
    """An interaction has gone since training. The model has a little of it, and the GAM all."""
    train = relabel(TRAIN, lambda X: linear(X) + 1.5 * X.b * X.d)
    model = function(lambda X: linear(X) + 0.7 * X.b * X.d)
    run = Run(model, DATA, "gam_benchmark", reference=train)
    total = run.row("gam_benchmark.total")
    assert total["auc_gain_low"] > 0.005
    assert run.status("gam-comparison") == "not_assessed"
    assert "did not prefer" in total["doubt"]


def test_a_model_that_misses_a_curve_fails_and_its_shape_is_marked():
    train, data = (relabel(part, lambda X: X.a**2 + 0.5 * X.b - 2) for part in (TRAIN, DATA))
    run = Run(fit(LogisticRegression(), train), data, "gam_benchmark", reference=train)
    assert run.status("missed-signal") == "fail"
    assert run.row("gam_benchmark.shapes", feature="a")["disagree"]
    assert not run.row("gam_benchmark.shapes", feature="b")["disagree"]


@pytest.mark.parametrize("reference", [None, DATA])
def test_a_lead_on_rows_that_the_model_may_have_seen_does_not_pass(reference):
    bare = booster(DATA, n_estimators=100, max_depth=6).get_booster()
    run = Run(bare, DATA, "gam_benchmark,scorecard_benchmark", reference=reference)
    assert run.status("gam-comparison") == run.status("scorecard-comparison") == "not_assessed"


def test_a_linear_regression_that_misses_a_curve_fails():
    data = amounts(lambda X: 1 + X.b**2)
    run = Run(LinearRegression().fit(data[FEATURES], data.y), data, "gam_benchmark", target="y")
    assert run.status("missed-signal-amount") == "fail"


def test_a_lead_over_a_challenger_that_lacks_features_cannot_pass(monkeypatch):
    monkeypatch.setattr("validator.analysis.challengers.MOST_FEATURES", 1)
    run = Run(booster(TRAIN), DATA, "gam_benchmark,scorecard_benchmark", reference=TRAIN)
    assert run.row("gam_benchmark.total")["auc_gain_low"] > 0.01
    assert run.status("gam-comparison") == run.status("scorecard-comparison") == "not_assessed"
