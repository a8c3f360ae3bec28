"""How well a score ranks: AUC with DeLong's variance, KS, and the ROC and CAP curves."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special

from validator.methods.arrays import Z95, Array, by_cluster

MANY = 30  # equal rows of each outcome, from which normal intervals are close enough


@dataclass(frozen=True)
class Estimate:
    """A value and its standard error. `low` and `high` are the 95% interval's ends.

    The interval is normal, or Student's where the error has few degrees of `freedom`. An estimate
    that is skewed or biased brings its own `ends`.
    """

    value: float
    error: float
    freedom: float = np.inf
    ends: tuple[float, float] | None = None

    @property
    def reach(self) -> float:
        """Half the width of the symmetric interval."""
        errors = Z95 if self.freedom == np.inf else float(special.stdtrit(self.freedom, 0.975))
        return errors * self.error

    @property
    def low(self) -> float:
        return self.ends[0] if self.ends else self.value - self.reach

    @property
    def high(self) -> float:
        return self.ends[1] if self.ends else self.value + self.reach

    @property
    def p_value(self) -> float:
        """Two-sided, against zero: 2 Phi(-|value| / error), or the same with Student's t."""
        if self.error == 0:
            return float(self.value == 0)
        t = -abs(self.value) / self.error
        tail = special.ndtr(t) if self.freedom == np.inf else special.stdtr(self.freedom, t)
        return float(2 * tail)

    @property
    def p_above_zero(self) -> float:
        """One-sided: small where the value is surely positive."""
        return self.p_value / 2 if self.value > 0 else 1 - self.p_value / 2

    def minus(self, independent: Estimate) -> Estimate:
        """The difference from an estimate on other rows: the variances add (Welch, 1947)."""
        error = float(np.hypot(self.error, independent.error))
        doubt = self.error**4 / self.freedom + independent.error**4 / independent.freedom
        freedom = error**4 / doubt if doubt > 0 else np.inf
        return Estimate(self.value - independent.value, error, freedom)

    def scaled(self, factor: float, shift: float = 0) -> Estimate:
        ends = None
        if self.ends:
            low, high = sorted(end * factor + shift for end in self.ends)
            ends = (low, high)
        return Estimate(self.value * factor + shift, self.error * abs(factor), self.freedom, ends)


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

    @cached_property
    def _borrower_shares(self) -> list[Array]:
        """Each borrower's share of the bads' weight, and of the goods'."""
        with np.errstate(invalid="ignore"):
            bads = self.weight * self.bad / self.total_bad
            goods = self.weight * ~self.bad / self.total_good
        return [by_cluster(bads, self.cluster), by_cluster(goods, self.cluster)]

    @cached_property
    def _effective_counts(self) -> Array:
        """Of bads and of goods (Kish, 1965)."""
        return np.array([1 / (shares @ shares) for shares in self._borrower_shares])

    @cached_property
    def _freedom(self) -> float:
        """Of an error, which rests on the rarer outcome. Many equal rows count as endless."""
        rarer = self._effective_counts.argmin()
        count = self._effective_counts[rarer]
        are_equal = np.isclose(count, np.count_nonzero(self._borrower_shares[rarer]), rtol=1e-9)
        return np.inf if are_equal and round(count) >= MANY else float(max(count - 1, 1))

    def _estimate(self, value: float, placements: Array) -> Estimate:
        """The error is sqrt(var(bads' placements) / bads + var(goods' placements) / goods).

        Each row's term is weighted, and a cluster's terms are added before squaring, after
        Obuchowski (1997). A borrower with a share h of its outcome's weight pulls the mean toward
        itself, so its square is divided by 1 - h: with equal rows, the usual n / (n - 1).
        """
        if not all(np.count_nonzero(shares > 1e-12) > 1 for shares in self._borrower_shares):
            return Estimate(value, np.nan)
        bad_shares, good_shares = self._borrower_shares
        terms = placements * self.weight
        of_bads = by_cluster(terms * self.bad, self.cluster) / self.total_bad
        of_goods = by_cluster(terms * ~self.bad, self.cluster) / self.total_good
        influence = of_bads / np.sqrt(1 - bad_shares) + of_goods / np.sqrt(1 - good_shares)
        return Estimate(value, float(np.sqrt(influence @ influence)), self._freedom)

    @cached_property
    def auc(self) -> Estimate:
        """P(a bad scores above a good) + P(they tie) / 2.

        The error is that of DeLong, DeLong and Clarke-Pearson (1988), in which a row's placement
        is the share of the other class that it is ranked rightly against. A high AUC on few or
        unequal rows comes with a small error, so its interval is then Student's, on the log-odds.
        """
        found = self._estimate(*self._auc)
        if found.freedom == np.inf or not (found.error > 0 and 0 < found.value < 1):
            return found
        reach = found.reach / (found.value * (1 - found.value))
        low, high = special.expit(special.logit(found.value) + np.array([-reach, reach]))
        return replace(found, ends=(float(low), float(high)))

    @property
    def ar(self) -> Estimate:
        """The accuracy ratio, or Gini: 2 AUC - 1 (Engelmann, Hayden and Tasche, 2003)."""
        return self.auc.scaled(2, -1)

    @property
    def ks(self) -> Estimate:
        """The Kolmogorov-Smirnov distance: max over scores s of |F_good(s) - F_bad(s)|.

        Its error treats the threshold of the widest gap as given. Being a maximum, it runs high
        by a term of order n^(-2/3), and the interval's lower end allows for that.
        """
        found = self._estimate(*self._ks)
        if np.isnan(found.error):
            return found
        counts = self._effective_counts
        reach = found.reach
        if counts.min() < MANY:
            # The widest gap seeks out a threshold that no default is beyond, where the error
            # vanishes. Two more on each side (Agresti and Coull, 1998) keep it in sight.
            at = np.argmax(np.abs(self.good_below - self.bad_below))
            below = (np.array([self.bad_below[at], self.good_below[at]]) * counts + 2) / (
                counts + 4
            )
            reach = max(reach, Z95 * np.sqrt((below * (1 - below) / counts).sum()))
        chance_gain = 0.7 * (1 / counts).sum() ** (2 / 3)
        low = found.value - reach - chance_gain
        return replace(found, ends=(float(low), float(found.value + reach)))

    def auc_over(self, other: Ranking) -> Estimate:
        """The difference from another score on the same rows, by DeLong's paired test."""
        return self._estimate(self._auc[0] - other._auc[0], self._auc[1] - other._auc[1])

    def ks_over(self, other: Ranking) -> Estimate:
        """The same for KS, with each score's threshold taken as given."""
        return self._estimate(self._ks[0] - other._ks[0], self._ks[1] - other._ks[1])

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
