from typing import Any

import numpy as np

from validator.checks.declare import Measurement, Parameters, check
from validator.checks.plots import bars, labels
from validator.checks.tables import FEATURE, ROWS, info, key, metric, table
from validator.context import Context
from validator.context.attribution import drivers, explain
from validator.formats import index, level
from validator.inputs.samples import Sample
from validator.inputs.tables.dates import periods
from validator.methods.arrays import Array, holm, mean, members, quantiles
from validator.methods.stability import Bins, kish_rows, psi
from validator.results import Chart, Panel, Row, Series


@check(
    "Drift",
    "stability",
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
        printed_rows=6,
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
def drift(ctx: Context, params: Parameters) -> Measurement:
    """Whether today's borrowers resemble those that the model was built on.

    The population stability index (PSI) compares all rows on ten bins from the earlier sample; missing values, special
    codes and the thirty commonest levels have bins of their own, and an empty bin is given half a row. Its chance
    level, (1/n + 1/m) times the 95th percentile of chi-squared, is what two samples of one population exceed one time
    in twenty; n and m allow for weights and repeated borrowers. The change in mean score is shared among features by
    the change in their mean SHAP value, times the average slope from that scale to PD; the parts add up only roughly,
    since a change in the scores' spread moves the mean PD too. The bins are stored, so that a later run with --baseline
    needs no old data.
    """
    stored = ctx.baseline.checks["drift"].memory if ctx.baseline and "drift" in ctx.baseline.checks else None
    if ctx.inputs.reference is not None:
        before = _profile(ctx, ctx.reference, "the development data")
    elif stored:
        before = stored
    else:
        reason = "It needs earlier data: give --reference or data.split, or --baseline with an earlier run."
        return Measurement(
            reason, memory=_profile(ctx, ctx.data, "the validation data of an earlier run"), applicable=False
        )
    everyone, size = ctx.data.everyone, kish_rows(ctx.data.everyone.weight, ctx.data.everyone.cluster)
    score_bins, earlier = Bins(np.array(before["score"]["bounds"]), np.empty(0)), np.array(before["score"]["totals"])
    now = score_bins.totals(everyone.score, everyone.weight)
    shift, average = psi(earlier, now, before["rows"], size), mean(everyone.score, everyone.weight)
    score = {
        "rows": len(everyone),
        "mean_before": before["mean"],
        "mean_now": average,
        "score_psi": shift.psi,
        "chance_level": shift.chance_level,
        "p_value": shift.p_value,
    }
    features, by_period = _features(ctx, before, size), _periods(ctx, score_bins, earlier, before["rows"])
    summary = (
        f"Against {before['source']}, the score's PSI is {index(shift.psi)} "
        f"(chance level {index(shift.chance_level)}), and its mean "
        f"has gone from {ctx.show_output(before['mean'])} to {ctx.show_output(average)}."
    )
    score["inputs_shifted"] = not features or any(row["p_value"] < 0.01 for row in features)
    if not score["inputs_shifted"] and shift.p_value < 0.01:
        summary += (
            " No input has shifted, so the model may score its own training rows unlike new ones, or have changed."
        )
    place = np.arange(1, len(now))
    series = [
        Series(name=name, x=place, y=totals[:-1] / totals.sum()) for name, totals in (("Now", now), ("Before", earlier))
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
    if by_period:
        line = Series(name="Now", x=np.arange(len(by_period)), y=[row["period_psi"] for row in by_period])
        panels.append(
            Panel(
                title="Score PSI by period",
                series=[line],
                x_ticks=[(i, row["period"]) for i, row in enumerate(by_period)],
                from_zero=True,
            )
        )
    charts = [Chart(kind="curves", title="Shift of the score", panels=panels)]
    if features:
        shifted = sorted(features, key=lambda row: -row["psi"])
        summary += f" The feature that shifted most is {labels(ctx, shifted)[0]} (PSI {index(shifted[0]['psi'])})."
        charts.append(
            bars("Features that shifted most", labels(ctx, shifted), shifted, {"psi": ""}, "PSI", "real", most=6)
        )
    notes = (
        []
        if ctx.inputs.reference
        else ["The earlier scores are the stored ones: if the model has changed, that moves the score's PSI too."]
    )
    return Measurement(summary, {"score": [score], "features": features, "periods": by_period}, charts, notes, before)


def _feature_totals(sample: Sample, bins: dict[int, Bins]) -> dict[int, Array]:
    totals, start = {j: np.zeros(b.size) for j, b in bins.items()}, 0
    for rows in sample.batches() if bins else []:
        weight = sample.everyone.weight[start : start + len(rows)]
        for j, own in bins.items():
            totals[j] += own.totals(rows[:, j], weight)
        start += len(rows)
    return totals


def _profile(ctx: Context, sample: Sample, source: str) -> dict[str, Any]:
    """All that a later comparison needs of a sample. Levels are kept by name, since their codes differ between runs."""
    everyone, bins = sample.everyone, {}
    for j, kind in enumerate(ctx.kinds):
        values = sample.X[:, j]
        ordinary = kind.ordinary(values) & (not kind.categorical)
        bins[j] = Bins.of(
            values[ordinary],
            kind.points(values) if kind.categorical else np.array(kind.special),
            sample.rows.weight[ordinary],
        )
    features = {
        feature.name: {
            "bounds": bins[j].bounds,
            "totals": totals,
            "categorical": feature.categorical,
            "points": [feature.describe(code) for code in bins[j].points] if feature.categorical else bins[j].points,
        }
        for (j, totals), feature in zip(_feature_totals(sample, bins).items(), ctx.features, strict=True)
    }
    score = Bins.of(everyone.score, np.empty(0), sample.weight)
    return {
        "source": source,
        "rows": kish_rows(everyone.weight, everyone.cluster),
        "mean": mean(everyone.score, everyone.weight),
        "score": {"bounds": score.bounds, "totals": score.totals(everyone.score, everyone.weight)},
        "features": features,
    }


def _features(ctx: Context, before: dict[str, Any], size: float) -> list[Row]:
    bins, ranks = {}, {j: rank for rank, j in enumerate(drivers(ctx), 1)}
    for j in ranks:
        feature, stored = ctx.features[j], before["features"].get(ctx.features[j].name)
        if stored and stored["categorical"] == feature.categorical:
            codes = {level(value): code for code, value in enumerate(feature.levels)}
            points = [codes.get(name, -1) for name in stored["points"]] if feature.categorical else stored["points"]
            bins[j] = Bins(np.array(stored["bounds"], float), np.array(points, float))
    shifts = {
        j: psi(np.array(before["features"][ctx.features[j].name]["totals"]), now, before["rows"], size)
        for j, now in _feature_totals(ctx.data, bins).items()
    }
    parts = _contributions(ctx) if ctx.inputs.scoring and ctx.inputs.reference else None
    return [
        {
            **ctx.subject(j),
            "rank": ranks[j],
            "psi": shift.psi,
            "chance_level": shift.chance_level,
            "p_value": adjusted,
            "score_contribution": None if parts is None else parts[j],
        }
        for (j, shift), adjusted in zip(shifts.items(), holm([shift.p_value for shift in shifts.values()]), strict=True)
    ]


def _contributions(ctx: Context) -> Array:
    most, background_rows = ctx.scorer.shapley_sizes()
    others, means, margins = ctx.reference.rows.representative(min(background_rows, 2000), ctx.rng("drift")), [], []
    for sample in (ctx.reference, ctx.data):
        values, base = explain(
            ctx.scorer,
            sample.rows.representative(max(100, most // 3), ctx.rng("drift rows")),
            others,
            ctx.settings.seed,
        )
        means.append(values.mean(axis=0))
        margins.append(quantiles(base + values.sum(axis=1), (np.arange(1000) + 0.5) / 1000))
    low, high = np.minimum(*margins) - 1e-6, np.maximum(*margins) + 1e-6
    slope = np.mean((ctx.scorer.link.output(high) - ctx.scorer.link.output(low)) / (high - low))
    return slope * (means[1] - means[0])


def _periods(ctx: Context, bins: Bins, earlier: Array, earlier_rows: float) -> list[Row]:
    if ctx.data.dates is None:
        return []
    period, lines = periods(ctx.data.dates), []
    for name, at in zip(period.categories, members(period.codes, len(period.categories)), strict=True):
        rows = ctx.data.everyone.take(at)
        shift = psi(earlier, bins.totals(rows.score, rows.weight), earlier_rows, kish_rows(rows.weight, rows.cluster))
        lines.append(
            {
                "period": name,
                "rows": len(at),
                "period_mean": mean(rows.score, rows.weight),
                "period_psi": shift.psi,
                "chance_level": shift.chance_level,
                "p_value": shift.p_value,
            }
        )
    return [
        line | {"p_value": adjusted}
        for line, adjusted in zip(lines, holm([line["p_value"] for line in lines]), strict=True)
    ]
