import json
import re
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import psutil
import pytest
import yaml
from helpers import borrowers, cli, linear, stored, true_pd

DATA = borrowers()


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
    import psutil
    folder = os.path.dirname(__file__)
    worker = psutil.Process().parents()[1]
    with open(os.path.join(folder, "waiting"), "w") as file: file.write(str(worker.pid))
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


def shifted(by, seed=1):
    return borrowers(truth=lambda X: linear(X) + by, seed=seed)


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


@pytest.mark.slow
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
        lines[1:], ("was killed", "time limit", "memory limit", "does not define"), strict=False
    ):
        assert words in line["problem"]
    page = Path("store/portfolio.html").read_text()
    assert page.index("backwards") < page.index("crashes") < page.index(">sound")


@pytest.mark.slow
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


@pytest.mark.slow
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


@pytest.mark.slow
def test_the_portfolio_is_for_a_head_of_risk():
    data = borrowers(1500).assign(ead=1000, month="2025-06-30")
    data.assign(pd=true_pd(data) / 2).to_parquet("data.parquet")
    waiver = {
        "finding": "pd-level",
        "reason": "=Overlay",
        "approver": "Board",
        "expires": "2999-01-01",
        "severity": "fail",
    }
    config = {
        "model": {"tier": "1", "owner": "Retail", "next_review": "2001-01-01"},
        "data": {"exposure": "ead", "date": "month"},
        "waivers": [waiver],
    }
    Path("config.yaml").write_text(json.dumps(config))
    Path("reviews").mkdir()
    Path("reviews/cards.yaml").write_text("findings: [{id: x, title: Old news, due: 2002-02-02}]")
    model = {"name": "cards", "data": "data.parquet", "score": "pd", "config": "config.yaml"}
    model |= {"only": ["calibration"], "format": ["html"]}
    Path("inventory.yaml").write_text(
        json.dumps({"models": [model, {"name": "lost", "data": "data.parquet"}]})
    )
    cli("batch", "inventory.yaml", "--out", "store", "--review", "reviews")

    page = Path("store/portfolio.html").read_text().partition("<main")[2]
    for fact in (
        "Retail",
        "1,500,000",
        "2025-06-30",
        "Overdue: 1 review and 1 finding",
        "=Overlay",
    ):
        assert fact in page
    assert not re.search("[0-9a-f]{64}|--[a-z]", page.partition("<script")[0])
    links = re.findall('href="([^#"]+)"', page)
    assert len(links) == 2
    assert all(Path("store", link).exists() for link in links)
    assert Path("store/portfolio.pdf").exists()
    sheet = pd.read_excel("store/portfolio.xlsx").set_index("Model")
    assert (sheet.Exposure["cards"], sheet.Outcome["lost"]) == (1_500_000, "Not validated")

    data.to_parquet("data.parquet")  # the scores are gone, and the debts remain
    cli("batch", "inventory.yaml", "--out", "store", "--label", "later")
    page = Path("store/portfolio.html").read_text()
    assert "2 not validated. Overdue: 1 review and 1 finding" in page


def test_models_that_share_a_worker_share_nothing_else(capsys):
    batch = inventory("sound", "absent", "backwards")
    Path("marks.py").write_text(
        "import os, validator\n"
        "assert not hasattr(validator, 'marked') and 'MARKED' not in os.environ\n"
        "validator.marked = os.environ['MARKED'] = 'yes'\n"
        "print('0')\n"
        "assert open(0, closefd=False).read() == ''\n"
    )
    listed = yaml.safe_load(Path("inventory.yaml").read_text())
    listed["defaults"]["code"] = ["marks.py"]
    Path("inventory.yaml").write_text(yaml.safe_dump(listed))
    assert cli(*batch, "--json", "--workers", 1) == 1
    lines = json.loads(capsys.readouterr().out)["models"]
    assert [line["verdict"] for line in lines] == ["fail", "error", "pass"]
    assert "does not define" in lines[1]["problem"]
