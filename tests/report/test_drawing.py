"""The process that draws charts works wherever a validation runs, and never outlives it."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from validator.report import drawing
from validator.report.drawing import Painter
from validator.results import Chart, Panel, Series

CHART = Chart(kind="curves", title="", panels=[Panel(series=[Series(x=[0, 1], y=[0, 1])])])
posix = pytest.mark.skipif(os.name != "posix", reason="uses POSIX signals or fork")
PAINT = """
import sys, time, psutil
from validator.report import drawing
from validator.results import Chart, Panel, Series

def paint(then=lambda: None):
    chart = Chart(kind="curves", title="", panels=[Panel(series=[Series(x=[0, 1], y=[0, 1])])])
    with drawing.Painter("#123abc", background=True) as painter:
        painter.order(chart, [])
        for picture in painter._ordered.values():
            picture.result(timeout=120)
        assert "#123abc" in painter.pictures(chart, [])[0]
        assert "matplotlib" not in sys.modules, "it was drawn in this process"
        then()
    print("children:", len(psutil.Process().children(recursive=True)), flush=True)
"""
IN_A_DAEMON = """
import multiprocessing
worker = multiprocessing.get_context("fork").Process(target=paint, daemon=True)
worker.start()
worker.join()
"""
UNTIL_STOPPED = """
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)

def wait():
    print(*(child.pid for child in psutil.Process().children(recursive=True)), flush=True)
    time.sleep(120)

try:
    paint(wait)
except KeyboardInterrupt:
    sys.exit(130)
"""


@pytest.fixture(autouse=True)
def _two_cores(monkeypatch):
    monkeypatch.setenv("NUMBA_NUM_THREADS", "2")


def assert_quiet_and_alone(*args, **options):
    done = subprocess.run([sys.executable, *args], capture_output=True, text=True, **options)
    assert (done.returncode, done.stdout, done.stderr) == (0, "children: 0\n", "")


def has_ended(process_id):
    try:
        return psutil.Process(process_id).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_script_needs_no_main_guard():
    Path("script.py").write_text(f"{PAINT}\npaint()")
    assert_quiet_and_alone("script.py")


def test_code_that_is_in_no_file_as_in_a_notebook():
    assert_quiet_and_alone("-", input=f"{PAINT}\npaint()")


@posix
def test_in_a_daemonic_worker():
    assert_quiet_and_alone("-c", PAINT + IN_A_DAEMON)


def test_a_module_in_the_working_directory_is_not_imported():
    Path("queue.py").write_text("raise SystemExit('the wrong queue')")
    assert_quiet_and_alone("-P", "-c", f"{PAINT}\npaint()")


@posix
@pytest.mark.parametrize("how", ["Ctrl-C", "killed"])
def test_the_helper_ends_quietly_with_its_parent(how):
    with subprocess.Popen(
        [sys.executable, "-c", PAINT + UNTIL_STOPPED],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
    ) as parent:
        helper = int(parent.stdout.readline())
        if how == "Ctrl-C":
            os.killpg(parent.pid, signal.SIGINT)  # as a terminal does
        else:
            parent.kill()
        assert parent.communicate(timeout=60) == (b"", b"")
    assert parent.returncode == (130 if how == "Ctrl-C" else -signal.SIGKILL)
    deadline = time.monotonic() + 60
    while not has_ended(helper):
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize("begun", [False, True])
def test_a_chart_is_drawn_here_if_the_helper_dies(begun):
    with Painter("#123abc", background=True) as painter:
        if begun:
            painter.order(CHART, [])
            while not all(job.running() or job.done() for job in painter._ordered.values()):
                time.sleep(0.01)
        painter._helper.kill()
        painter.order(CHART, [])
        assert "#123abc" in painter.pictures(CHART, [])[0]


def test_a_chart_is_drawn_here_if_no_helper_can_start(monkeypatch):
    monkeypatch.setattr(drawing.sys, "executable", "no-such-python")
    with Painter("#123abc", background=True) as painter:
        painter.order(CHART, [])
        assert "#123abc" in painter.pictures(CHART, [])[0]
