import numpy as np
import pandas as pd

from validator.analysis.collinearity import inflation_factors
from validator.analysis.coverage import group_coverage
from validator.analysis.held_out import reference_yardstick
from validator.analysis.optional import optional
from validator.analysis.rows import smallest_group
from validator.analysis.sampling import comparable_reference
from validator.analysis.scorer import scorer_of
from validator.analysis.values import correlation, ordinary_values, suspected_codes
from validator.analysis.wording import about, output_unit, rows_used
from validator.checks.declare import SPECIAL_VALUES, Measurement, Parameters, check
from validator.checks.extract_table import EXTRACT, measure_extract
from validator.checks.feed_table import FEEDS, measure_feeds
from validator.checks.plots import bars, labels
from validator.checks.tables import DEFAULTS, DOUBT, FEATURE, RANGE, ROWS, info, key, metric, table
from validator.context import Context
from validator.data.samples import Sample
from validator.formats import among, listing, percent, plural, real
from validator.methods.arrays import Array, mean, share
from validator.results import WITHHELD, Chart, Row, Untested

MOST_PAIRS = 20
LEARNABLE_SHARE = 0.01  # of rows, from which a tree or a bin can set a code apart
LEAST_CORRELATION = 0.5  # of a pair that is listed


@check(
    "Data quality",
    "data",
    revision=3,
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
        depends_on=["data.segments", "data.protected"],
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
        info("has_vif", "A number that varies", "flag", printed=False),
        info("suspected_codes", "Possible codes"),
        metric("code_share", "Rows with such a code", "percent", printed=False),
        info("code_unlearnt", "Read as an amount, or too rare to learn", "flag", printed=False),
        info("code_treatment", "Treatment", printed=False),
        printed_rows=8,
    ),
    extract=EXTRACT,
    feeds=FEEDS,
    repeats=table(
        "Validation rows that repeat another",
        metric("repeated_share", "Copies", "percent"),
        info("distinct_rows", "Distinct rows", "count"),
        DOUBT,
        printed_rows=0,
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

    A feature's shares are weighted. Missing values include infinities and declared special codes.
    Where the scores are a column, a row with an empty cell or a special code there is unscored. A
    duplicate row repeats another in every feature. A copy repeats its outcome too, where that
    cannot be chance, and counts once in every test and interval. Values outside the development
    range, and levels that the model never saw, are places where it extrapolates. The variance
    inflation factor (VIF) is of numeric features as the model sees them: preprocessed, with
    outliers and codes left in, and the median for what is still missing. Each input is set beside
    what it held in development, or in an earlier run or period, over all rows and in the latest
    period: it may be stuck at one value, recoded, rescaled, offset, swapped with another, or no
    longer related to the outcome. A main driver has a tenth of the model's importance on its
    earlier values, or is among the first three. These comparisons use up to 10,000 rows of each
    sample, and look into segments that hold a tenth of the rows or more. The extract is the
    baseline's if its scores or its features are the same, with the same outcomes, whatever the
    dates and the order of rows.
    """
    samples = [_sample(ctx, "Validation", ctx.data)]
    if ctx.inputs.reference is not None:
        samples.insert(0, _sample(ctx, "Development", ctx.reference))
    factors = inflation_factors(ctx)
    features = [_feature(ctx, j, factors.get(j)) for j in range(len(ctx.features))]
    features.sort(key=_remarkable, reverse=True)
    coverage = _coverage(ctx)
    tables = {
        "samples": samples,
        "coverage": [coverage],
        "features": features,
        "group_coverage": _group_coverage(ctx),
        "extract": [measure_extract(ctx)],
    }
    summary = _size_sentences(samples[-1], coverage)
    if not features:
        return Measurement(summary, tables)

    tables["pairs"] = _correlated_pairs(ctx)
    incomplete = [row for row in features if row["missing_share"]]
    incomplete.sort(key=lambda row: -row["missing_share"])
    summary += f" {_missing_sentence(ctx, incomplete)}"
    if constant := [row for row in features if row["constant"]]:
        summary += f" Constant: {listing(labels(ctx, constant))}."
    untested: list[Untested] = []
    feeds = measure_feeds(ctx, untested)
    tables["feeds"] = feeds.rows
    if worst := next((row for row in feeds.rows if row.get("symptom")), None):
        parts = [worst["where"], labels(ctx, [worst])[0], worst["symptom"]]
        summary += f" {' '.join(filter(None, parts))}."
    tables["repeats"] = [_repeats(ctx)]
    if ctx.data.copies is not None:
        summary += f" {percent(tables['repeats'][0]['repeated_share'])} of the rows are copies."
    return Measurement(
        summary,
        tables,
        memory=feeds.memory,
        untested=untested,
        charts=_charts(ctx, incomplete),
        yardstick=reference_yardstick(ctx, "missing_rise", "outside_share", "feed_loss"),
        notes=[
            f"Features are counted on {rows_used(ctx, ctx.data.rows)}, "
            "and set beside their earlier values on up to 10,000."
        ],
    )


def _sample(ctx: Context, name: str, sample: Sample) -> Row:
    row = {
        "sample": name,
        **sample.facts(ctx.classification).model_dump(exclude={"exposure"}),
        "default_rate": None,
        "mean_score": output_unit(ctx).sign * mean(sample.score, sample.everyone.weight),
        "duplicate_share": None,
    }
    if ctx.classification:
        known = sample.known_outcomes
        row["default_rate"] = mean(known.y, known.weight)
    if ctx.features:
        row["duplicate_share"] = pd.Series(sample.fingerprints).duplicated().mean()
    return row


def _repeats(ctx: Context) -> Row:
    repeated = ctx.data.repeated_share
    if repeated is None:
        return {"doubt": "The features are too coarse to tell copies from chance: give data.id."}
    return {
        "repeated_share": repeated,
        "distinct_rows": round((1 - repeated) * len(ctx.data.score)),
    }


def _coverage(ctx: Context) -> Row:
    unscored = ctx.data.unscored
    if unscored is None:  # a model scores every row, or the run stops
        return {"from_column": False}
    without = unscored.weight.sum()
    row: Row = {
        "from_column": True,
        "unscored_rows": len(unscored.y),
        "unscored_share": without / (without + ctx.data.everyone.weight.sum()),
    }
    if ctx.classification and ctx.data.y is not None:
        row |= _outcomes_of_unscored(ctx, unscored.y, unscored.weight)
    return row


def _outcomes_of_unscored(ctx: Context, y: Array, weight: Array) -> Row:
    scored = ctx.data.outcomes
    known = ~np.isnan(y)
    is_unknown = len(y) > 0 and not known.any()  # which is no sign that none has defaulted
    defaults = np.nan if is_unknown else weight[known] @ y[known]
    rate = mean(y[known], weight[known])
    row = {
        "unscored_default_share": share(defaults, defaults + scored.weight @ scored.y),
        "unscored_default_rate": rate,
        "unscored_risk": share(rate, mean(scored.y, scored.weight)),
    }
    tells_of_borrowers = 0 < known.sum() < smallest_group(ctx)
    row[WITHHELD] = list(row) if tells_of_borrowers else []
    return row


def _group_coverage(ctx: Context) -> list[Row]:
    rows: list[Row] = [
        {
            "by": gap.column,
            "group": gap.group,
            "range": gap.range,
            "rows": gap.rows,
            "has_gap": True,
            "group_unscored_share": gap.share,
        }
        for gap in group_coverage(ctx)
    ]
    return rows or [{"has_gap": False}]


def _feature(ctx: Context, j: int, vif: float | None) -> Row:
    feature = ctx.features[j]
    column = ctx.data.X[:, j]
    values = ordinary_values(ctx, j)
    weight = ctx.data.rows.weight
    is_ordinary = feature.kind.ordinary(column)
    row = {
        **about(ctx, j),
        "categorical": feature.categorical,
        "distinct": len(np.unique(values)),
        "missing_share": mean(~is_ordinary, weight),
        "constant": len(np.unique(column)) == 1,
        "outside_share": None,
        "unseen_share": None,
        "vif": vif,
        "has_vif": vif is not None,
        **_codes(ctx, j),
    }
    if ctx.inputs.reference is not None:
        earlier = comparable_reference(ctx).rows
        was_ordinary = feature.kind.ordinary(earlier.X[:, j])
        ordinary_before = earlier.X[was_ordinary, j]
        row["missing_rise"] = row["missing_share"] - mean(~was_ordinary, earlier.weight)
        if len(ordinary_before):
            outside = _outside(column, ordinary_before, feature.categorical)
            row["outside_share"] = mean(outside & is_ordinary, weight)
    if feature.known_levels is not None:
        row["unseen_share"] = mean(column >= feature.known_levels, weight)
    elif feature.categorical:  # the model keeps no list of levels
        row["unseen_share"] = row["outside_share"]
    return row


def _outside(values: Array, before: Array, categorical: bool) -> Array:
    if categorical:
        return ~np.isin(values, before)
    return (values < before.min()) | (values > before.max())


def _codes(ctx: Context, j: int) -> Row:
    """Undeclared codes, and declared ones that the model does not know for codes."""
    column = ctx.data.X[:, j]

    def is_amount(code: float) -> bool:
        return bool(optional(ctx, "codes", lambda: _reads_as_amount(ctx, j, code), []))

    declared = [] if ctx.kinds[j].categorical else ctx.kinds[j].special
    misread = [code for code in declared if (column == code).any() and is_amount(code)]
    suspected = suspected_codes(ctx).get(j, [])
    codes = sorted({*suspected, *misread})
    row: Row = {
        "suspected_codes": listing(map(real, codes), last="or") or None,
        "code_share": mean(np.isin(column, codes), ctx.data.rows.weight),
    }
    if misread or any(map(is_amount, suspected)):
        return row | {"code_unlearnt": True, "code_treatment": "The model reads it as an amount."}
    return row | {"code_unlearnt": bool(codes) and row["code_share"] < LEARNABLE_SHARE}


def _reads_as_amount(ctx: Context, j: int, code: float) -> bool:
    """Whether the score goes on moving through a code. Trees and bins are flat out there."""
    rows = ctx.data.rows.representative(20, ctx.rng("codes"))
    around = np.sort(code * np.array([0.999, 1, 1.001]))
    steps = np.diff(scorer_of(ctx).curves(rows, {j: around})[j], axis=1)
    return bool((steps[:, 0] * steps[:, 1] > 0).any())


def _remarkable(row: Row) -> float:
    oddities = row["constant"] + bool(row["suspected_codes"])
    unknown_ground = (row["outside_share"] or 0) + (row["unseen_share"] or 0)
    collinearity = min(row["vif"] or 0, 100) / 200
    return oddities + row["missing_share"] + 5 * unknown_ground + collinearity


def _correlated_pairs(ctx: Context) -> list[Row]:
    matrix = np.triu(correlation(ctx), 1)
    strongest = np.argsort(-np.abs(matrix), axis=None, kind="stable")[:MOST_PAIRS]
    firsts, seconds = np.unravel_index(strongest, matrix.shape)
    return [
        {**about(ctx, j), "other": ctx.features[k].name, "correlation": matrix[j, k]}
        for j, k in zip(firsts, seconds, strict=True)
        if abs(matrix[j, k]) >= LEAST_CORRELATION
    ]


def _size_sentences(sample: Row, coverage: Row) -> str:
    held = plural(sample["rows"], "row")
    if sample["defaults"] is not None:
        held += f" and {plural(sample['defaults'], 'default')}"
    text = f"The validation data hold {held}."
    if unscored := coverage.get("unscored_rows"):
        text += f" Left out for want of a score: {plural(unscored, 'more row')}."
    return text


def _missing_sentence(ctx: Context, incomplete: list[Row]) -> str:
    if not incomplete:
        return "No values are missing."
    state = "missing"
    if any(kind.special for kind in ctx.kinds):
        state += " or coded"
    if np.isinf(ctx.data.X).any():
        state += " or infinite"
    return (
        f"Values are {state} in {among(len(incomplete), len(ctx.features), 'feature')}, "
        f"most in {labels(ctx, incomplete)[0]} ({percent(incomplete[0]['missing_share'])})."
    )


def _charts(ctx: Context, incomplete: list[Row]) -> list[Chart]:
    if not incomplete:
        return []
    chart = bars(
        "Missing values",
        labels(ctx, incomplete),
        incomplete,
        columns={"missing_share": ""},
        axis="Share of rows",
        form="percent",
        printed=False,
    )
    return [chart]
