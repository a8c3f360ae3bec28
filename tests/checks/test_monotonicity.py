import numpy as np
import pytest
from helpers import Run, booster, borrowers, mixed, relabel
from pytest import approx
from scipy.special import expit

DATA = borrowers()
TRAIN = borrowers(6000, seed=1)


A_RISES = {"features": {"a": {"direction": "increasing"}}}


def function(margin):
    return lambda X: expit(margin(X))


@pytest.mark.parametrize("event", [1, 0])
def test_a_constrained_booster_is_proved_monotone(event):
    model = booster(TRAIN, monotone_constraints=(1, -1, 0, 0), max_depth=5)
    run = Run(model, DATA.rename(columns={"default": "y"}), "monotonicity", event=event)
    row = run.row("monotonicity.features", feature="a")
    assert row["source"] == "constraint"
    assert row["finding"] == "proved for all inputs"
    assert row["violation_share"] == 0
    assert row["direction"] == ("increasing" if event else "decreasing")


def test_a_planted_reversal_has_its_planted_size():
    model = function(lambda X: -1 + 0 * X.a + 0.1 * X.b - 1.5 * (X.a > 0))
    data = DATA[:300]
    run = Run(model, data, "monotonicity", config=A_RISES)
    row = run.row("monotonicity.features", feature="a")
    falls = expit(-1 + 0.1 * data.b) - expit(-2.5 + 0.1 * data.b)
    assert row["mean_reversal"] == approx(falls.mean())
    assert (row["violation_share"], run.verdict) == (1, "fail")
    assert "percentile" in row["counterexample"]


def test_reversals_are_weighted_and_only_those_above_the_tolerance_affect_a_borrower():
    def model(X):
        fall = np.where(X.b > 0, 0.1, 0.001)
        return 0.3 - fall * (X.a > 0)

    data = DATA[:300].assign(w=np.where(DATA.b[:300] > 0, 3.0, 1.0))
    run = Run(model, data, "monotonicity", config=A_RISES | {"data": {"weight": "w"}})
    row = run.row("monotonicity.features", feature="a")
    steep = np.average(data.b > 0, weights=data.w)
    assert row["violation_share"] == approx(steep)
    assert row["mean_reversal"] == approx(0.1 * steep + 0.001 * (1 - steep))
    assert row["pdp_reversal"] == approx(row["mean_reversal"])
    assert row["counterexample"].endswith("takes the PD from 30.0% to 20.0%.")


def test_reversals_that_the_average_hides_are_found_and_an_inferred_direction_cannot_fail():
    model = function(lambda X: -2 + X.a * np.where(X.b > 0.5, -2, 2))
    run = Run(model, DATA, "monotonicity")
    row = run.row("monotonicity.features", feature="a")
    assert row["source"] == "inferred"
    assert row["violation_share"] == approx((DATA.b > 0.5).mean(), abs=0.02)
    assert run.status("inferred-direction:a") == run.verdict == "warn"


def test_special_codes_stand_outside_the_order():
    data = DATA.assign(a=DATA.a.mask(DATA.index % 10 == 0, -999))
    model = function(lambda X: np.where(X.a == -999, 1, X.a) - 2)
    undeclared = Run(model, data, "monotonicity", config=A_RISES)
    assert undeclared.verdict == "fail"
    assert "data.special_values" in " ".join(undeclared.results.run.assumptions)
    config = A_RISES | {"data": {"special_values": [-999]}}
    assert Run(model, data, "monotonicity", config=config).verdict == "pass"


def test_a_category_is_tested_in_its_declared_order():
    model = function(lambda X: X.job.map({"clerk": -2, "manager": -1, "other": -3, "sales": 0}))
    for levels, verdict in (
        (["other", "clerk", "manager", "sales"], "pass"),
        (["sales", "clerk"], "fail"),
        ([], "incomplete"),
    ):
        config = {"features": {"job": {"direction": "increasing", "levels": levels}}}
        assert Run(model, mixed(), "monotonicity", config=config).verdict == verdict


def test_a_proof_covers_values_beyond_the_data():
    train = relabel(TRAIN.assign(d=TRAIN.index % 8), lambda X: X.a - 3 * (X.d >= 5))
    config = {"features": {"d": {"direction": "increasing"}}}
    run = Run(booster(train, max_depth=1), train[train.d < 4], "monotonicity", config=config)
    assert run.row("monotonicity.features", feature="d")["finding"] == "no reversal on these rows"


def test_a_misspelt_level_cannot_pass_and_an_omitted_one_is_disclosed():
    model = function(lambda X: X.job.map({"clerk": -2, "manager": -1, "other": 0, "sales": -3}))
    for last, status in ((["sales"], "fail"), (["salse"], "not_assessed"), ([], "pass")):
        job = {"direction": "increasing", "levels": ["clerk", "manager", "other", *last]}
        run = Run(model, mixed(), "monotonicity", config={"features": {"job": job}})
        assert run.status("expected-direction:job") == status
        assert ("leaves out 'sales'" in " ".join(run.results.run.assumptions)) == (status != "fail")


def test_the_largest_reversal_comes_first_and_a_feature_without_a_trend_is_disclosed():
    model = function(lambda X: -0.2 * X.a - X.b + 0.5 * X.c**2 - 2)
    config = {"features": {name: {"direction": "increasing"} for name in "ab"}}
    run = Run(model, DATA[:500], "monotonicity", config=config)
    assert [row["feature"] for row in run.rows("monotonicity.features")] == ["b", "a"]
    assert [part.what for part in run.checks["monotonicity"].untested] == ["c"]
