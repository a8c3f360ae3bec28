"""The search for weak segments, on one half of the borrowers."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from validator.analysis.groups import residuals_of
from validator.analysis.wording import as_printed, column_label
from validator.context import Context
from validator.data.features import Feature
from validator.data.samples import Rows
from validator.formats import level, real
from validator.methods.arrays import Array, quantiles
from validator.methods.residuals import Residuals, log_odds, skewed_z

LEAST_SHARE = 0.02  # of the rows, in a segment
MOST_SHARE = 0.6
LEAST_GAIN = 0.5  # in z, of a pair over the best single condition
CLEAR_Z = 4  # of a segment that is set apart, so that the search can go on
FEW_CODES = 12
MOST_ROUNDS = 3
SAME_ROWS = 0.8  # of the rows in either of two segments, in both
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
    clauses = []
    for feature, relation, value in segment:
        shown = real(value) if isinstance(value, float) else value
        clauses.append(f"{column_label(ctx, feature)} {SIGNS[relation]} {shown or ''}".strip())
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
    found += [Condition(feature.name, "=", code) for code in _inner_codes(feature, values)]
    for cut in _cuts(feature, values):
        found.append(Condition(feature.name, "low", cut))
        found.append(Condition(feature.name, "high", cut))
    return found


def _inner_codes(feature: Feature, values: Array) -> list[float]:
    """A few whole numbers may be categories, of which tails would reach only the outer two."""
    distinct = np.unique(values[feature.kind.ordinary(values)])
    if feature.categorical or len(distinct) > FEW_CODES or (distinct % 1).any():
        return []
    return distinct[1:-1].tolist()


def _cuts(feature: Feature, values: Array) -> list[float]:
    ordinary = values[feature.kind.ordinary(values)]
    if feature.categorical or not len(ordinary):
        return []
    exact = quantiles(ordinary, [0.1, 0.25, 0.5, 0.75, 0.9])
    # Where one value fills the top of the range, the cut below it sets it apart.
    below_top = ordinary[ordinary < ordinary.max()]
    if len(below_top):
        exact = np.minimum(exact, below_top.max())
    return as_printed(feature, exact).tolist()


def overlap(first: Array, second: Array) -> float:
    """Rows in both masks over rows in either."""
    return int((first & second).sum()) / max(int((first | second).sum()), 1)


def search(ctx: Context, rows: Rows, declared: list[Array], weak: list[Array]) -> list[Segment]:
    """Candidates, in rounds: a clear one is set apart, and the next round looks at what is left.

    `declared` numbers each row's segment in each declared column; no copy of one is returned.
    `weak` marks those whose error is known, and so is not looked for again.
    """
    X = np.asfortranarray(rows.X)
    conditions = [
        condition
        for feature, values in zip(ctx.features, X.T, strict=True)
        for condition in _conditions(feature, values)
    ]
    apart = list(weak)
    chosen: dict[Segment, float] = {}
    for _ in range(MOST_ROUNDS):
        terms = _score_terms(residuals_of(ctx, rows, apart))
        found = _round(conditions, lambda segment: inside(ctx, segment, X), terms, declared)
        clearest = max(found, key=lambda segment: found[segment], default=None)
        chosen |= found
        if clearest is None or found[clearest] < CLEAR_Z:
            break
        apart.append(inside(ctx, clearest, X))
    return list(chosen)


def _round(
    conditions: list[Condition],
    mask_of: Callable[[Segment], Array],
    terms: Array,
    declared: list[Array],
) -> dict[Segment, float]:
    """The best single condition, and a pair if it is clearly better, with their z.

    It looks once for a wrong level, and once for too flat a slope.
    """
    total_variance = terms[:, 1].sum()

    def statistics(segment: Segment) -> tuple[float, float]:
        return _score_tests(mask_of(segment), terms, total_variance)

    def best_new(z: dict[Segment, float], above: float) -> dict[Segment, float]:
        for segment in sorted(z, key=lambda segment: -z[segment]):
            if z[segment] > above and not _is_declared(mask_of(segment), declared):
                return {segment: z[segment]}
        return {}

    singles = {condition: statistics((condition,)) for condition in conditions}
    found: dict[Segment, float] = {}
    for test in (WRONG_LEVEL, FLAT_SLOPE):
        best = sorted(singles, key=lambda condition: -singles[condition][test])[:12]
        single = best_new({(condition,): singles[condition][test] for condition in best}, above=0)
        pairs: dict[Segment, float] = {
            (a, b): statistics((a, b))[test] for a in best[:3] for b in best if a != b
        }
        pair = best_new(pairs, above=singles[best[0]][test] + LEAST_GAIN)
        for segment, z in (single | pair).items():
            found[segment] = max(z, found.get(segment, 0))
    return found


def _is_declared(mask: Array, declared: list[Array]) -> bool:
    commonest = (numbers == np.bincount(numbers[mask]).argmax() for numbers in declared)
    return any(overlap(mask, segment) >= SAME_ROWS for segment in commonest)


def _score_terms(residuals: Residuals) -> Array:
    """Each row's part of the sums from which a segment's tests are computed."""
    second, third = residuals.moments
    residual = residuals.weight * residuals.values
    variance = residuals.weight**2 * second
    skew = residuals.weight**3 * third
    # Only PDs are tested for their slope.
    x = log_odds(residuals.expected) if residuals.binary else np.zeros(len(residual))
    return np.array([residual, variance, skew, residual * x, variance * x, variance * x**2]).T


def _score_tests(mask: Array, terms: Array, total_variance: float) -> tuple[float, float]:
    """Rao's score tests as z values: of the level, and of the slope with the level left free."""
    if not LEAST_SHARE <= np.count_nonzero(mask) / len(mask) <= MOST_SHARE:
        return 0, 0
    residual, variance, skew, residual_x, variance_x, variance_xx = mask.astype(float) @ terms
    if variance <= 0:
        return 0, 0
    left_by_the_fit = max(1 - variance / total_variance, 0.05)
    level_z = skewed_z(residual, variance * left_by_the_fit, skew * left_by_the_fit**3)
    slope_score = residual_x - residual * variance_x / variance
    slope_variance = max(variance_xx - variance_x**2 / variance, 1e-9)
    return abs(level_z), -slope_score / np.sqrt(slope_variance)
