"""Models that misbehave, each in a real process."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from helpers import borrowers, cli, stored

import validator
from validator.model.child import find_interpreter

pytestmark = pytest.mark.real_hosts
QUICK = ("--only", "discrimination,pdp_ale", "--format", "junit", "--out", "out", "--quiet")
SCORING = """
import os, signal, subprocess, sys, time
import numpy as np

sleep = [sys.executable, "-c", "import time; time.sleep(600)"]
child = subprocess.Popen(sleep, start_new_session=APART)
with open("pids.tmp", "w") as file:
    file.write(f"{os.getpid()} {child.pid}")
os.rename("pids.tmp", "pids")

def score(frame):
    if len(frame) > ROWS:
        MISDEED
    return 1 / (1 + np.exp(1.5 - 1.2 * frame.a + 0.8 * frame.b))
"""


def write(misdeed, from_rows=0, apart=False):
    Path("s.py").write_text(
        SCORING.replace("APART", str(apart))
        .replace("MISDEED", misdeed)
        .replace("ROWS", str(from_rows))
    )
    borrowers(1000).to_parquet("data.parquet")


def assert_none_is_left():
    def is_running(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    pids = list(map(int, Path("pids").read_text().split()))
    deadline = time.monotonic() + 10
    while any(map(is_running, pids)) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not any(map(is_running, pids))


@pytest.mark.parametrize(
    ("misdeed", "from_rows", "message"),
    [
        ("time.sleep(600)", 0, "no answer for 3 seconds while it was given 1,000 rows"),
        ("os._exit(0)", 0, "exited with code 0 while it was given"),
        ("sys.exit(1)", 0, "called sys.exit(1)"),
        ("os.kill(os.getpid(), signal.SIGSEGV)", 0, "crashed (Segmentation fault)"),
        # Within a check, whose fallbacks must not take this for an answer.
        ("print('out of licences'); os._exit(7)", 1000, "last line was: out of licences"),
    ],
)
def test_a_model_that_fails_gets_a_message_and_leaves_nothing(misdeed, from_rows, message, capsys):
    write(misdeed, from_rows)
    Path("c.yaml").write_text("model: {timeout: 3}" if "sleep" in misdeed else "{}")
    assert cli("s.py:score", "data.parquet", "--config", "c.yaml", *QUICK) == 2
    assert message in capsys.readouterr().err
    assert not Path("out").exists()
    assert_none_is_left()


def test_a_model_that_prints_and_reads_disturbs_nothing(capsys):
    write("os.write(1, b'\\x1b[2J noise\\n' * 2000); sys.stdin.read()", apart=True)
    assert cli("s.py:score", "data.parquet", *QUICK) == 0
    printed = capsys.readouterr()
    assert printed.out == ""
    assert "[2J noise" in printed.err
    assert "\x1b" not in printed.err
    assert stored("out")["verdict"] == "pass"
    assert_none_is_left()


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize("stop", [signal.SIGTERM, getattr(signal, "SIGKILL", None)])
@pytest.mark.slow
def test_a_busy_model_ends_with_the_command(stop):
    write("open('busy', 'w').close(); sum(range(10**14))")  # which never lets another thread run
    command = subprocess.Popen([sys.executable, "-m", "validator", "s.py:score", "data.parquet"])
    while not Path("busy").exists() and command.poll() is None:
        time.sleep(0.05)
    command.send_signal(stop)
    assert command.wait(30) in (130, -stop)
    assert_none_is_left()


@pytest.mark.skipif(os.name != "posix", reason="needs a shell")
@pytest.mark.parametrize(
    ("script", "message"),
    [
        (None, "There is no Python interpreter at ./python"),
        ("echo hello", "cannot run a model: it exited with code 0"),
        (f'exec "{sys.executable}" -S "$@"', "It needs numpy and pandas"),
    ],
)
def test_an_unfit_interpreter_is_named(files, script, message, capsys):
    if script:
        Path("python").write_text(f"#!/bin/sh\n{script}\n")
        Path("python").chmod(0o755)
    assert cli(*files, "--python", "./python", *QUICK) == 2
    assert message in capsys.readouterr().err


@pytest.mark.skipif(os.name != "posix", reason="needs a shell")
def test_stored_results_name_nothing_that_is_run(files, capsys):
    Path("python").write_text(f'#!/bin/sh\necho chatter\ntouch ran\nexec "{sys.executable}" "$@"\n')
    Path("python").chmod(0o755)
    Path("c.yaml").write_text("model: {python: ./python}")
    assert cli(*files, "--config", "c.yaml", *QUICK) == 0
    Path("ran").unlink()
    assert cli("verify", "out", *files) == 0
    assert not Path("ran").exists()


def test_an_object_cannot_move_to_another_interpreter():
    with pytest.raises(validator.InputError, match="Give its file"):
        validator.validate(len, borrowers(100), python=sys.executable, quiet=True)


def test_an_environments_folder_goes_before_a_program_of_its_name():
    Path("env/bin").mkdir(parents=True)
    Path("env/bin/python").touch(0o755)
    assert find_interpreter("env") == str(Path("env/bin/python").absolute())
