"""Bundles score as their developer's own script does."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xgboost
import yaml
from helpers import FEATURES, cli, context, mixed, stored
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import LabelEncoder, OneHotEncoder, StandardScaler

from validator.analysis.scorer import route_of
from validator.errors import InputError

DATA = mixed(600).fillna(0.3)
Y = DATA.default


def finished(parts, X, last=None):
    last = (last or LogisticRegression()).fit(X, Y)
    return parts | {"model": last}, last.predict_proba(X)[:, 1]


def scaled_array():
    scaler = StandardScaler().fit(DATA[FEATURES])
    return finished({"scaler": scaler}, scaler.transform(DATA[FEATURES]))


def scaled_in_place():
    X = DATA[FEATURES].copy()
    scaler = StandardScaler().fit(X[["d", "a"]])
    X[["d", "a"]] = scaler.transform(X[["d", "a"]])
    return finished({"scaler": scaler}, X)


def in_another_order():
    scaler = StandardScaler().set_output(transform="pandas").fit(DATA[FEATURES])
    return finished({"scaler": scaler}, scaler.transform(DATA[FEATURES])[FEATURES[::-1]])


def listed_and_encoded():
    names = ["job", "d", "a"]
    encoders = {"job": LabelEncoder().fit(DATA.job)}
    X = DATA[names].assign(job=encoders["job"].transform(DATA.job)).to_numpy()
    scaler = StandardScaler().fit(X)
    parts = {"names": names, "encoders": encoders, "scaler": scaler}
    return finished(parts, scaler.transform(X))


def encoded_beside_the_rest():
    encoder = OneHotEncoder(sparse_output=False).set_output(transform="pandas").fit(DATA[["job"]])
    return finished({"encoder": encoder}, DATA[["a"]].join(encoder.transform(DATA[["job"]])))


def reduced():
    imputer = SimpleImputer().fit(DATA[FEATURES])
    components = PCA(2).fit(imputer.transform(DATA[FEATURES]))
    X = components.transform(imputer.transform(DATA[FEATURES]))
    return finished({"imputer": imputer, "pca": components}, X)


def sparse_into_xgboost():
    encoded = (OneHotEncoder(), ["job"])
    columns = make_column_transformer(encoded, ("passthrough", ["d"]), sparse_threshold=1)
    X = columns.fit_transform(DATA[["job", "d"]])
    return finished({"columns": columns}, X, xgboost.XGBClassifier(n_estimators=5))


@pytest.mark.parametrize(
    ("build", "route"),
    [
        (scaled_array, "closed forms"),
        (scaled_in_place, "closed forms"),
        (in_another_order, "closed forms"),
        (listed_and_encoded, "closed forms"),
        (encoded_beside_the_rest, "closed forms"),
        (reduced, "batched calls"),
        (sparse_into_xgboost, "tree"),
    ],
)
def test_scores_routes_and_refits(build, route):
    parts, expected = build()
    Path("m.pkl").write_bytes(pickle.dumps(parts | {"threshold": 0.3}))
    DATA[DATA.columns[::-1]].to_csv("d.csv", index=False)
    ctx = context("m.pkl", "d.csv", config={"model": {"parts": list(parts)}})
    np.testing.assert_allclose(ctx.data.score, expected, atol=1e-6)
    assert route in route_of(ctx).scorer.route
    refit = ctx.scoring.refit(ctx.data.X, ctx.data.y, np.ones(len(DATA)))
    np.testing.assert_allclose(refit.output(ctx.data.X), expected, atol=1e-6)


def test_an_order_that_the_file_does_not_settle_is_asked_for():
    scaler = StandardScaler().fit(DATA[["d", "a"]])
    X = DATA[FEATURES].astype(float)
    X[["d", "a"]] = scaler.transform(X[["d", "a"]])
    parts, expected = finished({"scaler": scaler}, X.to_numpy())
    with pytest.raises(InputError, match="model.features"):
        context(parts, DATA, config={"model": {"parts": list(parts)}})
    config = {"model": {"parts": list(parts), "features": FEATURES}}
    np.testing.assert_allclose(context(parts, DATA, config=config).data.score, expected)


def test_the_advice_on_a_bundle_leads_to_a_report(capsys):
    parts, expected = listed_and_encoded()
    Path("m.pkl").write_bytes(pickle.dumps(dict(reversed(parts.items()))))
    DATA.assign(own=expected).to_csv("d.csv", index=False)
    assert cli("m.pkl", "d.csv") == 2
    assert 'model.parts, in order, such as ["names", "enc' in capsys.readouterr().err
    assert cli("init", "m.pkl", "d.csv") == 0
    assert yaml.safe_load(Path("validation.yaml").read_text())["model"]["parts"] == list(parts)
    options = ("--score", "own", "--only", "parity", "--format", "junit", "--out", "out")
    assert cli("m.pkl", "d.csv", "--config", "validation.yaml", *options) == 0
    assert stored("out")["verdict"] == "pass"


@pytest.mark.parametrize(
    ("named", "message"),
    [
        (["scalar", "model"], "nearest valid name is 'scaler'"),
        (["model", "scaler"], "must end with the model"),
        (["medians", "model"], "cannot transform"),
    ],
)
def test_wrong_parts(named, message):
    parts = scaled_array()[0] | {"medians": pd.Series([1.0])}
    with pytest.raises(InputError, match=message):
        context(parts, DATA, config={"model": {"parts": named}})


def test_a_list_of_names_sets_the_order_and_no_scaler_does():
    scaler = StandardScaler().fit(DATA[["c", "a"]])
    X = DATA[["a", "c"]].copy()
    X[["c", "a"]] = scaler.transform(X[["c", "a"]])
    parts, expected = finished({"names": ["a", "c"], "scaler": scaler}, X.to_numpy())
    ctx = context(parts, DATA, config={"model": {"parts": list(parts)}})
    np.testing.assert_allclose(ctx.data.score, expected)


def test_init_does_not_choose_among_several_models(capsys):
    parts, _ = scaled_array()
    Path("m.pkl").write_bytes(pickle.dumps(parts | {"other": LogisticRegression()}))
    DATA.to_csv("d.csv", index=False)
    assert cli("init", "m.pkl", "d.csv") == 0
    assert "does not work yet" in capsys.readouterr().out
    assert cli("m.pkl", "d.csv", "--config", "validation.yaml") == 2
