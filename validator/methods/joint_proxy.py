"""How well a few features together tell a group from the rest: a cross-fitted discriminant."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from validator.methods.arrays import Array
from validator.methods.columns import Kind

MOST_FEATURES = 10
MOST_LEVELS = 30  # of a category, with a term each
MOST_PRODUCTS = 3
LEAST_GAIN = 10  # in chi-squared beyond its degrees of freedom, for a feature to be kept
LEAST_SHARE = 0.02  # of the gain of the feature that gains most
PRODUCT_Z = 4.5


@dataclass(frozen=True)
class Terms:
    """Standardised columns that stand for the features, whatever the group."""

    columns: Array
    owner: Array  # each column's feature
    factors: Array  # the columns that may be multiplied with each other

    @classmethod
    def of(cls, X: Array, kinds: list[Kind]) -> Terms:
        columns: list[Array] = []
        owner: list[int] = []
        factors: list[int] = []
        for j, kind in enumerate(kinds):
            values = np.ascontiguousarray(X[:, j])
            own = _levels(values) if kind.categorical else _shapes(values, kind)
            own = [_standardised(column) for column in own if column.min() < column.max()]
            multiplied = min(len(own), 4 if kind.categorical else 1)
            factors += range(len(columns), len(columns) + multiplied)
            columns += own
            owner += [j] * len(own)
        matrix = np.array(columns, np.float32).reshape(len(columns), len(X)).T
        return cls(matrix, np.array(owner, int), np.array(factors, int))


def _levels(values: Array) -> list[Array]:
    codes = pd.factorize(values, use_na_sentinel=False)[0]
    counts = np.bincount(codes)
    commonest = np.argsort(-counts, kind="stable")[: min(MOST_LEVELS, len(counts) - 1)]
    return [codes == level for level in commonest if counts[level] >= 10]


def _shapes(values: Array, kind: Kind) -> list[Array]:
    """Ranks suit skewed amounts and their ratios, and the values themselves suit differences."""
    ordinary = kind.ordinary(values)
    if not ordinary.any():
        return _levels(values)
    distinct, tier, counts = np.unique(values[ordinary], return_inverse=True, return_counts=True)
    percentile = (counts.cumsum() - counts / 2) / counts.sum()
    normal = special.ndtri(percentile)
    low, high = np.interp([0.002, 0.998], percentile, distinct)
    clipped = distinct.clip(low, high)
    shapes = [normal, np.abs(normal), clipped - clipped[tier].mean()]
    columns = []
    for shape in shapes[: len(distinct) - 1]:
        column = np.zeros(len(values))
        column[ordinary] = shape[tier]
        columns.append(column)
    return [*columns, ~ordinary]


def _standardised(column: Array) -> Array:
    scaled = column / np.abs(column.astype(float)).max()
    return ((scaled - scaled.mean()) / scaled.std()).astype(np.float32)


class Discriminant:
    """Learns on some rows and scores the others. The costly sums serve every group."""

    def __init__(self, terms: Terms, learn: Array) -> None:
        self.terms = terms
        self.learn = learn
        self.design = terms.columns[learn]
        self.design -= self.design.mean(axis=0)
        self.gram = (self.design.T @ self.design).astype(float)
        self.factors = self.design[:, terms.factors]
        self.squares = self.factors**2

    def score(self, member: Array) -> tuple[Array, list[int]]:
        """Of the rows that it did not learn on; and the features used, strongest first."""
        target = (member[self.learn] - member[self.learn].mean()).astype(np.float32)
        features = self._main_features(target)
        chosen = np.flatnonzero(np.isin(self.terms.owner, features))
        design = self.terms.columns[:, chosen]
        residual = target - self._fitted(design, target)[self.learn]
        for pair in self._products(residual):
            factors = self.terms.columns[:, pair]
            design = np.column_stack([design, factors, factors.prod(axis=1)])
            features += self.terms.owner[pair].tolist()
        return self._fitted(design, target)[~self.learn], list(dict.fromkeys(features))

    def _fitted(self, design: Array, target: Array) -> Array:
        centred = design - design[self.learn].mean(axis=0)
        seen = centred[self.learn]
        coefficients = np.linalg.solve(self._ridged(seen.T @ seen), target @ seen)
        return centred @ coefficients.astype(np.float32)

    def _ridged(self, gram: Array) -> Array:
        """A feature's terms are nearly collinear."""
        return gram + (1 + 1e-4 * len(self.design)) * np.eye(len(gram))

    def _main_features(self, target: Array) -> list[int]:
        """By backward elimination, which keeps two that tell only through their difference."""
        cross = (target @ self.design).astype(float)
        features = np.unique(self.terms.owner)
        while len(features) and target.any():
            gains = self._gains(features, cross, float(target @ target))
            features = features[np.argsort(-gains, kind="stable")]
            needed = max(LEAST_GAIN, LEAST_SHARE * gains.max())
            if len(features) <= MOST_FEATURES and gains.min() >= needed:
                return features.tolist()
            features = features[: -max(1, (len(features) - MOST_FEATURES) // 3)]
        return []

    def _gains(self, features: Array, cross: Array, total: float) -> Array:
        """Wald's statistic for each feature's terms, less its degrees of freedom."""
        chosen = np.flatnonzero(np.isin(self.terms.owner, features))
        inverse = np.linalg.inv(self._ridged(self.gram[np.ix_(chosen, chosen)]))
        coefficients = inverse @ cross[chosen]
        unexplained = max(total - float(coefficients @ cross[chosen]), 1e-3 * total)
        noise = unexplained / max(len(self.design) - len(chosen), 1)
        gains = []
        for feature in features:
            own = np.flatnonzero(self.terms.owner[chosen] == feature)
            explained = coefficients[own] @ np.linalg.solve(inverse[own][:, own], coefficients[own])
            gains.append(explained / noise - len(own))
        return np.array(gains)

    def _products(self, residual: Array) -> list[Array]:
        """The pairs of columns whose product best explains what single features leave."""
        sums = self.factors.T @ (self.factors * residual[:, None])
        variances = self.squares.T @ (self.squares * residual[:, None] ** 2)
        owner = self.terms.owner[self.terms.factors]
        z = np.abs(sums) / np.sqrt(variances + 1e-9) * (owner[:, None] < owner)
        best = np.argsort(-z, axis=None)[:MOST_PRODUCTS]
        pairs = np.column_stack(np.unravel_index(best, z.shape))
        return [self.terms.factors[pair] for pair in pairs if z[tuple(pair)] >= PRODUCT_Z]


def cross_fitted(halves: list[Discriminant], member: Array) -> tuple[Array, list[int]]:
    """Each row's score from the other half, and the features that either half used."""
    score = np.zeros(len(member))
    features = []
    for half in halves:
        score[~half.learn], used = half.score(member)
        features += used
    return score, list(dict.fromkeys(features))
