"""A refit is the model again, or there is none."""

import numpy as np
import pytest
import statsmodels.api as sm
from helpers import FEATURES, Run, booster, borrowers, context, fit, linear, mixed
from pytest import approx
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from validator.analysis.refits import Refit, recipe

pytestmark = pytest.mark.filterwarnings("ignore")
DATA, TRAIN = borrowers(), borrowers(seed=1)


def refitted_scores(model, data, **options):
    ctx = context(model, data, **options)
    refit = Refit(ctx, ctx.data.rows).confirmed()
    return refit.output(ctx.data.X)


def by_type():
    columns = make_column_transformer(
        (OneHotEncoder(), make_column_selector(dtype_include="category")),
        (OneHotEncoder(), make_column_selector(dtype_include="int64")),
        (StandardScaler(), make_column_selector(dtype_include="float64")),
    )
    return make_pipeline(columns, LogisticRegression())


@pytest.mark.parametrize(
    ("make", "file"),
    [
        (by_type, "data.parquet"),
        (by_type, "data.csv"),
        (lambda: CalibratedClassifierCV(by_type(), cv=2), "data.parquet"),
        (
            lambda: HistGradientBoostingClassifier(max_iter=10, categorical_features="from_dtype"),
            "data.csv",
        ),
    ],
)
def test_columns_chosen_by_type_stay_chosen(make, file):
    data, features = mixed().astype({"job": "category"}), ["a", "d", "job"]
    model = fit(make(), data, features)
    data.to_parquet("data.parquet")
    data.to_csv("data.csv")
    assert refitted_scores(model, file) == approx(
        model.predict_proba(data[features])[:, 1], abs=1e-6
    )


def test_a_sampler_is_kept():
    sampler = pytest.importorskip("imblearn.under_sampling").RandomUnderSampler(random_state=0)
    model = fit(
        pytest.importorskip("imblearn.pipeline").make_pipeline(sampler, LogisticRegression()), DATA
    )
    assert refitted_scores(model, DATA) == approx(model.predict_proba(DATA[FEATURES])[:, 1])


@pytest.mark.parametrize("kind", ["freq_weights", "var_weights"])
def test_a_glm_keeps_its_class_weights(kind):
    weights = {kind: np.where(DATA["default"], 1, 10)}
    model = sm.GLM(
        DATA["default"], sm.add_constant(DATA[FEATURES]), sm.families.Binomial(), **weights
    ).fit()
    assert refitted_scores(model, DATA) == approx(model.fittedvalues)


@pytest.mark.parametrize("trained_with_weights", [False, True])
def test_the_datas_weights_are_used_if_the_model_used_them(trained_with_weights):
    data = DATA.assign(w=np.where(DATA["default"], 1, 5))
    model = fit(LogisticRegression(), data, sample_weight=data.w if trained_with_weights else None)
    scores = refitted_scores(model, data, config={"data": {"weight": "w"}})
    assert scores == approx(model.predict_proba(data[FEATURES])[:, 1], abs=0.01)


@pytest.mark.parametrize("reference", [None, TRAIN])
@pytest.mark.parametrize(
    ("weight", "words"),
    [
        (np.where(TRAIN["default"], 4, 1), "mean PD"),
        (np.exp(3 * TRAIN.d * (TRAIN["default"] - 0.25)), "of their spread"),
    ],
)
def test_weights_that_the_file_does_not_hold_mean_no_refit(weight, words, reference):
    if words == "of their spread":  # the level is kept, so that only the shape differs
        weight = weight / weight.groupby(TRAIN["default"]).transform("mean")
    model = fit(LogisticRegression(), TRAIN, sample_weight=weight)
    run = Run(model, DATA, "shap_stability,gam_benchmark", reference=reference)
    note = run.checks["shap_stability"].untested[0].why
    assert "cannot be refitted" in note and (words in note or "mean PD" in note)
    assert (
        run.status("reasons-after-refit") == "not_assessed"
        and run.status("looks-in-sample") == "not_assessed"
    )


@pytest.mark.parametrize("with_reference", [False, True])
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", ["logistic", "booster", "overfitted", "forest", "linear"])
def test_a_whole_recipe_is_trusted(kind, seed, with_reference):
    train, data = (
        borrowers(rows, lambda X: linear(X) - 1.5, 10 * seed + rows) for rows in (1500, 1000)
    )
    if kind == "linear":
        train, data = (
            part[FEATURES].assign(lgd=part.a + part["default"]) for part in (train, data)
        )
    model = {
        "logistic": lambda: fit(LogisticRegression(), train),
        "booster": lambda: booster(train),
        "overfitted": lambda: booster(train, n_estimators=100, max_depth=6),
        "forest": lambda: fit(RandomForestClassifier(20, random_state=0), train),
        "linear": lambda: LinearRegression().fit(train[FEATURES], train.lgd),
    }[kind]()
    found = recipe(context(model, data, reference=train if with_reference else None))
    assert found.developed_on == with_reference


def test_catboost_with_lists_among_its_settings_in_a_pipeline():
    catboost = pytest.importorskip("catboost")
    last = catboost.CatBoostClassifier(
        10, verbose=0, allow_writing_files=False, class_weights=[1, 2]
    )
    model = fit(make_pipeline(StandardScaler(), last), DATA)
    assert refitted_scores(model, DATA) == approx(
        model.predict_proba(DATA[FEATURES])[:, 1], abs=1e-6
    )
