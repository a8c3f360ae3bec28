"""Ways in which libraries give a wrong score without an error.

The expected scores are those of the user's own object.
"""

import gzip
import os
import pickle
import re
import sys
from decimal import Decimal
from pathlib import Path

import joblib
import lightgbm
import numpy as np
import pandas as pd
import pygam
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
import xgboost
from helpers import FEATURES, Run, booster, borrowers, context, fit, logistic, mixed, true_pd
from scipy import stats
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RandomizedSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC

from validator import InputError, limits
from validator.analysis.scorer import route_of, scorer_of

pytestmark = pytest.mark.filterwarnings("ignore")


def agrees(model, data, expected, exact=True, **options):
    ctx = context(model, data, **options)
    np.testing.assert_allclose(ctx.data.score, expected, atol=1e-6)
    np.testing.assert_allclose(scorer_of(ctx).output(ctx.data.X), expected, atol=2e-5)
    assert scorer_of(ctx).exact_shapley == exact, route_of(ctx).description
    return ctx


def own(model, data, features=FEATURES):
    return model.predict_proba(data[features])[:, 1]


def dumped(model, name="model.pkl"):
    Path(name).write_bytes(pickle.dumps(model))
    return name


def test_early_stopping_in_wrapper_file_and_booster():
    data = borrowers(600)
    stop = borrowers(300, seed=1)
    model = fit(
        xgboost.XGBClassifier(n_estimators=80, learning_rate=0.6, early_stopping_rounds=15),
        data,
        eval_set=[(stop[FEATURES], stop["default"])],
        verbose=False,
    )
    model.save_model("model.json")
    for source in (model, "model.json"):
        agrees(source, data, own(model, data))
    bare = agrees(
        model.get_booster(), data, model.get_booster().predict(xgboost.DMatrix(data[FEATURES]))
    )
    assert "early stopping" in bare.inputs.assumptions[0]
    assert (
        Run(model, data, "shap_stability").row("shap_stability.total")["refit_overlap"] is not None
    )


def test_missing_code():
    data = mixed().fillna(-999)
    model = booster(data, missing=-999)
    model.save_model("model.json")
    agrees(dumped(model), data, own(model, data))
    for source in ("model.json", model.get_booster()):
        agrees(source, data, own(model, data), config={"model": {"missing": -999}})
        with pytest.raises(InputError, match="model.missing"):
            context(source, data)


def test_raw_margins_become_probabilities():
    data = borrowers(600)
    model = booster(data, objective="binary:logitraw")
    agrees(model, data, expit(model.predict(data[FEATURES], output_margin=True)))


@pytest.mark.parametrize(
    "levels",
    [["sales", "other", "clerk", "manager"], ["büro", "sales", "农业", "été"], [7, 3, 5, 1]],
)
def test_xgboost_levels_in_another_order(levels):
    data = mixed()
    features = ["a", "job"]
    data["job"] = pd.Categorical.from_codes(pd.factorize(data.job)[0], levels)
    model = booster(data, features, enable_categorical=True)
    plain = data.assign(job=data.job.astype(type(levels[0])))
    try:
        agrees(model, plain, own(model, data, features))
    except InputError as refusal:  # where the library has not stored them readably
        assert "features.job.levels" in str(refusal) and (
            xgboost.__version__ < "3.1" or levels[0] == "büro"
        )
    agrees(
        model, plain, own(model, data, features), config={"features": {"job": {"levels": levels}}}
    )


def test_unseen_levels_are_counted_and_reported():
    data = mixed().astype({"job": "category"})
    features = ["a", "job"]
    model = fit(lightgbm.LGBMClassifier(n_estimators=10, verbose=-1), data, features)
    later = data.assign(job=data.job.astype(str).mask(data.index < 60, "pilot").astype("category"))
    ctx = agrees(model, later, own(model, later, features))
    assert re.search("60 rows.*'job'.*'pilot'", ctx.inputs.cautions[0])
    assert "unseen-levels:job" in Run(model, later, "data_quality").raised
    strict = fit(
        make_pipeline(make_column_transformer((OneHotEncoder(), ["job"])), LogisticRegression()),
        data,
        features,
    )
    with pytest.raises(InputError, match="'pilot' in 'job'"):
        context(strict, later)


@pytest.mark.parametrize(
    "settings",
    [
        {"zero_as_missing": True},
        {"sigmoid": 2},
        {"boosting_type": "rf", "subsample": 0.6, "subsample_freq": 1},
        {"boosting_type": "dart"},
        {"linear_tree": True},
    ],
)
def test_lightgbm_settings_that_change_what_leaves_mean(settings):
    data = mixed()
    model = fit(lightgbm.LGBMClassifier(n_estimators=10, verbose=-1, **settings), data)
    data.loc[:50, "a"] = np.nan  # never missing in training
    agrees(model, data, own(model, data), exact="linear_tree" not in settings)


def test_lightgbm_names_with_spaces_and_ordered_categories():
    data = mixed().rename(columns={"a": "cash ratio"})
    data["job"] = pd.Categorical(data.job, ["clerk", "other", "manager", "sales"], ordered=True)
    features = ["cash ratio", "job", "b"]
    model = fit(lightgbm.LGBMClassifier(n_estimators=10, verbose=-1), data, features)
    agrees(model, data[data.columns[::-1]].astype({"job": str}), own(model, data, features))


def test_lightgbm_fitted_on_an_offset_is_scored_as_it_predicts():
    data = borrowers(600)
    model = fit(
        lightgbm.LGBMClassifier(n_estimators=10, verbose=-1), data, init_score=np.full(600, -1.5)
    )
    agrees(model, data, own(model, data))
    assert Run(model, data, "calibration").status("pd-level") == "fail"


def test_nameless_models_take_names_only_where_there_is_no_doubt():
    data = borrowers(600)
    model = sm.Logit(data["default"].to_numpy(), sm.add_constant(data[FEATURES].to_numpy())).fit(
        disp=0
    )
    assert "stores no feature names" in " ".join(
        agrees(model, data, model.predict()).inputs.assumptions
    )
    agrees(
        model, data[data.columns[::-1]], model.predict(), config={"model": {"features": FEATURES}}
    )
    with pytest.raises(InputError, match="model.features"):
        context(model, data.assign(extra=data.a))
    with pytest.raises(InputError, match="model.features"):
        context(model, data, config={"features": dict.fromkeys(FEATURES[::-1])})


def test_rows_that_a_model_cannot_score_name_the_column():
    data = mixed()
    whole = data.dropna()
    with pytest.raises(InputError, match="no finite score.*'b'"):
        context(sm.Logit(whole["default"], whole[FEATURES]).fit(disp=0), data)
    with pytest.raises(InputError, match="missing values in 'b'"):
        context(logistic(), data)
    model = fit(
        pytest.importorskip("catboost").CatBoostClassifier(
            3, verbose=0, allow_writing_files=False, cat_features=["job"]
        ),
        data,
        ["a", "job"],
    )
    with pytest.raises(InputError, match="'job'"):
        context(model, data.assign(job=data.job.mask(data.index == 3)))


def test_a_gam_that_converged_to_nothing_is_refused():
    data = borrowers(300)
    model = pygam.LogisticGAM().fit(data[FEATURES].to_numpy(), data["default"])
    model.coef_[:] = np.nan
    with pytest.raises(InputError, match="no finite score"):
        context(model, data)


def test_good_is_the_second_class():
    data = borrowers()
    data["default"] = data["default"].map({1: "bad", 0: "good"})
    for model in (
        fit(LogisticRegression(), data),
        fit(RandomForestClassifier(5, max_depth=4), data),
    ):
        agrees(model, data, 1 - own(model, data))
    assert Run(model, data, "shap_stability").row("shap_stability.total")["refit_overlap"] > 0.6


def test_decimal_boolean_and_numeric_text_columns():
    data = borrowers(500).round(3).assign(c=lambda X: X.c > 0)
    model = booster(data)
    data.assign(
        a=[Decimal(str(v)) for v in data.a], b=data.b.astype(str), c=data.c.astype("boolean")
    ).to_parquet("data.parquet")
    agrees(model, "data.parquet", own(model, data))


def test_single_precision_columns_stay_single_through_a_scaler():
    data = borrowers(2000).astype(dict.fromkeys(FEATURES, "f4"))
    model = fit(make_pipeline(StandardScaler(), xgboost.XGBClassifier(n_estimators=30)), data)
    agrees(model, data, own(model, data))


@pytest.mark.parametrize("blank", [None, np.nan, ""])
def test_an_encoders_own_spelling_of_missing(blank):
    data = mixed()
    data["job"] = pd.Series([blank if job == "sales" else job for job in data.job], dtype=object)
    encoder = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), ["job"]), ("passthrough", ["a"])
    )
    model = fit(make_pipeline(encoder, LogisticRegression()), data, ["a", "job"])
    data.to_parquet("data.parquet")
    data.to_csv("data.csv")
    for path in ("data.parquet", "data.csv"):
        agrees(model, path, own(model, data, ["a", "job"]))


def test_columns_that_a_pipeline_drops_are_not_features():
    data = borrowers(500).assign(name="someone")
    model = make_pipeline(
        make_column_transformer(("passthrough", ["a", "b"])), LogisticRegression()
    ).fit(data, data["default"])
    ctx = agrees(model, data.drop(columns="name"), model.predict_proba(data)[:, 1])
    assert [feature.name for feature in ctx.features] == [
        "a",
        "b",
    ] and ctx.inputs.target == "default"


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (lambda data: LogisticRegression().fit(data[FEATURES], data.index % 3), "multi-class"),
        (
            lambda data: xgboost.train(
                {"objective": "multi:softprob", "num_class": 3},
                xgboost.DMatrix(data[FEATURES], data.index % 3),
                1,
            ),
            "multi-class",
        ),
        (lambda data: LogisticRegression(), "not been fitted"),
        (lambda data: fit(LinearSVC(), data), "no probabilities"),
        (lambda data: {"rows": 3}, "cannot predict"),
        (lambda data: lambda X: X.a, "outside a probability's range"),
        (lambda data: lambda X: 0.1 + 0 * X.a, "same score"),
        (lambda data: lambda X: X.a.rank(pct=True), "not repeatable"),
        (lambda data: lambda X: true_pd(X)[:5], "returned 5 scores"),
    ],
)
def test_unusable_models(model, message):
    data = borrowers(300)
    with pytest.raises(InputError, match=message):
        context(model(data), data)


class Runs:
    def __reduce__(self):
        return os.mkdir, ("ran",)


@pytest.mark.parametrize(
    "write", [dumped, lambda thing: joblib.dump(np.array([thing], object), "model.pkl", compress=3)]
)
def test_a_pickle_that_would_run_code_is_refused_by_name(write):
    write(Runs())
    with pytest.raises(InputError, match=r"\.mkdir.*--trust-model"):
        context("model.pkl", borrowers(50))
    assert not Path("ran").exists()


def test_models_that_evaluate_strings_need_trust():
    data = mixed()
    formula = smf.logit("default ~ a + C(job)", data).fit(disp=0)
    search = fit(
        RandomizedSearchCV(LogisticRegression(), {"C": stats.uniform(0.1, 1)}, n_iter=1, cv=2),
        data,
        ["a"],
    )
    for model, expected, exact in (
        (formula, formula.predict(data), False),
        (search, own(search, data, ["a"]), True),
    ):
        with pytest.raises(InputError, match="--trust-model"):
            context(dumped(model), data)
        agrees("model.pkl", data, expected, exact, trust_model=True)


def test_a_pickle_with_the_developers_own_class(monkeypatch):
    Path("theirs.py").write_text(
        "class Card:\n    def predict_proba(self, X):\n        return 1 / (1 + 2.0 ** -X['a'])\n"
    )
    Path("model.pkl").write_bytes(b"c__main__\nCard\n)\x81.")
    data = borrowers(300)
    with pytest.raises(InputError, match="--code"):
        context("model.pkl", data, trust_model=True)
    with pytest.raises(InputError, match="--trust-model"):
        context("model.pkl", data, code=["theirs.py"])
    agrees("model.pkl", data, 1 / (1 + 2.0**-data.a), False, trust_model=True, code=["theirs.py"])


def test_a_missing_extra_is_named(monkeypatch):
    dumped(fit(lightgbm.LGBMClassifier(n_estimators=2, verbose=-1), borrowers(200)))
    for name in [name for name in sys.modules if name.startswith("lightgbm")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "lightgbm", None)
    with pytest.raises(InputError, match=r"\[lightgbm\]"):
        context("model.pkl", borrowers(200))


def test_a_model_past_the_size_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MODEL_BYTES", 100_000)
    Path("model.pkl").write_bytes(gzip.compress(bytes(5_000_000)))
    with pytest.raises(InputError, match="limit"):
        context("model.pkl", borrowers(50))


def written_by_another_scikit_learn(model, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("sklearn.base.__version__", "1.2.2")
        return dumped(model)


def test_version_gate(monkeypatch):
    data = borrowers(500)
    model = fit(RandomForestClassifier(3, max_depth=3), data)
    path = written_by_another_scikit_learn(model, monkeypatch)
    data["theirs"] = own(model, data)
    with pytest.raises(
        InputError, match="(?s)scikit-learn 1.2.2.*validate env model.pkl.*--python"
    ):
        context(path, data)
    assert not context(path, data, score="theirs").inputs.cautions
    with pytest.raises(InputError, match="differ"):
        context(path, data.assign(theirs=data.theirs * 0.9), score="theirs")
    assert "unconfirmed" in context(path, data, allow_version_mismatch=True).inputs.cautions[0]
    assert "1.2.2" in " ".join(
        context(written_by_another_scikit_learn(logistic(), monkeypatch), data).inputs.assumptions
    )


@pytest.mark.parametrize("name", ["model.pkl", "model.json"])
def test_a_newer_xgboost_is_refused(name, monkeypatch):
    data = borrowers(300)
    model = booster(data)
    dumped(model) if name.endswith("pkl") else model.save_model(name)
    written = xgboost.__version__
    monkeypatch.setattr(xgboost, "__version__", "2.0.3")
    with pytest.raises(InputError, match=f"(?s)saved with xgboost {written}"):
        context(name, data)
