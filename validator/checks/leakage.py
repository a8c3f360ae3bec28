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
from validator.results import Row, Untested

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

    Each feature is binned, with missing values apart, and each half of the rows is scored by the other half's default
    rates. A feature settles the outcome where its being missing or present, or one of its two or three values, goes
    with nothing but defaults, or with none where many are expected; so does any one
    value that goes with nothing but defaults in many rows. Ids and dates are
    recognised by their role in the config, their name, or their values. Rows in both samples are matched on all their
    features, less the matches that coarse features give by chance. A high information value alone is not taken as
    leakage.
    """
    lines: list[Row] = [
        {**about(ctx, j), "identifier": _is_identifier(ctx, j)} for j in range(len(ctx.features))
    ]
    rows = ctx.data.rows.labelled
    if len(rows) >= 20 and (rows.both_classes or not ctx.classification):
        half = ctx.rng("leakage").permutation(len(rows)) % 2 == 0
        for j, line in enumerate(lines):
            line |= _against_outcome(ctx, j, rows, half, params)
    lines.sort(
        key=lambda line: (
            -bool(line.get("settled_rows")),
            -line["identifier"],
            -line.get("single_auc", abs(line.get("outcome_correlation", 0))),
        )
    )
    reference, borrowers = ctx.inputs.reference, None
    if reference is not None and reference.ids is not None and ctx.data.ids is not None:
        borrowers = pd.Series(pd.unique(ctx.data.ids)).isin(reference.ids).mean()
    if borrowers is None:
        ctx.need_features()
    sentences, charts = [], []
    if lines and "single_auc" in lines[0]:
        ranked = sorted(lines, key=lambda line: -line["single_auc"])
        sentences.append(
            f"The strongest single feature, {labels(ctx, ranked)[0]}, has "
            f"an AUC of {index(ranked[0]['single_auc'])} alone."
        )
        charts.append(
            bars(
                "AUC of single features",
                labels(ctx, ranked),
                ranked,
                {"single_auc": ""},
                "AUC",
                "real",
                printed=False,
            )
        )
    if settled := [line for line in lines if line.get("settled_rows")]:
        sentences.append(
            f"Settling the outcome of some rows outright: {listing(labels(ctx, settled))}."
        )
    named = listing(labels(ctx, [line for line in lines if line["identifier"]]))
    sentences.append(
        f"Looking like an id or a date: {named}."
        if named
        else "No feature looks like an id or a date."
    )
    for found, what in ((overlap(ctx), "rows"), (borrowers, "borrowers")):
        sentences += (
            []
            if found is None
            else [f"{percent(found)} of the validation {what} are in the development data."]
        )
    untested: list[Untested] = []
    if not reference:
        what = "rows and borrowers in both samples"
        reason = "give --reference, and data.id"
        untested.append(Untested.because(what, reason, "row_overlap", "borrower_overlap"))
    samples = [{"row_overlap": overlap(ctx), "borrower_overlap": borrowers}] if reference else []
    return Measurement(
        " ".join(sentences), {"features": lines, "samples": samples}, charts, untested=untested
    )


def _against_outcome(
    ctx: Context, j: int, rows: Rows, half: Array, params: LeakageParameters
) -> Row:
    values, kind = np.ascontiguousarray(rows.X[:, j]), ctx.kinds[j]
    if not ctx.classification:
        return {
            "outcome_correlation": rank_correlation(
                np.column_stack([values, rows.y]), [kind, Kind()]
            )[0, 1]
        }
    missing = ~kind.ordinary(values)
    distinct, tier = np.unique(values, return_inverse=True)
    flags = [values == value for value in distinct] if len(distinct) <= 3 else []
    settled = np.zeros(len(rows), bool)
    for flag in (*flags, missing, ~missing):
        size, defaults = flag.sum(), rows.y[flag].sum()
        if (size >= params.flag_rows and defaults >= params.flag_purity * size) or (
            defaults == 0 and size * rows.y.mean() >= params.absent_defaults
        ):
            settled |= flag
    sizes, defaults = np.bincount(tier), np.bincount(tier, rows.y)
    settled |= ((sizes >= params.value_rows) & (defaults >= params.value_purity * sizes))[tier]
    return {
        "defaults": rows.defaults,
        **estimated(
            "single_auc", single_feature_auc(binned(values, kind), rows.y, rows.weight, half), 0, 1
        ),
        "missing_auc": 0.5 + abs(auc(rows.y, missing, rows.weight) - 0.5)
        if missing.any()
        else None,
        "settled_rows": settled.sum(),
    }


def _is_identifier(ctx: Context, j: int) -> bool:
    feature, values, settings = ctx.features[j], ordinary_values(ctx, j), ctx.settings.data
    if loose(feature.name) in {loose(name) for name in (settings.id, settings.date) if name}:
        return True
    distinct, named = np.unique(values), words(feature.name) or [""]
    if len(distinct) < 3:
        return False
    nearly_unique = len(values) >= 50 and len(distinct) >= 0.98 * len(values)
    if feature.categorical:
        return nearly_unique or bool(
            pd.Series(feature.levels[:50], dtype=str)
            .str.match(r"(19|20)\d\d[-/]\d\d?([-/]\d|$)")
            .all()
        )
    if (distinct % 1).any():
        return False
    counts_rows = nearly_unique and (
        np.ptp(distinct) < 1.1 * len(distinct) or bool((np.diff(ctx.data.X[:, j]) > 0).all())
    )
    compact_dates = distinct[0] >= 19000101 and distinct[-1] <= 21001231
    return bool(
        counts_rows
        or compact_dates
        or named[-1] in DATE_WORDS
        or (named[-1] in ID_WORDS and len(distinct) > max(60, len(values) / 50))
    )
