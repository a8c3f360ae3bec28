from dataclasses import replace

import numpy as np
from pydantic import Field
from scipy.special import logit

from validator.analysis.attribution import attribution
from validator.analysis.curves import curves
from validator.analysis.optional import optional
from validator.analysis.rows import too_few
from validator.analysis.scorer import scorer_of
from validator.analysis.values import ordinary_values
from validator.analysis.wording import about, rows_used
from validator.checks.declare import SPECIAL_VALUES, Measurement, Parameters, check
from validator.checks.plots import bars, labels
from validator.checks.tables import (
    EVIDENCE,
    FEATURE,
    ROWS,
    between,
    correct_for_many,
    estimated,
    info,
    key,
    metric,
    table,
)
from validator.context import Context
from validator.errors import NotApplicable
from validator.formats import among, percent, show
from validator.methods.arrays import Array, mean, share, spread
from validator.methods.ranking import Estimate
from validator.methods.scorecard import weight_of_evidence
from validator.results import WITHHELD, Row, Untested


class MissingParameters(Parameters):
    least_misplacement: float = Field(
        0.4,
        ge=0,
        description="Misplacement, in log-odds, from which the data can contradict the model.",
    )
    significance: float = Field(0.01, gt=0, lt=1, description="Holm p-value below which they can.")


@check(
    "Missing values and special codes",
    "soundness",
    depends_on=[*SPECIAL_VALUES],
    values=table(
        "Where the model puts them",
        FEATURE,
        key("value", "Value"),
        ROWS,
        info("defaults", "Defaults", "count", printed=False),
        EVIDENCE,
        info("scored_like", "Scored like"),
        info("model_shift", "Model's shift", "ratio", printed=False),
        info("mean_pd", "Mean PD", "percent"),
        info("default_rate", "Default rate", "percent", interval=True),
        info("woe", "Weight of evidence", "ratio"),
        metric("misplacement", "Misplaced by (log-odds)", "ratio", interval=True, printed=False),
        info("p_value", "p (Holm)", "p", printed=False),
        metric("missing_importance", "Share of its effect", "percent"),
        metric("contradicted", "Contradicted", "flag"),
        printed_rows=6,
    ),
)
def missing_values(ctx: Context, params: MissingParameters) -> Measurement:
    """Whether the model treats missing values, infinities and special codes as the outcomes suggest.

    The model's shift is how much those rows' scores differ from what the portfolio's ordinary values would
    give them. It is set against their default rate and weight of evidence (negative is riskier). Misplacement is how
    far their observed log-odds exceed their predicted log-odds, less what other rows share of that gap. The data
    contradict the model when its shift and the evidence point opposite ways and the misplacement is significant and
    large. The share of importance is the part of the variance of the feature's SHAP values that being
    missing explains.
    """
    everyone, scorer = ctx.data.rows, scorer_of(ctx)
    gaps = [
        (j, value)
        for j, feature in enumerate(ctx.features)
        for value in (
            np.nan,
            *feature.kind.special,
            -np.inf,
            np.inf,
            *(float(code) for code, level in enumerate(feature.levels) if level == ""),
        )
        if _is(everyone.X[:, j], value).any()
    ]
    if not gaps:
        raise NotApplicable(
            "No feature has missing values. Declare codes such as -9 with data.special_values."
        )
    most = int(np.clip(8000 // len(gaps), 30, 300))
    notes = [f"On {rows_used(ctx, everyone)}."]
    lines = [_subject(ctx, *gap) | _outcome_side(ctx, *gap) for gap in gaps]
    untested: list[Untested] = []
    for what, measure in (
        ("where the model puts them", lambda: [_placement(ctx, *gap, most) for gap in gaps]),
        ("their share of each feature's effect", lambda: [_importance(ctx, *gap) for gap in gaps]),
    ):
        for line, more in zip(lines, optional(ctx, what, measure, untested) or [], strict=False):
            line |= more
    correct_for_many(lines, "p_value")
    for line in lines:
        if "p_value" in line:
            line["contradicted"] = _contradicted(line, params)
    lines.sort(
        key=lambda line: (not line.get("contradicted"), line.get("p_value", 1), -line["rows"])
    )
    affected = among(len({line["feature"] for line in lines}), len(ctx.features), "feature")
    summary = f"Missing values or special codes occur in {affected}."
    summary += _clearest_gap(ctx, lines)
    shown = [line for line in lines if not line[WITHHELD]]
    names = [
        f"{label}: {line['value']}" for label, line in zip(labels(ctx, shown), shown, strict=True)
    ]
    if "p_value" in lines[0]:
        legend = {"default_rate": "Default rate", "mean_pd": "Mean PD"}
        chart = bars(
            "Rows with a missing value or code", names, shown, legend, "", "percent", most=6
        )
    else:
        axis = f"Shift ({scorer.link.unit})"
        chart = bars("The model's shift", names, shown, {"model_shift": ""}, axis, "real", most=6)
    return Measurement(
        summary, {"values": lines}, [chart] if shown else [], notes, untested=untested
    )


def _is(values: Array, value: float) -> Array:
    return np.isnan(values) if np.isnan(value) else values == value


def _contradicted(line: Row, params: MissingParameters) -> bool:
    opposed = line.get("model_shift", 0) * line["woe"] > 0 > line["misplacement"] * line["woe"]
    large = abs(line["misplacement"]) > params.least_misplacement
    return bool(opposed and large and line["p_value"] < params.significance)


def _clearest_gap(ctx: Context, lines: list[Row]) -> str:
    tested = [line for line in lines if "p_value" in line and not line[WITHHELD]]
    if not tested:
        return ""
    line = min(tested, key=lambda line: (line["p_value"], -abs(line["misplacement"])))
    return (
        f" The outcomes depart most surely from the PDs where {labels(ctx, [line])[0]} is "
        f"{line['value']}: a default rate of {percent(line['default_rate'])} against a mean PD of "
        f"{percent(line['mean_pd'])} (corrected p: {show(line['p_value'], 'p')})."
    )


def _placement(ctx: Context, j: int, value: float, most: int) -> Row:
    """These rows' own scores, against their curves over the ordinary values."""
    if not len(ordinary_values(ctx, j)):
        return {}
    effect = curves(ctx).effects.get(j)
    grid, mass = (effect.grid, effect.mass) if effect else (ordinary_values(ctx, j)[:1], np.ones(1))
    rows = ctx.data.rows.take(_is(ctx.data.X[:, j], value)).draw(most, ctx.rng("missing values"))
    margins = mean(scorer_of(ctx).curves(rows.X, {j: np.append(grid, value)})[j], rows.weight)
    above = margins[-1] - margins[:-1]
    like = ctx.features[j].describe(grid[np.argmin(np.abs(above))])
    return {
        "scored_like": "above any value"
        if above.min() > 1e-6
        else "below any value"
        if above.max() < -1e-6
        else like,
        "model_shift": mean(above, mass),
    }


def _subject(ctx: Context, j: int, value: float) -> Row:
    rows = replace(ctx.data.rows, X=ctx.data.X[:, :0]).take(_is(ctx.data.X[:, j], value))
    return {
        **about(ctx, j),
        "value": ctx.features[j].describe(value),
        "rows": len(rows),
        WITHHELD: too_few(ctx, rows.labelled if len(rows.labelled) else rows),
    }


def _importance(ctx: Context, j: int, value: float) -> Row:
    found = attribution(ctx)
    values, weight, held = found.values[:, j], found.rows.weight, _is(found.rows.X[:, j], value)
    group_means = np.where(
        held, mean(values[held], weight[held]), mean(values[~held], weight[~held])
    )
    explained = (
        share(spread(group_means, weight) ** 2, spread(values, weight) ** 2) if held.any() else None
    )
    return {"missing_importance": explained}


def _outcome_side(ctx: Context, j: int, value: float) -> Row:
    rows = ctx.data.rows.labelled
    held = _is(rows.X[:, j], value)
    if not ctx.classification or not rows.both_classes or held.all() or not held.any():
        return {}
    groups = [replace(rows, X=rows.X[:, :0]).take(part) for part in (held, ~held)]
    tests = [group.backtest() for group in groups]
    gaps = []
    for test in tests:  # half a default each way keeps an empty cell finite
        bad, good = test.defaults + 0.5, test.rows - test.defaults + 0.5
        expected = (test.pd * test.rows + 0.5) / (test.rows + 1)
        gaps.append(Estimate(np.log(bad / good) - logit(expected), np.sqrt(1 / bad + 1 / good)))
    # An error shared by all rows is not about being missing, and nor is one that only the other rows have.
    gap = min(gaps[0], gaps[0].minus(gaps[1]), key=lambda estimate: abs(estimate.value))
    bads = np.array([group.weight @ group.y for group in groups])
    woe = weight_of_evidence(
        np.array([group.weight.sum() for group in groups]) - bads, bads, rows.weight.mean()
    )[0][0]
    return {
        "defaults": groups[0].defaults,
        "evidence": max(groups[0].defaults, groups[0].score.sum()),
        "mean_pd": tests[0].pd,
        **between("default_rate", tests[0].rate, *tests[0].interval),
        "woe": woe,
        **estimated("misplacement", gap),
        "p_value": gap.p_value,
    }
