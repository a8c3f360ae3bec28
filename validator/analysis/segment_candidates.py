"""Segments to test: those that each half of the borrowers suggests, and those still open."""

from dataclasses import dataclass

import numpy as np

from validator.analysis import segment_search as search
from validator.analysis.groups import Part, in_first_half, part_numbers
from validator.context import Context
from validator.data.samples import Rows
from validator.methods.arrays import Array


@dataclass(frozen=True)
class Candidate:
    segment: search.Segment
    inside: Array  # marks its rows among all those of the sample
    unseen: Rows  # the half that had no part in choosing it
    earlier: bool  # the baseline has an open finding about it


def candidates(ctx: Context, groupings: list[list[Part]], weak: list[Array]) -> list[Candidate]:
    """`weak` marks the declared segments whose errors are known."""
    in_first = in_first_half(ctx.data.everyone, ctx.rng("segments"))
    outcomes = ctx.outcomes
    with_features = ctx.data.rows.labelled
    numbers = [part_numbers(ctx, grouping) for grouping in groupings]
    still_open = _still_open(ctx)
    proposed = []
    for half in (in_first, ~in_first):
        seen = with_features.take(half[with_features.index])
        unseen = outcomes.take(~half[outcomes.index])
        if not len(seen) or not len(unseen):
            continue
        declared = [column[seen.index] for column in numbers]
        fresh = search.search(ctx, seen, declared, [mask[seen.index] for mask in weak])
        proposed += [(segment, unseen, True) for segment in still_open]
        proposed += [(segment, unseen, False) for segment in fresh]

    masks = masks_of(ctx, [segment for segment, *_ in proposed])
    found = [Candidate(segment, masks[segment], rows, old) for segment, rows, old in proposed]
    return [candidate for candidate in found if candidate.inside[candidate.unseen.index].any()]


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


def masks_of(ctx: Context, segments: list[search.Segment]) -> dict[search.Segment, Array]:
    """Over every row, though the features of a large sample must be read again for it."""
    pieces: dict[search.Segment, list[Array]] = {segment: [] for segment in segments}
    for X in ctx.data.batches() if segments else ():
        for segment, marks in pieces.items():
            marks.append(search.inside(ctx, segment, X))
    return {segment: np.concatenate(marks) for segment, marks in pieces.items()}
