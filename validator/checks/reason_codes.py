import numpy as np

from validator.analysis.attribution import attribution, explain
from validator.analysis.challengers import scorecards
from validator.analysis.decision import cutoff
from validator.analysis.optional import optional
from validator.analysis.reasons import BASELINES, baseline, wording
from validator.analysis.scorer import scorer_of
from validator.checks.declare import Measurement, Parameters, check
from validator.checks.plots import bars
from validator.checks.tables import ROWS, info, key, metric, proportion, table
from validator.context import Context
from validator.data.samples import Rows
from validator.errors import NotApplicable
from validator.formats import percent, real
from validator.methods.arrays import Array, mean, members, quantiles, share, spread
from validator.methods.shapley import overlap
from validator.results import Row, Untested


@check(
    "Reason codes",
    "decisions",
    revision=2,
    depends_on=["decision.cutoff", "decision.reason_baseline", "decision.reason_floor"],
    total=table(
        "Reasons for declines",
        info("declines", "Declines examined", "count"),
        metric("no_reason_share", "Declines with no reason", "percent", interval=True),
        info("mean_reasons", "Reasons each", "ratio"),
        metric(
            "baseline_change", "First reason changes with the baseline", "percent", interval=True
        ),
        metric("unworded_features", "Features without wording", "count"),
    ),
    reasons=table(
        "How often each reason is given",
        key("reason", "Reason"),
        metric("first_share", "As first reason", "percent"),
        metric("any_share", "Among the reasons", "percent"),
        printed_rows=0,
    ),
    deciles=table(
        "Agreement with the scorecard's reasons",
        key("decile", "Risk decile (10 is riskiest)"),
        ROWS,
        metric("scorecard_overlap", "Overlap", "ratio"),
        printed_rows=0,
    ),
)
def reason_codes(ctx: Context, params: Parameters) -> Measurement:
    """The principal reasons that declined applicants would be given.

    A reason is the sum of the SHAP values of the features that share its wording in the config; a missing value or
    special code is a reason of its own.
    At most four are given, each above a floor (decision.reason_floor), without which pure noise gets
    named. Contributions are measured against all applicants or against those just approved (decision.reason_baseline),
    and the report counts how often that choice changes the first reason. Where the scorecard benchmark runs, its
    reasons, from points lost against the average, are compared by decile of risk.
    """
    ctx.need_classifier()
    words = wording(ctx)
    everyone, chosen = ctx.data.rows, ctx.settings.decision.reason_baseline
    declined = everyone.take(everyone.score > cutoff(ctx))
    if not len(declined):
        raise NotApplicable("Nobody is declined at this cut-off: check decision.cutoff.")
    rows = declined.draw(max(30, scorer_of(ctx).shapley_sizes()[0] // 4), ctx.rng("reasons"))
    by_baseline = {
        name: words.reasons(rows.X, _contributions(ctx, rows, name)) for name in BASELINES
    }
    given = by_baseline[chosen]
    total = {
        "declines": len(rows),
        **proportion("no_reason_share", given[:, 0] < 0, rows.weight),
        "mean_reasons": mean((given >= 0).sum(axis=1), rows.weight),
        **proportion(
            "baseline_change",
            by_baseline["all"][:, 0] != by_baseline["just_approved"][:, 0],
            rows.weight,
        ),
        "unworded_features": sum(not feature.settings.reason for feature in ctx.features),
    }
    reasons: list[Row] = [
        {
            "reason": words.texts[i],
            "first_share": mean(given[:, 0] == i, rows.weight),
            "any_share": mean((given == i).any(axis=1), rows.weight),
        }
        for i in np.unique(given[given >= 0])
    ]
    reasons.sort(key=lambda row: (-row["first_share"], -row["any_share"]))
    notes = [
        f"Baseline: {BASELINES[chosen]}. Floor: {real(words.floor)} on the {scorer_of(ctx).link.scale} scale."
    ]
    untested: list[Untested] = []
    deciles: list[Row] = []
    if "scorecard_benchmark" in ctx.selected:
        deciles = (
            optional(
                ctx, "the comparison with the scorecard", lambda: _against_scorecard(ctx), untested
            )
            or []
        )
    summary = (
        f"{percent(total['no_reason_share'])} of declines have no reason, and the choice of "
        f"baseline changes the first reason for {percent(total['baseline_change'])}."
    )
    charts = []
    if reasons:
        summary = (
            f"The commonest first reason is '{reasons[0]['reason']}' "
            f"({percent(reasons[0]['first_share'])} of declines). {summary}"
        )
        legend = {"any_share": "Among the reasons", "first_share": "First reason"}
        charts.append(
            bars(
                "Reasons given",
                [row["reason"] for row in reasons],
                reasons,
                legend,
                "Share of declines",
                "percent",
                most=8,
            )
        )
    if deciles:
        summary += f" In the riskiest decile, {percent(deciles[-1]['scorecard_overlap'])} of reasons match the scorecard's."
    return Measurement(
        summary,
        {"total": [total], "reasons": reasons, "deciles": deciles},
        charts,
        notes,
        untested=untested,
    )


def _contributions(ctx: Context, rows: Rows, name: str) -> Array:
    if name == "all" and np.isin(rows.index, (found := attribution(ctx)).rows.index).all():
        return found.values[np.searchsorted(found.rows.index, rows.index)]
    return explain(scorer_of(ctx), rows.X, baseline(ctx, name), ctx.settings.seed)[0]


def _against_scorecard(ctx: Context) -> list[Row]:
    card = scorecards(ctx)[0]
    found, words = attribution(ctx), wording(ctx)
    rows, terms = found.rows, card.terms(found.rows.X)
    lost = terms - mean(terms, rows.weight)
    # The floor is set on the model's scale, so the scorecard is brought to the same spread.
    lost *= np.nan_to_num(
        share(spread(found.values.sum(axis=1), rows.weight), spread(lost.sum(axis=1), rows.weight))
    )
    same = overlap(words.reasons(rows.X, found.values), words.reasons(rows.X, lost))
    decile = np.searchsorted(quantiles(rows.score, np.arange(1, 10) / 10, rows.weight), rows.score)
    return [
        {
            "decile": str(number),
            "rows": len(at),
            "scorecard_overlap": mean(same[at], rows.weight[at]),
        }
        for number, at in enumerate(members(decile, 10), 1)
        if len(at)
    ]
