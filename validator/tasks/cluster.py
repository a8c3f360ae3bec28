"""Runs a batch's models on a Dask cluster, and never waits for ever on one that has gone."""

import asyncio
import contextlib
import time
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from validator.errors import InputError, brief
from validator.extras import require
from validator.tasks.worker import Work, supervise

FIRST_WORKER_SECONDS = 60.0
SILENCE_SECONDS = 10.0  # a restarted worker is back sooner
ANSWER_SECONDS = 5.0
_FAILURES = (Exception, asyncio.CancelledError)


def on_cluster(
    work: Work, address: str, progress: Callable[[str], None]
) -> Iterator[tuple[str, str]]:
    """Each model's name, with the reason why it left no run or ''."""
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


def _workers(client: Any) -> dict[str, dict[str, Any]]:
    """By address; none if the scheduler does not answer."""
    try:
        return dict(
            client.sync(client.scheduler.identity, callback_timeout=ANSWER_SECONDS)["workers"]
        )
    except _FAILURES:
        return {}


def _run(client: Any, work: Work, progress: Callable[[str], None]) -> Iterator[tuple[str, str]]:
    limits = {name: timeout for name, (_, timeout, _) in work.items()}
    patience = min(FIRST_WORKER_SECONDS, max(limits.values()))
    deadline = time.monotonic() + patience
    if not (workers := _workers(client)):
        progress("Waiting for a worker")
    while not workers and time.monotonic() < deadline:
        time.sleep(0.2)
        workers = _workers(client)
    if not workers:
        yield from (
            (name, f"The cluster offered no worker within {patience:g} seconds.") for name in work
        )
        return
    threads: Counter[str] = Counter()  # by host
    for address, worker in workers.items():
        threads[address.rpartition(":")[0]] += worker["nthreads"]
    futures = {}
    for name, arguments in work.items():
        try:
            futures[name] = client.submit(supervise, *arguments, max(threads.values()), pure=False)
        except _FAILURES as error:
            yield name, _lost(error)
    yield from _collect(client, futures, limits)


def _collect(
    client: Any, futures: dict[str, Any], limits: dict[str, float]
) -> Iterator[tuple[str, str]]:
    """A live worker enforces a model's time limit. Without one, it is counted here, from the last result."""
    last_result = last_heard = time.monotonic()
    heartbeats: set[float] = set()
    while futures:
        time.sleep(0.25)
        latest = {worker["last_seen"] for worker in _workers(client).values()}
        now = time.monotonic()
        if latest - heartbeats:  # a frozen worker stays listed for minutes
            heartbeats, last_heard = latest, now
        for name in list(futures):
            if futures[name].done():
                last_result = now
                yield name, _result(client, futures.pop(name))
            elif now - last_heard > SILENCE_SECONDS and now - last_result > limits[name]:
                futures.pop(name).release()
                yield (
                    name,
                    f"The cluster fell silent, and its time limit of {limits[name]:g} seconds passed.",
                )


def _result(client: Any, future: Any) -> str:
    try:
        # The timeout of `future.result` does not cover fetching the result from its worker.
        return str(
            client.sync(
                lambda: client.gather(future, asynchronous=True), callback_timeout=SILENCE_SECONDS
            )
        )
    except _FAILURES as error:
        return _lost(error)


def _lost(error: BaseException) -> str:
    return f"The cluster lost it ({brief(error)})."
