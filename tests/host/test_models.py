"""Every kind of model, through a file and the default checklist.

The expected scores are those of the user's own object.
"""

import pickle
from dataclasses import is_dataclass
from pathlib import Path

import joblib
import lightgbm
import numpy as np
import pandas as pd
import pygam
import pytest
import statsmodels.api as sm
import xgboost
from helpers import FEATURES, Run, context, mixed
from sklearn import ensemble
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, OneHotEncoder, OrdinalEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from validator.config import ModelSettings
from validator.model.opening import open_model

pytestmark = pytest.mark.filterwarnings("ignore")
TREES = "the exact tree engine"
ADDITIVE = "closed forms"
GENERIC = "batched calls"
LEVELS = ["sales", "other", "clerk", "manager"]  # not in sorted order
QUICK = {"lime": {"cases": 1, "samples": 200, "seeds": 2}, "local_shap": {"cases": 1}}


def numbers(data):
    return data[FEATURES]


def complete(data):
    return data[["a", "c", "d"]]


def text(data):
    return data[[*FEATURES, "job"]]


def native(data):
    return text(data).astype({"job": pd.CategoricalDtype(LEVELS)})


def prepared(last, encoder=None, **options):
    columns = (
        (encoder or OneHotEncoder(), ["job"]),
        (make_pipeline(SimpleImputer(add_indicator=True), StandardScaler()), FEATURES),
    )
    return make_pipeline(make_column_transformer(*columns, **options), last)


def saved(model, write=None, name="model.pkl"):
    (write or (lambda path: Path(path).write_bytes(pickle.dumps(model))))(name)
    return name


def classifier(make, view, save=saved):
    def build(train):
        model = make().fit(view(train), train["default"])
        return save(model), lambda data: model.predict_proba(view(data))[:, 1]

    return build


def regressor(make, view):
    def build(train):
        model = make().fit(view(train), train["lgd"])
        return saved(model), lambda data: model.predict(view(data))

    return build


def xgb(**settings):
    return xgboost.XGBClassifier(**{"n_estimators": 12, "max_depth": 3} | settings)


def lgb(**settings):
    return lightgbm.LGBMClassifier(
        **{"n_estimators": 12, "num_leaves": 8, "verbose": -1, "n_jobs": 1} | settings
    )


def cat(**settings):
    return pytest.importorskip("catboost").CatBoostClassifier(
        12, depth=3, verbose=0, allow_writing_files=False, thread_count=1, **settings
    )


def xgb_booster(name):
    def build(train):
        model = xgboost.train(
            {"objective": "binary:logistic", "max_depth": 3},
            xgboost.DMatrix(numbers(train), train["default"]),
            12,
        )
        file = saved(model, None if name.endswith("pkl") else model.save_model, name)
        return file, lambda data: model.predict(xgboost.DMatrix(numbers(data)))

    return build


def lgb_booster(name):
    def build(train):
        model = lightgbm.train(
            {"objective": "binary", "verbose": -1},
            lightgbm.Dataset(native(train), train["default"]),
            12,
        )
        file = saved(model, None if name.endswith("pkl") else model.save_model, name)
        return file, lambda data: model.predict(native(data))

    return build


def statsmodels(make):
    def build(train):
        model = make(train["default"], sm.add_constant(complete(train))).fit(disp=0)
        return saved(model), lambda data: model.predict(sm.add_constant(complete(data)))

    return build


def gam(train):
    model = pygam.LogisticGAM(pygam.s(0, 6) + pygam.l(1) + pygam.f(2)).fit(
        complete(train).to_numpy(), train["default"]
    )
    return saved(model), lambda data: model.predict_proba(complete(data).to_numpy())


def card():
    optbinning = pytest.importorskip("optbinning")
    return optbinning.Scorecard(optbinning.BinningProcess([*FEATURES, "job"]), LogisticRegression())


def onnx(train):
    model = LogisticRegression().fit(complete(train).to_numpy(), train["default"])
    graph = pytest.importorskip("skl2onnx", exc_type=ImportError).to_onnx(
        model, complete(train).to_numpy("f4")
    )
    Path("model.onnx").write_bytes(graph.SerializeToString())
    return "model.onnx", lambda data: model.predict_proba(complete(data).to_numpy())[:, 1]


def function(train):
    Path("scoring.py").write_text(
        "import numpy as np\n"
        "def pd(X):\n"
        "    return 1 / (1 + np.exp(1 - X['a'] - (X['job'] == 'sales')))\n"
    )
    return "scoring.py:pd", lambda data: 1 / (1 + np.exp(1 - data.a - (data.job == "sales")))


def skops(model):
    return saved(
        model, lambda path: pytest.importorskip("skops.io").dump(model, path), "model.skops"
    )


def natively(name):
    return lambda model: saved(model, model.save_model, name)


def compressed(how):
    return lambda model: saved(
        model, lambda path: joblib.dump(model, path, compress=how), "model.joblib"
    )


KINDS = {
    "xgboost": (classifier(xgb, numbers), TREES),
    "xgboost categories": (
        classifier(lambda: xgb(enable_categorical=True, max_cat_to_onehot=1), native),
        TREES,
    ),
    "xgboost dart": (classifier(lambda: xgb(booster="dart", rate_drop=0.3), numbers), TREES),
    "xgboost json": (classifier(xgb, numbers, natively("model.json")), TREES),
    "xgboost booster": (xgb_booster("model.pkl"), TREES),
    "xgboost booster ubj": (xgb_booster("model.ubj"), TREES),
    "xgboost sparse one-hot": (
        classifier(lambda: prepared(xgb(), sparse_threshold=1), text),
        TREES,
    ),
    "lightgbm": (classifier(lgb, native), TREES),
    "lightgbm booster": (lgb_booster("model.pkl"), TREES),
    "lightgbm text": (lgb_booster("model.txt"), TREES),
    "catboost": (classifier(lambda: cat(cat_features=["job"]), text), GENERIC),
    "catboost cbm": (classifier(cat, numbers, natively("model.cbm")), TREES),
    "logistic pipeline": (
        classifier(lambda: prepared(LogisticRegression()), text, compressed("zlib")),
        ADDITIVE,
    ),
    "binned logistic": (
        classifier(
            lambda: make_pipeline(KBinsDiscretizer(3), LogisticRegression()),
            complete,
            compressed("xz"),
        ),
        ADDITIVE,
    ),
    "tree": (classifier(lambda: DecisionTreeClassifier(max_depth=4), numbers), TREES),
    "forest": (
        classifier(
            lambda: prepared(ensemble.RandomForestClassifier(8), OrdinalEncoder()),
            text,
            compressed("gzip"),
        ),
        TREES,
    ),
    "extra trees": (
        classifier(lambda: ensemble.ExtraTreesClassifier(5, max_depth=5), complete),
        TREES,
    ),
    "gradient boosting": (
        classifier(lambda: ensemble.GradientBoostingClassifier(n_estimators=10), complete),
        TREES,
    ),
    "histogram boosting": (
        classifier(
            lambda: ensemble.HistGradientBoostingClassifier(
                max_iter=10, categorical_features=["d", "job"]
            ),
            native,
        ),
        TREES,
    ),
    "search": (
        classifier(
            lambda: GridSearchCV(
                prepared(LogisticRegression()), {"logisticregression__C": [0.1, 1]}, cv=2
            ),
            text,
        ),
        ADDITIVE,
    ),
    "calibrated": (
        classifier(
            lambda: CalibratedClassifierCV(prepared(GaussianNB()), method="isotonic", cv=2), text
        ),
        GENERIC,
    ),
    "stacked": (
        classifier(
            lambda: ensemble.StackingClassifier(
                [("x", xgb(n_estimators=3)), ("l", LogisticRegression())], cv=2
            ),
            complete,
        ),
        GENERIC,
    ),
    "network": (
        classifier(
            lambda: prepared(MLPClassifier((5,), max_iter=30, learning_rate_init=0.02)), text
        ),
        "the network's own weights",
    ),
    "skops": (classifier(lambda: prepared(LogisticRegression()), text, skops), ADDITIVE),
    "logit": (statsmodels(sm.Logit), ADDITIVE),
    "probit": (statsmodels(sm.Probit), ADDITIVE),
    "glm": (statsmodels(lambda y, X: sm.GLM(y, X, sm.families.Binomial())), ADDITIVE),
    "pygam": (gam, ADDITIVE),
    "optbinning": (classifier(card, text), ADDITIVE),
    "onnx": (onnx, GENERIC),
    "function": (function, GENERIC),
    "lgd booster": (
        regressor(lambda: xgboost.XGBRegressor(n_estimators=10, max_depth=3), numbers),
        TREES,
    ),
    "lgd linear": (regressor(lambda: prepared(LinearRegression()), text), ADDITIVE),
}


WITHOUT_TRAINING_SETTINGS = {
    "xgboost json",
    "xgboost booster",
    "xgboost booster ubj",
    "lightgbm booster",
    "lightgbm text",
    "catboost cbm",
    "optbinning",
    "onnx",
    "function",
}


def with_lgd(data):
    return data.assign(lgd=0.4 + 0.1 * data.a + 0.2 * data["default"])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.slow
def test_kind(kind, monkeypatch):
    monkeypatch.setattr("validator.methods.scorers.PREDICTIONS_PER_TASK", 50_000)
    train = with_lgd(mixed(800, 1))
    data = with_lgd(mixed(400, 2))
    build, route = KINDS[kind]
    model, own_scores = build(train)
    data[data.columns[::-1]].to_parquet("data.parquet")
    config = {
        "checks": QUICK,
        "model": {"features": ["a", "c", "d"]} if kind in ("pygam", "onnx") else {},
    }
    if kind == "xgboost categories" and xgboost.__version__ < "3.1":
        config["features"] = {"job": {"levels": LEVELS}}
    np.testing.assert_allclose(
        context(model, "data.parquet", config=config).data.score, own_scores(data), atol=1e-6
    )
    data.to_csv("data.csv", index=False)
    np.testing.assert_allclose(
        context(model, "data.csv", config=config).data.score, own_scores(data), atol=1e-6
    )
    run = Run(model, "data.parquet", reference=train, config=config)
    assert not run.errors and run.verdict != "incomplete"
    assert run.results.run.route.startswith(route), run.results.run.route
    untested = [part.why for check in run.checks.values() for part in check.untested]
    assert "failed" not in " ".join(untested)
    assert run.checks["calibration"].status == (
        "not_applicable" if kind.startswith("lgd") else "measured"
    )
    assert {path.name.split(".")[0] for path in Path().iterdir()} <= {
        "model",
        "data",
        "scoring",
        "__pycache__",
    }


def assert_plain(value):
    """Only values, containers, arrays and this package's own records, at any depth."""
    if is_dataclass(value):
        assert type(value).__module__.startswith("validator.")
        assert_plain(vars(value))
    elif isinstance(value, dict):
        assert_plain([*value, *value.values()])
    elif isinstance(value, list | tuple | set):
        for member in value:
            assert_plain(member)
    elif isinstance(value, np.ndarray):
        assert not value.dtype.hasobject
    else:
        assert isinstance(value, str | bytes | int | float | np.number | None), type(value)


@pytest.mark.parametrize("kind", KINDS)
def test_the_description_is_plain_data_and_true_to_the_kind(kind):
    build, route = KINDS[kind]
    file, _ = build(with_lgd(mixed(300, 1)))
    description = open_model(file, False, ModelSettings()).adapt().description
    assert_plain(description)
    assert (description.trees is not None) == (route == TREES)
    assert (description.coefficients is not None) == (route == ADDITIVE)
    assert description.is_tree_ensemble == (route == TREES or kind.startswith("catboost"))
    assert description.shares_thread_count == kind.startswith("lightgbm")
    assert description.can_refit == (kind not in WITHOUT_TRAINING_SETTINGS)


@pytest.mark.parametrize(
    "make",
    [
        KNeighborsClassifier,
        lambda: ensemble.AdaBoostClassifier(n_estimators=3),
        ensemble.BaggingClassifier,
        lambda: ensemble.VotingClassifier([("n", GaussianNB())], voting="soft"),
    ],
)
@pytest.mark.parametrize("protocol", [2, 5])
def test_other_estimators_load_without_trust(make, protocol):
    data = mixed(200)
    model = make().fit(complete(data), data["default"])
    Path("model.pkl").write_bytes(pickle.dumps(model, protocol))
    np.testing.assert_allclose(
        context("model.pkl", data).data.score, model.predict_proba(complete(data))[:, 1]
    )
