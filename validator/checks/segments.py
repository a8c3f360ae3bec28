from dataclasses import dataclass, replace

import numpy as np
from pydantic import Field
from scipy.special import logit, ndtri

from validator.analysis import segment_search as search
from validator.analysis.groups import (
    Part,
    ar_shortfall,
    parts,
    period_parts,
    recalibrated,
    relative_bias,
    residuals_of,
    unused_name,
)
from validator.analysis.rows import mask_of, too_few
from validator.analysis.segment_candidates import Candidate, candidates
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
from validator.data.grouping import MISSING
from validator.data.samples import Rows
from validator.errors import NotApplicable
from validator.formats import index, listing, plural, ratio, show
from validator.methods.arrays import Array, mean, share
from validator.methods.residuals import Residuals, odds_ratio
from validator.results import WITHHELD, Chart, Column, Row

LEAST_DEFAULTS_TO_SEARCH = 40
LEAST_ROWS_TO_SEARCH = 200  # of a regression
LEAST_OF_EACH_CLASS = 10  # in a segment whose AR is measured
NEAR_COPY = 0.5  # of the rows in either of two searched segments, in both
MOST_APART = 8  # weak declared segments that the search allows for
# A segment is weak enough for the search to move past it where the default rules would report it.
CLEAR_P = 0.01
CLEAR_ODDS = (0.7, 1.3)
CLEAR_SHORTFALL = 0.15
CLEAR_BIAS = 0.1
P_COLUMNS = ("ratio_p", "shortfall_p", "bias_p")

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
    tested: list[_Tested] = []
    if params.search and _can_search(ctx):
        weak = [mask_of(ctx, part.rows) for row, part in measured if _is_weak(row, "segment")]
        tested = _found(ctx, list(groupings.values()), weak[:MOST_APART])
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
        charts=_charts(ctx, sorted(declared + found, key=_least_p)),
        notes=notes,
        memory={"found": list(searched.values())},
        features_of={name: [c.feature for c in segment] for name, segment in searched.items()},
        periods=_period_subjects(ctx, groupings),
    )


def _period_subjects(ctx: Context, groupings: dict[str, list[Part]]) -> list[str]:
    by = unused_name("period", list(ctx.data.segments))
    return [f"{by} / {part.name}" for part in groupings.get(by, []) if part.name != MISSING]


@dataclass(frozen=True)
class _Tested:
    candidate: Candidate
    row: Row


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
                row |= _pd_tests(part.rows, recalibrated(ctx, part.rows).score, "segment")
            else:
                row |= _bias_test(amounts, mask_of(ctx, part.rows)[ctx.outcomes.index], "segment")
            declared.append((row | _description(ctx, part.rows), part))
    declared.sort(key=lambda pair: _least_p(pair[0]))
    _correct([row for row, _ in declared])
    return declared


def _found(ctx: Context, groupings: list[list[Part]], weak: list[Array]) -> list[_Tested]:
    """One at a time, weakest first; each is tested with the weak ones before it set apart."""
    proposed = candidates(ctx, groupings, weak)
    tests = len(proposed)

    def priority(test: _Tested) -> tuple[bool, bool, float]:
        if _is_weak(test.row, "found", tests):
            return not test.candidate.earlier, False, -_strength(ctx, test.candidate, weak)
        return not test.candidate.earlier, True, _least_p(test.row)

    waiting = _test_all(ctx, proposed, weak)
    kept: list[_Tested] = []
    dropped: list[_Tested] = []
    while waiting:
        best, *waiting = sorted(waiting, key=priority)
        if any(_repeats(best, other, tests) for other in kept):
            dropped.append(best)
            continue
        kept.append(best)
        if _is_weak(best.row, "found", tests):
            weak = [*weak, best.candidate.inside]
            waiting = _test_all(ctx, [test.candidate for test in waiting], weak)
    kept.sort(key=lambda test: _least_p(test.row))
    _correct([test.row for test in kept + dropped])
    for test in kept:
        test.row.update(_whole_segment(ctx, test.candidate))
    return kept


def _strength(ctx: Context, candidate: Candidate, weak: list[Array]) -> float:
    """Its z on all rows, which picks the best wording among candidates already shown to be weak.

    A second condition must earn its place.
    """
    (test,) = _test_all(ctx, [replace(candidate, unseen=ctx.outcomes)], weak)
    z = -ndtri(max(_least_p(test.row), 1e-300) / 2)
    return z - search.LEAST_GAIN * len(candidate.segment)


def _repeats(test: _Tested, kept: _Tested, tests: int) -> bool:
    """Whether it has the name of one that is kept, or much the same rows, or just the others."""
    if search.name(test.candidate.segment) == search.name(kept.candidate.segment):
        return True
    says_more = _is_weak(test.row, "found", tests) and not _is_weak(kept.row, "found", tests)
    if test.candidate.earlier or says_more:
        return False
    own, other = test.candidate.inside, kept.candidate.inside
    is_the_rest = search.overlap(own, ~other) >= search.SAME_ROWS
    return is_the_rest or search.overlap(own, other) > NEAR_COPY


def _test_all(ctx: Context, proposed: list[Candidate], weak: list[Array]) -> list[_Tested]:
    """An open finding is tested with nothing set apart, so that it closes only if it is mended."""
    fits: dict[tuple[int, bool], Residuals] = {}
    tested = []
    for candidate in proposed:
        rows = candidate.unseen
        fit = (id(rows), candidate.earlier)
        if fit not in fits:
            apart = [] if candidate.earlier else [mask[rows.index] for mask in weak]
            fits[fit] = residuals_of(ctx, rows, apart)
        tested.append(_Tested(candidate, _test_on_unseen(ctx, candidate, fits[fit])))
    return tested


def _test_on_unseen(ctx: Context, candidate: Candidate, residuals: Residuals) -> Row:
    inside = candidate.inside[candidate.unseen.index]
    rows = candidate.unseen.take(inside)
    row = {"tested_rows": len(rows), WITHHELD: too_few(ctx, rows)}
    if not ctx.classification:
        return row | _bias_test(residuals, inside, "found")
    row |= _pd_tests(rows, residuals.expected[inside], "found")
    return row | {"tested_defaults": rows.defaults, "ratio_p": residuals.p_value(inside)}


def _whole_segment(ctx: Context, candidate: Candidate) -> Row:
    rows = ctx.outcomes.take(candidate.inside[ctx.outcomes.index])
    row = _description(ctx, rows)
    del row[WITHHELD]  # the tested half is the smaller, and decides
    segment = candidate.segment
    return row | {"segment": search.name(segment), "definition": search.definition(ctx, segment)}


def _description(ctx: Context, rows: Rows) -> Row:
    row: Row = {"rows": len(rows), WITHHELD: too_few(ctx, rows)}
    if not ctx.classification:
        row["mean_prediction"] = mean(rows.score, rows.weight)
        row["mean_outcome"] = mean(rows.y, rows.weight)
        return row
    test = (rows if ctx.inputs.score_is_pd else recalibrated(ctx, rows)).backtest()
    row |= {"defaults": rows.defaults, "mean_pd": test.pd}
    return row | between("default_rate", test.rate, *test.interval)


def _pd_tests(rows: Rows, fair: Array, prefix: str) -> Row:
    relative = replace(rows, score=fair).backtest()
    row = {
        "evidence": max(rows.defaults, fair.sum()),
        **observed_to_expected(f"{prefix}_ratio", relative),
        **between(f"{prefix}_odds", *odds_ratio(relative)),
        "ratio_p": relative.two_sided,
        "shortfall_p": np.nan,
    }
    if min(rows.defaults, len(rows) - rows.defaults) >= LEAST_OF_EACH_CLASS:
        shortfall = ar_shortfall(rows, fair)
        row |= estimated(f"{prefix}_ar", rows.ranking().ar, least=-1, most=1)
        row |= estimated(f"{prefix}_shortfall", shortfall)
        row["shortfall_p"] = shortfall.p_above_zero
    return row


def _bias_test(residuals: Residuals, inside: Array, prefix: str) -> Row:
    bias = relative_bias(residuals, inside)
    return estimated(f"{prefix}_bias", bias) | {"bias_p": residuals.p_value(inside)}


def _is_weak(row: Row, prefix: str, tests: int = 1) -> bool:
    """`tests` is the number for which its p-values are yet to be corrected."""
    clear = CLEAR_P / tests
    if "bias_p" in row:
        return row["bias_p"] < clear and abs(row[f"{prefix}_bias"]) > CLEAR_BIAS
    low, high = CLEAR_ODDS
    is_off = row["ratio_p"] < clear and not low <= row[f"{prefix}_odds"] <= high
    ranks_poorly = row["shortfall_p"] < clear and row[f"{prefix}_shortfall"] > CLEAR_SHORTFALL
    return ranks_poorly or (is_off and row["evidence"] >= LEAST_OF_EACH_CLASS)


def _is_plainly_off(row: Row) -> bool:
    """If not, its relative error is one of the portfolio's level or slope, seen from the side."""
    prefix = "found" if "definition" in row else "segment"
    if "bias_p" in row:
        plain = share(row["mean_prediction"] - row["mean_outcome"], abs(row["mean_outcome"]))
        return bool(share(plain, row[f"{prefix}_bias"]) > 1 / 3)
    plain = logit(row["default_rate"]) - logit(row["mean_pd"])
    relative = np.log(row[f"{prefix}_odds"])
    return bool(plain * relative > 0 and abs(plain) > min(0.15, abs(relative) / 3))


def _correct(rows: list[Row]) -> None:
    for column in P_COLUMNS:
        correct_for_many(rows, column)


def _least_p(row: Row) -> float:
    return float(np.nanmin([row.get(column, 1) for column in P_COLUMNS] + [1]))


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
