import numpy as np
import pandas as pd
import pytest
from helpers import Run, booster, borrowers, logistic, true_pd
from pytest import approx
from sklearn.metrics import roc_auc_score

DATA = borrowers(6000)
TRAIN = borrowers(6000, seed=1)


def test_leaks():
    data = DATA.assign(
        c=DATA.c + 5 * DATA["default"],
        b=DATA.b.where(DATA["default"] * DATA.index % 2 == 1),
        d=DATA.index + 1000.0,
    )
    run = Run(booster(data), data[3000:], "leakage", reference=data[:4000])
    assert run.raised == {
        "outcome-given-away:b",
        "outcome-given-away:c",
        "outcome-ruled-out:c",
        "score-rules-out",
        "too-good",
        "score-gives-away",
        "leaking-feature:c",
        "settled-outcome:b",
        "identifier-input:d",
        "in-sample-rows",
    }
    assert run.row("leakage.samples")["row_overlap"] == approx(1 / 3)
    assert run.results.run.sample_status == "in_sample"


def test_coarse_features_that_match_by_chance_are_not_overlap():
    assert (
        Run(logistic(), DATA.round(), "leakage", reference=TRAIN.round()).results.run.sample_status
        != "in_sample"
    )


def test_one_of_many_levels_settles_the_outcome():
    data = DATA.assign(d=np.where((DATA["default"] == 1) & (DATA.index < 600), 9, DATA.index % 5))
    assert "settled-outcome:d" in Run(logistic(), data, "leakage").raised


def settled_rows(values, defaults, **parameters):
    data = pd.DataFrame({"x": values, "default": defaults, "pd": np.linspace(0.2, 0.1, 1000)})
    config = {"model": {"features": ["x"]}, "checks": {"leakage": parameters}}
    run = Run(data, None, "leakage", score="pd", config=config)
    return run.row("leakage.features")["settled_rows"]


@pytest.mark.parametrize(
    ("other_values", "size", "defaults", "parameters"),
    [
        (1, 15, 15, {"flag_rows": 15}),
        (1, 40, 36, {"flag_purity": 0.9}),
        (1, 40, 0, {"absent_defaults": 5}),
        (7, 40, 40, {"value_rows": 40}),
        (7, 100, 75, {"value_purity": 0.75}),
    ],
)
def test_each_parameter_moves_what_counts_as_settled(other_values, size, defaults, parameters):
    """The first rows share one value. A fifth of the rest default."""
    row = np.arange(1000)
    values = np.where(row < size, 9, row % other_values)
    outcomes = np.where(row < size, row < defaults, row % 5 == 0).astype(int)
    assert settled_rows(values, outcomes) == 0
    assert settled_rows(values, outcomes, **parameters) == size


def test_being_missing_ranks_as_well_when_it_is_safer():
    data = DATA[:1000].assign(a=DATA.a.mask(DATA.a < -0.5))
    row = Run(lambda X: true_pd(X.fillna(0)), data, "leakage").row("leakage.features", feature="a")
    assert row["missing_auc"] == approx(roc_auc_score(data["default"], data.a.notna()))


def test_borrower_overlap_is_a_share_of_the_validation_borrowers():
    before = TRAIN[:600].assign(firm=np.arange(600))
    now = DATA[:300].assign(firm=np.maximum(np.arange(400, 700), 500))
    run = Run(logistic(), now, "leakage", reference=before, config={"data": {"id": "firm"}})
    assert run.row("leakage.samples")["borrower_overlap"] == 100 / 200


def test_a_date_written_as_a_number_is_an_identifier():
    data = DATA[:500].assign(d=20240101 + DATA.index[:500] % 28)
    run = Run(lambda X: true_pd(X) + 1e-12 * X.d, data, "leakage")
    assert run.raised == {"identifier-input:d"}
