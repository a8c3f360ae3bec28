import numpy as np

from validator.analysis.in_sample import doubt_if_in_sample
from validator.analysis.pools import pools
from validator.analysis.quality import quality
from validator.analysis.rows import too_few
from validator.checks import pool_tables
from validator.checks.declare import Measurement, Parameters, check
from validator.checks.plots import column_against, picture_of
from validator.checks.tables import ROWS, between, estimated, info, key, metric, table
from validator.context import Context
from validator.data.samples import Rows
from validator.errors import NotApplicable
from validator.formats import index, real
from validator.methods.arrays import Z95, Array, equal_bands, mean, members, share, spread
from validator.methods.backtests import mean_estimate
from validator.methods.ranking import Estimate
from validator.results import WITHHELD, Chart, Panel, Row, Series

BANDS_TITLE = "Outcomes by band of prediction"


@check(
    "Regression fit",
    "calibration",
    revision=2,
    expected_for="regression",
    total=table(
        "Error and bias",
        ROWS,
        metric("rmse", "RMSE", "real", interval=True),
        metric("mae", "MAE", "real", interval=True),
        metric("r2", "R²", "index", interval=True, area="discrimination"),
        metric("bias", "Bias", "real", interval=True),
        metric("relative_bias", "Bias / mean outcome", "percent", interval=True, printed=False),
        info("p_value", "Bias p", "p"),
        metric("spearman", "Rank correlation", "index", interval=True, area="discrimination"),
    ),
    bands=table(
        "By band of prediction",
        key("band", "Band"),
        ROWS,
        info("predicted", "Predicted", "real"),
        metric("observed", "Observed", "real", interval=True),
        metric("band_bias", "Bias", "real", interval=True),
        printed_rows=10,
    ),
    underestimation=pool_tables.UNDERESTIMATION,
    pools=pool_tables.POOLS,
    ranking=pool_tables.RANKING,
    initial=pool_tables.INITIAL,
    stability=pool_tables.STABILITY,
)
def regression_fit(ctx: Context, params: Parameters) -> Measurement:
    """How close a model of an amount, such as LGD or EAD, comes to the outcomes.

    Bias is the mean prediction less the mean outcome, so a negative bias understates losses. The
    rank correlation is Spearman's, with a delta-method interval. Bands are tenths of the
    predictions. The ECB's t-test is one-sided, on outcomes less estimates, so a small p means that
    the estimates are too low; by pool it is also Holm-corrected. The generalised AUC is (D + 1) / 2
    for Somers' D of the outcome's class given the pool, and S = (initial - now) / its standard
    error. The PSI compares the pools' shares in the first and the last period, or else in the
    development and the validation data.
    """
    if ctx.classification:
        raise NotApplicable("This applies to regressions, and this is a PD model.")
    rows = ctx.outcomes
    total = _total(ctx, rows)
    bands = _bands(ctx, rows)

    predicted = real(mean(rows.score, rows.weight))
    observed = real(mean(rows.y, rows.weight))
    spearman = index(total["spearman"])
    summary = (
        f"The model predicts {predicted} on average and {observed} occurred. "
        f"Its R² is {index(total['r2'])}, and its rank correlation with the outcomes {spearman}."
    )
    classes = pools(ctx)
    ranking = pool_tables.ranking(ctx, classes)
    tables = {
        "total": [total],
        "bands": bands,
        "underestimation": [pool_tables.t_test(rows, "underestimation_p")],
        "pools": pool_tables.by_pool(ctx, classes),
        "ranking": [ranking],
        "initial": pool_tables.against_initial(ctx, ranking),
        "stability": pool_tables.stability(ctx, classes),
    }
    charts = _charts(bands)
    return Measurement(
        summary,
        tables,
        charts,
        notes=[classes.how],
        doubt=doubt_if_in_sample(ctx),
        gist=(
            f"Its estimates average {predicted}, and the outcomes {observed}; "
            f"their rank correlation, where 0 is chance and 1 is perfect, is {spearman}."
        ),
        picture=picture_of(charts, panel=0, title=BANDS_TITLE),
    )


def _total(ctx: Context, rows: Rows) -> Row:
    error = rows.score - rows.y
    bias = _mean_of(error, rows)
    squared = _mean_of(error**2, rows)
    rmse = np.sqrt(np.clip([squared.value, squared.low, squared.high], 0, None))
    mean_outcome = mean(rows.y, rows.weight)
    return {
        "rows": len(rows),
        **between("rmse", *rmse),
        **estimated("mae", _mean_of(np.abs(error), rows), least=0),
        **estimated("r2", quality(ctx, rows, rows.score)),
        **estimated("bias", bias),
        "p_value": bias.p_value,
        **estimated("relative_bias", bias.scaled(share(1, abs(mean_outcome)))),
        **between("spearman", *_spearman(rows)),
    }


def _mean_of(values: Array, rows: Rows) -> Estimate:
    return mean_estimate(values, rows.weight, rows.cluster)


def _spearman(rows: Rows) -> tuple[float, float, float]:
    """With the ends of its interval."""
    observed = _weighted_ranks(rows.y, rows.weight)
    predicted = _weighted_ranks(rows.score, rows.weight)
    scale = spread(observed, rows.weight) * spread(predicted, rows.weight)
    products = (observed - 0.5) * (predicted - 0.5)
    value = share(mean(products, rows.weight), scale)

    # A row counts through its own ranks, and through those of the rows that it pushes up.
    pushed = _sum_above(observed, predicted - 0.5, rows)
    pushed += _sum_above(predicted, observed - 0.5, rows)
    error = _mean_of(share(products + pushed, scale), rows).error
    held = np.clip(value, -0.999999, 0.999999)
    reach = Z95 * error / (1 - held**2)
    return value, np.tanh(np.arctanh(held) - reach), np.tanh(np.arctanh(held) + reach)


def _sum_above(ranks: Array, values: Array, rows: Rows) -> Array:
    """For each row, the values of those that outrank it, weighted. Ties count half."""
    tier = np.unique(ranks, return_inverse=True)[1]
    sums = np.bincount(tier, rows.weight * values) / rows.weight.sum()
    return (sums.sum() - np.cumsum(sums) + sums / 2)[tier]


def _weighted_ranks(values: Array, weight: Array) -> Array:
    """Between 0 and 1. Ties share the middle of their range."""
    tier = np.unique(values, return_inverse=True)[1]
    mass = np.bincount(tier, weight) / weight.sum()
    return (np.cumsum(mass) - mass / 2)[tier]


def _bands(ctx: Context, rows: Rows) -> list[Row]:
    bounds = equal_bands(rows.score, 10, rows.weight)
    positions = members(np.searchsorted(bounds, rows.score), len(bounds) + 1)
    return [_band(ctx, number, rows.take(at)) for number, at in enumerate(positions, 1)]


def _band(ctx: Context, number: int, rows: Rows) -> Row:
    return {
        "band": str(number),
        "rows": len(rows),
        "predicted": mean(rows.score, rows.weight),
        **estimated("observed", _mean_of(rows.y, rows)),
        **estimated("band_bias", _mean_of(rows.score - rows.y, rows)),
        WITHHELD: too_few(ctx, rows),
    }


def _charts(bands: list[Row]) -> list[Chart]:
    shown = [band for band in bands if not band[WITHHELD]]
    if not shown:
        return []
    predicted = [band["predicted"] for band in shown]
    series = [
        column_against(predicted, shown, "observed", "Observed"),
        Series(name="Predicted", x=predicted, y=predicted, style="guide"),
    ]
    panel = Panel(series=series, x_label="Mean prediction", y_label="Mean outcome")
    return [Chart(kind="curves", title=BANDS_TITLE, panels=[panel])]
