import json
import pickle
from pathlib import Path

import pytest
from helpers import borrowers, cli, fit, linear, stored
from sklearn.calibration import CalibratedClassifierCV
from sklearn.linear_model import LogisticRegression

from validator.store import evidence

QUICK = ("--only", "discrimination,calibration", "--format", "html")


def shifted(by, seed=1):
    return borrowers(truth=lambda X: linear(X) + by, seed=seed)


def test_verify(files, capsys):
    cli(*files, *QUICK, "--out", "run", "--json")
    recorded = json.loads(capsys.readouterr().out)["evidence_id"]
    assert (
        cli("verify", "run", *files, "--id", recorded) == 0
        and "metric values" in capsys.readouterr().out
    )
    shifted(0).to_parquet("other.parquet")
    assert (
        cli("verify", "run", "model.pkl", "other.parquet") == 1
        and "discrimination.auc was" in capsys.readouterr().out
    )
    results = stored("run", "results")
    results["checks"]["discrimination"]["tables"]["total"]["rows"][0]["auc"] = 0.99
    Path("run/results.json").write_text(json.dumps(results))
    Path("run/report.html").unlink()
    assert cli("verify", "run") == 1
    assert {"Problem: results.json has changed.", "Problem: report.html is missing."} <= set(
        capsys.readouterr().out.splitlines()
    )
    forged, _ = evidence.seal(
        {name: Path("run", name).read_bytes() for name in ("results.json", "findings.json")}
    )
    Path("run/manifest.json").write_bytes(forged["manifest.json"])
    assert [cli("verify", "run", *more) for more in ((), ("--id", recorded), files)] == [0, 1, 1]


def test_a_model_that_an_earlier_release_only_called_is_confirmed_without_its_explainers(capsys):
    data = borrowers(600)
    model = fit(CalibratedClassifierCV(LogisticRegression(), method="isotonic", cv=2), data)
    Path("model.pkl").write_bytes(pickle.dumps(model))
    data.to_parquet("data.parquet")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("validator.inputs.routes._exact_builders", lambda *_: [])
        only = ("--only", "discrimination,interactions,pdp_ale,what_if")
        cli("model.pkl", "data.parquet", *only, "--format", "junit", "--out", "run")
    assert cli("verify", "run", "model.pkl", "data.parquet") == 0
    assert "revised since the run: pdp_ale, interactions and what_if" in capsys.readouterr().out
