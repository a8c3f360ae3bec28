import numpy as np
from helpers import (
    FEATURES,
    Run,
    booster,
    borrowers,
    context,
    fit,
    linear,
    relabel,
)
from pytest import approx
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

from validator.analysis.scorer import route_of

DATA, TRAIN = borrowers(), borrowers(6000, seed=1)


def function(margin):
    return lambda X: expit(margin(X))


DIRECTIONS = {"features": {"a": {"direction": "increasing"}, "b": {"direction": "decreasing"}}}


def flagged(rows, seed, share=0.05):
    return borrowers(rows, seed=seed).assign(
        d=1.0 * (np.random.default_rng([seed, 9]).random(rows) < share)
    )


def test_a_planted_interaction_ranks_first():
    def truth(X):
        return linear(X) + 1.2 * X.b * X.d

    run = Run(booster(relabel(TRAIN, truth), n_estimators=80), DATA, "interactions")
    assert [run.rows("interactions.pairs")[0][key] for key in ("feature", "other")] == [
        "b",
        "d",
    ] and "strong-interaction:b / d" in run.raised
    assert Run(function(truth), DATA, "interactions").rows("interactions.pairs")[0][
        "pair_strength"
    ] == approx(1.2, rel=0.2)


def test_a_product_with_a_rare_flag_is_not_taken_for_an_additive_term():
    product = (PolynomialFeatures(interaction_only=True, include_bias=False), ["a", "d"])
    steps = make_pipeline(
        make_column_transformer(product, remainder="passthrough"), LogisticRegression()
    )
    model = fit(steps, relabel(flagged(8000, 0), lambda X: linear(X) - 4 * X.a * X.d))
    for seed in range(1, 11):
        assert (
            "combines features" in route_of(context(model, flagged(1000, seed, 0.005))).description
        )
    assert (
        "expected-direction:a"
        in Run(model, flagged(3000, 1), "monotonicity", config=DIRECTIONS).raised
    )


def test_sampled_h_finds_a_rare_interaction_and_is_not_fooled_by_a_three_way_term():
    def rare(X):
        return linear(X) - 4 * X.a * X.d

    data = flagged(5000, 1, 0.02)
    pair = Run(function(rare), data, "interactions").row(
        "interactions.pairs", feature="a", other="d"
    )
    assert pair["pair_strength"] == approx(
        (4 * (data.a - data.a.mean()) * (data.d - data.d.mean())).std(), rel=0.1
    )
    run = Run(function(lambda X: 0.3 * X.a + 2 * np.sign(X.b * X.c * X.d)), DATA, "interactions")
    assert not run.raised and run.row("interactions.total")["h2_total"] == approx(4 / 4.09, abs=0.1)


def test_a_strong_pair_that_was_not_tested_cannot_pass(monkeypatch):
    monkeypatch.setattr("validator.methods.interactions.PAIRED_FEATURES", 2)
    data = DATA.join(TRAIN[FEATURES].add_suffix("2"))
    run = Run(
        lambda X: expit(0.4 * X.a * (X.b + X.c) + 0.4 * X.d * (X.a2 + X.b2)), data, "interactions"
    )
    assert run.row("interactions.pairs", feature="a", other="d")["pair_share"] < 0.1
    assert run.status("strong-interaction:(untested pairs) / upper bound") == "not_assessed"
