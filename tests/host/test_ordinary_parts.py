"""The rules that hold the parts of add-on libraries. No payload does more than make a folder."""

import copy
import functools
import pickle
from pathlib import Path

import category_encoders as ce
import numpy as np
import pandas as pd
import pytest
import scipy.stats
import statsmodels.api as sm
from feature_engine.creation import MathFeatures
from feature_engine.pipeline import Pipeline as FeatureEnginePipeline
from imblearn.ensemble import BalancedBaggingClassifier
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import Pipeline as SamplingPipeline
from interpret.glassbox import ExplainableBoostingClassifier
from sklearn.base import clone
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer
from sklearn.impute._iterative import _ImputerTriplet
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer
from sklearn.model_selection import GridSearchCV, KFold, RepeatedKFold
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from statsmodels.base.l1_slsqp import fit_l1_slsqp

from validator.errors import InputError
from validator.host.files import load

pytestmark = pytest.mark.filterwarnings("ignore")
MARKER = Path("marker")
RANDOM = np.random.default_rng(0)
X = pd.DataFrame(RANDOM.random((60, 2)), columns=["a", "b"])
Y = (RANDOM.random(60) < X.a).astype(int)


def having(thing, **attributes):
    vars(thing).update(attributes)
    return thing


def loaded(thing, trusted=False):
    Path("model").write_bytes(pickle.dumps(thing))
    return load("model", trusted, []).thing


def arithmetic(func):
    return having(MathFeatures(["a", "b"], "sum"), func=func)


def imputer_with(estimator):
    return having(IterativeImputer(), imputation_sequence_=[_ImputerTriplet(0, [1], estimator)])


UNFIT_STATES = {
    "'to_pickle' in func": lambda: arithmetic("to_pickle"),
    "'eval' in func": lambda: arithmetic(["sum", "eval"]),
    "a dict in func": lambda: arithmetic({"a": "eval"}),
    "a tuple in func": lambda: arithmetic([("sum", "eval")]),
    "a Index in func": lambda: arithmetic(pd.Index(["eval"], dtype=object)),
    "a ndarray in func": lambda: GridSearchCV(arithmetic("sum"), {"func": [np.zeros(1)]}),
    "log in mapping": lambda: having(ce.WOEEncoder(), mapping={"a": np.log}),
    "log in handle_unknown": lambda: ce.OrdinalEncoder(handle_unknown=np.log),
    "DataFrame in ordinal_encoder": lambda: having(ce.WOEEncoder(), ordinal_encoder=X),
    "KFold in ordinal_encoder": lambda: having(ce.WOEEncoder(), ordinal_encoder=KFold()),
    "HashingEncoder": ce.HashingEncoder,
    "GLMMEncoder": ce.GLMMEncoder,
    "log in sampling_strategy": lambda: SMOTE(sampling_strategy=np.log),
    "KFold in sampler": lambda: BalancedBaggingClassifier(sampler=KFold()),
    "log in callback": lambda: having(ExplainableBoostingClassifier(), callback=np.log),
    "DataFrame in imputation_sequence_": lambda: imputer_with(X),
    "_Scorer in imputation_sequence_": lambda: imputer_with(get_scorer("r2")),
    "something else to repeat": lambda: having(RepeatedKFold(), cv=SamplingPipeline),
    "KFold in cv": lambda: GridSearchCV(LogisticRegression(), {}, cv=KFold),
    "norm_gen in func": lambda: FunctionTransformer(scipy.stats.norm),
    "fit_l1_slsqp in func": lambda: FunctionTransformer(fit_l1_slsqp),
    "calls partial": lambda: FunctionTransformer(functools.partial(fit_l1_slsqp)),
}


@pytest.mark.parametrize("cause", UNFIT_STATES)
def test_a_state_must_fit_its_class(cause):
    part = UNFIT_STATES[cause]()
    with pytest.raises(InputError, match=f"{cause}.*--trust-model"):
        loaded(part)
    assert type(loaded(part, trusted=True)) is type(part)


def test_the_text_in_a_links_distribution_is_not_executed():
    result = sm.GLM(Y, X, family=sm.families.Binomial(sm.families.links.Probit())).fit()
    expected = result.predict(X)
    altered = copy.copy(scipy.stats.norm)
    altered._parse_arg_template += "\n__import__('os').mkdir('marker')"
    result.model.family.link.dbn = altered
    np.testing.assert_array_equal(loaded(result).predict(X), expected)
    assert not MARKER.exists()
    loaded(result, trusted=True)
    assert MARKER.is_dir()


@pytest.mark.parametrize("kind", [SamplingPipeline, FeatureEnginePipeline])
def test_another_librarys_pipeline_keeps_no_cache(kind):
    original = kind([("scale", StandardScaler()), ("last", LogisticRegression())], memory="marker")
    clone(loaded(original)).fit(X, Y)
    assert not MARKER.exists()
    clone(loaded(original, trusted=True)).fit(X, Y)
    assert MARKER.is_dir()


def test_a_repeated_splitter_splits_as_it_did():
    original = RepeatedKFold(n_splits=2, n_repeats=2, random_state=0)
    np.testing.assert_equal(list(loaded(original).split(X)), list(original.split(X)))


def test_a_skops_file_keeps_its_named_tuples():
    gaps = X.mask(X < 0.2)
    original = IterativeImputer(max_iter=2).fit(gaps)
    pytest.importorskip("skops.io").dump(original, "model")
    found = load("model", False, []).thing.transform(gaps)
    np.testing.assert_array_equal(found, original.transform(gaps))
