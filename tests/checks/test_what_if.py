from helpers import Run, borrowers
from pytest import approx
from scipy.special import expit

DATA = borrowers()


def function(margin):
    return lambda X: expit(margin(X))


def test_what_if_moves_and_words():
    data = DATA.assign(loan=DATA.index + 7000, a=DATA.index % 5.0)
    config = {
        "decision": {"grades": {"A": 0.15, "B": 0.25, "C": 0.35, "D": 0.45, "E": 1}},
        "data": {"id": "loan"},
        "cases": [7004],
        "features": {"a": {"label": "Arrears", "direction": "decreasing"}},
    }
    shown = config | {"report": {"show_borrowers": True}}
    run = Run(lambda X: 0.1 + 0.1 * X.a, data, "what_if", config=shown)
    case = run.row("what_if.cases")
    assert case["long"] == (
        "Arrears (4), against a median of 2, worsens the grade from C to E: "
        "the PD is 50.0% instead of 30.0%."
    )
    assert (case["score_change"], case["grades_moved"]) == approx((0.2, 2))
    assert "7004" in case["case"]
    moves = run.row("what_if.moves", percentile="95th")
    expected = {"worse_one": 0.2, "worse_two": 0.6, "better_one": 0, "against_share": 0.8}
    assert {name: moves[name] for name in expected} == approx(expected)
    assert "what-if-direction:a / 95th" in run.raised
    anonymous = Run(lambda X: 0.1 + 0.1 * X.a, data, "what_if", config=config).row("what_if.cases")
    assert "percentile 90–100" in anonymous["long"]
    assert "7004" not in anonymous["case"]


def test_an_interaction_moves_borrowers_both_ways():
    run = Run(function(lambda X: X.a * X.b), DATA, "what_if")
    assert run.rows("what_if.moves")[0]["both_ways_share"] > 0.3


def test_a_borrower_pulled_back_from_beyond_the_percentile_is_no_reversal():
    config = {
        "features": {"a": {"direction": "increasing"}},
        "decision": {"grades": {"A": 0.9, "B": 1}},
    }
    run = Run(function(lambda X: X.a), DATA, "what_if", config=config)
    moves = run.row("what_if.moves", feature="a", percentile="95th")
    assert moves["better_one"] == approx((expit(DATA.a) > 0.9).mean())
    assert moves["against_share"] == 0


def test_percentiles_and_shares_are_weighted():
    """The value 2 holds a third of the rows but 1% of the weight, so the 95th percentile is 1."""
    data = DATA.assign(a=DATA.index % 3.0)
    data["w"] = data.a.map({0: 79.0, 1: 20.0, 2: 1.0})
    config = {"data": {"weight": "w"}, "decision": {"grades": {"A": 0.15, "B": 0.25, "C": 1}}}
    run = Run(lambda X: 0.1 + 0.1 * X.a, data, "what_if", config=config)
    moves = run.row("what_if.moves", percentile="95th")
    assert (moves["worse_one"], moves["moved_share"]) == approx((0.79, 0.8))
