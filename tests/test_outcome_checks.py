"""Checks against outcomes and between samples: known answers, and a defective model for each."""

import numpy as np
import pandas as pd
import pytest
from helpers import (
    FEATURES,
    Run,
    booster,
    borrowers,
    fit,
    linear,
    logistic,
    relabel,
    shared,
    true_pd,
)
from pytest import approx
from scipy import stats
from scipy.special import expit
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import brier_score_loss, r2_score, roc_auc_score

from validator.inputs import reading

DATA, TRAIN = borrowers(6000), borrowers(6000, seed=1)


def test_a_sound_model_raises_nothing():
    run = Run(fit(LogisticRegression(), TRAIN), DATA, reference=TRAIN)
    assert (run.verdict, run.raised) == ("pass", set())


def test_a_model_of_noise_fails_and_too_few_defaults_are_no_pass():
    assert Run(lambda X: expit(X.d - 1), DATA, "discrimination").status("ranking-power") == "fail"
    few = Run(logistic(), DATA[:15], "discrimination,calibration")
    assert few.verdict == "incomplete" and not few.findings.count("pass")


@pytest.mark.parametrize(("shift", "word"), [(-1.2, "optimistic"), (1.5, "cautious")])
def test_pds_that_are_off_in_either_direction_fail(shift, word):
    run, pds = (
        Run(lambda X: expit(linear(X) + shift), DATA, "calibration"),
        expit(linear(DATA) + shift),
    )
    assert run.status("pd-level") == "fail"
    assert run.findings.findings[0].message == (
        f"The model expected {pds.sum():,.0f} defaults; {DATA['default'].sum():,} occurred. Every grade is too {word}."
    )
    tests = run.row("calibration.tests")
    assert tests["brier"] == approx(brier_score_loss(DATA["default"], pds)) and tests[
        "intercept"
    ] == approx(-shift, abs=0.15)


def test_a_wrong_slope_and_class_weights_are_named():
    assert "pd-slope" in Run(lambda X: expit(1.7 * linear(X)), DATA, "calibration").raised
    assert (
        "scale_pos_weight=5"
        in Run(booster(TRAIN, scale_pos_weight=5), DATA, "calibration")
        .checks["calibration"]
        .summary
    )


def test_weights_undo_a_sample_that_favours_defaults():
    thinned = DATA[(DATA["default"] == 1) | (DATA.index % 4 == 0)].assign(
        w=lambda X: np.where(X["default"] == 1, 1, 4)
    )
    assert Run(true_pd, thinned, "calibration").verdict == "fail"
    run = Run(true_pd, thinned, "calibration,discrimination", config={"data": {"weight": "w"}})
    assert run.verdict == "pass" and run.row("calibration.total")["mean_pd"] == approx(
        np.average(true_pd(thinned), weights=thinned.w)
    )
    assert run.row("discrimination.total")["auc"] == approx(
        roc_auc_score(thinned["default"], true_pd(thinned), sample_weight=thinned.w)
    )


def test_repeated_rows_of_a_borrower_do_not_narrow_the_interval():
    once = DATA[:1000].assign(firm=range(1000))
    first, second = (
        Run(true_pd, data, "discrimination", config={"data": {"id": "firm"}}).row(
            "discrimination.total"
        )
        for data in (once, pd.concat([once] * 4))
    )
    assert second["auc_low"] == approx(first["auc_low"], abs=1e-4)


def test_overfitting_and_the_initial_auc():
    model = booster(TRAIN[:2000], n_estimators=150, max_depth=6)
    run = Run(
        model, DATA, "overfit", reference=TRAIN[:2000], config={"model": {"initial_auc": 0.9}}
    )
    ar = [
        2 * roc_auc_score(part["default"], model.predict_proba(part[FEATURES])[:, 1]) - 1
        for part in (TRAIN[:2000], DATA)
    ]
    assert run.raised == {"overfitting", "initial-auc"} and run.row("overfit.gap")[
        "ar_gap"
    ] == approx(ar[0] - ar[1])


def test_leaks():
    data = DATA.assign(
        c=DATA.c + 5 * DATA["default"],
        b=DATA.b.where(DATA["default"] * DATA.index % 2 == 1),
        d=DATA.index + 1000.0,
    )
    run = Run(booster(data), data[3000:], "leakage", reference=data[:4000])
    assert run.raised == {
        "leaking-feature:c",
        "settled-outcome:b",
        "identifier-input:d",
        "in-sample-rows",
    }
    assert (
        run.row("leakage.samples")["row_overlap"] == approx(1 / 3)
        and run.results.run.sample_status == "in_sample"
    )


def test_coarse_features_that_match_by_chance_are_not_overlap():
    assert (
        Run(logistic(), DATA.round(), "leakage", reference=TRAIN.round()).results.run.sample_status
        != "in_sample"
    )


def test_data_quality():
    data = DATA.assign(a=DATA.a + 4, b=DATA.b.mask(DATA.index % 4 == 0), d=1.0)
    run = Run(booster(TRAIN), data, "data_quality", reference=TRAIN)
    assert run.raised == {"outside-range:a", "more-missing:b", "constant-input:d"}
    twins = Run(logistic(), DATA.assign(d=0.9 * DATA.a + np.sqrt(0.19) * DATA.d), "data_quality")
    assert twins.row("data_quality.features", feature="d")["vif"] == approx(1 / 0.19, rel=0.1)


def test_drift_names_the_feature_behind_the_change():
    data = DATA.assign(a=DATA.a + 1, month=DATA.index % 3)
    run = Run(logistic(), data, "drift", reference=TRAIN, config={"data": {"date": "month"}})
    cuts = stats.norm.ppf(np.linspace(0, 1, 11))
    shifted = np.diff(stats.norm.cdf(cuts - 1))
    assert run.row("drift.features", feature="a")["psi"] == approx(
        (shifted - 0.1) @ np.log(shifted / 0.1), rel=0.1
    )
    score = run.row("drift.score")
    assert run.row("drift.features", feature="a")["score_contribution"] == approx(
        score["mean_now"] - score["mean_before"], abs=0.01
    )
    assert (
        run.raised == {"score-drift", "feature-drift:a"}
        and run.verdict == "fail"
        and len(run.rows("drift.periods")) == 3
    )


def test_a_model_that_memorises_its_training_rows_does_not_fail_for_drift():
    run = Run(
        booster(TRAIN[:1000], n_estimators=200, max_depth=8), DATA, "drift", reference=TRAIN[:1000]
    )
    assert run.row("drift.score")["score_psi"] > 0.25 and run.verdict == "warn"


def test_rating_scale():
    grades = {"decision": {"grades": {"A": 0.15, "B": 0.25, "C": 1}}}
    inverted = Run(
        lambda X: np.select([X.a > 1, X.a > 0.5], [0.2, 0.3], 0.1),
        DATA,
        "rating_scale",
        config=grades,
    )
    assert inverted.raised == {"grade-order:C", "grade-concentration"}
    panel = pd.DataFrame(
        {
            "firm": [1, 2, 3, 4] * 2,
            "year": [2] * 4 + [1] * 4,
            "pd": [0.1, 0.2, 0.3, 0.3, 0.1, 0.1, 0.1, 0.3],
        }
    )
    run = Run(
        panel,
        None,
        "rating_scale",
        score="pd",
        config=grades | {"data": {"id": "firm", "date": "year"}},
    )
    assert run.row("rating_scale.migration") == {
        "moves": 4,
        "stable_share": 0.5,
        "upgraded": 0,
        "downgraded": 0.5,
        "jump_share": 0.25,
    }
    assert run.row("rating_scale.total")["herfindahl"] == approx(
        1 + np.log(0.5**2 + 0.125**2 + 0.375**2) / np.log(3)
    )


def test_weak_segments_declared_and_found():
    data = relabel(
        DATA.assign(region=np.where(DATA.d > 0.7, "north", "south")),
        lambda X: np.where(X.d > 0.7, -1, linear(X)),
    )
    raised = Run(logistic(), data, "segments", config={"data": {"segments": ["region"]}}).raised
    assert "segment-ranking:region / north" in raised and any(
        name.startswith("hidden-segment-ranking:d high") for name in raised
    )


def test_fairness():
    group = np.where(DATA.a + 0.5 * np.random.default_rng(5).normal(size=len(DATA)) > 0.3, "f", "m")
    run = Run(
        true_pd,
        DATA.assign(sex=group),
        "fairness",
        config={"data": {"protected": ["sex", "c"]}, "decision": {"cutoff": 0.3}},
    )
    approved = (true_pd(DATA) <= 0.3).groupby(group).mean()
    assert run.row("fairness.groups", group="f")["approval_ratio"] == approx(
        approved.f / approved.m
    )
    assert {
        "approval-ratio:sex / f",
        "protected-proxy:sex / a",
        "protected-input:c",
    } <= run.raised and "protected-input:sex" not in run.raised


def test_parity_allows_rounding_and_nothing_more():
    theirs = true_pd(DATA).round(4)
    assert Run(true_pd, DATA.assign(s=theirs), "parity", score="s").verdict == "pass"
    run = Run(true_pd, DATA.assign(s=theirs + 0.001 * (DATA.index == 9)), "parity", score="s")
    assert run.verdict == "fail" and run.row("parity.total")["mismatch_share"] == 1 / len(DATA)


def test_regression_fit():
    data = DATA[FEATURES].assign(lgd=0.5 + 0.1 * DATA.a + 0.1 * TRAIN.b)
    model = LinearRegression().fit(data[FEATURES], data.lgd - 0.2)
    run, predicted = Run(model, data, "regression_fit,calibration"), model.predict(data[FEATURES])
    total = run.row("regression_fit.total")
    assert [total[key] for key in ("bias", "r2", "spearman")] == approx(
        [-0.2, r2_score(data.lgd, predicted), stats.spearmanr(data.lgd, predicted).statistic]
    )
    assert run.status("amount-bias") == "fail" and not run.findings.incomplete_because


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
    assert run.verdict == "incomplete" and setting in run.checks[check].reason


def test_outcome_and_drift_checks_use_every_row_of_large_data(monkeypatch):
    data, train = (borrowers(30_000, seed=seed) for seed in (3, 4))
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
    honest, leaks = (
        ["LTV_time", "FICO_orig_time", "interest_rate_time"],
        ["status_time", "payoff_time", "lgd_time", "recovery_res", "res_time"],
    )
    config = {"data": {"id": "id", "date": "time", "split": {"date": 30}}}
    model = booster(train, honest)
    finding = Run(model, panel, "calibration", config=config).findings.findings[0]
    assert finding.status == "fail"
    assert finding.message.startswith(
        f"The model expected {model.predict_proba(later[honest])[:, 1].sum():.0f} "
        f"defaults; {later['default'].sum()} occurred."
    )
    assert {
        name.partition(":")[2]
        for name in Run(booster(train, honest + leaks), panel, "leakage", config=config).raised
    } == set(leaks)
