"""Tables and charts that set this run beside the baseline."""

from validator.formats import Format, show
from validator.policy.comparability import is_comparable, uncertainty
from validator.policy.identity import is_paired
from validator.policy.rules import Pack
from validator.results import (
    Chart,
    CheckResult,
    Column,
    Curve,
    Panel,
    Results,
    Row,
    Series,
    Table,
    find_metric,
)

LEADERS = 8
MOST_CURVES = 6
_UNIT_OF_CHANGE: dict[Format, Format] = {"percent": "points", "p": "index"}


def _text_table(title: str, heads: list[str], lines: list[list[str]], printed_rows: int) -> Table:
    return Table(
        title=title,
        columns=[Column(name=head, label=head) for head in heads],
        rows=[dict(zip(heads, line, strict=True)) for line in lines],
        printed_rows=printed_rows,
    )


def _in_both(results: Results, before: Results) -> dict[str, tuple[CheckResult, CheckResult]]:
    return {
        name: (check, before.checks[name])
        for name, check in results.checks.items()
        if name in before.checks
    }


def metrics(results: Results, before: Results, pack: Pack) -> Table:
    """Those of the whole portfolio that a check tracks or a rule judges."""
    tracked = [
        (name, column.name)
        for name, check in results.checks.items()
        for table in check.tables.values()
        for column in table.columns
        if column.tracked
    ]
    judged = [(rule.check, rule.column) for rule in pack.rules]
    both = _in_both(results, before)
    lines = []
    for check, name in dict.fromkeys(tracked + judged):
        if check in both and is_comparable(*both[check], name):
            lines.append(_metric_line(*both[check], name))
    heads = ["Metric", "Previous", "Now", "Change", "Beyond sampling error"]
    if is_paired(results.run, before.run):
        heads.pop()  # that error is of independent samples
    return _text_table("Metrics", heads, [line[: len(heads)] for line in lines if line], 30)


def _total(check: CheckResult, metric: str) -> tuple[Row, Column] | None:
    found = find_metric(check.tables, metric)
    if found is None:
        return None
    table, column = found
    if table.keys or not table.rows or column.format == "flag":
        return None
    return None if table.rows[0].get(metric) is None else (table.rows[0], column)


def _metric_line(check: CheckResult, earlier: CheckResult, metric: str) -> list[str]:
    own = _total(check, metric)
    theirs = _total(earlier, metric)
    if own is None or theirs is None:
        return []
    now, column = own
    old = theirs[0]
    change = now[metric] - old[metric]
    unit = _UNIT_OF_CHANGE.get(column.format, column.format)
    ends = [row.get(f"{metric}_{end}") for row in (now, old) for end in ("low", "high")]
    noise = uncertainty(*ends)
    beyond = "no interval"
    if noise is not None:
        beyond = f"{show(abs(change) > noise, 'flag')} (± {show(noise, unit)})"
    return [
        f"{check.title}: {column.label}",
        show(old[metric], column.format),
        show(now[metric], column.format),
        show(change, unit),
        beyond,
    ]


def ranking(results: Results, before: Results) -> Table:
    """By the last check that ranks the features in both runs."""
    pairs = [pair for pair in _in_both(results, before).values() if all(c.ranking for c in pair)]
    if not pairs:
        return _text_table("Ranking", [], [], 0)
    check, earlier = pairs[-1]
    leaders = {*check.ranking[:LEADERS], *earlier.ranking[:LEADERS]}
    lines = [
        [results.run.labels.get(name, name), _rank(earlier, name), _rank(check, name)]
        for name in dict.fromkeys(check.ranking + earlier.ranking)
        if name in leaders
    ]
    heads = ["Feature", "Previous rank", "Rank now"]
    return _text_table(f"Ranking by {check.title}", heads, lines, 2 * LEADERS)


def _rank(check: CheckResult, feature: str) -> str:
    return str(check.ranking.index(feature) + 1) if feature in check.ranking else "not used"


def curves(results: Results, before: Results) -> list[Chart]:
    if results.run.has_points != before.run.has_points:
        return []
    panels = [
        _panel(results, name, curve, earlier.effects[name])
        for check, earlier in _in_both(results, before).values()
        for name, curve in check.effects.items()
        if name in earlier.effects
    ]
    if not panels:
        return []
    title = "Average effect of the main drivers (PDP), now and before"
    return [Chart(kind="curves", title=title, panels=panels[:MOST_CURVES])]


def _panel(results: Results, feature: str, now: Curve, old: Curve) -> Panel:
    inner = slice(2, -2) if len(now.x) > 12 else slice(None)  # outliers would squeeze a real axis
    has_pds = results.run.task == "classification" and not results.run.has_points
    return Panel(
        title=results.run.labels.get(feature, feature),
        series=[
            Series(name="Now", x=now.x[inner], y=now.y[inner]),
            Series(name="Previous", x=old.x[inner], y=old.y[inner]),
        ],
        y_format="percent" if has_pds else "real",
    )
