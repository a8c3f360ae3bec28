import numpy as np
import pandas as pd
import pytest
from helpers import (
    Run,
    booster,
    borrowers,
    linear,
    logistic,
    true_pd,
)
from pytest import approx
from scipy import stats

from validator.policy.findings import JudgedRun

DATA, TRAIN = borrowers(6000), borrowers(6000, seed=1)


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


RNG = np.random.default_rng(0)


def shifted(by, seed=1):
    return borrowers(truth=lambda X: linear(X) + by, seed=seed)


def after(earlier, data, only="calibration", **options):
    return Run(
        logistic(),
        data,
        only,
        baseline=earlier and JudgedRun(results=earlier.results, findings=earlier.findings),
        **options,
    )


def test_drift_names_the_feature_behind_the_change():
    data = DATA.assign(a=DATA.a + 1, month=DATA.index % 3)
    run = Run(logistic(), data, "drift", reference=TRAIN, config={"data": {"date": "month"}})
    cuts = stats.norm.ppf(np.linspace(0, 1, 11))
    shifted = np.diff(stats.norm.cdf(cuts - 1))
    assert run.row("drift.features", feature="a")["psi"] == approx(
        (shifted - 0.1) @ np.log(shifted / 0.1), rel=0.1
    )
    score = run.row("drift.score")
    assert run.row("drift.features", feature="a")["score_contribution"] == approx(
        score["mean_now"] - score["mean_before"], abs=0.01
    )
    assert (
        run.raised == {"score-drift", "feature-drift:a"}
        and run.verdict == "fail"
        and len(run.rows("drift.periods")) == 3
    )


def test_a_model_that_memorises_its_training_rows_does_not_fail_for_drift():
    run = Run(
        booster(TRAIN[:1000], n_estimators=200, max_depth=8), DATA, "drift", reference=TRAIN[:1000]
    )
    assert run.row("drift.score")["score_psi"] > 0.25 and run.verdict == "warn"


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


def test_stored_bins_stand_in_for_the_old_data():
    later = shifted(0).assign(a=lambda X: X.a + 0.5)
    direct = after(None, later, "drift", reference=DATA)
    for first in (after(None, DATA, "drift"), after(None, shifted(0, 2), "drift", reference=DATA)):
        first.results = type(first.results).model_validate_json(first.results.model_dump_json())
        stored_psi = [row["psi"] for row in after(first, later, "drift").rows("drift.features")]
        assert stored_psi == approx([row["psi"] for row in direct.rows("drift.features")])
