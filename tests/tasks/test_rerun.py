import json
from pathlib import Path

from helpers import borrowers, cli, linear, stored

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
