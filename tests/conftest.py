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


@pytest.fixture
def files(tmp_path):
    """model.pkl and data.parquet of a sound logistic model, in the working directory."""
    from helpers import borrowers, logistic

    (tmp_path / "model.pkl").write_bytes(pickle.dumps(logistic()))
    borrowers().to_parquet(tmp_path / "data.parquet")
    return "model.pkl", "data.parquet"
