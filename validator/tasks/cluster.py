"""Runs a batch's models on a Dask cluster, and never waits for ever on one that has gone."""

import asyncio
import contextlib
import time
from collections import Counter
from collections.abc import Callable, Generator, Iterator
from typing import Any

from validator.errors import InputError, brief
from validator.extras import require
from validator.tasks.worker import Assignment, Outcome, supervise

FIRST_WORKER_SECONDS = 60.0
SILENCE_SECONDS = 10.0  # a restarted worker is back sooner
ANSWER_SECONDS = 5.0
_FAILURES = (Exception, asyncio.CancelledError)
_Workers = dict[str, dict[str, Any]]  # what the scheduler knows of each, by address


def on_cluster(
    work: list[Assignment], address: str, progress: Callable[[str], None]
) -> Generator[Outcome]:
    distributed = require("distributed")
    try:
        client = distributed.Client(address, timeout=15, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}. {brief(error)}") from error
    try:
        yield from _run(client, work, progress)
    finally:
        with contextlib.suppress(*_FAILURES):
            client.close(timeout=ANSWER_SECONDS)


def _run(client: Any, work: list[Assignment], progress: Callable[[str], None]) -> Iterator[Outcome]:
    limits = {assignment.name: assignment.timeout for assignment in work}
    patience = min(FIRST_WORKER_SECONDS, max(limits.values()))
    workers = _first_workers(client, patience, progress)
    if not workers:
        for name in limits:
            yield Outcome(name, f"The cluster offered no worker within {patience:g} seconds.")
        return
    sharers = _most_threads_on_a_host(workers)
    futures = {}
    for assignment in work:
        try:
            futures[assignment.name] = client.submit(supervise, assignment, sharers, pure=False)
        except _FAILURES as error:
            yield _lost(assignment.name, error)
    yield from _collect(client, futures, limits)


def _workers(client: Any) -> _Workers:
    """Empty if the scheduler does not answer."""
    try:
        identity = client.sync(client.scheduler.identity, callback_timeout=ANSWER_SECONDS)
        return dict(identity["workers"])
    except _FAILURES:
        return {}


def _first_workers(client: Any, patience: float, progress: Callable[[str], None]) -> _Workers:
    deadline = time.monotonic() + patience
    workers = _workers(client)
    if not workers:
        progress("Waiting for a worker")
    while not workers and time.monotonic() < deadline:
        time.sleep(0.2)
        workers = _workers(client)
    return workers


def _most_threads_on_a_host(workers: _Workers) -> int:
    threads: Counter[str] = Counter()
    for address, worker in workers.items():
        host = address.rpartition(":")[0]
        threads[host] += worker["nthreads"]
    return max(threads.values())


def _collect(client: Any, futures: dict[str, Any], limits: dict[str, float]) -> Iterator[Outcome]:
    """A live worker enforces a model's time limit. Without one, it runs from the last result."""
    last_result = last_heard = time.monotonic()
    heartbeats: set[float] = set()
    while futures:
        time.sleep(0.25)
        latest = {worker["last_seen"] for worker in _workers(client).values()}
        now = time.monotonic()
        if latest - heartbeats:  # a frozen worker stays listed for minutes
            heartbeats = latest
            last_heard = now
        is_silent = now - last_heard > SILENCE_SECONDS
        for name in list(futures):
            if futures[name].done():
                last_result = now
                yield _result(client, name, futures.pop(name))
            elif is_silent and now - last_result > limits[name]:
                futures.pop(name).release()
                limit = f"its time limit of {limits[name]:g} seconds"
                yield Outcome(name, f"The cluster fell silent, and {limit} passed.")


def _result(client: Any, name: str, future: Any) -> Outcome:
    # The timeout of `future.result` does not cover fetching the result from its worker.
    def fetch() -> Any:
        return client.gather(future, asynchronous=True)

    try:
        return client.sync(fetch, callback_timeout=SILENCE_SECONDS)
    except _FAILURES as error:
        return _lost(name, error)


def _lost(name: str, error: BaseException) -> Outcome:
    return Outcome(name, f"The cluster lost it ({brief(error)}).")
