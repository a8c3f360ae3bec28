"""Calibrations, votes, CatBoost, EBMs and networks, against nothing but calls to the model."""

from functools import cache
from itertools import combinations
from math import factorial
from pathlib import Path

import numpy as np
import pytest
from catboost import CatBoostClassifier
from helpers import FEATURES, Run, borrowers, context, fit
from interpret.glassbox import ExplainableBoostingClassifier
from lightgbm import LGBMClassifier
from pytest import approx
from scipy.special import logit
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import HistGradientBoostingClassifier as Histogram
from sklearn.ensemble import RandomForestClassifier, VotingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer, StandardScaler
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

from validator.analysis.scorer import route_of, scorer_of
from validator.methods.interactions import h_statistics
from validator.methods.reversals import reversals
from validator.methods.scorers import Encoding, Scorer

pytestmark = pytest.mark.filterwarnings("ignore:Stochastic Optimizer", "ignore:Missing values")
ENGINE = "the exact tree engine"


def interacting(X):
    return -1.5 + X[FEATURES[0]] + X[FEATURES[1]] * X[FEATURES[2]]


def sample(seed):
    data = borrowers(1500, interacting, seed)
    data.loc[::9, FEATURES[1]] = np.nan
    # Borders that differ only after the sixth digit.
    data[FEATURES[0]] = 20_200_000 + 2 * (10 * data[FEATURES[0]]).round()
    return data


TRAIN, TEST = sample(1), sample(2)


def trees(**settings):
    return XGBClassifier(**{"n_estimators": 12, "max_depth": 3} | settings)


def filled(last):
    return make_pipeline(SimpleImputer(add_indicator=True), StandardScaler(), last)


def calibrated(inner, method="isotonic", **settings):
    return CalibratedClassifierCV(inner, method=method, cv=2, **settings)


def catboost(**settings):
    return CatBoostClassifier(12, depth=3, verbose=0, allow_writing_files=False, **settings)


def vote(*voters, **settings):
    named = [(f"v{n}", one) for n, one in enumerate(voters)]
    return VotingClassifier(named, voting="soft", **settings)


def ebm():
    return ExplainableBoostingClassifier(
        interactions=3, outer_bags=1, max_rounds=30, smoothing_rounds=5, n_jobs=1, max_bins=80
    )


MODELS = {
    "frozen": (lambda: calibrated(FrozenEstimator(fit(trees(), TEST))), ENGINE),
    "isotonic folds": (lambda: calibrated(trees()), f"{ENGINE} for its 2 models"),
    "sigmoid": (lambda: calibrated(trees(), "sigmoid", ensemble=False), ENGINE),
    "temperature": (lambda: calibrated(trees(), "temperature"), ENGINE),
    "decisions": (lambda: calibrated(Histogram(max_iter=8), "temperature"), ENGINE),
    "LightGBM": (lambda: calibrated(LGBMClassifier(n_estimators=8, verbose=-1), "sigmoid"), ENGINE),
    "forest": (lambda: filled(calibrated(RandomForestClassifier(5, max_depth=3))), ENGINE),
    "sigmoid forest": (
        lambda: filled(calibrated(RandomForestClassifier(3, random_state=0), "sigmoid")),
        ENGINE,
    ),
    "logistic": (lambda: calibrated(filled(LogisticRegression())), "closed forms"),
    "vote": (
        lambda: vote(calibrated(trees()), filled(LogisticRegression()), weights=[3, 1]),
        f"{ENGINE} and closed forms",
    ),
    "CatBoost": (catboost, ENGINE),
    "missing is most": (lambda: catboost(nan_mode="Max"), ENGINE),
    "lossguide": (lambda: catboost(grow_policy="Lossguide", max_leaves=6), ENGINE),
    "depthwise": (lambda: catboost(grow_policy="Depthwise", min_data_in_leaf=300), ENGINE),
    "EBM": (ebm, "closed forms for a sum of tables"),
    "relu": (lambda: filled(MLPClassifier((9, 4), max_iter=20)), "the network's own"),
    "calibrated network": (lambda: calibrated(filled(MLPClassifier((3,), max_iter=9))), "the net"),
    "tanh": (lambda: filled(MLPClassifier((), "tanh", max_iter=20)), "the network's own"),
}


@cache
def fitted(name):
    return fit(MODELS[name][0](), TRAIN)


def by_calls(predict, link):
    return Scorer(predict, Encoding.identity(len(FEATURES)), link, len(FEATURES))


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("calibration", [None, {"slope": 0.8, "intercept": -1}])
def test_curves_and_swaps_are_the_models_own(name, calibration):
    ctx = context(fitted(name), TEST, config={"model": {"calibration": calibration}})
    assert route_of(ctx).description.startswith(MODELS[name][1])
    ours = scorer_of(ctx)
    calls = by_calls(lambda rows: ours.link.margin(ctx.scoring.output(rows)), ours.link)
    rows = ctx.data.X[:300]
    grids = {j: np.unique(ctx.data.X[300:330, j]) for j in range(len(FEATURES))}
    pds = ours.link.output
    for j, curve in ours.curves(rows, grids).items():
        assert pds(curve) == approx(pds(calls.curves(rows, {j: grids[j]})[j]), abs=2e-4)
    donors = [rows[::-1], ctx.data.X[300:600]]
    assert pds(ours.swapped(rows, donors)) == approx(pds(calls.swapped(rows, donors)), abs=2e-4)


def shapley_by_definition(margin, rows, background):
    def worth(subset):
        mixed = np.where(np.isin(range(size), subset), rows[:, None], background)
        return margin(mixed.reshape(-1, size)).reshape(len(rows), -1).mean(axis=1)

    size = rows.shape[1]
    values = np.zeros(rows.shape)
    for j in range(size):
        for count in range(size):
            weight = factorial(count) * factorial(size - count - 1) / factorial(size)
            for subset in combinations(set(range(size)) - {j}, count):
                values[:, j] += weight * (worth([*subset, j]) - worth(list(subset)))
    return values


def margin_before_step(name):
    def margin(rows):
        frame = TEST[FEATURES].iloc[:1].reindex(range(len(rows)))
        frame[FEATURES] = rows
        return np.mean([logit(one.predict_proba(frame)[:, 1].astype(float)) for one in inner], 0)

    folds = getattr(fitted(name), "calibrated_classifiers_", [])
    inner = [fold.estimator for fold in folds] or [fitted(name)]
    return margin


@pytest.mark.parametrize("name", ["isotonic folds", "sigmoid", "logistic", "CatBoost", "EBM"])
def test_shap_and_interactions_are_those_before_the_step(name):
    ctx = context(fitted(name), TEST)
    structure, margin = scorer_of(ctx).structure, margin_before_step(name)
    rows, background = ctx.data.X[:10], ctx.data.X[10:50]
    values, base = structure.shapley(rows, background)
    assert values == approx(shapley_by_definition(margin, rows, background), abs=1e-5)
    assert base == approx(margin(background).mean(), abs=1e-5)
    ours = h_statistics(structure, background)
    crossed = h_statistics(by_calls(margin, structure.link), background)
    assert ours.overall_strength == approx(crossed.overall_strength, abs=1e-5)
    assert ours.pair_strength == approx(crossed.pair_strength, abs=1e-5)


def test_a_calibration_makes_no_interaction_and_keeps_constraints():
    signs = (1,) + (0,) * (len(FEATURES) - 1)
    model = fit(calibrated(trees(max_depth=1, monotone_constraints=signs)), TRAIN)
    run = Run(model, TEST, only=["interactions", "pdp_ale", "monotonicity", "shap"])
    assert run.row("interactions.total")["h2_total"] == approx(0, abs=1e-12)
    assert max(row["divergence"] for row in run.rows("pdp_ale.features")) < 1e-9
    first = run.row("monotonicity.features", feature=FEATURES[0])
    assert first["source"] == "constraint" and first["finding"].startswith("proved")


@pytest.mark.parametrize("name", ["isotonic folds", "forest", "vote", "EBM", "calibrated network"])
@pytest.mark.slow
def test_every_check_runs(name):
    assert not Run(fitted(name), TEST, reference=TRAIN).errors


def test_a_good_first_calibrated_model_is_explained_toward_risk():
    words = {0: "good", 1: "bad"}
    train, test = (one.assign(default=one.default.map(words)) for one in (TRAIN, TEST))
    model = fit(calibrated(Histogram(max_iter=20, max_depth=2)), train)
    ctx = context(model, test)
    rows = ctx.data.X[:400]
    values, _ = scorer_of(ctx).structure.shapley(rows, rows)
    assert np.corrcoef(values[:, 0], rows[:, 0])[0, 1] > 0.8


def test_a_vote_on_two_scales_is_explained_on_its_own_scores():
    forest = RandomForestClassifier(5, max_depth=3)
    scorer = scorer_of(context(fit(vote(trees(), forest), TRAIN), TEST))
    assert scorer.route.startswith(ENGINE)
    assert scorer.structure is scorer and not scorer.exact_shapley


def test_the_points_of_several_forests_miss_no_stretch():
    ctx = context(fitted("isotonic folds"), TEST)
    scorer, rows = scorer_of(ctx), ctx.data.X[:50]
    ends = np.array([-5.0, 5.0])
    observed = np.unique(np.append(ctx.data.X[:20, 2], ends))
    points = scorer.test_points(rows[0], {2: observed}, set())[2]
    coarse = scorer.curves(rows, {2: points})[2].round(9)
    fine = scorer.curves(rows, {2: np.linspace(*ends, 20_000)})[2].round(9)
    assert all(set(line) <= set(few) for line, few in zip(fine, coarse, strict=True))


def dipped(kind):
    """Risk rises with the first feature, but for a dip that holds four borrowers of 3,000."""
    data = borrowers(3000)
    low, high = np.sort(data.a)[[2404, 2408]]
    plain = fit(LogisticRegression(), data)
    if kind == "vote":
        model = fit(vote(LogisticRegression(), DecisionTreeClassifier()), data)
        inside = data.a.between(low, high, inclusive="left")
        only_a = data.assign(**dict.fromkeys(FEATURES[1:], 0), default=~inside * 1)
        model.estimators_ = [plain, fit(DecisionTreeClassifier(), only_a)]
    elif kind == "EBM":
        model = fit(ebm().set_params(interactions=0, max_bins=1000), data)
        scores = model.term_scores_[0]
        scores[:] = np.linspace(-2, 2, len(scores))
        scores[len(scores) * 4 // 5 + 3] -= 3
    else:
        model = "card.csv"
        Path(model).write_text(
            f"Variable,Bin,Points\na,< {low},50\n,{low} to <{high},90\n,>= {high},40\n"
            "b,< 0,5\n,>= 0,0\n"
        )
    return model, data


@pytest.mark.parametrize("kind", ["vote", "EBM", "points"])
def test_a_dip_between_two_percentiles_is_found(kind):
    config = {"features": {"a": {"direction": "increasing"}}}
    run = Run(*dipped(kind), "monotonicity", config=config)
    assert run.row("monotonicity.features", feature="a")["violation_share"] > 0.9


def test_a_calibrated_forest_of_the_good_outcome_starts_from_the_default_rate():
    words = {0: "good", 1: "bad"}
    train = borrowers(1500).assign(default=lambda rows: rows.default.map(words))
    ctx = context(fit(calibrated(RandomForestClassifier(20, max_depth=3)), train), train)
    _, base = scorer_of(ctx).structure.shapley(ctx.data.X[:5], ctx.data.X)
    assert base == approx((train.default == "bad").mean(), abs=0.02)


def test_defaults_at_a_pd_of_zero_are_named():
    data = borrowers(1500).assign(pd=lambda rows: np.where(rows.a < -0.5, 0, 0.2))
    run = Run(data, None, "calibration", score="pd")
    assert run.row("calibration.tests")["impossible_defaults"] == data.default[data.pd == 0].sum()
    assert run.status("default-at-zero-pd") == "note"


@pytest.mark.parametrize("name", ["frozen", "sigmoid", "forest", "logistic"])
@pytest.mark.parametrize("calibration", [None, {"slope": 0.8, "intercept": -1}])
@pytest.mark.parametrize("direction", [1, -1])
def test_reversals_are_those_after_the_step(name, calibration, direction):
    ctx = context(fitted(name), TEST, config={"model": {"calibration": calibration}})
    rows, grid = ctx.data.X[:40], np.linspace(-2, 2, 15)
    altered = np.repeat(rows, len(grid), axis=0)
    altered[:, 2] = np.tile(grid, len(rows))
    risk = direction * ctx.scoring.output(altered).reshape(len(rows), -1)
    falls = (np.maximum.accumulate(risk, axis=1) - risk).max(axis=1)
    size, start, end = reversals(scorer_of(ctx), rows, {2: grid}, {2: direction})[2].T
    assert size == approx(falls, abs=2e-4)
    each = np.arange(len(rows))
    assert risk[each, start.astype(int)] - risk[each, end.astype(int)] == approx(falls, abs=2e-4)


def test_a_calibrated_linear_model_shows_its_slopes_before_the_step():
    data = borrowers(1500)
    model = fit(calibrated(LogisticRegression()), data)
    slopes = np.mean([fold.estimator.coef_[0] for fold in model.calibrated_classifiers_], axis=0)
    run = Run(model, data, "model_description")
    shown = [run.row("model_description.signs", feature=name)["per_unit"] for name in FEATURES]
    assert shown == approx(slopes, rel=1e-4)
    assert "before calibration" in run.results.checks["model_description"].notes[0]


def test_a_term_of_many_steps_is_said_to_be_left_out():
    data = borrowers(1500)
    model = fit(make_pipeline(SplineTransformer(), LogisticRegression()), data)
    (left_out,) = Run(model, data, "model_description").results.checks["model_description"].untested
    assert "by bin" in left_out.what
