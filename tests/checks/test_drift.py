import numpy as np
import pandas as pd
import pytest
from helpers import Run, booster, borrowers, linear, logistic, true_pd
from pytest import approx
from scipy import stats
from scipy.special import logit
from statsmodels.stats.multitest import multipletests

DATA = borrowers(6000)
TRAIN = borrowers(6000, seed=1)


def by_value(before, now):
    counts = pd.concat([pd.Series(before).value_counts(), pd.Series(now).value_counts()], axis=1)
    first, second = counts.fillna(0.5).to_numpy().T / len(now)
    return (first - second) @ np.log(first / second)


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


def after(earlier, data, **options):
    return Run(logistic(), data, "drift", baseline=earlier, **options)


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
    assert run.raised == {"score-drift", "feature-drift:a"}
    assert run.verdict == "fail"
    assert len(run.rows("drift.periods")) == 3


def test_a_model_that_memorises_its_training_rows_does_not_fail_for_drift():
    run = Run(
        booster(TRAIN[:1000], n_estimators=200, max_depth=8), DATA, "drift", reference=TRAIN[:1000]
    )
    assert run.row("drift.score")["score_psi"] > 0.25
    assert run.verdict == "warn"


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
    assert run.status("feature-drift:x") == "not_assessed"
    assert run.row("drift.features")["p_value"] > 0.01


def test_a_feature_that_the_baseline_lacks_is_not_assessed():
    first = Run(booster(TRAIN, ["a", "b"]), TRAIN, "drift")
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
    later = borrowers(seed=1).assign(a=lambda X: X.a + 0.5)
    direct_psi = [row["psi"] for row in after(None, later, reference=DATA).rows("drift.features")]
    for first in (after(None, DATA), after(None, borrowers(seed=2), reference=DATA)):
        first.results = type(first.results).model_validate_json(first.results.model_dump_json())
        stored_psi = [row["psi"] for row in after(first, later).rows("drift.features")]
        assert stored_psi == approx(direct_psi)


def flags(ones, rows=500):
    return (np.arange(rows) < ones).astype(int)


def two_bin_p(ones_before, ones_now, rows=500):
    """Over 1/n + 1/m, the PSI of two bins is chi-squared with one degree of freedom."""
    before = ones_before / rows
    now = np.array(ones_now) / rows
    return stats.chi2.sf((now - before) * (logit(now) - logit(before)) / (2 / rows), 1)


def three_flags(ones_now, **parameters):
    """Each flag was set in 250 rows. The score has shifted for certain."""
    before = pd.DataFrame({name: flags(250) for name in "xyz"})
    now = pd.DataFrame(dict(zip("xyz", map(flags, ones_now), strict=True)))
    before["pd"] = 0.1 + 0.1 * flags(100)
    now["pd"] = 0.1 + 0.1 * flags(400)
    config = {"model": {"features": list("xyz")}, "checks": {"drift": parameters}}
    return Run(now, None, "drift", score="pd", reference=before, config=config)


def test_the_features_tests_are_holm_corrected():
    ones = [290, 225, 260]
    run = three_flags(ones)
    p_values = [run.row("drift.features", feature=name)["p_value"] for name in "xyz"]
    assert p_values == approx(multipletests(two_bin_p(250, ones), method="holm")[1])


def test_the_periods_tests_are_holm_corrected():
    ones = [290, 225, 260]
    before = pd.DataFrame({"pd": 0.1 + 0.1 * flags(250), "month": 0})
    now = pd.DataFrame({"pd": 0.1 + 0.1 * np.concatenate([flags(count) for count in ones])})
    now["month"] = np.repeat([1, 2, 3], 500)
    run = Run(now, None, "drift", score="pd", reference=before, config={"data": {"date": "month"}})
    p_values = [row["p_value"] for row in run.rows("drift.periods")]
    assert p_values == approx(multipletests(two_bin_p(250, ones), method="holm")[1])


@pytest.mark.parametrize(("margin", "shifted"), [(0.9, False), (1.1, True)])
def test_input_significance_decides_whether_the_inputs_have_shifted(margin, shifted):
    corrected_p = 3 * float(two_bin_p(250, 290))
    run = three_flags([290, 250, 250], input_significance=margin * corrected_p)
    assert run.row("drift.score")["inputs_shifted"] == shifted
    assert ("No input has shifted" in run.checks["drift"].summary) != shifted


def test_weights_count_in_the_shares_and_in_the_chance_level():
    before = pd.DataFrame({"x": flags(250), "pd": 0.1 + 0.1 * flags(250), "w": 1})
    now = before.assign(w=1 + 2 * before.x)
    config = {"model": {"features": ["x"]}, "data": {"weight": "w"}}
    run = Run(now, None, "drift", score="pd", reference=before, config=config)
    score = run.row("drift.score")
    psi = 0.25 * np.log(3)  # from a half to three quarters
    effective_rows = now.w.sum() ** 2 / (now.w**2).sum()
    assert (score["score_psi"], run.row("drift.features")["psi"]) == approx((psi, psi))
    assert score["mean_now"] == approx(0.175)
    assert score["chance_level"] == approx((1 / 500 + 1 / effective_rows) * stats.chi2.isf(0.05, 1))


def test_points_are_not_compared_with_stored_pds():
    first = Run(DATA.assign(s=true_pd(DATA)), None, "drift", score="s")
    points = DATA.assign(s=600 - 20 * linear(DATA))
    config = {"data": {"score_kind": "higher_is_safer"}}
    run = Run(points, None, "drift", score="s", baseline=first, config=config)
    assert "needs earlier data" in run.checks["drift"].reason
