"""model.prepare: the extract's columns in, the model's inputs out."""

import pickle
import runpy
from pathlib import Path

import numpy as np
import pytest
from helpers import Run, cli, context, mixed, stored
from lightgbm import LGBMClassifier
from sklearn.linear_model import LogisticRegression

from validator.analysis.scorer import route_of
from validator.errors import InputError

DATA = mixed(800).assign(note="unused")
CONFIG = {"model": {"prepare": "features.py:build"}}
QUICK = ("--only", "parity", "--score", "own", "--format", "junit", "--out", "out")


def developed(expression, model=None):
    """Saves the function and a model fitted on its output, and returns that model's scores."""
    source = f"import numpy as np, pandas as pd\ndef build(d):\n    return {expression}\n"
    Path("features.py").write_text(source)
    X = runpy.run_path("features.py")["build"](DATA)
    model = (model or LogisticRegression()).fit(X, DATA.default)
    Path("m.pkl").write_bytes(pickle.dumps(model))
    return model.predict_proba(X)[:, 1]


@pytest.mark.parametrize(
    ("expression", "features", "route"),
    [
        ("pd.DataFrame({'log': np.log1p(d.d), 'b': d.b.fillna(0)})", "b d", "closed forms"),
        ("np.column_stack([d.a / (1 + d.d), d.c])", "a c d", "batched calls"),
        ("pd.get_dummies(d[['a', 'job']], drop_first=True)", "a job", "closed forms"),
        ("pd.get_dummies(d[['a', 'job']]).to_numpy(float)", "a job", "closed forms"),
        ("pd.get_dummies(d.job.str[:1].rename('initial')).join(d.a)", "a job", "closed forms"),
    ],
)
def test_the_model_is_explained_on_the_extracts_columns(expression, features, route):
    expected = developed(expression)
    DATA.to_csv("d.csv", index=False)
    ctx = context("m.pkl", "d.csv", config=CONFIG)
    np.testing.assert_allclose(ctx.data.score, expected)
    assert [feature.name for feature in ctx.features] == features.split()
    assert route in route_of(ctx).scorer.route
    for row in range(8):  # alone, a row has one level
        np.testing.assert_allclose(ctx.scoring.output(ctx.data.X[[row]]), expected[row])
    refit = ctx.scoring.refit(ctx.data.X, ctx.data.y, np.ones(len(DATA)))
    np.testing.assert_allclose(refit.output(ctx.data.X), expected, atol=1e-6)


@pytest.mark.real_hosts
@pytest.mark.slow
def test_the_function_is_free_and_hashed_while_the_model_stays_confined():
    trees = LGBMClassifier(n_estimators=5, verbose=-1)
    developed("open('log', 'w').close() or d[['a']].assign(job=d.job.astype('category'))", trees)
    Path("log").unlink()
    run = Run("m.pkl", DATA, "pdp_ale", config=CONFIG).results.run
    assert Path("log").exists()
    assert run.confinement
    assert "tree" in run.route
    assert Path(run.inputs["code"].name).name == "features.py"


@pytest.mark.parametrize(
    ("fitted_with", "given", "message"),
    [
        ("d[['a', 'c']]", "d[['a']]", "lacks 1 input of the model: 'c'"),
        ("d[['a', 'c']]", "d.dropna()", "must keep every row"),
        ("d[['a', 'c']]", "None", "returns a NoneType"),
        ("d[['a', 'c']]", "d[['a', 'nope']]", "model.prepare failed: KeyError"),
        ("d[['a', 'c']].to_numpy()", "d", "stores no names"),
        ("d[['a', 'c']]", "d[['a', 'c']] - d.a.mean()", "statistic of the batch"),
        ("d[['a', 'c']]", "d[['a']].assign(c=d.job.astype('category').cat.codes)", "scored alone"),
        ("d[['a', 'c']]", "d[['a']].assign(c=d.b.ffill().fillna(0))", "batch"),
    ],
)
def test_a_function_that_would_give_wrong_scores_is_refused(fitted_with, given, message):
    developed(fitted_with)
    Path("features.py").write_text(f"def build(d):\n    return {given}\n")
    with pytest.raises(InputError, match=message):
        context("m.pkl", DATA, config=CONFIG)


def test_the_advice_on_lacking_features_leads_to_a_report(capsys):
    expected = developed("d[['a']].assign(debt_to_income_ratio=d.c / (1 + d.d))")
    Path("features.py").unlink()
    DATA.assign(own=expected, total_debt_outstanding=1).to_csv("d.csv", index=False)
    assert cli("m.pkl", "d.csv") == 2
    message = capsys.readouterr().err
    assert all(words in message for words in ("model.prepare", "model.parts", "validate init"))
    assert "nearest" not in message

    assert cli("init", "m.pkl", "d.csv") == 0
    command = ("m.pkl", "d.csv", "--config", "validation.yaml", *QUICK)
    assert cli(*command) == 2
    assert "still has ... for 'debt_to_income_ratio'" in capsys.readouterr().err
    stub = Path("features.py").read_text()
    Path("features.py").write_text(stub.replace("= ...", "= extract.c / (1 + extract.d)"))
    assert cli(*command) == 0
    assert stored("out")["verdict"] == "pass"

    assert cli("verify", "out", "m.pkl", "d.csv") == 2  # the stored name is not run
    assert cli("verify", "out", "m.pkl", "d.csv", "--config", "validation.yaml") == 0


@pytest.mark.parametrize(
    ("change", "is_scored"),
    [
        (lambda data: data[data.job != "sales"], True),
        (lambda data: data[data.job != "clerk"], False),  # so another level is dropped as first
        (lambda data: data.replace("sales", "vendor"), False),
    ],
)
def test_a_dummy_that_it_does_not_make_is_zero_only_if_that_is_sure(change, is_scored):
    expected = developed("pd.get_dummies(d[['a', 'job']], drop_first=True)")
    data = change(DATA)
    if is_scored:
        score = context("m.pkl", data, config=CONFIG).data.score
        np.testing.assert_allclose(score, expected[data.index])
    else:
        with pytest.raises(InputError, match="pandas.Categorical"):
            context("m.pkl", data, config=CONFIG)
