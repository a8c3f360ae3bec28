import datetime

import pytest
from helpers import TABLES, Run, borrowers, logistic
from hypothesis import given
from hypothesis import strategies as st

from validator.config import Waiver
from validator.policy.judge import Policy, judge
from validator.policy.packs import load_pack
from validator.report import sections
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
    assert sections.status_of(both, []) == ("inconclusive" if inconclusive else "pass")
    assert sections.tally(both) == "1 rule: 1 passed in part."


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
    terms = {"reason": "Known", "approver": "Committee", "severity": "fail"}
    found = judged(BOTH, [Waiver(finding=finding, expires=expires, **terms)])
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


def test_exactly_the_least_evidence_is_enough():
    rule = {"warn": {"above": 0.1}, "min_evidence": {"rank": 5}}
    statuses = [judged(rule, rank=rank).findings[0].status for rank in (4, 5)]
    assert statuses == ["not_assessed", "warn"]


def test_a_failure_that_may_be_chance_is_no_pass_where_there_is_no_warning():
    assert judged({"fail": BOTH["fail"]}, p_value=0.05).findings[0].status == "not_assessed"


def rejudged(pack, first_judged=None, **changes):
    results = RESULTS.model_copy(deep=True)
    check = results.checks["discrimination"]
    check.tables["total"].rows[0] |= changes.pop("row", {})
    results.checks["discrimination"] = check.model_copy(update=changes)
    return judge(results, Policy(load_pack(pack, TABLES), first_judged=first_judged))


def auc_below(limit, level="warn"):
    return {"rules": [{"id": "r", "metric": "discrimination.auc", level: {"below": limit}}]}


def test_a_checks_own_doubt_denies_the_pass_and_nothing_assessed_is_incomplete():
    assert rejudged(auc_below(0.5)).verdict == "pass"
    doubted = rejudged(auc_below(0.5), doubt="Rows are missing.")
    assert doubted.findings[0].message == "Rows are missing."
    assert (doubted.verdict, doubted.incomplete_because) == (
        "incomplete",
        ["No rule was assessed."],
    )


@pytest.mark.parametrize(("level", "verdict"), [("warn", "incomplete"), ("fail", "fail")])
def test_a_crash_makes_a_run_incomplete_and_hides_no_failure(level, verdict):
    crashed = CheckResult(title="Own", area="other", method="", status="error", reason="Boom.")
    results = RESULTS.model_copy(update={"checks": RESULTS.checks | {"own": crashed}})
    found = judge(results, Policy(load_pack(auc_below(1, level), TABLES)))
    assert (found.verdict, found.incomplete_because) == (verdict, ["Own crashed: Boom."])


def test_a_withheld_pass_stands_only_under_its_own_rule():
    first = rejudged(auc_below(0.5), row={"withheld": ["auc"]})
    emptied = {"auc": None, "withheld": ["auc"]}
    assert rejudged(auc_below(0.5), first, row=emptied).findings[0].status == "pass"
    assert rejudged(auc_below(0.99), first, row=emptied).findings[0].status == "not_assessed"


def test_the_excess_below_a_limit_is_relative_to_it():
    assert rejudged(auc_below(0.8), row={"auc": 0.6}).findings[0].excess == pytest.approx(0.25)


@pytest.mark.parametrize("required", [False, True])
def test_a_rule_for_another_kind_of_subject_is_silent_unless_required(required):
    rule = {"id": "r", "metric": "data_quality.constant", "warn": {"above": 0}}
    rule |= {"where": {"categorical": True}, "required": required}
    run = Run(logistic(), borrowers(100), "data_quality", rules={"rules": [rule]})
    assert [finding.status for finding in run.findings.findings] == ["not_assessed"][:required]


@pytest.mark.parametrize("finding", ["r", "r:a"])
def test_a_waiver_applies_on_its_last_day(finding):
    waiver = Waiver(finding=finding, reason="Known.", approver="Board", expires="2027-06-01")
    assert judged({"warn": {"above": 0.1}}, [waiver]).findings[0].status == "waived"


def test_a_waiver_may_name_the_subject_as_the_report_does():
    waiver = {
        "finding": "constant-input:Age",
        "reason": "x",
        "approver": "y",
        "expires": "2999-01-01",
    }
    config = {"features": {"a": {"label": "Age"}}, "waivers": [waiver]}
    run = Run(logistic(), borrowers(100).assign(a=1.0), "data_quality", config=config)
    assert run.status("constant-input:a") == "waived"
