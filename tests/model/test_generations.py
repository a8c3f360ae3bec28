"""Models in the interpreters of their own time.

VALIDATOR_OLD_PYTHONS lists interpreters with older libraries, as PATH does folders; .ci/run sets
it. The first has scikit-learn 1.2 and XGBoost 1.7, on Python 3.8.
"""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
import pytest
import yaml
from helpers import ROOT, Run, cli, context, stored
from sklearn.metrics import roc_auc_score

from validator.analysis.scorer import route_of

OLD = list(filter(None, os.environ.get("VALIDATOR_OLD_PYTHONS", "").split(os.pathsep)))
pytestmark = [
    pytest.mark.real_hosts,
    pytest.mark.skipif(not OLD, reason="needs VALIDATOR_OLD_PYTHONS"),
]
ROUTES = {
    "logistic.pkl": "closed forms",
    "search.pkl": "closed forms",
    "calibrated.joblib": "closed forms",
    "tree.pkl": "tree",
    "forest.joblib": "tree",
    "boosting.pkl": "tree",
    "histograms.joblib": "tree",
    "xgboost.pkl": "tree",
    "xgboost_pipeline.joblib": "tree",
    "xgboost_parallel.pkl": "tree",
    "xgboost_stopped.pkl": "tree",
    "booster.json": "tree",
}


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    found = {}
    for python in [*OLD, sys.executable]:
        found[python] = tmp_path_factory.mktemp("models")
        subprocess.run([python, ROOT / "tests/host/old_models.py"], cwd=found[python], check=True)
    return found


def own_version(python, module):
    script = f"import {module}; print({module}.__version__)"
    return subprocess.check_output([python, "-c", script], text=True).strip()


def test_all_of_the_host_imports_in_the_oldest_python():
    script = (
        "import importlib, pkgutil, validator.host as host\n"
        "for module in pkgutil.walk_packages(host.__path__, 'validator.host.'):\n"
        "    importlib.import_module(module.name)"
    )
    assert subprocess.run([OLD[0], "-B", "-c", script], cwd=ROOT).returncode == 0


@pytest.mark.parametrize("file", ROUTES)
@pytest.mark.parametrize("python", OLD)
def test_scores_routes_and_refits_are_those_of_its_own_libraries(folders, python, file):
    folder = folders[python]
    own = pd.read_csv(folder / "data.csv")[Path(file).stem]
    ctx = context(folder / file, folder / "data.csv", python=python, target="default")
    np.testing.assert_allclose(ctx.data.score, own, atol=1e-6)
    assert ROUTES[file] in route_of(ctx).scorer.route
    if file != "booster.json":
        refit = ctx.scoring.refit(ctx.data.X, ctx.data.y, np.ones(len(own)))
        np.testing.assert_allclose(refit.output(ctx.data.X), own, atol=1e-5)


def test_a_whole_run_records_the_models_own_versions(folders):
    folder = folders[OLD[0]]
    run = Run(folder / "xgboost_pipeline.joblib", folder / "data.csv", python=OLD[0])
    assert not run.errors
    assert "refit_overlap" in run.rows("shap_stability.total")[0]
    assert run.results.run.versions["xgboost"] == own_version(OLD[0], "xgboost")
    assert run.results.run.versions["numpy"] == own_version(OLD[0], "numpy")
    assert run.results.run.versions["numpy (for the checks)"] == np.__version__


def test_the_other_model_of_a_comparison_runs_in_its_own_interpreter(folders):
    new, old = folders[sys.executable], folders[OLD[0]]
    command = [new / "logistic.pkl", old / "data.csv", "--against", old / "forest.joblib"]
    command += ["--only", "comparison", "--format", "junit", "--out", "out"]
    assert cli(*command) == 2
    assert cli(*command, "--against-python", OLD[0]) != 2
    data = pd.read_csv(old / "data.csv")
    expected = roc_auc_score(data.default, data.logistic) - roc_auc_score(data.default, data.forest)
    tables = stored("out", "results")["checks"]["comparison"]["tables"]
    assert tables["total"]["rows"][0]["auc_difference"] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("on_dask", [False, True])
def test_one_batch_validates_every_generation(folders, on_dask):
    models = [
        {
            "name": f"generation {number}",
            "model": str(folder / "forest.joblib"),
            "data": str(folder / "data.csv"),
            "python": python,
        }
        for number, (python, folder) in enumerate(folders.items())
    ]
    defaults = {"score": "forest", "only": ["parity", "pdp_ale"], "format": "junit"}
    Path("inventory.yaml").write_text(yaml.safe_dump({"defaults": defaults, "models": models}))
    command = ["batch", "inventory.yaml", "--out", "store", "--label", "q1"]
    if on_dask:
        distributed = pytest.importorskip("distributed")
        options = {"n_workers": 1, "processes": False, "dashboard_address": None, "protocol": "tcp"}
        with distributed.LocalCluster(host="127.0.0.1", **options) as cluster:
            assert cli(*command, "--scheduler", cluster.scheduler_address) == 0
    else:
        assert cli(*command) == 0
    used = []
    for number, python in enumerate(folders):
        results = stored(f"store/generation-{number}/q1", "results")
        assert results["checks"]["parity"]["tables"]["total"]["rows"][0]["mismatch_share"] == 0
        assert results["run"]["versions"]["scikit-learn"] == own_version(python, "sklearn")
        used.append(results["run"]["versions"]["scikit-learn"])
    assert len(set(used)) == len(folders)


@pytest.mark.skipif(not os.environ.get("VALIDATOR_INSTALLS"), reason="needs VALIDATOR_INSTALLS")
def test_the_advice_on_versions_leads_to_a_report(folders, capsys):
    folder = folders[OLD[0]]
    command = [folder / "xgboost_pipeline.joblib", folder / "data.csv", "--only", "parity"]
    assert cli(*command) == 2
    advice = capsys.readouterr().err
    build = advice.partition("with: validate ")[2].splitlines()[0]
    option = advice.partition("Then add: ")[2].splitlines()[0]
    assert cli(*shlex.split(build)) == 0
    assert cli(*command, *option.split(), "--score", "xgboost_pipeline", "--out", "out") == 0
    versions = json.loads(Path("out/results.json").read_text())["run"]["versions"]
    assert versions["scikit-learn"] == own_version(OLD[0], "sklearn")


def test_an_environment_that_lacks_the_models_library_is_named(folders, capsys):
    data = pd.read_csv(folders[OLD[0]] / "data.csv")
    booster = lightgbm.train(
        {"objective": "binary", "verbose": -1}, lightgbm.Dataset(data[["a"]], data.default), 2
    )
    booster.save_model("model.txt")
    assert cli("model.txt", folders[OLD[0]] / "data.csv", "--python", OLD[0]) == 2
    assert "lacks lightgbm, which the model needs.\nBuild its own" in capsys.readouterr().err
