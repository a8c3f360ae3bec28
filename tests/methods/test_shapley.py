"""Kernel SHAP, against exact values."""

import numpy as np
from helpers import reference
from pytest import approx

from validator.methods.links import Link
from validator.methods.scorers import Encoding, Scorer


def scorer(function, features):
    return Scorer(function, Encoding.identity(features), Link("identity"), features)


def test_exact_shap():
    entry = reference("shap_exact")
    rows = entry["data"].to_numpy()
    values, _ = scorer(lambda X: X[:, :4].prod(axis=1) + X[:, 4] + X[:, 5], 6).output_shapley(
        rows[:2], rows
    )
    assert values == approx(np.array(entry["expected"]["phi"]), abs=1e-7)
