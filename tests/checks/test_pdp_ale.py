import numpy as np
from helpers import (
    Run,
    borrowers,
)
from pytest import approx
from scipy.special import expit

DATA, TRAIN = borrowers(), borrowers(6000, seed=1)


def function(margin):
    return lambda X: expit(margin(X))


def test_correlation_distorts_the_pdp():
    data = DATA.assign(b=DATA.a + 0.2 * DATA.b)
    run = Run(function(lambda X: X.a + 0.4 * (X.a - X.b) ** 2 - 2), data, "pdp_ale")
    assert "distorted-effect:a" in run.raised and run.row("pdp_ale.features", feature="a")[
        "correlated"
    ].startswith("b")


def test_the_size_of_a_skewed_effect_is_its_spread_over_the_rows():
    data = DATA.assign(d=np.exp(1.5 * DATA.d))[:1000]
    run, whole = (
        Run(function(lambda X: X.a + 0.02 * X.d - 2), data, "pdp_ale"),
        (data.a + 0.02 * data.d).std(),
    )
    assert run.row("pdp_ale.features", feature="d")["effect"] == approx(0.02 * data.d.std() / whole)
