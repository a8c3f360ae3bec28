"""What drift keeps of a sample, in its stored form, and how a later sample compares with it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from validator.analysis.values import population
from validator.context import Context
from validator.data.features import Feature
from validator.data.samples import Sample
from validator.methods.arrays import Array, mean
from validator.methods.stability import Bins, Shift, kish_rows, pool_rare_levels, psi

Profile = dict[str, Any]


def _totals(ctx: Context, sample: Sample, bins: dict[int, Bins | None]) -> dict[int, Array]:
    """Of every row. A category has no bins: it has a total for each level, and one for missing."""
    if not bins:
        return {}
    totals = {}
    for j, own in bins.items():
        size = own.size if own else len(ctx.features[j].levels) + 1
        totals[j] = np.zeros(size)
    start = 0
    for rows in sample.batches():
        weight = sample.everyone.weight[start : start + len(rows)]
        start += len(rows)
        for j, own in bins.items():
            size = len(totals[j])
            if own:
                codes = own.codes(rows[:, j])
            else:
                codes = np.nan_to_num(rows[:, j], nan=size - 1).astype(int)
            totals[j] += np.bincount(codes, weight, size)
    return totals


def _bins(ctx: Context, j: int, sample: Sample) -> Bins | None:
    feature = ctx.features[j]
    if feature.kind.categorical:
        return None
    values = sample.X[:, j]
    ordinary = feature.kind.ordinary(values)
    points = list(feature.kind.special)
    if np.isinf(population(ctx)[:, j]).any():
        points += [-np.inf, np.inf]
    rounded = feature.rounded if feature.like_id else np.asarray
    weight = sample.rows.weight[ordinary]
    return Bins.for_comparing(values[ordinary], np.array(points), weight, rounded=rounded)


def profile(ctx: Context, sample: Sample, source: str) -> Profile:
    """The totals by bin of the score and of each feature. `source` names the sample in words."""
    bins = {j: _bins(ctx, j, sample) for j in range(len(ctx.features))}
    features = {}
    for j, totals in _totals(ctx, sample, bins).items():
        feature = ctx.features[j]
        if own := bins[j]:
            features[feature.name] = _banded(own, totals)
        else:
            every_level = np.ones(len(feature.levels), bool)
            features[feature.name] = _listed(feature, totals, every_level)
    everyone = sample.everyone
    # The PDs of a master scale are few, and a slight recalibration must leave each in its band.
    score = Bins.for_comparing(everyone.score, np.empty(0), sample.weight, few=40, slack=0.3)
    return {
        "source": source,
        "rows": kish_rows(everyone.weight, everyone.cluster),
        "mean": mean(everyone.score, everyone.weight),
        "score": {"bounds": score.bounds, "totals": score.totals(everyone.score, everyone.weight)},
        "features": features,
    }


def _banded(bins: Bins, totals: Array) -> Profile:
    # JSON has no infinity.
    points = [point if np.isfinite(point) else str(point) for point in bins.points]
    return {"categorical": False, "bounds": bins.bounds, "points": points, "totals": totals}


def _listed(feature: Feature, totals: Array, listed: Array) -> Profile:
    """Levels are kept by name, since their codes differ between runs.

    Their totals come after one for the unlisted levels, and before one for missing values.
    """
    by_level, missing = totals[:-1], totals[-1]
    return {
        "categorical": True,
        "bounds": [],
        "points": [feature.lasting_name(int(code)) for code in np.flatnonzero(listed)],
        "totals": np.array([by_level[~listed].sum(), *by_level[listed], missing]),
        "largest_unlisted": by_level[~listed].max(initial=0),
    }


def storable(ctx: Context, full: Profile) -> Profile:
    """Without the values that could name a borrower."""
    features = dict(full["features"])
    for feature in ctx.features:
        if feature.secret:
            del features[feature.name]
        elif feature.hidden_levels:
            shown = np.array([feature.shows(code) for code in range(len(feature.levels))])
            totals = features[feature.name]["totals"][1:]  # a full profile has nothing unlisted
            features[feature.name] = _listed(feature, totals, shown)
    return full | {"features": features}


@dataclass(frozen=True)
class FeatureShift:
    shift: Shift
    pooled_share: float = 0  # of rows, in levels too rare to compare one by one


def feature_shifts(ctx: Context, before: Profile, rows_now: float) -> dict[int, FeatureShift]:
    """For the features that the earlier profile holds."""
    stored = {}
    for j, feature in enumerate(ctx.features):
        entry = before["features"].get(feature.name)
        if entry and entry["categorical"] == feature.categorical:
            stored[j] = entry
    bins = {j: _stored_bins(entry) for j, entry in stored.items()}
    fewer_rows = min(before["rows"], rows_now)
    shifts = {}
    for j, now in _totals(ctx, ctx.data.latest, bins).items():
        if stored[j]["categorical"]:
            earlier, now, pooled = _aligned(ctx.features[j], stored[j], now, fewer_rows)
        else:
            earlier = np.array(stored[j]["totals"], float)
            pooled = 0.0
        shifts[j] = FeatureShift(psi(earlier, now, before["rows"], rows_now), pooled)
    return shifts


def _stored_bins(stored: Profile) -> Bins | None:
    if stored["categorical"]:
        return None
    return Bins(np.array(stored["bounds"], float), np.array(stored["points"], float))


def _aligned(
    feature: Feature, stored: Profile, totals_now: Array, rows: float
) -> tuple[Array, Array, float]:
    """Shares of the same bins in both samples, and the share that is pooled."""
    unlisted, *listed, missing = np.array(stored["totals"]) / np.sum(stored["totals"])
    *shares_now, missing_now = totals_now / totals_now.sum()
    largest_unlisted = min(_largest_unlisted(stored, listed), unlisted)
    earlier = dict(zip(stored["points"], listed, strict=True))
    now = dict.fromkeys(earlier, 0.0)
    unlisted_now = 0.0
    for code, share in enumerate(shares_now):
        name = feature.lasting_name(code)
        if name in earlier:
            now[name] += share
        elif share > 2 * largest_unlisted:  # it has grown, from no more than that
            earlier[name] = min(largest_unlisted, unlisted)
            now[name] = share
            unlisted -= earlier[name]
        else:
            unlisted_now += share

    first, second, rare = pool_rare_levels(
        np.array(list(earlier.values())), np.array(list(now.values())), rows
    )
    first[-1] += unlisted
    second[-1] += unlisted_now
    pooled = rare + (unlisted + unlisted_now) / 2
    return np.append(first, missing), np.append(second, missing_now), pooled


def _largest_unlisted(stored: Profile, listed_shares: list[float]) -> float:
    """The most that one unlisted level held of the earlier sample."""
    if "largest_unlisted" in stored:
        return stored["largest_unlisted"] / np.sum(stored["totals"])
    return min(listed_shares, default=1)  # a profile that does not say lists its commonest levels
