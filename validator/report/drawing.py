"""Draws charts in a second process while the checks still run. Falls back on this process if that fails."""

import contextlib
import json
import os
import queue
import subprocess
import sys
import threading
from typing import Self

from validator.policy.rules import Pack
from validator.results import Chart, Limits


def limits_for(chart: Chart, check: str, pack: Pack) -> Limits:
    """The thresholds that the rules set on the chart's own metric, for every subject."""
    found = set()
    for rule in pack.rules:
        if rule.metric == f"{check}.{chart.limits_of}" and not rule.where:
            for name, conditions in (("Warning", rule.warn), ("Fail", rule.fail)):
                own = [c for c in conditions[:1] if c.metric is None and c.bound == "value"]
                found |= {
                    (name, limit) for c in own for limit in (c.above, c.below) if limit is not None
                }
    return sorted(found)


def _draw(job: str) -> str:
    from validator.report.charts import draw

    chart, *style = json.loads(job)
    return draw(Chart.model_validate(chart), *style)


class Painter:
    def __init__(self, colour: str, background: bool = False) -> None:
        self.colour = colour
        self._drawn: dict[str, str] = {}
        self._claims: dict[str, str] = {}
        self._waiting: queue.LifoQueue[str | None] = (
            queue.LifoQueue()
        )  # the page takes them from the other end
        self._helper: subprocess.Popen[str] | None = None
        self._busy = threading.Lock()
        if background and int(os.environ.get("NUMBA_NUM_THREADS") or os.cpu_count() or 1) > 1:
            with contextlib.suppress(OSError):
                self._helper = subprocess.Popen(
                    [sys.executable, "-P", "-m", __name__],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                    text=True,
                )
                threading.Thread(target=self._feed, daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._waiting.put(None)
        if self._helper:
            self._helper.kill()
            self._helper.wait()

    def _jobs(self, chart: Chart, limits: Limits) -> list[str]:
        """One picture for each row of panels, so that a page can break between rows."""
        count = len(chart.panels)
        across = (
            1 if chart.kind == "waterfall" else 3 if chart.kind == "curves" and count != 4 else 2
        )
        rows = [
            chart.model_copy(update={"panels": chart.panels[start : start + across]})
            for start in range(0, count, across)
        ]
        return [json.dumps([row.model_dump(), self.colour, limits, row is rows[0]]) for row in rows]

    def _feed(self) -> None:
        assert self._helper and self._helper.stdin and self._helper.stdout
        with (
            contextlib.suppress(OSError, ValueError),
            self._helper.stdin as requests,
            self._helper.stdout as answers,
        ):
            while (job := self._waiting.get()) is not None:
                with self._busy:
                    if self._claims.setdefault(job, "helper") == "helper":
                        print(job, file=requests, flush=True)
                        self._drawn[job] = json.loads(answers.readline())

    def order(self, chart: Chart, limits: Limits) -> None:
        for job in self._jobs(chart, limits):
            self._waiting.put(job)

    def svgs(self, chart: Chart, limits: Limits) -> list[str]:
        return list(map(self._svg, self._jobs(chart, limits)))

    def _svg(self, job: str) -> str:
        if job not in self._drawn and self._claims.setdefault(job, "page") == "helper":
            with self._busy:  # it is being drawn now
                pass
        if job not in self._drawn:
            self._drawn[job] = _draw(job)
        return self._drawn[job]


if __name__ == "__main__":
    import validator.report.charts  # noqa: F401  (loaded while the model is)

    if hasattr(os, "nice"):
        os.nice(19)  # it should take only the time that the checks leave idle
    for line in sys.stdin:
        print(json.dumps(_draw(line)), flush=True)
