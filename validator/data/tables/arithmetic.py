"""Whether a row's numbers are sums, means or counts of other rows, and if that could be chance."""

from dataclasses import dataclass

import numpy as np

from validator.methods.arrays import Array, blocks

SAMPLE_ROWS = 2000
NEIGHBOURS = 3
FEWEST_TERMS = 4
UNITS = 10.0 ** -np.arange(10)
PRECISION = 1e-6  # sums may have been taken in single precision


def terms(numbers: Array) -> Array:
    """What each cell adds to a group's tallies."""
    filled = ~np.isnan(numbers)
    values = np.where(filled, numbers, 0)
    return np.stack([values, values**2, filled, values != 0])


@dataclass
class Group:
    """Some rows, and their tallies by column: sum, sum of squares, filled cells, cells not 0."""

    tallies: Array
    rows: int

    @classmethod
    def of(cls, numbers: Array) -> Group:
        tallies = np.zeros((4, numbers.shape[1]))
        for part in blocks(len(numbers), 8192):
            tallies += terms(numbers[part]).sum(axis=1)
        return cls(tallies, len(numbers))

    def without(self, numbers: Array) -> Group:
        return Group(self.tallies - terms(numbers).sum(axis=1), self.rows - len(numbers))


@dataclass
class Fit:
    filled: int  # numbers in the row
    matched: int  # of which so many are a sum, a mean or a count
    sums: int  # of which so many are a sum or a count
    chance: float  # that a borrower's numbers would match as well

    @property
    def every(self) -> bool:
        return self.matched == self.filled

    @property
    def most(self) -> bool:
        return self.matched > self.filled / 2


def last_digit(values: Array) -> Array:
    """The unit to which each value seems rounded: 0.01 for 3.25, 1 for 300, and 0 for none."""
    with np.errstate(over="ignore", invalid="ignore"):
        scaled = values[:, None] / UNITS
        whole = np.abs(np.rint(scaled) - scaled) <= 1e-13 * np.abs(scaled)
    return (whole * UNITS).max(axis=1)


class Arithmetic:
    def __init__(self, numbers: Array) -> None:
        sample = numbers[:: max(1, len(numbers) // SAMPLE_ROWS)]
        self.samples = [column[~np.isnan(column)] for column in sample.T]
        self.flags = np.array([_mostly_two_valued(values) for values in self.samples], bool)
        self.rounding = np.array([_rounding(values) for values in self.samples])

    def slack(self, values: Array, rows: Array | float, rounding: Array) -> Array:
        """How far a sum may be off: its own rounding, and three standard errors of its terms'."""
        return last_digit(values) / 2 + rounding * np.sqrt(rows) * 0.9 + PRECISION * np.abs(values)

    def fit(self, row: Array, group: Group) -> Fit:
        sums, squares, counts, nonzero = group.tallies
        rows = np.array([[group.rows], [1 / group.rows]])
        sum_slack, mean_slack = self.slack(row, rows, self.rounding)
        is_sum = np.abs(row - sums) <= sum_slack
        is_count = (row == counts) | (row == group.rows)
        is_mean = np.abs(row - sums / np.maximum(counts, 1)) <= mean_slack
        # A default rate of 8% rounds to 0, but an outcome of 0 is a borrower's.
        is_mean &= ~(self.flags & (row == np.round(row)))
        matched = is_sum | is_count | is_mean
        filled = int((~np.isnan(row)).sum())
        if not matched.any():
            return Fit(filled, matched=0, sums=0, chance=1.0)
        # In a column of zeros, or beside a code such as 999999999, a value equals the sum of the
        # rest by recurring.
        one_term_dominates = np.abs(np.sqrt(np.abs(squares)) - np.abs(row)) <= 1e-3 * np.abs(row)
        proves_nothing = is_sum & ((nonzero < FEWEST_TERMS) | one_term_dominates)
        # The last of the ids 0, 1, 2, ... is the count of the others.
        for j in np.flatnonzero(is_count & ~is_sum):
            near = np.isclose(self.samples[j], row[j], rtol=0.02, atol=5)
            proves_nothing[j] = near.sum() > NEIGHBOURS
        slack = np.where(is_sum, sum_slack, mean_slack)
        telling = np.flatnonzero(matched & ~proves_nothing)
        chances = [_chance(self.samples[j], row[j], slack[j]) for j in telling]
        added = (is_sum | is_count) & (row != 0)
        return Fit(
            filled=filled,
            matched=int(matched.sum()),
            sums=int(added.sum()),
            chance=float(np.prod(chances)),
        )


def _mostly_two_valued(values: Array) -> bool:
    _, times = np.unique(values, return_counts=True)
    return bool(np.sort(times)[-2:].sum() > 0.8 * len(values))


def _rounding(values: Array) -> float:
    """The unit to which a column may have been rounded after summing. Small counts are exact."""
    if not len(values):
        return 0.0
    unit = np.quantile(last_digit(values), 0.3, method="lower")
    return float(unit) if unit < 1 or np.median(np.abs(values)) > 50 else 0.0


def _chance(sample: Array, value: float, slack: float) -> float:
    """The share of a column within the slack of a value; where few rows are, by their distance."""
    distances = np.abs(sample - value)
    others = len(sample) - 1  # one may be the row itself
    if others < NEIGHBOURS:
        return 1.0
    near = int((distances <= slack).sum()) - 1
    if near >= NEIGHBOURS:
        return near / others
    return float(NEIGHBOURS / others * slack / np.partition(distances, NEIGHBOURS)[NEIGHBOURS])
