"""Configs and rule packs: what they mean, and how their mistakes are reported."""

import datetime
import json
from pathlib import Path

import jsonschema
import pytest
import yaml
from helpers import TABLES, Run, borrowers, cli, logistic
from hypothesis import given
from hypothesis import strategies as st

from validator import InputError, yamlfile
from validator.config import Settings, Waiver, load_settings
from validator.policy.judge import judge
from validator.policy.rules import built_in_packs, load_pack
from validator.report import digest
from validator.results import CheckResult, Table
from validator.tasks.manual import json_schema


def written(text, name="file.yaml"):
    Path(name).write_text(text)
    return name


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("data:\n  target: y\n  wieght: w\n", "line 3: data.wieght: unknown key.*'weight'"),
        ("seed: 1\nseed: 2\n", "line 2: seed: duplicate key"),
        ("checks:\n  monotonicty: false\n", "line 2.*'monotonicity'"),
        ("checks:\n  lime:\n    case: 3\n", "line 3: checks.lime.case.*'cases'"),
        ("features:\n  a: {direction: incresing}\n", "line 2.*'increasing'"),
        ("features:\n  aa: {label: x}\n", "features.aa.*'a'"),
        ("checks:\n  robustness: {scenarios: {s: {bb: {add: 1}}}}\n", "'bb'.*'b'"),
        ("decision: {grades: {A: 0.1, B: 0.05, C: 1}}\n", "rise"),
        ("data: {id: [1\n", "line 2: not valid YAML"),
        ("rules: defualt\n", "'default'"),
        ("a: " + "[" * 5000, "nested deeper"),
        (
            "a: &a [1,1,1,1,1,1,1,1,1]\n"
            + "".join(
                f"{n}: &{n} [{f'*{p},' * 9}]\n" for p, n in zip("abcdefgh", "bcdefghi", strict=True)
            ),
            "aliases",
        ),
        ("#" * 2_000_000, "limit"),
    ],
    ids=range(13),
)
def test_config_mistakes(text, message):
    with pytest.raises(InputError, match=message):
        Run(logistic(), borrowers(100), config=written(text))


def test_values_are_read_as_people_mean_them():
    settings, _ = load_settings(
        written(
            "model: {version: 3.10}\ndata: {event: NO, segments: sector}\ndecision: {cutoff: 1e-3}\n"
        )
    )
    assert (
        settings.model.version,
        settings.data.event,
        settings.data.segments,
        settings.decision.cutoff,
    ) == (
        "3.10",
        "NO",
        ["sector"],
        0.001,
    )


KEYS = st.sampled_from([*Settings.model_fields, "target", "name", "grades", "split", "date", "x"])
TREES = st.recursive(
    st.none() | st.booleans() | st.integers(-9, 9) | st.floats(-1e6, 1e6) | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)


@given(st.dictionaries(KEYS, TREES, max_size=4))
def test_any_document_is_read_faithfully_and_then_accepted_or_refused_clearly(content):
    path = written(json.dumps(content, ensure_ascii=True).replace("\\ud", "\\u0"))
    assert yamlfile.read(path, "config").content == json.loads(Path(path).read_text())
    try:
        assert isinstance(load_settings(path)[0], Settings)
    except InputError as error:
        assert "file.yaml" in str(error) or "waiver" in str(error)


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("{id: r, metric: discrimination.acu, warn: {below: 1}}", "line 2.*'discrimination.auc'"),
        ("{id: r, metric: discrimination.auc, warn: {belwo: 1}}", "'below'"),
        ("{id: r, metric: discrimination.auc}", "could never be broken"),
        (
            "{id: r, metric: discrimination.auc, warn: {below: 1}, min_evidence: {default: 5}}",
            "'defaults'",
        ),
        ("{id: r, metric: drift.psi, warn: {above: 1, bound: low}}", "no interval"),
        ("{id: pd-levl, enabled: false}\nextends: default", "'pd-level'"),
        (
            "{id: r, metric: drift.psi, warn: {above: 1}}\n  - {id: r, metric: drift.psi, warn: {above: 2}}",
            "duplicate rule",
        ),
        ("{id: r, metric: drift.psi, warn: {above: 1}}\nextends: file.yaml", "extends itself"),
    ],
)
def test_rule_mistakes(rule, message):
    with pytest.raises(InputError, match=message):
        load_pack(written(f"rules:\n  - {rule}\n"), TABLES)


def test_extending_changes_only_what_is_named_and_drops_the_old_source():
    pack = load_pack(
        {
            "name": "ours",
            "extends": "default",
            "rules": [
                {"id": "score-drift", "warn": {"above": 0.05}},
                {"id": "pd-slope", "enabled": False},
            ],
        },
        TABLES,
    )
    rules = {rule.id: rule for rule in pack.rules}
    drift = rules["score-drift"]
    assert (
        "pd-slope" not in rules
        and (drift.warn[0].above, drift.fail[0].above, drift.basis) == (0.05, 0.25, "own")
        and "ours" in drift.source
    )


@pytest.mark.parametrize("name", built_in_packs())
def test_built_in_packs_give_reasons_and_sources_and_fit_their_schema(name):
    assert all(
        rule.why and rule.source and rule.action and rule.title
        for rule in load_pack(name, TABLES).rules
    )
    jsonschema.validate(yaml.safe_load(built_in_packs()[name].read_text()), json_schema("rules"))


def test_packs_choose_checks_and_the_config_overrules_them():
    run = Run(
        logistic(),
        borrowers(500),
        rules="monitoring",
        config={"checks": {"shap": True, "segments": False}},
    )
    assert {"shap", "drift"} <= set(run.checks) and not {"segments", "gam_benchmark"} & set(
        run.checks
    )


def test_a_rule_added_to_a_short_pack_brings_its_check():
    rule = {"id": "r", "metric": "leakage.single_auc", "required": True, "fail": {"above": 0.5}}
    assert (
        Run(logistic(), borrowers(500), rules={"extends": "monitoring", "rules": [rule]}).status(
            "r:a"
        )
        == "fail"
    )


@pytest.mark.parametrize("pack", ["us-regulation-b", "interpretability"])
def test_results_that_lack_a_packs_checks_cannot_pass_it(pack):
    run = Run(
        logistic(), borrowers(2500, seed=3), rules="monitoring", reference=borrowers(seed=100)
    )
    again = judge(run.results, load_pack(pack, TABLES), [])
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


def test_a_mistyped_yes_or_no_is_refused():
    with pytest.raises(InputError, match="'additive' is true or false"):
        load_pack(
            {
                "extends": "default",
                "rules": [{"id": "gam-comparison", "where": {"additive": "maybe"}}],
            },
            TABLES,
        )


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
        load_pack({"rules": [{"id": "r", "metric": "drift.psi"} | rule]}, TABLES),
        list(waivers),
        today=datetime.date(2027, 6, 1),
    )


BOTH = {
    "warn": [{"above": 0.1}, {"metric": "p_value", "below": 0.01}],
    "fail": [{"above": 0.25}, {"metric": "p_value", "below": 0.01}],
}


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


def test_the_starter_config_is_valid_and_never_overwrites(files):
    assert cli("init", *files) == 0
    assert load_settings("validation.yaml")[0].data.target == "default"
    assert Run(*files, "discrimination", config="validation.yaml").verdict == "pass"
    jsonschema.validate(
        {
            key: value
            for key, value in yaml.safe_load(Path("validation.yaml").read_text()).items()
            if value
        },
        json_schema("config"),
    )
    assert cli("init", *files) == 2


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
    assert judge(RESULTS, load_pack({"rules": [rule]}, TABLES), []).findings[0].status == status
