"""Trends over a folder of runs."""

import datetime
from dataclasses import dataclass
from pathlib import Path

from validator.errors import InputError
from validator.policy.comparability import not_comparable
from validator.policy.findings import SEVERITY, Finding, JudgedRun
from validator.policy.rules import Rule
from validator.report.pages import standalone
from validator.results import Chart, Panel, Series
from validator.store import evidence, lineage, runs


@dataclass(frozen=True)
class Aged:
    finding: Finding
    since: str
    days: int
    runs: int


@dataclass(frozen=True)
class History:
    name: str
    runs: list[
        tuple[str, JudgedRun, bool]
    ]  # with each one's folder, and whether it matches its manifest
    open: list[Aged]
    charts: list[Chart]
    notes: list[str]


def history_files(folder: Path) -> dict[str, bytes]:
    found: dict[Path, JudgedRun] = {}
    unreadable = []
    for path in runs.run_folders(folder):
        try:
            found[path] = runs.read_run(path)
        except InputError as error:
            unreadable.append(str(error))
    if not found:
        raise InputError(
            " ".join([f"{folder} holds no runs, in it or up to two folders down.", *unreadable[:1]])
        )
    models = [
        [
            (path.relative_to(folder).as_posix(), found[path], not evidence.inspect(path)[1])
            for path in paths
        ]
        for paths in lineage.by_model(found)
    ]
    names = [entries[-1][1].results.run.model_name for entries in models]
    histories = [
        _history(name if names.count(name) == 1 else f"{name} ({_distinction(entries)})", entries)
        for name, entries in zip(names, models, strict=True)
    ]
    histories.sort(key=lambda history: history.name)
    shared_names = len(set(names)) < len(names)
    return standalone(
        "history.html",
        "history",
        histories=histories,
        unreadable=unreadable,
        shared_names=shared_names,
    )


def _distinction(found: list[tuple[str, JudgedRun, bool]]) -> str:
    """What tells a model from others of its name: its id, or else its latest run's folder."""
    ids = (run.results.run.settings.model.id for _, run, _ in found)
    return next(filter(None, ids), found[-1][0])


def _history(name: str, found: list[tuple[str, JudgedRun, bool]]) -> History:
    judged = [run for _, run, _ in found]
    apart = [not_comparable(run.results, judged[-1].results) for run in judged]
    notes = [
        f"{folder}: {judged[-1].results.checks[check].title} is not drawn, because {reason} since."
        for (folder, _, _), reasons in zip(found, apart, strict=True)
        for check, reason in reasons.items()
    ]
    panels = [
        panel for rule in judged[-1].findings.pack.rules if (panel := _panel(rule, judged, apart))
    ]
    caption = (
        "Whiskers are 95% intervals, and dashed lines the first limit of each run's "
        "own rules. A rule with several subjects shows its worst."
    )
    charts = (
        [Chart(kind="curves", title="Metrics by run", caption=caption, panels=panels)]
        if panels
        else []
    )
    return History(name, found, _ages(judged), charts, notes)


def _panel(rule: Rule, judged: list[JudgedRun], apart: list[dict[str, str]]) -> Panel | None:
    points, limits = {}, {}
    for place, (run, reasons) in enumerate(zip(judged, apart, strict=True)):
        own = [
            f
            for f in run.findings.findings
            if f.rule == rule.id
            and f.metric == rule.metric
            and f.value is not None
            and f.format != "flag"
        ]
        if own and rule.check not in reasons:
            points[place] = min(own, key=lambda f: (SEVERITY[f.unwaived or f.status], -f.excess))
            then = next(other for other in run.findings.pack.rules if other.id == rule.id)
            first = (then.warn or then.fail)[0]
            limits[place] = (
                (first.below, first.above)
                if first.metric is None and first.bound == "value"
                else (None, None)
            )
    if not points or (
        all(point.subject for point in points.values())
        and not any(point.open for point in points.values())
    ):
        return None
    values = list(points.values())
    series = [
        Series(
            name="Value",
            x=list(points),
            y=[f.value for f in values],
            low=[f.low for f in values],
            high=[f.high for f in values],
        )
    ]
    edges = [place + side for place in points for side in (-0.4, 0.4)]
    for side in (0, 1):
        if any(limit[side] is not None for limit in limits.values()):
            series.append(
                Series(
                    name="Limit",
                    x=edges,
                    y=[limit[side] for limit in limits.values() for _ in range(2)],
                    style="guide",
                )
            )
    return Panel(
        title=values[-1].label,
        series=series,
        x_label="Run",
        y_format=values[-1].format,
        x_ticks=[(i, str(i + 1)) for i in range(len(judged))],
    )


def _ages(judged: list[JudgedRun]) -> list[Aged]:
    """A finding stays open until a run passes it or records it as closed."""
    unresolved: dict[str, tuple[Finding, str, int]] = {}
    for run in judged:
        for finding in (*run.findings.findings, *run.findings.earlier):
            if finding.status == "pass" or finding.trend == "closed":
                unresolved.pop(finding.id, None)
        raised = {finding.id: finding for finding in run.findings.unresolved}
        for name in {**unresolved, **raised}:
            old, since, count = unresolved.get(name, (raised.get(name), run.results.run.created, 0))
            assert old is not None
            now = raised.get(name) or old.model_copy(update={"trend": "not_reassessed"})
            unresolved[name] = (now, min(since, now.since or since), count + 1)
    today = datetime.datetime.now(datetime.UTC)
    aged = [
        Aged(finding, since[:10], (today - datetime.datetime.fromisoformat(since)).days, count)
        for finding, since, count in unresolved.values()
    ]
    return sorted(aged, key=lambda item: (-item.days, -item.runs))
