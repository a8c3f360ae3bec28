"""Tables and charts that set this run beside the baseline."""

from typing import Any

from validator.formats import show
from validator.policy.rules import Pack
from validator.policy.tracking import uncertainty
from validator.results import Chart, Column, Panel, Results, Series, Table, find_metric


def _text_table(title: str, heads: list[str], lines: list[list[str]], printed_rows: int) -> Table:
    return Table(
        title=title,
        columns=[Column(name=head, label=head) for head in heads],
        rows=[dict(zip(heads, line, strict=True)) for line in lines],
        printed_rows=printed_rows,
    )


def metrics(results: Results, before: Results, pack: Pack, incomparable: dict[str, str]) -> Table:
    lines = []
    for metric in dict.fromkeys(
        [
            "discrimination.ar",
            "calibration.mean_pd",
            "calibration.default_rate",
            *(rule.metric for rule in pack.rules),
        ]
    ):
        check, _, name = metric.partition(".")
        own, theirs = (
            find_metric(r.checks[check].tables, name) if check in r.checks else None
            for r in (results, before)
        )
        if (
            not own
            or not theirs
            or check in incomparable
            or not (own[0].rows and theirs[0].rows)
            or own[0].subject(own[0].rows[0])
        ):
            continue
        now, old, form = own[0].rows[0], theirs[0].rows[0], own[1].format
        if now.get(name) is not None and old.get(name) is not None and form != "flag":
            noise = uncertainty(
                *(row.get(f"{name}_{end}") for row in (now, old) for end in ("low", "high"))
            )
            change, unit = now[name] - old[name], "points" if form == "percent" else form
            beyond = (
                "no interval"
                if noise is None
                else f"{'yes' if abs(change) > noise else 'no'} (± {show(noise, unit)})"
            )
            lines.append(
                [
                    f"{results.checks[check].title}: {own[1].label}",
                    show(old[name], form),
                    show(now[name], form),
                    show(change, unit),
                    beyond,
                ]
            )
    return _text_table(
        "Metrics", ["Metric", "Previous", "Now", "Change", "Beyond sampling error"], lines, 30
    )


def ranking(results: Results, before: Results) -> Table:
    for check in ("shap", "importance"):
        tables = [
            r.checks[check].tables.get("features") if check in r.checks else None
            for r in (results, before)
        ]
        if tables[0] and tables[1]:
            now, old = (
                {row["feature"]: rank for rank, row in enumerate(table.rows, 1)}
                for table in (tables[0], tables[1])
            )
            leaders = [
                name for name in {**now, **old} if min(now.get(name, 99), old.get(name, 99)) <= 8
            ]
            lines = [
                [
                    results.run.labels.get(name, name),
                    str(old.get(name, "not used")),
                    str(now.get(name, "not used")),
                ]
                for name in leaders
            ]
            return _text_table(
                f"Ranking by {results.checks[check].title}",
                ["Feature", "Previous rank", "Rank now"],
                lines,
                16,
            )
    return _text_table("Ranking", [], [], 0)


def curves(results: Results, before: Results) -> list[Chart]:
    def stored(run: Results) -> dict[str, Any]:
        return run.checks["pdp_ale"].memory.get("curves", {}) if "pdp_ale" in run.checks else {}

    now, old = stored(results), stored(before)
    panels = []
    for name in [name for name in now if name in old][:6]:
        inner = (
            slice(2, -2) if len(now[name]["x"]) > 12 else slice(None)
        )  # outliers would squeeze a real axis
        series = [
            Series(name=label, x=curve["x"][inner], y=curve["y"][inner])
            for label, curve in (("Now", now[name]), ("Previous", old[name]))
        ]
        panels.append(
            Panel(
                title=results.run.labels.get(name, name),
                series=series,
                y_format="percent" if results.run.task == "classification" else "real",
            )
        )
    return (
        [
            Chart(
                kind="curves",
                title="Average effect of the main drivers (PDP), now and before",
                panels=panels,
            )
        ]
        if panels
        else []
    )
