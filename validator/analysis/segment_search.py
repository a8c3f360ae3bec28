"""The search for weak segments, on one half of the borrowers."""

from typing import NamedTuple

import numpy as np
from scipy.special import logit

from validator.analysis.groups import recalibrated
from validator.context import Context
from validator.data.features import Feature
from validator.data.samples import Rows
from validator.formats import level, real
from validator.methods.arrays import Array, quantiles

LEAST_SHARE = 0.02  # of the rows, in a segment
MOST_SHARE = 0.6
LEAST_GAIN = 0.5  # in z, of a pair over the best single condition
WRONG_LEVEL, FLAT_SLOPE = range(2)  # places in the result of _score_tests
SIGNS = {"low": "≤", "high": ">", "=": "=", "missing": "is missing"}
INFINITIES: dict[object, float] = {real(np.inf): np.inf, real(-np.inf): -np.inf}  # by their words


class Condition(NamedTuple):
    feature: str
    relation: str  # low, high, missing or =
    value: float | str | None = None  # a cut, a special code or a level's name


Segment = tuple[Condition, ...]


def name(segment: Segment) -> str:
    """Without the cuts, which move from sample to sample while the finding stays the same."""
    return " and ".join(_name(condition) for condition in sorted(segment, key=str))


def _name(condition: Condition) -> str:
    if condition.relation == "=":
        return f"{condition.feature} = {level(condition.value)}"
    return f"{condition.feature} {condition.relation}"


def definition(ctx: Context, segment: Segment) -> str:
    labels = {feature.name: feature.label for feature in ctx.features}
    clauses = []
    for feature, relation, value in segment:
        shown = real(value) if isinstance(value, float) else value
        clauses.append(f"{labels[feature]} {SIGNS[relation]} {shown or ''}".strip())
    return " and ".join(clauses)


def inside(ctx: Context, segment: Segment, X: Array) -> Array:
    """Marks the rows that meet every condition."""
    names = [feature.name for feature in ctx.features]
    mask = np.ones(len(X), bool)
    for condition in segment:
        j = names.index(condition.feature)
        mask &= _meets(condition, ctx.features[j], np.ascontiguousarray(X[:, j]))
    return mask


def _meets(condition: Condition, feature: Feature, values: Array) -> Array:
    _, relation, value = condition
    if relation == "missing":
        return np.isnan(values)
    if not feature.categorical and value in INFINITIES:
        return values == INFINITIES[value]
    if feature.categorical or isinstance(value, str):
        codes = [code for code, known in enumerate(feature.levels) if level(known) == value]
        return np.isin(values, codes)
    if relation == "=":
        return values == value
    on_its_side = values > value if relation == "high" else values <= value
    return feature.kind.ordinary(values) & on_its_side


def _conditions(feature: Feature, values: Array) -> list[Condition]:
    found = [Condition(feature.name, "missing")]
    if feature.secret:
        return found
    for point in filter(feature.shows, feature.kind.points(values, int(1 / LEAST_SHARE))):
        in_words = feature.categorical or np.isinf(point)
        value = feature.describe(point) if in_words else float(point)
        found.append(Condition(feature.name, "=", value))
    for cut in _cuts(feature, values):
        found.append(Condition(feature.name, "low", cut))
        found.append(Condition(feature.name, "high", cut))
    return found


def _cuts(feature: Feature, values: Array) -> list[float]:
    """Rounded as they are printed, so that a segment is exactly what its definition says."""
    ordinary = values[feature.kind.ordinary(values)]
    if feature.categorical or not len(ordinary):
        return []
    exact = quantiles(ordinary, [0.1, 0.25, 0.5, 0.75, 0.9])
    return sorted({float(real(cut).replace(",", "")) for cut in feature.rounded(exact)})


def search(ctx: Context, rows: Rows) -> list[Segment]:
    """The best single condition, and a pair if it is clearly better.

    It looks once for a wrong level, and once for too flat a slope.
    """
    X = np.asfortranarray(rows.X)
    terms = _score_terms(rows, recalibrated(ctx, rows).score)

    def statistics(segment: Segment) -> tuple[float, float]:
        return _score_tests(inside(ctx, segment, X), terms)

    singles = {}
    for feature, values in zip(ctx.features, X.T, strict=True):
        for condition in _conditions(feature, values):
            singles[condition] = statistics((condition,))

    chosen: list[Segment] = []
    for test in (WRONG_LEVEL, FLAT_SLOPE):
        best = sorted(singles, key=lambda condition: -singles[condition][test])[:12]
        best_alone = singles[best[0]][test]
        if best_alone > 0:
            chosen.append((best[0],))
        pairs = {(a, b): statistics((a, b))[test] for a in best[:3] for b in best if a != b}
        pair = max(pairs, key=lambda pair: pairs[pair], default=None)
        if pair and pairs[pair] > best_alone + LEAST_GAIN:
            chosen.append(pair)
    return chosen


def _score_terms(rows: Rows, fair: Array) -> Array:
    """Each row's part of the sums from which a segment's tests are computed."""
    residual = rows.weight * (rows.y - fair)
    variance = rows.weight**2 * fair * (1 - fair)
    x = logit(fair)
    return np.column_stack([residual, residual * x, variance, variance * x, variance * x**2])


def _score_tests(mask: Array, terms: Array) -> tuple[float, float]:
    """Rao's score tests as z values: of the level, and of the slope with the level left free."""
    residual, residual_x, variance, variance_x, variance_xx = mask @ terms
    if not LEAST_SHARE <= mask.mean() <= MOST_SHARE or variance <= 0:
        return 0, 0
    slope_score = residual_x - residual * variance_x / variance
    slope_variance = max(variance_xx - variance_x**2 / variance, 1e-9)
    return abs(residual) / np.sqrt(variance), -slope_score / np.sqrt(slope_variance)
