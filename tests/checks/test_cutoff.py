from pathlib import Path

import numpy as np
import pytest
from helpers import Run, borrowers, linear, relabel, true_pd
from pytest import approx
from sklearn.metrics import confusion_matrix

import validator
from validator import InputError

RNG = np.random.default_rng(3)
DATA = borrowers(5000).assign(
    pd=true_pd,
    ead=RNG.lognormal(8, 1, 5000),
    lgd=RNG.uniform(0.2, 0.8, 5000),
    w=RNG.integers(1, 4, 5000),
)
DECISION = {"cutoff": 0.25, "grades": {"A": 0.1, "B": 0.4, "C": 1}}


def measured(table=DATA, **data):
    return Run(table, only="cutoff", score="pd", config={"decision": DECISION, "data": data})


def test_shares_the_confusion_matrix_and_gains_with_weights():
    run = measured(weight="w")
    declined, y = DATA.pd > 0.25, DATA["default"]
    total = run.row("cutoff.total")
    assert total["declined_share"] == approx(np.average(declined, weights=DATA.w))
    assert total["approved_default_rate"] == approx(np.average(y, weights=DATA.w * ~declined))
    cells = [[row["non_defaults"], row["defaults"]] for row in run.rows("cutoff.confusion")]
    assert cells == confusion_matrix(declined, y, sample_weight=DATA.w).tolist()
    third = run.rows("cutoff.gains")[2]
    assert third["declined"] == approx(0.3, abs=0.001)
    assert third["caught"] == approx(np.average(DATA.pd > third["above"], weights=DATA.w * y))
    assert [row["up_to"] for row in run.rows("cutoff.grades")] == [0.1, 0.4, None]


def test_expected_against_realised_loss():
    run = measured(exposure="ead", lgd="lgd")
    for row, rows, prefix in (
        (run.row("cutoff.loss"), DATA, ""),
        (run.row("cutoff.grade_loss", grade="A"), DATA[DATA.pd <= 0.1], "grade_"),
    ):
        assert row[f"{prefix}expected_loss"] == approx((rows.pd * rows.lgd) @ rows.ead)
        assert row[f"{prefix}realised_loss"] == approx((rows["default"] * rows.lgd) @ rows.ead)
        assert row[f"{prefix}exposure_ratio"] == approx(
            (rows["default"] @ rows.ead) / (rows.pd @ rows.ead)
        )
    assert run.verdict == "pass"


def test_pds_that_are_right_by_count_and_too_low_for_large_loans():
    large = np.arange(len(DATA)) % 10 == 0
    data = relabel(DATA, lambda X: linear(X) + np.where(large, 1.2, -0.12))
    data["ead"] = np.where(large, 100, 1)
    config = {"data": {"exposure": "ead"}}
    run = Run(data, only="cutoff,calibration", score="pd", config=config)
    assert run.raised == {"exposure-calibration"}


@pytest.mark.parametrize(
    ("lgd", "message"),
    [
        (100 * DATA.lgd, "a fraction"),
        (DATA.lgd * DATA["default"], "realised losses"),
        (DATA.lgd.where(DATA["default"] == 1), "realised losses"),
    ],
)
def test_an_lgd_that_would_give_a_wrong_loss_is_refused(lgd, message):
    with pytest.raises(InputError, match=message):
        measured(DATA.assign(lgd=lgd), exposure="ead", lgd="lgd")


@pytest.mark.parametrize("typed", [0.45, "0.45", "45%", "0,45"])
def test_one_lgd_as_it_is_typed(typed):
    loss = measured(exposure="ead", lgd=typed).row("cutoff.loss")["expected_loss"]
    assert loss == approx(0.45 * DATA.pd @ DATA.ead)


def test_page_one_states_the_cutoff_even_with_no_outcomes():
    data = DATA.drop(columns="default")
    config = {"decision": {"cutoff": 0.0437}}
    validator.validate(data, score="pd", target="none", config=config, out="run", format="html")
    page = Path("run/report.html").read_text()
    declined = (DATA.pd > 0.0437).mean()
    assert page.count(f"A PD above 4.37% is declined, which is {declined:.1%} of borrowers.") == 2
    assert "tell nothing of applicants who were declined" in page


def test_no_single_exposure_can_be_read_or_worked_out():
    data = DATA[DATA.pd <= 0.4].reset_index(drop=True)
    data.loc[0, ["pd", "default", "ead"]] = [0.9, 1, 7_654_321]
    data.loc[data.pd <= 0.1, "default"] = 0
    data.loc[(data.pd <= 0.1).idxmax(), "default"] = 1
    run = validator.validate(
        data,
        score="pd",
        only="cutoff",
        format=[],
        config={"decision": DECISION, "data": {"exposure": "ead", "lgd": 1}},
    )
    grades = run.table("cutoff", "grade_loss").set_index("grade")
    assert grades.grade_realised_loss.isna().all()
    assert grades.exposure.isna().sum() == 2


def test_a_credit_balance_is_no_exposure():
    data = DATA.assign(ead=DATA.ead.mask(DATA.index % 50 == 0, -100))
    assert measured(data, exposure="ead").row("cutoff.loss")["exposure"] == approx(
        data.ead[data.ead > 0].sum()
    )
