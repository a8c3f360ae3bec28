import numpy as np
import pytest
from helpers import (
    Run,
    booster,
    borrowers,
    linear,
    true_pd,
)
from pytest import approx
from scipy.special import expit
from sklearn.metrics import brier_score_loss, roc_auc_score

DATA, TRAIN = borrowers(6000), borrowers(6000, seed=1)


@pytest.mark.parametrize(("shift", "word"), [(-1.2, "optimistic"), (1.5, "cautious")])
def test_pds_that_are_off_in_either_direction_fail(shift, word):
    run, pds = (
        Run(lambda X: expit(linear(X) + shift), DATA, "calibration"),
        expit(linear(DATA) + shift),
    )
    assert run.status("pd-level") == "fail"
    assert run.findings.findings[0].message == (
        f"The model expected {pds.sum():,.0f} defaults; {DATA['default'].sum():,} occurred. Every grade is too {word}."
    )
    tests = run.row("calibration.tests")
    assert tests["brier"] == approx(brier_score_loss(DATA["default"], pds)) and tests[
        "intercept"
    ] == approx(-shift, abs=0.15)


def test_a_wrong_slope_and_class_weights_are_named():
    assert "pd-slope" in Run(lambda X: expit(1.7 * linear(X)), DATA, "calibration").raised
    assert (
        "scale_pos_weight=5"
        in Run(booster(TRAIN, scale_pos_weight=5), DATA, "calibration")
        .checks["calibration"]
        .summary
    )


def test_weights_undo_a_sample_that_favours_defaults():
    thinned = DATA[(DATA["default"] == 1) | (DATA.index % 4 == 0)].assign(
        w=lambda X: np.where(X["default"] == 1, 1, 4)
    )
    assert Run(true_pd, thinned, "calibration").verdict == "fail"
    run = Run(true_pd, thinned, "calibration,discrimination", config={"data": {"weight": "w"}})
    assert run.verdict == "pass" and run.row("calibration.total")["mean_pd"] == approx(
        np.average(true_pd(thinned), weights=thinned.w)
    )
    assert run.row("discrimination.total")["auc"] == approx(
        roc_auc_score(thinned["default"], true_pd(thinned), sample_weight=thinned.w)
    )
