from scipy.special import ndtr

from validator.analysis.decision import GRADE_SETTINGS, has_own_scale, scale
from validator.analysis.held_out import has_separate_reference, reference_yardstick
from validator.analysis.quality import quality, quality_name
from validator.analysis.sampling import comparable_reference
from validator.checks.declare import Measurement, Parameters, check
from validator.checks.plots import bars
from validator.checks.tables import DEFAULTS, estimated, info, metric, table
from validator.context import Context
from validator.data.samples import Sample
from validator.errors import NotApplicable
from validator.formats import index
from validator.methods.arrays import mean, share
from validator.methods.ranking import Estimate
from validator.results import Chart, Row


@check(
    "Overfitting",
    "discrimination",
    revision=2,
    gap=table(
        "Development against validation",
        DEFAULTS,
        info("development", "Development", "index", interval=True),
        info("validation", "Validation", "index", interval=True),
        metric("ar_gap", "Drop in AR", "index", interval=True),
        metric("r2_gap", "Drop in R²", "index", interval=True),
        info("p_value", "p", "p"),
        info("narrower_book", "A narrower range of risk explains it", "flag", printed=False),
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
    on_grades=table(
        "AUC on grades against its initial value",
        DEFAULTS,
        info("initial_auc", "Initial AUC", "index"),
        info("current_auc", "AUC now", "index"),
        metric("grade_auc_decline", "Decline in AUC on grades", "index", interval=True),
        info("statistic", "S", "ratio"),
        metric("grade_decline_p", "One-sided p", "p"),
        depends_on=["model.initial_auc", *GRADE_SETTINGS],
    ),
)
def overfit(ctx: Context, params: Parameters) -> Measurement:
    """How much ranking power is lost between the development and the validation rows, and since the
    initial validation.

    The drop in accuracy ratio (R² for a regression) has an interval from the two samples'
    variances. It mixes overfitting with any real change in the population; a safer book explains it
    if its PDs promise no higher an AR. The ECB's statistic is S = (initial AUC - AUC now) / its
    standard error now. It treats the initial value as exact, so it raises more false alarms than
    its level says, and it means nothing unless that value was measured out of sample. Where the
    bank has a rating scale, the test is also made on grades, as the ECB asks.
    """
    rows = ctx.outcomes
    tables: dict[str, list[Row]] = {"gap": [], "initial": []}
    sentences = []
    charts = []
    if has_separate_reference(ctx):
        before = _ranking_power(ctx, ctx.reference)
        now = _ranking_power(ctx, ctx.data)
        tables["gap"].append(_gap(ctx, before, now))
        name = quality_name(ctx)
        sentences.append(
            f"{name} is {index(before.value)} on the development rows "
            f"and {index(now.value)} on the validation rows."
        )
        charts.append(_chart(name, before, now))

    initial = ctx.settings.model.initial_auc
    if initial is not None and ctx.classification:
        decline = _decline(initial, ctx.data.ranking.auc)
        tables["initial"].append({"defaults": rows.defaults, **decline})
        sentences.append(
            f"AUC is {index(decline['current_auc'])}, against {index(initial)} initially."
        )
        if has_own_scale(ctx):
            decline = _decline(initial, rows.ranking(scale(ctx).of(rows)).auc, prefix="grade_")
            tables["on_grades"] = [{"defaults": rows.defaults, **decline}]
            sentences.append(f"On grades it is {index(decline['current_auc'])}.")

    if not sentences:
        other_way = ", or model.initial_auc in the config" if ctx.classification else ""
        raise NotApplicable(
            f"This needs separate development data with outcomes (--reference){other_way}."
        )
    yardstick = reference_yardstick(ctx, "ar_gap", "r2_gap")
    return Measurement(" ".join(sentences), tables, charts=charts, yardstick=yardstick)


def _ranking_power(ctx: Context, sample: Sample) -> Estimate:
    if ctx.classification:
        return sample.ranking.ar  # the sample keeps its ranking, so it is sorted only once
    return quality(ctx, sample.outcomes, sample.outcomes.score)


def _gap(ctx: Context, before: Estimate, now: Estimate) -> Row:
    gap = before.minus(now)
    return {
        "defaults": ctx.outcomes.defaults if ctx.classification else None,
        **estimated("development", before, most=1),
        **estimated("validation", now, most=1),
        **estimated("ar_gap" if ctx.classification else "r2_gap", gap),
        "p_value": gap.p_value,
        "narrower_book": _is_narrower(ctx, now),
    }


def _is_narrower(ctx: Context, ar: Estimate) -> bool:
    """Once the riskiest are no longer booked, a true model ranks the rest less well."""
    if not ctx.classification or not ctx.inputs.score_is_pd:
        return False
    before = comparable_reference(ctx).everyone
    now = ctx.outcomes.draw(100_000, ctx.rng("narrower book"))
    is_safer = mean(now.score, now.weight) < 0.8 * mean(before.score, before.weight)
    return bool(is_safer and 2 * now.promised_auc(now.score, now.score) - 1 < ar.high + 0.03)


def _decline(initial: float, auc: Estimate, prefix: str = "") -> Row:
    decline = auc.scaled(-1, shift=initial)
    statistic = share(decline.value, decline.error)
    return {
        "initial_auc": initial,
        "current_auc": initial - decline.value,
        **estimated(f"{prefix}auc_decline", decline),
        "statistic": statistic,
        f"{prefix}decline_p": ndtr(-statistic),
    }


def _chart(name: str, before: Estimate, now: Estimate) -> Chart:
    return bars(
        f"{name} in each sample",
        ["Development", "Validation"],
        [estimated("quality", before, most=1), estimated("quality", now, most=1)],
        columns={"quality": ""},
        axis=name,
        form="real",
        printed=False,
    )
