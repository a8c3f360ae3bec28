"""The H statistics of Friedman and Popescu (2008), from partial dependence at the rows themselves.

Exact partial dependence crosses every row with every other. Where that costs too much, each row
meets a few donors instead, and a variance is the covariance between different donors, from which
their noise drops out. Arrays here are [donor, row, ...]; the exact route has one line in place of
the donors.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from validator.methods.arrays import Z95, Array, blocks, share
from validator.methods.scorers import Pairs, Scorer

PAIRED_FEATURES = 8  # those whose pairs are tested, unless every pair is cheap


@dataclass(frozen=True)
class Interactions:
    rows: int
    donors: int  # 0 where every row is crossed with every other
    spread: float  # standard deviation of the margin
    total: float  # share of variance that main effects leave
    additive: bool
    overall: Array  # H² of each feature against all others
    overall_strength: Array  # root mean square, in margin units
    pairs: Pairs  # strongest first
    pair: Array
    pair_strength: Array
    pair_bounds: Array  # of the strength, as [pair, end]


def h_statistics(scorer: Scorer, rows: Array, donors: Sequence[Array] = ()) -> Interactions:
    """With f the margin, F partial dependence, and unweighted variances over the rows:

        pair     H²_jk = var(F_jk - F_j - F_k) / var(F_jk)
        overall  H²_j  = var(f - F_j - F_(all but j)) / var(f)
        total    H²    = var(f - the sum of all F_j) / var(f)

    A strength is the square root of a numerator. H²_jk can be large for two features that hardly
    matter, so pairs are ranked by strength. All depend on the scale: a model that adds up in
    log-odds interacts in probabilities.
    """
    margin = scorer.margin(rows)
    if donors:
        whole, alone, rest, excess_of = _sampled(scorer, rows, margin, donors)
    else:
        whole, alone, rest, excess_of = _exact(scorer, rows, margin)
    variance = float(_variance(margin[None])[0])
    unexplained = whole - alone.sum(axis=2)
    overall = _variance(whole[:, :, None] - alone - rest)[0]
    pairs = _pairs_to_test(overall, None if scorer.cheap_pairs else PAIRED_FEATURES)
    excess, error, joint = np.zeros((3, len(pairs)))
    for part in blocks(len(pairs), 400):
        lines = excess_of(pairs[part])
        j, k = np.array(pairs[part]).T
        excess[part], error[part] = _variance(lines)
        joint[part] = _variance(lines + alone[:, :, j] + alone[:, :, k])[0]
    order = np.argsort(-excess, kind="stable")
    return Interactions(
        rows=len(rows),
        donors=len(donors),
        spread=float(np.sqrt(variance)),
        total=float(share(_variance(unexplained)[0], variance)),
        additive=bool(unexplained.var() < 1e-6 * variance),
        overall=share(overall, variance),
        overall_strength=np.sqrt(overall),
        pairs=[pairs[i] for i in order],
        pair=np.where(excess > 0, share(excess, joint), 0)[order],
        pair_strength=np.sqrt(excess[order]),
        pair_bounds=np.sqrt((excess[:, None] + error[:, None] * [-Z95, Z95]).clip(0))[order],
    )


# The score, its dependence on each feature and on all but that feature, and what pairs add to
# their main effects.
_Parts = tuple[Array, Array, Array, Callable[[Pairs], Array]]


def _exact(scorer: Scorer, rows: Array, margin: Array) -> _Parts:
    alone, rest = scorer.main_effects(rows)

    def excess_of(pairs: Pairs) -> Array:
        return scorer.pair_excess(rows, pairs, alone).T[None]

    return margin[None], alone[None], rest[None], excess_of


def _sampled(scorer: Scorer, rows: Array, margin: Array, donors: Sequence[Array]) -> _Parts:
    mixed = scorer.mixer(rows, donors)
    single = np.eye(scorer.features, dtype=bool)
    base = mixed(np.zeros((1, scorer.features), bool))
    alone = mixed(single) - base

    def excess_of(pairs: Pairs) -> Array:
        j, k = np.array(pairs).T
        return mixed(single[j] | single[k]) - base - alone[:, :, j] - alone[:, :, k]

    return margin - base[:, :, 0], alone, mixed(~single) - base, excess_of


def _variance(values: Array) -> tuple[Array, Array]:
    """Over the rows, of the mean over all possible donors; and its standard error.

    With m donors, a row's square is estimated by the mean of c_a c_b over its m (m - 1) pairs of
    different donors, where c is the centred value.
    """
    donors, rows = values.shape[:2]
    centred = values - values.mean(axis=1, keepdims=True)
    squares = centred.sum(axis=0) ** 2
    if donors > 1:
        squares = (squares - (centred**2).sum(axis=0)) / (donors * (donors - 1))
    variance = squares.mean(axis=0)
    error = squares.std(axis=0) / np.sqrt(rows)
    # Rounding is not interaction.
    return np.where(variance < 1e-20, 0, variance), np.where(error < 1e-20, 0, error)


def _pairs_to_test(overall: Array, limit: int | None) -> Pairs:
    """A feature that interacts with nothing is in no interacting pair, so the others come first."""
    order = np.argsort(-overall, kind="stable")
    count = limit or max(40, (overall > 0).sum())
    return list(combinations(sorted(order[:count].tolist()), 2))
