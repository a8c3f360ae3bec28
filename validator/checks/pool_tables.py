"""The ECB's tools for LGD, CCF and EAD, as tables of the regression check."""

import numpy as np
from scipy.special import ndtr, stdtr

from validator.analysis.decision import GRADE_SETTINGS, has_own_scale, scale
from validator.analysis.groups import named_parts
from validator.analysis.pools import Pools
from validator.analysis.rows import too_few
from validator.checks.tables import ROWS, correct_for_many, estimated, info, key, metric, table
from validator.context import Context
from validator.data.samples import Rows
from validator.data.tables.dates import periods
from validator.methods.arrays import Array, mean
from validator.methods.backtests import mean_estimate
from validator.methods.generalised_auc import generalised_auc
from validator.methods.stability import kish_rows, psi
from validator.results import WITHHELD, Row

POOL_SETTINGS = [*GRADE_SETTINGS, "model.parameter"]
ESTIMATE = info("mean_estimate", "Mean estimate", "real")
OUTCOME = info("mean_outcome", "Mean outcome", "real")
STATISTIC = info("t", "t", "ratio")
UNDERESTIMATION = table(
    "One-sided t-test",
    ROWS,
    ESTIMATE,
    OUTCOME,
    STATISTIC,
    metric("underestimation_p", "p of underestimation", "p"),
)
POOLS = table(
    "One-sided t-tests by pool",
    key("pool", "Pool", "grade"),
    ROWS,
    ESTIMATE,
    OUTCOME,
    STATISTIC,
    metric("pool_underestimation_p", "p", "p"),
    metric("pool_holm_p", "p (Holm)", "p"),
    printed_rows=20,
    depends_on=POOL_SETTINGS,
)
RANKING = table(
    "Generalised AUC",
    ROWS,
    metric("gauc", "Generalised AUC", "index", interval=True, area="discrimination"),
    info("gauc_error", "Standard error", "real"),
    depends_on=POOL_SETTINGS,
)
INITIAL = table(
    "Generalised AUC against its initial value",
    ROWS,
    info("initial_gauc", "Initial value", "index"),
    info("current_gauc", "Now", "index"),
    info("statistic", "S", "ratio"),
    metric("gauc_decline_p", "p of a decline in gAUC", "p", area="discrimination"),
    depends_on=[*POOL_SETTINGS, "model.initial_auc"],
)
STABILITY = table(
    "Stability of the pools",
    info("start", "From"),
    info("end", "To"),
    info("rows", "Rows in the smaller", "count"),
    metric("pool_psi", "PSI of the pools", "index", area="stability"),
    info("chance_level", "Chance gives up to", "index"),
    info("psi_p", "p", "p"),
    depends_on=POOL_SETTINGS,
)


def t_test(rows: Rows, name: str) -> Row:
    """A small p-value, under this name, means that the estimates are too low."""
    shortfall = mean_estimate(rows.y - rows.score, rows.weight, rows.cluster)
    with np.errstate(divide="ignore", invalid="ignore"):
        statistic = np.divide(shortfall.value, shortfall.error) if shortfall.value else 0.0
    # Unequal weights, like a borrower's several rows, leave fewer degrees of freedom.
    freedom = kish_rows(rows.weight, rows.cluster) - 1
    return {
        "rows": len(rows),
        "mean_estimate": mean(rows.score, rows.weight),
        "mean_outcome": mean(rows.y, rows.weight),
        "t": statistic if freedom > 0.5 else None,
        name: stdtr(freedom, -statistic) if freedom > 0.5 else np.nan,
    }


def by_pool(ctx: Context, pools: Pools) -> list[Row]:
    """Those that hold an outcome."""
    rows = ctx.outcomes
    found = []
    for pool in named_parts(pools.names, pools.of(ctx.data)[rows.index], rows):
        row = {"pool": pool.name, **t_test(pool.rows, "pool_underestimation_p")}
        row["pool_holm_p"] = row["pool_underestimation_p"]
        row[WITHHELD] = too_few(ctx, pool.rows)
        found.append(row)
    correct_for_many(found, "pool_holm_p")
    return found


def ranking(ctx: Context, pools: Pools) -> Row:
    rows = ctx.outcomes
    pool = pools.of(ctx.data)[rows.index]
    gauc = generalised_auc(pool, pools.of_outcomes(rows.y), rows.weight, rows.cluster)
    return {
        "rows": len(rows),
        **estimated("gauc", gauc, least=0, most=1),
        "gauc_error": gauc.error,
    }


def against_initial(ctx: Context, now: Row) -> list[Row]:
    """`now` is the row of `ranking`."""
    initial = ctx.settings.model.initial_auc
    if initial is None:
        return []
    statistic = (initial - now["gauc"]) / np.maximum(now["gauc_error"], 1e-9)
    row = {
        "rows": now["rows"],
        "initial_gauc": initial,
        "current_gauc": now["gauc"],
        "statistic": statistic,
        "gauc_decline_p": ndtr(-statistic),
    }
    return [row]


def stability(ctx: Context, pools: Pools) -> list[Row]:
    """From the first period to the last, or else from the development data."""
    rows = ctx.data.everyone
    pool = pools.of(ctx.data)
    period = None if ctx.data.dates is None else periods(ctx.data.dates)
    if period is not None and len(period.categories) > 1:
        first = period.codes == 0
        last = period.codes == len(period.categories) - 1
        shift = _shift(pools, pool[first], rows.take(first), pool[last], rows.take(last))
        return [{"start": period.categories[0], "end": period.categories[-1], **shift}]
    reference = ctx.inputs.reference
    if reference is None:
        return []
    if has_own_scale(ctx) and not scale(ctx).grades_alike(ctx.data, reference):
        return []
    if np.array_equal(reference.score, ctx.data.score):
        return []  # a sample is always stable against itself
    shift = _shift(pools, pools.of(reference), reference.everyone, pool, rows)
    return [{"start": "Development", "end": "Validation", **shift}]


def _shift(pools: Pools, first_pool: Array, first: Rows, last_pool: Array, last: Rows) -> Row:
    before = np.bincount(first_pool, first.weight, len(pools.names))
    after = np.bincount(last_pool, last.weight, len(pools.names))
    sizes = [kish_rows(rows.weight, rows.cluster) for rows in (first, last)]
    shift = psi(before, after, *sizes)
    return {
        "rows": min(len(first), len(last)),
        "pool_psi": shift.psi,
        "chance_level": shift.chance_level,
        "psi_p": shift.p_value,
    }
