import numpy as np
from helpers import (
    Run,
    booster,
    borrowers,
    logistic,
)
from pytest import approx

DATA, TRAIN = borrowers(6000), borrowers(6000, seed=1)


def test_leaks():
    data = DATA.assign(
        c=DATA.c + 5 * DATA["default"],
        b=DATA.b.where(DATA["default"] * DATA.index % 2 == 1),
        d=DATA.index + 1000.0,
    )
    run = Run(booster(data), data[3000:], "leakage", reference=data[:4000])
    assert run.raised == {
        "leaking-feature:c",
        "settled-outcome:b",
        "identifier-input:d",
        "in-sample-rows",
    }
    assert (
        run.row("leakage.samples")["row_overlap"] == approx(1 / 3)
        and run.results.run.sample_status == "in_sample"
    )


def test_coarse_features_that_match_by_chance_are_not_overlap():
    assert (
        Run(logistic(), DATA.round(), "leakage", reference=TRAIN.round()).results.run.sample_status
        != "in_sample"
    )


def test_one_of_many_levels_settles_the_outcome():
    data = DATA.assign(d=np.where((DATA["default"] == 1) & (DATA.index < 600), 9, DATA.index % 5))
    assert "settled-outcome:d" in Run(logistic(), data, "leakage").raised
