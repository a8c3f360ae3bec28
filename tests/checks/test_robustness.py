import numpy as np
from helpers import (
    FEATURES,
    Run,
    borrowers,
    logistic,
)
from pytest import approx
from scipy.special import expit

DATA, TRAIN = borrowers(), borrowers(6000, seed=1)


def function(margin):
    return lambda X: expit(margin(X))


def test_robustness():
    config = {
        "checks": {"robustness": {"scenarios": {"Stress": {"a": {"add": 1}, "b": {"multiply": 0}}}}}
    }
    run = Run(logistic(), DATA, "robustness", config=config)
    stressed = logistic().predict_proba(DATA[FEATURES].assign(a=DATA.a + 1, b=0))[:, 1].mean()
    assert run.row("robustness.shocks", shock="Stress")["mean_score"] == approx(stressed)
    assert not run.raised and "no score when these are missing" in " ".join(
        run.checks["robustness"].notes
    )
    assert Run(function(lambda X: np.sin(30 * X.a)), DATA, "robustness").verdict == "warn"


def test_noise_leaves_the_distribution_of_a_skewed_feature_as_it_is():
    data = DATA.assign(d=np.exp(1.5 * DATA.d))
    noise = Run(lambda X: X.d / (2 * data.d.max()), data, "robustness").rows("robustness.shocks")[0]
    assert abs(noise["relative_change"]) < 0.2
