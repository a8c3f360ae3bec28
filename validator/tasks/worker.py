"""One model's run in a process of its own, so that a crash, a hang or its size stops no other."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import psutil

from validator.model.child import descendants, kill
from validator.tasks import worker_process

_THREAD_SETTINGS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "LOKY_MAX_CPU_COUNT",
)
ENOUGH_MB = 4096  # for one validation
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


def cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def usual_workers() -> int:
    """One a core, as most of a validation runs on one, while each still gets enough memory."""
    fitting = int(_usable_mb() // ENOUGH_MB)
    return max(1, cores() // 2, min(cores(), fitting))


def _usable_mb() -> float:
    return 0.9 * psutil.virtual_memory().total / _MEGABYTE


def supervise(assignment: Assignment, sharers: int) -> Outcome:
    """Runs one validation as one of `sharers` on this machine."""
    with closing(Worker(sharers, threading.Event(), for_many=False)) as worker:
        return worker.run(assignment)


class Worker:
    """Runs one model at a time, as one of `sharers` on this machine, until `stop` is set."""

    def __init__(self, sharers: int, stop: threading.Event, for_many: bool) -> None:
        self._sharers = sharers
        self._stop = stop
        self._forks = for_many and sys.platform == "linux"  # macOS's libraries can crash in a fork
        self._process: psutil.Popen | None = None
        self._log = tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace")  # noqa: SIM115
        self._reader = ThreadPoolExecutor(1)

    def close(self) -> None:
        self._end_process()
        self._reader.shutdown()
        self._log.close()

    def run(self, assignment: Assignment) -> Outcome:
        manifest = Path(assignment.options["out"], "manifest.json")
        if manifest.exists():  # a cluster repeats the tasks of a worker that it lost
            return Outcome(assignment.name)
        problem = self._validate(assignment)
        # A limit may pass just after the run is written.
        return Outcome(assignment.name, None if manifest.exists() else problem)

    def _validate(self, assignment: Assignment) -> str:
        """Returns why there is no run, should there be none."""
        self._log.seek(0)
        self._log.truncate()
        process = self._process = self._process or self._start()
        order = json.dumps(assignment.options | {"name": assignment.name})
        with suppress(OSError):
            print(order, file=process.stdin, flush=True)
        answer = self._reader.submit(process.stdout.readline)
        if limit := self._passed_limit(process, answer, assignment):
            self._end_process()
            return limit
        code = answer.result().strip()
        if not code:  # the process itself has ended
            code = process.wait()
            self._end_process()
        return _last_error(self._log) or f"Its process died with code {code}."

    def _start(self) -> psutil.Popen:
        command = [sys.executable, "-P", "-m", worker_process.__name__, str(os.getpid())]
        if self._forks:
            command.append(worker_process.FORK)
        threads = max(1, cores() // self._sharers)
        return psutil.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            text=True,
            env=os.environ | dict.fromkeys(_THREAD_SETTINGS, str(threads)),
        )

    def _passed_limit(
        self, process: psutil.Popen, answer: Future[str], assignment: Assignment
    ) -> str | None:
        """Waits for the answer, or until the validation must be stopped."""
        memory_mb = assignment.memory_mb or _usable_mb() / self._sharers
        deadline = time.monotonic() + assignment.timeout
        while wait([answer], 0.1).not_done:
            if self._stop.is_set():
                return "The batch was stopped."
            if time.monotonic() > deadline:
                return f"It was stopped after its time limit of {assignment.timeout:g} seconds."
            at_work = descendants(process) + ([] if self._forks else [process])
            with suppress(psutil.Error):
                if sum(one.memory_info().rss for one in at_work) > memory_mb * _MEGABYTE:
                    return f"It was stopped past its memory limit of {memory_mb:,.0f} MB."
        return None

    def _end_process(self) -> None:
        process, self._process = self._process, None
        if process:
            kill([*descendants(process), process])
            process.wait()
            for pipe in (process.stdin, process.stdout):
                with suppress(OSError):
                    pipe.close()


def _last_error(log: IO[str]) -> str | None:
    log.seek(0)
    errors = [line for line in log.read().splitlines() if line.startswith(worker_process.ERROR)]
    return errors[-1].removeprefix(worker_process.ERROR) if errors else None
