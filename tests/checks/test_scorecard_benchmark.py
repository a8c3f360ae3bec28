import numpy as np
import pandas as pd
import pytest
from helpers import (
    Run,
    booster,
    borrowers,
    relabel,
)
from pytest import approx
from scipy.special import expit

DATA, TRAIN = borrowers(), borrowers(6000, seed=1)


DIRECTIONS = {"features": {"a": {"direction": "increasing"}, "b": {"direction": "decreasing"}}}


def test_a_scorecard_beats_a_wild_booster_and_constraints_would_help():
    run = Run(
        booster(TRAIN[:1500], n_estimators=200, max_depth=6, learning_rate=0.5),
        DATA,
        "scorecard_benchmark",
        reference=TRAIN[:1500],
        config=DIRECTIONS,
    )
    assert (
        "scorecard-comparison" in run.raised
        and run.row("scorecard_benchmark.monotone")["monotone_ar_change"] > 0
    )


@pytest.mark.parametrize("values", [(0, 1), (1, 0), ("no", "yes")])
def test_a_rare_flag_keeps_its_information(values):
    flag = DATA.index % 25 == 0
    data = relabel(
        DATA.assign(flag=np.array(values)[flag * 1]), lambda X: -2.5 + 0.5 * X.a + 3 * flag
    )
    run = Run(
        lambda X: expit(-2.5 + 0.5 * X.a + 3 * (X.flag == values[1])), data, "scorecard_benchmark"
    )
    shares = pd.crosstab(flag, data["default"], normalize="columns")
    line = run.row("scorecard_benchmark.information", feature="flag")
    assert line["used"] and line["information_value"] == approx(
        (shares[0] - shares[1]) @ np.log(shares[0] / shares[1])
    )
