import numpy as np
import pandas as pd
from helpers import (
    Run,
    borrowers,
)
from pytest import approx

DATA, TRAIN = borrowers(6000), borrowers(6000, seed=1)


def test_rating_scale():
    grades = {"decision": {"grades": {"A": 0.15, "B": 0.25, "C": 1}}}
    inverted = Run(
        lambda X: np.select([X.a > 1, X.a > 0.5], [0.2, 0.3], 0.1),
        DATA,
        "rating_scale",
        config=grades,
    )
    assert inverted.raised == {"grade-order:C", "grade-concentration"}
    panel = pd.DataFrame(
        {
            "firm": [1, 2, 3, 4] * 2,
            "year": [2] * 4 + [1] * 4,
            "pd": [0.1, 0.2, 0.3, 0.3, 0.1, 0.1, 0.1, 0.3],
        }
    )
    run = Run(
        panel,
        None,
        "rating_scale",
        score="pd",
        config=grades | {"data": {"id": "firm", "date": "year"}},
    )
    assert run.row("rating_scale.migration") == {
        "moves": 4,
        "stable_share": 0.5,
        "upgraded": 0,
        "downgraded": 0.5,
        "jump_share": 0.25,
    }
    assert run.row("rating_scale.total")["herfindahl"] == approx(
        1 + np.log(0.5**2 + 0.125**2 + 0.375**2) / np.log(3)
    )
