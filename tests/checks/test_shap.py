import re

import numpy as np
from helpers import FEATURES, Run, borrowers, logistic, relabel
from pytest import approx
from scipy.special import expit

DATA = borrowers()


def test_shap_of_a_linear_model_is_its_slope_times_the_distance_from_the_mean():
    expected = np.abs(logistic().coef_[0] * (DATA[FEATURES] - DATA[FEATURES].mean())).mean()
    run = Run(logistic(), DATA, "shap")
    sizes = {row["feature"]: row["mean_abs_shap"] for row in run.rows("shap.features")}
    assert sizes == approx(expected.to_dict())
    assert run.row("shap.total")["permutation_overlap"] == approx(1)
    assert run.checks["shap"].ranking == expected.sort_values(ascending=False).index.tolist()


def test_a_heavier_row_counts_for_more():
    data = DATA.assign(w=np.where(DATA.a.abs() > 1, 5.0, 1.0))
    run = Run(logistic(), data, "shap", config={"data": {"weight": "w"}})
    distance = (data.a - np.average(data.a, weights=data.w)).abs()
    expected = logistic().coef_[0, 0] * np.average(distance, weights=data.w)
    assert run.row("shap.features", feature="a")["mean_abs_shap"] == approx(expected, rel=0.01)


def test_the_swarms_points_cannot_be_joined_into_borrowers():
    swarm = Run(logistic(), DATA[:300], "shap").checks["shap"].charts[0]
    for series in swarm.panels[0].series:
        assert series.x == sorted(series.x)


def test_a_feature_that_moves_the_score_but_not_the_outcome_lowers_the_agreement():
    data = relabel(DATA, lambda X: X.b - 1.5)
    run = Run(lambda X: expit(1.5 * X.a + X.b - 2), data, "shap")
    # Only the first place differs, and it carries 1 - 0.9 of the overlap.
    assert run.row("shap.total")["permutation_overlap"] == approx(0.9)


def test_notes_claim_no_more_rows_than_the_file_has():
    data = DATA[:80].assign(w=np.where(DATA.a[:80] > 0, 3.0, 1.0))
    only = ["shap", "shap_stability", "local_shap", "interactions"]
    run = Run(logistic(), data, ",".join(only), config={"data": {"weight": "w"}})
    for name in only:
        counts = re.findall(r"([\d,]+) (?:validation )?rows", run.checks[name].notes[0])
        assert set(counts) == {"80"}
