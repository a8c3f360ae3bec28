"""A batch ends, with its page, when its cluster is gone."""

import itertools
import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from helpers import cli

pytest.importorskip("distributed")
LOCAL = (
    "--host",
    "127.0.0.1",
    "--no-dashboard",
    "--dashboard-address",
    "127.0.0.1:0",
    "--scheduler-file",
    "at.json",
)


def wait_for(name):
    deadline = time.monotonic() + 120
    while not (Path(name).exists() and Path(name).read_text()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return Path(name).read_text()


@pytest.fixture
def start():
    processes = []

    def start(*args):
        command = [sys.executable, "-m", "dask", *args, *LOCAL]
        processes.append(
            subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        )
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.wait()


@pytest.mark.parametrize(
    ("lost", "how"),
    [(None, None), *itertools.product(("worker", "scheduler"), ("SIGKILL", "SIGSTOP"))],
)
@pytest.mark.slow
def test_a_lost_cluster(start, monkeypatch, capsys, lost, how):
    from validator.tasks import cluster

    monkeypatch.setattr(cluster, "SILENCE_SECONDS", 1)
    monkeypatch.setattr(cluster, "ANSWER_SECONDS", 1)
    Path("hangs.py").write_text("import time\ntime.sleep(600)")
    Path("inventory.yaml").write_text(
        "models: [{name: m, model: 'hangs.py:f', data: none.csv, timeout: 2}]"
    )
    processes = {"scheduler": start("scheduler", "--port", "0")}
    address = json.loads(wait_for("at.json"))["address"]
    if lost:
        processes["worker"] = start("worker", "--nthreads", "1", "--no-nanny")
        with pytest.importorskip("distributed").Client(address, set_as_default=False) as client:
            client.wait_for_workers(1, timeout=120)
        collect = cluster._collect

        def lose_then_collect(*args):
            processes[lost].send_signal(getattr(signal, how))
            return collect(*args)

        monkeypatch.setattr(cluster, "_collect", lose_then_collect)
    assert cli("batch", "inventory.yaml", "--out", "store", "--scheduler", address, "--json") == 3
    assert "The cluster" in json.loads(capsys.readouterr().out)["models"][0]["problem"]
    assert "The cluster" in Path("store/portfolio.html").read_text()
