import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from helpers import (
    FEATURES,
    Run,
    booster,
    borrowers,
    cli,
    fit,
    linear,
    logistic,
    mixed,
    relabel,
    stored,
    true_pd,
)
from pytest import approx
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import validator
from validator import InputError

DATA = borrowers(6000)
TRAIN = borrowers(6000, seed=1)
DIRECTIONS = {"a": {"direction": "increasing"}, "b": {"direction": "decreasing"}}


def finding(run, name):
    return next(one for one in run.findings.findings if one.id == name)


def ar(y, score):
    return 2 * roc_auc_score(y, score) - 1


def test_nothing_is_tried_for_a_sound_model():
    run = Run(logistic(), DATA, "calibration,monotonicity,remedies")
    assert (run.checks["remedies"].status, run.verdict) == ("not_applicable", "pass")


@pytest.mark.parametrize("present", [None, {"intercept": 0.3, "slope": 1.2}])
def test_the_written_recalibration_undoes_the_planted_error(present):
    data = DATA.assign(pd=expit((linear(DATA) - 1.0) / 0.6))
    config = {"model": {"calibration": present}, "decision": {"cutoff": 0.2}}
    run = Run(data, only="calibration,remedies", score="pd", config=config)
    assert run.verdict == "fail"
    assert finding(run, "pd-slope").cleared_by == ["recalibration"]
    row = run.row("remedies.tried")
    assert (row["cleared"], row["remedy_ar_change"]) == (len(run.raised), approx(0, abs=1e-4))
    written = yaml.safe_load(run.checks["remedies"].files["remedy-calibration.yaml"])
    assert written["model"]["calibration"] == approx({"intercept": 1.0, "slope": 0.6}, abs=0.15)
    assert Run(data, only="calibration", score="pd", config=written).verdict == "pass"


def in_a_segment():
    data = DATA.assign(sector=np.where(np.arange(len(DATA)) % 6 == 0, "building", "rest"))
    return relabel(data, lambda X: linear(X) + 0.9 * (X.sector == "building"))


def test_a_segment_needs_its_adjustment_and_a_recalibration_is_said_not_to_do():
    config = {"data": {"segments": ["sector"]}}
    run = Run(logistic(), in_a_segment(), "segments,remedies", config=config)
    off = finding(run, "segment-calibration:sector / building")
    assert off.cleared_by == ["segment adjustment"]
    assert "does not clear this" in off.tried[1]
    assert run.row("remedies.tried", remedy="recalibration")["cleared"] == 0
    assert run.row("remedies.tried", remedy="segment adjustment")["remedy_ar_change_low"] > 0


def test_no_adjustment_is_offered_by_a_protected_column():
    config = {"data": {"segments": ["sector"], "protected": ["sector"]}}
    run = Run(logistic(), in_a_segment(), "segments,remedies", config=config)
    assert list(run.checks["remedies"].trials) == ["recalibration"]
    assert "legal advice" in run.checks["remedies"].untested[0].why


@pytest.mark.parametrize("reference", [TRAIN, None])
def test_constraints_clear_reversals(reference):
    settings = {"n_estimators": 60, "max_depth": 5}
    model = booster(TRAIN, **settings)
    config = {"features": DIRECTIONS | {"c": {"direction": "none"}, "d": {"direction": "none"}}}
    config["decision"] = {"cutoff": 0.3}
    run = Run(model, DATA, "monotonicity,remedies", reference=reference, config=config)
    reversal = finding(run, "expected-direction:a")
    assert reversal.tried[0].startswith("A refit with monotone constraints on 2 features clears")
    if reference is not None:
        refit = booster(TRAIN, **settings, monotone_constraints=(1, -1, 0, 0))
        before, after = (one.predict_proba(DATA[FEATURES])[:, 1] for one in (model, refit))
        row = run.row("remedies.tried")
        y = DATA["default"]
        assert row["remedy_ar_change"] == approx(ar(y, after) - ar(y, before), abs=1e-6)
        assert row["decisions_changed"] == approx(((before > 0.3) != (after > 0.3)).mean())


def test_constraints_do_not_mend_a_level_that_has_drifted():
    later = relabel(DATA, lambda X: linear(X) + 0.8)
    model = booster(TRAIN, n_estimators=60, max_depth=5)
    only = "calibration,monotonicity,remedies"
    run = Run(model, later, only, reference=TRAIN, config={"features": DIRECTIONS})
    clears = {row["remedy"]: row["cleared_findings"] for row in run.rows("remedies.outcomes")}
    assert "default rate" not in clears["monotone constraints"]
    assert "direction" not in clears["recalibration"]
    assert finding(run, "pd-level").cleared_by == ["recalibration"]


def with_leaks(data, seed):
    noise = np.random.default_rng(seed).normal(size=len(data))
    return data.assign(recovery=5 * data["default"] + noise)


def test_a_refit_without_the_leak_gives_the_honest_ar():
    train, data = with_leaks(TRAIN, 1), with_leaks(DATA, 2)
    model = fit(LogisticRegression(), train, [*FEATURES, "recovery"])
    run = Run(model, data, "leakage,calibration,remedies", reference=train)
    honest = fit(LogisticRegression(), train).predict_proba(data[FEATURES])[:, 1]
    (row,) = run.rows("remedies.tried")
    assert row["remedy_ar"] == approx(ar(data["default"], honest), abs=1e-3)
    assert finding(run, "leaking-feature:recovery").cleared_by == ["without recovery"]
    assert run.verdict == "fail"


def with_groups(data, seed):
    rng = np.random.default_rng(seed)
    group = rng.random(len(data)) < 0.3
    data = data.assign(group=np.where(group, "x", "y"), area=rng.normal(size=len(data)) + group)
    return relabel(data, lambda X: linear(X) + 0.9 * X.area, seed)


def test_a_gap_in_approvals_closes_without_the_feature_behind_it_and_no_other():
    train, data = with_groups(TRAIN, 1), with_groups(DATA, 2)
    model = fit(LogisticRegression(), train, [*FEATURES, "area"])
    config = {"data": {"protected": ["group"]}, "decision": {"cutoff": 0.2}}
    run = Run(model, data, "fairness,remedies", reference=train, config=config)
    gap = finding(run, "approval-ratio:group / x")
    assert gap.cleared_by == ["without area, at an equal approval rate"]
    assert all("does not clear" in sentence for sentence in gap.tried[1:])
    before = model.predict_proba(data[[*FEATURES, "area"]])[:, 1] <= 0.2
    refit = fit(LogisticRegression(), train).decision_function(data[FEATURES])
    after = pd.Series(refit).rank() <= before.sum()
    row = run.row("remedies.tried", remedy=gap.cleared_by[0])
    assert row["decisions_changed"] == approx((before != after).mean(), abs=0.002)

    config["checks"] = {"remedies": {"most_refits": 0}}
    bounded = Run(model, data, "fairness,remedies", reference=train, config=config)
    assert not bounded.checks["remedies"].trials


def untidy(seed):
    data = mixed(5000, seed)
    rng = np.random.default_rng(seed)
    data["c"] = data["c"].mask(rng.random(len(data)) < 0.08, -999).astype("float32")
    data["job"] = data["job"].replace({"sales": "sales, o'seas", "other": "Other", "clerk": ""})
    data["job"] = data["job"].mask((data.job == "Other") & (data.a > 0), "OTHER")
    return data


@pytest.mark.parametrize("reference", [untidy(1), None])
def test_the_written_scorecard_validates_to_the_ar_that_the_report_gave(reference):
    def poor(X):
        return expit(-1.5 + X.a + 1e-3 * (X.b.fillna(0) + X.c.clip(-3) + X.d + (X.job == "")))

    data = untidy(2)
    data.to_parquet("data.parquet")
    only = "gam_benchmark,scorecard_benchmark,remedies"
    run = validator.validate(poor, data, reference=reference, only=only, out="run", format=[])
    simpler = next(one for one in run.findings.findings if one.id == "missed-signal")
    assert "GAM" in simpler.cleared_by
    promised = run.table("remedies", "files").file_ar[0]
    again = Run("run/remedy-scorecard.csv", "data.parquet", "discrimination")
    assert again.row("discrimination.total")["ar"] == approx(promised, abs=1e-5)
    if reference is not None:
        assert promised == approx(run.table("scorecard_benchmark").scorecard_ar[0], abs=0.005)


@pytest.mark.parametrize("drop_first", [False, True])
@pytest.mark.parametrize("dtype", [bool, int])
def test_a_scorecard_of_a_file_of_dummies_validates_on_that_file(drop_first, dtype):
    def dummies(seed):
        return pd.get_dummies(mixed(3000, seed).fillna(0), drop_first=drop_first, dtype=dtype)

    data = dummies(0)
    data.to_parquet("data.parquet")
    inputs = [name for name in data if name != "default"]
    model = fit(LogisticRegression(), dummies(1), inputs)
    model.coef_[0, inputs.index("a")] *= 0.01  # so that a scorecard does better
    only = "gam_benchmark,scorecard_benchmark,remedies"
    given = {"reference": dummies(1), "only": only, "format": []}
    run = validator.validate(model, "data.parquet", out="run", **given)
    assert "job_sales" in Path("run/remedy-scorecard.csv").read_text()
    again = Run("run/remedy-scorecard.csv", "data.parquet", "discrimination")
    promised = run.table("remedies", "files").file_ar[0]
    assert again.row("discrimination.total")["ar"] == approx(promised, abs=1e-5)


def test_a_scorecard_keeps_spellings_apart_that_differ_in_risk():
    def sample(seed):
        data = borrowers(4000, seed=seed)
        homes = ["Own", "own", "own ", "all other", "Rent"]
        data["家（x²）"] = np.random.default_rng(seed).choice(homes, len(data))
        return relabel(data, lambda X: linear(X) + 2 * (X["家（x²）"] == "own"), seed)

    def poor(X):
        return expit(-1.5 + X.a + 1e-3 * (X["家（x²）"] == "own"))

    sample(0).to_parquet("data.parquet")
    only = "gam_benchmark,scorecard_benchmark,remedies"
    given = {"reference": sample(1), "only": only, "format": []}
    run = validator.validate(poor, "data.parquet", out="run", **given)
    again = Run("run/remedy-scorecard.csv", "data.parquet", "discrimination")
    fitted = run.table("scorecard_benchmark").scorecard_ar[0]
    assert again.row("discrimination.total")["ar"] == approx(fitted, abs=1e-4)


def test_a_remedy_that_crashes_leaves_the_verdict_alone(monkeypatch):
    data = DATA.assign(pd=expit(linear(DATA) - 0.35))
    monkeypatch.setattr("validator.checks.remedies._attempts", lambda *_: 1 / 0)
    run = Run(data, only="calibration,remedies", score="pd")
    assert (run.checks["remedies"].status, run.verdict) == ("error", "warn")


def test_no_rule_may_judge_a_remedy():
    rules = {"rules": [{"id": "fixed", "metric": "remedies.cleared", "fail": {"below": 1}}]}
    with pytest.raises(InputError, match="is advice"):
        Run(logistic(), DATA, rules=rules)


def test_other_rules_judge_stored_trials_anew_and_verify_repeats_them():
    DATA.assign(pd=expit(logit(true_pd(DATA)) - 0.6)).to_parquet("data.parquet")
    options = ("--only", "calibration,remedies", "--format", "html")
    cli("data.parquet", "--score", "pd", *options, "--out", "run")
    page = Path("run/report.html").read_text()
    assert "Next: Recalibrating the level clears this, for no change in AR;" in page
    strict = {"id": "pd-level", "warn": {"above": 0.5}, "fail": None}
    Path("strict.yaml").write_text(json.dumps({"extends": "default", "rules": [strict]}))
    cli("report", "run", "--rules", "strict.yaml", "--format", "html", "--out", "again")
    level = next(one for one in stored("again")["findings"] if one["id"] == "pd-level")
    assert "does not clear this" in level["tried"][0]
    assert Path("again/remedy-calibration.yaml").exists()
    assert cli("verify", "run", "data.parquet") == 0


def test_a_trial_leaves_pds_of_zero_where_the_written_calibration_does():
    data = DATA.assign(pd=expit(linear(DATA) - 1.5).round(1))
    run = Run(data, only="calibration,remedies", score="pd")
    written = yaml.safe_load(run.checks["remedies"].files["remedy-calibration.yaml"])
    applied = Run(data, only="calibration", score="pd", config=written)
    assert applied.status("pd-slope") == "fail"
    assert not finding(run, "pd-slope").cleared_by


def test_a_fix_is_not_blamed_for_training_in_folds():
    """The model has seen six times the rows that its folds get, so they rank worse than it."""
    model = booster(TRAIN, n_estimators=60, max_depth=5)
    data = DATA[:1200]
    own = roc_auc_score(data["default"], model.predict_proba(data[FEATURES])[:, 1])
    rules = {
        "extends": "default",
        "rules": [{"id": "ranking-power", "warn": {"below": own - 1e-4}}],
    }
    only = "discrimination,monotonicity,remedies"
    run = Run(model, data, only, rules=rules, config={"features": DIRECTIONS})
    assert run.row("remedies.tried")["remedy_ar"] < 2 * own - 1
    assert "ranks borrowers poorly" not in run.row("remedies.outcomes")["new_findings"]
