"""model.calibration and data.points, against their formulas."""

import numpy as np
import pandas as pd
import pytest
from helpers import FEATURES, Run, booster, borrowers, context, fit, linear, logistic, true_pd
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logit
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from validator.analysis.scorer import route_of
from validator.config import Calibration, PointsScale
from validator.errors import InputError
from validator.inputs.conversion import Conversion

SCALE = {"at": 600, "odds": 50, "double": 20}
STEP = {"model": {"calibration": {"intercept": -1.1, "slope": 0.8}}}


def points_of(pds):
    return 600 + 20 * np.log2((1 - pds) / pds / 50)


def test_the_odds_double():
    conversion = Conversion(True, True, PointsScale(**SCALE))
    np.testing.assert_allclose(
        conversion.apply(np.array([580, 600, 620])), [1 / 26, 1 / 51, 1 / 101]
    )


@given(st.floats(450, 750), st.floats(-3, 3), st.floats(0.3, 1.5), st.booleans())
def test_points_come_back_from_their_pd(points, intercept, slope, flipped):
    step = Calibration(intercept=intercept, slope=slope)
    conversion = Conversion(flipped, True, PointsScale(**SCALE), step)
    assert conversion.as_points(conversion.apply(np.array(points))) == pytest.approx(points)


@pytest.mark.parametrize(
    ("make", "route"),
    [
        (lambda data: fit(LogisticRegression(), data), "closed forms"),
        (booster, "tree"),
        (lambda data: fit(RandomForestClassifier(5, max_depth=3), data), "the exact tree engine"),
    ],
)
def test_a_calibration_acts_on_the_log_odds_of_default(make, route):
    data = borrowers(800)
    model = make(data)
    ctx = context(model, data, config=STEP)
    expected = expit(-1.1 + 0.8 * logit(model.predict_proba(data[FEATURES])[:, 1].astype(float)))
    np.testing.assert_allclose(ctx.data.score, expected)
    assert route in route_of(ctx).scorer.route


def test_it_acts_after_the_classes_are_turned_round():
    data = borrowers(800)
    worded = data.assign(default=np.where(data.default, "bad", "good"))
    model = fit(LogisticRegression(), worded)
    ctx = context(model, worded, config=STEP)
    expected = expit(-1.1 + 0.8 * logit(model.predict_proba(data[FEATURES])[:, 0]))
    np.testing.assert_allclose(ctx.data.score, expected)
    assert route_of(ctx).scorer.exact_shapley


def test_the_right_calibration_clears_an_undersampled_model():
    def rare(X):
        return linear(X) - 2

    population = borrowers(30_000, rare, seed=1)
    kept = population[(population.default == 1) | (population.index % 10 == 0)]
    model = fit(LogisticRegression(), kept)
    data = borrowers(10_000, rare)
    assert Run(model, data, "calibration", reference=kept).verdict == "fail"
    config = {"model": {"calibration": {"intercept": float(np.log(0.1))}}}
    run = Run(model, data, reference=kept, config=config)
    assert run.verdict == "pass"
    assert "refit_overlap" in run.rows("shap_stability.total")[0]


@pytest.mark.parametrize("source", ["column", "function"])
def test_points_become_pds(source):
    data = borrowers(800)
    config = {"data": {"points": SCALE}}
    if source == "column":
        ctx = context(data.assign(pts=points_of(true_pd(data))), score="pts", config=config)
    else:
        ctx = context(lambda frame: points_of(true_pd(frame)), data, config=config)
    np.testing.assert_allclose(ctx.data.score, true_pd(data))
    assert ctx.inputs.score_is_pd


def test_the_developers_points_confirm_a_pd_model_to_within_their_rounding():
    data = borrowers(800)
    points = pd.Series(points_of(logistic().predict_proba(data[FEATURES])[:, 1])).round()
    options = {"score": "pts", "config": {"data": {"points": SCALE}}}
    assert Run(logistic(), data.assign(pts=points), "parity", **options).verdict == "pass"
    assert Run(logistic(), data.assign(pts=points + 1), "parity", **options).verdict == "fail"


@pytest.mark.parametrize(
    ("score", "config", "message"),
    [
        ("pd", {"data": {"points": SCALE}}, "holds PDs"),
        ("pts", STEP, "Set data.points too"),
        ("pd", {"model": {"calibration": {"slope": 0}}}, "slope"),
    ],
)
def test_a_step_that_cannot_apply_is_refused(score, config, message):
    data = borrowers(800)
    with pytest.raises(InputError, match=message):
        context(
            data.assign(pd=true_pd(data), pts=points_of(true_pd(data))), score=score, config=config
        )
