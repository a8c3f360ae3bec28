"""Rates measured on weighted or repeated rows: how much evidence they hold, and their ratios.

An event is a default, an approval, or whatever else the rate counts.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special
from scipy.optimize import brentq

from validator.methods.arrays import Array, mean, share

LEAST_CHANCE = 1e-9  # keeps log-odds finite
BINS_PER_DOUBLING = 4  # of a weight
SAMPLED_BY_OUTCOME_P = 0.005  # below which weights are taken to depend on the outcome
HALF_TRUSTED = 200  # rows of the rarer outcome, at which their own variance counts half


@dataclass(frozen=True, eq=False)
class Lumps:
    """A rate as a sum of independent lumps, each of which is added whole or not at all.

    There are `counts` lumps of each of the `sizes`, and together they add up to 1. A row is a lump
    of its weight, and the rows of a borrower that share one outcome are a single lump. Sizes come
    from all the rows that could have had the event: the few that did have it often miss the
    heaviest, and then make a low rate look precise.
    """

    sizes: Array
    counts: Array

    @classmethod
    def equal(cls, rows: float) -> Lumps:
        return cls(share(1, np.array([rows])), np.array([rows]))

    @classmethod
    def of(
        cls, event: Array, weight: Array, cluster: Array | None = None, chance: Array | None = None
    ) -> Lumps:
        """`chance` is each row's probability of the event; by default, the rate."""
        counted = weight > 0
        if not counted.any() or (cluster is None and np.ptp(weight) == 0):
            return cls.equal(float(counted.sum()))
        event = event[counted] == 1
        weight = weight[counted] / weight.sum()
        is_modelled = chance is not None
        chance = np.full(len(event), weight @ event) if chance is None else chance[counted]
        chance = np.clip(chance, 1e-6, 1 - 1e-6, dtype=float)
        mass = weight * chance * (1 - chance)
        if cluster is None:
            return cls._binned(_sizes(event, weight, chance, is_modelled, rows_per_lump=1), mass)

        borrower = np.unique(cluster[counted], return_inverse=True)[1]
        fellows = np.bincount(borrower)[borrower].mean() - 1
        unseen = max(weight @ (chance - event), 0) * len(event)
        together = _moving_together(event, borrower, fellows, unseen)
        sizes = _sizes(event, weight, chance, is_modelled, rows_per_lump=1 + together * fellows)
        joint_sizes = np.bincount(borrower, sizes)
        joint_mass = np.bincount(borrower, mass)
        return cls._binned(
            np.append(sizes, joint_sizes), np.append((1 - together) * mass, together * joint_mass)
        )

    @classmethod
    def _binned(cls, sizes: Array, mass: Array) -> Lumps:
        """Similar sizes are merged in a way that keeps the variance."""
        bin_mass, bin_sizes = _merge_similar(sizes, mass)
        return cls(bin_sizes, bin_mass / bin_sizes)

    @property
    def alike(self) -> bool:
        return len(self.sizes) == 1

    @property
    def rows(self) -> float:
        """The number of independent, unweighted rows whose rate has the same variance."""
        if self.alike:
            return float(self.counts[0])
        return float(1 / (self.counts @ self.sizes**2))

    def rows_against(self, truth: float, rate: float) -> float:
        """The number of such rows in which `rate` would be as far out in the tail of `truth`.

        The tail is measured by the saddlepoint exponent (Daniels, 1954), sup over t of
        t rate - K(t), where K is the cumulant generating function of the sum. For N equal lumps
        that is N times the Kullback-Leibler divergence. One heavy lump can lift a small rate far,
        while nothing can lower it far, so one N does not serve both tails.
        """
        truth = _inside(truth)
        divergence = _divergence(rate, truth)
        if self.alike or not divergence > 1e-12:
            return self.rows
        if not LEAST_CHANCE < rate < 1 - LEAST_CHANCE:
            return float(self.counts.sum())
        mass = self.counts * self.sizes
        steps = self.sizes / self.sizes.max()
        start = special.logit(truth)

        def chances(tilt: float) -> Array:
            return special.expit(start + tilt * steps)

        near = (special.logit(rate) - start) / 2
        far = 4 * near
        while (mass @ chances(far) - rate) * near < 0:
            near, far = far, 4 * far
        tilt = brentq(lambda tilt: mass @ chances(tilt) - rate, near, far, rtol=1e-10)
        return float(self.counts @ _divergence(chances(tilt), truth) / divergence)


def _inside(chance: float) -> float:
    return min(max(chance, LEAST_CHANCE), 1 - LEAST_CHANCE)


def _divergence(rate: float | Array, truth: float | Array) -> Array:
    rate = np.minimum(rate, 1)
    return special.rel_entr(rate, truth) + special.rel_entr(1 - rate, 1 - truth)


def _merge_similar(sizes: Array, mass: Array) -> tuple[Array, Array]:
    """Each bin's share of the mass, and its mean size."""
    doublings = np.log2(sizes / sizes.min())
    bins = np.rint(BINS_PER_DOUBLING * doublings).astype(int)
    bin_mass = np.bincount(bins, mass)
    used = bin_mass > 1e-12 * mass.sum()
    bin_sizes = np.bincount(bins, mass * sizes)[used] / bin_mass[used]
    return bin_mass[used] / bin_mass[used].sum(), bin_sizes


def _moving_together(event: Array, borrower: Array, fellows: float, unseen: float) -> float:
    """The correlation between two rows of one borrower: 1 for copies, and 1 where none can tell.

    A row has `fellows` other rows on average. A sample that falls short by `unseen` events may
    just have missed a borrower with many, so up to half of one such borrower is counted in.
    """
    residual = event - event.mean()
    squares = np.bincount(borrower, residual**2)
    products = (np.bincount(borrower, residual) ** 2 - squares).sum()
    if_identical = (np.bincount(borrower) - 1) @ squares
    if if_identical == 0:
        return 1.0
    missed = fellows * min(unseen, (fellows + 1) / 2)
    return float(np.clip((products + missed) / (if_identical + missed), 0, 1))


def _sizes(
    event: Array, weight: Array, chance: Array, is_modelled: bool, rows_per_lump: float
) -> Array:
    """Each row's weight, unless rows were sampled by their outcome.

    Then a row that weighs a with the event and b without has the variance of a lump of
    (1 - p) a + p b: goods weighted up tenfold add little noise to a low default rate. The weight
    that a row would have had with the other outcome is scaled from its own, and the observed
    variance corrects that guess as far as there are rows to trust it. Without a model of the
    chances, weights can follow the event through anything else, and no scaling is guessed.
    """
    if event.all() or not event.any() or np.ptp(weight) == 0:
        return weight
    chance = _at_observed_level(chance, weight, rate=mean(event, weight))
    surprise = _surprise(weight, event, chance) + _surprise(weight, ~event, 1 - chance)
    if surprise / rows_per_lump < -np.log(SAMPLED_BY_OUTCOME_P):
        return weight

    rarer = event if event.mean() < 0.5 else ~event
    evidence = rarer.sum() / rows_per_lump
    own_weights = np.unique(weight[rarer])
    is_alone = len(own_weights) == 1 and own_weights[0] not in weight[~rarer]
    fixed_by_design = is_alone and evidence > 1
    residual = event - chance
    factor = 1.0
    if fixed_by_design or is_modelled:
        factor = _weight_factor(event, weight, residual, np.inf if fixed_by_design else evidence)
    weight_with = np.where(event, weight, weight * factor)
    sizes = (1 - chance) * weight_with + chance * weight_with / factor

    observed = mean(weight, weight * residual**2)
    guessed = mean(sizes, weight * chance * (1 - chance))
    # A sample can miss heavy rows by chance, but it cannot invent them.
    trust = 1 if fixed_by_design or observed > guessed else evidence / (evidence + HALF_TRUSTED)
    return sizes * (1 - trust + trust * observed / guessed)


def _weight_factor(event: Array, weight: Array, residual: Array, evidence: float) -> float:
    """How many times heavier a row is with the event, held one standard error nearer to 1."""
    logs = np.log(weight)
    # Weighted so, the rows with the event and those without have the same mix of chances.
    log_with = mean(logs[event], residual[event])
    log_without = mean(logs[~event], -residual[~event])
    error = np.std(logs - np.where(event, log_with, log_without)) / np.sqrt(evidence)
    gap = log_with - log_without
    return float(np.exp(gap - np.clip(gap, -error, error)))


def _at_observed_level(chance: Array, weight: Array, rate: float) -> Array:
    shift = special.logit(_inside(rate)) - special.logit(weight @ chance)
    return np.clip(special.expit(special.logit(chance) + shift), LEAST_CHANCE, 1 - LEAST_CHANCE)


def _surprise(weight: Array, chosen: Array, chance: Array) -> float:
    """-ln of Chernoff's bound on the chosen rows' mean log weight, were they drawn by `chance`."""
    logs = np.rint(BINS_PER_DOUBLING * np.log2(weight / weight.min())).astype(int)
    shares = np.bincount(logs, chance) / chance.sum()
    gaps = np.flatnonzero(shares) - logs[chosen].mean()
    tilts = np.outer([-1, 1], np.geomspace(1e-3, 10, 30)).reshape(-1, 1)
    exponents = np.minimum(tilts * gaps, 500)
    bound = (np.exp(exponents) @ shares[shares > 0]).min()
    return float(-chosen.sum() * np.log(min(bound, 1)))


@dataclass(frozen=True)
class Rate:
    value: float
    lumps: Lumps

    @classmethod
    def of(cls, event: Array, weight: Array, cluster: Array | None = None) -> Rate:
        value = float(np.clip(mean(event, weight), 0, 1))
        return cls(value, Lumps.of(event, weight, cluster))

    def rows_against(self, truth: float) -> float:
        return self.lumps.rows_against(truth, self.value)

    def jeffreys(self, truth: float) -> float:
        """BetaCDF(truth; D + 1/2, N - D + 1/2), for D events in the N rows of `rows_against`."""
        rows = self.rows_against(truth)
        events = self.value * rows
        return float(special.betainc(events + 0.5, rows - events + 0.5, min(truth, 1)))

    @property
    def interval(self) -> tuple[float, float]:
        """The true rates that Jeffreys' test would not reject at 2.5% on either side."""
        if self.lumps.alike:
            return rate_interval(self.value, self.lumps.rows)
        low = self._truth_at(0.025) if self.value > 0 else 0.0
        high = self._truth_at(0.975) if self.value < 1 else 1.0
        return min(low, self.value), max(high, self.value)

    def _truth_at(self, p_value: float) -> float:
        def excess(log_odds: float) -> float:
            return self.jeffreys(special.expit(log_odds)) - p_value

        centre = special.logit(_inside(self.value))
        end = 40 if excess(centre) < 0 else -40
        if excess(end) * end < 0:
            return float(end > 0)
        return float(special.expit(brentq(excess, centre, end, xtol=1e-7)))


def rate_interval(rate: float, rows: float) -> tuple[float, float]:
    """Jeffreys' interval: the 2.5% and 97.5% points of Beta(D + 1/2, N - D + 1/2).

    See Brown, Cai and DasGupta (2001). It is widened to hold the rate, so that it starts at 0
    where there is no default.
    """
    defaults = rate * rows
    survivors = max(1 - rate, 0) * rows
    low, high = special.betaincinv(defaults + 0.5, survivors + 0.5, [0.025, 0.975])
    return min(float(low), rate), max(float(high), rate)


@dataclass(frozen=True)
class Ratio:
    value: float
    low: float
    high: float
    p_value: float  # two-sided, against a ratio of 1


def rate_ratio(group: Rate, benchmark: Rate, candidates: int = 2) -> Ratio:
    """One rate over another on other rows, with the ratios that its test would not reject at 5%.

    The benchmark may have been chosen as the highest of several `candidates`. Any of k could have
    led, which gives k one-sided tests where a fixed benchmark gives two. So the p-value is
    multiplied by k / 2, and the interval is widened to match. A correction across the k - 1 other
    groups then covers all pairs.
    """
    if not benchmark.value > 0 or np.isnan(group.value):
        return Ratio(np.nan, np.nan, np.nan, np.nan)
    choices = max(candidates, 2) / 2
    critical = special.chdtri(1, 0.05 / choices)
    value = group.value / benchmark.value
    centre = np.log(max(value, LEAST_CHANCE))

    def excess(log_ratio: float) -> float:
        return _misfit(group, benchmark, np.exp(log_ratio)) - critical

    def end(direction: int) -> float:
        near, far = centre, centre + direction / 4
        while excess(far) < 0:
            if abs(far) > 40:
                return np.inf if direction > 0 else 0.0
            near, far = far, 2 * far - centre
        return float(np.exp(brentq(excess, near, far, xtol=1e-7)))

    p_value = min(1, choices * special.chdtrc(1, _misfit(group, benchmark, 1)))
    return Ratio(value, end(-1) if value > 0 else 0.0, end(1), float(p_value))


def _misfit(group: Rate, benchmark: Rate, ratio: float) -> float:
    """Chi-squared, with one degree of freedom, where the true rates have this ratio.

    It is the lesser of Pearson's statistic (Koopman, 1984) and the deviance. In a small group the
    first overstates a surplus of the rarer outcome, and the second a lack of it.
    """
    rates = np.array([group.value, benchmark.value])
    rows = np.array([group.lumps.rows, benchmark.lumps.rows])
    truths = _likeliest(rates, rows, ratio)
    for _ in range(2):  # the rows depend on the truths, and the truths a little on the rows
        rows = np.array([group.rows_against(truths[0]), benchmark.rows_against(truths[1])])
        truths = _likeliest(rates, rows, ratio)
    pearson = rows @ ((rates - truths) ** 2 / (truths * (1 - truths)))
    deviance = 2 * rows @ _divergence(rates, truths)
    return float(max(min(pearson, deviance), 0))


def _likeliest(rates: Array, rows: Array, ratio: float) -> Array:
    """The two binomial rates of greatest likelihood with this ratio: the root of a quadratic."""
    events = rates * rows
    linear = ratio * (rows[0] + events[1]) + events[0] + rows[1]
    discriminant = max(linear**2 - 4 * ratio * rows.sum() * events.sum(), 0)
    second = 2 * events.sum() / (linear + np.sqrt(discriminant))
    return np.clip([ratio * second, second], LEAST_CHANCE, 1 - LEAST_CHANCE)
