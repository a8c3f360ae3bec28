"""Baselines, history, verification and batches."""

import json
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
import yaml
from helpers import ROOT, Run, borrowers, cli, linear, logistic, relabel, stored
from pytest import approx

from validator.policy.findings import JudgedRun
from validator.store import evidence, runs

DATA = borrowers()
QUICK = ("--only", "discrimination,calibration", "--format", "html")


def shifted(by, seed=1):
    return borrowers(truth=lambda X: linear(X) + by, seed=seed)


def after(earlier, data, only="calibration", **options):
    return Run(
        logistic(),
        data,
        only,
        baseline=earlier and JudgedRun(results=earlier.results, findings=earlier.findings),
        **options,
    )


def level(run):
    return next(f for f in (*run.findings.earlier, *run.findings.findings) if f.id == "pd-level")


def test_a_finding_is_new_repeated_worse_forgotten_by_no_skip_and_closed():
    history = [after(None, DATA)]
    for data, only in (
        (shifted(0.45), "calibration"),
        (shifted(0.45), "calibration"),
        (shifted(1.5), "calibration"),
        (DATA, "discrimination"),
        (DATA, "calibration"),
    ):
        history.append(after(history[-1], data, only))
    assert [level(run).trend for run in history[1:]] == [
        "new",
        "repeated",
        "worse",
        "not_reassessed",
        "closed",
    ]
    assert (
        level(history[4]).since == history[1].results.run.created
        and level(history[3]).previous == level(history[2]).value
    )


def test_a_rule_can_bound_a_change():
    first = after(None, DATA, "discrimination")
    assert (
        "ranking-decline"
        in after(first, relabel(DATA, lambda X: 0.6 * linear(X)), "discrimination").raised
    )
    assert after(first, DATA, "discrimination").status("ranking-decline") == "pass"


@pytest.mark.parametrize(
    ("change", "loosened"),
    [
        ({"warn": {"below": 0.65}}, True),
        ({"warn": {"below": 0.75}}, False),
        ({"enabled": False}, True),
        ({"required": False}, True),
        ({"fail": None}, True),
        ({"min_evidence": {"defaults": 500}}, True),
        ({"why": "Reworded."}, False),
    ],
)
def test_a_loosened_rule_is_called_out(change, loosened):
    rules = {"extends": "default", "rules": [{"id": "ranking-power"} | change]}
    assert (
        bool(
            after(
                after(None, DATA, "discrimination"), DATA, "discrimination", rules=rules
            ).findings.changes.loosened
        )
        == loosened
    )


def test_other_parameters_are_not_compared_silently():
    second = after(
        after(None, DATA), DATA, config={"checks": {"calibration": {"asset_correlation": 0.2}}}
    )
    assert (
        "asset_correlation" in second.findings.changes.not_comparable["calibration"]
        and level(second).previous is None
    )


def test_stored_bins_stand_in_for_the_old_data():
    later = shifted(0).assign(a=lambda X: X.a + 0.5)
    direct = after(None, later, "drift", reference=DATA)
    for first in (after(None, DATA, "drift"), after(None, shifted(0, 2), "drift", reference=DATA)):
        first.results = type(first.results).model_validate_json(first.results.model_dump_json())
        stored_psi = [row["psi"] for row in after(first, later, "drift").rows("drift.features")]
        assert stored_psi == approx([row["psi"] for row in direct.rows("drift.features")])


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


def test_a_run_stored_in_format_1_opens_whole():
    folder = ROOT / "tests/stored/format-1"
    run = runs.read_run(folder)

    def within(old, new):
        if isinstance(old, dict):
            return all(key in new and within(value, new[key]) for key, value in old.items())
        return (
            len(old) == len(new) and all(map(within, old, new))
            if isinstance(old, list)
            else old == new
        )

    assert within(stored(folder, "results"), run.results.model_dump(mode="json")) and within(
        stored(folder), run.findings.model_dump(mode="json")
    )
    assert (
        cli("verify", folder) == 0
        and cli("report", folder, "--out", "again", "--format", "html") == 1
    )
    assert level(Run(logistic(), DATA, "calibration,drift", baseline=run)).trend == "closed"


SCORING = """
import os, signal, time
def sound(X):
    open(os.path.join(os.path.dirname(__file__), f"started-{os.getpid()}"), "w").close()
    return 1 / (1 + 2.718 ** (1.5 - 1.2 * X.a + 0.8 * X.b - 0.4 * X.c))
def backwards(X): return 1 - sound(X)
def crashes(X): os.kill(os.getpid(), signal.SIGKILL)
def hangs(X): time.sleep(600)
def swells(X):
    hoard = b"x" * 900_000_000
    time.sleep(600)
def waits(X):
    folder = os.path.dirname(__file__)
    with open(os.path.join(folder, "waiting"), "w") as file: file.write(str(os.getppid()))
    while not os.path.exists(os.path.join(folder, "go")): time.sleep(0.05)
    return sound(X)
"""


def inventory(*functions, **settings):
    Path("scoring.py").write_text(SCORING)
    DATA.to_parquet("data.parquet")
    models = [
        {"name": name, "model": f"scoring.py:{name}", **settings.get(name, {})}
        for name in functions
    ]
    defaults = {"data": "data.parquet", "only": ["discrimination"], "format": ["junit"]}
    Path("inventory.yaml").write_text(yaml.safe_dump({"defaults": defaults, "models": models}))
    return "batch", "inventory.yaml", "--out", "store"


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def test_one_models_trouble_stops_no_other(capsys):
    batch = inventory(
        "sound",
        "crashes",
        "hangs",
        "swells",
        "absent",
        "backwards",
        hangs={"timeout": 1},
        swells={"memory_mb": 700},
    )
    assert cli(*batch, "--json", "--workers", 2) == 1
    lines = json.loads(capsys.readouterr().out)["models"]
    assert [line["verdict"] for line in lines] == [
        "fail",
        "error",
        "error",
        "error",
        "error",
        "pass",
    ]
    for line, words in zip(
        lines[1:], ("died", "time limit", "memory limit", "does not define"), strict=False
    ):
        assert words in line["problem"]
    page = Path("store/portfolio.html").read_text()
    assert page.index("backwards") < page.index("crashes") < page.index(">sound")


def test_a_killed_batch_resumes_and_the_next_compares_with_it():
    batch = inventory("sound", "waits")
    process = subprocess.Popen([sys.executable, "-m", "validator", *batch, "--workers", "1"])
    wait_for(Path("waiting").exists)
    children = psutil.Process(process.pid).children()
    assert cli(*batch) == 2  # the store is locked
    process.kill()
    process.wait()
    wait_for(
        lambda: (
            not any(
                child.is_running() and child.status() != psutil.STATUS_ZOMBIE for child in children
            )
        )
    )
    (done,) = Path("store/sound").iterdir()
    made = stored(done, "results")["run"]["created"]
    Path("go").touch()
    assert cli(*batch) == 0
    assert [path.name for path in Path("store").glob("[sw]*/*")] == [done.name] * 2 and stored(
        done, "results"
    )["run"]["created"] == made
    assert (
        cli(*inventory("sound"), "--label", "next") == 0
        and stored("store/sound/next")["changes"]["baseline_created"] == made
    )
    assert (
        cli(*inventory("sound"), "--label", "next") == 0
    )  # the files are newer, and hold the same
    shifted(0).to_parquet("data.parquet")
    assert cli(*batch, "--label", "next") == 2


def test_a_dask_cluster_that_loses_a_worker():
    pytest.importorskip("distributed")
    batch, dask = inventory("sound", "waits"), [sys.executable, "-m", "dask"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    local = [
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
        "--scheduler-file",
        "cluster.json",
    ]
    processes = [subprocess.Popen([*dask, "scheduler", "--port", "0", *local], **quiet)]
    try:
        address = json.loads(
            wait_for(lambda: Path("cluster.json").exists() and Path("cluster.json").read_text())
        )["address"]
        processes += [
            subprocess.Popen([*dask, "worker", "--nthreads", "1", "--no-nanny", *local], **quiet)
            for _ in range(2)
        ]
        processes.append(
            subprocess.Popen([sys.executable, "-m", "validator", *batch, "--scheduler", address])
        )
        busy = int(wait_for(lambda: Path("waiting").exists() and Path("waiting").read_text()))
        next(worker for worker in processes[1:3] if worker.pid == busy).kill()
        time.sleep(0.5)
        Path("go").touch()
        assert processes[-1].wait(120) == 0 and int(Path("waiting").read_text()) != busy
        assert len(list(Path("store").glob("*/*/manifest.json"))) == 2
    finally:
        for process in processes:
            process.kill()
            process.wait()
