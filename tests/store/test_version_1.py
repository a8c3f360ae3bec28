import json
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT, Run, borrowers, cli, logistic, stored
from scipy.special import expit

from validator import InputError
from validator.checks import BUILT_IN
from validator.store import evidence, runs
from validator.store.folder import publish

DATA = borrowers()


def level(run):
    return next(f for f in (*run.findings.earlier, *run.findings.findings) if f.id == "pd-level")


WEIGHTED = {"data": {"weight": "w"}}
STORED = ROOT / "tests/stored"


def within(old, new):
    if isinstance(old, dict):
        return all(key in new and within(value, new[key]) for key, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(within, old, new, strict=True))
    return old == new


@pytest.mark.parametrize("folder", sorted(STORED.iterdir()), ids=lambda folder: folder.name)
def test_a_stored_run_opens_whole(folder):
    run = runs.read_run(folder)
    for name, content in (("results", run.results), ("findings", run.findings)):
        assert within(stored(folder, name) | {"schema_version": 2}, content.model_dump(mode="json"))
    assert cli("verify", folder) == 0
    cli("report", folder, "--out", "again", "--format", "html")

    def outcomes(folder):
        return [(f["id"], f["status"], f["value"]) for f in stored(folder)["findings"]]

    assert outcomes("again") == outcomes(folder)


def test_a_finding_of_format_1_closes_on_its_own_terms():
    baseline = runs.read_run(STORED / "format-1")
    assert level(Run(logistic(), DATA, "calibration,drift", baseline)).trend == "closed"
    reweighted = Run(logistic(), DATA.assign(w=2), "calibration", baseline, config=WEIGHTED)
    assert level(reweighted).trend == "not_reassessed"


@pytest.mark.parametrize(("penalty", "trend"), [(2, "repeated"), (0, "closed")])
def test_a_band_that_format_1_named_by_its_bounds_is_followed(penalty, trend):
    baseline = runs.read_run(STORED / "format-1-bands")
    age = np.random.default_rng(1).uniform(20, 70, len(DATA))
    data = DATA.assign(age=age, pd=expit(-2 + DATA.a + penalty * (age < 30)))
    config = {"data": {"protected": ["age"]}, "decision": {"cutoff": 0.3}}
    found = Run(data, None, "fairness", baseline, score="pd", config=config).findings
    (finding,) = [f for f in found.earlier or found.unresolved if f.rule == "approval-ratio"]
    assert (finding.trend, finding.since) == (trend, baseline.results.run.created)


def test_the_migration_declares_what_the_checks_do():
    for folder in STORED.iterdir():
        for name, check in runs.read_results(folder).checks.items():
            declared = {n for n in BUILT_IN[name].depends_on if "*" not in n}
            later_tables = [t for n, t in BUILT_IN[name].tables.items() if n not in check.tables]
            declared -= {n for table in later_tables for n in table.depends_on}
            assert declared - {"data.horizon"} <= set(check.settings)  # it knew no windows
            for title, table in check.tables.items():
                for column in table.columns:
                    now = BUILT_IN[name].tables[title].column(column.name)
                    for field in ("kind", "purpose", "tracked"):
                        assert getattr(column, field) == getattr(now, field)


def resealed(change):
    results = stored(STORED / "format-1", "results")
    change(results)
    findings = (STORED / "format-1/findings.json").read_bytes()
    files, _ = evidence.seal(
        {"results.json": json.dumps(results).encode(), "findings.json": findings}
    )
    publish(files, Path("run"))


def test_settings_that_this_release_does_not_know_damage_nothing_and_are_kept():
    def rename(results):
        config = results["run"]["config"]
        config["data"]["weights"] = config["data"].pop("weight")
        config["model"] |= {"tier": "High", "task": ["another", "form"]}
        config["retired"] = {"a": 1}

    resealed(rename)
    assert cli("report", "run", "--out", "again", "--format", "html") == 1
    assert stored("again", "results")["run"]["config"] == stored("run", "results")["run"]["config"]
    assert runs.read_results(Path("run")).run.settings.model.tier == "High"
    assert Run(logistic(), DATA, "calibration", runs.read_run(Path("run"))).verdict == "pass"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"schema_version": 3}, "Upgrade"),
        ({"run": []}, "damaged"),
        ({"checks": {"a": 1}}, "damaged"),
    ],
)
def test_what_cannot_be_migrated_is_refused(change, message):
    resealed(lambda results: results.update(change))
    with pytest.raises(InputError, match=message):
        runs.read_sealed(Path("run"))


def test_a_band_is_still_followed_after_its_run_is_judged_again():
    cli("report", STORED / "format-1-bands", "--out", "again", "--format", "junit")
    (finding,) = runs.read_run(Path("again")).findings.unresolved
    assert finding.later_id == "approval-ratio:age / band 1 of 5"


def test_a_finding_that_format_1_only_carried_keeps_the_terms_that_raised_it():
    (finding,) = runs.read_sealed(STORED / "format-1-carried").run.findings.earlier
    assert finding.terms.settings["decision.cutoff"] == 0.3  # the carrying run's was 0.9
    assert finding.later_id == "approval-ratio:age / band 1 of 5"
