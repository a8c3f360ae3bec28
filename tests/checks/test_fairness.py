import numpy as np
import pandas as pd
import pytest
from helpers import Run, borrowers, logistic, true_pd
from pytest import approx
from statsmodels.stats.contingency_tables import Table2x2
from statsmodels.stats.multitest import multipletests

DATA = borrowers(6000)


def fairness(groups, pds, model=None, **columns):
    data = DATA.assign(group=groups, pd=pds, **columns)
    config = {"data": {"protected": ["group"]}, "decision": {"cutoff": 0.3}, "model": model or {}}
    return Run(data, None, "fairness", score="pd", config=config)


def approved(share):
    """PDs under the cut-off for just this share of any run of a hundred rows."""
    return np.where(DATA.index % 100 < 100 * share, 0.1, 0.5)


RNG = np.random.default_rng(0)


def test_fairness():
    group = np.where(DATA.a + 0.5 * np.random.default_rng(5).normal(size=len(DATA)) > 0.3, "f", "m")
    run = Run(
        true_pd,
        DATA.assign(sex=group),
        "fairness",
        config={"data": {"protected": ["sex", "c"]}, "decision": {"cutoff": 0.3}},
    )
    approved = (true_pd(DATA) <= 0.3).groupby(group).mean()
    assert run.row("fairness.groups", group="f")["approval_ratio"] == approx(
        approved.f / approved.m
    )
    assert {"approval-ratio:sex / f", "protected-proxy:sex / a", "protected-input:c"} <= run.raised
    assert "protected-input:sex" not in run.raised


@pytest.mark.parametrize("name", [lambda number: f"n{number}", lambda number: number % 20])
def test_no_group_is_dropped_or_merged(name):
    groups = [name(number) for number in DATA.index // 100]
    run = fairness(groups, np.where(np.array(groups) == groups[-1], 0.5, approved(0.8)))
    assert run.raised == {f"approval-ratio:group / {groups[-1]}"}
    assert len(run.rows("fairness.groups")) == len(set(groups))


@pytest.mark.parametrize("blank", [None, "", "Unknown", "Prefer not to say", "N/A"])
def test_the_unrecorded_are_no_benchmark(blank):
    groups = np.array(["f", "m", blank], object)[DATA.index // 2000]
    run = fairness(groups, approved(np.array([0.57, 0.6, 1])[DATA.index // 2000]))
    assert not run.raised
    assert run.row("fairness.groups", group="f")["approval_ratio"] == approx(0.95)


def test_a_small_group_is_the_benchmark_if_it_is_clearly_the_most_approved():
    run = fairness(
        np.where(DATA.index < 200, "few", "many"), approved(np.where(DATA.index < 200, 0.95, 0.6))
    )
    assert run.row("fairness.groups", group="many")["approval_ratio"] == approx(0.6 / 0.95)


@pytest.mark.parametrize("share", [0.04, 0.01])
@pytest.mark.parametrize("kind", ["number", "postcode"])
def test_the_proxy_of_a_small_minority(share, kind):
    minority = DATA.index < share * len(DATA)
    groups = np.where(minority, "few", np.where(DATA.index % 2, "x", "y"))
    postcodes = (
        np.where(minority, 1000 + DATA.index % 8, DATA.index % 151).astype(str).astype(object)
        + "AB"
    )
    proxy = DATA.d + 3 * minority if kind == "number" else postcodes
    run = fairness(groups, RNG.random(len(DATA)) / 3, {"features": ["a", "proxy"]}, proxy=proxy)
    assert run.raised == {"protected-proxy:group / proxy"}
    assert run.row("fairness.proxies", feature="proxy")["group"] == "few"


def test_a_column_is_both_a_segment_and_protected():
    config = {"data": {"segments": ["age"], "protected": ["age"]}}
    run = Run(logistic(), DATA.assign(age=20 + DATA.index % 35), "segments,fairness", config=config)
    assert (len(run.rows("segments.declared")), len(run.rows("fairness.groups"))) == (35, 5)


@pytest.mark.parametrize("majority", ["None", "No known disability", None])
def test_a_majority_whose_name_sounds_like_a_blank(majority):
    disabled = DATA.index < 600
    run = fairness(np.where(disabled, "Disabled", majority), approved(np.where(disabled, 0.4, 0.8)))
    assert run.row("fairness.groups", group="Disabled")["approval_ratio"] == approx(0.5)


def test_a_group_of_twenty_that_nobody_approves():
    few = DATA.index < 20
    assert fairness(np.where(few, "few", "many"), np.where(few, 0.5, 0.1)).raised == {
        "approval-ratio:group / few"
    }


def test_katz_tests_are_holm_corrected_across_the_protected_columns():
    row = np.arange(900)
    shares = np.array([0.8, 0.72, 0.75])[row // 300]
    data = pd.DataFrame({"pd": np.where(row % 100 < 100 * shares - 0.5, 0.1, 0.5)})
    data["region"] = np.array(["n", "s", "w"])[row // 300]
    data["sex"] = np.where(row < 400, "m", "f")
    config = {"data": {"protected": ["region", "sex"]}, "decision": {"cutoff": 0.3}}
    run = Run(data, None, "fairness", score="pd", config=config)

    def against(column, group, benchmark):
        counts = pd.crosstab(data[column], data.pd > 0.3)
        return Table2x2(counts.loc[[group, benchmark]].to_numpy())

    tables = [against("region", "s", "n"), against("region", "w", "n"), against("sex", "f", "m")]
    corrected = multipletests([table.riskratio_pvalue() for table in tables], method="holm")[1]
    for group, table, p_value in zip("swf", tables, corrected, strict=True):
        found = run.row("fairness.groups", group=group)
        interval = (found["approval_ratio_low"], found["approval_ratio_high"])
        assert found["p_value"] == approx(p_value)
        assert interval == approx(table.riskratio_confint())


def test_approval_rates_are_weighted():
    data = DATA.assign(group=np.where(DATA.index < 3000, "f", "m"), pd=approved(0.5))
    data["w"] = np.where((data.group == "f") & (data.pd > 0.3), 3, 1)
    config = {"data": {"protected": ["group"], "weight": "w"}, "decision": {"cutoff": 0.3}}
    run = Run(data, None, "fairness", score="pd", config=config)
    assert run.row("fairness.groups", group="f")["approval_ratio"] == approx(0.25 / 0.5)


def test_a_group_of_twenty_cannot_pass():
    run = fairness(np.where(DATA.index < 20, "few", "many"), np.where(DATA.index < 5900, 0.1, 0.5))
    assert run.status("approval-ratio:group / few") == "not_assessed"


def test_a_small_group_that_leads_by_chance_is_no_benchmark():
    few = DATA.index < 100
    run = fairness(np.where(few, "few", "many"), approved(np.where(few, 0.75, 0.7)))
    assert run.row("fairness.groups", group="many")["approval_ratio"] == 1


def test_a_band_that_is_largely_unscored_is_named_by_its_range_and_nothing_passes():
    ages = 20 + DATA.index // 120
    run = fairness(ages, np.where((ages < 25) & (DATA.index % 4 > 0), np.nan, approved(0.8)))
    youngest = run.row("fairness.groups", group="band 1 of 5")["range"]
    assert f"Much of group {youngest} has no score" in run.checks["fairness"].doubt
    assert not run.findings.count("pass")
