import os

# Test processes share the cores, and OpenMP's threads would spin waiting for each other.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pickle

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def pytest_addoption(parser):
    parser.addoption("--real-hosts", action="store_true", help="give every model its own process")


@pytest.fixture(autouse=True)
def _hosts(request, monkeypatch):
    """A process takes over a second to start, so most tests talk to a host in their own."""
    if request.config.getoption("--real-hosts") or request.node.get_closest_marker("real_hosts"):
        return
    from helpers import InnerHost

    monkeypatch.setattr("validator.model.process.Process", InnerHost)
    monkeypatch.setattr("validator.host.serving.confine", lambda raw, path: [])


@pytest.fixture
def files(tmp_path):
    """model.pkl and data.parquet of a sound logistic model, in the working directory."""
    from helpers import borrowers, logistic

    (tmp_path / "model.pkl").write_bytes(pickle.dumps(logistic()))
    borrowers().to_parquet(tmp_path / "data.parquet")
    return "model.pkl", "data.parquet"
