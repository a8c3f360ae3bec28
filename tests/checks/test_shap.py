import numpy as np
from helpers import (
    FEATURES,
    Run,
    borrowers,
    logistic,
)
from pytest import approx

DATA, TRAIN = borrowers(), borrowers(6000, seed=1)


def test_shap_of_a_linear_model_is_its_slope_times_the_distance_from_the_mean():
    expected = np.abs(logistic().coef_[0] * (DATA[FEATURES] - DATA[FEATURES].mean())).mean()
    run = Run(logistic(), DATA, "shap")
    assert {row["feature"]: row["mean_abs_shap"] for row in run.rows("shap.features")} == approx(
        expected.to_dict()
    )
    assert run.row("shap.total")["permutation_overlap"] == approx(1)
