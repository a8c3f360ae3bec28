import numpy as np
from helpers import (
    Run,
    fit,
    linear,
    mixed,
    relabel,
)
from pytest import approx
from scipy.special import expit
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline


def function(margin):
    return lambda X: expit(margin(X))


def test_missing_values_scored_against_the_evidence():
    data = relabel(mixed(6000), lambda X: linear(X.fillna(0)) + 1.5 * X.b.isna())
    wrong = Run(function(lambda X: linear(X.fillna(0)) - X.b.isna()), data, "missing_values")
    assert (
        "missing-treatment:b / missing" in wrong.raised
        and wrong.row("missing_values.values")["contradicted"]
    )
    assert "indicator" in wrong.checks["missing_values"].summary
    right = Run(
        fit(make_pipeline(SimpleImputer(add_indicator=True), LogisticRegression()), data),
        data,
        "missing_values",
    )
    assert not right.raised and right.row("missing_values.values")["model_shift"] == approx(
        1.5, abs=0.3
    )


def test_an_imputed_value_is_named_and_a_feature_that_is_always_missing_is_listed():
    data = mixed().assign(c=np.nan, d=lambda X: X.d.mask(X.index % 7 == 0))
    run = Run(
        function(lambda X: X.a + 0.3 * X.d.fillna(0) + X.c.isna() - 2), data, "missing_values"
    )
    assert run.row("missing_values.values", feature="d")["scored_like"] == "0"
    assert run.row("missing_values.values", feature="c")["rows"] == len(data)
