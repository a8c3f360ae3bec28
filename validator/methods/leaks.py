"""Marks that knowledge of the outcome leaves in a feature or a score."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import special

from validator.methods.arrays import Array, mean, share

LEAST_ROWS = 10  # of a region, and of a value that counts as a level
CHANCE = 1e-5  # every feature is searched in three orders, at every cut
PLACEMENT_VARIANCE = 6  # in squares of 1 - AUC: a normal score of AUC 0.95 has about 4
LEAST_GROUPS = 12
LEAST_BESIDE = 12  # defaults just beside a tail that has none


@dataclass(frozen=True)
class Tally:
    """Rows and outcomes at each distinct value, in rising order, with NaN last."""

    values: Array
    code: Array  # each row's place among the values
    rows: Array
    mass: Array
    bad: Array  # weighted, like the mass

    @classmethod
    def of(cls, values: Array, y: Array, weight: Array) -> "Tally":
        distinct, code = np.unique(values, return_inverse=True)
        mass = np.bincount(code, weight)
        return cls(distinct, code, np.bincount(code), mass, np.bincount(code, weight * y))


@dataclass(frozen=True)
class Sought:
    purity: float  # the least default rate inside a region
    beside: float  # the most beside it, as a share of that inside


SETTLED = Sought(purity=0.97, beside=0.65)


@dataclass(frozen=True)
class Region:
    """Values that go with little but defaults."""

    side: Literal["high", "low", "levels"]
    inside: Array  # marks the tally's values
    rate: float
    rate_beside: float
    share_of_defaults: float


def pure_region(
    tally: Tally, ordered: Array, sought: Sought, rows_per_borrower: float = 1
) -> Region | None:
    """The tail or the set of levels that holds most defaults at this purity, and ends abruptly.

    A strong honest driver has a risky end too, but the rows beside it are nearly as risky.
    `ordered` marks the values that have a place in the order.
    """
    place = np.cumsum(ordered) - 1
    orders: dict[Literal["high", "low", "levels"], Array] = {
        "high": np.where(ordered, place.max(initial=0) - place, -1),
        "low": np.where(ordered, place, -1),
        "levels": _riskiest_first(tally),
    }
    found = (_head(tally, side, step, sought, rows_per_borrower) for side, step in orders.items())
    return max(filter(None, found), key=lambda region: region.share_of_defaults, default=None)


def _riskiest_first(tally: Tally) -> Array:
    """Each value's step in that order. Rare values share one, or each default would be a level."""
    common = tally.rows >= LEAST_ROWS
    level = np.where(common, np.cumsum(common), 0)
    rate = np.nan_to_num(share(np.bincount(level, tally.bad), np.bincount(level, tally.mass)))
    return np.argsort(np.argsort(-rate, kind="stable"))[level]


def _head(
    tally: Tally,
    side: Literal["high", "low", "levels"],
    step: Array,
    sought: Sought,
    rows_per_borrower: float,
) -> Region | None:
    """The first steps of one order. Values at step -1 are outside it."""
    used = step >= 0
    if not used.any():
        return None
    rows, mass, bad = (
        np.cumsum(np.bincount(step[used], part[used]))
        for part in (tally.rows, tally.mass, tally.bad)
    )
    end = int(np.argmax(bad - sought.purity * mass))  # past it, rows are less pure than asked
    if bad[end] <= sought.purity * mass[end] or not LEAST_ROWS <= rows[end] < rows[-1]:
        return None
    reach = min(int(np.searchsorted(rows, rows[end] + max(30, rows[end] / 2))), len(rows) - 1)
    rate = bad[end] / mass[end]
    beside = (bad[reach] - bad[end]) / (mass[reach] - mass[end])
    sizes = np.array([rows[end], rows[reach] - rows[end]]) / rows_per_borrower
    if beside > sought.beside * rate or _chance_of_gap(np.array([rate, beside]), sizes) > CHANCE:
        return None
    return Region(side, used & (step <= end), rate, beside, bad[end] / tally.bad.sum())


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


def luck_by_value(tally: Tally, y: Array) -> Array:
    """How far each value's default rate lies from a smooth curve, in standard errors.

    Rows are unweighted, so that each is one draw. It is NaN for a value that is missing, or that
    expects less than half a default or survivor.
    """
    known = np.isfinite(tally.values)
    luck = np.full(len(known), np.nan)
    if known.sum() < LEAST_GROUPS:
        return luck
    rows = tally.rows[known]
    rate = np.bincount(tally.code, y)[known] / rows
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
class SafeTail:
    """Values at one end that go with no default at all."""

    side: Literal["high", "low"]
    inside: Array  # marks the tally's values
    expected: float  # defaults, at the rate just beside it or the overall rate if less
    chance: float  # that they would all fall beside it, were the rate the same


def safe_tail(tally: Tally, ordered: Array, y: Array) -> SafeTail | None:
    """It must end abruptly. Beside an honest driver's safe end, defaults are still rare."""
    defaults = np.bincount(tally.code, y)
    places = np.flatnonzero(ordered)
    ends: dict[Literal["high", "low"], Array] = {"low": places, "high": places[::-1]}
    found = []
    for side, order in ends.items():
        rows, bad = np.cumsum(tally.rows[order]), np.cumsum(defaults[order])
        clear = int(np.searchsorted(bad, 0.5))
        if not 0 < clear < len(order):
            continue
        size = rows[clear - 1]
        reach = min(int(np.searchsorted(rows, size + max(30, size / 10))), len(rows) - 1)
        if bad[reach] >= LEAST_BESIDE:
            rate = min(bad[reach] / (rows[reach] - size), y.mean())
            inside = np.isin(np.arange(len(ordered)), order[:clear])
            found.append(
                SafeTail(side, inside, size * rate, (1 - size / rows[reach]) ** bad[reach])
            )
    return max(found, key=lambda tail: tail.expected, default=None)
