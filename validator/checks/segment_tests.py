"""The tests of one segment, declared or found, as the columns of its row."""

from dataclasses import replace

import numpy as np

from validator.analysis.groups import ar_shortfall, recalibrated, relative_bias
from validator.analysis.rows import too_few
from validator.checks.tables import between, correct_for_many, estimated, observed_to_expected
from validator.context import Context
from validator.data.samples import Rows
from validator.methods.arrays import Array, mean
from validator.methods.backtests import Backtest
from validator.methods.residuals import Residuals, odds_ratio
from validator.results import WITHHELD, Row

LEAST_OF_EACH_CLASS = 10  # in a segment whose AR is measured
# A segment is weak enough for the search to move past it where the default rules would report it.
CLEAR_P = 0.01
CLEAR_ODDS = (0.7, 1.3)
CLEAR_SHORTFALL = 0.15
CLEAR_BIAS = 0.1
P_COLUMNS = ("ratio_p", "shortfall_p", "bias_p")


def description(ctx: Context, rows: Rows) -> Row:
    row: Row = {"rows": len(rows), WITHHELD: too_few(ctx, rows)}
    if not ctx.classification:
        row["mean_prediction"] = mean(rows.score, rows.weight)
        row["mean_outcome"] = mean(rows.y, rows.weight)
        return row
    test = (rows if ctx.inputs.score_is_pd else recalibrated(ctx, rows)).backtest()
    row |= {"defaults": rows.defaults, "mean_pd": test.pd}
    return row | between("default_rate", test.rate, *test.interval)


def pd_tests(rows: Rows, fair: Array, prefix: str, variance: float | None = None) -> Row:
    """`variance` is that of the weighted defaults less the fair PDs, where those were fitted on
    these rows too. They then follow the outcomes, which leaves less to chance."""
    relative = replace(rows, score=fair).backtest()
    if variance:
        as_many_rows = rows.weight.sum() ** 2 * relative.pd * (1 - relative.pd) / variance
        if as_many_rows > relative.rows and relative.observed.lumps.alike:
            relative = Backtest(relative.pd, relative.rate, as_many_rows)
    row = {
        "evidence": max(rows.defaults, fair.sum()),
        **observed_to_expected(f"{prefix}_ratio", relative),
        **between(f"{prefix}_odds", *odds_ratio(relative)),
        "ratio_p": relative.two_sided,
        "shortfall_p": np.nan,
    }
    if min(rows.defaults, len(rows) - rows.defaults) >= LEAST_OF_EACH_CLASS:
        shortfall = ar_shortfall(rows, fair)
        row |= estimated(f"{prefix}_ar", rows.ranking().ar, least=-1, most=1)
        row |= estimated(f"{prefix}_shortfall", shortfall)
        row["shortfall_p"] = shortfall.p_above_zero
    return row


def bias_test(residuals: Residuals, inside: Array, prefix: str) -> Row:
    bias = relative_bias(residuals, inside)
    return estimated(f"{prefix}_bias", bias) | {"bias_p": residuals.p_value(inside)}


def is_weak(row: Row, prefix: str, tests: int = 1) -> bool:
    """`tests` is the number for which its p-values are yet to be corrected."""
    clear = CLEAR_P / tests
    if "bias_p" in row:
        return row["bias_p"] < clear and abs(row[f"{prefix}_bias"]) > CLEAR_BIAS
    low, high = CLEAR_ODDS
    is_off = row["ratio_p"] < clear and not low <= row[f"{prefix}_odds"] <= high
    ranks_poorly = row["shortfall_p"] < clear and row[f"{prefix}_shortfall"] > CLEAR_SHORTFALL
    return ranks_poorly or (is_off and row["evidence"] >= LEAST_OF_EACH_CLASS)


def correct(rows: list[Row]) -> None:
    for column in P_COLUMNS:
        correct_for_many(rows, column)


def least_p(row: Row) -> float:
    return float(np.nanmin([row.get(column, 1) for column in P_COLUMNS] + [1]))
