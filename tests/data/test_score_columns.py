"""Columns of PDs or points, with no model."""

import numpy as np
import pytest
from helpers import Run, borrowers, context, linear, logistic, relabel, true_pd
from pytest import approx
from sklearn.metrics import roc_auc_score

from validator import InputError

DATA = borrowers(6000).assign(pd=true_pd, points=lambda X: (600 - 29 * linear(X)).round())


def test_points_are_shown_as_they_were_given():
    now = DATA.assign(points=DATA.points - 20, month=1)
    run = Run(
        now,
        None,
        "drift,data_quality",
        score="points",
        reference=DATA,
        config={"data": {"date": "month"}},
    )
    before = DATA.points.mean()
    assert f"from {before:.0f} to {before - 20:.0f}" in run.checks["drift"].summary
    assert [row["mean_score"] for row in run.rows("data_quality.samples")] == approx(
        [before, before - 20]
    )
    assert (
        run.row("drift.periods")["period_mean"]
        == run.row("drift.score")["mean_now"]
        == approx(before - 20)
    )


@pytest.mark.parametrize(
    "rescale", [lambda points: points, lambda points: points.rank(), lambda points: -points]
)
def test_a_segment_that_points_rank_backwards(rescale):
    sound = DATA.assign(
        points=rescale(DATA.points),
        region=np.where(DATA.d > 1, "north", "south"),
        band=DATA.a > 0.5,
    )
    flawed = relabel(sound, lambda X: np.where(X.d > 1, -3 - linear(X), linear(X)))
    options = {"score": "points", "config": {"data": {"segments": ["region", "band"]}}}
    assert not Run(sound, None, "segments", **options).raised
    assert "segment-ranking:region / north" in Run(flawed, None, "segments", **options).raised


@pytest.mark.parametrize("earlier", ["reference", "baseline"])
def test_points_that_have_turned_round_fail(earlier):
    given = DATA if earlier == "reference" else Run(DATA, None, "discrimination", score="points")
    run = Run(
        DATA.assign(points=1200 - DATA.points),
        None,
        "discrimination",
        score="points",
        **{earlier: given},
    )
    assert run.status("ranking-power") == "fail"


@pytest.mark.parametrize("labels", [(0, 1), (False, True), (1, 2), (-1, 1), (0, 100)])
def test_class_labels_are_no_scores(labels):
    with pytest.raises(InputError, match="class labels"):
        context(DATA.assign(said=np.array(labels)[(DATA.pd > 0.5) * 1]), score="said")


def test_class_labels_from_a_function_or_beside_a_model():
    with pytest.raises(InputError, match="class labels"):
        context(lambda X: true_pd(X) > 0.5, DATA)
    with pytest.raises(InputError, match="class labels"):
        context(logistic(), DATA.assign(said=(DATA.pd > 0.5) * 1), score="said")


@pytest.mark.parametrize(
    ("column", "code"),
    [("pd", np.nan), ("pd", -1), ("points", np.nan), ("points", 9999), ("points", 0)],
)
def test_unscored_rows_are_left_out_and_counted(column, code):
    hit = DATA.index % 10 > 0
    data, special = (
        DATA.assign(score=DATA[column].where(hit, code)),
        [] if np.isnan(code) else [code],
    )
    config = {"data": {"special_values": special, "split": {"column": "part", "reference": "old"}}}
    both = data.assign(part=np.where(data.index < 1000, "old", "new"))
    run = Run(both, None, "discrimination,data_quality", score="score", config=config)
    scored, unscored = DATA[hit].loc[1000:], DATA[~hit].loc[1000:]
    assert run.row("discrimination.total")["auc"] == approx(
        roc_auc_score(scored["default"], scored.pd), abs=1e-3
    )
    coverage = run.row("data_quality.coverage")
    assert (coverage["unscored_rows"], coverage["unscored_default_rate"]) == (
        500,
        approx(unscored["default"].mean()),
    )
    assert run.raised == {"score-coverage"} and "500 rows (10.0%)" in run.results.run.cautions[0]
    if special:
        with pytest.raises(InputError, match="data.special_values"):
            context(data, score="score")


def test_a_features_code_of_zero_is_still_a_pd():
    data = DATA.assign(pd=DATA.pd.mask(DATA.index < 50, 0))
    assert len(
        context(data, score="pd", config={"data": {"special_values": [0]}}).data.score
    ) == len(data)


def test_defaults_that_gather_among_few_unscored_rows():
    data = DATA.assign(pd=DATA.pd.mask((DATA["default"] == 1) & (DATA.index % 8 == 0)))
    assert Run(data, None, "data_quality", score="pd").raised == {"unscored-defaults"}


def test_parity_with_some_scores_absent_can_fail_and_cannot_pass():
    given = DATA.pd.mask(DATA.index < 10)
    assert (
        Run(true_pd, DATA.assign(s=given), "parity", score="s").status("score-parity")
        == "not_assessed"
    )
    assert (
        Run(true_pd, DATA.assign(s=given * 0.9), "parity", score="s").status("score-parity")
        == "fail"
    )


def test_an_id_that_names_nobody():
    with pytest.raises(InputError, match="data.id"):
        context(logistic(), DATA.assign(firm=1), config={"data": {"id": "firm"}})


@pytest.mark.parametrize("codes", [[9001, 9003], [999], [1]])
def test_any_heap_far_from_the_scores_must_be_declared(codes):
    data = DATA.assign(
        points=DATA.points.mask(DATA.index % 10 == 0, np.resize(np.repeat(codes, 10), len(DATA)))
    )
    with pytest.raises(InputError, match=f"data.special_values to .{codes[0]}"):
        context(data, score="points")
    config = {"data": {"special_values": [], "score_kind": "higher_is_safer"}}
    assert len(context(data, score="points", config=config).data.score) == len(DATA)


def test_coverage_is_weighted_and_judged_by_group():
    hit = DATA.index % 25 > 0
    data = DATA.assign(
        pd=DATA.pd.where(hit), w=np.where(hit, 1, 6), origin=np.where(hit, DATA.index % 2, "abroad")
    )
    run = Run(
        data,
        None,
        "data_quality,fairness",
        score="pd",
        config={"data": {"weight": "w", "protected": ["origin"]}},
    )
    assert run.row("data_quality.coverage")["unscored_share"] == approx(0.2)
    assert run.raised == {"score-coverage", "group-coverage:origin / abroad"}
    assert run.status("approval-ratio:origin / 0") == "not_assessed"


def test_points_are_not_compared_with_a_baseline_of_pds():
    run = Run(DATA, None, "drift", score="points", baseline=Run(DATA, None, "drift", score="pd"))
    assert run.checks["drift"].status == "not_applicable"
