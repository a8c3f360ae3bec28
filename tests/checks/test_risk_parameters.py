"""The ECB's tools for LGD, CCF and EAD."""

import numpy as np
import pandas as pd
import pytest
from helpers import Run
from pytest import approx
from scipy import stats
from sklearn.linear_model import LinearRegression

from validator.policy.findings import JudgedRun
from validator.report.digest import digest_of

POOLS = [0.2, 0.4, 0.6, 0.8]


def facilities(factor=1.0, estimates=POOLS, rows=2000, noise=0.2):
    """The noise comes in opposed pairs, so that outcomes are exactly `factor` times estimates."""
    rng = np.random.default_rng(0)
    estimate = np.tile(rng.choice(estimates, rows // 2), 2)
    error = rng.normal(0, noise, rows // 2)
    return pd.DataFrame({"est": estimate, "real": estimate * factor + np.append(error, -error)})


def judged(frame, only="regression_fit", data=None, **model):
    config = {"model": {"parameter": "ccf"} | model, "data": data or {}}
    return Run(frame, None, only, score="est", target="real", rules="ecb-irb", config=config)


@pytest.mark.parametrize(("parameter", "unit"), [("lgd", 1), ("ccf", 1), ("ead", 50_000)])
def test_sound_final_estimates_complete_and_pass(parameter, unit):
    data = facilities(estimates=np.linspace(0.1, 0.9, 200)) * unit
    run = judged(data, only=(), parameter=parameter)
    assert run.verdict == "pass"
    assert not any(finding.raised for finding in run.findings.findings)


def test_an_understatement_of_eight_percent_is_found_under_calibration():
    data = facilities(1.087)
    run = judged(data)
    expected = stats.ttest_rel(data.real, data.est, alternative="greater")
    row = run.row("regression_fit.underestimation")
    assert row["t"] == approx(expected.statistic)
    assert row["underestimation_p"] == approx(expected.pvalue, rel=1e-6, abs=0)
    assert run.status("underestimation") == "warn"
    areas = digest_of(JudgedRun(results=run.results, findings=run.findings)).areas
    statuses = {area.name: area.status for area in areas}
    assert (statuses["calibration"], statuses["discrimination"]) == ("warn", "pass")


def test_a_large_understatement_fails():
    assert judged(facilities(1.5)).status("amount-bias") == "fail"


def test_a_downturn_lgd_is_a_note():
    run = judged(facilities(1 / 1.35), only=(), parameter="lgd")
    assert run.verdict == "pass"
    assert run.status("conservative-estimates") == "note"


def test_a_downturn_model_does_not_lose_to_a_challenger_for_its_margin():
    data = facilities(1 / 1.35, np.linspace(0.1, 0.9, 200), rows=600, noise=0.15)
    model = LinearRegression().fit(data[["est"]], data.est)
    config = {"model": {"parameter": "lgd"}}
    only = "regression_fit,gam_benchmark"
    run = Run(model, data, only, target="real", rules="ecb-irb", config=config)
    assert run.verdict in ("pass", "warn")


def test_a_margin_elsewhere_does_not_hide_a_pool():
    data = facilities()
    data["real"] += np.where(data.est == 0.4, 0.06, -0.04)
    run = judged(data)
    assert run.raised == {"pool-underestimation:2"}
    own = data[data.est == 0.4]
    expected = stats.ttest_rel(own.real, own.est, alternative="greater").pvalue
    row = run.row("regression_fit.pools", pool="2")
    assert (row["pool_underestimation_p"], row["pool_holm_p"]) == approx(
        (expected, 4 * expected), rel=1e-6, abs=0
    )


def gauc(estimated, realised):
    return (stats.somersd(pd.crosstab(estimated, realised).to_numpy()).statistic + 1) / 2


def test_own_pools_cut_outcomes_at_their_estimates_closed_on_the_right():
    data = facilities().round(1)
    expected = gauc(data.est, pd.cut(data.real, [-9, *POOLS, 9]))
    assert judged(data).row("regression_fit.ranking")["gauc"] == approx(expected)


def test_many_estimates_take_the_twelve_segments_closed_on_the_left():
    data = facilities(estimates=np.linspace(0, 1.1, 111)).round(2)
    edges = [-9, 0.05, *(np.arange(1, 11) / 10), 9]
    expected = gauc(*(pd.cut(data[name], edges, right=False) for name in data))
    assert judged(data).row("regression_fit.ranking")["gauc"] == approx(expected)


@pytest.mark.parametrize(("margin", "status"), [(0, "pass"), (0.05, "warn")])
def test_the_generalised_auc_against_its_initial_value(margin, status):
    data = facilities()
    initial = gauc(data.est, pd.cut(data.real, [-9, *POOLS, 9])) + margin
    assert judged(data, initial_auc=initial).status("initial-gauc") == status


@pytest.mark.parametrize(("later", "status"), [(POOLS, "pass"), (POOLS + [0.8] * 4, "warn")])
def test_the_psi_of_the_pools(later, status):
    years = [facilities().assign(year=1), facilities(estimates=later).assign(year=2)]
    run = judged(pd.concat(years), data={"date": "year"})
    start, end = (year.est.value_counts(normalize=True) for year in years)
    expected = ((end - start) * np.log(end / start)).sum()
    assert run.row("regression_fit.stability")["pool_psi"] == approx(expected)
    assert run.status("pool-drift") == status
