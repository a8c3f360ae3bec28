"""The rows that a finding is about."""

import numpy as np

from validator.analysis import segment_search as search
from validator.analysis.decision import near_cutoff, scale
from validator.analysis.groups import Part, parts, period_parts
from validator.analysis.protected import divisions
from validator.analysis.segment_candidates import masks_of
from validator.context import Context
from validator.methods.arrays import Array
from validator.methods.backtests import decile_bounds
from validator.results import Complaint, Row, find_metric


def row_of(ctx: Context, complaint: Complaint) -> Row:
    check, _, column = complaint.metric.partition(".")
    found = find_metric(ctx.raised.results[check].tables, column)
    assert found is not None
    table, _ = found
    return next(row for row in table.rows if table.name_of(row) == complaint.subject)


def places_of(ctx: Context, names: list[str]) -> list[int]:
    return [j for j, feature in enumerate(ctx.features) if feature.name in names]


# Each of these marks its rows among all those of the sample.


def everyone(ctx: Context, row: Row) -> Array:
    return np.ones(len(ctx.data.score), bool)


def grade(ctx: Context, row: Row) -> Array:
    grades = scale(ctx)
    return grades.of(ctx.data.everyone) == grades.names.index(row["grade"])


def tenth(ctx: Context, row: Row) -> Array:
    known = ctx.known_outcomes.score
    bounds = decile_bounds(known)
    filled = np.unique(np.searchsorted(bounds, known))
    return np.searchsorted(bounds, ctx.data.score) == filled[int(row["decile"]) - 1]


def at_the_cutoff(ctx: Context, row: Row) -> Array:
    low, high = near_cutoff(ctx, ctx.known_outcomes)
    return (low <= ctx.data.score) & (ctx.data.score <= high)


def is_period(ctx: Context, row: Row) -> bool:
    return "by" in row and row["by"] not in ctx.data.segments


def segment(ctx: Context, row: Row) -> Array:
    if "by" not in row:
        found = searched(ctx, row)
        return masks_of(ctx, [found])[found]
    if is_period(ctx, row):
        return _marked(ctx, period_parts(ctx, ctx.outcomes), row["segment"])
    groups = ctx.data.segments[row["by"]]
    if row["segment"] in groups.categories:
        return np.asarray(groups == row["segment"])
    return _marked(ctx, parts(ctx, row["by"], groups, ctx.outcomes), row["segment"])


def searched(ctx: Context, row: Row) -> search.Segment:
    stored = ctx.raised.results["segments"].memory["found"]
    segments = (tuple(search.Condition(*condition) for condition in one) for one in stored)
    return next(one for one in segments if search.name(one) == row["segment"])


def protected_group(ctx: Context, row: Row) -> Array:
    groups = [part for division in divisions(ctx, row["protected"]) for part in division.parts]
    return _marked(ctx, groups, row["group"])


def _marked(ctx: Context, candidates: list[Part], name: str) -> Array:
    marked = np.zeros(len(ctx.data.score), bool)
    marked[next(part for part in candidates if part.name == name).rows.index] = True
    return marked
