"""The scores reported are those that the model gives the user's own columns."""

import pickle
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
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
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.special import expit
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from xgboost import XGBClassifier

from validator import InputError

pytestmark = pytest.mark.filterwarnings("ignore")
DATA = borrowers()
TRAIN = borrowers(seed=1)


def names(ctx):
    return [feature.name for feature in ctx.features]


@pytest.mark.parametrize(
    "prepare",
    [
        lambda X: X.drop(columns=["ssn", "name"]),
        lambda X: X.set_index("name"),
        lambda X: X.set_index("ssn")[["a"]].join(X.set_index("ssn")[["b", "c"]]),
        lambda X: X.drop(columns=["default", "name"]),
        lambda X: X.iloc[:, 1:4].set_axis(["a", "b", "c"], axis=1),
    ],
)
def test_columns_that_a_function_only_drops_or_indexes_by_are_no_features(prepare):
    data = DATA.assign(name=[f"Person {i}" for i in DATA.index])
    data.insert(0, "ssn", DATA.index + 700_000)
    ctx = context(
        lambda X: true_pd(prepare(X)), data, reference=TRAIN, config={"data": {"id": "ssn"}}
    )
    assert names(ctx) == ["a", "b", "c"] and ctx.data.score == approx(true_pd(DATA))
    assert ctx.scoring.output(np.tile(ctx.data.X, (3, 1))) == approx(np.tile(true_pd(DATA), 3))


@pytest.mark.parametrize("where", ["data", "reference"])
def test_a_column_that_matters_for_one_late_row_is_read(where, monkeypatch):
    monkeypatch.setattr("validator.data.tables.table.BATCH_CELLS", 3_000)

    def function(X):
        return expit(linear(X) + 3 * (X.get("status", "") == "watch"))

    files = {"data": DATA.assign(status="fine"), "reference": TRAIN.assign(status="fine")}
    files[where].loc[2999, "status"] = "watch"
    ctx = context(function, **files)
    assert "status" in names(ctx)
    assert ctx.data.score == approx(function(files["data"]))
    assert ctx.reference.score == approx(function(files["reference"]))


def test_a_dead_feed_is_still_a_functions_feature():
    assert "constant-input:c" in Run(true_pd, DATA.assign(c=0.0), "data_quality").raised


def test_a_text_column_that_begins_late(monkeypatch):
    monkeypatch.setattr("validator.data.tables.table.BATCH_CELLS", 3_000)
    data = DATA.assign(status=pd.Series([None] * 2900 + ["watch"] * 100, dtype=object))

    def function(X):
        return expit(linear(X) + (X.status == "watch"))

    assert context(function, data).data.score == approx(function(data))


@pytest.mark.parametrize("codes", [["10", "20", "30"], ["01", "02", "10"], ["1.1", "1.10", "2.1"]])
@pytest.mark.parametrize("form", ["compares", "looks up", "encodes", "scorecard"])
def test_text_codes_in_a_text_file(codes, form):
    data = DATA.assign(sector=np.array(codes)[DATA.index % 3])
    data = relabel(data, lambda X: linear(X) + 1.5 * (X.sector == codes[1]))
    if form == "compares":
        model = lambda X: expit(linear(X) + 1.5 * (X.sector == codes[1]))  # noqa: E731
    elif form == "looks up":
        model = lambda X: expit(  # noqa: E731
            linear(X) + X.sector.map(dict(zip(codes, (0, 1.5, 0), strict=True)))
        )
    elif form == "encodes":
        encoder = make_column_transformer(
            (OneHotEncoder(handle_unknown="ignore"), ["sector"]), remainder="passthrough"
        )
        model = fit(make_pipeline(encoder, LogisticRegression()), data, ["a", "sector"])
    else:
        optbinning = pytest.importorskip("optbinning")
        card = optbinning.Scorecard(
            optbinning.BinningProcess(["a", "sector"]), LogisticRegression()
        )
        model = fit(card, data, ["a", "sector"])
    data.to_csv("data.csv", index=False)
    expected = model(data) if callable(model) else model.predict_proba(data[["a", "sector"]])[:, 1]
    assert context(model, "data.csv").data.score == approx(expected)


def test_a_code_is_not_taken_for_another_that_reads_as_the_same_number():
    train = TRAIN.assign(sector=np.array(["1.1", "01", "2"])[TRAIN.index % 3])
    encoder = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), ["sector"]), remainder="passthrough"
    )
    model = fit(make_pipeline(encoder, LogisticRegression()), train, ["a", "sector"])
    data = DATA.assign(sector=np.array(["1.10", "1", "2"])[DATA.index % 3])
    ctx = context(model, data)
    assert ctx.data.score == approx(model.predict_proba(data[["a", "sector"]])[:, 1])
    assert "2,000 rows" in ctx.inputs.cautions[0]
    train.assign(sector=train.sector.astype(float)).to_csv(
        "stripped.csv"
    )  # as a spreadsheet saves it
    stripped = context(model, "stripped.csv")
    assert stripped.data.score == approx(model.predict_proba(train[["a", "sector"]])[:, 1])
    assert "'1.0' is read as '01'" in " ".join(stripped.inputs.assumptions)


@given(
    st.lists(
        st.sampled_from(["1", "01", "1.1", "1.10", "001", "10", "1.0", "A1", "1e1"]),
        min_size=2,
        unique=True,
    )
)
def test_codes_stored_as_text_are_as_many_segments(codes):
    data = DATA[:400].assign(pd=true_pd(DATA), code=np.resize(codes, 400))
    groups = context(data, score="pd", config={"data": {"segments": ["code"]}}).data.segments[
        "code"
    ]
    assert list(groups) == data.code.tolist()


def test_a_level_that_only_the_reference_holds_keeps_its_score():
    def function(X):
        return expit(linear(X) + 2 * (X.job == "sales") + (X.job.cat.ordered))

    reference = mixed().fillna(0).astype({"job": pd.CategoricalDtype(ordered=True)})
    data = reference[reference.job != "sales"].assign(
        job=lambda X: X.job.cat.remove_unused_categories()
    )
    ctx = context(function, data, reference=reference)
    assert ctx.reference.score == approx(function(reference)) and ctx.data.score == approx(
        function(data)
    )


def test_scores_that_cannot_be_reproduced_are_refused():
    data = mixed().fillna(0).astype({"job": "category"})
    reference = data.assign(job=data.job.cat.reorder_categories(data.job.cat.categories[::-1]))
    with pytest.raises(InputError, match="cannot be reproduced.*'job'"):
        context(lambda X: expit(linear(X) + X.job.cat.codes), data, reference=reference)


@pytest.mark.parametrize("loss", ["Poisson", "Tweedie:variance_power=1.5", "RMSEWithUncertainty"])
def test_a_native_catboost_file_predicts_on_its_wrappers_scale(loss):
    data = DATA[FEATURES].assign(ead=np.exp(0.5 * DATA.a + 0.1 * TRAIN.a))
    catboost = pytest.importorskip("catboost")
    model = catboost.CatBoostRegressor(
        10, loss_function=loss, verbose=0, allow_writing_files=False, thread_count=1
    )
    model.fit(data[FEATURES], data.ead).save_model("model.cbm")
    assert context("model.cbm", data).data.score == approx(
        model.predict(data[FEATURES]).reshape(3000, -1)[:, 0]
    )


def test_calibrated_catboost_runs_and_its_refit_writes_nothing():
    inner = pytest.importorskip("catboost").CatBoostClassifier(
        5, depth=2, verbose=0, train_dir="log", thread_count=1
    )
    model = fit(CalibratedClassifierCV(inner, cv=2), TRAIN[:600])
    Path("log").rename("first log")
    assert context(model, DATA).data.score == approx(model.predict_proba(DATA[FEATURES])[:, 1])
    ctx = context(model, DATA[:600])
    ctx.scoring.refit(ctx.data.X, ctx.data.y, np.ones(600))
    assert not Path("log").exists()


def test_raw_margins_within_a_search():
    search = GridSearchCV(
        XGBClassifier(n_estimators=5, objective="binary:logitraw"), {"max_depth": [2]}, cv=2
    )
    margins = fit(search, TRAIN).best_estimator_.predict(DATA[FEATURES], output_margin=True)
    assert context(search, DATA).data.score == approx(expit(margins), abs=1e-6)


@pytest.mark.parametrize("seen_names", [False, True])
def test_statsmodels_saved_without_its_data(seen_names):
    result = sm.Logit(TRAIN["default"], sm.add_constant(TRAIN[FEATURES])).fit(disp=0)
    expected = result.predict(sm.add_constant(DATA[FEATURES]))
    if seen_names:
        result.summary()
    result.save("model.pkl", remove_data=True)
    assert context("model.pkl", DATA).data.score == approx(expected)


def test_a_forest_that_splits_on_categories():
    if "categorical_features" not in RandomForestClassifier().get_params():
        pytest.skip("needs scikit-learn 1.10")
    data = mixed()
    features = ["a", "job"]
    model = fit(
        RandomForestClassifier(5, max_depth=3, categorical_features=["job"]), data, features
    )
    Path("model.pkl").write_bytes(pickle.dumps(model))
    assert context("model.pkl", data).data.score == approx(
        model.predict_proba(data[features])[:, 1]
    )
    assert (
        Run("model.pkl", data, "shap_stability").row("shap_stability.total")["refit_overlap"]
        is not None
    )


def test_levels_are_recognised_from_the_whole_file(monkeypatch):
    monkeypatch.setattr("validator.data.tables.table.BATCH_CELLS", 1_000)
    data = DATA.assign(sector=np.array(["Bau", "Retail", "Énergie"])[DATA.index // 1000])
    coded = data.astype({"sector": "category"})
    model = booster(coded, ["a", "sector"], enable_categorical=True)
    stores_levels = b"cats" in model.get_booster().save_raw("json")
    config = (
        {}
        if stores_levels
        else {"features": {"sector": {"levels": list(coded.sector.cat.categories)}}}
    )
    assert context(model, data, config=config).data.score == approx(
        model.predict_proba(coded[["a", "sector"]])[:, 1]
    )


@pytest.mark.parametrize("kind", ["lightgbm", "function"])
def test_infinite_ratios_reach_a_model_that_takes_them(kind, monkeypatch):
    monkeypatch.setattr("validator.methods.scorers.PREDICTIONS_PER_TASK", 50_000)
    train, data = (
        part[:1500].assign(a=part.a.mask(part.a > 1.3, np.inf).mask(part.a < -2, -np.inf))
        for part in (TRAIN, DATA)
    )
    fitted = fit(
        lightgbm.LGBMClassifier(n_estimators=15, num_leaves=6, verbose=-1, n_jobs=1), train
    )
    model = fitted if kind == "lightgbm" else lambda X: fitted.predict_proba(X[FEATURES])
    data.to_csv("data.csv", index=False)
    run = Run(
        model,
        "data.csv",
        reference=train,
        config={"checks": {"lime": {"cases": 1, "samples": 200}}},
    )
    expected = fitted.predict_proba(data[FEATURES])[:, 1]
    assert not run.errors and not any(check.doubt for check in run.checks.values())
    assert run.row("calibration.total")["mean_pd"] == approx(expected.mean())
    assert run.row("missing_values.values", value="infinite")["mean_pd"] == approx(
        expected[data.a == np.inf].mean()
    )
    run.results = type(run.results).model_validate_json(run.results.model_dump_json())
    later = Run(model, data.replace(np.inf, 3.0), "drift", baseline=run)
    assert later.row("drift.features", feature="a")["psi"] > 0.25


def test_altered_rows_without_a_score_are_counted_and_hide_no_reversal(monkeypatch):
    monkeypatch.setattr("validator.methods.scorers.PREDICTIONS_PER_TASK", 50_000)
    data = DATA[:800].assign(limit=lambda X: X.a + 1 + X.d.abs())

    def function(X):  # falls in a, although it should rise
        return expit(
            -1 - X.a - 0.8 * X.b + 0.01 * np.log(X.a - X.limit + 6) + 0.01 * np.log(X.limit - X.a)
        )

    directions = {"a": {"direction": "increasing"}, "b": {"direction": "decreasing"}}
    run = Run(
        function,
        data,
        config={"features": directions, "checks": {"lime": {"cases": 1, "samples": 200}}},
    )
    assert not run.errors and run.status("expected-direction:a") == "fail"
    assert (
        run.status("expected-direction:b") == "not_assessed"
        and run.status("noise-sensitivity:Noise of 5 percentile points") != "pass"
    )
    assert (
        "altered rows" in run.checks["monotonicity"].notes[0]
        and "altered rows" in run.checks["shap"].notes[0]
    )
    assert run.checks["calibration"].doubt is None and run.checks["segments"].doubt is None


@pytest.mark.parametrize(
    ("broken", "crashed"),
    [
        ("methods.scorers.AdditiveScorer.shapley", {"shap", "shap_stability", "reason_codes"}),
        ("analysis.interactions.h_statistics", {"interactions"}),
        ("analysis.challengers.Ladder", {"gam_benchmark"}),
        ("analysis.challengers.fit_scorecard", {"scorecard_benchmark"}),
        ("analysis.attribution.permutation_drops", {"importance"}),
    ],
)
@pytest.mark.slow
def test_one_failure_takes_no_other_check_down(broken, crashed, monkeypatch):
    def fail(*_):
        raise ArithmeticError("planted")

    monkeypatch.setattr(f"validator.{broken}", fail)
    train, data = (
        part[:800].assign(c=part.c.mask(part.c > 1.5, -9), sex=part.d > 0) for part in (TRAIN, DATA)
    )
    config = {
        "data": {"protected": ["sex"], "special_values": [-9]},
        "checks": {"lime": {"cases": 1, "samples": 200}},
    }
    run = Run(logistic(), data, reference=train, config=config)
    assert set(run.errors) == crashed and run.verdict in ("incomplete", "fail")


def test_columns_that_share_a_name_stop_only_a_function_that_reads_them():
    data = pd.concat([DATA, DATA[["d"]]], axis=1)
    assert context(true_pd, data).data.score == approx(true_pd(DATA))
    with pytest.raises(InputError, match="duplicate columns named 'd'"):
        context(lambda X: expit(linear(X) + X.d.fillna(0)), data)


@pytest.mark.parametrize(
    ("column", "effect", "files"),
    [
        ([True, False, None], lambda cells: cells.astype(str) == "True", "csv parquet"),
        (
            ["None", "NA", "Other"],
            lambda cells: cells.map({"None": 1, "NA": 2, "Other": 0}).fillna(0),
            "csv",
        ),
        (
            [f"{n:05}" for n in range(1, 30000, 10)],
            lambda cells: cells.astype(str).str.startswith("0"),
            "csv",
        ),
        (
            ["$1,000.50", "$2.00"],
            lambda cells: cells.str.replace("[$,]", "", regex=True).astype(float) / 1e3,
            "csv",
        ),
        (
            [*map(str, range(49)), "ND"],
            lambda cells: pd.to_numeric(cells, errors="coerce").fillna(80) / 50,
            "csv",
        ),
        (pd.to_timedelta([10, 400], "D"), lambda cells: cells.dt.days / 400, "parquet"),
        (
            pd.period_range("2020-01", periods=3, freq="M"),
            lambda cells: cells.dt.month / 3,
            "parquet",
        ),
        ([b"\xff", b"\xfe"], lambda cells: 0, "parquet"),
    ],
)
def test_a_function_gets_each_kind_of_column_as_its_user_holds_it(column, effect, files):
    data = DATA.assign(x=pd.Series(column)[DATA.index % len(column)].set_axis(DATA.index))

    def function(X):
        return expit(linear(X) + np.asarray(effect(X.x), float))

    for kind in files.split():
        getattr(data, f"to_{kind}")(f"data.{kind}", index=False)
        assert context(function, f"data.{kind}").data.score == approx(function(data))


def test_a_function_gets_its_index():
    data = DATA.set_axis(pd.Index(DATA.index + 5000, name="loan"))

    def function(X):
        return expit(X.iloc[:, 0] + 2 * (X.index % 7 == 0))

    data.to_parquet("data.parquet")
    for source in (data, "data.parquet"):
        assert context(function, source).data.score == approx(function(data).to_numpy())


def test_functions_that_sort_or_check_their_input():
    def checking(X):
        assert (X.limit > X.a).all()
        return true_pd(X)

    for function in (checking, lambda X: true_pd(X.sort_values("d"))):
        assert context(function, DATA.assign(limit=DATA.a + 1)).data.score == approx(true_pd(DATA))


def test_ambiguous_functions_are_refused():
    with pytest.raises(InputError, match="add up to 1"):
        context(lambda X: pd.DataFrame({"pd": true_pd(X), "el": 0.45 * true_pd(X)}), DATA)
    with pytest.raises(InputError, match="reads 'watch'"):
        context(
            lambda X: expit(linear(X) + X.get("watch", 0)),
            DATA,
            reference=TRAIN.assign(watch=TRAIN.index % 2),
        )


def test_catboost_gets_a_flag_from_a_text_file_as_a_flag():
    data = DATA.assign(flag=DATA.a > 0)
    catboost = pytest.importorskip("catboost")
    model = catboost.CatBoostClassifier(
        10, verbose=0, allow_writing_files=False, cat_features=["flag"]
    )
    expected = fit(model, data, ["b", "flag"]).predict_proba(data[["b", "flag"]])[:, 1]
    data.to_csv("data.csv")
    assert context(model, "data.csv").data.score == approx(expected)


@pytest.mark.parametrize("code", [-1, 0])
def test_a_native_file_that_may_have_had_a_small_missing_code(code):
    data = DATA.assign(
        a=(DATA.a + 5).mask(DATA.a > 1, code), b=(DATA.b + 5).mask(DATA.b < -1, code)
    )
    booster(data, missing=code).save_model("coded.json")
    with pytest.raises(InputError, match="model.missing"):
        context("coded.json", data)
    plain = booster(data)
    plain.save_model("plain.json")
    assert context("plain.json", data).data.score == approx(
        plain.predict_proba(data[FEATURES])[:, 1]
    )
