import numpy as np
from helpers import (
    Run,
    borrowers,
    mixed,
)
from scipy.special import expit

DATA, TRAIN = borrowers(), borrowers(6000, seed=1)


def function(margin):
    return lambda X: expit(margin(X))


def test_lime_finds_a_step_and_admits_what_it_cannot_fit():
    step = Run(function(lambda X: 3.0 * X.b.isna() - 3 + 0.01 * X.a), mixed(), "lime").row(
        "lime.cases", case="Riskiest"
    )
    assert (step["reliability"], step["leading"], step["shap_overlap"]) == (
        "reliable",
        "b",
        1,
    ) and step["local_r2"] > 0.95
    ripple = Run(function(lambda X: np.sin(40 * X.a * X.b)), DATA, "lime")
    assert {row["reliability"] for row in ripple.rows("lime.cases")} == {"unreliable"}
