"""One model's run in a process of its own, so that a crash, a hang or its size stops no other."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import psutil

_THREAD_SETTINGS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "LOKY_MAX_CPU_COUNT",
)
_ERROR = "Error: "  # starts the line in which the child says why it gave up
_MEGABYTE = 2**20


@dataclass(frozen=True)
class Assignment:
    """One model's validation, with its limits."""

    name: str
    options: dict[str, Any]
    timeout: float
    memory_mb: float | None


@dataclass(frozen=True)
class Outcome:
    name: str
    problem: str | None = None  # why the model has no run


class NoRun(Exception):
    """A validation ended without leaving a run; the message says why."""


def cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def supervise(assignment: Assignment, sharers: int, stop: threading.Event | None = None) -> Outcome:
    """Runs one validation as one of `sharers` on this machine."""
    manifest = Path(assignment.options["out"], "manifest.json")
    try:
        if not manifest.exists():  # a cluster repeats the tasks of a worker that it lost
            _run(assignment, sharers, stop or threading.Event(), manifest)
    except NoRun as error:
        if not manifest.exists():  # a limit may pass just after the run is written
            return Outcome(assignment.name, str(error))
    return Outcome(assignment.name)


def _run(assignment: Assignment, sharers: int, stop: threading.Event, manifest: Path) -> None:
    share_mb = 0.9 * psutil.virtual_memory().total / sharers / _MEGABYTE
    order = json.dumps(assignment.options | {"name": assignment.name})
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as log:
        child = _start(log, threads=max(1, cores() // sharers))
        try:
            with contextlib.suppress(OSError), child.stdin:
                child.stdin.write(order.encode())
            _watch(child, assignment.timeout, assignment.memory_mb or share_mb, stop)
        finally:
            _kill(_family(child))
            child.wait()
        if not manifest.exists():
            raise NoRun(_last_error(log) or f"Its process died with code {child.returncode}.")


def _start(log: IO[str], threads: int) -> psutil.Popen:
    return psutil.Popen(
        [sys.executable, "-P", "-m", __name__, str(os.getpid())],
        stdin=subprocess.PIPE,
        stdout=log,
        stderr=log,
        env=os.environ | dict.fromkeys(_THREAD_SETTINGS, str(threads)),
    )


def _last_error(log: IO[str]) -> str | None:
    log.seek(0)
    errors = [line for line in log.read().splitlines() if line.startswith(_ERROR)]
    return errors[-1].removeprefix(_ERROR) if errors else None


def _family(child: psutil.Popen) -> list[psutil.Process]:
    try:
        return [*child.children(recursive=True), child]
    except psutil.Error:
        return []


def _kill(processes: list[psutil.Process]) -> None:
    for process in processes:
        with contextlib.suppress(psutil.Error):
            process.kill()


def _watch(child: psutil.Popen, timeout: float, memory_mb: float, stop: threading.Event) -> None:
    """Returns when the child ends or `stop` is set, and raises NoRun when a limit passes."""
    start = time.monotonic()
    while child.poll() is None and not stop.wait(0.1):
        if time.monotonic() - start > timeout:
            raise NoRun(f"It was stopped after its time limit of {timeout:g} seconds.")
        with contextlib.suppress(psutil.Error):
            used = sum(process.memory_info().rss for process in _family(child))
            if used > memory_mb * _MEGABYTE:
                raise NoRun(f"It was stopped past its memory limit of {memory_mb:,.0f} MB.")


def _end_with(supervisor_id: int) -> None:
    """It polls: on Windows, a thread that waits on stdin deadlocks the import of NumPy."""
    with contextlib.suppress(psutil.NoSuchProcess):
        supervisor = psutil.Process(supervisor_id)
        while supervisor.is_running() and supervisor.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.2)
    _kill(psutil.Process().children(recursive=True))
    os._exit(130)


def _work() -> None:
    options = json.load(sys.stdin)
    supervisor_id = int(sys.argv[1])
    threading.Thread(target=_end_with, args=(supervisor_id,), daemon=True).start()
    from validator import api
    from validator.errors import InputError, brief
    from validator.plan.request import Request

    try:
        name = options.pop("name")
        api.run(Request(**options), lambda step: None, name=name)
    except Exception as error:
        reason = " ".join(str(error).split()) if isinstance(error, InputError) else brief(error)
        print(f"\n{_ERROR}{reason}")
        sys.exit(2)


if __name__ == "__main__":
    _work()
