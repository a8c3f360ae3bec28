import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from helpers import Run, borrowers, linear, logistic, relabel, true_pd
from pytest import approx
from scipy import stats
from scipy.special import expit
from sklearn.metrics import roc_auc_score
from statsmodels.stats.multitest import multipletests

from validator.analysis import segment_search

DATA = borrowers(6000)
RNG = np.random.default_rng(0)


def test_weak_segments_declared_and_found():
    data = relabel(
        DATA.assign(region=np.where(DATA.d > 0.7, "north", "south")),
        lambda X: np.where(X.d > 0.7, -1, linear(X)),
    )
    raised = Run(logistic(), data, "segments", config={"data": {"segments": ["region"]}}).raised
    assert "segment-ranking:region / north" in raised
    assert any(name.startswith("hidden-segment-ranking:d high") for name in raised)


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


def test_numbered_branches_are_not_cut_into_fifths():
    run = Run(
        logistic(),
        DATA.assign(branch=DATA.index % 60),
        "segments",
        config={"data": {"segments": ["branch"]}},
    )
    assert len(run.rows("segments.declared")) == 60


@pytest.fixture(scope="module")
def regions():
    """Four regions that stray a little in level and slope, with PDs refitted by statsmodels."""
    data = DATA[:2400].assign(region=np.tile(list("nesw"), 600))
    level = data.region.map({"n": 0.3, "e": -0.3, "s": 0.1, "w": 0})
    slope = data.region.map({"n": 1, "e": 1, "s": 0.75, "w": 0.8})
    data = relabel(data, lambda X: level + slope * linear(X))
    config = {"data": {"segments": ["region"]}, "checks": {"segments": {"search": False}}}
    run = Run(true_pd, data, "segments", config=config)
    refit = sm.Logit(data["default"], sm.add_constant(linear(data))).fit(disp=False)
    return run, data.assign(fair=refit.predict()).groupby("region")


def by_region(run, column):
    return [run.row("segments.declared", segment=region)[column] for region in sorted("nesw")]


def test_the_tests_of_level_are_holm_corrected(regions):
    run, groups = regions
    defaults = groups["default"].sum()
    below = stats.beta.cdf(groups.fair.mean(), defaults + 0.5, groups.size() - defaults + 0.5)
    expected = multipletests(2 * np.minimum(below, 1 - below), method="holm")[1]
    assert by_region(run, "ratio_p") == approx(expected, rel=1e-4)


def test_the_tests_of_ranking_are_holm_corrected(regions):
    run, groups = regions
    p_values = []
    for _, part in groups:
        fair = part.fair.to_numpy()
        bad = part["default"].to_numpy() == 1
        outcomes = np.repeat([1, 0], len(fair))
        promised = roc_auc_score(outcomes, np.tile(fair, 2), sample_weight=[*fair, *(1 - fair)])
        outranks = fair[bad, None] > fair[~bad]
        delong_error = np.hypot(stats.sem(outranks.mean(axis=0)), stats.sem(outranks.mean(axis=1)))
        p_values.append(stats.norm.sf((promised - outranks.mean()) / delong_error))
    expected = multipletests(p_values, method="holm")[1]
    assert by_region(run, "shortfall_p") == approx(expected, rel=0.01)


def test_small_segments_are_pooled_and_the_pool_cannot_pass():
    data = DATA[:2000].assign(
        branch=[f"b{row // 5}" if row < 500 else "main" for row in range(2000)]
    )
    run = Run(true_pd, data, "segments", config={"data": {"segments": ["branch"]}})
    pool = run.row("segments.declared", segment="(small groups)")
    assert pool["rows"] == 500
    assert pool["doubt"].startswith("100 small groups")
    assert run.status("segment-calibration:branch / (small groups)") == "not_assessed"


def test_a_found_segment_is_measured_on_rows_that_the_search_did_not_see(monkeypatch):
    searched = []

    def every_row(ctx, rows):
        searched.append(rows)
        return [(segment_search.Condition("a", "high", -100.0),)]

    monkeypatch.setattr(segment_search, "search", every_row)
    row = Run(true_pd, DATA, "segments").row("segments.found")
    assert row["rows"] == len(DATA) - len(searched[0])
    assert row["defaults"] == DATA["default"].sum() - searched[0].defaults


def test_the_search_sees_all_of_a_borrowers_rows_or_none(monkeypatch):
    searched = []

    def every_row(ctx, rows):
        searched.extend(rows.index)
        return [(segment_search.Condition("a", "high", -100.0),)]

    monkeypatch.setattr(segment_search, "search", every_row)
    data = DATA[:900].assign(firm=np.arange(900) // 3)
    Run(true_pd, data, "segments", config={"data": {"id": "firm"}})
    assert set(data.firm[searched].value_counts()) == {3}
