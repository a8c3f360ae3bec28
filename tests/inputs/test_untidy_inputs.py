"""Ordinary inputs on which a careless reading gives a wrong score or a false pass."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import (
    FEATURES,
    Run,
    booster,
    borrowers,
    cli,
    context,
    fit,
    linear,
    logistic,
    mixed,
    true_pd,
)
from pytest import approx
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from xgboost import XGBClassifier, XGBRegressor

from validator import InputError
from validator.policy.findings import JudgedRun

DATA = borrowers()
TRAIN = borrowers(seed=1)


def as_files(data):
    data.to_csv("data.csv", index=False)
    data.to_parquet("data.parquet")
    return data, "data.csv", "data.parquet"


def test_integers_reach_code_that_turns_them_into_text_as_integers():
    data = mixed()
    as_text = make_pipeline(
        FunctionTransformer(lambda X: X.astype(str)), OneHotEncoder(handle_unknown="ignore")
    )
    model = fit(
        make_pipeline(
            make_column_transformer((StandardScaler(), ["a"]), (as_text, ["d"])),
            LogisticRegression(),
        ),
        data,
        ["a", "d"],
    )
    for source in as_files(data):
        assert context(model, source).data.score == approx(model.predict_proba(data)[:, 1])


def test_a_function_gets_nullable_integers_dates_and_role_columns_and_ignores_the_rest():
    def function(X):
        return expit(X.a + (X.d.astype(str) == "4") * 2.0 + X.when.dt.month / 12 - X.w)

    data = mixed().assign(
        d=lambda X: X.d.astype("Int64").mask(X.index < 5),
        when=pd.date_range("2020", periods=1200),
        w=2.0,
        unused=np.inf,
    )
    for source in as_files(data)[::2]:
        ctx = context(function, source, config={"data": {"date": "when", "weight": "w"}})
        assert ctx.data.score == approx(function(data).to_numpy(float)) and {
            f.name for f in ctx.features
        } == {
            "a",
            "d",
            "when",
            "w",
        }


def test_catboost_gets_its_levels_as_they_are_spelt():
    data = DATA.assign(c=(DATA.a > 0).astype(str))
    model = fit(
        pytest.importorskip("catboost").CatBoostClassifier(
            10, verbose=0, allow_writing_files=False, cat_features=["c"]
        ),
        data,
        ["b", "c"],
    )
    assert context(model, as_files(data)[1]).data.score == approx(
        model.predict_proba(data[["b", "c"]])[:, 1]
    )


def test_a_model_fitted_on_what_pandas_read_from_the_same_file():
    mixed().replace({"sales": "None"}).to_csv("data.csv")
    data = pd.read_csv("data.csv")
    features = ["Unnamed: 0", "job"]
    encoder = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), ["job"]), remainder=StandardScaler()
    )
    model = fit(make_pipeline(encoder, LogisticRegression()), data, features)
    assert context(model, "data.csv").data.score == approx(
        model.predict_proba(data[features])[:, 1]
    )


@pytest.mark.parametrize(
    "name", ["Default (Yes/No)", "default_yes_no", "paid_late", "current_dpd90", "not_fully_paid"]
)
def test_a_name_does_not_invert_the_event(name):
    assert (
        context(logistic(), DATA.rename(columns={"default": name}), target=name).data.y.tolist()
        == DATA["default"].tolist()
    )


def test_a_functions_output_is_the_pd_whatever_the_event():
    assert context(true_pd, DATA[FEATURES], event=0).data.score == approx(true_pd(DATA))


def test_a_column_of_predictions_is_not_the_outcome():
    data = DATA.rename(columns={"default": "dpd90"}).assign(
        default_prediction=logistic().predict(DATA[FEATURES])
    )
    assert context(logistic(), data).inputs.target == "dpd90"
    with pytest.raises(InputError, match="--target"):
        context(
            LinearRegression().fit(DATA[FEATURES], DATA.a),
            DATA[FEATURES].assign(predicted_lgd=DATA.a, realised_loss=TRAIN.a),
        )


def test_a_reference_coded_otherwise_is_refused():
    with pytest.raises(InputError, match="Code both alike"):
        context(logistic(), DATA, reference=TRAIN.assign(default=TRAIN["default"] + 1))


def test_a_pd_fitted_as_a_regression():
    model = fit(XGBRegressor(n_estimators=20, objective="binary:logistic"), TRAIN)
    with pytest.raises(InputError, match="model.task"):
        context(model, DATA, target="default")
    run = Run(
        model, DATA, "calibration,shap_stability", config={"model": {"task": "classification"}}
    )
    assert (
        run.row("calibration.total")["mean_pd"] == approx(model.predict(DATA[FEATURES]).mean())
        and not run.errors
    )


def test_oversampled_development_rows_hide_no_overlap():
    oversampled = pd.concat([TRAIN, *[TRAIN[TRAIN["default"] == 1]] * 2])
    run = Run(logistic(), pd.concat([TRAIN[:1000], DATA[:1000]]), "leakage", reference=oversampled)
    assert run.row("leakage.samples")["row_overlap"] == 0.5


def test_a_rule_switches_on_the_check_that_it_needs():
    rules = {
        "only": [],
        "rules": [{"id": "r", "metric": "explainer_accuracy.magnitude", "warn": {"below": 2}}],
    }
    config = {"checks": {"explainer_accuracy": {"datasets": 2}}}
    assert Run(logistic(), DATA[:500], rules=rules, config=config).status("r:SHAP") == "warn"


def test_a_constraint_is_read_through_a_step_that_reverses_the_order():
    model = fit(
        make_pipeline(
            FunctionTransformer(np.negative),
            XGBClassifier(n_estimators=10, monotone_constraints=(-1, 1, 0, 0)),
        ),
        TRAIN,
    )
    row = Run(model, DATA, "monotonicity").row("monotonicity.features", feature="b")
    assert (row["source"], row["direction"], row["finding"]) == (
        "constraint",
        "decreasing",
        "proved for all inputs",
    )


def test_single_precision_pds_on_a_bound_keep_their_grade():
    data = DATA.assign(pd=np.float32([0.0035, 0.007, 0.14])[DATA.index % 3])
    run = Run(
        data,
        None,
        "rating_scale",
        score="pd",
        config={"decision": {"grades": {"A": 0.0035, "B": 0.007, "C": 0.14, "D": 1}}},
    )
    assert [row["rows"] for row in run.rows("rating_scale.grades")] == [1000, 1000, 1000, 0]


def test_a_feature_that_was_constant_can_drift():
    assert "feature-drift:d" in Run(logistic(), DATA, "drift", reference=TRAIN.assign(d=0.0)).raised


def test_segment_codes_and_levels_named_na_stay_apart():
    data = DATA.assign(sector=DATA.index % 14, region=np.where(DATA.index % 2, "NA", "EU"))
    rows = Run(
        logistic(), data, "segments", config={"data": {"segments": ["sector", "region"]}}
    ).rows("segments.declared")
    assert {row["segment"] for row in rows} == {*map(str, range(14)), "NA", "EU"}


def test_months_that_look_like_decimals():
    months = [f"{1 + i % 12:02}.{2019 + i % 2}" for i in DATA.index]
    pd.concat([pd.Series(months, name="month"), DATA], axis=1).to_csv(
        "data.csv", sep=";", decimal=",", index=False
    )
    ctx = context(
        logistic(), "data.csv", config={"data": {"date": "month", "split": {"date": 202001}}}
    )
    assert (
        ctx.data.period == "2020-02-01 to 2020-12-01"
        and approx(DATA[FEATURES].to_numpy()[1::2]) == ctx.data.X
    )


def test_a_searched_segment_keeps_its_id_and_can_close():
    def weak(seed):
        return borrowers(8000, lambda X: linear(X) + 1.2 * (X.d > 0.7), seed)

    run = Run(logistic(), weak(1), "segments")
    for data, trends in ((weak(2), ("repeated", "worse")), (borrowers(8000, seed=3), ("closed",))):
        run = Run(
            logistic(),
            data,
            "segments",
            baseline=JudgedRun(results=run.results, findings=run.findings),
        )
        found = next(
            f
            for f in run.findings.findings
            if f.id in ("hidden-segment-calibration:d high", "hidden-segment-calibration:d low")
        )
        assert found.trend in trends


def test_reasons_for_applicants_without_an_outcome(files):
    DATA[FEATURES].to_parquet("data.parquet")
    Path("config.yaml").write_text("data: {target: default, event: 1}")
    assert cli("reasons", *files, "--config", "config.yaml", "--out", "reasons.csv") == 0
    assert pd.read_csv("reasons.csv").pd.to_numpy() == approx(
        logistic().predict_proba(DATA[FEATURES])[:, 1]
    )


@pytest.mark.parametrize("kind", ["logistic", "booster", "function"])
@pytest.mark.parametrize("features", [["a"], ["flag"], ["a", "flag", "empty", "same"]])
@pytest.mark.slow
def test_few_rows_and_degenerate_features_crash_nothing(kind, features):
    train, data = (
        part[:200].assign(flag=part.a > 0, empty=np.nan, same=1.0) for part in (TRAIN, DATA)
    )
    fitted = fit(
        make_pipeline(FunctionTransformer(np.nan_to_num), LogisticRegression()),
        train.astype(float),
        features,
    )
    model = {
        "logistic": fitted,
        "booster": booster(train, features),
        "function": lambda X: fitted.predict_proba(X.astype(float)),
    }[kind]
    run = Run(
        model,
        data.astype(float),
        reference=train.astype(float),
        config={"model": {"features": features}},
    )
    assert not run.errors and run.checks["shap"].status == "measured"
