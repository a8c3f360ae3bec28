"""What drift keeps of a sample, in the form in which it is stored, and the comparison of a later sample with it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from validator.analysis.values import population
from validator.context import Context
from validator.data.features import Feature
from validator.data.samples import Sample
from validator.formats import level
from validator.methods.arrays import Array, mean
from validator.methods.stability import Bins, Shift, kish_rows, pool_rare_levels, psi

Profile = dict[str, Any]


def _totals(ctx: Context, sample: Sample, bins: dict[int, Bins | None]) -> dict[int, Array]:
    """Of every row. A category has no bins, and gets a total for each level and a last for missing."""
    totals = {
        j: np.zeros(own.size if own else len(ctx.features[j].levels) + 1) for j, own in bins.items()
    }
    start = 0
    for rows in sample.batches() if bins else []:
        weight = sample.everyone.weight[start : start + len(rows)]
        start += len(rows)
        for j, own in bins.items():
            codes = (
                own.codes(rows[:, j])
                if own
                else np.nan_to_num(rows[:, j], nan=len(totals[j]) - 1).astype(int)
            )
            totals[j] += np.bincount(codes, weight, len(totals[j]))
    return totals


def _bins(ctx: Context, j: int, sample: Sample) -> Bins:
    feature, values = ctx.features[j], sample.X[:, j]
    ordinary = feature.kind.ordinary(values)
    points = [
        *feature.kind.special,
        *([-np.inf, np.inf] if np.isinf(population(ctx)[:, j]).any() else []),
    ]
    rounded = feature.rounded if feature.like_id else np.asarray
    return Bins.for_comparing(
        values[ordinary], np.array(points), sample.rows.weight[ordinary], rounded=rounded
    )


def profile(ctx: Context, sample: Sample, source: str) -> Profile:
    """Levels are kept by name, since their codes differ between runs. Their totals follow one for unlisted levels."""
    bins = {
        j: None if kind.categorical else _bins(ctx, j, sample) for j, kind in enumerate(ctx.kinds)
    }
    features = {}
    for j, totals in _totals(ctx, sample, bins).items():
        feature, own = ctx.features[j], bins[j]
        if own:
            points = [
                point if np.isfinite(point) else str(point) for point in own.points
            ]  # JSON has no infinity
            features[feature.name] = {
                "categorical": False,
                "bounds": own.bounds,
                "points": points,
                "totals": totals,
            }
        else:
            features[feature.name] = _listed(feature, totals, np.ones(len(feature.levels), bool))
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


def _listed(feature: Feature, totals: Array, listed: Array) -> Profile:
    by_level, missing = totals[:-1], totals[-1]
    return {
        "categorical": True,
        "bounds": [],
        "points": [level(feature.levels[code]) for code in np.flatnonzero(listed)],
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
            features[feature.name] = _listed(feature, features[feature.name]["totals"][1:], shown)
    return full | {"features": features}


@dataclass(frozen=True)
class FeatureShift:
    shift: Shift
    pooled_share: float = 0  # of rows, in levels too rare to compare one by one


def feature_shifts(ctx: Context, before: Profile, rows_now: float) -> dict[int, FeatureShift]:
    """For the features that the earlier profile holds."""
    stored, bins = {}, {}
    for j, feature in enumerate(ctx.features):
        entry = before["features"].get(feature.name)
        if entry and entry["categorical"] == feature.categorical:
            stored[j] = entry
            bins[j] = (
                None
                if feature.categorical
                else Bins(*(np.array(entry[k], float) for k in ("bounds", "points")))
            )
    shifts = {}
    for j, now in _totals(ctx, ctx.data, bins).items():
        earlier, pooled = np.array(stored[j]["totals"], float), 0.0
        if bins[j] is None:
            earlier, now, pooled = _aligned(
                ctx.features[j], stored[j], now, min(before["rows"], rows_now)
            )
        shifts[j] = FeatureShift(psi(earlier, now, before["rows"], rows_now), pooled)
    return shifts


def _aligned(
    feature: Feature, stored: Profile, totals_now: Array, rows: float
) -> tuple[Array, Array, float]:
    """Shares of the same bins in both samples, and the share that is pooled."""
    whole = np.sum(stored["totals"])
    unlisted, *listed, missing = np.array(stored["totals"]) / whole
    earlier = dict(zip(stored["points"], listed, strict=True))
    now = dict.fromkeys(earlier, 0.0)
    # A profile that does not say lists its commonest levels, so an unlisted one was no larger than the least of those.
    largest_unlisted = (
        stored["largest_unlisted"] / whole
        if "largest_unlisted" in stored
        else min(listed, default=1)
    )
    largest_unlisted = min(largest_unlisted, unlisted)
    unlisted_now = 0.0
    for value, share in zip(feature.levels, totals_now / totals_now.sum(), strict=False):
        name = level(value)
        if (
            name not in earlier and share > 2 * largest_unlisted
        ):  # it has grown, by at least so much
            earlier[name], now[name] = min(largest_unlisted, unlisted), 0.0
            unlisted -= earlier[name]
        if name in earlier:
            now[name] += share
        else:
            unlisted_now += share
    first, second, rare = pool_rare_levels(
        np.array(list(earlier.values())), np.array(list(now.values())), rows
    )
    first[-1] += unlisted
    second[-1] += unlisted_now
    pooled = rare + (unlisted + unlisted_now) / 2
    return np.append(first, missing), np.append(second, totals_now[-1] / totals_now.sum()), pooled
