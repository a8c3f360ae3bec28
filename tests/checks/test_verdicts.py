"""Planted defects that a validator would raise, beside the sound cases that resemble them."""

import numpy as np
import pandas as pd
import pytest
from helpers import FEATURES, Run, booster, borrowers, fit, linear, logistic, relabel, true_pd
from pytest import approx
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import QuantileTransformer

from validator.report.digest import issues

DATA = borrowers(6000)
TRAIN = borrowers(6000, seed=1)
A_RISES = {"features": {"a": {"direction": "increasing"}}}


def function(margin):
    return lambda X: expit(margin(X))


def scores(pds, defaults, **config):
    data = pd.DataFrame({"pd": pds, "default": np.asarray(defaults, int)})
    return Run(data, None, "calibration", score="pd", config=config)


# Calibration


def test_few_defaults_can_reject_the_level_exactly():
    pds = np.linspace(0.0002, 0.0008, 1000)  # half a default is expected
    assert scores(pds, np.arange(1000) % 200 == 199).status("pd-level") == "fail"
    assert scores(pds, np.arange(1000) == 999).status("pd-level") == "not_assessed"


def test_few_defaults_can_reject_a_grade_exactly():
    pds = np.repeat([0.0002, 0.1], 1000)
    row = np.arange(2000)
    defaults = np.where(row < 1000, row < 4, row % 10 == 0)
    run = scores(pds, defaults, decision={"grades": {"A": 0.001, "B": 1}})
    assert (run.status("pd-level"), run.status("grade-calibration:A")) == ("pass", "fail")


def test_a_high_mean_pd_is_judged_by_its_odds():
    run = scores(np.linspace(0.7, 0.8, 2000), np.arange(2000) % 20 < 17)
    assert run.row("calibration.total")["odds_ratio"] == approx((0.85 / 0.15) / 3)
    finding = run.findings.findings[0]
    assert (finding.id, finding.status, finding.limit) == (
        "pd-level",
        "fail",
        "odds ratio 0.6 to 1.65",
    )


@pytest.mark.parametrize(
    ("ranks", "finding"),
    [((0.5, 0.6), "decile-calibration:6"), ((0.75, 0.85), "cutoff-calibration")],
)
def test_pds_that_are_off_only_in_one_band(ranks, finding):
    pds = true_pd(DATA)
    off = pds.rank(pct=True).between(*ranks)
    data = relabel(DATA, lambda X: logit(pds) + 0.7 * off)
    run = scores(pds, data["default"], decision={"cutoff": float(pds.quantile(0.8))})
    assert finding in run.raised
    assert run.status("pd-level") == "pass"
    assert not scores(pds, DATA["default"], decision={"cutoff": 0.4}).raised


# Drift and sampling

RARE = borrowers(30_000, lambda X: linear(X) - 2, seed=2)


def undersampled(goods_per_default):
    bad = RARE[:20_000].query("default == 1")
    return pd.concat(
        [bad, RARE[:20_000].query("default == 0")[: int(goods_per_default * len(bad))]]
    )


@pytest.mark.parametrize("goods_per_default", [1, 2.7])
def test_an_undersampled_reference_is_named_as_the_cause_and_shows_no_drift(goods_per_default):
    train = undersampled(goods_per_default)
    run = Run(fit(LogisticRegression(), train), RARE[20_000:], "drift,calibration", reference=train)
    assert run.row("drift.score")["score_psi"] < 0.02
    assert run.status("undersampled-reference") == "note"
    assert [(issue.rule.id, issue.gravest.status) for issue in issues(run.findings)] == [
        ("uncorrected-sampling", "fail"),
        ("undersampled-reference", "note"),
    ]


def test_class_weights_are_named_as_the_cause():
    model = fit(LogisticRegression(class_weight="balanced"), RARE[:20_000])
    run = Run(model, RARE[20_000:], "calibration")
    assert [issue.rule.id for issue in issues(run.findings)] == ["class-weights"]


def test_a_tighter_policy_is_drift_that_fails_only_if_no_outcomes_bear_the_scores_out():
    booked = DATA[true_pd(DATA) < 0.2]
    run = Run(logistic(), booked, "drift", reference=TRAIN)
    assert not run.row("drift.sampling")["undersampled"]
    assert run.status("score-drift") == "warn"
    for data in (booked.drop(columns="default"), relabel(booked, lambda X: linear(X) + 0.8)):
        assert Run(logistic(), data, "drift", reference=TRAIN).status("score-drift") == "fail"


@pytest.mark.parametrize(
    ("pack", "status"), [("default", "note"), ("interpretability", "warn"), ("ecb-irb", "warn")]
)
def test_a_tie_with_the_gam_warns_only_where_complexity_must_be_justified(pack, status):
    run = Run(booster(TRAIN), DATA, "gam_benchmark", reference=TRAIN, rules=pack)
    assert run.status("gam-comparison") == status


# Directions


@pytest.mark.parametrize("factor", [2, 1.3])
def test_a_flag_that_moves_the_odds_the_wrong_way_fails(factor):
    data = DATA.assign(a=(DATA.a > 1.5).astype(int))
    run = Run(
        function(lambda X: X.b - 3 - np.log(factor) * X.a), data, "monotonicity", config=A_RISES
    )
    row = run.row("monotonicity.features", feature="a")
    assert (row["reversal_size"], row["opposed_trend"]) == approx(
        (np.log(factor), np.log(factor)), abs=0.01
    )
    assert (run.verdict, issues(run.findings)[0].worst.id) == ("fail", "expected-direction:a")


@pytest.mark.parametrize(("outliers", "status"), [(1, "note"), (30, "warn")])
def test_a_reversal_in_a_tail_is_judged_by_the_rows_that_reach_it(outliers, status):
    data = DATA.assign(a=DATA.a.mask(DATA.index < outliers, 500))
    model = function(lambda X: np.where(X.a > 100, -1, X.a) - 2)
    run = Run(model, data, "monotonicity", config=A_RISES)
    assert (run.status("expected-direction:a"), run.status("tail-reversal:a")) == ("pass", status)
    row = run.row("monotonicity.features", feature="a")
    assert (row["tail_rows"], row["tail_side"]) == (outliers, "highest")
    assert row["tail_reversal"] == approx(data.a.quantile(0.99) + 1, abs=0.02)


def test_the_size_of_a_reversal_is_quoted_among_those_who_meet_it():
    data = DATA[:1000]
    run = Run(lambda X: 0.3 - 0.05 * (X.b > 0) * (X.a > 0), data, "monotonicity", config=A_RISES)
    message = next(f.message for f in run.findings.findings if f.id == "expected-direction:a")
    assert (
        f"{(data.b > 0).mean():.1%} of borrowers meet a reversal, of 5.0 pp on average" in message
    )


def test_a_sign_that_the_outcomes_contradict_warns():
    run = Run(function(lambda X: linear(X.assign(c=-X.c))), DATA, "monotonicity")
    assert run.raised == {"wrong-sign:c"}
    assert run.checks["monotonicity"].summary.endswith("against the trend in c.")


def test_a_sign_that_holds_with_other_inputs_equal_is_only_noted():
    def truth(X):
        return -1.5 + 1.5 * X.a - 0.6 * X.c

    data = relabel(DATA.assign(c=0.8 * DATA.a + 0.6 * DATA.c), truth)
    assert Run(function(truth), data, "monotonicity").status("wrong-sign:c") == "note"


# Codes and collinearity

COUNTS = DATA.assign(
    **{name: np.random.default_rng(n).poisson(0.4, 6000) for n, name in enumerate("cd")}
)
CODED = COUNTS.assign(
    **COUNTS[["c", "d"]].mask(COUNTS.a.rank() <= 17, 98).mask(COUNTS.a.rank() == 18, 96)
)


def test_isolated_codes_are_raised_and_count_in_the_vif():
    run = Run(logistic(), CODED, "data_quality")
    row = run.row("data_quality.features", feature="c")
    assert (row["suspected_codes"], run.status("suspected-code:c")) == ("96 or 98", "warn")
    assert row["vif"] == approx(np.linalg.inv(CODED[FEATURES].corr())[2, 2])


def test_the_vif_is_of_the_values_after_the_models_own_preprocessing():
    model = fit(make_pipeline(QuantileTransformer(), LogisticRegression()), CODED)
    seen = np.corrcoef(model[0].transform(CODED[FEATURES]).T)
    row = Run(model, CODED, "data_quality").row("data_quality.features", feature="c")
    assert row["vif"] == approx(np.linalg.inv(seen)[2, 2])


def test_a_common_code_that_trees_set_apart_is_only_noted():
    data = DATA.assign(d=np.exp(DATA.d).mask(DATA.index % 10 == 0, -9))
    assert Run(booster(data), data, "data_quality").status("suspected-code:d") == "note"


@pytest.mark.parametrize("values", [np.arange(6000) % 100, np.minimum(np.arange(6000) % 130, 99)])
def test_a_value_that_the_others_lead_up_to_is_no_code(values):
    run = Run(logistic(), DATA.assign(d=values), "data_quality")
    assert run.row("data_quality.features", feature="d")["suspected_codes"] is None


# Robustness


@pytest.mark.parametrize(("filled_with", "status"), [(-2, "warn"), (0, "pass"), (2, "pass")])
def test_a_model_that_turns_lenient_without_an_input(filled_with, status):
    run = Run(lambda X: true_pd(X.fillna(filled_with)), DATA[:1000], "robustness")
    assert run.status("lenient-when-withheld:a") == status
    after = true_pd(DATA[:1000].assign(a=filled_with)).mean()
    assert run.row("robustness.withheld", feature="a")["mean_withheld"] == approx(after)


@pytest.mark.parametrize("is_real", [False, True])
def test_a_cliff_is_raised_unless_the_outcomes_have_it_too(is_real):
    def stepped(X):
        return linear(X) + 1.0 * (X.c > 0.3)

    data = relabel(DATA, stepped if is_real else linear)
    run = Run(function(stepped), data, "robustness")
    row = run.row("robustness.cliffs", feature="c")
    assert row["observed_step"] == approx(float(is_real), abs=0.3)
    assert ("unsupported-cliff:c" in run.raised) != is_real


def test_a_book_without_its_riskiest_is_not_called_overfitted():
    run = Run(logistic(), DATA[true_pd(DATA) < 0.25], "overfit", reference=TRAIN)
    assert run.row("overfit.gap")["ar_gap_low"] > 0.1
    assert run.status("overfitting") == "pass"


def test_points_get_a_verdict_on_their_ranking_that_says_so():
    data = DATA.assign(points=(600 - 30 * linear(DATA)).round())
    run = Run(data, None, score="points", config={"data": {"score_kind": "higher_is_safer"}})
    assert run.verdict == "pass"
    assert "the verdict is on their ranking" in " ".join(run.results.run.cautions)


@pytest.mark.parametrize(("knows_it", "status"), [(False, "warn"), (True, "pass")])
def test_a_declared_code_is_raised_if_the_model_reads_it_as_an_amount(knows_it, status):
    data = DATA.assign(c=np.exp(DATA.c).mask(DATA.index % 5 == 0, -7))
    model = function(lambda X: X.a + 0.1 * (X.c.clip(lower=0) if knows_it else X.c))
    run = Run(model, data, "data_quality", config={"data": {"special_values": [-7]}})
    assert run.status("suspected-code:c") == status


def test_class_weights_too_slight_to_explain_the_gap_are_not_blamed():
    model = fit(LogisticRegression(class_weight={0: 1, 1: 1.05}), TRAIN)
    run = Run(model, relabel(DATA, lambda X: linear(X) - 0.9), "calibration")
    assert [issue.rule.id for issue in issues(run.findings)] == ["pd-level"]


def test_a_rare_flag_is_no_outlier():
    data = DATA.assign(a=(DATA.index < 30).astype(int))
    assert (
        Run(function(lambda X: X.b - X.a), data, "monotonicity", config=A_RISES).verdict == "fail"
    )


def test_a_segment_whose_pds_are_right_is_not_blamed_for_the_portfolios_error():
    middle = linear(DATA).between(-1.5, -0.5)
    data = DATA.assign(pd=expit(linear(DATA) + np.where(middle, 0, 0.7)))
    data["band"] = np.where(middle, "middle", "ends")
    run = Run(data, None, "segments", score="pd", config={"data": {"segments": ["band"]}})
    assert run.row("segments.declared", segment="middle")["segment_odds"] > 1.3
    assert "segment-calibration:band / middle" not in run.raised
