"""The search for weak segments, on one half of the borrowers."""

from typing import NamedTuple

import numpy as np
from scipy.special import logit

from validator.analysis.groups import recalibrated
from validator.context import Context
from validator.data.samples import Rows
from validator.formats import level, real
from validator.methods.arrays import Array, quantiles

LEAST_SHARE, MOST_SHARE = 0.02, 0.6  # of the rows, in a segment


class Condition(NamedTuple):
    feature: str
    relation: str  # low, high, missing or =
    value: float | str | None = None  # a cut, a special code or a level's name


Segment = tuple[Condition, ...]


def name(segment: Segment) -> str:
    """Without the cuts, which move from sample to sample while the finding stays the same."""
    return " and ".join(
        f"{c.feature} {c.relation}" + (f" {level(c.value)}" if c.relation == "=" else "")
        for c in sorted(segment, key=str)
    )


def definition(ctx: Context, segment: Segment) -> str:
    labels, signs = (
        {f.name: f.label for f in ctx.features},
        {"low": "≤", "high": ">", "=": "=", "missing": "is missing"},
    )
    return " and ".join(
        (
            f"{labels[c.feature]} {signs[c.relation]} {real(c.value) if isinstance(c.value, float) else c.value or ''}"
        ).strip()
        for c in segment
    )


def inside(ctx: Context, segment: Segment, X: Array) -> Array:
    mask = np.ones(len(X), bool)
    for feature_name, relation, value in segment:
        j = [feature.name for feature in ctx.features].index(feature_name)
        feature, values = ctx.features[j], np.ascontiguousarray(X[:, j])
        if relation == "missing":
            mask &= np.isnan(values)
        elif not feature.categorical and value in (real(np.inf), real(-np.inf)):
            mask &= values == (np.inf if value == real(np.inf) else -np.inf)
        elif feature.categorical or isinstance(value, str):
            mask &= np.isin(
                values, [code for code, known in enumerate(feature.levels) if level(known) == value]
            )
        else:
            mask &= (
                values == value
                if relation == "="
                else feature.kind.ordinary(values) & ((values > value) == (relation == "high"))
            )
    return mask


def _conditions(ctx: Context, X: Array) -> list[Condition]:
    found = []
    for feature, values in zip(ctx.features, X.T, strict=True):
        found.append(Condition(feature.name, "missing"))
        if feature.secret:
            continue
        for point in filter(feature.shows, feature.kind.points(values, int(1 / LEAST_SHARE))):
            value = (
                feature.describe(point) if feature.categorical or np.isinf(point) else float(point)
            )
            found.append(Condition(feature.name, "=", value))
        ordinary = values[feature.kind.ordinary(values)]
        if not feature.categorical and len(ordinary):
            # Rounded as they are printed, so that a segment is exactly what its definition says.
            exact = quantiles(ordinary, [0.1, 0.25, 0.5, 0.75, 0.9])
            cuts = {float(real(cut).replace(",", "")) for cut in feature.rounded(exact)}
            found += [
                Condition(feature.name, side, cut)
                for cut in sorted(cuts)
                for side in ("low", "high")
            ]
    return found


def search(ctx: Context, rows: Rows) -> list[Segment]:
    """The best single condition, and a pair if it is clearly better, for a wrong level and for too flat a slope."""
    fair = recalibrated(ctx, rows).score
    residual, variance, x = (
        rows.weight * (rows.y - fair),
        rows.weight**2 * fair * (1 - fair),
        logit(fair),
    )
    sums = np.column_stack([residual, residual * x, variance, variance * x, variance * x**2])

    def score_tests(mask: Array) -> tuple[float, float]:
        r, rx, v, vx, vxx = mask @ sums
        if not LEAST_SHARE <= mask.mean() <= MOST_SHARE or v <= 0:
            return 0, 0
        return abs(r) / np.sqrt(v), -(rx - r * vx / v) / np.sqrt(max(vxx - vx**2 / v, 1e-9))

    X = np.asfortranarray(rows.X)
    singles = {
        condition: score_tests(inside(ctx, (condition,), X)) for condition in _conditions(ctx, X)
    }
    chosen: list[Segment] = []
    for test in (0, 1):
        best = sorted(singles, key=lambda condition: -singles[condition][test])[:12]
        pairs = {
            (a, b): score_tests(inside(ctx, (a, b), X))[test]
            for a in best[:3]
            for b in best
            if a != b
        }
        pair = max(pairs, key=lambda pair: pairs[pair], default=None)
        chosen += [(best[0],)] if singles[best[0]][test] > 0 else []
        chosen += [pair] if pair and pairs[pair] > singles[best[0]][test] + 0.5 else []
    return chosen
