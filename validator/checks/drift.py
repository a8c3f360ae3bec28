import numpy as np
from pydantic import Field

from validator.analysis.attribution import drivers, explain
from validator.analysis.groups import period_parts
from validator.analysis.optional import optional
from validator.analysis.profiles import Profile, feature_shifts, profile, storable
from validator.analysis.rows import too_few
from validator.analysis.scorer import scorer_of
from validator.analysis.wording import about, output_unit
from validator.checks.declare import SPECIAL_VALUES, Measurement, Parameters, check
from validator.checks.plots import bars, labels
from validator.checks.tables import (
    DOUBT,
    FEATURE,
    ROWS,
    correct_for_many,
    info,
    key,
    metric,
    table,
)
from validator.context import Context
from validator.formats import index, percent
from validator.methods.arrays import Array, mean, quantiles
from validator.methods.stability import Bins, kish_rows, psi
from validator.results import WITHHELD, Chart, Panel, Row, Series, Untested

SATURATED = 6  # log-odds
MOST_POOLED = 0.25  # share of rows in rare levels past which a small PSI proves little


class DriftParameters(Parameters):
    input_significance: float = Field(
        0.01,
        gt=0,
        lt=1,
        description="Holm p-value of any feature below which inputs_shifted is true.",
    )


@check(
    "Drift",
    "stability",
    revision=2,
    uses_outcomes=False,
    score=table(
        "The score's distribution",
        ROWS,
        info("mean_before", "Mean before", "score"),
        info("mean_now", "Mean now", "score"),
        metric("score_psi", "Score PSI", "index"),
        info("chance_level", "Chance level", "index"),
        info("p_value", "p", "p"),
        info("inputs_shifted", "Inputs shifted too", "flag", printed=False),
    ),
    features=table(
        "Features, most important first",
        FEATURE,
        info("rank", "Rank", "count"),
        metric("psi", "PSI", "index"),
        info("chance_level", "Chance level", "index"),
        info("p_value", "p (Holm)", "p"),
        metric("score_contribution", "Part of the change in mean score", "score_change"),
        DOUBT,
        printed_rows=6,
        depends_on=SPECIAL_VALUES,
    ),
    periods=table(
        "By period",
        key("period", "Period"),
        ROWS,
        info("period_mean", "Mean score", "score"),
        metric("period_psi", "Score PSI", "index"),
        info("chance_level", "Chance level", "index"),
        info("p_value", "p (Holm)", "p"),
        printed_rows=0,
    ),
)
def drift(ctx: Context, params: DriftParameters) -> Measurement:
    """Whether today's borrowers resemble those that the model was built on.

    The population stability index (PSI) compares all rows on ten bins from the earlier sample. Missing values, special
    codes, any value with a tenth of the rows, and each value of a number with at most twenty have bins of their own. So
    has each level that is not rare in both samples. An empty bin is given half a row. The chance level, (1/n + 1/m)
    times the 95th percentile of chi-squared, is what two samples of one population exceed one time in twenty; n and m
    allow for weights and repeated borrowers. The change in mean score is shared among features by the change in their
    mean SHAP value, held within 6 log-odds, times the average slope from that scale to PD; the parts add up only
    roughly. Values that lie a whole range beyond the earlier ones have bins of their own. The bins are stored, so that
    a later run with --baseline needs no old data.
    """
    stored = ctx.earlier.memories.get("drift")
    if stored and ctx.classification and (0 <= stored["mean"] <= 1) != ctx.inputs.score_is_pd:
        stored = None  # points and PDs cannot be compared
    if ctx.inputs.reference is not None:
        before = profile(ctx, ctx.reference, "the development data")
        memory = storable(ctx, before)
    elif stored:
        before = memory = stored
    else:
        reason = "This needs earlier data: give --reference or data.split, or --baseline with a run of such scores."
        memory = storable(ctx, profile(ctx, ctx.data, "the validation data of an earlier run"))
        return Measurement(reason, memory=memory, applicable=False)
    notes: list[str] = []
    untested: list[Untested] = []
    everyone, size = (
        ctx.data.everyone,
        kish_rows(ctx.data.everyone.weight, ctx.data.everyone.cluster),
    )
    score_bins, earlier = (
        Bins(np.array(before["score"]["bounds"]), np.empty(0)),
        np.array(before["score"]["totals"]),
    )
    now = score_bins.totals(everyone.score, everyone.weight)
    shift, average = psi(earlier, now, before["rows"], size), mean(everyone.score, everyone.weight)
    score = {
        "rows": len(everyone),
        "mean_before": output_unit(ctx).sign * before["mean"],
        "mean_now": output_unit(ctx).sign * average,
        "score_psi": shift.psi,
        "chance_level": shift.chance_level,
        "p_value": shift.p_value,
    }
    features, by_period = (
        _features(ctx, before, size, untested),
        _periods(ctx, score_bins, earlier, before["rows"]),
    )
    compared = [row for row in features if "psi" in row]
    summary = (
        f"Against {before['source']}, the score's PSI is {index(shift.psi)} "
        f"(chance level {index(shift.chance_level)}), and its mean "
        f"has gone from {output_unit(ctx).show(before['mean'])} to {output_unit(ctx).show(average)}."
    )
    score["inputs_shifted"] = not compared or any(
        row["p_value"] < params.input_significance for row in compared
    )
    if not score["inputs_shifted"] and shift.p_value < params.input_significance:
        summary += " No input has shifted, so the model may score its own training rows unlike new ones, or have changed."
    used = np.flatnonzero((now + earlier)[:-1])[:: output_unit(ctx).sign]
    place = np.arange(1, len(used) + 1)
    series = [
        Series(name=name, x=place, y=totals[used] / totals.sum())
        for name, totals in (("Now", now), ("Before", earlier))
    ]
    panels = [
        Panel(
            title="Rows by earlier band of score",
            series=series,
            x_label="Band (low to high)",
            x_format="count",
            y_format="percent",
            from_zero=True,
        )
    ]
    if shown := [row for row in by_period if not row[WITHHELD]]:
        line = Series(name="Now", x=np.arange(len(shown)), y=[row["period_psi"] for row in shown])
        panels.append(
            Panel(
                title="Score PSI by period",
                series=[line],
                x_ticks=[(i, row["period"]) for i, row in enumerate(shown)],
                from_zero=True,
            )
        )
    charts = [Chart(kind="curves", title="Shift of the score", panels=panels)]
    if compared:
        shifted = sorted(compared, key=lambda row: -row["psi"])
        summary += f" The feature that shifted most is {labels(ctx, shifted)[0]} (PSI {index(shifted[0]['psi'])})."
        charts.append(
            bars(
                "Features that shifted most",
                labels(ctx, shifted),
                shifted,
                {"psi": ""},
                "PSI",
                "real",
                most=6,
            )
        )
    if not ctx.inputs.reference:
        notes.append(
            "The earlier scores are the stored ones: if the model has changed, that moves the score's PSI too."
        )
    return Measurement(
        summary,
        {"score": [score], "features": features, "periods": by_period},
        charts,
        notes,
        memory,
        untested=untested,
    )


def _features(ctx: Context, before: Profile, size: float, untested: list[Untested]) -> list[Row]:
    found = feature_shifts(ctx, before, size)
    parts = optional(
        ctx, "each feature's part of the change", lambda: _contributions(ctx), untested
    )
    lines = []
    for rank, j in enumerate(drivers(ctx), 1):
        line = {
            **about(ctx, j),
            "rank": rank,
            "score_contribution": None if parts is None else parts[j],
        }
        if j in found:
            line |= {
                "psi": found[j].shift.psi,
                "chance_level": found[j].shift.chance_level,
                "p_value": found[j].shift.p_value,
            }
            if (pooled := found[j].pooled_share) > MOST_POOLED:
                line["doubt"] = (
                    f"{percent(pooled)} of rows have levels that are too rare to compare one by one."
                )
        else:
            line["doubt"] = "The earlier run kept no bins for it: give --reference."
        lines.append(line)
    correct_for_many(lines, "p_value")
    return lines


def _contributions(ctx: Context) -> Array:
    most, background_rows = scorer_of(ctx).shapley_sizes()
    others = ctx.reference.rows.representative(min(background_rows, 2000), ctx.rng("drift"))
    explained = []
    for sample in (ctx.reference, ctx.data):
        rows = sample.rows.representative(max(100, most // 3), ctx.rng("drift rows"))
        values, base = explain(scorer_of(ctx), rows, others, ctx.settings.seed)
        explained.append(values)
    if (
        ctx.classification and scorer_of(ctx).link.scale != "probability"
    ):  # a PD stops rising long before its log-odds do
        explained = [values.clip(-SATURATED, SATURATED) for values in explained]
    margins = [
        quantiles(base + values.sum(axis=1), (np.arange(1000) + 0.5) / 1000) for values in explained
    ]
    low, high = np.minimum(*margins) - 1e-6, np.maximum(*margins) + 1e-6
    slope = np.mean(
        (scorer_of(ctx).link.output(high) - scorer_of(ctx).link.output(low)) / (high - low)
    )
    return slope * (explained[1].mean(axis=0) - explained[0].mean(axis=0))


def _periods(ctx: Context, bins: Bins, earlier: Array, earlier_rows: float) -> list[Row]:
    lines: list[Row] = []
    for part in period_parts(ctx, ctx.data.everyone):
        rows = part.rows
        shift = psi(
            earlier,
            bins.totals(rows.score, rows.weight),
            earlier_rows,
            kish_rows(rows.weight, rows.cluster),
        )
        lines.append(
            {
                "period": part.name,
                "rows": len(rows),
                "period_mean": output_unit(ctx).sign * mean(rows.score, rows.weight),
                "period_psi": shift.psi,
                "chance_level": shift.chance_level,
                "p_value": shift.p_value,
                WITHHELD: too_few(ctx, rows),
            }
        )
    correct_for_many(lines, "p_value")
    return lines
