"""Models built with the usual add-on libraries load unasked, score as they do, and refit.

The expected scores are those of the user's own object.
"""

import pickle
from pathlib import Path

import category_encoders as ce
import joblib
import lightgbm
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import xgboost
from catboost import CatBoostClassifier
from feature_engine import (
    creation,
    discretisation,
    encoding,
    imputation,
    outliers,
    pipeline,
    preprocessing,
    scaling,
    selection,
    transformation,
    wrappers,
)
from imblearn import combine, over_sampling, under_sampling
from imblearn import ensemble as balanced
from imblearn.pipeline import make_pipeline as make_sampling_pipeline
from interpret.glassbox import ExplainableBoostingClassifier, ExplainableBoostingRegressor
from scipy.special import expit, logit
from sklearn import model_selection
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.impute import IterativeImputer
from sklearn.linear_model import HuberRegressor, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import LabelEncoder, OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from validator.errors import InputError
from validator.host.files import load
from validator.host.stated import Stated

pytestmark = pytest.mark.filterwarnings("ignore")
ROWS = 200
JOBS = ["clerk", "manager", "sales"]
RANDOM = np.random.default_rng(0)
NUMBERS = pd.DataFrame(RANDOM.uniform(0.05, 1, (ROWS, 3)), columns=["a", "b", "c"])
MIXED = NUMBERS.assign(job=RANDOM.choice(JOBS, ROWS))
GAPS = NUMBERS.assign(b=NUMBERS.b.mask(NUMBERS.c < 0.2))
Y = (RANDOM.random(ROWS) < 0.6 * NUMBERS.a).to_numpy().astype(int)
LGD = expit(NUMBERS.a + RANDOM.normal(size=ROWS)).to_numpy()


def opened(thing, **stated):
    """Through a joblib file and a pickle, neither of them trusted."""
    joblib.dump(thing, "model.joblib")
    Path("model.pkl").write_bytes(pickle.dumps(thing))
    files = ("model.joblib", "model.pkl")
    return [load(file, False, []).adapt(Stated(**stated)) for file in files]


def scores(model, data):
    if hasattr(model, "predict_proba"):
        return model.predict_proba(data)[:, 1]
    return model.predict(data)


def confirmed(original, data, y=Y):
    """Its description, once it has scored as the original does, before and after a refit."""
    expected = scores(original.fit(data, y), data)
    for model in opened(original):
        np.testing.assert_array_equal(model.predict(data), expected)
    np.testing.assert_allclose(model.refit(data, y, None, None).predict(data), expected, rtol=1e-6)
    return model.description


def before_logistic(*steps):
    return make_pipeline(*steps, LogisticRegression())


def levels_of(description):
    found = description.expects.items()
    return {place: sorted(one.levels) for place, one in found if one.levels is not None}


def numeric_inputs(description):
    return {place for place, one in description.expects.items() if one.numeric}


SAMPLERS = [
    over_sampling.RandomOverSampler,
    over_sampling.SMOTE,
    over_sampling.BorderlineSMOTE,
    over_sampling.SVMSMOTE,
    over_sampling.ADASYN,
    under_sampling.RandomUnderSampler,
    under_sampling.NearMiss,
    under_sampling.TomekLinks,
    under_sampling.EditedNearestNeighbours,
    under_sampling.RepeatedEditedNearestNeighbours,
    under_sampling.AllKNN,
    under_sampling.OneSidedSelection,
    under_sampling.NeighbourhoodCleaningRule,
    under_sampling.ClusterCentroids,
    combine.SMOTEENN,
    combine.SMOTETomek,
]


@pytest.mark.parametrize("kind", SAMPLERS)
def test_samplers(kind):
    sampler = kind(random_state=1) if "random_state" in kind().get_params() else kind()
    description = confirmed(make_sampling_pipeline(sampler, LogisticRegression()), NUMBERS)
    assert numeric_inputs(description) == {0, 1, 2}


def test_a_sampler_of_categories():
    sampler = over_sampling.SMOTENC(["job"], random_state=1)
    columns = make_column_transformer((OneHotEncoder(), ["job"]), remainder="passthrough")
    description = confirmed(make_sampling_pipeline(sampler, columns, LogisticRegression()), MIXED)
    assert levels_of(description) == {3: JOBS}


@pytest.mark.parametrize(
    "kind",
    [
        balanced.BalancedRandomForestClassifier,
        balanced.BalancedBaggingClassifier,
        balanced.EasyEnsembleClassifier,
        balanced.RUSBoostClassifier,
    ],
)
def test_balanced_ensembles(kind):
    original = kind(n_estimators=2, random_state=1)
    if kind is balanced.EasyEnsembleClassifier:
        original.set_params(estimator=LogisticRegression())
    description = confirmed(original, NUMBERS)
    assert description.kind == f"imbalanced-learn {kind.__name__}"
    assert numeric_inputs(description) == {0, 1, 2}
    assert (description.trees is not None) == ("Forest" in kind.__name__)


CATEGORY_ENCODERS = """WOEEncoder TargetEncoder OrdinalEncoder OneHotEncoder CountEncoder
    CatBoostEncoder LeaveOneOutEncoder BinaryEncoder BaseNEncoder GrayEncoder MEstimateEncoder
    JamesSteinEncoder QuantileEncoder RankHotEncoder HelmertEncoder SumEncoder
    BackwardDifferenceEncoder PolynomialEncoder"""


@pytest.mark.parametrize("name", CATEGORY_ENCODERS.split())
def test_category_encoders(name):
    description = confirmed(before_logistic(getattr(ce, name)()), MIXED[["a", "job", "b"]])
    assert levels_of(description) == {1: JOBS}
    assert numeric_inputs(description) == {0, 2}


@pytest.mark.parametrize("dtype", [object, "category", "string"])
def test_category_encoders_of_other_types_and_with_gaps(dtype):
    data = MIXED.assign(job=MIXED.job.mask(MIXED.c < 0.2).astype(dtype), grade=np.arange(ROWS) % 2)
    data = data.astype({"a": "Float64", "grade": "Int64"} if dtype == "string" else {})
    encoders = ce.OneHotEncoder(cols=["grade"]), ce.WOEEncoder(cols=["job"])
    assert levels_of(confirmed(before_logistic(*encoders), data)) == {3: JOBS, 4: [0, 1]}


def test_columns_that_an_encoder_chose_by_type_stay_chosen_in_a_refit():
    as_numbers = NUMBERS.assign(grade=np.arange(ROWS) % 3)
    data = as_numbers.astype({"grade": "category"})
    for encoder in (ce.WOEEncoder(), encoding.WoEEncoder()):
        original = before_logistic(encoder).fit(data, Y)
        refitted = opened(original)[0].refit(as_numbers, Y, None, None)
        np.testing.assert_allclose(refitted.predict(as_numbers), scores(original, data))


def small_tree():
    return DecisionTreeClassifier(max_depth=2, random_state=0)


TREE_SEARCH = {"regression": False, "cv": 2, "param_grid": {"max_depth": [2]}, "random_state": 0}
FEATURE_ENGINE_ENCODERS = [
    encoding.WoEEncoder(),
    encoding.MeanEncoder(),
    encoding.OrdinalEncoder(),
    encoding.OneHotEncoder(),
    encoding.CountFrequencyEncoder(),
    encoding.DecisionTreeEncoder(**TREE_SEARCH),
    wrappers.SklearnTransformerWrapper(OneHotEncoder(sparse_output=False), ["job"]),
]


@pytest.mark.parametrize("encoder", FEATURE_ENGINE_ENCODERS, ids=lambda one: type(one).__name__)
def test_feature_engine_encoders(encoder):
    earlier = imputation.CategoricalImputer(), selection.DropFeatures(["b"]), outliers.Winsorizer()
    description = confirmed(before_logistic(*earlier, encoder), MIXED)
    assert levels_of(description) == {3: JOBS}
    assert numeric_inputs(description) == {0, 2}


@pytest.mark.parametrize(
    "steps",
    [
        [encoding.RareLabelEncoder(n_categories=1, max_n_categories=1), encoding.WoEEncoder()],
        [encoding.OneHotEncoder(top_categories=1)],
        [encoding.OneHotEncoder(drop_last=True)],
    ],
)
def test_an_encoder_that_forgets_levels_claims_none(steps):
    expects = confirmed(before_logistic(*steps), MIXED).expects[3]
    assert expects.categorical
    assert expects.levels is None


def test_feature_engines_own_pipeline():
    original = pipeline.make_pipeline(encoding.WoEEncoder(), LogisticRegression())
    assert levels_of(confirmed(original, MIXED)) == {3: JOBS}


def test_binned_numbers_are_not_taken_for_the_levels_of_their_bins():
    bins = discretisation.EqualFrequencyDiscretiser(q=3, return_object=True)
    description = confirmed(before_logistic(bins, encoding.WoEEncoder()), MIXED)
    assert levels_of(description) == {3: JOBS}
    assert numeric_inputs(description) == {0, 1, 2}


NUMERIC_STEPS = {
    "imputers": [
        imputation.AddMissingIndicator(),
        imputation.MeanMedianImputer(),
        imputation.EndTailImputer(),
        imputation.ArbitraryNumberImputer(),
    ],
    "discretisers": [
        imputation.MeanMedianImputer(),
        discretisation.EqualWidthDiscretiser(["a"]),
        discretisation.GeometricWidthDiscretiser(["a"]),
        discretisation.ArbitraryDiscretiser({"b": [0, 0.5, np.inf]}),
        discretisation.DecisionTreeDiscretiser(["c"], **TREE_SEARCH),
    ],
    "transformers": [
        preprocessing.MatchVariables(missing_values="ignore", match_dtypes=True, verbose=False),
        imputation.MeanMedianImputer(),
        outliers.ArbitraryOutlierCapper({"a": 0.9}),
        transformation.ArcsinTransformer(),
        transformation.PowerTransformer(),
        transformation.ReciprocalTransformer(),
        transformation.BoxCoxTransformer(["a"]),
        transformation.YeoJohnsonTransformer(["a"]),
        transformation.LogTransformer(["b"]),
        transformation.LogCpTransformer(["c"]),
        wrappers.SklearnTransformerWrapper(StandardScaler()),
    ],
    "creators": [
        imputation.MeanMedianImputer(),
        creation.MathFeatures(["a", "b"], ["sum", "max"]),
        creation.RelativeFeatures(["a"], ["c"], ["div"]),
        creation.CyclicalFeatures(["c"]),
    ],
    "selectors": [
        imputation.MeanMedianImputer(),
        selection.DropConstantFeatures(),
        selection.DropDuplicateFeatures(),
        selection.DropCorrelatedFeatures(),
        selection.SmartCorrelatedSelection(),
        selection.DropHighPSIFeatures(threshold=9),
        selection.SelectByInformationValue(bins=2, threshold=1e-9),
        selection.SelectByTargetMeanPerformance(bins=2, cv=2, threshold=0.01),
        selection.SelectBySingleFeaturePerformance(small_tree(), cv=2, threshold=0.51),
    ],
    "recursive selectors": [
        imputation.MeanMedianImputer(),
        selection.RecursiveFeatureElimination(small_tree(), cv=2, threshold=-1),
        selection.RecursiveFeatureAddition(small_tree(), cv=2, threshold=-1),
        selection.SelectByShuffling(small_tree(), cv=2, threshold=-1, random_state=0),
        selection.ProbeFeatureSelection(LogisticRegression(), cv=2, random_state=0),
    ],
    "relevance": [
        imputation.MeanMedianImputer(),
        scaling.MeanNormalizationScaler(),
        selection.MRMR(method="FCQ", max_features=2),
    ],
    "scikit-learn": [
        IterativeImputer(max_iter=2, random_state=0),
        SequentialFeatureSelector(LogisticRegression(), n_features_to_select=1, cv=2),
    ],
}


@pytest.mark.parametrize("kind", NUMERIC_STEPS)
def test_steps_on_numbers(kind):
    assert numeric_inputs(confirmed(before_logistic(*NUMERIC_STEPS[kind]), GAPS)) == {0, 1, 2}


@pytest.mark.parametrize(
    "splitter",
    [
        model_selection.RepeatedStratifiedKFold(n_splits=2, n_repeats=1, random_state=0),
        model_selection.RepeatedKFold(n_splits=2, n_repeats=1, random_state=0),
        model_selection.PredefinedSplit(np.arange(ROWS) % 2),
        model_selection.StratifiedGroupKFold(2),
        model_selection.GroupShuffleSplit(2),
        model_selection.LeaveOneGroupOut(),
    ],
    ids=lambda one: type(one).__name__,
)
def test_splitters(splitter):
    search = model_selection.GridSearchCV(LogisticRegression(), {"C": [1]}, cv=splitter)
    search.fit(NUMBERS, Y, groups=np.arange(ROWS) % 2)
    for model in opened(search):
        np.testing.assert_array_equal(model.predict(NUMBERS), scores(search, NUMBERS))


def test_a_tuned_threshold():
    if not hasattr(model_selection, "TunedThresholdClassifierCV"):
        pytest.skip("it came with scikit-learn 1.5")
    original = model_selection.TunedThresholdClassifierCV(LogisticRegression(), cv=2)
    assert confirmed(original, NUMBERS).task == "classification"


def test_a_robust_regression():
    assert confirmed(HuberRegressor(), NUMBERS, LGD).task == "regression"


@pytest.mark.parametrize(
    ("kind", "y"), [(ExplainableBoostingClassifier, Y), (ExplainableBoostingRegressor, LGD)]
)
def test_explainable_boosting(kind, y):
    data = MIXED.assign(grade=pd.Categorical(np.arange(ROWS) % 2))
    original = kind(max_rounds=5, outer_bags=1, interactions=1, n_jobs=1).fit(data, y)
    for model in opened(original):
        np.testing.assert_array_equal(model.predict(data), scores(original, data))
    description = model.description
    assert description.kind == f"interpret {kind.__name__}"
    assert levels_of(description) == {3: JOBS, 4: ["0", "1"]}
    assert numeric_inputs(description) == {0, 1, 2}
    with pytest.raises(ValueError, match="too long to train"):
        model.refit(data, y, None, None)


DESIGN = sm.add_constant(NUMBERS)
FAMILIES = sm.families
LINKS = sm.families.links


def glm(y, family):
    return sm.GLM(y, DESIGN, family=family)


STATSMODELS = {
    "Poisson": lambda: glm(Y, FAMILIES.Poisson(LINKS.Sqrt())),
    "Tweedie": lambda: glm(LGD, FAMILIES.Tweedie(var_power=1.5)),
    "InverseGaussian": lambda: glm(LGD, FAMILIES.InverseGaussian()),
    "NegativeBinomial": lambda: glm(Y, FAMILIES.NegativeBinomial(alpha=0.5)),
    "Gamma": lambda: glm(LGD, FAMILIES.Gamma()),
    "LogLog": lambda: glm(Y, FAMILIES.Binomial(LINKS.LogLog())),
    "lower-case logit": lambda: glm(Y, FAMILIES.Binomial(LINKS.logit())),
    "lower-case log": lambda: glm(LGD, FAMILIES.Gamma(LINKS.log())),
    "probit link": lambda: glm(Y, FAMILIES.Binomial(LINKS.Probit())),
    "lower-case probit": lambda: glm(Y, FAMILIES.Binomial(LINKS.probit())),
    "Cauchy": lambda: glm(Y, FAMILIES.Binomial(LINKS.Cauchy())),
    "OLS": lambda: sm.OLS(LGD, DESIGN),
    "WLS": lambda: sm.WLS(LGD, DESIGN),
    "Logit": lambda: sm.Logit(Y, DESIGN),
    "Probit": lambda: sm.Probit(Y, DESIGN),
    "counts": lambda: sm.Poisson(Y, DESIGN),
}


@pytest.mark.parametrize("kind", STATSMODELS)
def test_statsmodels_after_a_summary(kind):
    result = STATSMODELS[kind]().fit()
    result.summary()
    result.summary2()
    expected = result.predict(DESIGN)
    for model in opened(result):
        np.testing.assert_allclose(model.predict(NUMBERS), expected)
    refitted = model.refit(NUMBERS, result.model.endog, None, None)
    np.testing.assert_allclose(refitted.predict(NUMBERS), expected)


@pytest.mark.parametrize("kind", ["Logit", "Probit"])
def test_a_lasso_fit_keeps_its_penalty_in_a_refit(kind):
    result = STATSMODELS[kind]().fit_regularized(alpha=1)
    for model in opened(result):
        np.testing.assert_allclose(model.predict(NUMBERS), result.predict(DESIGN))
    refitted = model.refit(NUMBERS, Y, None, None)
    np.testing.assert_allclose(refitted.predict(NUMBERS), result.predict(DESIGN))


@pytest.mark.parametrize("refit", [False, True])
@pytest.mark.parametrize("kind", ["OLS", "LogLog"])
def test_an_elastic_net_is_not_refitted_without_its_penalty(kind, refit):
    result = STATSMODELS[kind]().fit_regularized(alpha=0.01, refit=refit)
    for model in opened(result):
        np.testing.assert_allclose(model.predict(NUMBERS), result.predict(DESIGN))
    assert not model.description.can_refit


@pytest.mark.parametrize("is_in_a_pipeline", [False, True])
def test_catboost_fitted_to_fractions_is_a_regression_if_so_stated(is_in_a_pipeline):
    original = CatBoostClassifier(
        3, depth=2, loss_function="CrossEntropy", verbose=0, allow_writing_files=False
    )
    if is_in_a_pipeline:
        original = make_pipeline(StandardScaler(), original)
    expected = scores(original.fit(NUMBERS, LGD), NUMBERS)
    for model in opened(original, task="regression"):
        np.testing.assert_array_equal(model.predict(NUMBERS), expected)
    refitted = model.refit(NUMBERS, LGD, None, None)
    np.testing.assert_allclose(refitted.predict(NUMBERS), expected)
    assert model.description.task == refitted.description.task == "regression"


def tree_sums(trees, data):
    values = trees.split_values(data)
    sums = np.zeros(len(values))
    for tree in trees.trees:
        for place, row in enumerate(values):
            node = 0
            while tree.left[node] >= 0:
                goes_left = row[tree.column[node]] <= tree.threshold[node]
                node = tree.left[node] if goes_left else tree.right[node]
            sums[place] += tree.value[node]
    return sums


def test_trees_fitted_to_the_exponential_loss_add_up_to_the_log_odds():
    original = GradientBoostingClassifier(loss="exponential", n_estimators=3, random_state=0)
    trees = confirmed(original, NUMBERS).trees
    assert np.ptp(tree_sums(trees, NUMBERS) - logit(scores(original, NUMBERS))) < 1e-9


SOFTMAX = {
    "softprob": lambda: xgboost.XGBClassifier(objective="multi:softprob"),
    "softmax": lambda: xgboost.XGBClassifier(objective="multi:softmax", num_parallel_tree=2),
    "multiclass": lambda: lightgbm.LGBMClassifier(objective="multiclass", verbose=-1),
}


@pytest.mark.parametrize("is_bare", [False, True])
@pytest.mark.parametrize("kind", SOFTMAX)
def test_two_class_softmax_boosters(kind, is_bare):
    original = SOFTMAX[kind]().set_params(n_estimators=3, num_class=2).fit(NUMBERS, Y)
    booster = original.booster_ if kind == "multiclass" else original.get_booster()
    expected = booster.predict(NUMBERS)[:, 1] if kind == "multiclass" else scores(original, NUMBERS)
    for model in opened(booster if is_bare else original):
        np.testing.assert_allclose(model.predict(NUMBERS), expected, atol=1e-6)
    assert model.description.task == "classification"
    assert np.ptp(tree_sums(model.description.trees, NUMBERS) - logit(expected)) < 1e-5
    if not is_bare:
        refitted = model.refit(NUMBERS, Y, None, None)
        np.testing.assert_allclose(refitted.predict(NUMBERS), expected, atol=1e-6)
        assert not model.description.takes_constraints


def test_three_classes_are_still_refused():
    original = xgboost.XGBClassifier(n_estimators=1).fit(NUMBERS, np.arange(ROWS) % 3)
    with pytest.raises(InputError, match="3 classes"):
        opened(original.get_booster())


@pytest.mark.parametrize("is_nested", [False, True])
def test_a_wrapper_of_xgboost_1_refits_with_the_defaults_of_its_time(is_nested):
    wrapper = xgboost.XGBClassifier(n_estimators=3, tree_method="exact", base_score=0.5)
    original = CalibratedClassifierCV(wrapper, cv=2) if is_nested else wrapper
    expected = scores(original.fit(NUMBERS, Y), NUMBERS)
    for name in ("feature_weights", "device", "multi_strategy"):
        vars(wrapper).pop(name, None)
    vars(wrapper).update(tree_method=None, base_score=None, gpu_id=None, predictor=None)
    refitted = opened(original)[0].refit(NUMBERS, Y, None, None)
    np.testing.assert_array_equal(refitted.predict(NUMBERS), expected)


@pytest.mark.parametrize("container", [dict, list, tuple])
def test_parts_in_a_plain_container_load_unasked(container):
    parts = {
        "scaler": StandardScaler().fit(NUMBERS),
        "encoders": {"job": LabelEncoder().fit(MIXED.job)},
        "model": LogisticRegression().fit(NUMBERS, Y),
        "names": list(NUMBERS),
        "columns": NUMBERS.columns,
        "medians": NUMBERS.median(),
    }
    joblib.dump(parts if container is dict else container(parts.values()), "model.joblib")
    loaded = load("model.joblib", False, []).thing
    _, encoders, model, names, *_ = loaded.values() if container is dict else loaded
    assert list(encoders["job"].classes_) == JOBS
    np.testing.assert_array_equal(scores(model, NUMBERS[names]), scores(parts["model"], NUMBERS))
