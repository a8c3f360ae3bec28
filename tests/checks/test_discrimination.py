import pandas as pd
from helpers import (
    Run,
    borrowers,
    logistic,
    true_pd,
)
from pytest import approx
from scipy.special import expit

DATA, TRAIN = borrowers(6000), borrowers(6000, seed=1)


def test_a_model_of_noise_fails_and_too_few_defaults_are_no_pass():
    assert Run(lambda X: expit(X.d - 1), DATA, "discrimination").status("ranking-power") == "fail"
    few = Run(logistic(), DATA[:15], "discrimination,calibration")
    assert few.verdict == "incomplete" and not few.findings.count("pass")


def test_repeated_rows_of_a_borrower_do_not_narrow_the_interval():
    once = DATA[:1000].assign(firm=range(1000))
    first, second = (
        Run(true_pd, data, "discrimination", config={"data": {"id": "firm"}}).row(
            "discrimination.total"
        )
        for data in (once, pd.concat([once] * 4))
    )
    assert second["auc_low"] == approx(first["auc_low"], abs=1e-4)
