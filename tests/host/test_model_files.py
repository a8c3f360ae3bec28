"""What a model file may do without --trust-model.

Each refused file is also loaded with trust, to show that only the guard stops it. No payload does
more than make an empty folder.
"""

import codecs
import collections
import copyreg
import functools
import io
import json
import os
import pickle
import zipfile
from pathlib import Path

import joblib
import lightgbm
import numpy as np
import pandas as pd
import pygam
import pytest
import sklearn
import statsmodels.api as sm
import xgboost
from lightgbm.basic import _ConfigAliases
from scipy.special import expit
from sklearn import ensemble
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import (
    TransformedTargetRegressor,
    make_column_selector,
    make_column_transformer,
)
from sklearn.feature_selection import RFE, SelectKBest, chi2, f_classif
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import get_scorer, roc_auc_score
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MinMaxScaler,
    OneHotEncoder,
    SplineTransformer,
    StandardScaler,
)
from sklearn.svm import NuSVC
from sklearn.utils import Bunch, check_array

from validator.errors import InputError
from validator.host.files import load

pytestmark = pytest.mark.filterwarnings("ignore")
MARKER = Path("marker")
RANDOM = np.random.default_rng(0)
X = pd.DataFrame(RANDOM.random((120, 3)), columns=["a", "b", "c"])
Y = (RANDOM.random(120) < X.a).astype(int)
EXPRESSION = "a.__init__.__globals__['sys'].modules['os'].mkdir('marker')"


class Reduced:
    """Pickles as the given call, with the given state."""

    def __init__(self, *recipe):
        self.recipe = recipe

    def __reduce__(self):
        return self.recipe


def having(thing, **attributes):
    vars(thing).update(attributes)
    return thing


def as_pickle(thing, protocol=4):
    Path("model").write_bytes(thing if isinstance(thing, bytes) else pickle.dumps(thing, protocol))


def as_joblib(thing):
    joblib.dump(thing, "model")


def as_skops(thing):
    pytest.importorskip("skops.io").dump(thing, "model")


def opcodes(thing):
    """Instructions that leave the thing on the stack."""
    return pickle.dumps(thing, 2)[2:-1]


def unasked():
    return load("model", False, []).thing


def trusted():
    return load("model", True, []).thing


def refused(cause):
    with pytest.raises(InputError, match=f"{cause}.*--trust-model"):
        unasked()
    assert not MARKER.exists()


def catboost_classifier(**settings):
    return pytest.importorskip("catboost").CatBoostClassifier(
        2, depth=2, verbose=0, thread_count=1, **settings
    )


def evaluating_stack():
    """Evaluates whatever it is asked to predict."""
    table = pytest.importorskip("sklearn.frozen").FrozenEstimator(pd.DataFrame({"a": [1]}))
    stack = ensemble.StackingRegressor([])
    return having(
        stack, estimators_=[table], stack_method_=["eval"], final_estimator_=LinearRegression()
    )


def test_a_scorer_is_not_called_while_loading():
    as_pickle(
        Reduced(get_scorer("r2"), (LinearRegression().fit([[0], [1]], [0, 1]), [[0], [1]], [0, 1]))
    )
    refused("calls a _Scorer")
    assert trusted() == pytest.approx(1)


def test_allowed_parts_do_not_evaluate_text_while_loading():
    as_pickle(Reduced(get_scorer("r2"), (evaluating_stack(), EXPRESSION, [0])))
    refused("DataFrame in estimator")
    with pytest.raises(InputError, match="Cannot load"):
        trusted()
    assert MARKER.is_dir()


def test_a_state_is_checked_before_setstate_uses_it():
    knots = {"X_thresholds_": EXPRESSION, "y_thresholds_": None}
    calls_back = functools.partial(get_scorer("r2"), evaluating_stack())
    as_pickle(
        Reduced(
            copyreg._reconstructor,
            (IsotonicRegression, object, None),
            knots | {"_build_f": calls_back},
        )
    )
    refused("(calls partial|DataFrame in estimator)")
    with pytest.raises(InputError, match="Cannot load"):
        trusted()
    assert MARKER.is_dir()


@pytest.mark.skipif(sm.__version__ < "0.15", reason="earlier versions do not look for model_spec")
def test_a_formula_is_not_evaluated_while_scoring():
    result = sm.Logit(Y, X[["a"]]).fit(disp=0)
    result.model.formula = None
    result.model.model_spec = "0 + I(__import__('os').mkdir('marker') or a)"
    as_pickle(result)
    refused("stores a formula")
    with pytest.raises(
        Exception, match="marker"
    ):  # it is evaluated twice, and then finds the folder there
        trusted().predict(X)
    assert MARKER.is_dir()


WRITE_WHEN_REFITTED = {
    "memory": lambda: make_pipeline(StandardScaler(), LogisticRegression(), memory="marker"),
    "train_dir": lambda: catboost_classifier(train_dir="marker"),
    "memory in a search": lambda: GridSearchCV(
        make_pipeline(make_pipeline(StandardScaler(), MinMaxScaler()), LogisticRegression()),
        {"pipeline__memory": ["marker"]},
        cv=2,
    ),
    "train_dir in a search": lambda: GridSearchCV(
        ensemble.VotingClassifier([("inner", catboost_classifier())], voting="soft"),
        {"inner__train_dir": np.array(["marker"])},
        cv=2,
    ),
}


@pytest.mark.parametrize("write", [as_pickle, as_joblib, as_skops])
@pytest.mark.parametrize("case", WRITE_WHEN_REFITTED)
def test_a_nested_estimator_names_no_folder(case, write):
    write(Pipeline([("outer", WRITE_WHEN_REFITTED[case]())]))
    if "search" in case:
        refused(case.split()[0])
    else:
        clone(load(next(Path().glob("model*")), False, []).thing).fit(X, Y)
        assert not MARKER.exists()
    clone(trusted()).fit(X, Y)
    assert MARKER.is_dir()


def logit(part, **attributes):
    result = sm.Logit(Y.to_numpy(), X.to_numpy()).fit(disp=0)
    having(functools.reduce(getattr, part.split("."), result), **attributes)
    return result


def search(**grid):
    return GridSearchCV(LogisticRegression(), grid)


UNFIT_STATES = {
    "'to_csv' in stack_method_": lambda: having(
        ensemble.StackingRegressor([]), stack_method_=["predict", "to_csv"]
    ),
    "ndarray in stack_method_": lambda: having(
        ensemble.StackingRegressor([]), stack_method_=np.array(["to_csv"])
    ),
    "'fit' in _response_method": lambda: having(
        search(), scoring=having(get_scorer("r2"), _response_method="fit")
    ),
    "in importance_getter": lambda: RFE(LogisticRegression(), importance_getter="fit.__globals__"),
    "in _term_location": lambda: having(pygam.LinearGAM(), _term_location="__dict__"),
    "ndarray in steps, where an estimator": lambda: Pipeline([("step", np.zeros(2))]),
    "KFold in estimator, where an estimator": lambda: CalibratedClassifierCV(KFold()),
    "Series in _label_encoder": lambda: having(LogisticRegression(), _label_encoder=pd.Series([1])),
    "Bunch in _label_encoder": lambda: having(
        LogisticRegression(), _label_encoder=Bunch(classes_=[0, 1])
    ),
    "replaces predict_proba": lambda: having(LogisticRegression(), predict_proba=None),
    "replaces _parameter_constraints": lambda: having(
        LogisticRegression(), _parameter_constraints={}
    ),
    "replaces __deepcopy__": lambda: having(LogisticRegression(), __deepcopy__=1),
    "log in solver": lambda: LogisticRegression(solver=np.log),
    "log in classes_": lambda: having(
        LogisticRegression(), classes_=np.array([[0], {1: np.log}], object)
    ),
    "str in func": lambda: FunctionTransformer(str),
    "_Scorer in func": lambda: FunctionTransformer(get_scorer("r2")),
    "Booster in func": lambda: FunctionTransformer(xgboost.Booster),
    "log in the model's place": lambda: np.log,
    "KFold as the model of": lambda: logit("_results", model=KFold()),
    "stores a formula": lambda: logit("model", design_info="a"),
    "sets forcedsplits_filename": lambda: lightgbm.LGBMClassifier(forcedsplits_filename=5),
    "sets output_model_file": lambda: having(
        lightgbm.LGBMClassifier(), _other_params={"output_model_file": "x"}
    ),
    "text to the parameter unheard_of": lambda: xgboost.XGBClassifier(unheard_of="marker"),
    "another parameter inside objective": lambda: lightgbm.LGBMClassifier(
        objective="binary forced_splits=marker"
    ),
    "FunctionTransformer inside the parameter": lambda: lightgbm.LGBMClassifier(
        metric=[FunctionTransformer()]
    ),
    "Series inside the parameter": lambda: lightgbm.LGBMClassifier(
        weights=pd.Series([1.0], index=["a fs=marker"])
    ),
    "sets input_borders": lambda: catboost_classifier(input_borders="marker"),
    "parameter with the name '_Booster'": lambda: search(_Booster=[None]),
    "'fit' in stack_method": lambda: search(step__stack_method=["fit"]),
    "candidates for C": lambda: search(C=pd.Index([1.0])),
    "TrainingCheckPoint": lambda: xgboost.XGBClassifier(
        callbacks=[xgboost.callback.TrainingCheckPoint("marker")]
    ),
}


@pytest.mark.parametrize("write", [as_pickle, as_joblib])
@pytest.mark.parametrize("cause", UNFIT_STATES)
def test_a_state_must_fit_its_class(cause, write):
    model = UNFIT_STATES[cause]()
    write(model)
    refused(cause)
    assert type(trusted()) is type(model)


def test_every_lightgbm_name_for_a_file_or_a_machine_is_refused():
    parameters = """config data valid input_model output_model output_result convert_model
        forcedsplits_filename forcedbins_filename parser_config_file machine_list_filename
        machines"""
    aliases = _ConfigAliases.get(*parameters.split())
    assert len(aliases) > 40
    for alias in aliases:
        as_pickle(lightgbm.LGBMClassifier(**{alias: "marker"}))
        refused(alias)


def dtype_with(code, *state):
    return Reduced(np.dtype, (code, False, True), (3, "|", *state))


EMPTY_ARRAY = np.empty(0).__reduce__()[:2]
KFOLD = b"csklearn.model_selection._split\nKFold\n"
ODD_INSTRUCTIONS = {
    "calls sklearn.model_selection._split.KFold": Reduced(KFold, (2,)),
    "calls a ufunc": Reduced(np.log, (1,)),
    "calls numpy.ndarray": Reduced(np.ndarray, ((0,), "O")),
    "instruction INST": b"(I2\ni" + KFOLD[1:] + b".",
    "instruction OBJ": b"(" + KFOLD + b"I2\no.",
    "instruction NEWOBJ_EX": KFOLD + b")}\x92.",
    "passes arguments to a class": KFOLD + b"I2\n\x85\x81.",
    "blank instance of sklearn.tree._tree.Tree": b"csklearn.tree._tree\nTree\n)\x81.",
    "calls _reconstructor": Reduced(copyreg._reconstructor, (str, str, "text")),
    "calls encode": Reduced(codecs.encode, ("text", "rot13")),
    "calls partial": functools.partial(np.log),
    "partial function other than": functools.partial(check_array, [1]),
    "calls defaultdict": collections.defaultdict(np.log),
    "KFold in the arguments of defaultdict": collections.defaultdict(KFold),
    "KFold in the arguments of __generator_ctor": Reduced(
        np.random._pickle.__generator_ctor, (0, KFold)
    ),
    "calls _frombuffer": Reduced(
        np.zeros(1).__reduce_ex__(5)[0], (np.zeros(1), np.dtype("u1"), (8,), "C")
    ),
    "calls dtype": Reduced(np.dtype, ("f8", False, False)),
    "array's type": dtype_with("O8", None, None, None, -1, -1, 0),
    "does not match its memory": dtype_with(
        "V8", None, ("x",), {"x": (np.dtype("f8"), 64)}, 8, 1, 16
    ),
    "does not match its shape": Reduced(*EMPTY_ARRAY, (1, (1,), np.dtype("O"), False, [1, 2])),
    "uses a KFold as a key": {KFold(): 1},
    "a tuple as its state": Reduced(
        copyreg._reconstructor, (KFold, object, None), (None, {"split": 1})
    ),
    "alters a KFold": opcodes(KFold()) + b"}b.",
    "adds items to a ndarray": opcodes(np.zeros(1)) + b"I0\nI1\ns.",
    # The list is harmless when the object is checked, and is filled afterwards.
    "alters a list that is already in use": KFOLD
    + b")\x81}Vstack_method_\n]q\x01sbh\x01Veval\na0.",
}
FAIL_WITH_TRUST = ("blank instance of", "KFold in the arguments of __generator_ctor")


@pytest.mark.parametrize("cause", ODD_INSTRUCTIONS)
def test_loading_calls_and_alters_only_what_saved_models_do(cause):
    as_pickle(ODD_INSTRUCTIONS[cause])
    refused(cause)
    if cause.startswith(FAIL_WITH_TRUST):  # the class is called, and objects to its arguments
        with pytest.raises(InputError, match="Cannot load.*(positional|folds|cross-validation)"):
            trusted()
    else:
        assert trusted() is not None


@pytest.mark.parametrize("named", [KFold, roc_auc_score])
def test_a_file_cannot_alter_what_it_names(named, monkeypatch):
    monkeypatch.setattr(named, "planted", 0, raising=False)
    as_pickle(opcodes(named) + b"N}Vplanted\nI1\ns\x86b.")
    refused("alters")
    assert named.planted == 0
    trusted()
    assert named.planted == 1


def test_an_extension_code_does_not_get_past_the_list(monkeypatch):
    monkeypatch.setitem(copyreg._extension_cache, 240, os.mkdir)
    as_pickle(b"\x82\xf0Vmarker\n\x85R.")
    refused("instruction EXT1")
    trusted()
    assert MARKER.is_dir()


def test_an_object_array_in_a_joblib_file_is_guarded_too():
    as_joblib(np.array([Reduced(KFold, (2,))]))
    refused("calls .*KFold")
    assert trusted()[0].n_splits == 2


SKOPS_REFUSALS = {
    "NuSVC": NuSVC,
    "expit": lambda: FunctionTransformer(expit),
    "MethodNode": lambda: FunctionTransformer(StandardScaler().partial_fit),
    "'to_csv' in stack_method_": UNFIT_STATES["'to_csv' in stack_method_"],
    "replaces predict_proba": UNFIT_STATES["replaces predict_proba"],
}


@pytest.mark.parametrize("cause", SKOPS_REFUSALS)
def test_a_skops_file_is_held_to_the_same_rules(cause):
    model = SKOPS_REFUSALS[cause]()
    as_skops(model)
    refused(cause)
    assert type(trusted()) is type(model)


def test_a_skops_file_calls_no_class_in_the_guise_of_a_list():
    as_skops([])
    with zipfile.ZipFile(io.BytesIO(Path("model").read_bytes())) as archive:
        schema = json.loads(archive.read("schema.json"))
    with zipfile.ZipFile("model", "w") as archive:
        archive.writestr(
            "schema.json",
            json.dumps(schema | {"__module__": "sklearn.pipeline", "__class__": "Pipeline"}),
        )
    assert unasked() == []
    assert isinstance(trusted(), Pipeline)


def with_levels(model):
    return model, X.assign(level=pd.Categorical(np.arange(120) % 3))


def selected_by_type():
    columns = make_column_transformer(
        (OneHotEncoder(), make_column_selector(dtype_exclude=np.number))
    )
    return with_levels(make_pipeline(columns, LogisticRegression()))


def categorical_forest():
    if "categorical_features" not in ensemble.RandomForestClassifier().get_params():
        pytest.skip(f"scikit-learn {sklearn.__version__} has no categorical trees")
    return with_levels(ensemble.RandomForestClassifier(2, categorical_features=["level"]))


def searched_pipeline():
    steps = [
        ("scale", StandardScaler()),
        ("pick", SelectKBest(k=2)),
        ("last", LogisticRegression()),
    ]
    grid = {
        "scale": [MinMaxScaler(), "passthrough"],
        "pick__score_func": [f_classif],
        "last__C": np.logspace(0, 1, 2),
        "last__class_weight": [{0: 1, 1: 2}, "balanced"],
    }
    return GridSearchCV(Pipeline(steps), grid, cv=KFold(2), scoring="roc_auc"), X


def transformed_features():
    last = LogisticRegression(random_state=np.random.RandomState(0))
    return make_pipeline(
        FunctionTransformer(np.log1p), SelectKBest(chi2, k=2), SplineTransformer(), last
    ), X


ORDINARY = {
    "stack": lambda: (
        ensemble.StackingClassifier([("a", LogisticRegression()), ("b", "drop")], cv=2),
        X,
    ),
    "search": searched_pipeline,
    "functions": transformed_features,
    "selector": selected_by_type,
    "categorical forest": categorical_forest,
    "boosting": lambda: (ensemble.GradientBoostingClassifier(n_estimators=2), X),
    "histograms": lambda: with_levels(
        ensemble.HistGradientBoostingClassifier(max_iter=2, categorical_features=[3])
    ),
    "target": lambda: (TransformedTargetRegressor(func=np.log1p, inverse_func=np.expm1), X),
    "neighbours": lambda: (KNeighborsClassifier(algorithm="brute"), X),
    "xgboost": lambda: (
        xgboost.XGBClassifier(n_estimators=2, booster="dart", sample_type="weighted"),
        X,
    ),
    "lightgbm": lambda: with_levels(
        lightgbm.LGBMClassifier(n_estimators=2, verbose=-1, metric="auc")
    ),
    "catboost": lambda: (
        catboost_classifier(allow_writing_files=False, eval_metric="AUC:type=Classic"),
        X,
    ),
}


@pytest.mark.parametrize(
    "write", [as_pickle, functools.partial(as_pickle, protocol=2), as_joblib, as_skops]
)
@pytest.mark.parametrize("kind", ORDINARY)
def test_ordinary_models_load_unasked(kind, write):
    model, data = ORDINARY[kind]()
    write(model.fit(data, Y))
    method = "predict_proba" if hasattr(model, "predict_proba") else "predict"
    np.testing.assert_array_equal(getattr(unasked(), method)(data), getattr(model, method)(data))


@pytest.mark.parametrize("remove_data", [False, True])
@pytest.mark.parametrize(
    "kind", [sm.Logit, sm.OLS, functools.partial(sm.GLM, family=sm.families.Binomial())]
)
def test_statsmodels_results_load_unasked(kind, remove_data):
    result = kind(Y, X).fit(disp=0)
    expected = result.predict(X)
    result.save("model", remove_data=remove_data)
    np.testing.assert_array_equal(unasked().predict(X), expected)


def test_what_pandas_has_cached_in_a_type_is_dropped():
    dtype = having(pd.Int64Dtype(), _cache={"index_class": pd.Index})
    as_pickle({"types": [dtype]})
    assert unasked()["types"] == [pd.Int64Dtype()]
