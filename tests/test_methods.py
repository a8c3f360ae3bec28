"""Our mathematics against other libraries, and its properties."""

import numpy as np
import pygam
import pytest
import statsmodels.api as sm
from helpers import FEATURES, Run, booster, borrowers, context, linear, logistic
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats
from sklearn.inspection import partial_dependence, permutation_importance
from sklearn.metrics import roc_auc_score
from statsmodels.stats.multitest import multipletests

from validator import InputError, simulate
from validator.analysis.structure import curves
from validator.methods import arrays, backtests, gam, glm, reversals, scorecard
from validator.methods.columns import Kind, jitter
from validator.methods.links import Link
from validator.methods.ranking import Ranking, auc
from validator.methods.splines import spline_table, step_of

ROWS = st.lists(
    st.tuples(st.booleans(), st.integers(0, 6), st.integers(1, 4)), min_size=4, max_size=40
).map(lambda rows: np.array([*rows, (0, 1, 1), (0, 2, 1), (1, 2, 1), (1, 4, 1)], float).T)


@given(ROWS)
def test_auc_and_ks_agree_with_other_libraries(rows):
    y, score, weight = rows
    assert Ranking(y, score, weight).auc.value == approx(
        roc_auc_score(y, score, sample_weight=weight)
    )
    assert auc(y, score, np.ones(len(y))) == approx(roc_auc_score(y, score))
    assert Ranking(y, score).ks.value == approx(
        stats.ks_2samp(score[y == 1], score[y == 0], method="asymp").statistic
    )


@given(ROWS)
def test_copies_of_a_borrower_add_no_evidence(rows):
    y, score, _ = rows
    once = backtests.Backtest.of(y, score / 10, np.ones(len(y)))
    thrice = backtests.Backtest.of(
        np.repeat(y, 3),
        np.repeat(score / 10, 3),
        np.full(3 * len(y), 7.0),
        np.repeat(np.arange(len(y)), 3),
    )
    assert (once.rows, thrice.rows, thrice.jeffreys) == approx((len(y), len(y), once.jeffreys))


@given(st.lists(st.floats(0, 1), min_size=1, max_size=20))
def test_holm(p_values):
    assert arrays.holm(p_values) == approx(multipletests(p_values, method="holm")[1])


@given(st.lists(st.integers(0, 9), min_size=1, max_size=60), st.integers(2, 10))
def test_no_band_is_empty(values, bands):
    values = np.array(values, float)
    bounds = arrays.equal_bands(values, bands)
    assert len(np.unique(np.searchsorted(bounds, values))) == len(bounds) + 1


@given(
    st.lists(st.integers(-40, 40), min_size=1, max_size=25),
    st.sampled_from([1, -1]),
    st.sampled_from(["log-odds", "probit", "identity"]),
)
def test_a_reversal_is_the_largest_move_between_any_two_points(curve, direction, scale):
    margins, link = np.array([curve]) / 10, Link(scale)
    rising = direction * link.output(margins[0])
    expected = max(rising[a] - rising[b] for a in range(len(curve)) for b in range(a, len(curve)))
    size, start, end = reversals.of_curves(margins, direction, link)[0]
    assert (size, rising[int(start)] - rising[int(end)]) == approx((expected, expected), abs=1e-12)


def test_pdp_agrees_with_scikit_learn():
    data = borrowers(400)
    model = booster(data)
    effect = curves(context(model, data)).effects[0]
    expected = [
        model.predict_proba(data[FEATURES].assign(a=value))[:, 1].mean() for value in effect.grid
    ]
    assert effect.pdp_output == approx(expected, abs=1e-6)
    theirs = partial_dependence(model, data[FEATURES], ["a"], method="brute", grid_resolution=20)
    ours = context(model, data).scorer
    assert ours.link.output(
        ours.curves(data[FEATURES].to_numpy(), {0: theirs["grid_values"][0]})[0]
    ).mean(axis=0) == approx(theirs["average"][0], abs=1e-6)


def test_permutation_importance_agrees_with_scikit_learn():
    data = borrowers(8000)
    theirs = permutation_importance(
        logistic(), data[FEATURES], data["default"], scoring="roc_auc", n_repeats=10, random_state=0
    )
    run = Run(logistic(), data, "importance")
    assert [run.row("importance.features", feature=name)["ar_drop"] for name in FEATURES] == approx(
        2 * theirs.importances_mean, abs=0.02
    )


@pytest.mark.parametrize(
    ("scale", "family"), [("log-odds", sm.Logit), ("probit", sm.Probit), ("identity", sm.OLS)]
)
def test_glm_agrees_with_statsmodels(scale, family):
    data = borrowers()
    design, y = sm.add_constant(data[FEATURES].to_numpy()), data["default"].to_numpy(float)
    assert glm.fit(design, y, np.ones(len(y)), Link(scale), np.zeros(5)).coefficients == approx(
        family(y, design).fit(disp=0).params, abs=1e-4
    )


def test_calibration_line_agrees_with_statsmodels():
    data = borrowers()
    x, y = 1.5 * linear(data).to_numpy().clip(-8, 8), data["default"].to_numpy(float)
    theirs = sm.Logit(y, sm.add_constant(x)).fit(disp=0, cov_type="HC0")
    ours = backtests.calibration_line(y, Link("log-odds").output(x), np.ones(len(y)))
    assert [e.value for e in ours] + [e.error for e in ours] == approx(
        [*theirs.params, *theirs.bse], abs=1e-6
    )


def test_splines_agree_with_pygams_own_fit():
    data = borrowers(truth=lambda X: np.sin(2 * X.a) + X.b)
    X, y = data[["a", "b"]].to_numpy(), data["default"].to_numpy(float)
    design = np.hstack(
        [
            np.ones((len(X), 1), np.float32),
            *(spline_table(20)[step_of((x - x.min()) / np.ptp(x))] for x in X.T),
        ]
    )
    beta = glm.fit(
        design, y, np.ones(len(y)), Link("log-odds"), np.append(0, np.tile([0] + [0.6] * 18, 2))
    ).coefficients
    assert Link("log-odds").output(design @ beta) == approx(
        pygam.LogisticGAM().fit(X, y).predict_proba(X), abs=2e-3
    )


def test_loess_agrees_with_statsmodels():
    rng = np.random.default_rng(0)
    x, y = np.sort(rng.random(100)), rng.normal(size=100)
    assert gam.loess(x, y, np.ones(100)) == approx(
        sm.nonparametric.lowess(y, x, frac=0.4, it=0)[:, 1], abs=1e-6
    )


def test_scorecard_bins_are_monotone_large_and_nearly_optimal():
    optbinning = pytest.importorskip("optbinning")
    data = borrowers(6000)
    x, y = data.a.to_numpy(), data["default"].to_numpy(float)
    ours = scorecard.bin_feature(x, y, np.ones(len(y)), Kind())
    groups = [group for group in dict.fromkeys(ours.group) if ours.good[group] + ours.bad[group]]
    assert (np.diff(ours.woe[groups]) < 0).all() and (ours.good + ours.bad)[
        groups
    ].min() >= 0.05 * len(y)
    theirs = optbinning.OptimalBinning(min_bin_size=0.05).fit(x, y).binning_table
    theirs.build()
    assert ours.information == approx(theirs.iv, rel=0.06)


def test_scorecard_points_add_up_to_the_stated_odds():
    data = borrowers()
    X = data[FEATURES].to_numpy()
    card = scorecard.fit_scorecard(
        X, data["default"].to_numpy(float), np.ones(len(X)), dict.fromkeys(range(4), Kind())
    )
    points = sum(
        card.points(j)[card.binnings[j].group[card.binnings[j].fine.codes(X[:, j])]]
        for j in card.slopes
    )
    assert (1 - card.output(X)) / card.output(X) == approx(50 * 2 ** ((points - 600) / 20))


def test_noise_keeps_missing_values_and_codes_and_moves_by_its_step():
    rng = np.random.default_rng(0)
    rows = np.append(rng.random(20_000), [np.nan, -9])[:, None]
    moved = jitter(rows, rows, [Kind(special=(-9,))], 0.02, rng)
    assert np.isnan(moved[-2, 0]) and moved[-1, 0] == -9 and moved[:-2].min() >= 0
    assert (moved - rows)[:-2].std() == approx(0.02, rel=0.05)


def test_simulation_has_the_asked_structure():
    clean = dict.fromkeys(("noise", "corruption", "sparsity"), (0, 0))
    made = simulate(60_000, 20, 0.3, 0.2, 0.5, overlap=(0.6, 0.6), **clean)
    normal = made.truth[made.truth.kind == "normal"]
    leaders, goods = normal.feature[normal["rank"] <= 10], made.data[made.data["default"] == 0]
    assert made.data["default"].mean() == approx(0.3, abs=0.01)
    assert goods[leaders].corr().to_numpy()[0, 1] == approx(0.5, abs=0.02)
    distance = np.diff(made.data.groupby("default")[leaders.iloc[0]].mean())[0]
    assert 2 * stats.norm.cdf(-distance / 2) == approx(0.6, abs=0.02)


def test_simulated_features_weaken_with_their_settings():
    made = simulate(40_000, 20, 0.2, 0)
    numeric = made.truth[made.truth.kind != "categorical"]
    power = [
        roc_auc_score(made.data["default"], made.data[name].fillna(made.data[name].median()))
        for name in numeric.feature
    ]
    assert stats.spearmanr(power, numeric.weakness).statistic < -0.9
    assert made.data[made.truth.feature].isna().mean().to_numpy() == approx(
        made.truth.sparsity, abs=0.01
    )
    with pytest.raises(InputError, match="correlation"):
        simulate(features=12, correlation=0.1, top_correlation=0.8)
