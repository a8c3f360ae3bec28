from helpers import (
    Run,
    borrowers,
)
from pytest import approx
from scipy.special import expit

DATA, TRAIN = borrowers(), borrowers(6000, seed=1)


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
    run = Run(
        lambda X: 0.1 + 0.1 * X.a,
        data,
        "what_if",
        config=config | {"report": {"show_borrowers": True}},
    )
    assert (
        run.row("what_if.cases")["long"]
        == "Arrears (4), against a median of 2, worsens the grade from C to E: the PD is 50.0% instead of 30.0%."
    )
    moves = run.row("what_if.moves", percentile="95th")
    assert [
        moves[key] for key in ("worse_one", "worse_two", "better_one", "against_share")
    ] == approx([0.2, 0.6, 0, 0.8])
    assert "what-if-direction:a / 95th" in run.raised and "7004" in run.row("what_if.cases")["case"]
    anonymous = Run(lambda X: 0.1 + 0.1 * X.a, data, "what_if", config=config).row("what_if.cases")
    assert "percentile 90–100" in anonymous["long"] and "7004" not in anonymous["case"]


def test_an_interaction_moves_borrowers_both_ways():
    assert (
        Run(function(lambda X: X.a * X.b), DATA, "what_if").rows("what_if.moves")[0][
            "both_ways_share"
        ]
        > 0.3
    )
