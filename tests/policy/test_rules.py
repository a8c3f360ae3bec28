from pathlib import Path

import jsonschema
import pytest
import yaml
from helpers import TABLES

from validator import InputError
from validator.policy.packs import built_in_packs, load_pack
from validator.tasks.manual import json_schema


def written(text, name="file.yaml"):
    Path(name).write_text(text)
    return name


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
            "{id: r, metric: drift.psi, warn: {above: 1}}\n"
            "  - {id: r, metric: drift.psi, warn: {above: 2}}",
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


def test_a_mistyped_yes_or_no_is_refused():
    with pytest.raises(InputError, match="'additive' is true or false"):
        load_pack(
            {
                "extends": "default",
                "rules": [{"id": "gam-comparison", "where": {"additive": "maybe"}}],
            },
            TABLES,
        )
