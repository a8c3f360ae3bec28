"""The search for weak segments, on one half of the borrowers."""

from typing import NamedTuple

import numpy as np
from scipy.special import logit

from validator.context import Context
from validator.context.attribution import drivers
from validator.context.groups import recalibrated
from validator.formats import level, real
from validator.inputs.samples import Rows
from validator.methods.arrays import Array, quantiles

SEARCHED_FEATURES = 30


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
        elif feature.categorical or isinstance(value, str):
            mask &= np.isin(values, [code for code, known in enumerate(feature.levels) if level(known) == value])
        else:
            mask &= (
                values == value
                if relation == "="
                else feature.kind.ordinary(values) & ((values > value) == (relation == "high"))
            )
    return mask


def _conditions(ctx: Context, X: Array) -> list[Condition]:
    found = []
    for j in drivers(ctx)[:SEARCHED_FEATURES]:
        feature, values = ctx.features[j], X[:, j]
        found.append(Condition(feature.name, "missing"))
        found += [
            Condition(feature.name, "=", feature.describe(point) if feature.categorical else float(point))
            for point in feature.kind.points(values, 15)
        ]
        ordinary = values[feature.kind.ordinary(values)]
        if not feature.categorical and len(ordinary):
            # Rounded as they are printed, so that a segment is exactly what its definition says.
            cuts = {float(real(cut).replace(",", "")) for cut in quantiles(ordinary, [0.1, 0.25, 0.5, 0.75, 0.9])}
            found += [Condition(feature.name, side, cut) for cut in sorted(cuts) for side in ("low", "high")]
    return found


def search(ctx: Context, rows: Rows) -> list[Segment]:
    """The best single condition, and a pair if it is clearly better, for a wrong level and for too flat a slope."""
    fair = recalibrated(ctx, rows).score
    residual, variance, x = rows.weight * (rows.y - fair), rows.weight**2 * fair * (1 - fair), logit(fair)
    sums = np.column_stack([residual, residual * x, variance, variance * x, variance * x**2])

    def score_tests(mask: Array) -> tuple[float, float]:
        r, rx, v, vx, vxx = mask @ sums
        if not 0.02 <= mask.mean() <= 0.6 or v <= 0:
            return 0, 0
        return abs(r) / np.sqrt(v), -(rx - r * vx / v) / np.sqrt(max(vxx - vx**2 / v, 1e-9))

    X = np.asfortranarray(rows.X)
    masks = {condition: inside(ctx, (condition,), X) for condition in _conditions(ctx, X)}
    singles = {condition: score_tests(mask) for condition, mask in masks.items()}
    chosen: list[Segment] = []
    for test in (0, 1):
        best = sorted(singles, key=lambda condition: -singles[condition][test])[:12]
        pairs = {(a, b): score_tests(masks[a] & masks[b])[test] for a in best[:3] for b in best if a != b}
        pair = max(pairs, key=lambda pair: pairs[pair], default=None)
        chosen += [(best[0],)] if singles[best[0]][test] > 0 else []
        chosen += [pair] if pair and pairs[pair] > singles[best[0]][test] + 0.5 else []
    return chosen
