"""One model's run in a process of its own, so that a crash, a hang or its memory use stops nothing else."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import Any

import psutil

Work = dict[
    str, tuple[dict[str, Any], float, float | None]
]  # by model: the arguments of `supervise`

_THREAD_SETTINGS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "LOKY_MAX_CPU_COUNT",
)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def supervise(
    options: dict[str, Any],
    timeout: float,
    memory_mb: float | None,
    sharers: int,
    stop: threading.Event | None = None,
) -> str:
    """Runs one validation as one of `sharers` on this machine. Returns why it left no run, or ''."""
    finished = Path(options["out"], "manifest.json")
    if finished.exists():  # a cluster repeats the tasks of a worker that it lost
        return ""
    memory_mb = memory_mb or 0.9 * psutil.virtual_memory().total / sharers / 2**20
    threads = dict.fromkeys(_THREAD_SETTINGS, str(max(1, cores() // sharers)))
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as log:
        child = psutil.Popen(
            [sys.executable, "-P", "-m", __name__, str(os.getpid())],
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            env=os.environ | threads,
        )
        try:
            with contextlib.suppress(OSError), child.stdin:
                child.stdin.write(json.dumps(options).encode())
            problem = _watch(child, timeout, memory_mb, stop or threading.Event())
        finally:
            _kill(_family(child))
            child.wait()
        log.seek(0)
        last_words = [line for line in log.read().splitlines() if line.startswith("Error: ")][-1:]
    if finished.exists():
        return ""
    return problem or (
        last_words[0].removeprefix("Error: ")
        if last_words
        else f"Its process died with code {child.returncode}."
    )


def _family(child: psutil.Popen) -> list[psutil.Process]:
    try:
        return [*child.children(recursive=True), child]
    except psutil.Error:
        return []


def _kill(processes: list[psutil.Process]) -> None:
    for process in processes:
        with contextlib.suppress(psutil.Error):
            process.kill()


def _watch(child: psutil.Popen, timeout: float, memory_mb: float, stop: threading.Event) -> str:
    start = time.monotonic()
    while child.poll() is None and not stop.wait(0.1):
        if time.monotonic() - start > timeout:
            return f"It was stopped after its time limit of {timeout:g} seconds."
        with contextlib.suppress(psutil.Error):
            if sum(process.memory_info().rss for process in _family(child)) > memory_mb * 2**20:
                return f"It was stopped past its memory limit of {memory_mb:,.0f} MB."
    return ""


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
    threading.Thread(target=_end_with, args=(int(sys.argv[1]),), daemon=True).start()
    from validator import api
    from validator.errors import InputError, brief
    from validator.plan.request import Request

    try:
        name = options.pop("name")
        api.run(Request(**options), lambda step: None, name=name)
    except Exception as error:
        print(
            "\nError:",
            " ".join(str(error).split()) if isinstance(error, InputError) else brief(error),
        )
        sys.exit(2)


if __name__ == "__main__":
    _work()
