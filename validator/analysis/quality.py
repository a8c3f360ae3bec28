"""How good scores are, and by how much one set leads another, for PDs and for amounts."""

from validator.context import Context
from validator.data.samples import Rows
from validator.methods.arrays import Array, mean, spread
from validator.methods.backtests import mean_estimate
from validator.methods.ranking import Estimate


def quality_name(ctx: Context) -> str:
    return "AR" if ctx.classification else "R²"


def quality_per_lead(ctx: Context) -> int:
    """Leads are in AUC, and quality is AR. For a regression both are R²."""
    return 2 if ctx.classification else 1


def quality(ctx: Context, rows: Rows, score: Array) -> Estimate:
    """AR, or R² for a regression."""
    if ctx.classification:
        return rows.ranking(score).ar
    deviation = spread(rows.y, rows.weight)
    unexplained = ((rows.y - score) / deviation) ** 2
    # The outcomes' variance is estimated too. This term carries its error, and has a mean of zero.
    beyond_variance = ((rows.y - mean(rows.y, rows.weight)) / deviation) ** 2 - 1
    terms = 1 - unexplained + mean(unexplained, rows.weight) * beyond_variance
    return mean_estimate(terms, rows.weight, rows.cluster)


def lead(ctx: Context, rows: Rows, first: Array, second: Array) -> Estimate:
    """Paired difference in AUC, or in R² for a regression."""
    if ctx.classification:
        return rows.ranking(first).auc_over(rows.ranking(second))
    saved = (rows.y - second) ** 2 - (rows.y - first) ** 2
    variance = mean((rows.y - mean(rows.y, rows.weight)) ** 2, rows.weight)
    return mean_estimate(saved / variance, rows.weight, rows.cluster)


def standing_word(gain: Estimate) -> str:
    if gain.low > 0:
        return "leads"
    if gain.high < 0:
        return "trails"
    return "cannot be told apart from"
