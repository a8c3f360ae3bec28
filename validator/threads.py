"""Slow work that runs beside the checks."""

from __future__ import annotations

from concurrent.futures import Future
from contextlib import contextmanager
from threading import Thread, local
from typing import Any, Callable, Iterator, TypeVar

T = TypeVar("T")
AT_ONCE = 2
_this_thread = local()


def cores_of_side_job() -> int | None:
    """None outside a side job."""
    return getattr(_this_thread, "cores", None)


class SideJobs:
    """An executor would do, but its threads hold up the exit after Ctrl-C."""

    def __init__(self) -> None:
        self.accepting = False
        self.jobs: list[tuple[Thread, Future[Any]]] = []

    @contextmanager
    def taking_orders(self, accepting: bool = True) -> Iterator[None]:
        self.accepting = accepting
        try:
            yield
        finally:
            self.accepting = False

    def start(self, work: Callable[[], T], cores: int) -> Future[T]:
        from threadpoolctl import ThreadpoolController

        openmp = ThreadpoolController().select(user_api="openmp")
        future: Future[T] = Future()
        ahead = self.jobs[-AT_ONCE][0] if len(self.jobs) >= AT_ONCE else None

        def run() -> None:
            _this_thread.cores = cores
            if ahead:
                ahead.join()
            try:
                if future.set_running_or_notify_cancel():
                    with openmp.limit(limits=cores):  # OpenMP keeps a limit for each thread
                        future.set_result(work())
            except BaseException as error:
                future.set_exception(error)

        thread = Thread(target=run, daemon=True)
        self.jobs.append((thread, future))
        thread.start()
        return future

    def cancel(self) -> None:
        """Drops what has not begun."""
        for _, future in self.jobs:
            future.cancel()

    def finish(self) -> None:
        self.cancel()
        for thread, _ in self.jobs:
            thread.join()
