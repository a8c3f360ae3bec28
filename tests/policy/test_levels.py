"""Notes, warnings that make a run incomplete, and causes."""

import pytest
from helpers import ROOT, Run, borrowers, cli, logistic, stored
from hypothesis import given
from hypothesis import strategies as st

from validator import InputError
from validator.policy.causes import link
from validator.policy.findings import Finding
from validator.policy.loosening import how_loosened
from validator.policy.rules import Pack, Rule
from validator.report.digest import issues

DATA = borrowers()  # its AUC is about 0.8
MET, UNMET = {"above": 0.5}, {"above": 0.99}


def auc_rule(name="r", **keys):
    return {"id": name, "metric": "discrimination.auc", **keys}


def judged(*rules, **options):
    return Run(logistic(), DATA, "discrimination", rules={"rules": list(rules)}, **options)


def waiver(finding, severity):
    terms = {"reason": "Known", "approver": "MRC", "expires": "2999-01-01"}
    return {"finding": finding, "severity": severity, **terms}


@pytest.mark.parametrize(
    ("levels", "status", "verdict"),
    [
        ({"note": MET}, "note", "pass"),
        ({"note": MET, "required": True}, "note", "pass"),
        ({"note": UNMET}, "pass", "pass"),
        ({"note": MET, "warn": MET}, "warn", "warn"),
        ({"warn": MET, "incomplete": MET}, "warn", "incomplete"),
        ({"incomplete": MET, "fail": MET}, "fail", "fail"),
    ],
)
def test_the_gravest_level_that_is_met_decides(levels, status, verdict):
    run = judged(auc_rule(**levels))
    assert (run.status("r"), run.verdict) == (status, verdict)


def test_a_note_does_not_hide_an_undecided_warning():
    may_be_chance = [MET, {"bound": "low", "above": 0.99}]
    assert judged(auc_rule(note=MET, warn=may_be_chance)).status("r") == "not_assessed"


@pytest.mark.parametrize(
    ("level", "limit", "status"),
    [("fail", MET, "fail"), ("fail", UNMET, "not_assessed"), ("warn", MET, "not_assessed")],
)
def test_a_minimum_of_evidence_blocks_a_pass_and_never_a_failure(level, limit, status):
    rule = auc_rule(min_evidence={"defaults": 10**6}, **{level: limit})
    assert judged(rule).status("r") == status


def test_a_waiver_lifts_incompleteness():
    run = judged(auc_rule(incomplete=MET), config={"waivers": [waiver("r", "incomplete")]})
    assert (run.status("r"), run.verdict) == ("waived", "pass")


def test_a_cause_leads_its_symptoms_and_is_as_grave_as_they_are():
    run = judged(auc_rule("symptom", fail=MET), auc_rule("cause", note=MET, explains="symptom"))
    (issue,) = issues(run.findings)
    assert (issue.rule.id, issue.gravest.status, run.verdict) == ("cause", "fail", "fail")
    assert [symptom.worst.cause for symptom in issue.symptoms] == ["cause"]


def test_a_rule_explains_others_only_at_its_gravest_level():
    cause = auc_rule("cause", warn=MET, fail=UNMET, explains="symptom")
    run = judged(auc_rule("symptom", fail=MET), cause)
    assert [issue.rule.id for issue in issues(run.findings)] == ["symptom", "cause"]


def test_a_waived_cause_hides_no_symptom():
    rules = [auc_rule("symptom", fail=MET), auc_rule("cause", fail=MET, explains="symptom")]
    run = judged(*rules, config={"waivers": [waiver("cause", "fail")]})
    assert [issue.rule.id for issue in issues(run.findings)] == ["symptom", "cause"]
    assert run.verdict == "fail"


def test_a_failure_that_bad_evidence_explains_is_not_laid_on_the_model():
    run = judged(
        auc_rule("symptom", fail=MET), auc_rule("cause", incomplete=MET, explains="symptom")
    )
    assert (run.status("symptom"), run.verdict) == ("warn", "incomplete")


def test_a_misspelt_symptom_is_refused():
    with pytest.raises(InputError, match="no other rule 'symtom'.*symptom"):
        judged(auc_rule("symptom", fail=MET), auc_rule("cause", fail=MET, explains="symtom"))


def finding(rule, feature=None, status="warn"):
    features = [feature] if feature else []
    name = f"{rule}:{feature}"
    return Finding(id=name, rule=rule, metric="", status=status, subject=feature, features=features)


def test_a_finding_includes_only_those_about_its_own_feature():
    findings = [finding("feed", "a"), finding("drift", "a"), finding("drift", "b")]
    link(findings, Pack(rules=[Rule(id="feed", warn=MET, includes="drift"), Rule(id="drift")]))
    assert [found.cause for found in findings] == [None, "feed:a", None]


@given(st.lists(st.lists(st.sampled_from("abcde")), min_size=5, max_size=5))
def test_however_rules_point_at_each_other_every_cause_is_a_root(explained):
    pairs = zip("abcde", explained, strict=True)
    pack = Pack(rules=[Rule(id=name, warn=MET, explains=names) for name, names in pairs])
    findings = [finding(name) for name in "abcde"]
    link(findings, pack)
    roots = {found.id for found in findings if found.cause is None}
    assert roots and {found.cause for found in findings} <= roots | {None}


@pytest.mark.parametrize("name", ["format-1", "format-1-bands"])
def test_no_stored_finding_lapses_for_want_of_a_newer_column(name):
    old = ROOT / "tests/stored" / name
    cli("report", old, "--rules", "default", "--format", "html", "--out", "again")
    now = {found["id"]: found["status"] for found in stored("again")["findings"]}
    raised = [found for found in stored(old)["findings"] if found["status"] in ("warn", "fail")]
    assert raised
    assert all(now[found["id"]] in (found["status"], "note") for found in raised)


@pytest.mark.parametrize(("limit", "status"), [(0.3, "warn"), (0.9, "pass")])
def test_an_alternative_will_do_in_place_of_a_condition(limit, status):
    either = UNMET | {"or_else": {"metric": "ks", "above": limit}}
    assert judged(auc_rule(warn=either)).status("r") == status


def test_dropping_an_alternative_loosens_a_rule():
    either = Rule(**auc_rule(warn=UNMET | {"or_else": {"metric": "ks", "above": 0.3}}))
    alone = Rule(**auc_rule(warn=UNMET))
    assert how_loosened(either, alone) and not how_loosened(alone, either)


def test_an_alternative_without_a_number_does_not_pass():
    either = UNMET | {"or_else": {"bound": "change", "below": -0.02}}
    assert judged(auc_rule(warn=either)).status("r") == "not_assessed"


def test_a_pack_that_restates_a_rules_former_metric_keeps_its_other_keys():
    own = {"id": "expected-direction", "metric": "monotonicity.relative_reversal", "warn": MET}
    run = Run(logistic(), DATA, "monotonicity", rules={"extends": "default", "rules": [own]})
    rule = run.findings.pack.rule("expected-direction")
    assert (rule.column, list(rule.where)) == ("relative_reversal", ["source"])
