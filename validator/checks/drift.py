import math
from dataclasses import replace

import numpy as np
from pydantic import Field

from validator.analysis.attribution import background, drivers, explain
from validator.analysis.groups import pd_of_points, period_parts
from validator.analysis.optional import optional
from validator.analysis.profiles import FeatureShift, Profile, feature_shifts, profile, storable
from validator.analysis.rows import default_evidence, too_few
from validator.analysis.sampling import comparable_reference, undersampling
from validator.analysis.scorer import structure_of
from validator.analysis.wording import about, output_unit
from validator.checks.declare import SPECIAL_VALUES, Measurement, Parameters, check
from validator.checks.plots import bars, labels
from validator.checks.tables import DOUBT, FEATURE, ROWS, correct_for_many, info, key, metric, table
from validator.context import OTHER_MODEL, Context
from validator.data.samples import Rows
from validator.formats import index, percent, show
from validator.methods.arrays import Array, mean, quantiles, share
from validator.methods.backtests import mean_estimate
from validator.methods.links import Link
from validator.methods.stability import Bins, Shift, kish_rows, psi
from validator.results import WITHHELD, Chart, Panel, Row, Series, Untested, Yardstick

SHIFTS = ["score_psi", "psi", "period_psi", "score_contribution"]
LEVEL_SLACK = 0.2  # of observed over expected defaults
SATURATED = 6  # log-odds
MOST_POOLED = 0.25  # share of rows in rare levels past which a small PSI proves little
NO_SHIFT = 0.001  # of the chance level; two real samples differ by more
ITSELF = (
    "The earlier sample holds these same values, and drift is not measured against itself. "
    "Give a later extract, or other development data with --reference."
)
NEW_MODEL = (
    "The scores are not comparable: the model has changed since the earlier ones were stored. "
    "Give its development data with --reference."
)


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
    revision=3,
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
        info("level_holds", "Outcomes bear the scores out", "flag"),
        DOUBT,
    ),
    sampling=table(
        "The development sample",
        info("undersampled", "Looks undersampled", "flag", printed=False),
        metric("development_rate", "Its default rate", "percent"),
        info("population_rate", "That of the validation data", "percent"),
        printed_rows=0,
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

    With an as-of date, today's are those of the last cohort. The population stability index (PSI)
    compares all their rows on ten bins from the earlier sample. Missing values, special codes, any
    value with a tenth of the rows, and each value of a number with at most twenty have bins of
    their own. So has each level that is not rare in both samples. An empty bin is given half a row.
    The chance level, (1/n + 1/m) times the 95th percentile of chi-squared, is what two samples of
    one population exceed one time in twenty; n and m allow for weights and repeated borrowers. The
    change in mean score is shared among features by the change in their mean SHAP value, held
    within 6 log-odds, times the average slope from that scale to PD; the parts add up only roughly.
    Values that lie a whole range beyond the earlier ones have bins of their own. Development data
    whose share of defaults explains their higher scores are taken as undersampled, and weighted
    back first. The outcomes bear the scores out if defaults are within a fifth of those expected,
    or within chance of them. The bins are stored, so that a later run with --baseline needs no old
    data. A changed model is not compared with the old one's scores: its own bands start with its
    first run. No sample passes against itself.
    """
    if ctx.inputs.reference is not None:
        before = profile(ctx, comparable_reference(ctx), _source(ctx))
        memory = storable(ctx, before)
    elif stored := _stored_profile(ctx):
        before = stored
        memory = _with_own_scores(ctx, stored)
    else:
        return _first_run(ctx)

    untested: list[Untested] = []
    has_scores = not before.get(OTHER_MODEL)
    score: Row = _score(ctx, before) if has_scores else {"doubt": NEW_MODEL}
    features = _features(ctx, before, untested)
    periods = _periods(ctx, before) if has_scores else []
    compared = [row for row in features if "psi" in row]
    if not has_scores and not compared:
        return Measurement(NEW_MODEL, memory=memory, applicable=False)
    circular = _measured_against_themselves(ctx, before, score, compared)
    if ctx.inputs.reference is None and len(circular) == len(compared) + has_scores:
        return Measurement(ITSELF, memory=memory, applicable=False)
    for row in circular:
        row.setdefault("doubt", ITSELF)
    compared.sort(key=lambda row: -row["psi"])
    any_shifted = any(row["p_value"] < params.input_significance for row in compared)
    score["inputs_shifted"] = any_shifted or not compared  # with no inputs it cannot be ruled out

    score["level_holds"] = _level_holds(ctx)

    charts = [_score_chart(ctx, before, periods)] if has_scores else []
    if compared:
        charts.append(_features_chart(ctx, compared))
    notes = []
    if ctx.inputs.reference is None and ctx.inputs.scoring is None and has_scores:
        notes.append(
            "The earlier scores are the stored ones: if the model has changed "
            "and model.version does not say so, that moves the score's PSI too."
        )
    return Measurement(
        _summary(ctx, params, before, score, compared),
        {"score": [score], "sampling": [_sampling(ctx)], "features": features, "periods": periods},
        charts=charts,
        notes=notes,
        memory=memory,
        yardstick=Yardstick(metrics=SHIFTS, rows=before["rows"], mean_score=before["mean"]),
        untested=untested,
    )


def _source(ctx: Context) -> str:
    reweighted = ", weighted back from undersampling" if undersampling(ctx) else ""
    return f"the development data{reweighted}"


def _sampling(ctx: Context) -> Row:
    found = undersampling(ctx)
    if found is None:
        return {"undersampled": False}
    return {
        "undersampled": True,
        "development_rate": found.development_rate,
        "population_rate": found.rate,
    }


def _level_holds(ctx: Context) -> bool:
    """Whether enough outcomes match the mean score. Points get their PDs from development."""
    rows = ctx.data.latest.outcomes
    if not ctx.classification:
        bias = mean_estimate(rows.score - rows.y, rows.weight, rows.cluster)
        relative = bias.scaled(share(1, abs(mean(rows.y, rows.weight))))
        return len(rows) >= 30 and abs(relative.value) < LEVEL_SLACK / 2
    if not ctx.inputs.score_is_pd:
        if ctx.inputs.reference is None or not ctx.reference.outcomes.both_classes:
            return False
        rows = replace(rows, score=pd_of_points(comparable_reference(ctx).outcomes)(rows.score))
    if default_evidence(rows) < 10:
        return False
    test = rows.backtest()
    return bool(abs(test.ratio - 1) <= LEVEL_SLACK or test.two_sided > 0.05)


def _stored_profile(ctx: Context) -> Profile | None:
    """The baseline's, unless one run has points and the other PDs."""
    stored = ctx.earlier.memories.get("drift")
    if not stored or not ctx.classification or stored.get(OTHER_MODEL):
        return stored
    held_pds = 0 <= _scored(stored)["mean"] <= 1
    return stored if held_pds == ctx.inputs.score_is_pd else None


def _with_own_scores(ctx: Context, stored: Profile) -> Profile:
    """The features keep their bins when the model changes. The score's start again from here."""
    if not stored.get(OTHER_MODEL):
        return stored
    now = profile(ctx, ctx.data.latest, "the validation data of this model's first run")
    if not now["features"].keys() & stored["features"].keys():
        return storable(ctx, now)
    score = now["score"] | {name: now[name] for name in ("source", "rows", "mean")}
    kept = {name: part for name, part in stored.items() if name != OTHER_MODEL}
    return kept | {"score": score}


def _scored(before: Profile) -> Profile:
    """The source, rows and mean of the sample behind the score's bands."""
    return before | before["score"]


def _measured_against_themselves(
    ctx: Context, before: Profile, score: Row, compared: list[Row]
) -> list[Row]:
    """The rows whose earlier sample has this one's size, where nothing at all has moved."""
    size = _effective_rows(ctx)
    found = []
    unmoved = all(row["psi"] <= NO_SHIFT * row["chance_level"] for row in compared)
    if unmoved and math.isclose(before["rows"], size):
        found += compared
    if "score_psi" not in score:
        return found
    same_mean = math.isclose(score["mean_before"], score["mean_now"], rel_tol=1e-6)
    if same_mean and math.isclose(_scored(before)["rows"], size):
        found.append(score)
    return found


def _effective_rows(ctx: Context) -> float:
    everyone = ctx.data.latest.everyone
    return kish_rows(everyone.weight, everyone.cluster)


def _first_run(ctx: Context) -> Measurement:
    """Nothing to compare with, but the bins are kept for the next run."""
    reason = (
        "This needs earlier data: give --reference or data.split, "
        "or --baseline with a run of such scores."
    )
    now = profile(ctx, ctx.data.latest, "the validation data of an earlier run")
    return Measurement(reason, memory=storable(ctx, now), applicable=False)


def _score_totals(before: Profile, rows: Rows) -> tuple[Array, Array]:
    """Of the earlier sample and of these rows, in the earlier sample's bands."""
    bins = Bins(np.array(before["score"]["bounds"]), np.empty(0))
    return np.array(before["score"]["totals"]), bins.totals(rows.score, rows.weight)


def _score_shift(before: Profile, rows: Rows) -> Shift:
    earlier, now = _score_totals(before, rows)
    return psi(earlier, now, _scored(before)["rows"], kish_rows(rows.weight, rows.cluster))


def _shift_columns(name: str, shift: Shift) -> Row:
    return {name: shift.psi, "chance_level": shift.chance_level, "p_value": shift.p_value}


def _score(ctx: Context, before: Profile) -> Row:
    everyone = ctx.data.latest.everyone
    sign = output_unit(ctx).sign
    return {
        "rows": len(everyone),
        "mean_before": sign * _scored(before)["mean"],
        "mean_now": sign * mean(everyone.score, everyone.weight),
        **_shift_columns("score_psi", _score_shift(before, everyone)),
    }


def _periods(ctx: Context, before: Profile) -> list[Row]:
    sign = output_unit(ctx).sign
    periods = []
    for part in period_parts(ctx, ctx.data.everyone):
        rows = part.rows
        row = {
            "period": part.name,
            "rows": len(rows),
            "period_mean": sign * mean(rows.score, rows.weight),
            **_shift_columns("period_psi", _score_shift(before, rows)),
            WITHHELD: too_few(ctx, rows),
        }
        periods.append(row)
    correct_for_many(periods, "p_value")
    return periods


def _features(ctx: Context, before: Profile, untested: list[Untested]) -> list[Row]:
    shifts = feature_shifts(ctx, before, _effective_rows(ctx))
    what = "each feature's part of the change"
    contributions = optional(ctx, what, lambda: _contributions(ctx), untested)
    features = []
    for rank, j in enumerate(drivers(ctx), 1):
        row = {
            **about(ctx, j),
            "rank": rank,
            "score_contribution": None if contributions is None else contributions[j],
            **_feature_shift(shifts.get(j)),
        }
        features.append(row)
    correct_for_many(features, "p_value")
    return features


def _feature_shift(found: FeatureShift | None) -> Row:
    if found is None:
        return {"doubt": "The earlier run kept no bins for it: give --reference."}
    row = _shift_columns("psi", found.shift)
    if found.pooled_share > MOST_POOLED:
        pooled = percent(found.pooled_share)
        row["doubt"] = f"{pooled} of rows have levels that are too rare to compare one by one."
    return row


def _contributions(ctx: Context) -> Array:
    """Each feature's part of the change in mean score."""
    scorer = structure_of(ctx)
    most, _ = scorer.shapley_sizes()
    reference = comparable_reference(ctx)
    others = background(ctx, "drift", reference.rows, most=2000)
    means = []
    margins = []
    for sample in (reference, ctx.data.latest):
        rows = sample.rows.representative(max(100, most // 3), ctx.rng("drift rows"))
        values, base = explain(scorer, rows, others, ctx.settings.seed)
        if ctx.classification and scorer.link.scale not in ("probability", "points"):
            values = values.clip(-SATURATED, SATURATED)  # a PD stops rising before its log-odds do
        means.append(values.mean(axis=0))
        margins.append(base + values.sum(axis=1))
    slope = output_unit(ctx).sign * _average_slope(scorer.link, margins[0], margins[1])
    return slope * (means[1] - means[0])


def _average_slope(link: Link, margins_before: Array, margins_now: Array) -> float:
    """Of the output in the margin, between the two samples' matching quantiles."""
    shares = (np.arange(1000) + 0.5) / 1000
    before = quantiles(margins_before, shares)
    now = quantiles(margins_now, shares)
    low = np.minimum(before, now) - 1e-6
    high = np.maximum(before, now) + 1e-6
    return float(np.mean((link.output(high) - link.output(low)) / (high - low)))


def _summary(
    ctx: Context, params: DriftParameters, before: Profile, score: Row, compared: list[Row]
) -> str:
    summary = _score_summary(ctx, params, before, score) if "score_psi" in score else ""
    summary = f"{summary} {score.get('doubt', '')}".strip()
    if compared:
        summary += (
            f" The feature that shifted most is {labels(ctx, compared)[0]} "
            f"(PSI {index(compared[0]['psi'])})."
        )
    return summary


def _score_summary(ctx: Context, params: DriftParameters, before: Profile, score: Row) -> str:
    form = output_unit(ctx).format
    summary = (
        f"Against {_scored(before)['source']}, the score's PSI is {index(score['score_psi'])} "
        f"(chance level {index(score['chance_level'])}), and its mean has gone "
        f"from {show(score['mean_before'], form)} to {show(score['mean_now'], form)}."
    )
    if not score["inputs_shifted"] and score["p_value"] < params.input_significance:
        summary += (
            " No input has shifted, so the model may score its own training rows "
            "unlike new ones, or have changed."
        )
    return summary


def _score_chart(ctx: Context, before: Profile, periods: list[Row]) -> Chart:
    panels = [_bands_panel(ctx, before)]
    if shown := [row for row in periods if not row[WITHHELD]]:
        panels.append(_periods_panel(shown))
    return Chart(kind="curves", title="Shift of the score", panels=panels)


def _bands_panel(ctx: Context, before: Profile) -> Panel:
    earlier, now = _score_totals(before, ctx.data.latest.everyone)
    used = np.flatnonzero((now + earlier)[:-1])  # the last bin is for missing values
    if output_unit(ctx).sign < 0:
        used = used[::-1]
    places = np.arange(1, len(used) + 1)
    return Panel(
        title="Rows by earlier band of score",
        series=[
            Series(name="Now", x=places, y=now[used] / now.sum()),
            Series(name="Before", x=places, y=earlier[used] / earlier.sum()),
        ],
        x_label="Band (low to high)",
        x_format="count",
        y_format="percent",
        from_zero=True,
    )


def _periods_panel(periods: list[Row]) -> Panel:
    values = [row["period_psi"] for row in periods]
    return Panel(
        title="Score PSI by period",
        series=[Series(name="Now", x=np.arange(len(periods)), y=values)],
        x_ticks=[(place, row["period"]) for place, row in enumerate(periods)],
        from_zero=True,
    )


def _features_chart(ctx: Context, compared: list[Row]) -> Chart:
    return bars(
        "Features that shifted most",
        labels(ctx, compared),
        compared,
        columns={"psi": ""},
        axis="PSI",
        form="real",
        most=6,
    )
