import numpy as np
from helpers import FEATURES, Run, booster, borrowers, context, fit, linear, relabel
from pytest import approx
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

from validator.analysis.scorer import route_of

DATA = borrowers()
TRAIN = borrowers(6000, seed=1)


def function(margin):
    return lambda X: expit(margin(X))


DIRECTIONS = {"features": {"a": {"direction": "increasing"}, "b": {"direction": "decreasing"}}}


def flagged(rows, seed, share=0.05):
    flag = np.random.default_rng([seed, 9]).random(rows) < share
    return borrowers(rows, seed=seed).assign(d=flag.astype(float))


def test_a_planted_interaction_ranks_first():
    def truth(X):
        return linear(X) + 1.2 * X.b * X.d

    run = Run(booster(relabel(TRAIN, truth), n_estimators=80), DATA, "interactions")
    first = run.rows("interactions.pairs")[0]
    assert (first["feature"], first["other"]) == ("b", "d")
    assert "strong-interaction:b / d" in run.raised
    exact = Run(function(truth), DATA, "interactions")
    assert exact.rows("interactions.pairs")[0]["pair_strength"] == approx(1.2, rel=0.2)
    assert {row["feature"] for row in exact.rows("interactions.features")[:2]} == {"b", "d"}


def test_the_surface_holds_the_pd_at_each_pair_of_values():
    data = DATA[:600].assign(a=DATA.index[:600] % 2, b=DATA.index[:600] // 2 % 2)
    run = Run(lambda X: 0.1 + 0.1 * X.a + 0.6 * X.a * X.b, data, "interactions")
    average = run.checks["interactions"].charts[1].panels[0]
    assert (average.x_label, average.y_label) == ("a", "b")
    assert [column.x for column in average.series] == [[0.1, 0.1], [0.2, 0.8]]


def test_a_product_with_a_rare_flag_is_not_taken_for_an_additive_term():
    product = (PolynomialFeatures(interaction_only=True, include_bias=False), ["a", "d"])
    steps = make_pipeline(
        make_column_transformer(product, remainder="passthrough"), LogisticRegression()
    )
    model = fit(steps, relabel(flagged(8000, 0), lambda X: linear(X) - 4 * X.a * X.d))
    for seed in range(1, 11):
        route = route_of(context(model, flagged(1000, seed, 0.005)))
        assert "combines features" in route.description
    run = Run(model, flagged(3000, 1), "monotonicity", config=DIRECTIONS)
    assert "expected-direction:a" in run.raised


def test_sampled_h_finds_a_rare_interaction_and_is_not_fooled_by_a_three_way_term():
    def rare(X):
        return linear(X) - 4 * X.a * X.d

    data = flagged(5000, 1, 0.02)
    run = Run(function(rare), data, "interactions")
    pair = run.row("interactions.pairs", feature="a", other="d")
    product = 4 * (data.a - data.a.mean()) * (data.d - data.d.mean())
    assert pair["pair_strength"] == approx(product.std(), rel=0.1)
    run = Run(function(lambda X: 0.3 * X.a + 2 * np.sign(X.b * X.c * X.d)), DATA, "interactions")
    assert not run.raised
    assert run.row("interactions.total")["h2_total"] == approx(4 / 4.09, abs=0.1)


def test_a_strong_pair_that_was_not_tested_cannot_pass(monkeypatch):
    monkeypatch.setattr("validator.methods.interactions.PAIRED_FEATURES", 2)
    data = DATA.join(TRAIN[FEATURES].add_suffix("2"))
    model = function(lambda X: 0.4 * X.a * (X.b + X.c) + 0.4 * X.d * (X.a2 + X.b2))
    run = Run(model, data, "interactions")
    assert run.row("interactions.pairs", feature="a", other="d")["pair_share"] < 0.1
    assert run.status("strong-interaction:(untested pairs) / upper bound") == "not_assessed"
