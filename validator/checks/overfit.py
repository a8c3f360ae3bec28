from scipy.special import ndtr

from validator.analysis.held_out import has_separate_reference, quality
from validator.checks.declare import Measurement, Parameters, check
from validator.checks.plots import bars
from validator.checks.tables import DEFAULTS, estimated, info, metric, table
from validator.context import Context
from validator.errors import NotApplicable
from validator.formats import index
from validator.methods.arrays import share


@check(
    "Overfitting",
    "discrimination",
    gap=table(
        "Development against validation",
        DEFAULTS,
        info("development", "Development", "index", interval=True),
        info("validation", "Validation", "index", interval=True),
        metric("ar_gap", "Drop in AR", "index", interval=True),
        metric("r2_gap", "Drop in R²", "index", interval=True),
        info("p_value", "p", "p"),
    ),
    initial=table(
        "AUC against its initial value",
        DEFAULTS,
        info("initial_auc", "Initial AUC", "index"),
        info("current_auc", "AUC now", "index"),
        metric("auc_decline", "Decline in AUC", "index", interval=True),
        info("statistic", "S", "ratio"),
        metric("decline_p", "One-sided p", "p"),
        depends_on=["model.initial_auc"],
    ),
)
def overfit(ctx: Context, params: Parameters) -> Measurement:
    """How much ranking power is lost between the development and the validation rows, and since the initial validation.

    The drop in accuracy ratio (R² for a regression) has an interval from the two samples' variances. It mixes
    overfitting with any real change in the population. The ECB's statistic is S = (initial AUC - AUC now) / its
    standard error now. It treats the initial value as exact, so it raises more false alarms than its level says, and it
    means nothing unless that value was measured out of sample.
    """
    rows, initial = ctx.outcomes, ctx.settings.model.initial_auc
    name, defaults = ("AR", rows.defaults) if ctx.classification else ("R²", None)
    found = Measurement("", {"gap": [], "initial": []})
    if has_separate_reference(ctx):
        before, now = (
            s.ranking.ar if ctx.classification else quality(ctx, s.outcomes, s.outcomes.score)
            for s in (ctx.reference, ctx.data)
        )
        gap = before.minus(now)
        found.tables["gap"] = [
            {
                "defaults": defaults,
                **estimated("development", before, most=1),
                **estimated("validation", now, most=1),
                **estimated("ar_gap" if ctx.classification else "r2_gap", gap),
                "p_value": gap.p_value,
            }
        ]
        found.summary = f"{name} is {index(before.value)} on the development rows and {index(now.value)} on the validation rows."
        drawn = [estimated("quality", estimate, most=1) for estimate in (before, now)]
        found.charts.append(
            bars(
                f"{name} in each sample",
                ["Development", "Validation"],
                drawn,
                {"quality": ""},
                name,
                "real",
                printed=False,
            )
        )
    if initial is not None and ctx.classification:
        decline = ctx.data.ranking.auc.scaled(-1, initial)
        statistic = share(decline.value, decline.error)
        found.tables["initial"] = [
            {
                "defaults": defaults,
                "initial_auc": initial,
                "current_auc": initial - decline.value,
                **estimated("auc_decline", decline),
                "statistic": statistic,
                "decline_p": ndtr(-statistic),
            }
        ]
        found.summary = f"{found.summary} AUC is {index(initial - decline.value)}, against {index(initial)} initially.".strip()
    if not found.summary:
        raise NotApplicable(
            "This needs separate development data with outcomes (--reference), or model.initial_auc in the config."
        )
    return found
