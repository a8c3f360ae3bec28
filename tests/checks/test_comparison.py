import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import FEATURES, Run, booster, borrowers, cli, fit, linear, logistic, stored, true_pd
from pytest import approx
from scipy.special import expit, logit
from scipy.stats import ks_2samp
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, r2_score, roc_auc_score

from validator import InputError

DATA = borrowers(4000)
NOISE = np.random.default_rng(5).normal(size=len(DATA))
SCORED = DATA.assign(good=true_pd(DATA), poor=expit(linear(DATA) + 0.7 * NOISE))
CUT = {"decision": {"cutoff": 0.3}}


def compared(data=SCORED, own="good", other="poor", **config):
    return Run(data, only="comparison", score=own, against=other, config=CUT | config)


def differences(data):
    y = data["default"]
    approved = data.good <= 0.3
    theirs = data.poor.rank(method="first") <= approved.sum()
    ks = [ks_2samp(data[n][y == 1], data[n][y == 0], method="asymp")[0] for n in ("good", "poor")]
    return {
        "auc_difference": roc_auc_score(y, data.good) - roc_auc_score(y, data.poor),
        "ks_difference": ks[0] - ks[1],
        "brier_difference": brier_score_loss(y, data.good) - brier_score_loss(y, data.poor),
        "approved_rate_change": y[approved].mean() - y[theirs].mean(),
    }


def test_paired_intervals_agree_with_a_bootstrap():
    run = compared()
    found = run.row("comparison.total") | run.row("comparison.decisions")
    draws = pd.DataFrame(
        differences(SCORED.sample(frac=1, replace=True, random_state=seed, ignore_index=True))
        for seed in range(300)
    )
    for name, value in differences(SCORED).items():
        assert found[name] == approx(value)
        width = found[f"{name}_high"] - found[f"{name}_low"]
        # KS moves its threshold in every resample, which smooths it a little.
        assert width == approx(3.92 * draws[name].std(), rel=0.25 if "ks" in name else 0.12), name


def test_a_borrower_with_several_rows_counts_once():
    single = SCORED.assign(id=range(len(SCORED)))
    once = compared(single)
    thrice = Run(
        pd.concat([single] * 3),
        only="comparison",
        score="good",
        against="poor",
        config={"data": {"id": "id"}},
    )
    for name in ("auc_difference_low", "brier_difference_high"):
        assert thrice.row("comparison.total")[name] == approx(
            once.row("comparison.total")[name], rel=0.01
        )


def test_a_worse_candidate_fails_and_a_better_or_an_equal_one_passes():
    assert compared(own="poor", other="good").status("worse-than-other") == "fail"
    assert compared().verdict == "pass"
    same = compared(SCORED.assign(poor=SCORED.good))
    assert (same.verdict, same.row("comparison.decisions")["swapped_share"]) == ("pass", 0)


def test_swap_sets_grades_and_expected_loss():
    data = SCORED.assign(ead=np.arange(len(SCORED)) % 7 + 1)
    decision = {"cutoff": 0.3, "grades": {"A": 0.1, "B": 0.4, "C": 1}}
    config = {"data": {"exposure": "ead", "lgd": 0.4}, "decision": decision}
    run = Run(data, only="comparison", score="good", against="poor", config=config)
    own = data.good <= 0.3
    theirs = data.poor.rank() <= own.sum()
    sets = [own & theirs, own & ~theirs, ~own & theirs, ~own & ~theirs]
    for row, inside in zip(run.rows("comparison.swaps"), sets, strict=True):
        assert (row["rows"], row["default_rate"]) == approx(
            (inside.sum(), data["default"][inside].mean())
        )
    assert run.row("comparison.decisions")["swapped_share"] == approx((own != theirs).mean())
    change = run.row("comparison.losses")["expected_loss_change"]
    assert change == approx(0.4 * data.ead @ (data.good - data.poor))
    cell = run.row("comparison.grades", old_grade="A", new_grade="B")
    assert cell["rows"] == ((data.poor <= 0.1) & data.good.between(0.1, 0.4)).sum()


def test_a_segment_in_which_the_other_is_better():
    north = np.arange(len(DATA)) % 4 == 0
    data = SCORED.assign(
        region=np.where(north, "north", "south"),
        own=np.where(north, expit(linear(DATA) + 1.5 * NOISE), SCORED.good),
        month=np.where(DATA.index < 2000, "2025-01-31", "2025-02-28"),
    )
    config = {"data": {"segments": ["region"], "date": "month"}}
    run = Run(data, only="comparison", score="own", against="poor", config=config)
    assert run.status("worse-in-a-segment:region / north") == "warn"
    assert run.status("worse-in-a-segment:region / south") == "pass"
    first = data[:2000]
    expected = [roc_auc_score(first["default"], first[name]) for name in ("own", "poor")]
    assert run.rows("comparison.periods")[0]["period_auc_difference"] == approx(
        expected[0] - expected[1]
    )


@pytest.mark.parametrize(
    ("column", "against"),
    [
        (600 - 30 * logit(SCORED.poor), {}),
        (100 * SCORED.poor, {"score_kind": "percent"}),
        (
            600 - 20 * (logit(SCORED.poor) + np.log(50)) / np.log(2),
            {"points": {"at": 600, "odds": 50, "double": 20}},
        ),
    ],
)
def test_the_others_scores_in_any_form(column, against):
    total = compared(SCORED.assign(poor=column), against=against).row("comparison.total")
    expected = differences(SCORED)
    assert total["auc_difference"] == approx(expected["auc_difference"])
    assert total["brier_difference"] == (approx(expected["brier_difference"]) if against else None)


def test_rows_that_the_other_does_not_score_are_left_out_and_many_keep_it_from_passing():
    run = compared(SCORED.assign(poor=SCORED.poor.mask(SCORED.index >= 2000)))
    assert run.row("comparison.total")["auc_difference"] == approx(
        differences(SCORED[:2000])["auc_difference"]
    )
    assert run.status("worse-than-other") == "not_assessed"


def test_two_models_with_other_features():
    train = borrowers(seed=100)
    old = fit(LogisticRegression(), train, ["b", "a"])
    config = CUT | {"features": {"c": {"label": "Cover"}}, "model": {"calibration": {"slope": 1.0}}}
    run = Run(logistic(), DATA, "comparison", against=old, config=config)
    assert run.row("comparison.total")["other_auc"] == approx(
        roc_auc_score(DATA["default"], old.predict_proba(DATA[["b", "a"]])[:, 1])
    )
    assert run.rows("comparison.drivers")[0]["feature"] == "c"
    slopes = logistic().coef_[0, 0] - old.coef_[0, 1]
    distance = run.row("comparison.drivers", feature="a")["curve_distance"]
    assert distance == approx(abs(slopes) * DATA.a.std(), rel=0.1)

    own = (DATA[FEATURES] - DATA[FEATURES].mean()) * logistic().coef_[0]
    theirs = (DATA[["b", "a"]] - DATA[["b", "a"]].mean()) * old.coef_[0]
    declined = logistic().predict_proba(DATA[FEATURES])[:, 1] > 0.3
    both = declined & (theirs.sum(axis=1).rank(ascending=False) <= declined.sum())
    expected = (own.idxmax(axis=1) != theirs.idxmax(axis=1))[both].mean()
    assert run.row("comparison.reasons")["first_reason_change"] == approx(expected, abs=0.02)


def test_a_champion_that_was_trained_on_these_rows_cannot_fail_the_candidate():
    champion = booster(DATA, n_estimators=80, max_depth=6)
    run = Run(logistic(), DATA, "comparison", against=champion)
    assert run.status("worse-than-other") == "warn"
    assert "trained on these rows" in run.checks["comparison"].summary


def test_two_regressions():
    data = DATA[FEATURES].assign(loss=DATA.a + NOISE, good=DATA.a, poor=0.3 * DATA.a)
    config = {"model": {"task": "regression"}}
    run = Run(data, only="comparison", score="poor", against="good", target="loss", config=config)
    expected = r2_score(data.loss, data.poor) - r2_score(data.loss, data.good)
    assert run.row("comparison.total")["r2_difference"] == approx(expected)
    assert run.verdict == "fail"


def test_mistakes_name_the_other_model():
    with pytest.raises(InputError, match="'old.pkl' is neither a file nor a column"):
        compared(other="old.pkl")
    with pytest.raises(InputError, match=r"(?s)other model.*lacks.*against\.prepare"):
        Run(SCORED.drop(columns="a"), score="good", against=logistic())


def test_the_command_records_the_other_file_and_verify_asks_for_it(files, capsys):
    Path("old.pkl").write_bytes(pickle.dumps(fit(LogisticRegression(), DATA, ["a"])))
    options = ("--only", "discrimination", "--format", "html", "--out", "run")
    assert cli(*files, "--against", "old.pkl", *options) == 0
    assert stored("run", "results")["run"]["inputs"]["other model"]["name"] == "old.pkl"
    page_one = Path("run/report.html").read_text().partition("Findings</h")[0]
    assert "The model leads “old.pkl”" in page_one
    assert cli("verify", "run", *files) == 2
    assert "give --against" in capsys.readouterr().err
    assert cli("verify", "run", *files, "--against", "old.pkl") == 0
    assert cli("verify", "run", *files, "--against", "model.pkl") == 1


def test_a_baseline_of_another_model_on_the_same_rows_gives_no_unpaired_verdict():
    def run(scores, **options):
        data = pd.DataFrame({"pd": scores, "default": DATA["default"]})
        return Run(data, only="discrimination", score="pd", **options)

    later = run(expit(linear(DATA) + 2 * NOISE), baseline=run(SCORED.good))
    assert later.status("ranking-decline") == "not_assessed"
    assert "--against" in later.findings.changes.new_model
    assert "Beyond sampling error" not in later.findings.changes.tables[0].rows[0]


def test_where_the_other_chose_who_was_booked_swaps_are_of_all_rows_and_nothing_passes():
    booked = SCORED.assign(default=SCORED["default"].where(SCORED.poor <= 0.3))
    run = compared(booked)
    whole = compared().row("comparison.decisions")
    for name in ("approval_rate", "swapped_share"):
        assert run.row("comparison.decisions")[name] == approx(whole[name])
    assert run.status("worse-than-other") == "not_assessed"
    young = SCORED.assign(default=SCORED["default"].where(SCORED.index < 3000))
    assert compared(young).status("worse-than-other") == "pass"


@pytest.mark.parametrize(
    ("rows", "is_paired"), [(DATA[5:], True), (borrowers(4000, seed=9), False)]
)
def test_nearly_the_same_rows_count_as_the_same(rows, is_paired):
    first = Run(logistic(), DATA, "discrimination")
    later = Run(booster(borrowers(seed=100)), rows, "discrimination", baseline=first)
    assert ("--against" in later.findings.changes.new_model) == is_paired
