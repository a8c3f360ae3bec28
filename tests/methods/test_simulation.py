"""Simulated data have the structure that was asked for."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from sklearn.metrics import roc_auc_score

from validator import InputError, simulate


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
