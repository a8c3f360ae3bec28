import numpy as np
import pandas as pd
from helpers import (
    Run,
    borrowers,
    linear,
    logistic,
    relabel,
)
from scipy.special import expit

DATA, TRAIN = borrowers(6000), borrowers(6000, seed=1)


RNG = np.random.default_rng(0)


def test_weak_segments_declared_and_found():
    data = relabel(
        DATA.assign(region=np.where(DATA.d > 0.7, "north", "south")),
        lambda X: np.where(X.d > 0.7, -1, linear(X)),
    )
    raised = Run(logistic(), data, "segments", config={"data": {"segments": ["region"]}}).raised
    assert "segment-ranking:region / north" in raised and any(
        name.startswith("hidden-segment-ranking:d high") for name in raised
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


def test_numbered_branches_are_not_cut_into_fifths():
    run = Run(
        logistic(),
        DATA.assign(branch=DATA.index % 60),
        "segments",
        config={"data": {"segments": ["branch"]}},
    )
    assert len(run.rows("segments.declared")) == 60
