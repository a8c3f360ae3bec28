"""Draws charts in a second process while the checks still run, or in this one if that fails.

The second process is a plain child that reads one job a line and answers with one picture a line.
No process pool would do. The standard library's runs a script without a main guard again.
Neither it nor joblib's may start in a daemonic worker. Both leave resource trackers running
after shutdown, leave their worker waiting if this process is killed, and start an interpreter
that imports modules from the working directory.
"""

import contextlib
import json
import os
import queue
import subprocess
import sys
import threading
from concurrent.futures import Future
from pathlib import Path
from typing import IO, Self

from validator.policy.rules import Pack
from validator.report.stored_charts import charts_in, mark_of, marked
from validator.results import Chart, Limits


def limits_for(chart: Chart, check: str, pack: Pack) -> Limits:
    """The thresholds that the rules set on the chart's own metric, for every subject."""
    found = set()
    for rule in pack.rules:
        if rule.metric != f"{check}.{chart.limits_of}" or rule.where:
            continue
        for name, conditions in (("Warning", rule.warn), ("Fail", rule.fail)):
            first = conditions[0] if conditions else None
            if first and first.metric is None and first.bound == "value":
                sides = (first.above, first.below)
                found |= {(name, limit) for limit in sides if limit is not None}
    return sorted(found)


class Painter:
    """Charts can be ordered ahead. One that the helper has not begun when needed is drawn here."""

    def __init__(self, colour: str, background: bool = False, stored: Path | None = None) -> None:
        """`stored` is an earlier report, whose charts are used again where they fit."""
        self.colour = colour
        self._stored = charts_in(stored)
        self._drawn: dict[str, str] = {}
        self._ordered: dict[str, Future[str]] = {}
        # The helper takes the latest first, since the page asks for them from the other end.
        self._waiting: queue.LifoQueue[str | None] = queue.LifoQueue()
        self._helper = _start_helper() if background and _has_spare_core() else None
        if self._helper:
            pipes = (self._helper.stdin, self._helper.stdout)
            threading.Thread(target=self._feed, args=pipes, daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._waiting.put(None)
        if self._helper:
            self._helper.kill()
            self._helper.wait()

    def order(self, chart: Chart, limits: Limits, as_png: bool = False) -> None:
        for job in self._jobs(chart, limits, as_png):
            if job not in self._ordered:
                self._ordered[job] = Future()
                self._waiting.put(job)

    def pictures(self, chart: Chart, limits: Limits, as_png: bool = False) -> list[str]:
        """Each is SVG, or a PNG as a data URI."""
        jobs = self._jobs(chart, limits, as_png)
        for job in jobs:
            if job not in self._drawn:
                ready = self._stored.get(mark_of(job)) or self._from_helper(job)
                self._drawn[job] = ready or _draw(job)
        return [self._drawn[job] for job in jobs]

    def _jobs(self, chart: Chart, limits: Limits, as_png: bool) -> list[str]:
        """One picture for each row of panels, so that a page can break between rows."""
        across = _panels_across(chart)
        jobs = []
        for start in range(0, len(chart.panels), across):
            row = chart.model_copy(update={"panels": chart.panels[start : start + across]})
            with_legend = start == 0
            jobs.append(json.dumps([row.model_dump(), self.colour, limits, with_legend, as_png]))
        return jobs

    def _from_helper(self, job: str) -> str | None:
        """Waits for a picture that the helper has begun, and withdraws any other."""
        picture = self._ordered.get(job)
        if picture is None or picture.cancel() or picture.exception():
            return None
        return picture.result()

    def _feed(self, requests: IO[str], answers: IO[str]) -> None:
        with contextlib.suppress(OSError), requests, answers:
            while (job := self._waiting.get()) is not None:
                picture = self._ordered[job]
                if not picture.set_running_or_notify_cancel():
                    continue
                try:
                    print(job, file=requests, flush=True)
                    picture.set_result(json.loads(answers.readline()))
                except Exception as error:  # the helper has ended
                    picture.set_exception(error)
                    return


def _panels_across(chart: Chart) -> int:
    if chart.kind == "waterfall":
        return 1
    if chart.kind == "curves" and len(chart.panels) != 4:
        return 3
    return 2


def _has_spare_core() -> bool:
    """A batch tells each model its share of the cores through this variable."""
    return int(os.environ.get("NUMBA_NUM_THREADS") or os.cpu_count() or 1) > 1


def _start_helper() -> subprocess.Popen[str] | None:
    try:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
    except OSError:
        return None


def _draw(job: str) -> str:
    from validator.report.charts import draw

    chart, colour, limits, with_legend, as_png = json.loads(job)
    return marked(draw(Chart.model_validate(chart), colour, limits, with_legend, as_png), job)


def _serve() -> None:
    """It ends when its input closes, and so with its parent, however that ends."""
    import validator.report.charts  # noqa: F401  (loaded while the model is)

    if hasattr(os, "nice"):
        os.nice(19)  # it should take only the time that the checks leave idle
    for job in sys.stdin:
        print(json.dumps(_draw(job.strip())), flush=True)


if __name__ == "__main__":
    _serve()
