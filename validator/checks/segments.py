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
from validator.results import WITHHELD, Column, Row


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
    """Whether the model is weak in a part of the portfolio: a declared segment, a period, or one found by search.

    Both tests first take out the portfolio's own error in level and slope, which the calibration check reports. The
    relative ratio is observed over expected defaults after that. The AR shortfall is the accuracy ratio that the
    segment's PDs would reach if they were true, less the one that they do reach. The search tries tails, levels and
    missing values of every feature, and pairs of those, on half of the borrowers; its few best candidates are then
    measured on the other half alone. P-values are Holm-corrected within each table. Points are given the PDs that they
    have in the whole portfolio. Segments of fewer than ten borrowers, and any past the largest thousand of a column,
    are measured together.
    """
    ctx.need_classifier()
    rows = ctx.outcomes
    groupings = {name: parts(ctx, name, groups, rows) for name, groups in ctx.data.segments.items()}
    groupings[unused_name("period", list(groupings))] = period_parts(ctx, rows)
    declared = [
        {
            "by": by,
            "segment": part.name,
            "range": part.range,
            "doubt": part.doubt,
            **_measure(ctx, part.rows, "segment"),
        }
        for by, own in groupings.items()
        for part in sorted(own, key=lambda part: -len(part.rows))
    ]
    searchable = params.search and bool(ctx.features) and ctx.data.rows.defaults >= 40
    found, candidates = _searched(ctx) if searchable else ([], {})
    if not declared and not found:
        raise NotApplicable(
            "This needs data.segments or data.date in the config, or features and 40 defaults to search."
        )
    declared, found = _corrected(declared), _corrected(found)
    summary = _summary(ctx, declared, found)
    shown = [line for line in declared or found if not line[WITHHELD]]
    names = [_title(ctx, line) for line in shown]
    legend = {"default_rate": "Default rate", "mean_pd": "Mean PD"}
    return Measurement(
        summary,
        {"declared": declared, "found": found},
        [bars("The weakest segments", names, shown, legend, "", "percent", most=6)]
        if shown
        else [],
        []
        if ctx.inputs.score_is_pd
        else ["The PDs here are those that the points have in the whole portfolio."],
        {"found": [candidates[line["segment"]] for line in found]},
    )


def _summary(ctx: Context, declared: list[Row], found: list[Row]) -> str:
    counts = []
    if declared:
        counts.append(plural(len(declared), "declared segment"))
    if found:
        counts.append(f"{plural(len(found), 'segment')} found by search")
    shown = [line for line in declared + found if not line[WITHHELD]]
    if not shown:
        return f"Of {listing(counts)}, none is large enough to show."
    line = min(shown, key=_least_p)
    prefix = "found" if "definition" in line else "segment"
    seen = f"its defaults are {ratio(line[f'{prefix}_ratio'])} times those expected"
    if line["shortfall_p"] < line["ratio_p"]:
        seen = f"its AR is {index(line[f'{prefix}_shortfall'])} less than its PDs promise"
    return (
        f"Of {listing(counts)}, the surest to differ from the rest is {_title(ctx, line)}: "
        f"{seen} (corrected p: {show(_least_p(line), 'p')})."
    )


def _title(ctx: Context, line: Row) -> str:
    return (
        line.get("definition")
        or f"{column_label(ctx, line['by'])} {line['range'] or line['segment']}"
    )


def _least_p(line: Row) -> float:
    return float(np.nanmin([line["ratio_p"], line["shortfall_p"], 1]))


def _corrected(lines: list[Row]) -> list[Row]:
    lines = sorted(lines, key=_least_p)
    for column in ("ratio_p", "shortfall_p"):
        correct_for_many(lines, column)
    return lines


def _measure(ctx: Context, rows: Rows, prefix: str) -> Row:
    fair = recalibrated(ctx, rows)
    relative = fair.backtest()
    line = {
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
    if min(rows.defaults, len(rows) - rows.defaults) >= 10:
        shortfall = ar_shortfall(rows, fair.score)
        line |= {
            **estimated(f"{prefix}_ar", rows.ranking().ar, -1, 1),
            **estimated(f"{prefix}_shortfall", shortfall),
            "shortfall_p": ndtr(-share(shortfall.value, shortfall.error)),
        }
    return line


def _searched(ctx: Context) -> tuple[list[Row], dict[str, search.Segment]]:
    rows = ctx.data.rows.labelled
    borrower = np.arange(len(rows)) if rows.cluster is None else rows.cluster
    first_half = (ctx.rng("segments").random(borrower.max() + 1) < 0.5)[borrower]
    unseen = rows.take(~first_half)
    earlier = _still_open(ctx)
    segments = {
        search.name(segment): segment
        for segment in (*search.search(ctx, rows.take(first_half))[::-1], *earlier)
    }
    inside = {
        name: unseen.take(search.inside(ctx, segment, unseen.X))
        for name, segment in segments.items()
    }
    lines = [
        {
            "segment": name,
            "definition": search.definition(ctx, segments[name]),
            **_measure(ctx, part, "found"),
        }
        for name, part in inside.items()
        if len(part)
    ]
    return lines, segments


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
