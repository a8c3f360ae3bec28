"""Which column is the outcome, which value is a default, and which output is the PD."""

import numpy as np
import pytest
from helpers import FEATURES, Run, borrowers, context, fit, logistic
from pytest import approx
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from validator import InputError

DATA = borrowers()
BAD, PD = DATA["default"], logistic().predict_proba(DATA[FEATURES])[:, 1]
COIN = np.arange(len(DATA)) % 2


def with_columns(**columns):
    return DATA[FEATURES].assign(**columns)


@pytest.mark.parametrize(
    "columns",
    [
        {"BadFlag": BAD, "sex": COIN},
        {"q7": BAD},
        {"y": BAD, "prior_default": COIN},
        {"status": BAD.map({1: "Charged Off", 0: "Fully Paid"})},
    ],
)
def test_a_plain_outcome_is_found(columns):
    ctx = context(logistic(), with_columns(**columns))
    assert ctx.data.y.tolist() == BAD.tolist() and ctx.data.score == approx(PD)
    assert next(iter(columns)) in ctx.inputs.assumptions[0]


@pytest.mark.parametrize(
    "columns",
    [
        {"sex": COIN},
        {"q7": BAD, "q8": COIN},
        {"default": BAD, "target": COIN},
        {"good_standing": COIN, "q7": BAD},
    ],
)
def test_a_doubtful_outcome_lists_the_candidates(columns):
    with pytest.raises(InputError, match=".*".join(columns) + ".*--target"):
        context(logistic(), with_columns(**columns))


def test_where_one_covers_most_rows_the_name_or_the_user_must_settle_it():
    data = with_columns(target=1 - BAD)
    model = LogisticRegression().fit(data[FEATURES], data.target)
    with pytest.raises(InputError, match="--event"):
        context(model, data)
    for ctx in (
        context(model, data, event="0"),
        context(model, data.rename(columns={"target": "repaid"})),
    ):
        assert ctx.data.y.tolist() == BAD.tolist() and ctx.data.score == approx(
            model.predict_proba(data[FEATURES])[:, 0]
        )
    with pytest.raises(InputError, match="holds '0' and '1'"):
        context(model, data, event="2")


def test_a_model_that_ranks_backwards_fails_and_is_not_flipped():
    model = fit(LogisticRegression(), DATA.assign(default=1 - BAD))
    run = Run(model, DATA, "discrimination")
    assert run.verdict == "fail" and "model.event_class" in run.results.run.cautions[0]
    assert (
        Run(model, DATA, "discrimination", config={"model": {"event_class": 0}}).verdict == "pass"
    )


def test_without_an_outcome_the_run_is_incomplete_unless_deselected():
    run = Run(logistic(), DATA[FEATURES])
    assert (
        run.verdict == "incomplete"
        and not run.errors
        and run.checks["pdp_ale"].status == "measured"
    )
    assert "--target" in run.checks["discrimination"].reason
    assert Run(logistic(), DATA[FEATURES], "pdp_ale,interactions").verdict == "pass"


def test_rows_without_an_outcome_leave_outcome_checks_only():
    run = Run(logistic(), DATA.assign(default=BAD.mask(DATA.index < 500)), "discrimination,shap")
    assert run.row("discrimination.total")["auc"] == approx(roc_auc_score(BAD[500:], PD[500:]))
    assert (
        run.row("shap.total")["rows"],
        run.results.run.samples["validation"].without_outcome,
    ) == (3000, 500)


def test_scores_alone():
    run = Run(DATA.assign(pd=PD), score="pd")
    assert run.verdict == "pass" and run.row("calibration.total")["mean_pd"] == approx(PD.mean())
    assert "only scores" in run.checks["shap"].reason


def test_points_are_understood_or_asked_about():
    run = Run(DATA.assign(points=(700 - 300 * PD).round()), score="points")
    assert not run.errors and run.row("discrimination.total")["auc"] == approx(
        roc_auc_score(BAD, PD), abs=0.002
    )
    assert run.verdict == "pass" and "points" in run.checks["calibration"].reason
    for scores in (100 * PD, 1 - PD):
        with pytest.raises(InputError, match="data.score_kind"):
            context(DATA.assign(s=scores), score="s")
    assert context(
        DATA.assign(s=100 * PD), score="s", config={"data": {"score_kind": "percent"}}
    ).data.score == approx(PD)


def test_a_reference_may_spell_its_outcome_differently():
    ctx = context(logistic(), DATA.assign(default=BAD.map({1: "Bad", 0: "Good"})), reference=DATA)
    assert ctx.reference.y.tolist() == BAD.tolist()


@pytest.mark.parametrize(("good", "bad"), [("P", "D"), (1, 2), (2, 1)])
def test_a_sample_without_defaults_may_have_its_own_codes(good, bad):
    mixed = with_columns(default=BAD.map({0: good, 1: bad}), pd=PD)
    clean = mixed.assign(default=good)
    ctx = context(None, clean, reference=mixed, score="pd", event=str(bad))
    assert not ctx.data.without_defaults.any()
    assert ctx.reference.y.tolist() == BAD.tolist()
    ctx = context(None, mixed, reference=clean, score="pd", event=str(bad))
    assert not ctx.reference.without_defaults.any()
