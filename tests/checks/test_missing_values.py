import numpy as np
import pandas as pd
import pytest
from helpers import Run, fit, linear, mixed, relabel
from pytest import approx
from scipy import stats
from scipy.special import expit, logit
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from statsmodels.stats.multitest import multipletests


def function(margin):
    return lambda X: expit(margin(X))


def test_missing_values_scored_against_the_evidence():
    data = relabel(mixed(6000), lambda X: linear(X.fillna(0)) + 1.5 * X.b.isna())
    model = function(lambda X: linear(X.fillna(0)) - X.b.isna())
    wrong = Run(model, data, "missing_values")
    missing = data[data.b.isna()]
    assert "missing-treatment:b / missing" in wrong.raised
    assert wrong.row("missing_values.values")["contradicted"]
    assert (
        f"where b is missing: a default rate of {missing['default'].mean():.1%} "
        f"against a mean PD of {model(missing).mean():.1%}"
    ) in wrong.checks["missing_values"].summary

    with_indicator = make_pipeline(SimpleImputer(add_indicator=True), LogisticRegression())
    right = Run(fit(with_indicator, data), data, "missing_values")
    assert not right.raised
    assert right.row("missing_values.values")["model_shift"] == approx(1.5, abs=0.3)


def test_an_imputed_value_is_named_and_a_feature_that_is_always_missing_is_listed():
    data = mixed().assign(c=np.nan, d=lambda X: X.d.mask(X.index % 7 == 0))
    run = Run(
        function(lambda X: X.a + 0.3 * X.d.fillna(0) + X.c.isna() - 2), data, "missing_values"
    )
    assert run.row("missing_values.values", feature="d")["scored_like"] == "0"
    assert run.row("missing_values.values", feature="c")["rows"] == len(data)


row_numbers = np.arange(2000)
MISSING = {"x": row_numbers < 200, "y": row_numbers // 200 == 1}


def planted(defaults, model_shift=-0.5, other_defaults=40, **parameters):
    """Defaults are given per 200 rows: where x is missing, where y is, and elsewhere."""
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(2000, 2)), columns=list(MISSING))
    data = data.mask(pd.DataFrame(MISSING))
    per_block = np.array([*defaults, *[other_defaults] * 8])
    data["default"] = (row_numbers % 200 < per_block[row_numbers // 200]).astype(int)

    def model(X):
        return expit(logit(0.2) + model_shift * (X.x.isna() | X.y.isna()))

    run = Run(model, data, "missing_values", config={"checks": {"missing_values": parameters}})
    return run, data.assign(pd=model(data))


def excess_log_odds(rows):
    """Observed less predicted, and its variance, with Haldane's half added to each count."""
    bad = rows["default"].sum() + 0.5
    good = len(rows) + 1 - bad
    predicted = (rows.pd.sum() + 0.5) / (len(rows) + 1)
    return np.log(bad / good) - logit(predicted), 1 / bad + 1 / good


def test_misplacement_is_beyond_that_of_the_other_rows_and_is_holm_corrected():
    run, data = planted([50, 42])
    gaps = []
    p_values = []
    for missing in MISSING.values():
        own, own_variance = excess_log_odds(data[missing])
        others, others_variance = excess_log_odds(data[~missing])
        gaps.append(own - others)
        p_values.append(stats.chi2.sf((own - others) ** 2 / (own_variance + others_variance), 1))
    rows = [run.row("missing_values.values", feature=name) for name in MISSING]
    assert [row["misplacement"] for row in rows] == approx(gaps)
    assert [row["p_value"] for row in rows] == approx(multipletests(p_values, method="holm")[1])
    assert rows[0]["woe"] == approx(np.log((150 / (2000 - 412)) / (50 / 412)))


@pytest.mark.parametrize(
    ("model_shift", "parameters", "contradicted"),
    [
        (-0.5, {}, True),
        (-0.5, {"least_misplacement": 2}, False),
        (-0.5, {"significance": 1e-30}, False),
        (0.1, {}, False),  # too small a shift, but the right way
    ],
)
def test_what_it_takes_to_contradict_the_model(model_shift, parameters, contradicted):
    run, _ = planted([80, 40], model_shift, **parameters)
    assert run.row("missing_values.values", feature="x")["contradicted"] == contradicted


def test_an_error_that_only_the_other_rows_have_is_no_misplacement():
    run, _ = planted([100, 100], model_shift=logit(0.5) - logit(0.2), other_defaults=80)
    assert run.row("missing_values.values", feature="x")["misplacement"] == approx(0, abs=1e-6)
