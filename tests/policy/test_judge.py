import datetime

import pytest
from helpers import TABLES, Run, borrowers, logistic
from hypothesis import given
from hypothesis import strategies as st

from validator.config import Waiver
from validator.policy.judge import Policy, judge
from validator.policy.packs import load_pack
from validator.report import digest
from validator.results import CheckResult, Table

RESULTS = Run(logistic(), borrowers(100), "discrimination").results


def judged(rule, waivers=(), **row):
    table = Table(
        title="",
        columns=TABLES["drift"]["features"].columns,
        rows=[{"feature": "a", "rank": 1, "psi": 0.3, "p_value": 0.001} | row],
    )
    results = RESULTS.model_copy(
        update={
            "checks": {
                "drift": CheckResult(
                    title="", area="", method="", status="measured", tables={"features": table}
                )
            }
        }
    )
    return judge(
        results,
        Policy(
            load_pack({"rules": [{"id": "r", "metric": "drift.psi"} | rule]}, TABLES), list(waivers)
        ),
        today=datetime.date(2027, 6, 1),
    )


BOTH = {
    "warn": [{"above": 0.1}, {"metric": "p_value", "below": 0.01}],
    "fail": [{"above": 0.25}, {"metric": "p_value", "below": 0.01}],
}


@pytest.mark.parametrize("pack", ["us-regulation-b", "interpretability"])
def test_results_that_lack_a_packs_checks_cannot_pass_it(pack):
    run = Run(
        logistic(), borrowers(2500, seed=3), rules="monitoring", reference=borrowers(seed=100)
    )
    again = judge(run.results, Policy(load_pack(pack, TABLES)))
    assert (run.verdict, again.verdict) == (
        "pass",
        "incomplete",
    ) and "lack checks" in again.incomplete_because[0]


def test_a_new_filter_that_matches_nothing_is_named_as_the_cause():
    pack = {"extends": "default", "rules": [{"id": "constant-input", "where": {"feature": "typo"}}]}
    findings = Run(logistic(), borrowers(500), "data_quality", rules=pack).findings.findings
    assert [f.message for f in findings if f.rule == "constant-input"] == [
        "Nothing was measured where feature is typo."
    ]


@pytest.mark.parametrize(
    ("rule", "row", "status"),
    [
        (BOTH, {}, "fail"),
        (BOTH, {"psi": 0.2}, "warn"),
        (BOTH, {"psi": 0.1}, "pass"),
        (BOTH, {"p_value": 0.2}, "not_assessed"),
        (BOTH, {"psi": None}, "not_assessed"),
        (BOTH, {"p_value": None}, "not_assessed"),
        (BOTH | {"where": {"feature": "b"}}, {}, "not_assessed"),
        (BOTH | {"min_evidence": {"rank": 2}}, {"psi": 0}, "not_assessed"),
        ({"warn": {"bound": "change", "above": 0.1}}, {}, "not_assessed"),
    ],
)
def test_statuses(rule, row, status):
    found = judged(rule, **row)
    assert (found.findings[0].status, found.verdict) == (
        status,
        "incomplete" if status == "not_assessed" else status,
    )


@pytest.mark.parametrize(("p_value", "inconclusive"), [(0.02, True), (0.6, False)])
def test_a_subject_past_its_limit_is_inconclusive_if_the_evidence_points_that_way(
    p_value, inconclusive
):
    doubtful = judged(BOTH, p_value=p_value).findings
    both = doubtful + judged(BOTH, psi=0).findings
    assert digest.status_of(both, []) == ("inconclusive" if inconclusive else "pass")
    assert digest.tally(both) == "1 rule: 1 passed in part."


@given(st.none() | st.floats(0, 1), st.none() | st.floats(0, 1))
def test_only_a_value_within_its_limit_passes(psi, p_value):
    assert (judged(BOTH, psi=psi, p_value=p_value).verdict == "pass") == (
        psi is not None and psi <= 0.1
    )


@pytest.mark.parametrize(
    ("finding", "expires", "verdict"),
    [
        ("r:a", "2027-06-01", "pass"),
        ("r", "2028-01-01", "pass"),
        ("r:a", "2027-05-31", "fail"),
        ("r:b", "2028-01-01", "fail"),
    ],
)
def test_waivers(finding, expires, verdict):
    found = judged(
        BOTH, [Waiver(finding=finding, reason="Known", approver="Committee", expires=expires)]
    )
    assert (
        found.verdict == verdict
        and bool(found.waiver_notes) == (verdict == "fail")
        and found.findings[0].open
    )


@pytest.mark.parametrize(
    ("limit", "status"), [(0.5, "pass"), (-0.01, "not_assessed"), (0.999, "warn")]
)
def test_a_rule_can_ask_for_the_whole_interval_before_it_passes(limit, status):
    auc = RESULTS.checks["discrimination"].tables["total"].rows[0]["auc"]
    limit = auc + limit if limit < 0 else limit
    rule = {
        "id": "r",
        "metric": "discrimination.auc",
        "warn": [{"bound": "low", "below": limit}, {"below": limit}],
    }
    assert judge(RESULTS, Policy(load_pack({"rules": [rule]}, TABLES))).findings[0].status == status


def test_an_unassessed_required_rule_names_what_the_check_left_untested():
    rules = {"extends": "default", "rules": [{"id": "reasons-after-refit", "required": True}]}
    config = {"checks": {"shap_stability": {"refit": False}}}
    run = Run(logistic(), borrowers(), "shap_stability", rules=rules, config=config)
    (gap,) = run.findings.incomplete_because
    assert run.verdict == "incomplete"
    assert gap.endswith("Not tested: reasons after a refit. It is switched off.")


def test_a_doubt_denies_a_pass_and_no_failure():
    rule = {"warn": {"above": 0.25}, "fail": {"above": 0.5}}
    statuses = [judged(rule, psi=psi, doubt="Pooled.").findings[0].status for psi in (0, 0.3, 1)]
    assert statuses == ["not_assessed", "warn", "fail"]
