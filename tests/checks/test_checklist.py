import numpy as np
import pandas as pd
import pytest
from helpers import FEATURES, Run, booster, borrowers, fit, logistic, shared, true_pd
from pytest import approx
from sklearn.linear_model import GammaRegressor, LogisticRegression
from xgboost import XGBRegressor

from validator.inputs import reading

DATA = borrowers(6000)
TRAIN = borrowers(6000, seed=1)


DIRECTIONS = {"features": {"a": {"direction": "increasing"}, "b": {"direction": "decreasing"}}}


def amounts(mean):
    return DATA[FEATURES].assign(y=np.random.default_rng(0).gamma(20, mean(DATA) / 20))


def test_a_sound_model_raises_nothing():
    run = Run(fit(LogisticRegression(), TRAIN), DATA, reference=TRAIN)
    assert (run.verdict, run.raised) == ("pass", set())


@pytest.mark.parametrize(
    ("check", "setting"),
    [
        ("drift", "--reference"),
        ("overfit", "--reference"),
        ("fairness", "data.protected"),
        ("parity", "--score"),
        ("missing_values", "data.special_values"),
    ],
)
def test_a_check_without_its_input_names_the_setting(check, setting):
    run = Run(logistic(), DATA[:300], check)
    assert run.verdict == "incomplete"
    assert setting in run.checks[check].reason


def test_outcome_and_drift_checks_use_every_row_of_large_data(monkeypatch):
    data = borrowers(30_000, seed=3)
    train = borrowers(30_000, seed=4)
    data.to_parquet("data.parquet")
    whole = Run(logistic(), data, "discrimination", reference=train)
    monkeypatch.setattr(reading, "KEPT_ROWS", 0)
    monkeypatch.setattr("validator.data.tables.files.BATCH_CELLS", 28_000)
    batched = Run(
        logistic(), "data.parquet", "discrimination,drift,data_quality", reference=train[:20_000]
    )
    assert batched.rows("discrimination.total") == whole.rows("discrimination.total")
    assert "sample of 20,000 of 30,000" in batched.checks["data_quality"].notes[0]
    bounds = np.sort(train.a[:20_000])[1999:18000:2000]
    shares = np.bincount(np.searchsorted(bounds, data.a)) / len(data)
    assert batched.row("drift.features", feature="a")["psi"] == approx(
        (shares - 0.1) @ np.log(shares / 0.1)
    )


def test_the_mortgage_panel():
    panel = (
        pd.read_parquet(shared("data/mortgage_panel.parquet"))
        .rename(columns={"default_time": "default"})
        .query("20 <= time < 40")
    )
    train, later = panel[panel.time < 30], panel[panel.time >= 30]
    honest = ["LTV_time", "FICO_orig_time", "interest_rate_time"]
    leaks = ["status_time", "payoff_time", "lgd_time", "recovery_res", "res_time"]
    config = {"data": {"id": "id", "date": "time", "split": {"date": 30}}}
    model = booster(train, honest)
    finding = Run(model, panel, "calibration", config=config).findings.findings[0]
    assert finding.status == "fail"
    assert finding.message.startswith(
        f"The model expected {model.predict_proba(later[honest])[:, 1].sum():.0f} "
        f"defaults; {later['default'].sum()} occurred."
    )
    leaking = Run(booster(train, honest + leaks), panel, "leakage", config=config)
    assert {name.partition(":")[2] for name in leaking.raised} - {""} == set(leaks)
    assert leaking.verdict == "fail"


@pytest.mark.parametrize("model", [logistic(), true_pd])
def test_a_logistic_model_has_no_interaction_no_gap_and_no_reversal(model):
    run = Run(model, DATA, "interactions,pdp_ale,monotonicity", config=DIRECTIONS)
    assert run.row("interactions.total")["h2_total"] == approx(0, abs=1e-10)
    assert max(row["divergence"] for row in run.rows("pdp_ale.features")) == approx(0, abs=1e-8)
    assert max(row["mean_reversal"] for row in run.rows("monotonicity.features")) == 0
    assert run.verdict == "pass"


def test_the_seed_fixes_the_numbers_and_one_check_moves_no_other():
    model = booster(TRAIN)

    def importances(only, seed):
        return Run(model, DATA, only, seed=seed).rows("importance.features")

    alone = importances("importance", seed=1)
    assert alone == importances("lime,shap_stability,importance", seed=1)
    assert alone != importances("importance", seed=2)


@pytest.mark.parametrize(
    ("model", "scale"),
    [
        (GammaRegressor(alpha=0), "log"),
        (XGBRegressor(objective="reg:gamma", max_depth=1), "log"),
        (XGBRegressor(objective="reg:logistic", max_depth=1), "log-odds"),
    ],
)
def test_a_regression_is_read_on_the_scale_on_which_it_adds_up(model, scale):
    data = amounts(lambda X: np.exp(0.6 * X.a + 0.5 * X.b))
    data["y"] /= data.y.max()
    model.fit(data[FEATURES], data.y)
    config = {"features": {"a": {"direction": "decreasing"}}}
    run = Run(model, data, "interactions,monotonicity", target="y", config=config)
    assert "additive" in run.checks["interactions"].summary
    assert f"Scale: {scale}." in run.checks["interactions"].notes[0]
    low = model.predict(data[FEATURES].assign(a=data.a.min()))
    high = model.predict(data[FEATURES].assign(a=data.a.max()))
    assert run.row("monotonicity.features", feature="a")["mean_reversal"] == approx(
        (high - low).mean(), rel=0.01
    )
