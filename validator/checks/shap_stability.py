from contextlib import suppress

import numpy as np
from pydantic import Field
from scipy.special import stdtrit

from validator.analysis.attribution import attribution, background, explain
from validator.analysis.refits import (
    NoRefit,
    Pending,
    cannot_score,
    further_refits,
    order_resamples,
    recipe,
)
from validator.analysis.scorer import structure_of, structure_of_refit
from validator.analysis.wording import number_drawn, scale_note
from validator.checks.declare import Measurement, Parameters, check
from validator.checks.plots import bars
from validator.checks.tables import ROWS, between, info, key, metric, table
from validator.context import Context
from validator.data.samples import Rows
from validator.data.tables.dates import periods
from validator.formats import percent, plural
from validator.methods.arrays import Z95, Array, mean, members, quantiles
from validator.methods.backtests import mean_estimate
from validator.methods.columns import jitter
from validator.methods.ranking import order_of, rank_biased_overlap
from validator.methods.rates import rate_interval
from validator.methods.shapley import leaders, overlap, top_adverse
from validator.methods.stability import kish_rows
from validator.results import Chart, Row, Untested

CHANGES = {
    "noise": "Input noise",
    "background": "Another background",
    "explainer": "Explainer's own noise",
    "refit": "Refit",
}
MOST_BACKGROUND = 1000  # rows
FEWEST_IN_PERIOD = 30  # rows
USUAL_SCATTER_FREEDOM = 4  # what the usual scatter counts for, beside a run's own draws

Comparison = tuple[Array, Array]  # two sets of SHAP values for the same borrowers


class StabilityParameters(Parameters):
    noise: float = Field(
        0.02,
        gt=0,
        le=0.5,
        description="Standard deviation of the step, as a share of the percentile range.",
    )
    refit: bool = Field(
        True,
        description="Refit the estimator on resamples: once or twice, or more where that is quick.",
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
    Models that train quickly are refitted up to eight times, and the overlaps averaged. The
    intervals of a refit and of a background allow for the scatter from one draw to the next: that
    seen in this run, pooled with what is usual. Global rankings are compared by rank-biased overlap
    (persistence 0.9), across periods too.
    """
    rows = _risky_rows(ctx)
    others = background(ctx, "stable", most=MOST_BACKGROUND)
    own = _values(ctx, rows.X, others)
    comparisons = _small_changes(ctx, rows.X, others, own, params.noise)
    untested: list[Untested] = []
    try:
        comparisons["refit"] = _after_refit(ctx, params, rows.X, others, own)
    except NoRefit as reason:
        untested.append(Untested.because("reasons after a refit", reason, "refit_overlap"))
    top = leaders(len(ctx.features))
    total = _reasons_kept(comparisons, rows, top, _usual_scatter(len(others)))
    rankings = _rankings(comparisons, rows.weight) + _by_period(ctx)

    note = (
        f"On {len(rows):,} of the riskiest fifth, "
        f"against backgrounds of {number_drawn(ctx, len(others))} rows. {scale_note(ctx)}"
    )
    if "refit" in comparisons:
        compared = plural(len(comparisons["refit"]), "comparison")
        note += f" The overlap after a refit rests on {compared}."
    return Measurement(
        summary=_summary(total),
        tables={"total": [total], "rankings": rankings},
        charts=[_chart(total, list(comparisons))],
        notes=[note],
        untested=untested,
    )


def _risky_rows(ctx: Context) -> Rows:
    affordable, _ = structure_of(ctx).shapley_sizes()
    everyone = ctx.data.rows
    riskiest = everyone.take(everyone.score >= quantiles(everyone.score, 0.8, everyone.weight))
    return riskiest.draw(min(1000, max(30, affordable // 4)), ctx.rng("stability"))


def _values(ctx: Context, rows: Array, others: Array) -> Array:
    values, _ = explain(structure_of(ctx), rows, others, ctx.settings.seed)
    return values


def _small_changes(
    ctx: Context, rows: Array, others: Array, own: Array, noise: float
) -> dict[str, list[Comparison]]:
    scorer = structure_of(ctx)
    noisy = jitter(rows, ctx.data.rows.X, ctx.kinds, noise, ctx.rng("noise"))
    moved = _values(ctx, noisy, others)
    rebased = _values(ctx, rows, background(ctx, "alternative", most=MOST_BACKGROUND))
    redrawn = own
    if not scorer.exact_shapley:
        redrawn, _ = explain(scorer, rows, others, ctx.settings.seed + 1)
    return {"noise": [(own, moved)], "background": [(own, rebased)], "explainer": [(own, redrawn)]}


def _after_refit(
    ctx: Context, params: StabilityParameters, rows: Array, others: Array, own: Array
) -> list[Comparison]:
    """Refits against the model or, without development data, against each other in pairs."""
    if not params.refit:
        raise NoRefit("it is switched off")

    def explained(pending: Pending) -> Array:
        try:
            values, _ = explain(structure_of_refit(ctx, pending()), rows, others, ctx.settings.seed)
        except ValueError as error:
            raise cannot_score(error) from error
        return values

    found = recipe(ctx)
    needed = 1 if found.developed_on else 2
    refitted = [explained(pending) for pending in found.refits[:needed]]
    for pending in further_refits(ctx, used=needed):
        with suppress(NoRefit):  # the interval widens to match the refits that there are
            refitted.append(explained(pending))
    if found.developed_on:
        return [(values, own) for values in refitted]
    return list(zip(refitted[::2], refitted[1::2], strict=False))


def _reasons_kept(
    comparisons: dict[str, list[Comparison]], rows: Rows, top: int, scatter: dict[str, float]
) -> Row:
    total: Row = {"rows": len(rows), "top": top}
    for name, draws in comparisons.items():
        kept = [overlap(top_adverse(one, top), top_adverse(other, top)) for one, other in draws]
        value, low, high = mean_overlap(np.transpose(kept), rows, scatter.get(name, 0))
        if all(np.array_equal(one, other) for one, other in draws):
            low = high = value  # an exact explainer, or a background of every row: nothing is drawn
        total |= between(f"{name}_overlap", value, low, high)
    return total


def _usual_scatter(background_rows: int) -> dict[str, float]:
    """The standard deviation of an overlap v from one draw to the next, over sqrt(v (1 - v)).

    A refit or a background moves every borrower's reasons at once, so more borrowers do not average
    it out. docs/levels.md gives the coverage that these figures lead to.
    """
    return {"refit": 0.07, "background": 1 / np.sqrt(background_rows)}


def mean_overlap(kept: Array, rows: Rows, usual_scatter: float) -> tuple[float, float, float]:
    """With its interval's ends. `kept` has a row for each borrower and a column for each draw.

    The draws' variance is pooled with the usual one, as in the moderated t of Smyth (2004), so
    that a single draw has an interval too. The interval is that of a share with the same variance,
    which keeps a width at 100%.
    """
    by_rows = mean_estimate(kept.mean(axis=1), rows.weight, rows.cluster)
    value = float(np.clip(by_rows.value, 0, 1))
    draws = kept.shape[1]
    unit = value * (1 - value)  # of the variances below
    if unit > 1e-12 and by_rows.error > 0:
        of_rows = by_rows.error**2 / unit
        own_squares = draws * np.var(mean(kept, rows.weight)) / unit
    else:
        of_rows = 1 / kish_rows(rows.weight, rows.cluster)
        own_squares = 0
    freedom = USUAL_SCATTER_FREEDOM + draws - 1
    pooled = (USUAL_SCATTER_FREEDOM * usual_scatter**2 + own_squares) / freedom
    of_draws = (stdtrit(freedom, 0.975) / Z95) ** 2 * pooled / draws
    return value, *rate_interval(value, 1 / (of_rows + of_draws))


def _order(values: Array, weight: Array) -> Array:
    return order_of(mean(np.abs(values), weight))


def _rankings(comparisons: dict[str, list[Comparison]], weight: Array) -> list[Row]:
    rows = []
    for name, draws in comparisons.items():
        orders = [(_order(first, weight), _order(second, weight)) for first, second in draws]
        agreement = np.mean([rank_biased_overlap(*pair) for pair in orders])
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
