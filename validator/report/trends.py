"""The chart of one model's metrics over its runs."""

from dataclasses import dataclass
from itertools import pairwise

from validator.formats import listing
from validator.policy.comparability import changed, settings_behind
from validator.policy.findings import SEVERITY, Finding
from validator.policy.rules import Rule
from validator.report.chronicle import Entry
from validator.results import Chart, Panel, Series

_CAPTION = (
    "Whiskers are 95% intervals, and dashed lines the first limit of each run's "
    "own rules. A rule with several subjects shows its worst. "
    "A line breaks where the model or the metric's meaning changed."
)


@dataclass(frozen=True)
class _Point:
    place: int  # of the run, from 0
    entry: Entry
    finding: Finding
    below: float | None  # the limits that applied then
    above: float | None


def trend_charts(history: list[Entry]) -> list[Chart]:
    panels = [_panel(points, history) for points in _lines(history)]
    if not panels:
        return []
    return [Chart(kind="curves", title="Metrics over time", caption=_CAPTION, panels=panels)]


def breaks(history: list[Entry]) -> list[str]:
    """A sentence for each run at which a setting breaks some lines."""
    labels: dict[tuple[int, str], list[str]] = {}
    for points in _lines(history):
        for before, point in pairwise(points):
            if names := _changed_settings(point, before):
                labels.setdefault((point.place, listing(names)), []).append(point.finding.label)
    return [
        f"At {history[place].date}, {names} changed, so earlier values are not comparable for: "
        f"{listing(dict.fromkeys(broken), 8)}."
        for (place, names), broken in sorted(labels.items())
    ]


def _lines(history: list[Entry]) -> list[list[_Point]]:
    """For every rule that any run had, the required ones first."""
    rules: dict[tuple[str, str], Rule] = {}
    for entry in reversed(history):
        for rule in entry.run.findings.pack.rules:
            rules.setdefault((rule.id, rule.metric), rule)
    lines = []
    for rule in sorted(rules.values(), key=lambda rule: not rule.required):
        found = (_point(rule, entry, place) for place, entry in enumerate(history))
        points = [point for point in found if point]
        if _worth_drawing(points):
            lines.append(points)
    return lines


def _changed_settings(point: _Point, before: _Point) -> list[str]:
    finding = point.finding
    now = point.entry.run.results.checks[finding.check]
    then = before.entry.run.results.checks[finding.check]
    return changed(settings_behind(now, finding.column), settings_behind(then, finding.column))


def _point(rule: Rule, entry: Entry, place: int) -> _Point | None:
    judged = entry.run.findings
    own = [finding for finding in judged.findings if _is_number_of(rule, finding)]
    if not own:
        return None
    worst = min(own, key=_worst_first)
    rule_then = next(other for other in judged.pack.rules if other.id == rule.id)
    first = rule_then.first_limit[0]
    if first.is_on_the_value:
        return _Point(place, entry, worst, first.below, first.above)
    return _Point(place, entry, worst, None, None)


def _is_number_of(rule: Rule, finding: Finding) -> bool:
    is_own = finding.rule == rule.id and finding.metric == rule.metric
    return is_own and finding.value is not None and finding.format != "flag"


def _worst_first(finding: Finding) -> tuple[int, float]:
    return SEVERITY[finding.unwaived or finding.status], -finding.excess


def _worth_drawing(points: list[_Point]) -> bool:
    """A rule about single subjects, or about the data, only if it has ever raised a finding."""
    return any(point.finding.open or _is_always_drawn(point) for point in points)


def _is_always_drawn(point: _Point) -> bool:
    check = point.entry.run.results.checks[point.finding.check]
    is_about_data = check.area == "data" or point.finding.format == "count"
    return not is_about_data and not point.finding.subject


def _panel(points: list[_Point], history: list[Entry]) -> Panel:
    # Each model has a series in every panel, so that it has one colour throughout.
    models = dict.fromkeys(entry.model for entry in history)
    series = [
        _values(model, [point for point in points if point.entry.model == model])
        for model in models
    ]
    edges = [point.place + side for point in points for side in (-0.4, 0.4)]
    for limits in ([point.below for point in points], [point.above for point in points]):
        if any(limit is not None for limit in limits):
            steps = [limit for limit in limits for _ in range(2)]
            series.append(Series(name="Limit", x=edges, y=steps, style="guide"))
    finding = points[-1].finding
    return Panel(
        title=f"{finding.label} ({finding.rule})",
        series=series,
        y_format=finding.format,
        x_ticks=[(place, entry.date) for place, entry in enumerate(history)],
    )


def _values(model: str, points: list[_Point]) -> Series:
    drawn: list[tuple[float, float | None, float | None, float | None]] = []
    for number, point in enumerate(points):
        if number and _changed_settings(point, points[number - 1]):
            drawn.append((point.place - 0.5, None, None, None))  # a gap in the line
        finding = point.finding
        drawn.append((point.place, finding.value, finding.low, finding.high))
    x, y, low, high = ([values[column] for values in drawn] for column in range(4))
    return Series(name=model, x=x, y=y, low=low, high=high)
