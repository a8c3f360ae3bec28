"""Closed streams, and code that prints or exits, change neither the output nor the exit code."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import cli

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses POSIX descriptors")
COMMAND = (sys.executable, "-m", "validator")
RUN = (
    "noisy.py:score",
    "data.parquet",
    "--only",
    "discrimination",
    "--format",
    "junit",
    "--out",
    "run",
)
NOISY = """
import atexit, ctypes, os, subprocess, sys
print("at import")
atexit.register(print, "at exit")
def score(X):
    print("python")
    print("original", file=sys.__stdout__)
    os.write(1, b"descriptor")
    ctypes.CDLL(None).puts(b"native")
    subprocess.run(["echo", "child"], check=True)
    return 1 / (1 + 2.718 ** (1.5 - 1.2 * X.a + 0.8 * X.b))
"""


@pytest.fixture(autouse=True)
def _noisy(files):
    Path("noisy.py").write_text(NOISY)


def test_only_json_reaches_stdout():
    done = subprocess.run([*COMMAND, *RUN, "--json"], capture_output=True, text=True)
    assert json.loads(done.stdout)["exit_code"] == done.returncode == 0
    for words in ("at import", "at exit", "python", "original", "descriptor", "native", "child"):
        assert words in done.stderr


@pytest.mark.parametrize(
    ("args", "code"),
    [(RUN, 0), (("--help",), 0), (("checks",), 0), (("verify", "."), 1), (("--nonsense",), 2)],
)
@pytest.mark.parametrize("how", ["unread pipe", "closed"])
@pytest.mark.slow
def test_closed_streams_leave_the_exit_code_alone(args, code, how):
    reading, writing = os.pipe()
    os.close(reading)
    shell = ("sh", "-c", 'exec "$@" <&- >&- 2>&-', "sh") if how == "closed" else ()
    done = subprocess.run([*shell, *COMMAND, *args], stdout=writing, stderr=writing)
    os.close(writing)
    assert done.returncode == code
    assert Path("run/manifest.json").exists() == (args == RUN)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a full device")
def test_output_lost_to_a_full_disk_is_no_success():
    with open("/dev/full", "w") as full:
        command = [*COMMAND, "schema", "config"]
        done = subprocess.run(command, stdout=full, stderr=subprocess.DEVNULL)
    assert done.returncode == 3


@pytest.mark.parametrize("command", ["run", "reasons", "init"])
def test_a_function_that_exits_is_bad_input(command, capsys):
    Path("quits.py").write_text("import sys\nprint('loaded')\ndef score(X): sys.exit(0)")
    assert cli(command, "quits.py:score", "data.parquet", "--out", "out") == 2
    printed = capsys.readouterr()
    assert "sys.exit(0)" in printed.err
    assert not printed.out
