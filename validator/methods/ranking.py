"""How well a score ranks: AUC with DeLong's variance, KS, and the ROC and CAP curves."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from validator.methods.arrays import Z95, Array, by_cluster


@dataclass(frozen=True)
class Estimate:
    """A value and its standard error. `low` and `high` are the normal 95% interval's ends."""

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
        """Two-sided, against zero: 2 Phi(-|value| / error)."""
        if self.error == 0:
            return float(self.value == 0)
        return float(2 * special.ndtr(-abs(self.value) / self.error))

    def minus(self, independent: "Estimate") -> "Estimate":
        """The difference from an estimate on other rows: the variances add."""
        error = float(np.hypot(self.error, independent.error))
        return Estimate(self.value - independent.value, error)

    def scaled(self, factor: float, shift: float = 0) -> "Estimate":
        return Estimate(self.value * factor + shift, self.error * abs(factor))


class Ranking:
    """One score against outcomes of 0 and 1. A cluster (a borrower) is one piece of evidence."""

    def __init__(
        self, y: Array, score: Array, weight: Array | None = None, cluster: Array | None = None
    ) -> None:
        self.bad = y == 1
        self.weight = np.ones(len(y)) if weight is None else weight
        self.cluster = cluster
        self.thresholds, self.tier = np.unique(score, return_inverse=True)
        bad = np.bincount(self.tier, self.weight * self.bad)
        good = np.bincount(self.tier, self.weight * ~self.bad)
        self.total_bad = bad.sum()
        self.total_good = good.sum()
        with np.errstate(invalid="ignore"):
            self.bad_share = bad / self.total_bad
            self.good_share = good / self.total_good
        self.bad_below = np.cumsum(self.bad_share)
        self.good_below = np.cumsum(self.good_share)

    @cached_property
    def _auc(self) -> tuple[float, Array]:
        """The value, and each row's placement less that value."""
        goods_outranked = self.good_below - self.good_share / 2
        bads_above = 1 - self.bad_below + self.bad_share / 2
        auc = float(self.bad_share @ goods_outranked)
        placements = np.where(self.bad, goods_outranked[self.tier], bads_above[self.tier])
        return auc, placements - auc

    @cached_property
    def _ks(self) -> tuple[float, Array]:
        gap = self.good_below - self.bad_below
        at = np.argmax(np.abs(gap))
        below = self.tier <= at
        placements = np.where(self.bad, self.bad_below[at] - below, below - self.good_below[at])
        return float(abs(gap[at])), np.sign(gap[at]) * placements

    def _error(self, placements: Array) -> float:
        """sqrt(var(bads' placements) / bads + var(goods' placements) / goods).

        Each row's term is weighted, and a cluster's terms are added before squaring, after
        Obuchowski (1997).
        """
        bads = int(self.bad.sum())
        goods = len(self.bad) - bads
        if min(bads, goods) < 2:
            return np.nan
        per_bad = np.sqrt(bads / (bads - 1)) / self.total_bad
        per_good = np.sqrt(goods / (goods - 1)) / self.total_good
        influence = placements * self.weight * np.where(self.bad, per_bad, per_good)
        influence = by_cluster(influence, self.cluster)
        return float(np.sqrt(influence @ influence))

    @cached_property
    def auc(self) -> Estimate:
        """P(a bad scores above a good) + P(they tie) / 2.

        The error is that of DeLong, DeLong and Clarke-Pearson (1988), in which a row's placement
        is the share of the other class that it is ranked rightly against. With few defaults, or
        an AUC near 1, the normal interval is too narrow.
        """
        return Estimate(self._auc[0], self._error(self._auc[1]))

    @property
    def ar(self) -> Estimate:
        """The accuracy ratio, or Gini: 2 AUC - 1 (Engelmann, Hayden and Tasche, 2003)."""
        return self.auc.scaled(2, -1)

    @property
    def ks(self) -> Estimate:
        """The Kolmogorov-Smirnov distance: max over scores s of |F_good(s) - F_bad(s)|.

        Its error treats the threshold of the widest gap as given. Being a maximum, it runs high
        in small samples.
        """
        return Estimate(self._ks[0], self._error(self._ks[1]))

    def auc_over(self, other: "Ranking") -> Estimate:
        """The difference from another score on the same rows, by DeLong's paired test."""
        return Estimate(self._auc[0] - other._auc[0], self._error(self._auc[1] - other._auc[1]))

    def ks_over(self, other: "Ranking") -> Estimate:
        """The same for KS, with each score's threshold taken as given."""
        return Estimate(self._ks[0] - other._ks[0], self._error(self._ks[1] - other._ks[1]))

    def curves(self, points: int = 120) -> tuple[Array, Array, Array]:
        """Shares of goods, of bads and of all rows caught, from the riskiest score down.

        The ROC curve is bads against goods, and the CAP curve bads against all.
        """
        goods, bads, everyone = self._caught()
        evenly_spaced = np.searchsorted(goods + bads, np.linspace(0, 2, points))
        keep = np.unique(evenly_spaced.clip(0, len(goods) - 1))
        return goods[keep], bads[keep], everyone[keep]

    def bads_caught(self, share: float) -> float:
        """The share of all bads in the riskiest `share` of rows. Tied rows count pro rata."""
        _, bads, everyone = self._caught()
        return float(np.interp(share, everyone, bads))

    def _caught(self) -> tuple[Array, Array, Array]:
        goods = np.append(1 - self.good_below[::-1], 1).clip(0, 1)
        bads = np.append(1 - self.bad_below[::-1], 1).clip(0, 1)
        caught = goods * self.total_good + bads * self.total_bad
        return goods, bads, caught / (self.total_good + self.total_bad)


def auc(y: Array, score: Array, weight: Array) -> float:
    """The value alone, for the many evaluations of a permutation test.

    It is Mann and Whitney's (1947) U over the number of pairs of a good and a bad.
    """
    bad = y == 1
    if weight.min() != weight.max():
        return Ranking(y, score, weight)._auc[0]
    goods, bads = np.sort(score[~bad]), np.sort(score[bad])
    if not len(goods) or not len(bads):
        return np.nan
    outranked = np.searchsorted(goods, bads).sum() + np.searchsorted(goods, bads, "right").sum()
    return float(outranked / (2 * len(goods) * len(bads)))


def rank_biased_overlap(first: Array, second: Array, persistence: float = 0.9) -> float:
    """Extrapolated RBO (Webber, Moffat and Zobel, 2010) of two rankings of k items, best first.

    RBO = (1 - p) / p sum(A_d p^d) + A_k p^k, with p the persistence and A_d the agreement at
    depth d. Two rankings of the same few items agree at depth k, so even unrelated ones score high.
    """
    agreement = prefix_agreement(first, second)
    decay = persistence ** np.arange(1, len(agreement) + 1)
    return float((1 - persistence) / persistence * (agreement @ decay) + agreement[-1] * decay[-1])


def prefix_agreement(first: Array, second: Array) -> Array:
    """Share of the top d items that both rankings hold, for each depth d."""
    place = {item: depth for depth, item in enumerate(second)}
    joins = [max(depth, place[item]) for depth, item in enumerate(first) if item in place]
    common = np.cumsum(np.bincount(np.array(joins, int), minlength=len(first)))
    return common / np.arange(1, len(first) + 1)


def order_of(importance: Array) -> Array:
    return np.argsort(-importance, kind="stable")
