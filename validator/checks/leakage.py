import numpy as np
import pandas as pd
from pydantic import Field

from validator.analysis.held_out import overlap
from validator.analysis.values import ordinary_values
from validator.analysis.wording import about
from validator.checks.declare import Measurement, Parameters, check
from validator.checks.plots import bars, labels
from validator.checks.tables import FEATURE, estimated, info, metric, table
from validator.context import Context
from validator.data.names import ID_WORDS, loose, words
from validator.data.samples import Rows
from validator.formats import index, listing, percent
from validator.methods.arrays import Array
from validator.methods.columns import Kind, rank_correlation
from validator.methods.ranking import auc
from validator.methods.screening import binned, single_feature_auc
from validator.results import Chart, Row, Untested

WRITTEN_DATE = r"(19|20)\d\d[-/]\d\d?([-/]\d|$)"
DATE_WORDS = {"date", "timestamp", "datetime"}


class LeakageParameters(Parameters):
    """What counts toward settled_rows."""

    flag_rows: int = Field(
        20, ge=1, description="Rows from which a flag or a missing value can settle the outcome."
    )
    flag_purity: float = Field(0.98, gt=0, le=1, description="Share of defaults at which it does.")
    absent_defaults: float = Field(
        15, gt=0, description="Or: defaults expected there, where there are none."
    )
    value_rows: int = Field(50, ge=1, description="Rows from which any one value can settle it.")
    value_purity: float = Field(0.99, gt=0, le=1, description="Share of defaults at which it does.")


@check(
    "Leakage",
    "data",
    revision=2,
    features=table(
        "Single features against the outcome",
        FEATURE,
        info("defaults", "Defaults", "count", printed=False),
        metric("single_auc", "AUC of the feature alone", "index", interval=True),
        metric("missing_auc", "AUC of being missing", "index"),
        metric("outcome_correlation", "Rank correlation with the outcome", "ratio"),
        metric("settled_rows", "Rows whose outcome it settles", "count"),
        metric("identifier", "Looks like an id or date", "flag"),
        printed_rows=4,
    ),
    samples=table(
        "In both samples",
        metric("row_overlap", "Validation rows seen in development", "percent"),
        metric("borrower_overlap", "Validation borrowers seen in development", "percent"),
    ),
)
def leakage(ctx: Context, params: LeakageParameters) -> Measurement:
    """Whether the model knows what it could not know when it is used.

    Each feature is binned, with missing values apart, and each half of the rows is scored by the
    other half's default rates. A feature settles the outcome where its being missing or present, or
    one of its two or three values, goes with nothing but defaults, or with none where many are
    expected; so does any one value that goes with nothing but defaults in many rows. Ids and dates
    are recognised by their role in the config, their name, or their values. Rows in both samples
    are matched on all their features, less the matches that coarse features give by chance. A high
    information value alone is not taken as leakage.
    """
    features = _features(ctx, params)
    row_overlap = overlap(ctx)
    borrower_overlap = _borrower_overlap(ctx)
    if borrower_overlap is None:
        ctx.need_features()

    samples: list[Row] = []
    untested = []
    if ctx.inputs.reference is None:
        what = "rows and borrowers in both samples"
        advice = "give --reference, and data.id"
        untested.append(Untested.because(what, advice, "row_overlap", "borrower_overlap"))
    else:
        samples.append({"row_overlap": row_overlap, "borrower_overlap": borrower_overlap})

    ranked = [row for row in features if "single_auc" in row]
    ranked.sort(key=lambda row: -row["single_auc"])
    sentences = _feature_sentences(ctx, features, ranked)
    for noun, seen in (("rows", row_overlap), ("borrowers", borrower_overlap)):
        if seen is not None:
            sentence = f"{percent(seen)} of the validation {noun} are in the development data."
            sentences.append(sentence)
    return Measurement(
        " ".join(sentences),
        {"features": features, "samples": samples},
        charts=_charts(ctx, ranked),
        untested=untested,
    )


def _features(ctx: Context, params: LeakageParameters) -> list[Row]:
    """The most suspect first."""
    features: list[Row] = [
        {**about(ctx, j), "identifier": _is_identifier(ctx, j)} for j in range(len(ctx.features))
    ]
    rows = ctx.data.rows.labelled
    if len(rows) >= 20 and (rows.both_classes or not ctx.classification):
        half = ctx.rng("leakage").permutation(len(rows)) % 2 == 0
        for j, row in enumerate(features):
            values = np.ascontiguousarray(rows.X[:, j])
            if ctx.classification:
                row |= _against_defaults(values, ctx.kinds[j], rows, half, params)
            else:
                row |= _against_amounts(values, ctx.kinds[j], rows)
    return sorted(features, key=_suspicion)


def _suspicion(row: Row) -> tuple[bool, bool, float]:
    strength = row.get("single_auc", abs(row.get("outcome_correlation", 0)))
    return not row.get("settled_rows"), not row["identifier"], -strength


def _against_amounts(values: Array, kind: Kind, rows: Rows) -> Row:
    matrix = rank_correlation(np.column_stack([values, rows.y]), [kind, Kind()])
    return {"outcome_correlation": matrix[0, 1]}


def _against_defaults(
    values: Array, kind: Kind, rows: Rows, half: Array, params: LeakageParameters
) -> Row:
    alone = single_feature_auc(binned(values, kind), rows.y, rows.weight, half)
    missing = ~kind.ordinary(values)
    missing_auc = None
    if missing.any():
        missing_auc = 0.5 + abs(auc(rows.y, missing, rows.weight) - 0.5)
    return {
        "defaults": rows.defaults,
        **estimated("single_auc", alone, least=0, most=1),
        "missing_auc": missing_auc,
        "settled_rows": _settled(values, missing, rows.y, params).sum(),
    }


def _settled(values: Array, missing: Array, y: Array, params: LeakageParameters) -> Array:
    """Marks the rows whose outcome can be read from this feature."""
    distinct, codes = np.unique(values, return_inverse=True)
    sizes = np.bincount(codes)
    defaults = np.bincount(codes, y)
    telling_values = (sizes >= params.value_rows) & (defaults >= params.value_purity * sizes)
    settled = telling_values[codes]

    flags = [missing, ~missing]
    if len(distinct) <= 3:
        flags += [values == value for value in distinct]
    for flag in flags:
        if _flag_settles(flag, y, params):
            settled |= flag
    return settled


def _flag_settles(flag: Array, y: Array, params: LeakageParameters) -> bool:
    size = flag.sum()
    defaults = y[flag].sum()
    only_defaults = size >= params.flag_rows and defaults >= params.flag_purity * size
    no_defaults = defaults == 0 and size * y.mean() >= params.absent_defaults
    return only_defaults or no_defaults


def _is_identifier(ctx: Context, j: int) -> bool:
    feature = ctx.features[j]
    declared = (ctx.settings.data.id, ctx.settings.data.date)
    if loose(feature.name) in {loose(name) for name in declared if name}:
        return True
    values = ordinary_values(ctx, j)
    distinct = np.unique(values)
    if len(distinct) < 3:
        return False
    nearly_unique = len(values) >= 50 and len(distinct) >= 0.98 * len(values)
    if feature.categorical:
        levels = pd.Series(feature.levels[:50], dtype=str)
        return nearly_unique or bool(levels.str.match(WRITTEN_DATE).all())
    if (distinct % 1).any():
        return False
    if nearly_unique and _counts_rows(ctx.data.X[:, j], distinct):
        return True
    if distinct[0] >= 1900_01_01 and distinct[-1] <= 2100_12_31:  # dates as YYYYMMDD
        return True
    last_word = (words(feature.name) or [""])[-1]
    many_values = len(distinct) > max(60, len(values) / 50)
    return last_word in DATE_WORDS or (last_word in ID_WORDS and many_values)


def _counts_rows(column: Array, distinct: Array) -> bool:
    few_gaps = np.ptp(distinct) < 1.1 * len(distinct)
    return bool(few_gaps or (np.diff(column) > 0).all())


def _borrower_overlap(ctx: Context) -> float | None:
    reference = ctx.inputs.reference
    if reference is None or reference.ids is None or ctx.data.ids is None:
        return None
    return pd.Series(pd.unique(ctx.data.ids)).isin(reference.ids).mean()


def _feature_sentences(ctx: Context, features: list[Row], ranked: list[Row]) -> list[str]:
    sentences = []
    if ranked:
        sentences.append(
            f"The strongest single feature, {labels(ctx, ranked)[0]}, has "
            f"an AUC of {index(ranked[0]['single_auc'])} alone."
        )
    if settling := [row for row in features if row.get("settled_rows")]:
        names = listing(labels(ctx, settling))
        sentences.append(f"Settling the outcome of some rows outright: {names}.")
    if identifiers := [row for row in features if row["identifier"]]:
        sentences.append(f"Looking like an id or a date: {listing(labels(ctx, identifiers))}.")
    else:
        sentences.append("No feature looks like an id or a date.")
    return sentences


def _charts(ctx: Context, ranked: list[Row]) -> list[Chart]:
    if not ranked:
        return []
    chart = bars(
        "AUC of single features",
        labels(ctx, ranked),
        ranked,
        columns={"single_auc": ""},
        axis="AUC",
        form="real",
        printed=False,
    )
    return [chart]
