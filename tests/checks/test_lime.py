import numpy as np
from helpers import Run, borrowers, mixed
from pytest import approx
from scipy.special import expit

DATA = borrowers()


def function(margin):
    return lambda X: expit(margin(X))


def test_lime_finds_a_step_and_its_size():
    run = Run(function(lambda X: 3.0 * X.b.isna() - 3 + 0.01 * X.a), mixed(), "lime")
    case = run.row("lime.cases", case="Riskiest")
    assert (case["reliability"], case["leading"], case["shap_overlap"]) == ("reliable", "b", 1)
    assert case["local_r2"] > 0.95
    assert run.row("lime.weights", case="Riskiest", feature="b")["weight"] == approx(3, abs=0.1)


def test_lime_admits_what_it_cannot_fit():
    run = Run(function(lambda X: np.sin(40 * X.a * X.b)), DATA, "lime")
    assert {row["reliability"] for row in run.rows("lime.cases")} == {"unreliable"}


def test_an_explanation_that_changes_with_the_seed_is_unreliable_whatever_its_fit():
    settings = {"cases": 1, "seeds": 8, "samples": 100, "least_fit": 0}
    model = function(lambda X: np.sin(40 * X.a * X.b))
    run = Run(model, DATA[:500], "lime", config={"checks": {"lime": settings}})
    assert run.row("lime.cases")["reliability"] == "unreliable"
