"""How well a score ranks: AUC with DeLong's variance, KS, and the ROC and CAP curves."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from validator.methods.arrays import Z95, Array


@dataclass(frozen=True)
class Estimate:
    value: float
    error: float

    @property
    def low(self) -> float:
        return self.value - Z95 * self.error

    @property
    def high(self) -> float:
        return self.value + Z95 * self.error

    @property
    def p_value(self) -> float:
        """Two-sided, against zero."""
        if self.error == 0:
            return float(self.value == 0)
        return float(2 * special.ndtr(-abs(self.value) / self.error))

    def minus(self, independent: "Estimate") -> "Estimate":
        return Estimate(
            self.value - independent.value, float(np.hypot(self.error, independent.error))
        )

    def scaled(self, factor: float, shift: float = 0) -> "Estimate":
        return Estimate(self.value * factor + shift, self.error * abs(factor))


class Ranking:
    """One score against outcomes of 0 and 1. Rows of one cluster (a borrower) count as one piece of evidence."""

    def __init__(
        self, y: Array, score: Array, weight: Array | None = None, cluster: Array | None = None
    ) -> None:
        self.bad = y == 1
        self.weight = np.ones(len(y)) if weight is None else weight
        self.cluster = cluster
        self.thresholds, self.tier = np.unique(score, return_inverse=True)
        bad = np.bincount(self.tier, self.weight * self.bad)
        good = np.bincount(self.tier, self.weight * ~self.bad)
        self.total_bad, self.total_good = bad.sum(), good.sum()
        with np.errstate(invalid="ignore"):
            self.bad_share, self.good_share = bad / self.total_bad, good / self.total_good
        self.bad_below, self.good_below = np.cumsum(self.bad_share), np.cumsum(self.good_share)

    @cached_property
    def _auc(self) -> tuple[float, Array]:
        goods_outranked = self.good_below - self.good_share / 2
        bads_above = 1 - self.bad_below + self.bad_share / 2
        auc = float(self.bad_share @ goods_outranked)
        return auc, np.where(self.bad, goods_outranked[self.tier], bads_above[self.tier]) - auc

    @cached_property
    def _ks(self) -> tuple[float, Array]:
        gap = self.good_below - self.bad_below
        at = np.argmax(np.abs(gap))
        below = self.tier <= at
        return float(abs(gap[at])), np.sign(gap[at]) * np.where(
            self.bad, self.bad_below[at] - below, below - self.good_below[at]
        )

    def _error(self, placements: Array) -> float:
        bads = int(self.bad.sum())
        goods = len(self.bad) - bads
        if min(bads, goods) < 2:
            return np.nan
        per_bad = np.sqrt(bads / (bads - 1)) / self.total_bad
        per_good = np.sqrt(goods / (goods - 1)) / self.total_good
        influence = placements * self.weight * np.where(self.bad, per_bad, per_good)
        if self.cluster is not None:
            influence = np.bincount(self.cluster, influence)
        return float(np.sqrt(influence @ influence))

    @cached_property
    def auc(self) -> Estimate:
        return Estimate(self._auc[0], self._error(self._auc[1]))

    @property
    def ar(self) -> Estimate:
        return self.auc.scaled(2, -1)

    @property
    def ks(self) -> Estimate:
        """Its error treats the threshold of the widest gap as given."""
        return Estimate(self._ks[0], self._error(self._ks[1]))

    def auc_over(self, other: "Ranking") -> Estimate:
        """Paired difference from another score on the same rows."""
        return Estimate(self._auc[0] - other._auc[0], self._error(self._auc[1] - other._auc[1]))

    def ks_over(self, other: "Ranking") -> Estimate:
        return Estimate(self._ks[0] - other._ks[0], self._error(self._ks[1] - other._ks[1]))

    def curves(self, points: int = 120) -> tuple[Array, Array, Array]:
        """Shares of goods, of bads and of all rows caught, from the riskiest score down."""
        goods, bads = (
            np.append(1 - below[::-1], 1).clip(0, 1) for below in (self.good_below, self.bad_below)
        )
        everyone = (goods * self.total_good + bads * self.total_bad) / (
            self.total_good + self.total_bad
        )
        keep = np.unique(
            np.searchsorted(goods + bads, np.linspace(0, 2, points)).clip(0, len(goods) - 1)
        )
        return goods[keep], bads[keep], everyone[keep]


def auc(y: Array, score: Array, weight: Array) -> float:
    """The value alone, for the many evaluations of a permutation test."""
    bad = y == 1
    if weight.min() != weight.max():
        return Ranking(y, score, weight)._auc[0]
    goods, bads = np.sort(score[~bad]), np.sort(score[bad])
    outranked = np.searchsorted(goods, bads).sum() + np.searchsorted(goods, bads, "right").sum()
    return float(outranked / (2 * len(goods) * len(bads))) if len(goods) and len(bads) else np.nan


def rank_biased_overlap(first: Array, second: Array, persistence: float = 0.9) -> float:
    """Extrapolated RBO (Webber, Moffat and Zobel) of two rankings of equal length, best first."""
    agreement = prefix_agreement(first, second)
    decay = persistence ** np.arange(1, len(agreement) + 1)
    return float((1 - persistence) / persistence * (agreement @ decay) + agreement[-1] * decay[-1])


def prefix_agreement(first: Array, second: Array) -> Array:
    """Share of the top d items that both rankings hold, for each depth d."""
    place = {item: depth for depth, item in enumerate(second)}
    joins = [max(depth, place[item]) for depth, item in enumerate(first) if item in place]
    return np.cumsum(np.bincount(np.array(joins, int), minlength=len(first))) / np.arange(
        1, len(first) + 1
    )


def order_of(importance: Array) -> Array:
    return np.argsort(-importance, kind="stable")
