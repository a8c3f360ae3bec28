import numpy as np
import pandas as pd
import pytest
from helpers import Run, booster, borrowers, relabel, true_pd
from pytest import approx
from scipy.special import expit
from scipy.stats import ks_2samp
from sklearn.metrics import roc_auc_score

from validator.results import WITHHELD

DATA = borrowers()
TRAIN = borrowers(6000, seed=1)


DIRECTIONS = {"features": {"a": {"direction": "increasing"}, "b": {"direction": "decreasing"}}}


def test_a_scorecard_beats_a_wild_booster_and_constraints_would_help():
    train = TRAIN[:1500]
    wild = booster(train, n_estimators=200, max_depth=6, learning_rate=0.5)
    run = Run(wild, DATA, "scorecard_benchmark", reference=train, config=DIRECTIONS)
    assert "scorecard-comparison" in run.raised
    assert run.row("scorecard_benchmark.monotone")["monotone_ar_change"] > 0


@pytest.mark.parametrize("values", [(0, 1), (1, 0), ("no", "yes")])
def test_a_rare_flag_keeps_its_information(values):
    def model(X):
        return expit(-2.5 + 0.5 * X.a + 3 * (X.flag == values[1]))

    flag = DATA.index % 25 == 0
    data = DATA.assign(flag=np.where(flag, values[1], values[0]))
    data = relabel(data, lambda X: -2.5 + 0.5 * X.a + 3 * flag)
    line = Run(model, data, "scorecard_benchmark").row(
        "scorecard_benchmark.information", feature="flag"
    )
    shares = pd.crosstab(flag, data["default"], normalize="columns")
    good, bad = shares[0], shares[1]
    assert line["used"]
    assert line["information_value"] == approx((good - bad) @ np.log(good / bad))


def test_a_scorecard_of_one_flag_has_that_flags_auc_ks_and_rates():
    def truth(X):
        return -1.5 + 1.5 * X.flag

    def model(X):
        return expit(X.a + 0.01 * X.flag)

    train = relabel(TRAIN[["a"]].assign(flag=TRAIN.index % 2), truth, seed=1)
    data = relabel(DATA[["a"]].assign(flag=DATA.index % 2), truth)
    run = Run(model, data, "scorecard_benchmark", reference=train)

    def ks(score):
        bad = data["default"] == 1
        return ks_2samp(score[bad], score[~bad]).statistic

    own = model(data)
    lead = roc_auc_score(data["default"], own) - roc_auc_score(data["default"], data.flag)
    total = run.row("scorecard_benchmark.total")
    assert total["ar_gain"] == approx(2 * lead)
    assert total["ks_gain"] == approx(ks(own) - ks(data.flag), abs=0.02)
    challenge = run.checks["scorecard_benchmark"].challenge
    assert challenge.lead == approx(lead)
    assert "trails a scorecard of 1 feature" in challenge.sentence
    rates = [row["rate"] for row in run.rows("scorecard_benchmark.points")]
    assert rates == approx(train.groupby("flag")["default"].mean().tolist())


def test_the_rate_of_a_bin_with_two_borrowers_is_withheld():
    train = TRAIN.assign(a=TRAIN.a.mask(TRAIN.index < 2))
    run = Run(lambda X: true_pd(X.fillna(0)), DATA, "scorecard_benchmark", reference=train)
    assert "rate" in run.row("scorecard_benchmark.points", feature="a", bin="missing")[WITHHELD]


def test_a_scorecard_that_lacks_features_is_doubted(monkeypatch):
    monkeypatch.setattr("validator.analysis.challengers.MOST_FEATURES", 1)
    run = Run(booster(TRAIN), DATA, "scorecard_benchmark", reference=TRAIN)
    assert "lack features" in run.row("scorecard_benchmark.total")["doubt"]


def test_information_values_are_weighted():
    data = relabel(DATA.assign(flag=DATA.index % 2), lambda X: X.flag - 2)
    data["w"] = np.where(data.flag == 1, 5.0, 1.0)
    config = {"data": {"weight": "w"}}
    run = Run(lambda X: expit(X.flag - 2), data, "scorecard_benchmark", config=config)
    shares = pd.crosstab(data.flag, data["default"], data.w, aggfunc="sum", normalize="columns")
    good, bad = shares[0], shares[1]
    line = run.row("scorecard_benchmark.information", feature="flag")
    assert line["information_value"] == approx((good - bad) @ np.log(good / bad))
