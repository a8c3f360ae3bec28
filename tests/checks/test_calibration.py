import numpy as np
import pandas as pd
import pytest
from helpers import Run, booster, borrowers, linear, relabel, true_pd
from pytest import approx
from scipy import stats
from scipy.special import expit
from sklearn.metrics import brier_score_loss, roc_auc_score
from statsmodels.stats.multitest import multipletests

DATA = borrowers(6000)
TRAIN = borrowers(6000, seed=1)


@pytest.mark.parametrize(("shift", "word"), [(-1.2, "optimistic"), (1.5, "cautious")])
def test_pds_that_are_off_in_either_direction_fail(shift, word):
    run = Run(lambda X: expit(linear(X) + shift), DATA, "calibration")
    pds = expit(linear(DATA) + shift)
    assert run.status("pd-level") == "fail"
    odds = DATA["default"].mean() / (1 - DATA["default"].mean()) * (1 / pds.mean() - 1)
    assert run.findings.findings[0].message.startswith(
        f"The model expected {pds.sum():,.0f} defaults; {DATA['default'].sum():,} occurred. "
        f"The odds of default are {odds:.2f} times those predicted. Every grade is too {word}."
    )
    tests = run.row("calibration.tests")
    assert tests["brier"] == approx(brier_score_loss(DATA["default"], pds))
    assert tests["intercept"] == approx(-shift, abs=0.15)


def test_a_wrong_slope_and_class_weights_are_named():
    assert "pd-slope" in Run(lambda X: expit(1.7 * linear(X)), DATA, "calibration").raised
    weighted = booster(TRAIN, scale_pos_weight=5)
    run = Run(weighted, DATA, "calibration")
    assert "scale_pos_weight=5" in run.checks["calibration"].summary


def test_class_weights_are_not_blamed_for_pds_that_are_too_low():
    riskier = relabel(DATA, lambda X: linear(X) + 1.2)
    run = Run(booster(TRAIN, scale_pos_weight=1.3), riskier, "calibration")
    assert run.row("calibration.total")["cause"] is None


def test_weights_undo_a_sample_that_favours_defaults():
    thinned = DATA[(DATA["default"] == 1) | (DATA.index % 4 == 0)].assign(
        w=lambda X: np.where(X["default"] == 1, 1, 4)
    )
    assert Run(true_pd, thinned, "calibration").verdict == "fail"
    run = Run(true_pd, thinned, "calibration,discrimination", config={"data": {"weight": "w"}})
    assert run.verdict == "pass"
    assert run.row("calibration.total")["mean_pd"] == approx(
        np.average(true_pd(thinned), weights=thinned.w)
    )
    assert run.row("discrimination.total")["auc"] == approx(
        roc_auc_score(thinned["default"], true_pd(thinned), sample_weight=thinned.w)
    )


def graded(pds, defaults, rows=200, **parameters):
    """One grade for each PD, with that many defaults."""
    outcomes = np.arange(rows) < np.array(defaults)[:, None]
    data = pd.DataFrame({"pd": np.repeat(pds, rows), "default": outcomes.ravel().astype(int)})
    config = {
        "decision": {"grades": {"A": 0.15, "B": 0.25, "C": 1}},
        "checks": {"calibration": parameters},
    }
    return Run(data, None, "calibration", score="pd", config=config)


def test_the_grades_two_sided_tests_are_holm_corrected():
    pds = [0.1, 0.2, 0.3]
    defaults = np.array([29, 24, 64])
    run = graded(pds, defaults)
    one_sided = stats.beta.cdf(pds, defaults + 0.5, 200 - defaults + 0.5)
    corrected = multipletests(2 * np.minimum(one_sided, 1 - one_sided), method="holm")[1]
    grades = pd.DataFrame(run.rows("calibration.grades"))
    assert list(grades.grade_holm_p) == approx(corrected)
    assert list(grades.grade_jeffreys_p) == approx(one_sided)
    assert list(grades.grade_binomial_p) == approx(stats.binom.sf(defaults - 1, 200, pds))
    assert run.row("calibration.total")["pattern"] == "Grade B is too cautious."


def test_the_asset_correlation_reaches_both_correlated_tests():
    def one_factor_p(mean_pd, defaults, rows):
        def given(factor):
            conditional = stats.norm.cdf((stats.norm.ppf(mean_pd) + 0.5 * factor) / np.sqrt(0.75))
            return stats.binom.sf(defaults - 1, rows, conditional)

        return stats.norm.expect(given)

    run = graded([0.1, 0.2, 0.3], [40, 60, 80], asset_correlation=0.25)
    first_grade = run.row("calibration.grades", grade="A")
    assert first_grade["grade_correlated_p"] == approx(one_factor_p(0.1, 40, 200), rel=1e-4)
    total_p = run.row("calibration.tests")["correlated_p"]
    assert total_p == approx(one_factor_p(0.2, 180, 600), rel=1e-4)


@pytest.mark.parametrize(
    ("factor", "spread"), [(1.7, "too extreme"), (1, None), (0.6, "too close to the average")]
)
def test_the_slope_is_tested_against_one(factor, spread):
    run = Run(lambda X: expit(factor * linear(X)), DATA, "calibration")
    tests = run.row("calibration.tests")
    assert tests["spread"] == spread
    assert (tests["slope_p"] < 0.05) == (factor != 1)


def test_expected_and_observed_defaults_are_weighted():
    data = DATA[:500].assign(w=np.where(DATA.a[:500] > 0, 1, 4))
    run = Run(true_pd, data, "calibration", config={"data": {"weight": "w"}})
    total = run.row("calibration.total")
    assert total["expected_defaults"] == approx(data.w @ true_pd(data))
    assert total["observed_defaults"] == approx(data.w @ data["default"])
