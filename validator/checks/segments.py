import numpy as np
from pydantic import Field
from scipy.special import ndtr

from validator.analysis import segment_search as search
from validator.analysis.groups import ar_shortfall, parts, period_parts, recalibrated, unused_name
from validator.analysis.rows import too_few
from validator.analysis.wording import column_label
from validator.checks.declare import Measurement, Parameters, check
from validator.checks.plots import bars
from validator.checks.tables import (
    DEFAULTS,
    DOUBT,
    EVIDENCE,
    RANGE,
    ROWS,
    between,
    correct_for_many,
    estimated,
    info,
    key,
    metric,
    observed_to_expected,
    table,
)
from validator.context import Context
from validator.data.samples import Rows
from validator.errors import NotApplicable
from validator.formats import index, listing, plural, ratio, show
from validator.methods.arrays import mean, share
from validator.results import WITHHELD, Chart, Column, Row

LEAST_DEFAULTS_TO_SEARCH = 40
LEAST_OF_EACH_CLASS = 10  # in a segment whose AR is measured


def _columns(prefix: str) -> list[Column]:
    return [
        ROWS,
        DEFAULTS,
        EVIDENCE,
        metric(f"{prefix}_ar", "AR", "index", interval=True),
        metric(f"{prefix}_shortfall", "AR shortfall", "index", interval=True, printed=False),
        info("shortfall_p", "Shortfall p (Holm)", "p", printed=False),
        info("mean_pd", "Mean PD", "percent"),
        info("default_rate", "Default rate", "percent", interval=True),
        metric(f"{prefix}_ratio", "Observed / expected, relative", "ratio", interval=True),
        info("ratio_p", "p (Holm)", "p"),
    ]


class SegmentParameters(Parameters):
    search: bool = Field(True, description="Search the features for weak segments.")


@check(
    "Segments",
    "segments",
    revision=2,
    declared=table(
        "Declared segments and periods, weakest first",
        key("by", "By", "column"),
        key("segment", "Segment", "group", worded_by=RANGE),
        RANGE,
        *_columns("segment"),
        DOUBT,
        printed_rows=6,
    ),
    found=table(
        "Searched segments, measured on rows that the search did not see",
        key("segment", "Segment", "group", printed=False),
        info("definition", "Where"),
        *_columns("found"),
        printed_rows=3,
    ),
)
def segments(ctx: Context, params: SegmentParameters) -> Measurement:
    """Whether the model is weak in a part of the portfolio: a declared segment, a period, or one
    found by search.

    Both tests first take out the portfolio's own error in level and slope, which the calibration
    check reports. The relative ratio is observed over expected defaults after that. The AR
    shortfall is the accuracy ratio that the segment's PDs would reach if they were true, less the
    one that they do reach. The search tries tails, levels and missing values of every feature, and
    pairs of those, on half of the borrowers; its few best candidates are then measured on the other
    half alone. P-values are Holm-corrected within each table. Points are given the PDs that they
    have in the whole portfolio. Segments of fewer than ten borrowers, and any past the largest
    thousand of a column, are measured together.
    """
    ctx.need_classifier()
    declared = _corrected(_declared(ctx))
    found: list[Row] = []
    candidates: dict[str, search.Segment] = {}
    if params.search and ctx.features and ctx.data.rows.defaults >= LEAST_DEFAULTS_TO_SEARCH:
        searched, unseen = _halves(ctx)
        candidates = _candidates(ctx, searched)
        found = _corrected(_found(ctx, candidates, unseen))
    if not declared and not found:
        raise NotApplicable(
            "This needs data.segments or data.date in the config, "
            f"or features and {LEAST_DEFAULTS_TO_SEARCH} defaults to search."
        )

    notes = []
    if not ctx.inputs.score_is_pd:
        notes.append("The PDs here are those that the points have in the whole portfolio.")
    return Measurement(
        _summary(ctx, declared, found),
        {"declared": declared, "found": found},
        charts=_charts(ctx, declared or found),
        notes=notes,
        memory={"found": [candidates[row["segment"]] for row in found]},
        features_of={name: [c.feature for c in segment] for name, segment in candidates.items()},
    )


def _declared(ctx: Context) -> list[Row]:
    rows = ctx.outcomes
    groupings = {name: parts(ctx, name, groups, rows) for name, groups in ctx.data.segments.items()}
    groupings[unused_name("period", list(groupings))] = period_parts(ctx, rows)
    declared = []
    for by, grouping in groupings.items():
        for part in sorted(grouping, key=lambda part: -len(part.rows)):
            subject = {"by": by, "segment": part.name, "range": part.range, "doubt": part.doubt}
            declared.append(subject | _measure(ctx, part.rows, prefix="segment"))
    return declared


def _halves(ctx: Context) -> tuple[Rows, Rows]:
    """A borrower's rows stay together."""
    rows = ctx.data.rows.labelled
    borrower = np.arange(len(rows)) if rows.cluster is None else rows.cluster
    draws = ctx.rng("segments").random(borrower.max() + 1)
    in_first = draws[borrower] < 0.5
    return rows.take(in_first), rows.take(~in_first)


def _candidates(ctx: Context, rows: Rows) -> dict[str, search.Segment]:
    """By name. Of those that share one, the baseline's is kept, or else the first that is found."""
    fresh = search.search(ctx, rows)
    return {search.name(segment): segment for segment in [*reversed(fresh), *_still_open(ctx)]}


def _still_open(ctx: Context) -> list[search.Segment]:
    """Segments of an earlier search are measured again until their findings close."""
    features = {feature.name for feature in ctx.features}
    segments = []
    for stored in ctx.earlier.memories.get("segments", {}).get("found", []):
        segment = tuple(search.Condition(*condition) for condition in stored)
        measurable = all(condition.feature in features for condition in segment)
        if measurable and search.name(segment) in ctx.earlier.open_subjects:
            segments.append(segment)
    return segments


def _found(ctx: Context, candidates: dict[str, search.Segment], unseen: Rows) -> list[Row]:
    found = []
    for name, segment in candidates.items():
        rows = unseen.take(search.inside(ctx, segment, unseen.X))
        if len(rows):
            subject = {"segment": name, "definition": search.definition(ctx, segment)}
            found.append(subject | _measure(ctx, rows, prefix="found"))
    return found


def _measure(ctx: Context, rows: Rows, prefix: str) -> Row:
    fair = recalibrated(ctx, rows)
    relative = fair.backtest()
    row = {
        "rows": len(rows),
        "defaults": rows.defaults,
        "evidence": max(rows.defaults, fair.score.sum()),
        "mean_pd": mean(rows.score, rows.weight) if ctx.inputs.score_is_pd else relative.pd,
        **between("default_rate", relative.rate, *relative.interval),
        **observed_to_expected(f"{prefix}_ratio", relative),
        "ratio_p": relative.two_sided,
        "shortfall_p": np.nan,
        WITHHELD: too_few(ctx, rows),
    }
    if min(rows.defaults, len(rows) - rows.defaults) >= LEAST_OF_EACH_CLASS:
        shortfall = ar_shortfall(rows, fair.score)
        row |= estimated(f"{prefix}_ar", rows.ranking().ar, least=-1, most=1)
        row |= estimated(f"{prefix}_shortfall", shortfall)
        row["shortfall_p"] = ndtr(-share(shortfall.value, shortfall.error))
    return row


def _corrected(rows: list[Row]) -> list[Row]:
    """Weakest first. They are sorted before the correction, which makes many p-values equal."""
    rows = sorted(rows, key=_least_p)
    correct_for_many(rows, "ratio_p")
    correct_for_many(rows, "shortfall_p")
    return rows


def _least_p(row: Row) -> float:
    return float(np.nanmin([row["ratio_p"], row["shortfall_p"], 1]))


def _summary(ctx: Context, declared: list[Row], found: list[Row]) -> str:
    counts = []
    if declared:
        counts.append(plural(len(declared), "declared segment"))
    if found:
        counts.append(f"{plural(len(found), 'segment')} found by search")
    shown = [row for row in declared + found if not row[WITHHELD]]
    if not shown:
        return f"Of {listing(counts)}, none is large enough to show."
    weakest = min(shown, key=_least_p)
    return (
        f"Of {listing(counts)}, the one with the smallest p-value is {_title(ctx, weakest)}: "
        f"{_weakness(weakest)} (corrected p: {show(_least_p(weakest), 'p')})."
    )


def _weakness(row: Row) -> str:
    prefix = "found" if "definition" in row else "segment"
    if row["shortfall_p"] < row["ratio_p"]:
        return f"its AR is {index(row[f'{prefix}_shortfall'])} less than its PDs promise"
    return f"its defaults are {ratio(row[f'{prefix}_ratio'])} times those expected"


def _title(ctx: Context, row: Row) -> str:
    if "definition" in row:
        return row["definition"]
    return f"{column_label(ctx, row['by'])} {row['range'] or row['segment']}"


def _charts(ctx: Context, rows: list[Row]) -> list[Chart]:
    shown = [row for row in rows if not row[WITHHELD]]
    if not shown:
        return []
    chart = bars(
        "The weakest segments",
        [_title(ctx, row) for row in shown],
        shown,
        columns={"default_rate": "Default rate", "mean_pd": "Mean PD"},
        axis="",
        form="percent",
        most=6,
    )
    return [chart]
