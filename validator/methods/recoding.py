"""Whether one column is another in different terms. Each row must be a borrower of its own."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import special

from validator.methods.arrays import Array

CHANCE = 1e-9  # a match must be less likely than this between unrelated columns
FEW_CODES = 12
LEAST_CORRELATION = 0.99  # of ranks; a birth year matches an age only to within a year or so
MOST_OUTSIDERS = 0.02  # of those who hold a value that is for one group only
LEAST_HOLDERS = 0.05  # of that group
LEAST_HOLDERS_OF_MAJORITY = 0.25
MAJORITY = 0.6
MOST_LEVELS = 200


@dataclass(frozen=True)
class Slack:
    """The mismatches that a recoding may have."""

    of_all: float  # share of all rows
    of_side: float  # share of the smaller side of the division
    unknown: float  # share of either side in one level that may stand for 'not known'

    def allowed(self, hits: Array, misses: Array) -> float:
        sides = hits.sum(), misses.sum()
        return min(self.of_all * sum(sides), self.of_side * min(sides))


# In a code, a mismatch is a slip. Among many values, it is the overlap of a noisy proxy.
OF_A_CODE = Slack(of_all=0.03, of_side=0.15, unknown=0.15)
OF_MANY_VALUES = Slack(of_all=0.01, of_side=0.02, unknown=0)


@dataclass(frozen=True)
class Coded:
    """A column as the number of each row's value among the sorted values; -1 where it has none."""

    codes: Array
    counts: Array
    ordered: bool

    @classmethod
    def of(cls, values: Array, ordered: bool) -> Coded:
        codes = pd.factorize(values, sort=True)[0]
        return cls(codes, np.bincount(codes[codes >= 0]), ordered)

    @cached_property
    def has_levels(self) -> bool:
        """If not, a value may be one borrower's own, and so match anything about them."""
        size = len(self.counts)
        rows_each = self.counts.sum() / max(size, 1)
        if size <= MOST_LEVELS:
            return size <= 2 or rows_each >= 10
        return not self.ordered and rows_each >= 100


def recodes(column: Coded, protected: Coded) -> bool:
    """Whether some division of the borrowers can be read off either column, all but exactly."""
    both = (column.codes >= 0) & (protected.codes >= 0)
    if not both.any():
        return False
    first = column.codes[both]
    second = protected.codes[both]
    if column.ordered and protected.ordered and _same_order(first, second):
        return True
    groups = len(protected.counts) if protected.has_levels else 0
    is_code = len(column.counts) <= max(FEW_CODES, groups + 1)
    slack = OF_A_CODE if is_code else OF_MANY_VALUES
    if _gives_away(column, first, protected, second, slack):
        return True
    return _gives_away(protected, second, column, first, slack)


def _gives_away(
    source: Coded, codes: Array, target: Coded, target_codes: Array, slack: Slack
) -> bool:
    """Whether the source's values tell who is in one of the target's divisions."""
    rows = np.bincount(codes)
    for hits in _divisions(target, target_codes, codes, len(rows)):
        misses = rows - hits
        if hits.sum() > misses.sum():
            hits, misses = misses, hits
        if hits.sum() < 3:
            continue
        if source.has_levels and _read_off_levels(hits, misses, slack):
            return True
        if source.ordered and _read_off_range(hits, misses, slack):
            return True
    return False


def _divisions(target: Coded, codes: Array, by: Array, size: int) -> Iterator[Array]:
    """For each level, and each side of a quartile, its rows counted by the values of `by`."""
    counts = np.bincount(codes)
    if target.has_levels or not target.ordered:
        # Searching a long range is slow, and the quartiles stand in for the rarer values.
        most = 12 if target.ordered and size > MOST_LEVELS else MOST_LEVELS
        for level in np.argsort(-counts, kind="stable")[:most]:
            yield np.bincount(by[codes == level], minlength=size)
    if target.ordered and len(counts) > 2:
        for cut in np.unique(np.searchsorted(counts.cumsum() / len(codes), [0.25, 0.5, 0.75])):
            yield np.bincount(by[codes <= cut], minlength=size)


def _read_off_levels(hits: Array, misses: Array, slack: Slack) -> bool:
    """Each row is guessed from the others of its level, so that a level of one row tells nothing.

    One small level may be mixed, as is a code for 'not known' or an imputed mean.
    """
    errors = hits * (hits - 1 <= misses) + misses * (hits >= np.maximum(misses, 1))
    small = (hits <= slack.unknown * hits.sum()) & (misses <= slack.unknown * misses.sum())
    if small.any():
        kept = np.arange(len(hits)) != np.argmax(np.where(small, errors, -1))
        hits, misses, errors = hits[kept], misses[kept], errors[kept]
    allowed = slack.allowed(hits, misses)
    return errors.sum() <= allowed and _beyond_chance(hits, misses, hits > misses)


def _read_off_range(hits: Array, misses: Array, slack: Slack) -> bool:
    """Whether either side fills one range of the values."""
    allowed = slack.allowed(hits, misses)
    for inner, outer in ((hits, misses), (misses, hits)):
        lead = np.append(0, np.cumsum(inner - outer))
        gain = lead - np.minimum.accumulate(lead)
        stop = int(gain.argmax())
        if inner.sum() - gain[stop] <= allowed:
            places = np.arange(len(hits))
            chosen = (places >= lead[: stop + 1].argmin()) & (places < stop)
            return _beyond_chance(inner, outer, chosen, tries=len(hits))
    return False


def _beyond_chance(hits: Array, misses: Array, chosen: Array, tries: int = 1) -> bool:
    table = np.array([[side[chosen].sum(), side[~chosen].sum()] for side in (hits, misses)])
    return _log_chance(table) + np.log(tries) < np.log(CHANCE)


def _log_chance(table: Array) -> float:
    """The hypergeometric probability of a two-by-two table with its margins."""
    margins = np.append(table.sum(axis=0), table.sum(axis=1))
    cells = np.append(table, table.sum())
    return float(special.gammaln(margins + 1).sum() - special.gammaln(cells + 1).sum())


def _same_order(first: Array, second: Array) -> bool:
    """By Spearman's correlation, without the few rows that agree least."""
    if len(first) < 20 or min(first.max(), second.max()) < 5:
        return False
    x, y = _ranks(first), _ranks(second)
    direction = np.sign(x @ y)
    gap = np.abs(x - direction * y)
    kept = gap <= np.quantile(gap, 1 - OF_A_CODE.of_all)
    if np.ptp(x[kept]) == 0 or np.ptp(y[kept]) == 0:
        return False
    return bool(abs(np.corrcoef(x[kept], y[kept])[0, 1]) >= LEAST_CORRELATION)


def _ranks(codes: Array) -> Array:
    counts = np.bincount(codes)
    return (counts.cumsum() - counts / 2)[codes] / len(codes) - 0.5


def held_by_one_group(holds: Array, groups: Coded) -> bool:
    """Whether the marked rows are all of one group, and a fair part of it."""
    known = groups.codes >= 0
    holders = np.bincount(groups.codes[holds & known], minlength=len(groups.counts))
    if not holders.any():
        return False
    group = holders.argmax()
    members, inside = groups.counts[group], holders[group]
    others, outside = known.sum() - members, holders.sum() - inside
    if not others:
        return False
    least = LEAST_HOLDERS_OF_MAJORITY if members > MAJORITY * known.sum() else LEAST_HOLDERS
    is_pure = outside <= MOST_OUTSIDERS * inside * min(1, others / members)
    table = np.array([[inside, members - inside], [outside, others - outside]])
    return bool(is_pure and inside >= least * members and _log_chance(table) < np.log(CHANCE))
