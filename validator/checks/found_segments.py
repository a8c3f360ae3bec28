"""The part of the segments check that tests the search's candidates on rows that it did not see."""

from dataclasses import dataclass, replace

from scipy.special import ndtri

from validator.analysis import segment_search as search
from validator.analysis.groups import Part, residuals_of
from validator.analysis.rows import too_few
from validator.analysis.segment_candidates import Candidate, candidates
from validator.checks.segment_tests import (
    bias_test,
    correct,
    description,
    is_weak,
    least_p,
    pd_tests,
)
from validator.context import Context
from validator.methods.arrays import Array
from validator.methods.residuals import Residuals
from validator.results import WITHHELD, Row

NEAR_COPY = 0.5  # of the rows in either of two searched segments, in both


@dataclass(frozen=True)
class Tested:
    candidate: Candidate
    row: Row


def found_segments(ctx: Context, groupings: list[list[Part]], weak: list[Array]) -> list[Tested]:
    """One at a time, weakest first; each is tested with the weak ones before it set apart."""
    proposed = candidates(ctx, groupings, weak)
    tests = len(proposed)

    def priority(test: Tested) -> tuple[bool, bool, float]:
        if is_weak(test.row, "found", tests):
            return not test.candidate.earlier, False, -_strength(ctx, test.candidate, weak)
        return not test.candidate.earlier, True, least_p(test.row)

    waiting = _test_all(ctx, proposed, weak)
    kept: list[Tested] = []
    dropped: list[Tested] = []
    while waiting:
        best, *waiting = sorted(waiting, key=priority)
        if any(_repeats(best, other, tests) for other in kept):
            dropped.append(best)
            continue
        kept.append(best)
        if is_weak(best.row, "found", tests):
            weak = [*weak, best.candidate.inside]
            waiting = _test_all(ctx, [test.candidate for test in waiting], weak)
    kept.sort(key=lambda test: least_p(test.row))
    correct([test.row for test in kept + dropped])
    for test in kept:
        test.row.update(_whole_segment(ctx, test.candidate))
    return kept


def _strength(ctx: Context, candidate: Candidate, weak: list[Array]) -> float:
    """Its z on all rows, which picks the best wording among candidates already shown to be weak.

    A second condition must earn its place.
    """
    (test,) = _test_all(ctx, [replace(candidate, unseen=ctx.outcomes)], weak)
    z = -ndtri(max(least_p(test.row), 1e-300) / 2)
    return z - search.LEAST_GAIN * len(candidate.segment)


def _repeats(test: Tested, kept: Tested, tests: int) -> bool:
    """Whether it has the name of one that is kept, or much the same rows, or just the others."""
    if search.name(test.candidate.segment) == search.name(kept.candidate.segment):
        return True
    says_more = is_weak(test.row, "found", tests) and not is_weak(kept.row, "found", tests)
    if test.candidate.earlier or says_more:
        return False
    own, other = test.candidate.inside, kept.candidate.inside
    is_the_rest = search.overlap(own, ~other) >= search.SAME_ROWS
    return is_the_rest or search.overlap(own, other) > NEAR_COPY


def _test_all(ctx: Context, proposed: list[Candidate], weak: list[Array]) -> list[Tested]:
    """An open finding is tested with nothing set apart, so that it closes only if it is mended."""
    fits: dict[tuple[int, bool], Residuals] = {}
    tested = []
    for candidate in proposed:
        rows = candidate.unseen
        fit = (id(rows), candidate.earlier)
        if fit not in fits:
            apart = [] if candidate.earlier else [mask[rows.index] for mask in weak]
            fits[fit] = residuals_of(ctx, rows, apart)
        tested.append(Tested(candidate, _test_on_unseen(ctx, candidate, fits[fit])))
    return tested


def _test_on_unseen(ctx: Context, candidate: Candidate, residuals: Residuals) -> Row:
    inside = candidate.inside[candidate.unseen.index]
    rows = candidate.unseen.take(inside)
    row = {"tested_rows": len(rows), WITHHELD: too_few(ctx, rows)}
    if not ctx.classification:
        return row | bias_test(residuals, inside, "found")
    row |= pd_tests(rows, residuals.expected[inside], "found", residuals.variance(inside))
    return row | {"tested_defaults": rows.defaults, "ratio_p": residuals.p_value(inside)}


def _whole_segment(ctx: Context, candidate: Candidate) -> Row:
    rows = ctx.outcomes.take(candidate.inside[ctx.outcomes.index])
    row = description(ctx, rows)
    del row[WITHHELD]  # the tested half is the smaller, and decides
    segment = candidate.segment
    return row | {"segment": search.name(segment), "definition": search.definition(ctx, segment)}
