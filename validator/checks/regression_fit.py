import numpy as np

from validator.analysis.held_out import quality
from validator.analysis.rows import too_few
from validator.checks.declare import Measurement, Parameters, check
from validator.checks.plots import column_series
from validator.checks.tables import ROWS, between, estimated, info, key, metric, table
from validator.context import Context
from validator.errors import NotApplicable
from validator.formats import index, real
from validator.methods.arrays import Z95, Array, equal_bands, mean, members, share, spread
from validator.methods.backtests import mean_estimate
from validator.methods.stability import kish_rows
from validator.results import WITHHELD, Chart, Panel, Series


@check(
    "Regression fit",
    "discrimination",
    expected_for="regression",
    total=table(
        "Error and bias",
        ROWS,
        metric("rmse", "RMSE", "real", interval=True),
        metric("mae", "MAE", "real", interval=True),
        metric("r2", "R²", "index", interval=True),
        metric("bias", "Bias", "real", interval=True),
        metric("relative_bias", "Bias / mean outcome", "percent", interval=True, printed=False),
        info("p_value", "Bias p", "p"),
        metric("spearman", "Rank correlation", "index", interval=True),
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
)
def regression_fit(ctx: Context, params: Parameters) -> Measurement:
    """How close a model of an amount, such as LGD or EAD, comes to the outcomes.

    Bias is the mean prediction less the mean outcome, so a negative bias understates losses. The rank correlation is
    Spearman's, with Fisher's interval. Bands are tenths of the predictions.
    """
    if ctx.classification:
        raise NotApplicable("This applies to regressions, and this is a PD model.")
    rows = ctx.outcomes
    error = rows.score - rows.y
    bias, squared, absolute = (
        mean_estimate(values, rows.weight, rows.cluster)
        for values in (error, error**2, np.abs(error))
    )
    ranks = [_weighted_ranks(values, rows.weight) for values in (rows.y, rows.score)]
    spearman = share(
        mean((ranks[0] - 0.5) * (ranks[1] - 0.5), rows.weight),
        spread(ranks[0], rows.weight) * spread(ranks[1], rows.weight),
    )
    reach = Z95 * np.sqrt(1.06 / max(kish_rows(rows.weight, rows.cluster) - 3, 1))
    total = {
        "rows": len(rows),
        **between("rmse", *np.sqrt(np.clip([squared.value, squared.low, squared.high], 0, None))),
        **estimated("mae", absolute, 0),
        **estimated("r2", quality(ctx, rows, rows.score)),
        **estimated("bias", bias),
        "p_value": bias.p_value,
        **estimated("relative_bias", bias.scaled(share(1, abs(mean(rows.y, rows.weight))))),
        **between(
            "spearman",
            spearman,
            *np.tanh(
                np.arctanh(np.clip(spearman, -0.999999, 0.999999)) + np.array([-reach, reach])
            ),
        ),
    }
    bounds, bands = equal_bands(rows.score, 10, rows.weight), []
    for number, at in enumerate(members(np.searchsorted(bounds, rows.score), len(bounds) + 1), 1):
        band = rows.take(at)
        observed, gap = (
            mean_estimate(values, band.weight, band.cluster) for values in (band.y, error[at])
        )
        bands.append(
            {
                "band": str(number),
                "rows": len(at),
                "predicted": mean(band.score, band.weight),
                **estimated("observed", observed),
                **estimated("band_bias", gap),
                WITHHELD: too_few(ctx, band),
            }
        )
    shown = [band for band in bands if not band[WITHHELD]]
    x, seen = [band["predicted"] for band in shown], column_series(shown, "observed")
    series = [
        Series(name="Observed", x=x, y=seen.x, low=seen.low, high=seen.high, style="points"),
        Series(name="Predicted", x=x, y=x, style="guide"),
    ]
    panel = Panel(series=series, x_label="Mean prediction", y_label="Mean outcome")
    return Measurement(
        f"The model predicts {real(mean(rows.score, rows.weight))} on "
        f"average and {real(mean(rows.y, rows.weight))} occurred. "
        f"Its R² is {index(total['r2'])}, and its rank correlation with the outcomes {index(spearman)}.",
        {"total": [total], "bands": bands},
        [Chart(kind="curves", title="Outcomes by band of prediction", panels=[panel])]
        if shown
        else [],
    )


def _weighted_ranks(values: Array, weight: Array) -> Array:
    tier = np.unique(values, return_inverse=True)[1]
    mass = np.bincount(tier, weight) / weight.sum()
    return (np.cumsum(mass) - mass / 2)[tier]
