"""The rotated basis and its ridge are pygam's basis and penalty."""

import numpy as np
import pygam
from helpers import borrowers
from pytest import approx

from validator.methods import glm
from validator.methods.links import Link
from validator.methods.splines import spline_table, step_of


def test_splines_agree_with_pygams_own_fit():
    data = borrowers(truth=lambda X: np.sin(2 * X.a) + X.b)
    X, y = data[["a", "b"]].to_numpy(), data["default"].to_numpy(float)
    bases = [spline_table(20)[step_of((x - x.min()) / np.ptp(x))] for x in X.T]
    design = np.hstack([np.ones((len(X), 1), np.float32), *bases])
    penalties = np.append(0, np.tile([0] + [0.6] * 18, 2))  # pygam's default, with lines free
    link = Link("log-odds")
    beta = glm.fit(design, y, np.ones(len(y)), link, penalties).coefficients
    theirs = pygam.LogisticGAM().fit(X, y).predict_proba(X)
    assert link.output(design @ beta) == approx(theirs, abs=2e-3)
