"""The chart of one model's metrics over its runs."""

from dataclasses import dataclass

from validator.policy.comparability import is_comparable
from validator.policy.findings import SEVERITY, Finding, JudgedRun
from validator.policy.rules import Rule
from validator.results import Chart, Panel, Series

_CAPTION = (
    "Whiskers are 95% intervals, and dashed lines the first limit of each run's "
    "own rules. A rule with several subjects shows its worst."
)


@dataclass(frozen=True)
class _Point:
    place: int  # of the run, from 0
    finding: Finding
    below: float | None  # the limits that applied then
    above: float | None


def trend_charts(judged: list[JudgedRun]) -> list[Chart]:
    """Values that cannot be compared with the latest run's are left out."""
    panels = []
    for rule in judged[-1].findings.pack.rules:
        points = []
        for place, run in enumerate(judged):
            if _comparable(rule, run, judged[-1]) and (point := _point(rule, run, place)):
                points.append(point)
        if _worth_drawing(points):
            panels.append(_panel(points, len(judged)))
    if not panels:
        return []
    return [Chart(kind="curves", title="Metrics by run", caption=_CAPTION, panels=panels)]


def _comparable(rule: Rule, run: JudgedRun, latest: JudgedRun) -> bool:
    then = run.results.checks.get(rule.check)
    now = latest.results.checks.get(rule.check)
    if then is None or now is None or now.status != "measured":
        return True
    return is_comparable(now, then, rule.column)


def _point(rule: Rule, run: JudgedRun, place: int) -> _Point | None:
    own = [finding for finding in run.findings.findings if _is_number_of(rule, finding)]
    if not own:
        return None
    worst = min(own, key=_worst_first)
    rule_then = next(other for other in run.findings.pack.rules if other.id == rule.id)
    first = rule_then.first_limit[0]
    if first.metric is None and first.bound == "value":
        return _Point(place, worst, first.below, first.above)
    return _Point(place, worst, None, None)


def _is_number_of(rule: Rule, finding: Finding) -> bool:
    is_own = finding.rule == rule.id and finding.metric == rule.metric
    return is_own and finding.value is not None and finding.format != "flag"


def _worst_first(finding: Finding) -> tuple[int, float]:
    return SEVERITY[finding.unwaived or finding.status], -finding.excess


def _worth_drawing(points: list[_Point]) -> bool:
    """A rule about single subjects is drawn only if it has ever raised a finding."""
    return any(point.finding.open or not point.finding.subject for point in points)


def _panel(points: list[_Point], runs: int) -> Panel:
    findings = [point.finding for point in points]
    values = Series(
        name="Value",
        x=[point.place for point in points],
        y=[finding.value for finding in findings],
        low=[finding.low for finding in findings],
        high=[finding.high for finding in findings],
    )
    series = [values]
    edges = [point.place + side for point in points for side in (-0.4, 0.4)]
    for limits in ([point.below for point in points], [point.above for point in points]):
        if any(limit is not None for limit in limits):
            steps = [limit for limit in limits for _ in range(2)]
            series.append(Series(name="Limit", x=edges, y=steps, style="guide"))
    return Panel(
        title=findings[-1].label,
        series=series,
        x_label="Run",
        y_format=findings[-1].format,
        x_ticks=[(place, str(place + 1)) for place in range(runs)],
    )
