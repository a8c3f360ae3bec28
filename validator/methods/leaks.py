"""Marks that knowledge of the outcome leaves in a feature or a score."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from scipy import special

from validator.methods.arrays import Array, mean, share
from validator.methods.stability import kish_rows

LEAST_BORROWERS = 10  # of a region, and of a value that counts as a level
MOST_LEVELS = 5  # in a region, or outside it; more may each be one borrower without an id
CHANCE = 1e-5  # every feature is searched in three orders, at every cut
PLACEMENT_VARIANCE = 6  # in squares of 1 - AUC: a normal score of AUC 0.95 has about 4
LEAST_GROUPS = 12
LEAST_BESIDE = 12  # borrowers who default just beside a region that has none
LEAST_EXPECTED = 8  # defaults in a level, for it to have none by more than chance

Side = Literal["high", "low", "both", "band", "levels"]


class Outcomes(NamedTuple):
    y: Array
    weight: Array
    cluster: Array | None = None

    def borrowers(self, marked: Array) -> int:
        return int(marked.sum()) if self.cluster is None else len(np.unique(self.cluster[marked]))

    def evidence(self, marked: Array) -> float:
        """Independent, unweighted rows that would tell as much."""
        return kish_rows(
            self.weight[marked], None if self.cluster is None else self.cluster[marked]
        )


@dataclass(frozen=True)
class Tally:
    """Rows and outcomes at each distinct value, in rising order, with NaN last."""

    values: Array
    code: Array  # each row's place among the values
    outcomes: Outcomes
    rows: Array
    borrowers: Array
    mass: Array
    bad: Array  # weighted, like the mass

    @classmethod
    def of(cls, values: Array, outcomes: Outcomes) -> Tally:
        y, weight, cluster = outcomes
        distinct, code = np.unique(values, return_inverse=True)
        rows = borrowers = np.bincount(code)
        if cluster is not None:
            pairs = np.unique(cluster.astype(np.int64) * len(distinct) + code)
            borrowers = np.bincount(pairs % len(distinct))
        mass, bad = np.bincount(code, weight), np.bincount(code, weight * y)
        return cls(distinct, code, outcomes, rows, borrowers, mass, bad)

    @property
    def common(self) -> Array:
        return self.borrowers >= LEAST_BORROWERS

    def rate(self, inside: Array) -> float:
        return float(self.bad[inside].sum() / self.mass[inside].sum())

    def expected(self, inside: Array, rate: float = 1) -> float:
        """Borrowers who would default there, at the overall rate or at a lower one."""
        y, weight, _ = self.outcomes
        overall = mean(y, weight)
        part = self.mass[inside].sum() / self.mass.sum()
        borrowers = self.outcomes.borrowers(y == 1)
        return float(part * min(borrowers, overall * len(y)) * min(1, rate / overall))


@dataclass(frozen=True)
class Sought:
    purity: float  # the least default rate inside a region
    beside: float  # the most beside it, as a share of the way from the other rows' rate to that


SETTLED = Sought(purity=0.95, beside=0.42)


@dataclass(frozen=True)
class Region:
    """Values that go with little but defaults."""

    side: Side
    inside: Array  # marks the tally's values
    rate: float
    rate_beside: float
    share_of_defaults: float
    evidence: float


def pure_region(tally: Tally, ordered: Array, sought: Sought) -> Region | None:
    """The tails or the set of levels that hold most defaults at this purity, and end abruptly.

    A strong honest driver has a risky end too, but the rows beside it are nearly as risky.
    `ordered` marks the values that have a place in the order.
    """
    high, low = (_head(tally, side, step, sought) for side, step in _tails(ordered).items())
    levels = _head(tally, "levels", _by_rate(tally, tally.common, -1), sought)
    if (
        levels
        and min((tally.common & on).sum() for on in (levels.inside, ~levels.inside)) > MOST_LEVELS
    ):
        levels = None
    both = _joined(tally, high, low) if high and low else None
    found = [high, low, levels, both, _band(tally, ordered, sought)]
    return max(filter(None, found), key=lambda region: region.share_of_defaults, default=None)


def _tails(ordered: Array) -> dict[Side, Array]:
    """Each value's step from either end; -1 for one that has no place in the order."""
    place = np.cumsum(ordered) - 1
    from_top = place.max(initial=0) - place
    return {"high": np.where(ordered, from_top, -1), "low": np.where(ordered, place, -1)}


def _by_rate(tally: Tally, own: Array, sign: int) -> Array:
    """Each value's step by default rate. All but those marked share one, as if one level."""
    level = np.where(own, np.cumsum(own), 0)
    rate = share(np.bincount(level, tally.bad), np.bincount(level, tally.mass))
    return np.argsort(np.argsort(sign * rate, kind="stable"))[level]


def _running(step: Array, totals: Array) -> Array:
    return np.cumsum(np.bincount(step[step >= 0], totals[step >= 0]))


def _with_neighbours(tally: Tally, step: Array, end: int, portion: float) -> tuple[Array, Array]:
    """The values up to a step, and the next ones that hold this portion of their rows."""
    rows = _running(step, tally.rows)
    reach = np.searchsorted(rows, rows[end] + max(30, portion * rows[end]))
    return (step >= 0) & (step <= end), (step > end) & (step <= reach)


def _head(tally: Tally, side: Side, step: Array, sought: Sought) -> Region | None:
    surplus = _running(step, tally.bad - sought.purity * tally.mass)
    if not len(surplus) or surplus.max() <= 0:
        return None
    inside, beside = _with_neighbours(tally, step, int(np.argmax(surplus)), 0.5)
    if not beside.any():
        return None
    rate, next_rate, elsewhere = tally.rate(inside), tally.rate(beside), tally.rate(~inside)
    if next_rate > elsewhere + sought.beside * (rate - elsewhere):
        return None
    y, weight, _ = outcomes = tally.outcomes
    sizes = np.array([outcomes.evidence(marked[tally.code]) for marked in (inside, beside)])
    # Where survivors were sampled, one more of them would count for many.
    with_one_more = tally.bad[inside].sum() / (tally.mass[inside].sum() + weight[y == 0].mean())
    if sizes[0] < LEAST_BORROWERS or with_one_more < 0.9 * sought.purity:
        return None
    if _chance_of_gap(np.array([rate, next_rate]), sizes) > CHANCE:
        return None
    return Region(
        side, inside, rate, next_rate, tally.bad[inside].sum() / tally.bad.sum(), sizes[0]
    )


def _band(tally: Tally, ordered: Array, sought: Sought) -> Region | None:
    """The best run of values between the ends. Short runs of defaults occur by chance."""
    places = np.flatnonzero(ordered)
    surplus = np.append(0, np.cumsum((tally.bad - sought.purity * tally.mass)[places]))
    stop = int(np.argmax(surplus - np.minimum.accumulate(surplus)))
    start = int(np.argmin(surplus[: stop + 1]))
    if (
        start == 0
        or stop == len(places)
        or tally.bad[places[start:stop]].sum() < 0.05 * tally.bad.sum()
    ):
        return None
    along = np.arange(len(places))
    step = np.full(len(ordered), -1)
    step[places] = np.maximum(start - along, along + 1 - stop).clip(0)
    return _head(tally, "band", step, sought)


def _joined(tally: Tally, high: Region, low: Region) -> Region:
    inside = high.inside | low.inside
    return Region(
        side="both",
        inside=inside,
        rate=tally.rate(inside),
        rate_beside=(high.rate_beside + low.rate_beside) / 2,
        share_of_defaults=tally.bad[inside].sum() / tally.bad.sum(),
        evidence=high.evidence + low.evidence,
    )


def _chance_of_gap(rates: Array, sizes: Array) -> float:
    """The p-value of the likelihood-ratio test that two groups have one rate."""
    rates = rates.clip(0, 1)
    pooled = mean(rates, sizes)
    divergence = special.rel_entr(rates, pooled) + special.rel_entr(1 - rates, 1 - pooled)
    return float(special.chdtrc(1, 2 * sizes @ divergence))


def chance_of_auc(seen: float, true: float, rarer_class: float) -> float:
    """The chance that a score of this true AUC, near 1, shows at least the AUC seen.

    1 - AUC is a mean of small, skewed terms, one for each row of the rarer class, and is taken to
    be gamma. DeLong's variance would shrink to nothing as the AUC seen nears 1.
    """
    shape = rarer_class / PLACEMENT_VARIANCE
    return float(special.gammainc(shape, shape * max(0.0, 1 - seen) / (1 - true)))


def luck_by_value(tally: Tally) -> Array:
    """How far each value's default rate lies from a smooth curve, in standard errors.

    A borrower counts once, unweighted, so that each is one draw. It is NaN for a value that is
    missing, or that expects less than half a default or survivor.
    """
    y, _, cluster = tally.outcomes
    once = slice(None) if cluster is None else np.unique(cluster, return_index=True)[1]
    counts = np.bincount(tally.code[once], minlength=len(tally.values))
    known = np.isfinite(tally.values) & (counts > 0)
    luck = np.full(len(known), np.nan)
    if known.sum() < LEAST_GROUPS:
        return luck
    rows = counts[known]
    rate = np.bincount(tally.code[once], y[once], len(known))[known] / rows
    curve = np.polynomial.Polynomial.fit(tally.values[known], rate, 3, w=np.sqrt(rows))
    expected = curve(tally.values[known])
    variance = expected * (1 - expected)
    errors = np.sqrt(np.where(rows * variance >= 0.5, variance / rows, np.nan))
    luck[known] = (rate - expected) / errors
    return luck


def chance_of_so_little_luck(luck: Array) -> float:
    """Rates that the values were computed from lie closer to the curve than chance allows."""
    luck = luck[np.isfinite(luck)]
    if len(luck) < LEAST_GROUPS:
        return 1.0
    return float(special.chdtr(len(luck) - 4, luck @ luck))


def chance_of_opposite_luck(first: Array, second: Array) -> float:
    """If a value is the rate in two samples together, luck in one is bad luck in the other.

    One-sided, by Fisher's z, against a correlation of -0.2: a misfit of the curves can give that.
    """
    both = np.isfinite(first) & np.isfinite(second)
    if both.sum() < LEAST_GROUPS:
        return 1.0
    correlation = np.nan_to_num(np.corrcoef(first[both], second[both])[0, 1]).clip(-0.999, 0.999)
    z = (np.arctanh(correlation) + np.arctanh(0.2)) * np.sqrt(both.sum() - 7)
    return float(special.ndtr(z))


@dataclass(frozen=True)
class SafeRegion:
    """Values that go with no default at all."""

    side: Side
    inside: Array  # marks the tally's values
    expected: float  # defaults, at the rate just beside it or the overall rate if less
    chance: float  # that they would all fall beside it, were the rate the same


def safe_region(tally: Tally, ordered: Array) -> SafeRegion | None:
    """A tail, or some large levels. Beside an honest driver's safe end, defaults are still rare."""
    y = tally.outcomes.y
    large = tally.borrowers * y.mean() >= LEAST_EXPECTED
    found = []
    orders = _tails(ordered)
    orders["levels"] = _by_rate(tally, large, 1)
    for side, step in orders.items():
        clear = int((_running(step, tally.bad) == 0).sum())
        if not clear:
            continue
        inside, beside = _with_neighbours(tally, step, clear - 1, 0.1)
        defaults = tally.outcomes.borrowers(beside[tally.code] & (y == 1))
        if defaults >= LEAST_BESIDE:
            chance = (tally.mass[beside].sum() / tally.mass[inside | beside].sum()) ** defaults
            found.append(
                SafeRegion(side, inside, tally.expected(inside, tally.rate(beside)), chance)
            )
    return max(found, key=lambda region: region.expected, default=None)


def chance_of_simple_ratios(rows: Array, defaults: Array) -> float:
    """By value. Where k levels share the value of s defaults in n rows, both counts divide by k.

    Two unrelated counts have a common factor of five or more about one time in seven.
    """
    counted = (rows >= 40) & (defaults > 0) & (defaults < rows)
    divisible = int((np.gcd(rows[counted], defaults[counted]) >= 5).sum())
    return float(special.bdtrc(divisible - 1, int(counted.sum()), 0.2)) if divisible else 1.0
