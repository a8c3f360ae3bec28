"""Slow work that runs beside the checks."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future
from threading import Thread
from typing import Any, TypeVar

T = TypeVar("T")
AT_ONCE = 2


class SideJobs:
    """An executor would do, but its threads hold up the exit after Ctrl-C."""

    def __init__(self) -> None:
        self.accepting = False
        self.jobs: list[tuple[Thread, Future[Any]]] = []

    def start(self, work: Callable[[], T]) -> Callable[[], T]:
        """Returns a function that waits for the result."""
        future: Future[T] = Future()
        ahead = self.jobs[-AT_ONCE][0] if len(self.jobs) >= AT_ONCE else None

        def run() -> None:
            if ahead:
                ahead.join()
            try:
                if future.set_running_or_notify_cancel():
                    future.set_result(work())
            except BaseException as error:
                future.set_exception(error)

        self.jobs.append((thread := Thread(target=run, daemon=True), future))
        thread.start()
        return future.result

    def cancel(self) -> None:
        """Drops what has not begun."""
        for _, future in self.jobs:
            future.cancel()

    def finish(self) -> None:
        self.cancel()
        for thread, _ in self.jobs:
            thread.join()
