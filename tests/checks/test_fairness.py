import numpy as np
import pytest
from helpers import (
    Run,
    borrowers,
    logistic,
    true_pd,
)
from pytest import approx

DATA, TRAIN = borrowers(6000), borrowers(6000, seed=1)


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
    assert {
        "approval-ratio:sex / f",
        "protected-proxy:sex / a",
        "protected-input:c",
    } <= run.raised and "protected-input:sex" not in run.raised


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
    assert not run.raised and run.row("fairness.groups", group="f")["approval_ratio"] == approx(
        0.95
    )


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
