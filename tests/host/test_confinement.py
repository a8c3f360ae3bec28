"""Each layer is tried alone, in a process of its own. No payload does more than make a folder."""

import os
import pickle
import platform
import re
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from helpers import Run, borrowers, context, fit
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier, StackingRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import get_scorer

from validator.errors import InputError
from validator.host.confinement import seccomp

HAS_SECCOMP = sys.platform == "linux" and platform.machine() in ("x86_64", "aarch64")
LAYERS = [
    "audit",
    pytest.param("seccomp", marks=pytest.mark.skipif(not HAS_SECCOMP, reason="Linux")),
]
MARKER = Path("marker")
DEEDS = """
import ctypes, os, socket, subprocess, sys, threading
from validator.host.confinement import audit, seccomp

def native_mkdir():
    if libc.mkdir(b"marker", 0o777):
        raise PermissionError

libc = ctypes.CDLL(None)
deeds = {
    "write": lambda: open("marker", "w"),
    "append": lambda: open("kept", "a"),
    "empty": lambda: os.open("kept", os.O_RDONLY | os.O_TRUNC),
    "folder": lambda: os.mkdir("marker"),
    "remove": lambda: os.remove("kept"),
    "rename": lambda: os.rename("kept", "marker"),
    "link": lambda: os.symlink("kept", "marker"),
    "mode": lambda: os.chmod("kept", 0o600),
    "program": lambda: subprocess.run(["mkdir", "marker"]),
    "fork": lambda: os.fork() or os._exit(0),
    "signal": lambda: os.kill(os.getppid(), 0),
    "connect": lambda: socket.socket().connect(("127.0.0.1", int(sys.argv[2]))),
    "native": native_mkdir,
    "read": lambda: open("kept").read(),
    "thread": lambda: threading.Thread(target=int).start(),
}

def attempt():
    confined.wait()
    for name, deed in deeds.items():
        try:
            deed()
            print(name)
        except PermissionError:
            pass

confined = threading.Event()
earlier = threading.Thread(target=attempt)  # as those of a BLAS are
earlier.start()
globals()[sys.argv[1]].install()
confined.set()
earlier.join()
"""


@pytest.mark.skipif(os.name != "posix", reason="it forks")
@pytest.mark.parametrize("layer", LAYERS)
def test_a_confined_process_can_only_read_and_compute(layer):
    Path("kept").write_text("whole")
    with socket.create_server(("127.0.0.1", 0)) as own_server:
        command = [sys.executable, "-c", DEEDS, layer, str(own_server.getsockname()[1])]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["read", "thread"]
    assert os.listdir() == ["kept"]
    assert Path("kept").read_text() == "whole"


class Called:
    def __init__(self, *recipe):
        self.recipe = recipe

    def __reduce__(self):
        return self.recipe


def runs_while_loading():
    table = pytest.importorskip("sklearn.frozen").FrozenEstimator(pd.DataFrame({"a": [1]}))
    stack = StackingRegressor([])
    vars(stack).update(estimators_=[table], stack_method_=["eval"])
    stack.final_estimator_ = LinearRegression()
    code = "a.__init__.__globals__['sys'].modules['os'].mkdir('marker')"
    return Called(get_scorer("r2"), (stack, code, [0]))


def runs_while_scoring():
    if sm.__version__ < "0.15":
        pytest.skip("earlier versions do not look for model_spec")
    data = borrowers(200)
    result = sm.Logit(data.default, data[["a"]]).fit(disp=0)
    result.model.formula = None
    result.model.model_spec = "0 + I(__import__('os').mkdir('marker') or a)"
    return result


UNGUARDED = """
import contextlib, pickle, sys
import pandas, sklearn.ensemble, sklearn.frozen, statsmodels.api
from validator.host.confinement import audit, seccomp

def use():
    with contextlib.suppress(Exception):
        pickle.load(open("model.pkl", "rb")).predict(pandas.DataFrame({"a": [1.0]}))

import os
use()
os.rmdir("marker")  # so the payload works
globals()[sys.argv[1]].install()
use()
"""


@pytest.mark.parametrize("layer", LAYERS)
@pytest.mark.parametrize("payload", [runs_while_loading, runs_while_scoring])
def test_each_layer_alone_stops_both_known_pickles(layer, payload):
    Path("model.pkl").write_bytes(pickle.dumps(payload()))
    with pytest.raises(InputError, match="--trust-model"):  # the list of parts, with no confinement
        context("model.pkl", borrowers(200))
    subprocess.run([sys.executable, "-B", "-c", UNGUARDED, layer], check=True)
    assert not MARKER.exists()


@pytest.mark.parametrize(
    ("machine", "header"), [("x86_64", "*/asm/unistd_64.h"), ("aarch64", "asm-generic/unistd.h")]
)
def test_the_calls_have_the_numbers_in_the_kernels_headers(machine, header):
    found = next(Path("/usr/include").glob(header), None)
    if found is None:
        pytest.skip("needs the kernel's headers")
    defined = dict(re.findall(r"#define __NR(?:3264)?_(\w+)\s+(\d+)", found.read_text()))
    defined.setdefault("newfstatat", defined.get("fstatat"))
    ours = seccomp.numbers(machine)
    assert ours == {name: int(defined[name]) for name in ours}


@pytest.mark.real_hosts
@pytest.mark.slow
def test_a_file_is_confined_unless_trusted_and_its_parallel_parts_still_work():
    data = borrowers(600)
    forest = RandomForestClassifier(5, max_depth=3, n_jobs=2, random_state=0)
    bagged = BaggingClassifier(forest, 2, n_jobs=2, random_state=0)
    model = fit(CalibratedClassifierCV(bagged, cv=2, n_jobs=2), data)
    Path("model.pkl").write_bytes(pickle.dumps(model))
    ctx = context("model.pkl", data)
    assert ctx.inputs.confinement == ("a seccomp filter",) * HAS_SECCOMP + ("Python's audit hooks",)
    refit = ctx.scoring.refit(ctx.data.X, ctx.data.y, np.ones(len(data)))
    expected = model.predict_proba(data.drop(columns="default"))[:, 1]
    np.testing.assert_allclose(refit.output(ctx.data.X), expected)

    Path("model.pkl").write_bytes(pickle.dumps(fit(LogisticRegression(), data)))
    assert Run("model.pkl", data, "calibration", trust_model=True).results.run.confinement == []
