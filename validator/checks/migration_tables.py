"""The rating scale's tables of observed migration."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from validator.analysis.moves import DEFAULT, EXIT, Moves
from validator.analysis.rows import smallest_group
from validator.checks.tables import estimated, info, key, metric, table
from validator.context import Context
from validator.formats import percent
from validator.methods import migration
from validator.methods.arrays import Array, holm, mean, share
from validator.methods.backtests import mean_estimate
from validator.methods.stability import kish_rows
from validator.results import WITHHELD, Chart, Panel, Row, Series

MIGRATION = table(
    "Observed migration",
    info("started", "At the start", "count"),
    info("moves", "Rated again", "count"),
    metric("stable_share", "Same grade", "percent"),
    info("upgraded", "Better", "percent"),
    info("downgraded", "Worse", "percent"),
    metric("net_downgraded", "Worse less better", "points", interval=True, printed=False),
    info("direction_p", "p of no direction", "p", printed=False),
    metric("jump_share", "Two or more grades", "percent"),
    metric("upper_bandwidth", "Upper bandwidth", "index"),
    metric("lower_bandwidth", "Lower bandwidth", "index"),
    info("odd_move", "Move most out of order", printed=False),
    info("odd_excess", "Its excess over the shorter move", "points", printed=False),
    metric("order_p", "p of an ordered matrix (Holm)", "p", printed=False),
)
MATRIX = table(
    "Migration matrix",
    key("from_grade", "From", "grade"),
    key("to_grade", "To", "grade"),
    info("borrowers", "Borrowers", "count"),
    info("row_share", "Share of the grade", "percent"),
    info("z", "z", "ratio"),
    metric("z_p", "p", "p"),
    printed_rows=0,
)
METRICS = [column.name for column in MIGRATION.columns if column.role == "metric"]
WAYS_OUT = {"Default": DEFAULT, "Exit": EXIT}


@dataclass(frozen=True)
class Migration:
    total: Row
    cells: list[Row]
    charts: list[Chart]
    sentence: str


@dataclass(frozen=True)
class _Matrix:
    """A row for each grade; a column for each grade, then for each way out."""

    names: list[str]
    counts: Array
    weights: Array
    sizes: Array  # the effective number in each row who are rated again
    too_few: Array  # marks the rows that must not be shown

    @property
    def columns(self) -> list[str]:
        return [*self.names, *WAYS_OUT]

    @property
    def rated(self) -> Array:
        return self.weights[:, : len(self.names)]

    @property
    def shares(self) -> Array:
        return share(self.weights, self.weights.sum(axis=1, keepdims=True))

    @property
    def rated_shares(self) -> Array:
        return share(self.rated, self.rated.sum(axis=1, keepdims=True))


def migration_of(ctx: Context, names: list[str], moves: Moves) -> Migration:
    matrix = _matrix(ctx, names, moves)
    upper, lower = migration.bandwidths(matrix.rated)
    total = {
        **_directions(moves),
        "upper_bandwidth": upper,
        "lower_bandwidth": lower,
        **_most_out_of_order(matrix),
    }
    sentence = (
        f"Of borrowers who are rated again, {percent(total['stable_share'])} keep their grade, "
        f"{percent(total['upgraded'])} get a better one and {percent(total['downgraded'])} a worse."
    )
    has_row_to_show = matrix.counts[~matrix.too_few].any()
    return Migration(total, _cells(matrix), [_chart(matrix)] if has_row_to_show else [], sentence)


def _matrix(ctx: Context, names: list[str], moves: Moves) -> _Matrix:
    grades = len(names)
    column = moves.after.copy()
    for place, code in enumerate(WAYS_OUT.values(), grades):
        column[moves.after == code] = place
    counts = np.zeros((grades, grades + len(WAYS_OUT)), int)
    weights = np.zeros(counts.shape)
    np.add.at(counts, (moves.before, column), 1)
    np.add.at(weights, (moves.before, column), moves.weight)
    sizes = np.zeros(grades)
    borrowers = np.zeros(grades, int)
    for grade in range(grades):
        own = moves.before == grade
        borrowers[grade] = len(np.unique(moves.borrower[own]))
        if (own & moves.stay_rated).any():
            sizes[grade] = kish_rows(moves.weight[own & moves.stay_rated])
    too_few = (borrowers > 0) & (borrowers < smallest_group(ctx))
    return _Matrix(names, counts, weights, sizes, too_few)


def _directions(moves: Moves) -> Row:
    steps = (moves.after - moves.before)[moves.stay_rated]
    weight = moves.weight[moves.stay_rated]
    better = mean(steps < 0, weight)
    worse = mean(steps > 0, weight)
    size = kish_rows(weight)
    one_sided = migration.sign_test(max(better, worse) * size, min(better, worse) * size)
    return {
        "started": len(moves.before),
        "moves": len(steps),
        "stable_share": mean(steps == 0, weight),
        "upgraded": better,
        "downgraded": worse,
        **estimated("net_downgraded", mean_estimate(np.sign(steps), weight), least=-1, most=1),
        "direction_p": min(1.0, 2 * float(one_sided)),
        "jump_share": mean(np.abs(steps) >= 2, weight),
    }


def _most_out_of_order(matrix: _Matrix) -> Row:
    """The cell that most surely holds more borrowers than its neighbour nearer the diagonal."""
    shares = matrix.rated_shares
    nearer = migration.nearer_cells(shares)
    sizes = matrix.sizes[:, None]
    p_values = migration.sign_test(shares * sizes, nearer * sizes)
    p_values[np.isnan(nearer) | (shares + nearer == 0)] = np.nan
    if np.isnan(p_values).all():
        return {}
    start, end = divmod(int(np.nanargmin(p_values)), len(shares))
    move = "one from a small grade"
    if not matrix.too_few[start]:
        move = f"{matrix.names[start]} to {matrix.names[end]}"
    return {
        "odd_move": move,
        "odd_excess": shares[start, end] - nearer[start, end],
        "order_p": np.nanmin(holm(p_values.ravel())),
    }


def _cells(matrix: _Matrix) -> list[Row]:
    z = np.full(matrix.counts.shape, np.nan)
    z[:, : len(matrix.names)] = migration.z_statistics(matrix.rated_shares, matrix.sizes)
    shares = matrix.shares
    return [
        {
            "from_grade": matrix.names[start],
            "to_grade": matrix.columns[end],
            "borrowers": matrix.counts[start, end],
            "row_share": shares[start, end],
            "z": z[start, end],
            "z_p": ndtr(z[start, end]),
            WITHHELD: bool(matrix.too_few[start]),
        }
        for start, end in np.ndindex(matrix.counts.shape)
    ]


def _chart(matrix: _Matrix) -> Chart:
    shown = np.where(matrix.too_few[:, None], np.nan, matrix.shares)
    columns = zip(matrix.columns, shown.T, strict=True)
    panel = Panel(
        series=[Series(name=name, x=column) for name, column in columns],
        categories=matrix.names,
        x_label="To grade",
        y_label="From grade",
        x_format="percent",
    )
    return Chart(kind="heatmap", title="Observed migration", panels=[panel], sheet="matrix_shares")
