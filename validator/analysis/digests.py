"""Hashes by which a later run knows the same rows, in any order and in any file."""

import hashlib

import numpy as np

from validator.context import Context, shared
from validator.data.copies import combined
from validator.methods.arrays import Array


@shared
def digests(ctx: Context) -> dict[str, str]:
    """Of the scores and of the features, each with the rows' outcomes. Dates may be stamped anew.

    Either shows the same rows: features outlast a new model, and scores a new order of levels.
    """
    sample = ctx.data
    outcomes = _single(sample.everyone.y)
    found = {"scores": _digest(combined(_single(sample.score), outcomes))}
    if ctx.features:
        found["features"] = _digest(combined(sample.fingerprints, outcomes))
    return found


def outcome_digests(ctx: Context) -> list[str]:
    """These show the same rows where neither the scores nor the features are the same."""
    sample = ctx.data
    if sample.y is None or not np.nanstd(sample.y):
        return []
    outcomes = _single(sample.y)
    found = [hashlib.sha256(outcomes.tobytes()).hexdigest()[:32]]  # in the file's order
    if sample.ids is not None:
        found.append(_digest(combined(sample.ids, outcomes)))
    return found


def _single(values: Array) -> Array:
    """In single precision, so that a trip through text changes none."""
    return np.nan_to_num(values.astype(np.float32), nan=np.inf) + np.float32(0)


def _digest(row_hashes: Array) -> str:
    return hashlib.sha256(np.sort(row_hashes).tobytes()).hexdigest()[:32]


def sketches(ctx: Context) -> dict[str, str]:
    """These show rows that are nearly the same, by their features or by their ids."""
    sample = ctx.data
    outcomes = _single(sample.everyone.y)
    found = {}
    if ctx.features:
        found["features"] = _sketch(combined(sample.fingerprints, outcomes))
    if sample.ids is not None:
        found["ids"] = _sketch(combined(sample.ids, outcomes, sample.dates))
    return found


def _sketch(row_hashes: Array) -> str:
    """One byte of the least hash in each of 64 lots, which is too little to find a borrower by.

    Two samples agree in about the share of lots that they have of their rows in common.
    """
    least = np.full(64, np.iinfo(np.uint64).max, np.uint64)
    np.minimum.at(least, row_hashes % np.uint64(64), row_hashes)
    return (least >> np.uint64(8)).astype(np.uint8).tobytes().hex()
