import numpy as np
import pytest
from helpers import FEATURES, Run, borrowers, logistic, mixed, true_pd
from pytest import approx
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from validator.errors import InputError

DATA = borrowers()


def function(margin):
    return lambda X: expit(margin(X))


def test_robustness():
    config = {
        "checks": {"robustness": {"scenarios": {"Stress": {"a": {"add": 1}, "b": {"multiply": 0}}}}}
    }
    run = Run(logistic(), DATA, "robustness", config=config)
    stressed = logistic().predict_proba(DATA[FEATURES].assign(a=DATA.a + 1, b=0))[:, 1].mean()
    assert run.row("robustness.shocks", shock="Stress")["mean_score"] == approx(stressed)
    assert not run.raised
    assert [str(part) for part in run.checks["robustness"].untested] == [
        "Not tested: the loss of a, b, c and d. The model then gives no score."
    ]
    assert Run(function(lambda X: np.sin(30 * X.a)), DATA, "robustness").verdict == "warn"


def test_noise_leaves_the_distribution_of_a_skewed_feature_as_it_is():
    data = DATA.assign(d=np.exp(1.5 * DATA.d))
    noise = Run(lambda X: X.d / (2 * data.d.max()), data, "robustness").rows("robustness.shocks")[0]
    assert abs(noise["relative_change"]) < 0.2


def stress(model, rows, shocks, **config):
    checks = {"robustness": {"scenarios": {"Stress": shocks}, "features": 0}}
    run = Run(model, rows, "robustness", config={"checks": checks, **config})
    return run.row("robustness.shocks", shock="Stress")


def test_the_response_to_a_scenario_is_weighted():
    data = DATA.assign(w=np.exp(DATA.a / 2))
    grades = {"A": 0.1, "B": 0.2, "C": 0.4, "D": 1}
    row = stress(
        true_pd, data, {"a": {"set": 0}}, data={"weight": "w"}, decision={"grades": grades}
    )
    before = true_pd(data)
    after = true_pd(data.assign(a=0))
    steps = np.abs(np.digitize(after, [0.1, 0.2, 0.4]) - np.digitize(before, [0.1, 0.2, 0.4]))
    auc_before = roc_auc_score(data["default"], before, sample_weight=data.w)
    auc_after = roc_auc_score(data["default"], after, sample_weight=data.w)
    assert row["score_change"] == approx(np.average(after - before, weights=data.w))
    assert row["grade_change_share"] == approx(np.average(steps >= 1, weights=data.w))
    assert row["grade_jump_share"] == approx(np.average(steps >= 2, weights=data.w))
    assert row["ar_change"] == approx(2 * (auc_after - auc_before))


def test_a_scenario_sets_a_level_and_leaves_special_codes_alone():
    model = function(lambda X: X.a.clip(-3, 3) + (X.job == "sales") - 2)
    data = mixed().assign(a=lambda X: X.a.mask(X.index < 200, -9))
    shocks = {"a": {"multiply": 0}, "job": {"set": "sales"}}
    row = stress(model, data, shocks, data={"special_values": [-9]})
    stressed = data.assign(a=np.where(data.a == -9, -9, 0), job="sales")
    assert row["mean_score"] == approx(model(stressed).mean())


@pytest.mark.parametrize(
    ("shocks", "message"),
    [({"job": {"add": 1}}, "is a category"), ({"a": {"set": "high"}}, "is a number")],
)
def test_a_shock_of_the_wrong_kind_is_refused(shocks, message):
    with pytest.raises(InputError, match=message):
        stress(function(lambda X: X.a + (X.job == "sales")), mixed(), shocks)


def test_rows_that_lose_their_score_are_counted_and_raise_a_doubt():
    row = stress(lambda X: true_pd(X).where(X.a < 10), DATA, {"a": {"add": 9}})
    assert row["unscored"] == (DATA.a >= 1).sum()
    assert "no finite score" in row["doubt"]


def test_a_scenario_keeps_a_name_that_one_of_our_shocks_would_have():
    name = "Noise of 5 percentile points"
    config = {"checks": {"robustness": {"scenarios": {name: {"a": {"add": 1}}}, "features": 0}}}
    rows = Run(true_pd, DATA, "robustness", config=config).rows("robustness.shocks")
    assert {row["shock"]: row["kind"] for row in rows} == {f"{name}*": "noise", name: "scenario"}
