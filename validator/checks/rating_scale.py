import numpy as np
import pandas as pd
from scipy.special import ndtr

from validator.analysis.decision import Scale, scale
from validator.analysis.rows import too_few
from validator.checks.declare import Measurement, Parameters, check
from validator.checks.plots import bars
from validator.checks.tables import (
    DEFAULTS,
    ROWS,
    between,
    correct_for_many,
    estimated,
    info,
    key,
    metric,
    table,
)
from validator.context import Context
from validator.formats import listing, percent
from validator.methods.arrays import Array, mean, members, share
from validator.methods.backtests import concentration
from validator.methods.ranking import Estimate
from validator.results import WITHHELD, Chart, Panel, Row, Series, Untested


@check(
    "Rating scale",
    "calibration",
    depends_on=["decision.grades"],
    total=table(
        "Concentration",
        info("grades", "Grades", "count"),
        info("declared", "The bank's own scale", "flag"),
        metric("largest_share", "Largest grade", "percent"),
        metric("variation", "Coefficient of variation", "ratio"),
        metric("herfindahl", "Herfindahl index", "index"),
    ),
    grades=table(
        "Default rates by grade",
        key("grade", "Grade"),
        ROWS,
        DEFAULTS,
        info("share", "Share", "percent"),
        info("rate", "Default rate", "percent", interval=True),
        info("follows", "Follows a better grade", "flag", printed=False),
        metric("rate_fall", "Fall from the grade before", "points", interval=True),
        info("p_value", "p (Holm)", "p"),
        printed_rows=0,
    ),
    migration=table(
        "Observed migration",
        info("moves", "Borrowers seen twice", "count"),
        metric("stable_share", "Same grade", "percent"),
        info("upgraded", "Better", "percent"),
        info("downgraded", "Worse", "percent"),
        metric("jump_share", "Two or more grades", "percent"),
    ),
)
def rating_scale(ctx: Context, params: Parameters) -> Measurement:
    """Whether the grades order risk, spread borrowers out and hold still.

    Each grade's default rate is tested against that of the grade before it, one-sided and Holm-corrected. Concentration
    follows the ECB: for K grades with shares R, CV = sqrt(K sum (R - 1/K)²) and HI = 1 + ln((CV² + 1) / K) / ln K; it
    says nothing of stand-in bands, which are equal by construction. Observed migration follows a borrower from each
    date to their next, or from the development data to the validation data.
    """
    ctx.need_classifier()
    grades, everyone = scale(ctx), ctx.data.everyone
    grade = grades.grade(everyone.score)
    shares = np.bincount(grade, everyone.weight, len(grades.names)) / everyone.weight.sum()
    variation, herfindahl = concentration(shares)
    lines: list[Row] = []
    previous, after_small = None, False
    for name, part, at in zip(grades.names, shares, members(grade, len(shares)), strict=True):
        line: Row = {"grade": name, "rows": len(at), "share": part, "follows": bool(lines)}
        if len(rows := everyone.take(at).labelled):
            test = rows.backtest()
            smoothed = (test.defaults + 0.5) / (test.rows + 1)
            rate = Estimate(test.rate, np.sqrt(smoothed * (1 - smoothed) / test.rows))
            line |= {"defaults": rows.defaults, **between("rate", test.rate, *test.interval)}
            if previous:
                fall = previous.minus(rate)
                line |= {**estimated("rate_fall", fall), "p_value": ndtr(-fall.value / fall.error)}
            # The fall from a small grade would give its rate away.
            line[WITHHELD] = too_few(ctx, rows) or (["rate_fall", "p_value"] if after_small else [])
            previous, after_small = rate, too_few(ctx, rows)
        lines.append(line)
    correct_for_many(lines, "p_value")
    total = {
        "grades": len(shares),
        "declared": grades.declared,
        "largest_share": shares.max(),
        "variation": variation,
        "herfindahl": herfindahl,
    }
    falls = [line["grade"] for line in lines if line.get("rate_fall", 0) > 0 and not line[WITHHELD]]
    order = ""
    if falls:
        order = f"The default rate falls at grade {listing(falls)}. "
    elif any(line.get(WITHHELD) for line in lines):
        order = "Among the grades shown, none defaults less than a better one. "
    elif previous:
        order = "No grade defaults less than a better one. "
    found = Measurement(
        f"{order}The largest grade, {grades.names[shares.argmax()]}, holds {percent(shares.max())} of borrowers.",
        {"total": [total], "grades": lines},
    )
    found.charts.append(
        bars(
            "Borrowers by grade",
            grades.names,
            lines,
            {"share": ""},
            "Share of borrowers",
            "percent",
            most=30,
            printed=False,
        )
    )
    _add_migration(ctx, grades, found)
    return found


def _transitions(ctx: Context) -> tuple[Array, Array, Array] | None:
    """Earlier score, later score and weight of each move."""
    data, reference = ctx.data, ctx.inputs.reference
    if data.ids is None:
        return None
    if data.dates is not None and data.everyone.cluster is not None:
        when = pd.factorize(data.dates, sort=True)[0]
        order = np.lexsort((when, data.ids))
        earlier, later = order[:-1], order[1:]
        same = (
            (data.ids[earlier] == data.ids[later])
            & (when[earlier] < when[later])
            & (when[earlier] >= 0)
        )
        if same.any():
            return (
                data.score[earlier[same]],
                data.score[later[same]],
                data.everyone.weight[later[same]],
            )
    if reference is None or reference.ids is None:
        return None
    order = (
        np.arange(len(reference.ids))
        if reference.dates is None
        else np.argsort(reference.dates.to_numpy(), kind="stable")
    )
    _, last, now = np.intersect1d(reference.ids[order][::-1], data.ids, return_indices=True)
    return (
        (reference.score[order][::-1][last], data.score[now], data.everyone.weight[now])
        if len(now)
        else None
    )


def _add_migration(ctx: Context, grades: Scale, found: Measurement) -> None:
    moves = _transitions(ctx)
    if moves is None:
        reason = "it needs the same borrowers at two dates: set data.id and data.date"
        found.untested.append(
            Untested.because("observed migration", reason, "stable_share", "jump_share")
        )
        return
    before, after, weight = grades.grade(moves[0]), grades.grade(moves[1]), moves[2]
    steps, matrix = after - before, np.zeros((len(grades.names),) * 2)
    np.add.at(matrix, (before, after), weight)
    matrix = share(matrix, matrix.sum(axis=1, keepdims=True))
    found.tables["migration"] = [
        {
            "moves": len(steps),
            "stable_share": mean(steps == 0, weight),
            "upgraded": mean(steps < 0, weight),
            "downgraded": mean(steps > 0, weight),
            "jump_share": mean(np.abs(steps) >= 2, weight),
        }
    ]
    found.summary += (
        f" Of borrowers seen twice, {percent(mean(steps == 0, weight))} keep their grade."
    )
    series = [
        Series(name=name, x=column) for name, column in zip(grades.names, matrix.T, strict=True)
    ]
    panel = Panel(
        series=series,
        categories=grades.names,
        x_label="To grade",
        y_label="From grade",
        x_format="percent",
    )
    found.charts.append(Chart(kind="heatmap", title="Observed migration", panels=[panel]))
