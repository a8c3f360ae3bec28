import numpy as np
from pydantic import Field
from scipy.special import logit

from validator.analysis.attribution import attribution
from validator.analysis.curves import curves
from validator.analysis.gaps import Gap, gaps_in_data
from validator.analysis.groups import recalibrated
from validator.analysis.optional import optional
from validator.analysis.rows import default_evidence, too_few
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
from validator.methods.arrays import mean, share, spread
from validator.methods.backtests import Backtest
from validator.methods.ranking import Estimate
from validator.methods.scorecard import weight_of_evidence
from validator.results import WITHHELD, Chart, Row, Untested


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
    revision=2,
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
    """Whether the model treats missing values, infinities and special codes as the outcomes
    suggest.

    The model's shift is how much those rows' scores differ from what the portfolio's ordinary
    values would give them. It is set against their default rate and weight of evidence (negative is
    riskier). Misplacement is how far their observed log-odds exceed their predicted log-odds, less
    what other rows share of that gap. The data contradict the model when its shift and the evidence
    point opposite ways and the misplacement is significant and large. The share of importance is
    the part of the variance of the feature's SHAP values that being missing explains. Points are
    given the PDs that they have in the portfolio as a whole.
    """
    link = scorer_of(ctx).link
    gaps = gaps_in_data(ctx)
    if not gaps:
        raise NotApplicable(
            "No feature has missing values. Declare codes such as -9 with data.special_values."
        )
    untested: list[Untested] = []
    values = [_subject(ctx, gap) | _outcomes(ctx, gap) for gap in gaps]
    _add_model_side(ctx, gaps, values, untested)
    correct_for_many(values, "p_value")
    for row in values:
        if "p_value" in row:
            row["contradicted"] = _contradicted(row, params)
    values.sort(key=lambda row: (not row.get("contradicted"), row.get("p_value", 1), -row["rows"]))

    return Measurement(
        _summary(ctx, values),
        {"values": values},
        charts=_charts(ctx, values, link.unit),
        notes=[f"On {rows_used(ctx, ctx.data.rows)}."],
        untested=untested,
    )


def _subject(ctx: Context, gap: Gap) -> Row:
    rows = ctx.data.rows.without_features().take(gap.marks(ctx.data.rows))
    return {
        **about(ctx, gap.feature),
        "value": ctx.features[gap.feature].describe(gap.value),
        "rows": len(rows),
        WITHHELD: too_few(ctx, rows.labelled if len(rows.labelled) else rows),
    }


def _outcomes(ctx: Context, gap: Gap) -> Row:
    rows = ctx.data.rows.labelled
    marked = gap.marks(rows)
    if not ctx.classification or not rows.both_classes or marked.all() or not marked.any():
        return {}
    if ctx.in_points:
        rows = recalibrated(ctx, rows)
    own = rows.without_features().take(marked)
    others = rows.without_features().take(~marked)
    test = own.backtest()
    misplacement = _misplacement(test, others.backtest())
    bads = np.array([own.weight @ own.y, others.weight @ others.y])
    goods = np.array([own.weight.sum(), others.weight.sum()]) - bads
    evidence_by_group = weight_of_evidence(goods, bads, rows.weight.mean())[0]
    return {
        "defaults": own.defaults,
        "evidence": default_evidence(own),
        "mean_pd": test.pd,
        **between("default_rate", test.rate, *test.interval),
        "woe": evidence_by_group[0],
        **estimated("misplacement", misplacement),
        "p_value": misplacement.p_value,
    }


def _misplacement(own: Backtest, others: Backtest) -> Estimate:
    """An error that all rows share is not about being missing, nor is one that only others have."""
    alone = _excess_log_odds(own)
    beyond_others = alone.minus(_excess_log_odds(others))
    return min(alone, beyond_others, key=lambda estimate: abs(estimate.value))


def _excess_log_odds(test: Backtest) -> Estimate:
    """Observed less predicted. Half a default each way keeps an empty cell finite."""
    bad = test.defaults + 0.5
    good = test.rows - test.defaults + 0.5
    expected = (test.pd * test.rows + 0.5) / (test.rows + 1)
    return Estimate(np.log(bad / good) - logit(expected), np.sqrt(1 / bad + 1 / good))


def _add_model_side(
    ctx: Context, gaps: list[Gap], values: list[Row], untested: list[Untested]
) -> None:
    """These columns need the model to score altered rows, which it may refuse."""
    most_rows = int(np.clip(8000 // len(gaps), 30, 300))
    parts = {
        "where the model puts them": lambda: [_placement(ctx, gap, most_rows) for gap in gaps],
        "their share of each feature's effect": lambda: [_importance(ctx, gap) for gap in gaps],
    }
    for what, measure in parts.items():
        if measured := optional(ctx, what, measure, untested):
            for row, columns in zip(values, measured, strict=True):
                row |= columns


def _placement(ctx: Context, gap: Gap, most_rows: int) -> Row:
    """These rows' own scores, against their curves over the ordinary values."""
    j = gap.feature
    ordinary = ordinary_values(ctx, j)
    if not len(ordinary):
        return {}
    effect = curves(ctx).effects.get(j)
    grid = effect.grid if effect else ordinary[:1]
    mass = effect.mass if effect else np.ones(1)
    rows = ctx.data.rows.take(gap.marks(ctx.data.rows))
    rows = rows.draw(most_rows, ctx.rng("missing values"))
    own_curves = scorer_of(ctx).curves(rows.X, {j: np.append(grid, gap.value)})[j]
    margins = mean(own_curves, rows.weight)
    above_grid = margins[-1] - margins[:-1]

    if above_grid.min() > 1e-6:
        scored_like = "riskier than any value" if ctx.in_points else "above any value"
    elif above_grid.max() < -1e-6:
        scored_like = "safer than any value" if ctx.in_points else "below any value"
    else:
        scored_like = ctx.features[j].describe(grid[np.argmin(np.abs(above_grid))])
    return {"scored_like": scored_like, "model_shift": mean(above_grid, mass)}


def _importance(ctx: Context, gap: Gap) -> Row:
    found = attribution(ctx)
    marked = gap.marks(found.rows)
    if not marked.any():
        return {"missing_importance": None}
    values = found.values[:, gap.feature]
    weight = found.rows.weight
    own_mean = mean(values[marked], weight[marked])
    others_mean = mean(values[~marked], weight[~marked])
    between_groups = spread(np.where(marked, own_mean, others_mean), weight) ** 2
    return {"missing_importance": share(between_groups, spread(values, weight) ** 2)}


def _contradicted(row: Row, params: MissingParameters) -> bool:
    # A positive weight of evidence is safer, and a positive shift or misplacement is riskier.
    model_opposes = row.get("model_shift", 0) * row["woe"] > 0
    error_agrees = row["misplacement"] * row["woe"] < 0
    large = abs(row["misplacement"]) > params.least_misplacement
    significant = row["p_value"] < params.significance
    return bool(model_opposes and error_agrees and large and significant)


def _summary(ctx: Context, values: list[Row]) -> str:
    affected = among(len({row["feature"] for row in values}), len(ctx.features), "feature")
    summary = f"Missing values or special codes occur in {affected}."
    if tested := [row for row in values if "p_value" in row and not row[WITHHELD]]:
        row = max(tested, key=_gap_in_errors)
        summary += (
            " Between outcomes and PDs, the gap with the smallest p-value is where "
            f"{labels(ctx, [row])[0]} is {row['value']}: a default rate of "
            f"{percent(row['default_rate'])} against a mean PD of {percent(row['mean_pd'])} "
            f"(corrected p: {show(row['p_value'], 'p')})."
        )
    return summary


def _gap_in_errors(row: Row) -> float:
    """It orders rows as their p-values do, and also those that the correction takes to 1."""
    return abs(row["misplacement"]) / (row["misplacement_high"] - row["misplacement"])


def _charts(ctx: Context, values: list[Row], unit: str) -> list[Chart]:
    shown = [row for row in values if not row[WITHHELD]]
    if not shown:
        return []
    pairs = zip(labels(ctx, shown), shown, strict=True)
    names = [f"{label}: {row['value']}" for label, row in pairs]
    if "p_value" in values[0]:
        title = "Rows with a missing value or code"
        legend = {"default_rate": "Default rate", "mean_pd": "Mean PD"}
        return [bars(title, names, shown, columns=legend, axis="", form="percent", most=6)]
    title = "The model's shift"
    legend = {"model_shift": ""}
    return [bars(title, names, shown, columns=legend, axis=f"Shift ({unit})", form="real", most=6)]
