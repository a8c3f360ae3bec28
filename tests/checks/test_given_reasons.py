import numpy as np
import pandas as pd
import pytest
from helpers import FEATURES, Run, borrowers, linear, logistic, relabel
from pytest import approx
from scipy.special import expit

DATA = borrowers(4000)
WORDS = {"a": "High debt", "b": "Low income", "c": "Short history", "d": "Many enquiries"}
TEXTS = tuple(WORDS.values())
PD = logistic().predict_proba(DATA[FEATURES])[:, 1]
DECLINED = PD > 0.3
CONTRIBUTIONS = ((DATA[FEATURES] - DATA[FEATURES].mean()) * logistic().coef_[0]).to_numpy()
TRUE_ORDER = np.argsort(-CONTRIBUTIONS, axis=1)


def told(order, texts=TEXTS):
    columns = {f"reason_{n + 1}": np.array(texts, object)[order[:, n]] for n in range(2)}
    data = pd.concat([DATA, pd.DataFrame(columns).where(pd.Series(DECLINED))], axis=1)
    config = {
        "data": {"reasons": list(columns)},
        "decision": {"cutoff": 0.3},
        "features": {name: {"reason": text} for name, text in WORDS.items()},
    }
    return Run(logistic(), data, "reason_codes", config=config)


@pytest.mark.parametrize(
    "texts", [tuple(WORDS.values()), FEATURES, [f" {text.upper()}." for text in WORDS.values()]]
)
def test_true_reasons_agree_however_they_are_spelt(texts):
    run = told(TRUE_ORDER, texts)
    given = run.row("reason_codes.given")
    assert (given["with_reasons"], given["untold_share"]) == (DECLINED.sum(), 0)
    assert given["given_agreement"] > 0.98
    assert not run.raised


def test_reasons_that_are_wrong_only_near_the_cutoff():
    near = np.quantile(PD[DECLINED], 1 / 3) >= PD
    run = told(np.where(near[:, None], TRUE_ORDER[:, ::-1], TRUE_ORDER))
    assert run.status("given-reasons-by-distance:Nearest third") == "warn"
    assert run.status("given-reasons-by-distance:Farthest third") == "pass"


def test_reasons_from_another_model():
    assert told(TRUE_ORDER[:, ::-1]).status("given-reasons") == "warn"


def test_codes_that_name_no_feature_never_pass():
    run = told(TRUE_ORDER, ["R1", "R2", "R3", "R4"])
    assert run.status("given-reasons") == "not_assessed"
    assert run.status("unknown-reasons") == "warn"


def test_late_payments_as_the_reason_for_those_who_were_never_late():
    data = DATA.assign(late=np.random.default_rng(1).poisson(0.3, len(DATA)))
    data = relabel(data, lambda X: linear(X) + 0.8 * X.late)

    def wrong_sign(X):
        return expit(linear(X) - 1.5 * X.late)

    def right_sign(X):
        return expit(linear(X) + 0.8 * X.late)

    declined = wrong_sign(data) > 0.3
    data["reason"] = np.where(declined, "Late", None)
    config = {"data": {"reasons": "reason"}, "decision": {"cutoff": 0.3}}
    run = Run(wrong_sign, data, "reason_codes", config=config)
    never_late = (declined & (data.late == 0)).sum()
    assert run.row("reason_codes.contradicted")["contradicted_applicants"] == never_late
    assert run.row("reason_codes.reasons", reason="late")["untrue_declines"] == approx(
        never_late, rel=0.1
    )
    assert {"contradicted-reason:late", "untrue-reason:late"} <= run.raised
    assert not Run(right_sign, data.drop(columns="reason"), "reason_codes").raised


def test_reasons_in_the_wrong_order():
    assert told(TRUE_ORDER[:, [1, 0]]).status("first-reason") == "warn"


def test_declines_with_no_reason_on_record():
    run = told(TRUE_ORDER, [*TEXTS[:1], None, None, None])
    assert run.status("untold-declines") == "warn"
