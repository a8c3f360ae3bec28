"""The classes in which estimates of LGD, CCF and EAD, and their outcomes, are compared."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from validator.analysis.decision import has_own_scale, scale
from validator.context import Context
from validator.data.samples import Sample
from validator.formats import exact
from validator.methods.arrays import Array, equal_bands, mean, members

MOST_OWN_POOLS = 20
ECB_EDGES = np.array([5, 10, 20, 30, 40, 50, 60, 70, 80, 90, 100]) / 100
HIGHEST_RATE = 3  # a column with larger estimates holds amounts, or percentages


@dataclass(frozen=True)
class Pools:
    names: list[str]
    of: Callable[[Sample], Array]  # each row's pool
    of_outcomes: Callable[[Array], Array]  # each outcome's class
    how: str  # as a sentence


def pools(ctx: Context) -> Pools:
    if has_own_scale(ctx) and len(scale(ctx).names) <= MOST_OWN_POOLS:
        return _declared(ctx)
    estimates = np.unique(_rounded(np.unique(ctx.data.score)))
    if len(estimates) <= MOST_OWN_POOLS:
        return _one_for_each(estimates)
    if ctx.settings.model.parameter != "ead" and estimates[-1] <= HIGHEST_RATE:
        return _ecb_segments()
    return _tenths(ctx)


def _rounded(values: Array) -> Array:
    """So that 0.7 in single precision lies on the edge that it equals."""
    return np.round(values, 7)


def _cut_at(edges: Array) -> Callable[[Array], Array]:
    """Classes that are closed on the right."""
    return lambda values: np.searchsorted(_rounded(edges), _rounded(values))


def _declared(ctx: Context) -> Pools:
    own = scale(ctx)
    rows = ctx.data.everyone
    held = [at for at in members(own.of(rows), len(own.names)) if len(at)]
    estimates = np.sort([mean(rows.score[at], rows.weight[at]) for at in held])
    how = "Pools are those of the config, and outcomes are cut at their mean estimates."
    return Pools(own.names, own.of_sample, _cut_at(estimates), how)


def _one_for_each(estimates: Array) -> Pools:
    nearest = _cut_at((estimates[1:] + estimates[:-1]) / 2)
    names = [str(number) for number in range(1, len(estimates) + 1)]
    how = "Each distinct estimate is a pool, and outcomes are cut at the estimates."
    return Pools(names, lambda sample: nearest(sample.score), _cut_at(estimates), how)


def _ecb_segments() -> Pools:
    def segment(values: Array) -> Array:
        return np.searchsorted(ECB_EDGES, _rounded(values), "right")

    edges = [exact(edge, "percent") for edge in ECB_EDGES]
    inner = [f"{low} to {high}" for low, high in zip(edges[:-1], edges[1:], strict=True)]
    names = [f"below {edges[0]}", *inner, f"{edges[-1]} or more"]
    how = "Pools are the ECB's twelve segments, for estimates and for outcomes."
    return Pools(names, lambda sample: segment(sample.score), segment, how)


def _tenths(ctx: Context) -> Pools:
    bounds = equal_bands(ctx.data.score, 10, ctx.data.weight)
    band = _cut_at(bounds)
    names = [str(number) for number in range(1, len(bounds) + 2)]
    how = "The estimates are taken as amounts, so pools are their tenths, and not the ECB's."
    return Pools(names, lambda sample: band(sample.score), band, how)
