"""Models from other library versions get their writer's scores, or are refused with the remedy.

Set VALIDATOR_OTHER_PYTHON to an interpreter that has those versions; .ci/run does.
"""

import os
import subprocess

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, context

from validator import InputError

WRITER = """
import pickle
from helpers import *
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
data = mixed().fillna(0)
data["job"] = pd.Categorical(data.job, ["sales", "other", "clerk", "manager"])
models = {
    "logistic": make_pipeline(StandardScaler(), LogisticRegression()),
    "forest": RandomForestClassifier(5),
    "histogram": HistGradientBoostingClassifier(max_iter=5),
    "calibrated": CalibratedClassifierCV(XGBClassifier(n_estimators=5), cv=2),
    "xgboost": XGBClassifier(n_estimators=5),
    "categories": XGBClassifier(n_estimators=5, enable_categorical=True),
}
for name, model in models.items():
    features = [*FEATURES, "job"] if name == "categories" else FEATURES
    data[name] = fit(model, data, features).predict_proba(data[features])[:, 1]
    Path(f"{name}.pkl").write_bytes(pickle.dumps(model))
models["xgboost"].save_model("xgboost.json")
data.astype({"job": str}).to_parquet("data.parquet")
"""


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    if not os.environ.get("VALIDATOR_OTHER_PYTHON"):
        pytest.skip("needs VALIDATOR_OTHER_PYTHON")
    folder = tmp_path_factory.mktemp("written")
    subprocess.run(
        [os.environ["VALIDATOR_OTHER_PYTHON"], "-c", WRITER],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": f"{ROOT}{os.pathsep}{ROOT / 'tests'}"},
        check=True,
    )
    return folder


@pytest.mark.parametrize(
    "file",
    [
        "logistic.pkl",
        "forest.pkl",
        "histogram.pkl",
        "calibrated.pkl",
        "xgboost.pkl",
        "xgboost.json",
        "categories.pkl",
    ],
)
@pytest.mark.parametrize("with_scores", [False, True])
def test_right_or_refused(written, file, with_scores):
    data = pd.read_parquet(written / "data.parquet")
    name = file.partition(".")[0]
    try:
        score = context(written / file, data, score=name if with_scores else None).data.score
    except InputError as refusal:
        assert "validate env " in str(refusal) or "features.job.levels" in str(refusal)
    else:
        np.testing.assert_allclose(score, data[name], atol=1e-5)
