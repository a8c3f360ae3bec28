"""Friedman and Popescu's H statistics, from partial dependence at the rows themselves."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from validator.methods.arrays import Array, blocks, share
from validator.methods.scorers import Pairs, Scorer


@dataclass(frozen=True)
class Interactions:
    rows: int
    spread: float  # standard deviation of the margin
    total: float  # share of variance that main effects leave
    overall: Array  # H² of each feature against all others
    overall_strength: Array  # root mean square, in margin units
    pairs: Pairs  # strongest first
    pair: Array
    pair_strength: Array


def _variance(values: Array, axis: int = 0) -> Array:
    variance = values.var(axis=axis)
    return np.where(variance < 1e-20, 0, variance)  # rounding is not interaction


def h_statistics(scorer: Scorer, rows: Array) -> Interactions:
    margin = scorer.margin(rows)
    alone, rest = scorer.main_effects(rows)
    variance = float(_variance(margin))
    overall = _variance(margin[:, None] - alone - rest)
    pairs = _pairs_to_test(overall, scorer.paired_features)
    excess, joint = np.zeros((2, len(pairs)))
    by_feature = np.ascontiguousarray(alone.T)
    for part in blocks(len(pairs), 1000):
        lines = scorer.pair_excess(rows, pairs[part], alone)
        excess[part] = _variance(lines, axis=1)
        joint[part] = [
            (line + by_feature[j] + by_feature[k]).var() for line, (j, k) in zip(lines, pairs[part], strict=True)
        ]
    order = np.argsort(-excess, kind="stable")
    return Interactions(
        rows=len(rows),
        spread=float(np.sqrt(variance)),
        total=float(share(_variance(margin - alone.sum(axis=1)), variance)),
        overall=share(overall, variance),
        overall_strength=np.sqrt(overall),
        pairs=[pairs[i] for i in order],
        pair=np.where(excess > 0, share(excess, joint), 0)[order],
        pair_strength=np.sqrt(excess[order]),
    )


def _pairs_to_test(overall: Array, limit: int | None) -> Pairs:
    """A feature that interacts with nothing is in no interacting pair, so the others come first."""
    order = np.argsort(-overall, kind="stable")
    return list(combinations(sorted(order[: limit or max(40, (overall > 0).sum())].tolist()), 2))
