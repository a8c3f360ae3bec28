import numpy as np
from pydantic import Field

from validator.analysis.attribution import attribution, explain
from validator.analysis.refits import NoRefit, cannot_score, order_resamples, recipe
from validator.analysis.scorer import scorer_of, scorer_of_refit
from validator.analysis.wording import scale_note
from validator.checks.declare import Measurement, Parameters, check
from validator.checks.plots import bars
from validator.checks.tables import ROWS, estimated, info, key, metric, table
from validator.context import Context
from validator.data.tables.dates import periods
from validator.formats import percent
from validator.methods.arrays import Array, mean, members, quantiles
from validator.methods.backtests import mean_estimate
from validator.methods.columns import jitter
from validator.methods.ranking import order_of, rank_biased_overlap
from validator.methods.shapley import leaders, overlap, top_adverse
from validator.results import Row, Untested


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
    """Whether the riskiest fifth of borrowers would be given the same reasons under changes that should not matter.

    A borrower's reasons are the four largest positive SHAP values; fewer where there are under twelve features, since
    chance alone would then give a high overlap. They are compared after moving every input by a small normal step in
    percentile, after refitting the estimator on a resample, and against another background. With development data the
    refit is compared with the model; without, two refits on the validation data are compared with each other. A
    refit counts only if it reproduces the model about as well as it does a second refit. Where SHAP is sampled, both
    sides of a comparison use the same draws, and the explainer's own noise is shown apart.
    Global rankings are compared by rank-biased overlap (persistence 0.9), across periods too.
    """
    scorer, seed, everyone = scorer_of(ctx), ctx.settings.seed, ctx.data.rows
    most, background_rows = scorer.shapley_sizes()
    riskiest = everyone.take(everyone.score >= quantiles(everyone.score, 0.8, everyone.weight))
    rows = riskiest.draw(min(1000, max(30, most // 4)), ctx.rng("stability"))
    top = leaders(len(ctx.features))
    others, alternative = (
        everyone.representative(min(background_rows, 1000), ctx.rng(name))
        for name in ("stable", "alternative")
    )
    own = explain(scorer, rows.X, others, seed)[0]
    noisy = jitter(rows.X, everyone.X, ctx.kinds, params.noise, ctx.rng("noise"))
    comparisons = {
        "noise": (own, explain(scorer, noisy, others, seed)[0]),
        "background": (own, explain(scorer, rows.X, alternative, seed)[0]),
        "explainer": (
            own,
            own if scorer.exact_shapley else explain(scorer, rows.X, others, seed + 1)[0],
        ),
    }
    notes = [
        f"On {len(rows):,} of the riskiest fifth, against backgrounds of {len(others):,} rows. {scale_note(ctx)}"
    ]
    untested: list[Untested] = []
    try:
        refits = _refit_values(ctx, params, rows.X, others)
        comparisons["refit"] = (refits[0], refits[1] if refits[1:] else own)
    except NoRefit as reason:
        untested.append(Untested.because("reasons after a refit", reason, "refit_overlap"))
    total: Row = {"rows": len(rows), "top": top}
    rankings = []
    for name, (first, second) in comparisons.items():
        same = overlap(top_adverse(first, top), top_adverse(second, top))
        total |= estimated(f"{name}_overlap", mean_estimate(same, rows.weight), 0, 1)
        rankings.append(
            {
                "change": _WORDS[name],
                "rank_overlap": rank_biased_overlap(
                    _order(first, rows.weight), _order(second, rows.weight)
                ),
            }
        )
    drawn = [
        {f"same{end}": total[f"{name}_overlap{end}"] for end in ("", "_low", "_high")}
        for name in comparisons
    ]
    after_refit = (
        f", and {percent(total['refit_overlap'])} after a refit" if "refit" in comparisons else ""
    )
    return Measurement(
        f"Risky borrowers keep {percent(total['noise_overlap'])} of their "
        f"top reasons when inputs move slightly{after_refit}.",
        {"total": [total], "rankings": rankings + _by_period(ctx)},
        [
            bars(
                "Reasons that stay the same",
                [_WORDS[name] for name in comparisons],
                drawn,
                {"same": ""},
                "Overlap",
                "percent",
            )
        ],
        notes,
        untested=untested,
    )


_WORDS = {
    "noise": "Input noise",
    "background": "Another background",
    "explainer": "Explainer's own noise",
    "refit": "Refit",
}


def _order(values: Array, weight: Array) -> Array:
    return order_of(mean(np.abs(values), weight))


def _refit_values(
    ctx: Context, params: StabilityParameters, rows: Array, others: Array
) -> list[Array]:
    if not params.refit:
        raise NoRefit("it is switched off")
    found = recipe(ctx)
    values = []
    for pending in found.refits[: 1 if found.developed_on else 2]:
        try:
            scorer = scorer_of_refit(ctx, pending())
            values.append(explain(scorer, rows, others, ctx.settings.seed)[0])
        except ValueError as error:
            raise cannot_score(error) from error
    return values


def _by_period(ctx: Context) -> list[Row]:
    if ctx.data.dates is None:
        return []
    found, period = attribution(ctx), periods(ctx.data.dates)
    whole = order_of(found.importance)
    return [
        {
            "change": f"Period {name}",
            "rank_overlap": rank_biased_overlap(
                whole, _order(found.values[at], found.rows.weight[at])
            ),
        }
        for name, at in zip(
            period.categories,
            members(period.codes[found.rows.index], len(period.categories)),
            strict=True,
        )
        if len(at) >= 30
    ]
