"""The ladder as a validation fits it, against pygam's own fits and a planted truth."""

import numpy as np
import pygam
import statsmodels.api as sm
from pytest import approx
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from validator.analysis.challengers import SPLINES
from validator.methods import gam
from validator.methods.columns import Kind
from validator.methods.links import Link


def test_loess_agrees_with_statsmodels():
    rng = np.random.default_rng(0)
    x, y = np.sort(rng.random(100)), rng.normal(size=100)
    assert gam.loess(x, y, np.ones(100)) == approx(
        sm.nonparametric.lowess(y, x, frac=0.4, it=0)[:, 1], abs=1e-6
    )


NUMBERS = dict.fromkeys(range(3), Kind())
PENALTIES = np.logspace(-1, 4, 6)  # for pygam to choose from


def curved(X):
    """A wave, a line, and a feature that does not matter."""
    return -1 + np.sin(2 * X[:, 0]) + 0.7 * X[:, 1]


def interacting(X):
    return curved(X) + 0.6 * X[:, 0] * X[:, 1]


def draw(seed, rows=6000):
    return np.random.default_rng(seed).normal(size=(rows, 3)).clip(-2.5, 2.5)


def defaults(log_odds):
    return (np.random.default_rng(9).random(len(log_odds)) < expit(log_odds)).astype(float)


X, HELD_OUT = draw(0), draw(1)


def ladder(X, y, weight=None, kinds=NUMBERS, scale="log-odds", pairs=()):
    weight = np.ones(len(y)) if weight is None else weight
    return gam.Ladder(X, y, weight, kinds, Link(scale), SPLINES).rungs(list(pairs))


def splines():
    terms = [pygam.s(j, n_splines=SPLINES) for j in range(3)]
    return terms[0] + terms[1] + terms[2]


def tuned(model, X, y, weights=None):
    return model.gridsearch(X, y, weights, lam=PENALTIES, progress=False)


def distance(first, second):
    return np.sqrt(np.mean((first - second) ** 2))


def assert_as_good(ours, theirs, truth):
    """Each tunes its own smoothing, so they differ by about as much as either misses the truth.

    A weaker challenger would flatter the model.
    """
    their_miss = distance(theirs, truth)
    assert their_miss < 0.2 * truth.std()
    assert distance(ours, theirs) < 1.3 * their_miss
    assert distance(ours, truth) < 1.2 * their_miss


def test_the_spline_rung_agrees_with_pygam():
    y = defaults(curved(X))
    ours = ladder(X, y)["splines"]
    theirs = tuned(pygam.LogisticGAM(splines()), X, y)
    assert_as_good(ours.output(HELD_OUT), theirs.predict_proba(HELD_OUT), expit(curved(HELD_OUT)))
    assert ours.criterion == approx(theirs.statistics_["AIC"], rel=0.003)
    for j in NUMBERS:
        gap = ours.term(j, HELD_OUT[:, j]) - theirs.partial_dependence(j, HELD_OUT)
        assert gap.std() < 0.15  # the true terms spread by 0.7; their levels are arbitrary


def test_the_pairs_rung_agrees_with_pygams_tensor_product():
    y = defaults(interacting(X))
    rungs = ladder(X, y, pairs=[(0, 1)])
    model = tuned(pygam.LogisticGAM(splines() + pygam.te(0, 1, n_splines=5)), X, y)
    theirs = model.predict_proba(HELD_OUT)
    truth = expit(interacting(HELD_OUT))
    assert_as_good(rungs["pairs"].output(HELD_OUT), theirs, truth)
    assert distance(rungs["splines"].output(HELD_OUT), truth) > 3 * distance(theirs, truth)
    assert rungs["pairs"].criterion < rungs["splines"].criterion


def test_the_loess_rung_ranks_as_well_as_pygam_on_independent_features():
    y = defaults(curved(X))
    ours = ladder(X, y)["loess"].output(HELD_OUT)
    theirs = tuned(pygam.LogisticGAM(splines()), X, y).predict_proba(HELD_OUT)
    outcomes = defaults(curved(HELD_OUT))
    assert roc_auc_score(outcomes, ours) == approx(roc_auc_score(outcomes, theirs), abs=0.005)
    assert distance(ours, theirs) < 0.3 * theirs.std()  # its fixed span flattens the wave


def test_weights_act_as_in_pygam():
    y = defaults(curved(X))
    weight = np.where(y == 1, 2.0, 1.0)  # which doubles the odds
    ours = ladder(X, y, weight)["splines"].output(HELD_OUT)
    theirs = tuned(pygam.LogisticGAM(splines()), X, y, weight).predict_proba(HELD_OUT)
    assert_as_good(ours, theirs, expit(curved(HELD_OUT) + np.log(2)))


def test_a_regression_in_large_units_agrees_with_pygam():
    y = 1000 * (curved(X) + np.random.default_rng(9).normal(0, 2, len(X)))
    ours = ladder(X, y, scale="identity")["splines"].output(HELD_OUT)
    theirs = tuned(pygam.LinearGAM(splines()), X, y).predict(HELD_OUT)
    assert_as_good(ours, theirs, 1000 * curved(HELD_OUT))


def test_levels_blanks_and_codes_act_as_pygams_factors():
    def sample(numbers):
        """Our rows, pygam's rows, and the true log-odds."""
        level = np.searchsorted([-0.7, 0, 0.7], numbers[:, 2])
        state = np.random.default_rng(2).choice(3, len(numbers), p=[0.7, 0.15, 0.15])
        filled = np.where(state == 0, numbers[:, 1], 0)
        marked = np.choose(state, [filled, np.nan, -999])
        ours = np.column_stack([numbers[:, 0], marked, level])
        theirs = np.column_stack([numbers[:, 0], filled, level, state])
        shifts = np.array([0.6, -0.6, 0.3, 0])[level] + np.array([0, 1, -1])[state]
        return ours, theirs, curved(theirs) + shifts

    our_rows, their_rows, log_odds = sample(X)
    y = defaults(log_odds)
    kinds = {0: Kind(), 1: Kind(special=(-999,)), 2: Kind(categorical=True)}
    ours = ladder(our_rows, y, kinds=kinds)["splines"]
    curves = pygam.s(0, n_splines=SPLINES) + pygam.s(1, n_splines=SPLINES)
    theirs = tuned(pygam.LogisticGAM(curves + pygam.f(2) + pygam.f(3)), their_rows, y)
    our_rows, their_rows, log_odds = sample(HELD_OUT)
    assert_as_good(ours.output(our_rows), theirs.predict_proba(their_rows), expit(log_odds))
