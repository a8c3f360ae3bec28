import numpy as np
import pandas as pd

from validator.analysis.coverage import group_coverage
from validator.analysis.rows import smallest_group
from validator.analysis.values import (
    correlation,
    numeric_features,
    ordinary_values,
    suspected_codes,
)
from validator.analysis.wording import about, output_unit, rows_used
from validator.checks.declare import SPECIAL_VALUES, Measurement, Parameters, check
from validator.checks.plots import bars, labels
from validator.checks.tables import (
    DEFAULTS,
    FEATURE,
    RANGE,
    ROWS,
    info,
    key,
    metric,
    table,
)
from validator.context import Context
from validator.data.samples import Sample
from validator.formats import among, listing, percent, plural, real
from validator.methods import columns
from validator.methods.arrays import mean, quantiles, share
from validator.results import WITHHELD, Row


@check(
    "Data quality",
    "data",
    depends_on=[*SPECIAL_VALUES],
    samples=table(
        "The samples",
        key("sample", "Sample"),
        ROWS,
        DEFAULTS,
        info("default_rate", "Default rate", "percent"),
        info("mean_score", "Mean score", "score", printed=False),
        info("without_outcome", "No outcome", "count"),
        info("period", "Period"),
        metric("duplicate_share", "Duplicate rows", "percent"),
    ),
    coverage=table(
        "Rows without a score",
        info("from_column", "The scores are a column", "flag", printed=False),
        info("unscored_rows", "Rows", "count"),
        metric("unscored_share", "Share of all rows", "percent"),
        metric("unscored_default_share", "Share of all defaults", "percent"),
        info("unscored_default_rate", "Their default rate", "percent"),
        info("unscored_risk", "Against that of the scored", "ratio"),
    ),
    group_coverage=table(
        "Rows without a score, by group",
        key("by", "By", "column"),
        key("group", "Group", worded_by=RANGE),
        RANGE,
        ROWS,
        info("has_gap", "Some have no score", "flag", printed=False),
        metric("group_unscored_share", "Without a score", "percent"),
        printed_rows=4,
    ),
    features=table(
        "Features, most remarkable first",
        FEATURE,
        info("categorical", "A category", "flag", printed=False),
        info("distinct", "Distinct values", "count"),
        metric("missing_share", "Missing", "percent"),
        metric("missing_rise", "Rise in missing", "points"),
        metric("constant", "Constant", "flag", printed=False),
        metric("outside_share", "Outside development range", "percent"),
        metric("unseen_share", "Unseen levels", "percent"),
        metric("vif", "VIF", "real"),
        info("suspected_codes", "Possible codes"),
        printed_rows=8,
    ),
    pairs=table(
        "Most correlated pairs",
        FEATURE,
        key("other", "With", "feature"),
        metric("correlation", "Rank correlation", "ratio"),
        printed_rows=0,
    ),
)
def data_quality(ctx: Context, params: Parameters) -> Measurement:
    """What the samples hold, and what in them could mislead.

    Missing values include infinities and declared special codes. Where the scores are a column, a row with an empty
    cell or a special code there is unscored. A duplicate row repeats another in every feature. Values outside the
    development range, and levels that the model never saw, are places where it extrapolates. The variance inflation
    factor (VIF) is computed on numeric features clipped at their 1st and 99th percentiles, with the median for missing
    values; it matters most to linear models, but makes any model's attributions harder to read. Only the shares of
    unscored rows are weighted.
    """
    reference = ctx.inputs.reference
    samples = [
        _sample(ctx, name, sample)
        for name, sample in (("Development", reference), ("Validation", ctx.data))
        if sample
    ]
    lines = [_feature(ctx, j, vif) for j, vif in enumerate(_vif(ctx))]
    lines.sort(key=_remarkable, reverse=True)
    own = samples[-1]
    summary = f"The validation data hold {plural(own['rows'], 'row')}" + (
        f" and {plural(own['defaults'], 'default')}." if own["defaults"] is not None else "."
    )
    coverage = _coverage(ctx)
    if coverage.get("unscored_rows"):
        summary += (
            f" Left out for want of a score: {plural(coverage['unscored_rows'], 'more row')}."
        )
    found = Measurement(summary, {"samples": samples, "coverage": [coverage], "features": lines})
    found.tables["group_coverage"] = [
        {
            "by": gap.column,
            "group": gap.group,
            "range": ctx.data.ranges.get((gap.column, gap.group)),
            "rows": gap.rows,
            "has_gap": True,
            "group_unscored_share": gap.share,
        }
        for gap in group_coverage(ctx)
    ] or [{"has_gap": False}]
    if not lines:
        return found
    gaps = sorted(
        (row for row in lines if row["missing_share"]), key=lambda row: -row["missing_share"]
    )
    found.summary += (
        f" Values are missing{' or coded' * any(kind.special for kind in ctx.kinds)}"
        f"{' or infinite' * bool(np.isinf(ctx.data.X).any())} "
        f"in {among(len(gaps), len(lines), 'feature')}, most "
        f"in {labels(ctx, gaps)[0]} ({percent(gaps[0]['missing_share'])})."
        if gaps
        else " No values are missing."
    )
    if constant := [row for row in lines if row["constant"]]:
        found.summary += f" Constant: {listing(labels(ctx, constant))}."
    matrix = np.triu(correlation(ctx), 1)
    strongest = zip(
        *np.unravel_index(np.argsort(-np.abs(matrix), axis=None, kind="stable")[:20], matrix.shape),
        strict=True,
    )
    found.tables["pairs"] = [
        {**about(ctx, j), "other": ctx.features[k].name, "correlation": matrix[j, k]}
        for j, k in strongest
        if abs(matrix[j, k]) >= 0.5
    ]
    if gaps:
        found.charts.append(
            bars(
                "Missing values",
                labels(ctx, gaps),
                gaps,
                {"missing_share": ""},
                "Share of rows",
                "percent",
                printed=False,
            )
        )
    found.notes.append(f"Features are examined on {rows_used(ctx, ctx.data.rows)}.")
    return found


def _remarkable(line: Row) -> float:
    unknown_ground = (line["outside_share"] or 0) + (line["unseen_share"] or 0)
    oddities = line["constant"] + bool(line["suspected_codes"])
    return oddities + line["missing_share"] + 5 * unknown_ground + min(line["vif"] or 0, 100) / 200


def _sample(ctx: Context, name: str, sample: Sample) -> Row:
    facts, rows = sample.facts(ctx.classification), sample.outcomes
    return {
        "sample": name,
        **facts.model_dump(),
        "default_rate": mean(rows.y, rows.weight) if ctx.classification else None,
        "mean_score": output_unit(ctx).sign * mean(sample.score, sample.everyone.weight),
        "duplicate_share": pd.Series(sample.fingerprints).duplicated().mean()
        if ctx.features
        else None,
    }


def _coverage(ctx: Context) -> Row:
    unscored = ctx.data.unscored
    if unscored is None:  # a model scores every row, or the run stops
        return {"from_column": False}
    without = unscored.weight.sum()
    line: Row = {
        "from_column": True,
        "unscored_rows": len(unscored.y),
        "unscored_share": without / (without + ctx.data.everyone.weight.sum()),
    }
    if ctx.classification and ctx.data.y is not None:
        known, scored = ~np.isnan(unscored.y), ctx.data.outcomes
        defaults, rate = (
            unscored.weight[known] @ unscored.y[known],
            mean(unscored.y[known], unscored.weight[known]),
        )
        outcomes = {
            "unscored_default_share": share(defaults, defaults + scored.weight @ scored.y),
            "unscored_default_rate": rate,
            "unscored_risk": share(rate, mean(scored.y, scored.weight)),
        }
        line |= outcomes | {
            WITHHELD: list(outcomes) if 0 < known.sum() < smallest_group(ctx) else []
        }
    return line


def _feature(ctx: Context, j: int, vif: float | None) -> Row:
    feature, values, column = ctx.features[j], ordinary_values(ctx, j), ctx.data.X[:, j]
    missing, known = 1 - len(values) / len(column), feature.known_levels
    line = {
        **about(ctx, j),
        "categorical": feature.categorical,
        "distinct": len(np.unique(values)),
        "missing_share": missing,
        "constant": len(np.unique(column)) == 1,
        "outside_share": None,
        "unseen_share": None if known is None else (column >= known).mean(),
        "vif": vif,
        "suspected_codes": listing(map(real, suspected_codes(ctx).get(j, []))) or None,
    }
    if ctx.inputs.reference is not None:
        before = ctx.reference.X[:, j]
        ordinary = before[feature.kind.ordinary(before)]
        line["missing_rise"] = missing - (1 - len(ordinary) / len(before))
        if len(ordinary):
            outside = (
                ~np.isin(values, ordinary)
                if feature.categorical
                else (values < ordinary.min()) | (values > ordinary.max())
            )
            line["outside_share"] = outside.sum() / len(column)
            if feature.categorical and known is None:  # the model keeps no list of levels
                line["unseen_share"] = line["outside_share"]
    return line


def _vif(ctx: Context) -> list[float | None]:
    numeric = [j for j in numeric_features(ctx) if np.ptp(ordinary_values(ctx, j)) > 0]
    if not numeric or len(ctx.data.X) <= 2 * len(numeric):
        return [None] * len(ctx.features)
    filled = []
    for j in numeric:
        low, median, high = quantiles(ordinary_values(ctx, j), [0.01, 0.5, 0.99])
        column = ctx.data.X[:, j]
        filled.append(
            np.where(
                ctx.kinds[j].ordinary(column),
                column.clip(low, high) if low < high else column,
                median,
            )
        )
    # The small ridge gives exact copies a large finite VIF.
    inverse = np.linalg.inv(
        columns.correlation(np.column_stack(filled)) + 1e-9 * np.eye(len(numeric))
    )
    by_feature = dict(zip(numeric, np.diag(inverse).clip(1, 1e6).tolist(), strict=True))
    return [by_feature.get(j) for j in range(len(ctx.features))]
