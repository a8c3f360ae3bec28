"""Checks of how the model works: known answers, and a defective model for each."""

import numpy as np
import pytest
from helpers import (
    FEATURES,
    Run,
    booster,
    borrowers,
    context,
    fit,
    linear,
    logistic,
    mixed,
    relabel,
    true_pd,
)
from pytest import approx
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import GammaRegressor, LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from threadpoolctl import threadpool_info
from xgboost import XGBRegressor

DATA, TRAIN = borrowers(), borrowers(6000, seed=1)
DIRECTIONS = {"features": {"a": {"direction": "increasing"}, "b": {"direction": "decreasing"}}}


def function(margin):
    return lambda X: expit(margin(X))


@pytest.mark.parametrize("model", [logistic(), true_pd])
def test_a_logistic_model_has_no_interaction_no_gap_and_no_reversal(model):
    run = Run(model, DATA, "interactions,pdp_ale,monotonicity", config=DIRECTIONS)
    assert run.row("interactions.total")["h2_total"] == approx(0, abs=1e-10)
    assert max(row["divergence"] for row in run.rows("pdp_ale.features")) == approx(0, abs=1e-8)
    assert max(row["mean_reversal"] for row in run.rows("monotonicity.features")) == 0
    assert run.verdict == "pass"


@pytest.mark.parametrize("event", [1, 0])
def test_a_constrained_booster_is_proved_monotone(event):
    run = Run(
        booster(TRAIN, monotone_constraints=(1, -1, 0, 0), max_depth=5),
        DATA.rename(columns={"default": "y"}),
        "monotonicity",
        event=event,
    )
    row = run.row("monotonicity.features", feature="a")
    assert (row["source"], row["finding"], row["violation_share"]) == (
        "constraint",
        "proved for all inputs",
        0,
    )
    assert row["direction"] == ("increasing" if event else "decreasing")


def test_a_planted_reversal_has_its_planted_size():
    model = function(lambda X: -1 + 0 * X.a + 0.1 * X.b - 1.5 * (X.a > 0))
    run = Run(
        model, DATA[:300], "monotonicity", config={"features": {"a": {"direction": "increasing"}}}
    )
    row = run.row("monotonicity.features", feature="a")
    assert row["mean_reversal"] == approx(
        (expit(-1 + 0.1 * DATA.b[:300]) - expit(-2.5 + 0.1 * DATA.b[:300])).mean()
    )
    assert (row["violation_share"], run.verdict) == (1, "fail") and "percentile" in row[
        "counterexample"
    ]


def test_reversals_that_the_average_hides_are_found_and_an_inferred_direction_cannot_fail():
    model = function(lambda X: -2 + X.a * np.where(X.b > 0.5, -2, 2))
    run = Run(model, DATA, "monotonicity")
    row = run.row("monotonicity.features", feature="a")
    assert row["source"] == "inferred" and row["violation_share"] == approx(
        (DATA.b > 0.5).mean(), abs=0.02
    )
    assert run.status("inferred-direction:a") == run.verdict == "warn"


def test_special_codes_stand_outside_the_order():
    data = DATA.assign(a=DATA.a.mask(DATA.index % 10 == 0, -999))
    model, config = (
        function(lambda X: np.where(X.a == -999, 1, X.a) - 2),
        {"features": {"a": {"direction": "increasing"}}},
    )
    undeclared = Run(model, data, "monotonicity", config=config)
    assert undeclared.verdict == "fail" and "data.special_values" in " ".join(
        undeclared.results.run.assumptions
    )
    assert (
        Run(
            model, data, "monotonicity", config=config | {"data": {"special_values": [-999]}}
        ).verdict
        == "pass"
    )


def test_a_category_is_tested_in_its_declared_order():
    model = function(lambda X: X.job.map({"clerk": -2, "manager": -1, "other": -3, "sales": 0}))
    for levels, verdict in (
        (["other", "clerk", "manager", "sales"], "pass"),
        (["sales", "clerk"], "fail"),
        ([], "incomplete"),
    ):
        assert (
            Run(
                model,
                mixed(),
                "monotonicity",
                config={"features": {"job": {"direction": "increasing", "levels": levels}}},
            ).verdict
            == verdict
        )


def test_a_planted_interaction_ranks_first():
    def truth(X):
        return linear(X) + 1.2 * X.b * X.d

    run = Run(booster(relabel(TRAIN, truth), n_estimators=80), DATA, "interactions")
    assert [run.rows("interactions.pairs")[0][key] for key in ("feature", "other")] == [
        "b",
        "d",
    ] and "strong-interaction:b / d" in run.raised
    assert Run(function(truth), DATA, "interactions").rows("interactions.pairs")[0][
        "pair_strength"
    ] == approx(1.2, rel=0.2)


def test_correlation_distorts_the_pdp():
    data = DATA.assign(b=DATA.a + 0.2 * DATA.b)
    run = Run(function(lambda X: X.a + 0.4 * (X.a - X.b) ** 2 - 2), data, "pdp_ale")
    assert "distorted-effect:a" in run.raised and run.row("pdp_ale.features", feature="a")[
        "correlated"
    ].startswith("b")


def test_an_overfitted_booster_has_unstable_reasons():
    rng = np.random.default_rng(0)
    train, data = (
        relabel(
            part.assign(**{f"n{i}": rng.normal(size=len(part)) for i in range(8)}),
            lambda X: 0.1 * linear(X) - 2,
        )
        for part in (TRAIN[:2500], DATA)
    )
    features = [name for name in train if name != "default"]
    wild = Run(
        booster(train, features, n_estimators=150, max_depth=6, learning_rate=0.3),
        data,
        "shap_stability",
        reference=train,
    )
    assert {"reasons-under-noise", "reasons-after-refit"} <= wild.raised
    assert not Run(logistic(), DATA, "shap_stability").raised
    assert Run(true_pd, DATA, "shap_stability").status("reasons-after-refit") == "not_assessed"


def test_each_rung_gains_what_it_should():
    def ladder(truth):
        run = Run(
            function(truth),
            borrowers(8000, truth, 2),
            "gam_benchmark",
            reference=relabel(TRAIN, truth),
        )
        return [row["rung_gap"] for row in run.rows("gam_benchmark.rungs")[:3]]

    assert ladder(linear) == approx([0, 0, 0], abs=0.012)
    loess, splines, _ = ladder(lambda X: 1.5 * np.sin(4 * X.a) + 0.3 * X.b - 1)
    assert loess > 0.03 and splines == approx(0, abs=0.025)
    _, splines, pairs = ladder(lambda X: linear(X) + 1.2 * X.b * X.d)
    assert splines > 0.05 and pairs == approx(0, abs=0.012)


def test_a_rung_that_was_not_chosen_still_denies_the_pass():
    """The training rows hold an interaction that has since gone. The model has a little of it, and the GAM all."""
    train = relabel(TRAIN, lambda X: linear(X) + 1.5 * X.b * X.d)
    run = Run(
        function(lambda X: linear(X) + 0.7 * X.b * X.d), DATA, "gam_benchmark", reference=train
    )
    assert run.row("gam_benchmark.total")["auc_gain_low"] > 0.005
    assert (
        run.status("gam-comparison") == "not_assessed"
        and "did not prefer" in run.row("gam_benchmark.total")["doubt"]
    )


def test_a_model_that_misses_a_curve_fails_and_its_shape_is_marked():
    train, data = (relabel(part, lambda X: X.a**2 + 0.5 * X.b - 2) for part in (TRAIN, DATA))
    run = Run(fit(LogisticRegression(), train), data, "gam_benchmark", reference=train)
    assert run.status("missed-signal") == "fail"
    assert [run.row("gam_benchmark.shapes", feature=name)["disagree"] for name in "ab"] == [
        True,
        False,
    ]


@pytest.mark.parametrize("given_as_reference", [False, True])
def test_training_rows_are_called_in_sample_and_no_challenger_sees_its_test_rows(
    given_as_reference,
):
    noise = relabel(DATA[:1500], lambda X: 0 * X.a)
    twice = noise.loc[
        noise.index.repeat(2)
    ]  # a fold that held a copy of a test row would learn its outcome
    model = booster(twice, n_estimators=100, max_depth=6)
    run = Run(
        model,
        twice,
        "gam_benchmark,scorecard_benchmark",
        reference=twice if given_as_reference else None,
    )
    assert run.results.run.sample_status == "in_sample" and "looks-in-sample" in run.raised
    assert (
        max(row["test_ar"] for row in run.rows("gam_benchmark.rungs")) < 0.12
    )  # four standard errors
    assert run.row("scorecard_benchmark.total")["scorecard_ar"] < 0.12


def test_held_out_rows_are_unknown_without_a_reference_and_out_of_sample_with_one():
    model = booster(TRAIN)
    assert [
        Run(model, DATA, "gam_benchmark", reference=given).results.run.sample_status
        for given in (None, TRAIN)
    ] == ["unknown", "out_of_sample"]


def test_a_scorecard_beats_a_wild_booster_and_constraints_would_help():
    run = Run(
        booster(TRAIN[:1500], n_estimators=200, max_depth=6, learning_rate=0.5),
        DATA,
        "scorecard_benchmark",
        reference=TRAIN[:1500],
        config=DIRECTIONS,
    )
    assert (
        "scorecard-comparison" in run.raised
        and run.row("scorecard_benchmark.monotone")["monotone_ar_change"] > 0
    )


def test_importance_names_what_only_the_black_box_uses_and_groups_twins():
    def truth(X):
        return linear(X) + 1.5 * X.c * X.d - 0.4 * X.c

    run = Run(function(truth), borrowers(4000, truth), "importance,gam_benchmark")
    assert {row["feature"] for row in run.rows("importance.features") if row["black_box_only"]} == {
        "c",
        "d",
    }
    twins = relabel(DATA.assign(d=DATA.a + 0.1 * DATA.d), linear)
    group = Run(function(lambda X: linear(X) + 0.6 * (X.d - X.a)), twins, "importance").rows(
        "importance.groups"
    )[0]
    assert group["group"] == "a and d" and group["group_drop"] > group["sum_of_drops"]


def test_shap_of_a_linear_model_is_its_slope_times_the_distance_from_the_mean():
    expected = np.abs(logistic().coef_[0] * (DATA[FEATURES] - DATA[FEATURES].mean())).mean()
    run = Run(logistic(), DATA, "shap")
    assert {row["feature"]: row["mean_abs_shap"] for row in run.rows("shap.features")} == approx(
        expected.to_dict()
    )
    assert run.row("shap.total")["permutation_overlap"] == approx(1)


def test_missing_values_scored_against_the_evidence():
    data = relabel(mixed(6000), lambda X: linear(X.fillna(0)) + 1.5 * X.b.isna())
    wrong = Run(function(lambda X: linear(X.fillna(0)) - X.b.isna()), data, "missing_values")
    assert (
        "missing-treatment:b / missing" in wrong.raised
        and wrong.row("missing_values.values")["contradicted"]
    )
    assert "indicator" in wrong.checks["missing_values"].summary
    right = Run(
        fit(make_pipeline(SimpleImputer(add_indicator=True), LogisticRegression()), data),
        data,
        "missing_values",
    )
    assert not right.raised and right.row("missing_values.values")["model_shift"] == approx(
        1.5, abs=0.3
    )


def test_waterfalls_run_from_the_average_pd_to_the_borrowers():
    model = booster(TRAIN)
    run, pds = Run(model, DATA, "local_shap"), model.predict_proba(DATA[FEATURES])[:, 1]
    case = run.row("local_shap.cases", case="Riskiest")
    steps = sum(
        row["contribution"] for row in run.rows("local_shap.steps") if row["case"] == "Riskiest"
    )
    assert (case["base"], case["base"] + steps) == approx((pds.mean(), pds.max()), abs=1e-4)


def test_lime_finds_a_step_and_admits_what_it_cannot_fit():
    step = Run(function(lambda X: 3.0 * X.b.isna() - 3 + 0.01 * X.a), mixed(), "lime").row(
        "lime.cases", case="Riskiest"
    )
    assert (step["reliability"], step["leading"], step["shap_overlap"]) == (
        "reliable",
        "b",
        1,
    ) and step["local_r2"] > 0.95
    ripple = Run(function(lambda X: np.sin(40 * X.a * X.b)), DATA, "lime")
    assert {row["reliability"] for row in ripple.rows("lime.cases")} == {"unreliable"}


def test_what_if_moves_and_words():
    data = DATA.assign(loan=DATA.index + 7000, a=DATA.index % 5.0)
    config = {
        "decision": {"grades": {"A": 0.15, "B": 0.25, "C": 0.35, "D": 0.45, "E": 1}},
        "data": {"id": "loan"},
        "cases": [7004],
        "features": {"a": {"label": "Arrears", "direction": "decreasing"}},
    }
    run = Run(
        lambda X: 0.1 + 0.1 * X.a,
        data,
        "what_if",
        config=config | {"report": {"show_borrowers": True}},
    )
    assert (
        run.row("what_if.cases")["long"]
        == "Arrears (4), against a median of 2, worsens the grade from C to E: the PD is 50.0% instead of 30.0%."
    )
    moves = run.row("what_if.moves", percentile="95th")
    assert [
        moves[key] for key in ("worse_one", "worse_two", "better_one", "against_share")
    ] == approx([0.2, 0.6, 0, 0.8])
    assert "what-if-direction:a / 95th" in run.raised and "7004" in run.row("what_if.cases")["case"]
    anonymous = Run(lambda X: 0.1 + 0.1 * X.a, data, "what_if", config=config).row("what_if.cases")
    assert "percentile 90–100" in anonymous["long"] and "7004" not in anonymous["case"]


def test_an_interaction_moves_borrowers_both_ways():
    assert (
        Run(function(lambda X: X.a * X.b), DATA, "what_if").rows("what_if.moves")[0][
            "both_ways_share"
        ]
        > 0.3
    )


def test_reasons_share_wording_ignore_noise_and_can_be_absent():
    config = {"features": {"a": {"reason": "Debt"}, "b": {"reason": "Debt"}}}
    run = Run(logistic(), DATA, "reason_codes", config=config)
    assert {row["reason"] for row in run.rows("reason_codes.reasons")} == {
        "Debt",
        "c",
    } and not run.raised
    assert (
        "declines-without-reason"
        in Run(logistic(), DATA, "reason_codes", config={"decision": {"cutoff": 0.03}}).raised
    )
    missing = Run(
        function(lambda X: 3.0 * X.b.isna() + 0.1 * X.a - 3),
        mixed(),
        "reason_codes",
        config={"decision": {"cutoff": 0.3}},
    )
    assert missing.rows("reason_codes.reasons")[0] == {
        "reason": "Value missing: b",
        "first_share": 1,
        "any_share": 1,
    }


def test_robustness():
    config = {
        "checks": {"robustness": {"scenarios": {"Stress": {"a": {"add": 1}, "b": {"multiply": 0}}}}}
    }
    run = Run(logistic(), DATA, "robustness", config=config)
    stressed = logistic().predict_proba(DATA[FEATURES].assign(a=DATA.a + 1, b=0))[:, 1].mean()
    assert run.row("robustness.shocks", shock="Stress")["mean_score"] == approx(stressed)
    assert not run.raised and "no score when these are missing" in " ".join(
        run.checks["robustness"].notes
    )
    assert Run(function(lambda X: np.sin(30 * X.a)), DATA, "robustness").verdict == "warn"


def test_explainers_recover_a_known_ranking_better_than_chance():
    run = Run(
        logistic(),
        DATA,
        "explainer_accuracy",
        config={"checks": {"explainer_accuracy": {"datasets": 3}}},
    )
    assert min(row["magnitude"] for row in run.rows("explainer_accuracy.explainers")) > 0.6
    assert "not the model" in run.checks["explainer_accuracy"].summary


def test_the_seed_fixes_the_numbers_and_one_check_moves_no_other():
    model = booster(TRAIN)
    alone, together, other = (
        Run(model, DATA, only, seed=seed)
        for only, seed in (
            ("importance", 1),
            ("lime,shap_stability,importance", 1),
            ("importance", 2),
        )
    )
    assert (
        alone.rows("importance.features")
        == together.rows("importance.features")
        != other.rows("importance.features")
    )


def flagged(rows, seed, share=0.05):
    return borrowers(rows, seed=seed).assign(
        d=1.0 * (np.random.default_rng([seed, 9]).random(rows) < share)
    )


def test_refits_beside_the_checks_give_the_same_numbers_and_leave_no_limit_behind():
    model, limits = booster(TRAIN, subsample=0.8, colsample_bytree=0.8), threadpool_info()
    together = Run(model, DATA, reference=TRAIN)
    assert all(pool in threadpool_info() for pool in limits) and together.rows(
        "scorecard_benchmark.monotone"
    )
    for name in ("gam_benchmark", "scorecard_benchmark", "shap_stability"):
        assert (
            Run(model, DATA, name, reference=TRAIN).checks[name].tables
            == together.checks[name].tables
        )


def test_a_new_level_is_found_from_the_reference_where_the_model_lists_none():
    train, data = mixed(), mixed(seed=1)
    data.loc[:59, "job"] = "pilot"
    run = Run(
        function(lambda X: X.a + (X.job == "sales") - 1), data, "data_quality", reference=train
    )
    assert run.row("data_quality.features", feature="job")["unseen_share"] == approx(60 / 1200)
    assert "unseen-levels:job" in run.raised


def test_a_product_with_a_rare_flag_is_not_taken_for_an_additive_term():
    product = (PolynomialFeatures(interaction_only=True, include_bias=False), ["a", "d"])
    steps = make_pipeline(
        make_column_transformer(product, remainder="passthrough"), LogisticRegression()
    )
    model = fit(steps, relabel(flagged(8000, 0), lambda X: linear(X) - 4 * X.a * X.d))
    for seed in range(1, 11):
        assert "combines features" in context(model, flagged(1000, seed, 0.005)).route.description
    assert (
        "expected-direction:a"
        in Run(model, flagged(3000, 1), "monotonicity", config=DIRECTIONS).raised
    )


def test_sampled_h_finds_a_rare_interaction_and_is_not_fooled_by_a_three_way_term():
    def rare(X):
        return linear(X) - 4 * X.a * X.d

    data = flagged(5000, 1, 0.02)
    pair = Run(function(rare), data, "interactions").row(
        "interactions.pairs", feature="a", other="d"
    )
    assert pair["pair_strength"] == approx(
        (4 * (data.a - data.a.mean()) * (data.d - data.d.mean())).std(), rel=0.1
    )
    run = Run(function(lambda X: 0.3 * X.a + 2 * np.sign(X.b * X.c * X.d)), DATA, "interactions")
    assert not run.raised and run.row("interactions.total")["h2_total"] == approx(4 / 4.09, abs=0.1)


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


def test_a_model_fitted_on_more_data_is_not_called_in_sample_or_failed():
    model = booster(borrowers(30_000, seed=7), n_estimators=150, max_depth=4)
    run = Run(model, borrowers(600, seed=3), "gam_benchmark")
    assert "more data" in run.checks["gam_benchmark"].summary
    assert run.results.run.sample_status == "unknown" and run.status("gam-comparison") in (
        "warn",
        "not_assessed",
    )


@pytest.mark.parametrize("reference", [None, DATA])
def test_a_lead_on_rows_that_the_model_may_have_seen_does_not_pass(reference):
    bare = booster(DATA, n_estimators=100, max_depth=6).get_booster()
    run = Run(bare, DATA, "gam_benchmark,scorecard_benchmark", reference=reference)
    assert run.status("gam-comparison") == run.status("scorecard-comparison") == "not_assessed"


def amounts(mean):
    return DATA[FEATURES].assign(y=np.random.default_rng(0).gamma(20, mean(DATA) / 20))


def test_a_linear_regression_that_misses_a_curve_fails():
    data = amounts(lambda X: 1 + X.b**2)
    run = Run(LinearRegression().fit(data[FEATURES], data.y), data, "gam_benchmark", target="y")
    assert run.status("missed-signal-amount") == "fail"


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
    assert (
        "additive" in run.checks["interactions"].summary
        and f"Scale: {scale}." in run.checks["interactions"].notes[0]
    )
    low, high = (
        model.predict(data[FEATURES].assign(a=end)) for end in (data.a.min(), data.a.max())
    )
    assert run.row("monotonicity.features", feature="a")["mean_reversal"] == approx(
        (high - low).mean(), rel=0.01
    )


def test_the_size_of_a_skewed_effect_is_its_spread_over_the_rows():
    data = DATA.assign(d=np.exp(1.5 * DATA.d))[:1000]
    run, whole = (
        Run(function(lambda X: X.a + 0.02 * X.d - 2), data, "pdp_ale"),
        (data.a + 0.02 * data.d).std(),
    )
    assert run.row("pdp_ale.features", feature="d")["effect"] == approx(0.02 * data.d.std() / whole)


def test_noise_leaves_the_distribution_of_a_skewed_feature_as_it_is():
    data = DATA.assign(d=np.exp(1.5 * DATA.d))
    noise = Run(lambda X: X.d / (2 * data.d.max()), data, "robustness").rows("robustness.shocks")[0]
    assert abs(noise["relative_change"]) < 0.2


def test_a_special_code_is_not_given_the_features_ordinary_reason():
    data = DATA.assign(d=np.where(DATA.index % 10, 1, -9))
    config = {
        "data": {"special_values": [-9]},
        "decision": {"cutoff": 0.3},
        "features": {"d": {"reason": "Arrears"}},
    }
    run = Run(
        function(lambda X: 3.0 * (X.d < 0) + 0.1 * X.a - 3), data, "reason_codes", config=config
    )
    assert [row["reason"] for row in run.rows("reason_codes.reasons")][0] == "Value missing: d"


def test_an_imputed_value_is_named_and_a_feature_that_is_always_missing_is_listed():
    data = mixed().assign(c=np.nan, d=lambda X: X.d.mask(X.index % 7 == 0))
    run = Run(
        function(lambda X: X.a + 0.3 * X.d.fillna(0) + X.c.isna() - 2), data, "missing_values"
    )
    assert run.row("missing_values.values", feature="d")["scored_like"] == "0"
    assert run.row("missing_values.values", feature="c")["rows"] == len(data)
