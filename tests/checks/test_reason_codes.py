import numpy as np
import pandas as pd
from helpers import Run, borrowers, logistic, mixed, relabel
from pytest import approx
from scipy.special import expit

DATA = borrowers()


def function(margin):
    return lambda X: expit(margin(X))


def test_reasons_share_wording_ignore_noise_and_can_be_absent():
    config = {"features": {"a": {"reason": "Debt"}, "b": {"reason": "Debt"}}}
    run = Run(logistic(), DATA, "reason_codes", config=config)
    assert {row["reason"] for row in run.rows("reason_codes.reasons")} == {"Debt", "c"}
    assert not run.raised
    strict = Run(logistic(), DATA, "reason_codes", config={"decision": {"cutoff": 0.03}})
    assert "declines-without-reason" in strict.raised


def test_a_missing_value_is_a_reason_of_its_own():
    model = function(lambda X: 3.0 * X.b.isna() + 0.1 * X.a - 3)
    run = Run(model, mixed(), "reason_codes", config={"decision": {"cutoff": 0.3}})
    first = run.row("reason_codes.reasons")
    assert (first["reason"], first["first_share"], first["any_share"]) == ("Value missing: b", 1, 1)


def test_a_special_code_is_not_given_the_features_ordinary_reason():
    data = DATA.assign(d=np.where(DATA.index % 10, 1, -9))
    config = {
        "data": {"special_values": [-9]},
        "decision": {"cutoff": 0.3},
        "features": {"d": {"reason": "Arrears"}},
    }
    model = function(lambda X: 3.0 * (X.d < 0) + 0.1 * X.a - 3)
    run = Run(model, data, "reason_codes", config=config)
    assert run.row("reason_codes.reasons")["reason"] == "Value missing: d"


def test_the_first_reason_depends_on_the_baseline_and_shares_are_weighted():
    """Those just approved all have `a`, so against them `b` comes first for those with both."""
    groups = pd.DataFrame(
        [(0, 0, 0, 1), (1, 0, 0, 1), (1, 1, 0, 3), (0, 0, 1, 1)], columns=["a", "b", "c", "w"]
    )
    data = groups.loc[np.repeat(groups.index, [700, 200, 20, 20])].reset_index(drop=True)
    data = relabel(data, lambda X: X.a - 2)
    model = function(lambda X: 2 * X.a + X.b + 3 * X.c - 4)
    config = {"data": {"weight": "w"}, "decision": {"cutoff": 0.2}}
    run = Run(model, data, "reason_codes", config=config)
    assert run.row("reason_codes.reasons", reason="a")["first_share"] == approx(0.75)
    assert run.row("reason_codes.total")["baseline_change"] == approx(0.75)
    config["decision"]["reason_baseline"] = "just_approved"
    run = Run(model, data, "reason_codes", config=config)
    assert run.row("reason_codes.reasons", reason="b")["first_share"] == approx(0.75)


def test_a_logistic_model_gives_risky_borrowers_the_scorecards_reasons():
    run = Run(logistic(), DATA, "reason_codes,scorecard_benchmark")
    assert run.row("reason_codes.deciles", decile="10")["scorecard_overlap"] > 0.8
