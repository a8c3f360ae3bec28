import numpy as np
from pydantic import Field
from scipy.special import logit

from validator.analysis.groups import (
    Part,
    parts,
    period_parts,
    recalibrated,
    residuals_of,
    unused_name,
)
from validator.analysis.rows import mask_of
from validator.analysis.wording import column_label
from validator.checks.declare import Measurement, Parameters, check
from validator.checks.found_segments import Tested, found_segments
from validator.checks.plots import bars
from validator.checks.segment_tests import (
    bias_test,
    correct,
    description,
    is_weak,
    least_p,
    pd_tests,
)
from validator.checks.tables import DEFAULTS, DOUBT, EVIDENCE, RANGE, ROWS, info, key, metric, table
from validator.context import Context
from validator.data.grouping import MISSING
from validator.errors import NotApplicable
from validator.formats import index, listing, plural, ratio, show
from validator.methods.arrays import share
from validator.results import WITHHELD, Chart, Column, Row

LEAST_DEFAULTS_TO_SEARCH = 40
LEAST_ROWS_TO_SEARCH = 200  # of a regression
MOST_APART = 8  # weak declared segments that the search allows for
DECLARED_KEYS = (
    key("by", "By", "column"),
    key("segment", "Segment", "group", worded_by=RANGE),
    RANGE,
)
FOUND_KEYS = (key("segment", "Segment", "group", printed=False), info("definition", "Where"))
PLAINLY = info("plainly_off", "Off the same way before any allowance", "flag", printed=False)
TESTED_ROWS = info("tested_rows", "Rows tested", "count", printed=False)


def _pd_columns(prefix: str) -> list[Column]:
    return [
        ROWS,
        DEFAULTS,
        EVIDENCE,
        metric(f"{prefix}_ar", "AR", "index", interval=True),
        metric(f"{prefix}_shortfall", "AR shortfall", "index", interval=True, printed=False),
        info("shortfall_p", "Shortfall p (Holm)", "p", printed=False),
        info("mean_pd", "Mean PD", "percent"),
        info("default_rate", "Default rate", "percent", interval=True),
        metric(
            f"{prefix}_ratio",
            "Observed / expected, relative",
            "ratio",
            interval=True,
            printed=False,
        ),
        metric(f"{prefix}_odds", "Odds of default, relative", "ratio", interval=True),
        info("ratio_p", "p (Holm)", "p"),
        PLAINLY,
    ]


def _amount_columns(prefix: str) -> list[Column]:
    return [
        ROWS,
        info("mean_prediction", "Mean prediction", "real"),
        info("mean_outcome", "Mean outcome", "real"),
        metric(f"{prefix}_bias", "Bias / mean outcome, relative", "percent", interval=True),
        info("bias_p", "p (Holm)", "p"),
        PLAINLY,
    ]


class SegmentParameters(Parameters):
    search: bool = Field(True, description="Search the features for weak segments.")


@check(
    "Segments",
    "segments",
    revision=2,
    declared=table(
        "Declared segments and periods, weakest first",
        *DECLARED_KEYS,
        *_pd_columns("segment"),
        DOUBT,
        printed_rows=6,
    ),
    found=table(
        "Searched segments; AR, odds and p are from the half that the search did not see",
        *FOUND_KEYS,
        *_pd_columns("found"),
        TESTED_ROWS,
        info("tested_defaults", "Defaults tested", "count", printed=False),
        printed_rows=3,
    ),
    declared_amounts=table(
        "Declared segments and periods, most surely biased first",
        *DECLARED_KEYS,
        *_amount_columns("segment"),
        DOUBT,
        printed_rows=6,
    ),
    found_amounts=table(
        "Searched segments; bias and p are from the half that the search did not see",
        *FOUND_KEYS,
        *_amount_columns("found"),
        TESTED_ROWS,
        printed_rows=3,
    ),
)
def segments(ctx: Context, params: SegmentParameters) -> Measurement:
    """Whether the model is weak in a part of the portfolio: a declared segment, a period, or one
    found by search.

    Every test first takes out the portfolio's own error in level and slope, which other checks
    report. The relative ratio is observed over expected defaults after that, and the relative odds
    compare the same two rates as odds, which still tell them apart where PDs are high. The AR
    shortfall is the accuracy ratio that the segment's PDs would reach if they were true, less the
    one that they do reach. A regression's bias is its mean prediction less the mean outcome, as a
    share of the segment's mean outcome.

    The search tries tails, levels and missing values of every feature, and pairs of those, on each
    half of the borrowers; its few best candidates are then tested on the other half alone. Counts,
    mean predictions and outcomes are those of the whole segment. The search and its tests also take
    out the errors of the segments already found weak, and copies of those or of a declared segment
    are dropped. P-values are Holm-corrected within each table, for dropped candidates too. Points
    are given the PDs that they have in the whole portfolio. Segments of fewer than ten borrowers,
    and any past the largest thousand of a column, are measured together.
    """
    groupings = _groupings(ctx)
    measured = _declared(ctx, groupings)
    declared = [row for row, _ in measured]
    tested: list[Tested] = []
    if params.search and _can_search(ctx):
        weak = [mask_of(ctx, part.rows) for row, part in measured if is_weak(row, "segment")]
        tested = found_segments(ctx, list(groupings.values()), weak[:MOST_APART])
    found = [test.row for test in tested]
    for row in declared + found:
        row["plainly_off"] = None if row[WITHHELD] else _is_plainly_off(row)
    if not declared and not found:
        raise NotApplicable(_what_is_needed(ctx))

    notes = []
    if ctx.in_points:
        notes.append("The PDs here are those that the points have in the whole portfolio.")
    suffix = "" if ctx.classification else "_amounts"
    searched = {test.row["segment"]: test.candidate.segment for test in tested}
    return Measurement(
        _summary(ctx, declared, found),
        {f"declared{suffix}": declared, f"found{suffix}": found},
        charts=_charts(ctx, sorted(declared + found, key=least_p)),
        notes=notes,
        memory={"found": list(searched.values())},
        features_of={name: [c.feature for c in segment] for name, segment in searched.items()},
        periods=_period_subjects(ctx, groupings),
    )


def _period_subjects(ctx: Context, groupings: dict[str, list[Part]]) -> list[str]:
    by = unused_name("period", list(ctx.data.segments))
    return [f"{by} / {part.name}" for part in groupings.get(by, []) if part.name != MISSING]


def _can_search(ctx: Context) -> bool:
    rows = ctx.data.rows.labelled
    if ctx.classification:
        return bool(ctx.features) and rows.defaults >= LEAST_DEFAULTS_TO_SEARCH
    return bool(ctx.features) and len(rows) >= LEAST_ROWS_TO_SEARCH


def _what_is_needed(ctx: Context) -> str:
    evidence = f"{LEAST_DEFAULTS_TO_SEARCH} defaults"
    if not ctx.classification:
        evidence = f"{LEAST_ROWS_TO_SEARCH} outcomes"
    return (
        "This needs data.segments or data.date in the config, "
        f"or features and {evidence} to search."
    )


def _groupings(ctx: Context) -> dict[str, list[Part]]:
    rows = ctx.outcomes
    groupings = {name: parts(ctx, name, groups, rows) for name, groups in ctx.data.segments.items()}
    if periods := period_parts(ctx, rows):
        groupings[unused_name("period", list(groupings))] = periods
    return groupings


def _declared(ctx: Context, groupings: dict[str, list[Part]]) -> list[tuple[Row, Part]]:
    """Weakest first. They are sorted before the correction, which makes many p-values equal."""
    amounts = residuals_of(ctx, ctx.outcomes) if groupings and not ctx.classification else None
    declared = []
    for by, grouping in groupings.items():
        for part in sorted(grouping, key=lambda part: -len(part.rows)):
            row = {"by": by, "segment": part.name, "range": part.range, "doubt": part.doubt}
            if amounts is None:
                row |= pd_tests(part.rows, recalibrated(ctx, part.rows).score, "segment")
            else:
                row |= bias_test(amounts, mask_of(ctx, part.rows)[ctx.outcomes.index], "segment")
            declared.append((row | description(ctx, part.rows), part))
    declared.sort(key=lambda pair: least_p(pair[0]))
    correct([row for row, _ in declared])
    return declared


def _prefix(row: Row) -> str:
    """Of the names of its metrics."""
    return "found" if "definition" in row else "segment"


def _is_plainly_off(row: Row) -> bool:
    """If not, its relative error is one of the portfolio's level or slope, seen from the side."""
    prefix = _prefix(row)
    if "bias_p" in row:
        plain = share(row["mean_prediction"] - row["mean_outcome"], abs(row["mean_outcome"]))
        return bool(share(plain, row[f"{prefix}_bias"]) > 1 / 3)
    plain = logit(row["default_rate"]) - logit(row["mean_pd"])
    relative = np.log(row[f"{prefix}_odds"])
    return bool(plain * relative > 0 and abs(plain) > min(0.15, abs(relative) / 3))


def _summary(ctx: Context, declared: list[Row], found: list[Row]) -> str:
    counts = []
    if declared:
        counts.append(plural(len(declared), "declared segment"))
    if found:
        counts.append(f"{plural(len(found), 'segment')} found by search")
    shown = [row for row in declared + found if not row[WITHHELD]]
    if not shown:
        return f"Of {listing(counts)}, none is large enough to show."
    weakest = min(shown, key=least_p)
    return (
        f"Of {listing(counts)}, the one with the smallest p-value is {_title(ctx, weakest)}: "
        f"{_weakness(weakest)} (corrected p: {show(least_p(weakest), 'p')})."
    )


def _weakness(row: Row) -> str:
    prefix = _prefix(row)
    allowing = "after the portfolio's own error in level and slope"
    if prefix == "found":
        allowing = "on the half that the search did not see, and after errors found elsewhere"
    if "bias_p" in row:
        bias = row[f"{prefix}_bias"]
        side = "high" if bias > 0 else "low"
        size = show(abs(bias), "percent")
        return f"{allowing}, its predictions are too {side} by {size} of its mean outcome"
    if row["shortfall_p"] < row["ratio_p"]:
        shortfall = row[f"{prefix}_shortfall"]
        side = "less" if shortfall >= 0 else "more"
        return f"{allowing}, its AR is {index(abs(shortfall))} {side} than its PDs promise"
    odds = ratio(row[f"{prefix}_odds"])
    return f"{allowing}, its odds of default are {odds} times those expected"


def _title(ctx: Context, row: Row) -> str:
    if "definition" in row:
        return row["definition"]
    return f"{column_label(ctx, row['by'])} {row['range'] or row['segment']}"


def _charts(ctx: Context, rows: list[Row]) -> list[Chart]:
    shown = [row for row in rows if not row[WITHHELD]]
    if not shown:
        return []
    columns = {"default_rate": "Default rate", "mean_pd": "Mean PD"}
    if not ctx.classification:
        columns = {"mean_outcome": "Mean outcome", "mean_prediction": "Mean prediction"}
    chart = bars(
        "The segments with the smallest p-values",
        [_title(ctx, row) for row in shown],
        shown,
        columns=columns,
        axis="",
        form="percent" if ctx.classification else "real",
        most=6,
    )
    return [chart]
