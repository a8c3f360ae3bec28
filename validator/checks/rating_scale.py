from dataclasses import dataclass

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
from validator.data.samples import Rows
from validator.formats import listing, percent
from validator.methods.arrays import Array, mean, members, share
from validator.methods.backtests import Backtest, concentration
from validator.methods.ranking import Estimate
from validator.results import WITHHELD, Chart, Panel, Row, Series, Untested


@dataclass(frozen=True)
class Moves:
    """Each borrower's score at one date and at the next."""

    before: Array
    after: Array
    weight: Array


@check(
    "Rating scale",
    "calibration",
    revision=2,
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

    Each grade's default rate is tested against that of the grade before it, one-sided and
    Holm-corrected. Concentration follows the ECB: for K grades with shares R, CV = sqrt(K sum (R -
    1/K)²) and HI = 1 + ln((CV² + 1) / K) / ln K; it says nothing of stand-in bands, which are equal
    by construction. Observed migration follows a borrower from each date to their next, or from the
    development data to the validation data.
    """
    ctx.need_classifier()
    ratings = scale(ctx)
    everyone = ctx.data.everyone
    codes = ratings.grade(everyone.score)
    shares = np.bincount(codes, everyone.weight, len(ratings.names)) / everyone.weight.sum()
    variation, herfindahl = concentration(shares)
    total = {
        "grades": len(shares),
        "declared": ratings.declared,
        "largest_share": shares.max(),
        "variation": variation,
        "herfindahl": herfindahl,
    }
    grades = _grades(ctx, ratings.names, codes, shares)
    tables = {"total": [total], "grades": grades}

    largest = ratings.names[shares.argmax()]
    summary = _order_sentence(grades)
    summary += f"The largest grade, {largest}, holds {percent(shares.max())} of borrowers."
    charts = [_shares_chart(ratings.names, grades)]
    moves = _moves_between_dates(ctx) or _moves_since_development(ctx)
    if moves is None:
        reason = "it needs the same borrowers at two dates: set data.id and data.date"
        left_out = Untested.because("observed migration", reason, "stable_share", "jump_share")
        return Measurement(summary, tables, charts=charts, untested=[left_out], area=_area(ctx))

    migration = _migration(ratings, moves)
    tables["migration"] = [migration]
    summary += f" Of borrowers seen twice, {percent(migration['stable_share'])} keep their grade."
    charts.append(_migration_chart(ratings, moves))
    return Measurement(summary, tables, charts=charts, area=_area(ctx))


def _area(ctx: Context) -> str | None:
    """Bands of points show their ranking, and must not make calibration look passed."""
    return "discrimination" if ctx.in_points else None


def _grades(ctx: Context, names: list[str], codes: Array, shares: Array) -> list[Row]:
    grades: list[Row] = []
    better = None  # the last grade that had outcomes
    for name, part, at in zip(names, shares, members(codes, len(names)), strict=True):
        row: Row = {"grade": name, "rows": len(at), "share": part, "follows": bool(grades)}
        rows = ctx.data.everyone.take(at).labelled
        if len(rows):
            row |= _outcomes(ctx, rows, better)
            better = rows
        grades.append(row)
    correct_for_many(grades, "p_value")
    return grades


def _outcomes(ctx: Context, rows: Rows, better: Rows | None) -> Row:
    test = rows.backtest()
    row = {"defaults": rows.defaults, **between("rate", test.rate, *test.interval)}
    given_away = []
    if better is not None:
        fall = _default_rate(better.backtest()).minus(_default_rate(test))
        row |= estimated("rate_fall", fall)
        row["p_value"] = ndtr(-fall.value / fall.error)
        if too_few(ctx, better):  # the fall from a small grade would give its rate away
            given_away = ["rate_fall", "p_value"]
    row[WITHHELD] = too_few(ctx, rows) or given_away
    return row


def _default_rate(test: Backtest) -> Estimate:
    """Half a default each way gives a grade without defaults an error above zero."""
    smoothed = (test.defaults + 0.5) / (test.rows + 1)
    return Estimate(test.rate, np.sqrt(smoothed * (1 - smoothed) / test.rows))


def _moves_between_dates(ctx: Context) -> Moves | None:
    data = ctx.data
    if data.ids is None or data.dates is None or data.everyone.cluster is None:
        return None
    when = pd.factorize(data.dates, sort=True)[0]  # -1 where there is no date
    order = np.lexsort((when, data.ids))
    earlier, later = order[:-1], order[1:]
    same_borrower = data.ids[earlier] == data.ids[later]
    in_sequence = (when[earlier] >= 0) & (when[earlier] < when[later])
    is_move = same_borrower & in_sequence
    if not is_move.any():
        return None
    earlier, later = earlier[is_move], later[is_move]
    return Moves(data.score[earlier], data.score[later], data.everyone.weight[later])


def _moves_since_development(ctx: Context) -> Moves | None:
    """From each borrower's last row in the development data."""
    data = ctx.data
    reference = ctx.inputs.reference
    if data.ids is None or reference is None or reference.ids is None:
        return None
    order = np.arange(len(reference.ids))
    if reference.dates is not None:
        order = np.argsort(reference.dates.to_numpy(), kind="stable")
    latest_first = order[::-1]
    _, last, now = np.intersect1d(reference.ids[latest_first], data.ids, return_indices=True)
    if not len(now):
        return None
    return Moves(reference.score[latest_first[last]], data.score[now], data.everyone.weight[now])


def _migration(ratings: Scale, moves: Moves) -> Row:
    steps = ratings.grade(moves.after) - ratings.grade(moves.before)
    return {
        "moves": len(steps),
        "stable_share": mean(steps == 0, moves.weight),
        "upgraded": mean(steps < 0, moves.weight),
        "downgraded": mean(steps > 0, moves.weight),
        "jump_share": mean(np.abs(steps) >= 2, moves.weight),
    }


def _order_sentence(grades: list[Row]) -> str:
    """With a space after it, or empty where there are no outcomes."""
    falls = [row["grade"] for row in grades if row.get("rate_fall", 0) > 0 and not row[WITHHELD]]
    if falls:
        return f"The default rate falls at grade {listing(falls)}. "
    if any(row.get(WITHHELD) for row in grades):
        return "Among the grades shown, none defaults less than a better one. "
    if any("rate" in row for row in grades):
        return "No grade defaults less than a better one. "
    return ""


def _shares_chart(names: list[str], grades: list[Row]) -> Chart:
    return bars(
        "Borrowers by grade",
        names,
        grades,
        columns={"share": ""},
        axis="Share of borrowers",
        form="percent",
        most=30,
        printed=False,
    )


def _migration_chart(ratings: Scale, moves: Moves) -> Chart:
    names = ratings.names
    totals = np.zeros((len(names), len(names)))
    np.add.at(totals, (ratings.grade(moves.before), ratings.grade(moves.after)), moves.weight)
    matrix = share(totals, totals.sum(axis=1, keepdims=True))
    panel = Panel(
        series=[Series(name=name, x=column) for name, column in zip(names, matrix.T, strict=True)],
        categories=names,
        x_label="To grade",
        y_label="From grade",
        x_format="percent",
    )
    return Chart(kind="heatmap", title="Observed migration", panels=[panel])
