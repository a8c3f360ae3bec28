import numpy as np
from helpers import Run, borrowers
from pytest import approx
from scipy.special import expit

DATA = borrowers()


def function(margin):
    return lambda X: expit(margin(X))


def test_correlation_distorts_the_pdp():
    data = DATA.assign(b=DATA.a + 0.2 * DATA.b)
    run = Run(function(lambda X: X.a + 0.4 * (X.a - X.b) ** 2 - 2), data, "pdp_ale")
    assert "distorted-effect:a" in run.raised
    assert run.row("pdp_ale.features", feature="a")["correlated"].startswith("b")


def test_the_size_of_a_skewed_effect_is_its_spread_over_the_rows():
    data = DATA.assign(d=np.exp(1.5 * DATA.d))[:1000]
    run = Run(function(lambda X: X.a + 0.02 * X.d - 2), data, "pdp_ale")
    whole = (data.a + 0.02 * data.d).std()
    assert run.row("pdp_ale.features", feature="d")["effect"] == approx(0.02 * data.d.std() / whole)


def test_an_additive_effect_has_no_divergence_and_its_curve_is_kept_for_the_next_run():
    data = DATA[:500].assign(a=DATA.index[:500] % 4)
    run = Run(function(lambda X: X.a + X.b - 3), data, "pdp_ale")
    assert run.row("pdp_ale.features", feature="a")["divergence"] == approx(0, abs=1e-8)
    curve = run.checks["pdp_ale"].effects["a"]
    assert curve.x == [0, 1, 2, 3]
    assert curve.y == approx([expit(a + data.b - 3).mean() for a in range(4)], rel=1e-4)


def test_curves_that_leave_out_half_of_the_rows_are_doubted():
    data = DATA[:1200].assign(town=[f"town {row % 40}" for row in range(1200)])
    run = Run(function(lambda X: X.a + (X.town < "town 2") - 2), data, "pdp_ale")
    assert "leaves out 50.0% of rows" in run.row("pdp_ale.features", feature="town")["doubt"]


def test_no_curve_is_kept_for_the_borrowers_id():
    data = DATA[:500].assign(loan=np.arange(7000, 7500))
    model = function(lambda X: X.a + (X.loan - 7000) / 500 - 2)
    run = Run(model, data, "pdp_ale", config={"data": {"id": "loan"}})
    assert run.row("pdp_ale.features", feature="loan")["effect"] > 0
    assert list(run.checks["pdp_ale"].effects) == ["a"]
