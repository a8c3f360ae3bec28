import numpy as np
from helpers import (
    Run,
    booster,
    borrowers,
    logistic,
    mixed,
)
from pytest import approx
from scipy.special import expit

DATA, TRAIN = borrowers(6000), borrowers(6000, seed=1)


def function(margin):
    return lambda X: expit(margin(X))


def test_data_quality():
    data = DATA.assign(a=DATA.a + 4, b=DATA.b.mask(DATA.index % 4 == 0), d=1.0)
    run = Run(booster(TRAIN), data, "data_quality", reference=TRAIN)
    assert run.raised == {"outside-range:a", "more-missing:b", "constant-input:d"}
    twins = Run(logistic(), DATA.assign(d=0.9 * DATA.a + np.sqrt(0.19) * DATA.d), "data_quality")
    assert twins.row("data_quality.features", feature="d")["vif"] == approx(1 / 0.19, rel=0.1)


def test_a_new_level_is_found_from_the_reference_where_the_model_lists_none():
    train, data = mixed(), mixed(seed=1)
    data.loc[:59, "job"] = "pilot"
    run = Run(
        function(lambda X: X.a + (X.job == "sales") - 1), data, "data_quality", reference=train
    )
    assert run.row("data_quality.features", feature="job")["unseen_share"] == approx(60 / 1200)
    assert "unseen-levels:job" in run.raised
