"""What a cap, a bin or a pool leaves out is reported, and cannot pass."""

import numpy as np
import pandas as pd
import pytest
from helpers import FEATURES, Run, booster, borrowers, cli, linear, logistic, relabel, true_pd
from pytest import approx
from scipy.special import expit

DATA, TRAIN = borrowers(6000), borrowers(6000, seed=1)
RNG = np.random.default_rng(0)


def fairness(groups, pds, model=None, **columns):
    data = DATA.assign(group=groups, pd=pds, **columns)
    config = {"data": {"protected": ["group"]}, "decision": {"cutoff": 0.3}, "model": model or {}}
    return Run(data, None, "fairness", score="pd", config=config)


def approved(share):
    """PDs under the cut-off for just this share of any run of a hundred rows."""
    return np.where(DATA.index % 100 < 100 * share, 0.1, 0.5)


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


def by_value(before, now):
    shares = pd.concat([pd.Series(part).value_counts() for part in (before, now)], axis=1).fillna(
        0.5
    ) / len(now)
    return float(
        (
            (shares.iloc[:, 0] - shares.iloc[:, 1]) * np.log(shares.iloc[:, 0] / shares.iloc[:, 1])
        ).sum()
    )


def drift(before, now, stored=False):
    reference, data = (DATA.assign(pd=true_pd(DATA), x=values) for values in (before, now))
    options = {"score": "pd", "config": {"model": {"features": ["x"]}}}
    if stored:
        return Run(
            data, None, "drift", baseline=Run(reference, None, "drift", **options), **options
        )
    return Run(data, None, "drift", reference=reference, **options)


LEVELS = np.array([f"L{number}" for number in range(60)])[np.minimum(DATA.index // 101, 59)]


@pytest.mark.parametrize("stored", [False, True])
@pytest.mark.parametrize(
    ("before", "now"),
    [
        (np.where(DATA.index < 4200, 36, 60), np.where(DATA.index < 4200, 36, 48)),
        (np.where(DATA.index < 4200, 36, 60), np.where(DATA.index < 4200, 24, 60)),
        (np.minimum(DATA.index // 60, 3), np.where(DATA.index < 1200, 1, 3)),
        (LEVELS, np.where(DATA.index % 6, LEVELS, "L59")),
        (LEVELS, np.where(DATA.index % 6, LEVELS, "new")),
    ],
)
def test_psi_sees_each_value(before, now, stored):
    run = drift(before, now, stored)
    assert run.row("drift.features")["psi"] == approx(by_value(before, now), rel=0.01)
    assert "feature-drift:x" in run.raised


def test_psi_sees_a_heap_move_within_its_band():
    before, now = (np.where(DATA.index % 3, DATA.d.round(2), heap) for heap in (0.0, -0.01))
    assert "feature-drift:x" in drift(before, now).raised


def test_rounding_is_no_drift():
    values = np.array([0.123456, -0.654321, 0.333333])[DATA.index % 3]
    assert drift(values, values.round(4)).row("drift.features")["psi"] == approx(0)


def test_levels_too_rare_to_compare_cannot_pass_or_raise_a_false_alarm():
    before, now = (RNG.integers(1500, size=6000).astype(str).astype(object) + "x" for _ in range(2))
    run = drift(before, now)
    assert (
        run.status("feature-drift:x") == "not_assessed"
        and run.row("drift.features")["p_value"] > 0.01
    )


def test_a_feature_that_the_baseline_lacks_is_not_assessed():
    first = Run(booster(TRAIN, ["a", "b"]), DATA, "drift")
    assert (
        Run(logistic(), DATA, "drift", baseline=first).status("feature-drift:c") == "not_assessed"
    )


@pytest.mark.parametrize("values", [(0, 1), (1, 0), ("no", "yes")])
def test_a_rare_flag_keeps_its_information(values):
    flag = DATA.index % 25 == 0
    data = relabel(
        DATA.assign(flag=np.array(values)[flag * 1]), lambda X: -2.5 + 0.5 * X.a + 3 * flag
    )
    run = Run(
        lambda X: expit(-2.5 + 0.5 * X.a + 3 * (X.flag == values[1])), data, "scorecard_benchmark"
    )
    shares = pd.crosstab(flag, data["default"], normalize="columns")
    line = run.row("scorecard_benchmark.information", feature="flag")
    assert line["used"] and line["information_value"] == approx(
        (shares[0] - shares[1]) @ np.log(shares[0] / shares[1])
    )


def test_the_smallest_of_many_segments_is_measured():
    branch = np.minimum(DATA.index // 120, 49).astype(str) + "x"
    data = DATA.assign(branch=branch)[:-30]
    data.loc[data.branch == "49x", "default"] = 1
    run = Run(logistic(), data, "segments", config={"data": {"segments": ["branch"]}})
    assert "segment-calibration:branch / 49x" in run.raised


def test_the_search_reaches_a_feature_that_the_model_neglects():
    noise = pd.DataFrame(RNG.normal(size=(6000, 40))).add_prefix("x")
    data = relabel(DATA.join(noise), lambda X: linear(X) + 1.5 * (X.x39 > 0.7))
    run = Run(
        lambda X: expit(linear(X) + X[noise.columns] @ np.linspace(0.03, 0.001, 40)),
        data,
        "segments",
    )
    assert any("x39" in name for name in run.raised)


def test_a_declared_column_is_not_replaced_by_one_of_ours():
    data = DATA.assign(
        period=np.where(DATA.index % 2, "short", "long"),
        month=(DATA.index % 3).where(DATA.index > 99),
    )
    rows = Run(
        logistic(), data, "segments", config={"data": {"segments": ["period"], "date": "month"}}
    )
    found = {(row["by"], row["segment"]) for row in rows.rows("segments.declared")}
    assert found == {
        ("period", "short"),
        ("period", "long"),
        *(("period*", name) for name in ("0", "1", "2", "(missing)")),
    }


def test_a_column_is_both_a_segment_and_protected():
    config = {"data": {"segments": ["age"], "protected": ["age"]}}
    run = Run(logistic(), DATA.assign(age=20 + DATA.index % 35), "segments,fairness", config=config)
    assert (len(run.rows("segments.declared")), len(run.rows("fairness.groups"))) == (35, 5)


def test_an_id_named_like_a_column_of_the_reasons(files, tmp_path):
    borrowers().assign(grade=lambda X: X.index + 5).to_parquet("data.parquet")
    (tmp_path / "config.yaml").write_text("data: {id: grade}")
    assert cli("reasons", *files, "--config", "config.yaml", "--out", "reasons.csv") == 0
    written = pd.read_csv("reasons.csv")
    assert written["grade*"][0] == 5 and set(written["grade"]) == set("ABCDEF")


def test_a_lead_over_a_challenger_that_lacks_features_cannot_pass(monkeypatch):
    monkeypatch.setattr("validator.analysis.challengers.MOST_FEATURES", 1)
    run = Run(booster(TRAIN), DATA, "gam_benchmark,scorecard_benchmark", reference=TRAIN)
    assert run.row("gam_benchmark.total")["auc_gain_low"] > 0.01
    assert run.status("gam-comparison") == run.status("scorecard-comparison") == "not_assessed"


def test_a_strong_pair_that_was_not_tested_cannot_pass(monkeypatch):
    monkeypatch.setattr("validator.methods.interactions.PAIRED_FEATURES", 2)
    data = DATA.join(TRAIN[FEATURES].add_suffix("2"))
    run = Run(
        lambda X: expit(0.4 * X.a * (X.b + X.c) + 0.4 * X.d * (X.a2 + X.b2)), data, "interactions"
    )
    assert run.row("interactions.pairs", feature="a", other="d")["pair_share"] < 0.1
    assert run.status("strong-interaction:(untested pairs) / upper bound") == "not_assessed"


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


def test_a_slightly_recalibrated_master_scale_has_not_drifted():
    before = DATA.assign(pd=0.001 * 1.5 ** (DATA.index % 14))
    run = Run(before.assign(pd=0.98 * before.pd), None, "drift", score="pd", reference=before)
    assert run.row("drift.score")["score_psi"] == approx(0)


def test_a_change_of_unit_in_the_tail():
    run = Run(
        logistic(),
        DATA.assign(a=DATA.a.mask(DATA.a > 1.35, 1000 * DATA.a)),
        "drift",
        reference=TRAIN,
    )
    score = run.row("drift.score")
    change = score["mean_now"] - score["mean_before"]
    assert "feature-drift:a" in run.raised
    assert run.row("drift.features", feature="a")["score_contribution"] == approx(change, abs=0.05)


def test_one_of_many_levels_settles_the_outcome():
    data = DATA.assign(d=np.where((DATA["default"] == 1) & (DATA.index < 600), 9, DATA.index % 5))
    assert "settled-outcome:d" in Run(logistic(), data, "leakage").raised


def test_numbered_branches_are_not_cut_into_fifths():
    run = Run(
        logistic(),
        DATA.assign(branch=DATA.index % 60),
        "segments",
        config={"data": {"segments": ["branch"]}},
    )
    assert len(run.rows("segments.declared")) == 60
