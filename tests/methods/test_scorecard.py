"""The scorecard, against optbinning and published values."""

import numpy as np
import pytest
from helpers import FEATURES, borrowers
from pytest import approx

from validator.methods import (
    scorecard,
)
from validator.methods.columns import Kind


def test_scorecard_bins_are_monotone_large_and_nearly_optimal():
    optbinning = pytest.importorskip("optbinning")
    data = borrowers(6000)
    x, y = data.a.to_numpy(), data["default"].to_numpy(float)
    ours = scorecard.bin_feature(x, y, np.ones(len(y)), Kind())
    groups = [group for group in dict.fromkeys(ours.group) if ours.good[group] + ours.bad[group]]
    assert (np.diff(ours.woe[groups]) < 0).all()
    assert (ours.good + ours.bad)[groups].min() >= 0.05 * len(y)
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


def test_information_value_on_german_credit():
    """Counts by level in the UCI's German credit data."""
    # Status of the account; the value is from the tests of meliora.
    good, bad = np.array([[139, 164, 49, 348], [135, 105, 14, 46]])
    assert scorecard.weight_of_evidence(good, bad)[1] == approx(0.6660115034, abs=1e-9)
    # Credit history; the value is from the manual of the R package scorecard.
    good, bad = np.array([[15, 21, 361, 60, 243], [25, 28, 169, 28, 50]])
    assert scorecard.weight_of_evidence(good, bad)[1] == approx(0.293, abs=5e-4)


def test_weight_of_evidence():
    """From optbinning's tutorial on a binary target."""
    bins = [  # goods, bads, WoE
        (98, 451, -1.438672),
        (286, 758, -0.886864),
        (248, 450, -0.507991),
        (389, 539, -0.238309),
        (301, 360, -0.091166),
        (327, 352, 0.014157),
        (466, 435, 0.156667),
        (1129, 858, 0.362311),
        (540, 325, 0.595572),
        (706, 383, 0.699408),
        (253, 312, -0.121786),
        (257, 236, 0.173072),
    ]
    good, bad, expected = np.array(bins).T
    woe, information = scorecard.weight_of_evidence(good, bad)
    assert woe == approx(expected, abs=1e-6)
    assert information == approx(0.293024, abs=1e-6)
