import numpy as np
from helpers import (
    Run,
    borrowers,
    logistic,
    mixed,
)
from scipy.special import expit

DATA, TRAIN = borrowers(), borrowers(6000, seed=1)


def function(margin):
    return lambda X: expit(margin(X))


def test_reasons_share_wording_ignore_noise_and_can_be_absent():
    config = {"features": {"a": {"reason": "Debt"}, "b": {"reason": "Debt"}}}
    run = Run(logistic(), DATA, "reason_codes", config=config)
    assert {row["reason"] for row in run.rows("reason_codes.reasons")} == {
        "Debt",
        "c",
    } and not run.raised
    assert (
        "declines-without-reason"
        in Run(logistic(), DATA, "reason_codes", config={"decision": {"cutoff": 0.03}}).raised
    )
    missing = Run(
        function(lambda X: 3.0 * X.b.isna() + 0.1 * X.a - 3),
        mixed(),
        "reason_codes",
        config={"decision": {"cutoff": 0.3}},
    )
    assert missing.rows("reason_codes.reasons")[0] == {
        "reason": "Value missing: b",
        "first_share": 1,
        "any_share": 1,
    }


def test_a_special_code_is_not_given_the_features_ordinary_reason():
    data = DATA.assign(d=np.where(DATA.index % 10, 1, -9))
    config = {
        "data": {"special_values": [-9]},
        "decision": {"cutoff": 0.3},
        "features": {"d": {"reason": "Arrears"}},
    }
    run = Run(
        function(lambda X: 3.0 * (X.d < 0) + 0.1 * X.a - 3), data, "reason_codes", config=config
    )
    assert [row["reason"] for row in run.rows("reason_codes.reasons")][0] == "Value missing: d"
