import numpy as np

from validator.analysis.attribution import attribution
from validator.analysis.challengers import scorecards
from validator.analysis.decision import cutoff
from validator.analysis.optional import optional
from validator.analysis.reasons import BASELINES, contradicted, measured_reasons, wording
from validator.analysis.scorer import structure_of
from validator.checks import given_reasons
from validator.checks.declare import Measurement, Parameters, check
from validator.checks.plots import bars
from validator.checks.tables import ROWS, info, key, metric, proportion, table
from validator.context import Context
from validator.data.samples import Rows
from validator.errors import NotApplicable
from validator.formats import percent, real
from validator.methods.arrays import Array, mean, members, quantiles, share, spread
from validator.methods.shapley import overlap
from validator.results import Chart, Row, Untested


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
        metric("untrue_share", "Given against the own value", "percent", interval=True),
        info("untrue_declines", "Such declines", "count", printed=False),
        printed_rows=0,
    ),
    deciles=table(
        "Agreement with the scorecard's reasons",
        key("decile", "Risk decile (10 is riskiest)"),
        ROWS,
        metric("scorecard_overlap", "Overlap", "ratio"),
        printed_rows=0,
    ),
    given=given_reasons.GIVEN,
    distances=given_reasons.DISTANCES,
    contradicted=given_reasons.CONTRADICTED,
)
def reason_codes(ctx: Context, params: Parameters) -> Measurement:
    """The principal reasons that declined applicants would be given.

    A reason is the sum of the SHAP values of the features that share its wording in the config; a
    missing value or special code is a reason of its own. At most four are given, each above a floor
    (decision.reason_floor), without which pure noise gets named. Contributions are measured against
    all applicants or against those just approved (decision.reason_baseline), and the report counts
    how often that choice changes the first reason. Where the scorecard benchmark runs, its reasons,
    from points lost against the average, are compared by decile of risk.

    An applicant's own value contradicts a reason if at most 5% of borrowers have a safer one, and
    ten times as many a riskier one: no late payments, say. The safe end is the declared one, or
    else the one that the outcomes clearly show. The reasons in data.reasons are matched to the
    features by wording, label or name. Each applicant's list is compared with the measured one, as
    far as the shorter goes and under the baseline that suits it better; agreement is the share of
    reasons in both.
    """
    ctx.need_classifier()
    words = wording(ctx)
    rows = _declines(ctx)
    chosen = ctx.settings.decision.reason_baseline
    given = {name: measured_reasons(ctx, rows, name) for name in BASELINES}
    total = _total(ctx, rows, given, chosen)
    reasons = _reason_rows(ctx, rows, given[chosen])
    untested: list[Untested] = []
    deciles = None
    if "scorecard_benchmark" in ctx.selected:
        deciles = optional(
            ctx, "the comparison with the scorecard", lambda: _against_scorecard(ctx), untested
        )

    note = (
        f"Baseline: {BASELINES[chosen]}. "
        f"Floor: {real(words.floor)} ({structure_of(ctx).link.unit})."
    )
    found = Measurement(
        summary=_summary(total, reasons, deciles),
        tables={"total": [total], "reasons": reasons, "deciles": deciles or []},
        charts=[_chart(reasons)] if reasons else [],
        notes=[note],
        untested=untested,
    )
    given_reasons.add_to(found, ctx)
    named = {row["reason"] for row in reasons + found.tables.get("contradicted", [])}
    found.features_of = {text: _behind(ctx, words.texts.index(text)) for text in sorted(named)}
    return found


def _behind(ctx: Context, place: int) -> list[str]:
    words = wording(ctx)
    features = np.flatnonzero((words.usual == place) | (words.when_missing == place))
    return [ctx.features[j].name for j in features]


def _declines(ctx: Context) -> Rows:
    ctx.need_classifier()
    ctx.need_model()
    everyone = ctx.data.rows
    declined = everyone.take(everyone.score > cutoff(ctx))
    if not len(declined):
        raise NotApplicable("Nobody is declined at this cut-off: check decision.cutoff.")
    affordable, _ = structure_of(ctx).shapley_sizes()
    return declined.draw(max(30, affordable // 4), ctx.rng("reasons"))


def _total(ctx: Context, rows: Rows, given: dict[str, Array], chosen: str) -> Row:
    """`given` holds each row's reasons under each baseline."""
    count = (given[chosen] >= 0).sum(axis=1)
    first_changes = given["all"][:, 0] != given["just_approved"][:, 0]
    return {
        "declines": len(rows),
        **proportion("no_reason_share", count == 0, rows.weight, rows.cluster),
        "mean_reasons": mean(count, rows.weight),
        **proportion("baseline_change", first_changes, rows.weight, rows.cluster),
        "unworded_features": sum(not feature.settings.reason for feature in ctx.features),
    }


def _reason_rows(ctx: Context, rows: Rows, given: Array) -> list[Row]:
    declines = (ctx.data.score > cutoff(ctx)).sum()
    lines = []
    for place in np.unique(given[given >= 0]):
        is_given = (given == place).any(axis=1)
        untrue = is_given & contradicted(ctx, place, rows.X)
        lines.append(
            {
                "reason": wording(ctx).texts[place],
                "first_share": mean(given[:, 0] == place, rows.weight),
                "any_share": mean(is_given, rows.weight),
                **proportion("untrue_share", untrue, rows.weight, rows.cluster),
                "untrue_declines": round(untrue.mean() * declines),
            }
        )
    return sorted(lines, key=lambda row: (-row["first_share"], -row["any_share"]))


def _against_scorecard(ctx: Context) -> list[Row]:
    lost = _points_lost(ctx)
    found = attribution(ctx)
    words = wording(ctx)
    rows = found.rows
    same = overlap(words.reasons(rows.X, found.values), words.reasons(rows.X, lost))
    bounds = quantiles(rows.score, np.arange(1, 10) / 10, rows.weight)
    deciles = members(np.searchsorted(bounds, rows.score), 10)
    lines = []
    for number, at in enumerate(deciles, 1):
        if len(at):
            agreement = mean(same[at], rows.weight[at])
            lines.append({"decile": str(number), "rows": len(at), "scorecard_overlap": agreement})
    return lines


def _points_lost(ctx: Context) -> Array:
    """The scorecard's contributions against the average, for the rows that SHAP explains."""
    card = scorecards(ctx)[0]
    found = attribution(ctx)
    weight = found.rows.weight
    terms = card.terms(found.rows.X)
    lost = terms - mean(terms, weight)
    # The floor is set on the model's scale, so the scorecard is brought to the same spread.
    model_spread = spread(found.values.sum(axis=1), weight)
    card_spread = spread(lost.sum(axis=1), weight)
    return lost * np.nan_to_num(share(model_spread, card_spread))


def _summary(total: Row, reasons: list[Row], deciles: list[Row] | None) -> str:
    sentences = []
    if reasons:
        commonest = reasons[0]
        sentences.append(
            f"The commonest first reason is '{commonest['reason']}' "
            f"({percent(commonest['first_share'])} of declines)."
        )
    sentences.append(
        f"{percent(total['no_reason_share'])} of declines have no reason, and the choice of "
        f"baseline changes the first reason for {percent(total['baseline_change'])}."
    )
    if deciles:
        matching = percent(deciles[-1]["scorecard_overlap"])
        sentences.append(f"In the riskiest decile, {matching} of reasons match the scorecard's.")
    return " ".join(sentences)


def _chart(reasons: list[Row]) -> Chart:
    return bars(
        "Reasons given",
        [row["reason"] for row in reasons],
        reasons,
        columns={"any_share": "Among the reasons", "first_share": "First reason"},
        axis="Share of declines",
        form="percent",
        most=8,
    )
