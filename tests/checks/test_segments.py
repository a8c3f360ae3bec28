from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from helpers import FEATURES, Run, borrowers, context, linear, logistic, relabel, true_pd
from pytest import approx
from scipy import stats
from scipy.special import expit
from sklearn.metrics import roc_auc_score
from statsmodels.stats.multitest import multipletests

from validator.analysis import segment_search
from validator.checks.segment_tests import pd_tests
from validator.inputs import reading
from validator.methods.residuals import Residuals

DATA = borrowers(6000)
ALL = {"model": {"features": FEATURES}}
RNG = np.random.default_rng(0)


def test_weak_segments_declared_and_found():
    data = relabel(
        DATA.assign(region=np.where(DATA.d > 0.7, "north", "south")),
        lambda X: np.where(X.d > 0.7, -1, linear(X)),
    )
    raised = Run(logistic(), data, "segments", config={"data": {"segments": ["region"]}}).raised
    assert "segment-ranking:region / north" in raised
    assert not any(name.startswith("hidden") for name in raised)
    raised = Run(logistic(), data, "segments").raised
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


@pytest.fixture
def searched(monkeypatch):
    """The rows of each search. Only the first finds a segment: the rows where d is above 1."""
    halves = []

    def planted(ctx, rows, declared, weak):
        halves.append(rows.index)
        return [(segment_search.Condition("d", "high", 1.0),)] if len(halves) == 1 else []

    monkeypatch.setattr(segment_search, "search", planted)
    return halves


def odds(rate):
    return rate / (1 - rate)


@pytest.mark.parametrize("kept_rows", [100_000, 2000])
def test_a_found_segment_is_quoted_whole_and_tested_on_unseen_rows(
    searched, monkeypatch, kept_rows
):
    monkeypatch.setattr(reading, "KEPT_ROWS", kept_rows)
    monkeypatch.setattr(reading, "LEAST_KEPT_ROWS", kept_rows)
    row = Run(true_pd, DATA, "segments", config=ALL).row("segments.found")
    whole = DATA[DATA.d > 1]
    assert (row["rows"], row["defaults"]) == (len(whole), whole["default"].sum())
    assert row["mean_pd"] == approx(true_pd(whole).mean())
    assert row["default_rate"] == approx(whole["default"].mean())
    assert row["tested_rows"] == approx(len(whole) / 2, rel=0.15)


def test_the_test_of_a_found_segment_is_raos_on_the_unseen_half(searched):
    row = Run(true_pd, DATA, "segments", config=ALL).row("segments.found")
    unseen = DATA.drop(searched[0])
    inside = unseen.d > 1
    line = sm.GLM(unseen["default"], sm.add_constant(linear(unseen)), sm.families.Binomial()).fit()
    assert row["tested_rows"] == inside.sum()
    expected = odds(unseen["default"][inside].mean()) / odds(line.fittedvalues[inside].mean())
    assert row["found_odds"] == approx(expected, rel=1e-4)
    p_value = line.score_test(exog_extra=inside.to_numpy(float)[:, None])[1]
    assert row["ratio_p"] == approx(p_value[0], rel=0.02)


def test_the_search_sees_all_of_a_borrowers_rows_or_none(searched):
    data = DATA[:900].assign(firm=np.arange(900) // 3)
    Run(logistic(), data, "segments", config={"data": {"id": "firm"}})
    assert [set(data.firm[half].value_counts()) for half in searched] == [{3}, {3}]


def clearly_off(run):
    rows = run.rows("segments.found")
    return [row["segment"] for row in rows if row["ratio_p"] < 0.01]


def test_the_search_goes_on_past_a_weak_declared_segment():
    data = borrowers(12_000, lambda X: linear(X) + 2 * (X.d > 1.28) + 1.2 * (X.c < -1.28))
    data["sector"] = np.where(data.d > 1.28, "weak", np.where(data.index % 2, "x", "y"))
    run = Run(logistic(), data, "segments", config={"data": {"segments": ["sector"]}})
    assert "segment-calibration:sector / weak" in run.raised
    assert clearly_off(run) == ["c low"]


def test_twin_features_give_one_segment_and_a_second_weakness_another():
    data = borrowers(12_000, lambda X: linear(X) + 2 * (X.d > 1.28) + 1.2 * (X.c < -1.28))
    data["twin"] = data.d + 0.05 * np.random.default_rng(1).normal(size=len(data))
    config = {"model": {"features": [*FEATURES, "twin"]}}
    found = clearly_off(Run(true_pd, data, "segments", config=config))
    assert sorted(name.replace("twin", "d") for name in found) == ["c low", "d high"]


def test_odds_tell_high_rates_apart():
    row = np.arange(40_000)
    small = row < 400
    data = pd.DataFrame({"pd": np.where(row // 20 % 2, 0.6001, 0.6)})
    data["default"] = (row % 20 < np.where(small, 15, 12)).astype(int)
    data["kind"] = np.where(small, "small", "large")
    run = Run(data, None, "segments", score="pd", config={"data": {"segments": ["kind"]}})
    found = run.row("segments.declared", segment="small")
    expected = odds(data["default"].mean())
    assert found["segment_odds"] == approx(odds(0.75) / expected, rel=1e-3)
    assert found["segment_odds_low"] == approx(
        odds(stats.beta.ppf(0.025, 300.5, 100.5)) / expected, rel=1e-3
    )


def losses(shift, level=1.0):
    """Skewed amounts around `amount`, raised by `shift` where d is high."""
    data = DATA.drop(columns="default").assign(region=np.where(DATA.d > 1.28, "north", "south"))
    noise = np.random.default_rng(3).gamma(3, 1 / 3, len(data))
    return data.assign(loss=level * amount(data) * (1 + shift * (data.d > 1.28)) * noise)


def amount(X):
    return 100 * np.exp(0.4 * X.a)


def regression(data, **settings):
    config = {
        "data": {"target": "loss", **settings},
        "model": {"task": "regression", "features": FEATURES},
    }
    return Run(amount, data, "segments", config=config)


def test_a_regressions_bias_in_a_declared_segment():
    data = losses(0.5)
    row = regression(data, segments=["region"]).row("segments.declared_amounts", segment="north")
    fair = sm.OLS(data.loss, sm.add_constant(amount(data))).fit().fittedvalues
    north = data.region == "north"
    assert row["segment_bias"] == approx(fair[north].mean() / data.loss[north].mean() - 1)
    assert row["segment_bias_low"] < 1.05 / 1.5 - 1 < row["segment_bias_high"]
    assert row["bias_p"] < 0.001


def test_the_search_finds_a_regressions_bias():
    row = regression(losses(0.5)).row("segments.found_amounts")
    assert row["segment"] == "d high" and row["found_bias"] < -0.2 and row["bias_p"] < 0.001


def test_a_regressions_general_bias_is_no_segments():
    run = regression(losses(0, level=1.6).assign(year=2020 + DATA.index % 3), date="year")
    rows = run.rows("segments.declared_amounts") + run.rows("segments.found_amounts")
    assert len(rows) > 3 and min(row["bias_p"] for row in rows) > 0.01


@pytest.mark.parametrize(
    ("code", "name"),
    [
        (lambda row: (row % 16 > 0) * 1, "code low"),
        (lambda row: (row + 7) % 16 // 2, "code = 3"),
    ],
)
def test_the_search_reaches_a_rare_zero_and_an_inner_code(code, name):
    data = DATA.assign(code=code(DATA.index))
    data = relabel(data, lambda X: linear(X) + 1.5 * (X.code == X.code[0]))
    run = Run(true_pd, data, "segments", config={"model": {"features": [*FEATURES, "code"]}})
    assert clearly_off(run) == [name]


def test_a_general_error_of_flat_pds_is_no_segments():
    data = DATA.assign(pd=np.where(DATA.a > 0, 0.05, 0.051), half=DATA.index % 2)
    config = {"data": {"segments": ["half"], "score_kind": "pd"}}
    row = Run(data, None, "segments", score="pd", config=config).row("segments.declared")
    assert row["segment_odds"] == approx(1, abs=0.1)


def test_an_open_segment_is_tested_again_and_closes_only_when_mended():
    def run(shift, seed, baseline=None):
        data = borrowers(8000, lambda X: linear(X) + shift * (X.d > 1.3), seed)
        return Run(logistic(), data, "segments", baseline)

    name = "hidden-segment-calibration:d high"
    first = run(1.5, 0)
    second = run(1.5, 1, first)
    assert first.raised == second.raised == {name}
    assert run(0, 5, second).status(name) == "pass"


def test_a_searched_segments_interval_allows_for_the_line_that_was_fitted():
    """A line through all rows follows a large segment, whose odds then vary less than alone."""
    rows = context(borrowers(2000).assign(pd=true_pd), score="pd").outcomes
    inside = rows.score > np.quantile(rows.score, 0.4)
    rng = np.random.default_rng(0)
    covered = []
    for _ in range(400):
        drawn = replace(rows, y=(rng.random(len(rows)) < rows.score).astype(float))
        line = Residuals.of(drawn.y, drawn.score, drawn.weight, None, binary=True)
        row = pd_tests(drawn.take(inside), line.expected[inside], "found", line.variance(inside))
        covered.append(row["found_odds_low"] <= 1 <= row["found_odds_high"])
    assert np.mean(covered) == approx(0.95, abs=0.03)
