"""Features that reveal a protected group, alone or together."""

from dataclasses import dataclass, replace

import numpy as np

from validator.analysis.groups import Part, in_first_half, part_numbers
from validator.analysis.protected import Division
from validator.analysis.rows import mask_of
from validator.context import Context
from validator.data.samples import Rows
from validator.methods.arrays import Array
from validator.methods.joint_proxy import Discriminant, Terms, cross_fitted
from validator.methods.ranking import Estimate, Ranking
from validator.methods.screening import best_revealed, binned, single_feature_auc

LEAST_ROWS = 30  # of a group whose proxies are sought
JOINT_ROWS = 16_000
JOINT_GROUPS = 12  # the largest of a division


@dataclass(frozen=True)
class Proxy:
    features: list[int]
    group: Part
    auc: Estimate


def single_proxies(ctx: Context, divisions: list[Division], features: list[int]) -> list[Proxy]:
    """For each feature, the group that it most surely reveals."""
    rows = ctx.data.rows
    half = rows.half(ctx.rng("proxies"))
    searches = [(division, *_groups_to_reveal(ctx, division)) for division in divisions]
    proxies = []
    for j in features:
        codes = binned(rows.X[:, j], ctx.kinds[j])
        found = []
        for division, group, candidates in searches:
            if len(candidates):
                revealed = best_revealed(codes, group, candidates, rows.weight, half)
                is_member = (group == revealed).astype(float)
                auc = single_feature_auc(codes, is_member, rows.weight, half, rows.cluster)
                found.append(Proxy([j], division.recorded[revealed], auc))
        proxies += _surest(found)
    return proxies


def joint_proxies(ctx: Context, divisions: list[Division], features: list[int]) -> list[Proxy]:
    """The group that these features together most surely reveal, if any can be sought."""
    searches = [(division, *_groups_to_reveal(ctx, division)) for division in divisions]
    if len(features) < 2 or not any(len(candidates) for *_, candidates in searches):
        return []
    groups = [group for _, group, _ in searches]
    strata = np.ravel_multi_index(groups, [group.max() + 1 for group in groups])
    at, rows = _favouring_small_groups(ctx, strata)
    terms = Terms.of(rows.X[:, features], [ctx.kinds[j] for j in features])
    half = in_first_half(rows, ctx.rng("joint proxy halves"))
    if not len(terms.owner) or half.all() or not half.any():
        return []
    halves = [Discriminant(terms, half), Discriminant(terms, ~half)]
    found = []
    for division, group, candidates in searches:
        sizes = np.bincount(group)[candidates]
        for number in candidates[np.argsort(-sizes, kind="stable")[:JOINT_GROUPS]]:
            member = group[at] == number
            score, used = cross_fitted(halves, member)
            auc = Ranking(member, score, rows.weight, rows.cluster).auc
            found.append(Proxy([features[j] for j in used], division.recorded[number], auc))
    return _surest(found)


def thinly_sampled(ctx: Context, divisions: list[Division]) -> list[Part]:
    """Groups that are large enough, but not among the rows whose features are kept."""
    kept = mask_of(ctx, ctx.data.rows)
    groups = [part for division in divisions for part in division.recorded]
    return [part for part in groups if kept[part.rows.index].sum() < LEAST_ROWS <= len(part.rows)]


def _surest(proxies: list[Proxy]) -> list[Proxy]:
    return sorted(proxies, key=lambda proxy: -np.nan_to_num(proxy.auc.low))[:1]


def _groups_to_reveal(ctx: Context, division: Division) -> tuple[Array, Array]:
    """The group's number for each row with features, and the numbers worth trying."""
    group = part_numbers(ctx, division.recorded)[ctx.data.rows.index]
    sizes = np.bincount(group, minlength=len(division.recorded) + 1)[:-1]
    candidates = np.flatnonzero((sizes >= LEAST_ROWS) & (sizes <= len(group) - LEAST_ROWS))
    mirror_images = len(candidates) == 2 and sizes[candidates].sum() == len(group)
    if division.benchmark:
        is_other = [division.recorded[number] is not division.benchmark for number in candidates]
        candidates = candidates[is_other]
    elif mirror_images:  # what reveals one reveals the other, so the smaller is named
        candidates = candidates[[sizes[candidates].argmin()]]
    return group, candidates


def _favouring_small_groups(ctx: Context, strata: Array) -> tuple[Array, Rows]:
    """Places among the rows with features, and those rows reweighted to describe the whole."""
    rows = ctx.data.rows
    sizes = np.bincount(strata)
    even_share = JOINT_ROWS / np.count_nonzero(sizes)
    chance = np.maximum(even_share / sizes[strata], JOINT_ROWS / len(rows)).clip(max=1)
    at = np.flatnonzero(ctx.rng("joint proxy rows").random(len(rows)) < chance)
    drawn = rows.take(at)
    return at, replace(drawn, weight=drawn.weight / chance[at])
