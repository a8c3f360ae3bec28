import numpy as np
from pydantic import Field

from validator.analysis.attribution import attribution, explain
from validator.analysis.refits import NoRefit, cannot_score, order_resamples, recipe
from validator.analysis.scorer import scorer_of, scorer_of_refit
from validator.analysis.wording import scale_note
from validator.checks.declare import Measurement, Parameters, check
from validator.checks.plots import bars
from validator.checks.tables import ROWS, between, estimated, info, key, metric, table
from validator.context import Context
from validator.data.samples import Rows
from validator.data.tables.dates import periods
from validator.formats import percent
from validator.methods.arrays import Array, mean, members, quantiles
from validator.methods.backtests import mean_estimate
from validator.methods.columns import jitter
from validator.methods.ranking import order_of, rank_biased_overlap
from validator.methods.shapley import leaders, overlap, top_adverse
from validator.results import Chart, Row, Untested

CHANGES = {
    "noise": "Input noise",
    "background": "Another background",
    "explainer": "Explainer's own noise",
    "refit": "Refit",
}
FEWEST_IN_PERIOD = 30  # rows

Comparison = tuple[Array, Array]  # two sets of SHAP values for the same borrowers


class StabilityParameters(Parameters):
    noise: float = Field(
        0.02,
        gt=0,
        le=0.5,
        description="Standard deviation of the step, as a share of the percentile range.",
    )
    refit: bool = Field(
        True, description="Refit the estimator on resamples, which costs one or two trainings."
    )

    def prepare(self, ctx: Context) -> None:
        if self.refit:
            order_resamples(ctx)


@check(
    "SHAP stability",
    "explanations",
    revision=2,
    total=table(
        "Share of the top adverse features that stay the same",
        ROWS,
        info("top", "Features compared", "count"),
        metric("noise_overlap", "Reasons kept under noise", "percent", interval=True),
        metric("refit_overlap", "Reasons kept after a refit", "percent", interval=True),
        metric("background_overlap", "Kept with another background", "percent", interval=True),
        metric("explainer_overlap", "Explainer against itself", "percent", interval=True),
    ),
    rankings=table(
        "Agreement of the global ranking",
        key("change", "Change"),
        metric("rank_overlap", "Rank-biased overlap", "ratio"),
        printed_rows=0,
    ),
)
def shap_stability(ctx: Context, params: StabilityParameters) -> Measurement:
    """Whether the riskiest fifth of borrowers would be given the same reasons under changes that
    should not matter.

    A borrower's reasons are the four largest positive SHAP values; fewer where there are under
    twelve features, since chance alone would then give a high overlap. They are compared after
    moving every input by a small normal step in percentile, after refitting the estimator on a
    resample, and against another background. With development data the refit is compared with the
    model; without, two refits on the validation data are compared with each other. A refit counts
    only if it reproduces the model about as well as it does a second refit. Where SHAP is sampled,
    both sides of a comparison use the same draws, and the explainer's own noise is shown apart.
    Global rankings are compared by rank-biased overlap (persistence 0.9), across periods too.
    """
    rows = _risky_rows(ctx)
    others = _background(ctx, "stable")
    own = _values(ctx, rows.X, others)
    comparisons = _small_changes(ctx, rows.X, others, own, params.noise)
    untested: list[Untested] = []
    try:
        comparisons["refit"] = _after_refit(ctx, params, rows.X, others, own)
    except NoRefit as reason:
        untested.append(Untested.because("reasons after a refit", reason, "refit_overlap"))
    total = _reasons_kept(comparisons, rows.weight, top=leaders(len(ctx.features)))
    rankings = _rankings(comparisons, rows.weight) + _by_period(ctx)

    note = (
        f"On {len(rows):,} of the riskiest fifth, against backgrounds of {len(others):,} rows. "
        f"{scale_note(ctx)}"
    )
    return Measurement(
        summary=_summary(total),
        tables={"total": [total], "rankings": rankings},
        charts=[_chart(total, list(comparisons))],
        notes=[note],
        untested=untested,
    )


def _risky_rows(ctx: Context) -> Rows:
    affordable, _ = scorer_of(ctx).shapley_sizes()
    everyone = ctx.data.rows
    riskiest = everyone.take(everyone.score >= quantiles(everyone.score, 0.8, everyone.weight))
    return riskiest.draw(min(1000, max(30, affordable // 4)), ctx.rng("stability"))


def _background(ctx: Context, purpose: str) -> Array:
    _, affordable = scorer_of(ctx).shapley_sizes()
    return ctx.data.rows.representative(min(affordable, 1000), ctx.rng(purpose))


def _values(ctx: Context, rows: Array, others: Array) -> Array:
    values, _ = explain(scorer_of(ctx), rows, others, ctx.settings.seed)
    return values


def _small_changes(
    ctx: Context, rows: Array, others: Array, own: Array, noise: float
) -> dict[str, Comparison]:
    scorer = scorer_of(ctx)
    noisy = jitter(rows, ctx.data.rows.X, ctx.kinds, noise, ctx.rng("noise"))
    moved = _values(ctx, noisy, others)
    rebased = _values(ctx, rows, _background(ctx, "alternative"))
    redrawn = own
    if not scorer.exact_shapley:
        redrawn, _ = explain(scorer, rows, others, ctx.settings.seed + 1)
    return {"noise": (own, moved), "background": (own, rebased), "explainer": (own, redrawn)}


def _after_refit(
    ctx: Context, params: StabilityParameters, rows: Array, others: Array, own: Array
) -> Comparison:
    """A refit against the model or, without development data, against a second refit."""
    if not params.refit:
        raise NoRefit("it is switched off")
    found = recipe(ctx)
    needed = 1 if found.developed_on else 2
    refitted = []
    for pending in found.refits[:needed]:
        try:
            values, _ = explain(scorer_of_refit(ctx, pending()), rows, others, ctx.settings.seed)
        except ValueError as error:
            raise cannot_score(error) from error
        refitted.append(values)
    second = refitted[1] if len(refitted) > 1 else own
    return refitted[0], second


def _reasons_kept(comparisons: dict[str, Comparison], weight: Array, top: int) -> Row:
    total: Row = {"rows": len(weight), "top": top}
    for name, (first, second) in comparisons.items():
        kept = overlap(top_adverse(first, top), top_adverse(second, top))
        total |= estimated(f"{name}_overlap", mean_estimate(kept, weight), least=0, most=1)
    return total


def _order(values: Array, weight: Array) -> Array:
    return order_of(mean(np.abs(values), weight))


def _rankings(comparisons: dict[str, Comparison], weight: Array) -> list[Row]:
    rows = []
    for name, (first, second) in comparisons.items():
        agreement = rank_biased_overlap(_order(first, weight), _order(second, weight))
        rows.append({"change": CHANGES[name], "rank_overlap": agreement})
    return rows


def _by_period(ctx: Context) -> list[Row]:
    if ctx.data.dates is None:
        return []
    found = attribution(ctx)
    whole = order_of(found.importance)
    period = periods(ctx.data.dates)
    positions = members(period.codes[found.rows.index], len(period.categories))
    rows = []
    for name, at in zip(period.categories, positions, strict=True):
        if len(at) >= FEWEST_IN_PERIOD:
            agreement = rank_biased_overlap(whole, _order(found.values[at], found.rows.weight[at]))
            rows.append({"change": f"Period {name}", "rank_overlap": agreement})
    return rows


def _summary(total: Row) -> str:
    kept = percent(total["noise_overlap"])
    summary = f"Risky borrowers keep {kept} of their top reasons when inputs move slightly"
    if "refit_overlap" in total:
        summary += f", and {percent(total['refit_overlap'])} after a refit"
    return f"{summary}."


def _chart(total: Row, changes: list[str]) -> Chart:
    drawn = []
    for name in changes:
        column = f"{name}_overlap"
        low, high = total[f"{column}_low"], total[f"{column}_high"]
        drawn.append(between("same", total[column], low, high))
    return bars(
        "Reasons that stay the same",
        [CHANGES[name] for name in changes],
        drawn,
        columns={"same": ""},
        axis="Overlap",
        form="percent",
    )
