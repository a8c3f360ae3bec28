"""How findings end: by recovery, with their model, or with their period."""

import copy

import numpy as np
import pytest
from helpers import Run, borrowers, linear, logistic, relabel, true_pd

from validator.policy.lives import lives
from validator.policy.loosening import how_loosened
from validator.policy.rules import Rule

DATA = borrowers()


def earlier(run, name):
    return next(finding for finding in run.findings.earlier if finding.id == name)


def current(run, name):
    return next(finding for finding in run.findings.findings if finding.id == name)


def scored(data, only, baseline=None, **options):
    return Run(data.assign(pd=true_pd(data)), None, only, baseline, score="pd", **options)


def chain(extracts, only, **options):
    history = []
    for data in extracts:
        history.append(scored(data, only, history[-1] if history else None, **options))
    return history


WEAK = relabel(DATA, lambda X: 0.6 * linear(X))


def test_a_decline_stays_open_until_ranking_power_is_back():
    history = chain([DATA, WEAK, WEAK, WEAK.head(40), WEAK, DATA], "discrimination")
    statuses = [run.status("ranking-decline") for run in history]
    assert statuses == ["not_assessed", "warn", "warn", "not_assessed", "warn", "pass"]
    assert "before the finding opened" in current(history[4], "ranking-decline").message
    assert earlier(history[5], "ranking-decline").trend == "closed"
    (life,) = [life for life in lives(history) if life.finding.id == "ranking-decline"]
    assert (life.opened, life.closed) == (1, 5)


def test_a_decline_that_an_earlier_release_raised_needs_recovery_too():
    _, fallen = chain([DATA, WEAK], "discrimination")
    current(fallen, "ranking-decline").origin = {}
    assert scored(WEAK, "discrimination", fallen).status("ranking-decline") == "warn"


def test_a_history_takes_no_other_baseline_for_a_recovery():
    history = chain([DATA, WEAK], "discrimination")
    history.append(scored(WEAK, "discrimination", scored(WEAK, "discrimination")))
    (life,) = [life for life in lives(history) if life.finding.id == "ranking-decline"]
    assert life.closed is None


def shifted_model(by):
    model = copy.deepcopy(logistic())
    model.intercept_ += by
    return model


def test_a_new_model_retires_its_own_findings_and_not_those_of_the_data():
    data = DATA.assign(d=DATA.d + 2, c=0.0)
    only = "calibration,drift,data_quality"
    first = Run(shifted_model(-1), data, only, reference=borrowers(seed=1))
    assert {"pd-level", "feature-drift:d", "constant-input:c"} <= first.raised
    second = Run(logistic(), data, "discrimination", first)
    assert "has changed" in second.findings.changes.new_model
    assert earlier(second, "pd-level").ending == "retired"
    assert earlier(second, "feature-drift:d").trend == "not_reassessed"
    assert earlier(second, "constant-input:c").trend == "not_reassessed"


def test_the_same_fault_in_a_new_model_is_a_new_finding():
    first = Run(shifted_model(-1), DATA, "calibration")
    second = Run(shifted_model(-0.9), DATA, "calibration", first)
    assert current(second, "pd-level").trend == "new"
    own = [life for life in lives([first, second]) if life.finding.id == "pd-level"]
    assert [(life.opened, life.closed) for life in own] == [(0, 1), (1, None)]


def test_a_model_that_was_only_saved_again_is_the_same():
    again = shifted_model(-1)
    again.comment = "Saved again."
    second = Run(again, DATA, "calibration", Run(shifted_model(-1), DATA, "calibration"))
    assert second.findings.changes.new_model is None
    assert current(second, "pd-level").trend == "repeated"


@pytest.mark.parametrize("between", ["drift", "discrimination"])
def test_a_new_model_is_never_compared_with_the_old_ones_scores(between):
    first = Run(shifted_model(-1.5), DATA, "drift", reference=borrowers(seed=1))
    run = Run(logistic(), borrowers(seed=2), between, first)
    if between != "drift":
        run = Run(logistic(), borrowers(seed=2), "drift", run)
    assert run.status("score-drift") == "not_assessed"
    assert "the model has changed" in current(run, "score-drift").message
    assert run.status("feature-drift:a") == "pass"
    assert Run(logistic(), borrowers(seed=2), "drift", run).status("score-drift") == "not_assessed"
    assert Run(logistic(), borrowers(seed=3), "drift", run).status("score-drift") == "pass"
    moved = borrowers(seed=3).assign(a=lambda X: X.a + 1)
    assert Run(logistic(), moved, "drift", run).raised == {"score-drift", "feature-drift:a"}


def test_scores_alone_change_their_model_by_its_version():
    first = scored(DATA, "drift", config={"model": {"version": "1"}})
    second = scored(borrowers(seed=1), "drift", first, config={"model": {"version": "2"}})
    assert "version 1 is now 2" in second.findings.changes.new_model
    assert second.status("score-drift") == "not_assessed"


def months(first, last):
    """In month 2 alone, the borrowers are riskier than usual, and riskier than their PDs."""
    data = borrowers(800 * (last - first + 1), seed=last)
    data["month"] = np.repeat(np.arange(first, last + 1), 800)
    data["a"] += data.month == 2
    return relabel(data, lambda X: linear(X) + 1.5 * (X.month == 2))


DATED = {"data": {"date": "month"}}
BY_PERIOD = {"id": "r", "metric": "drift.period_psi", "warn": {"above": 0.1}}


@pytest.mark.parametrize(
    ("only", "name"), [("drift", "r:2"), ("segments", "segment-calibration:period / 2")]
)
def test_a_periods_finding_ends_when_the_data_move_on_from_it(only, name):
    never_ending = {"id": "segment-calibration", "ends_after": None}
    rules = {"extends": "default", "rules": [BY_PERIOD, never_ending]}
    options = {"reference": DATA.assign(pd=true_pd(DATA)), "rules": rules}
    first = scored(months(1, 4), only, config=DATED, **options)
    assert name in first.raised
    later = scored(months(3, 6), only, first, config=DATED, **options)
    assert (earlier(later, name).trend, earlier(later, name).ending) == ("closed", "past")
    cut = scored(months(3, 4), only, first, config=DATED, **options)
    assert earlier(cut, name).trend == "not_reassessed"
    undated = scored(months(3, 6), only, first, **options)
    assert earlier(undated, name).trend == "not_reassessed"


def test_a_rule_can_end_a_periods_finding_once_later_periods_pass():
    rule = BY_PERIOD | {"ends_after": 2}
    options = {"reference": DATA.assign(pd=true_pd(DATA)), "rules": {"rules": [rule]}}
    history = chain([months(1, last) for last in (2, 3, 4)], "drift", config=DATED, **options)
    assert [run.status("r:2") for run in history] == ["warn", "warn", "note"]
    assert earlier(history[2], "r:2").trend == "closed"
    assert how_loosened(Rule(**BY_PERIOD), Rule(**rule))
