"""Finds rows that sum up others. No word alone makes a row a total: its numbers must show it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum
from itertools import product

import numpy as np

from validator.data.tables.arithmetic import Arithmetic, Fit, Group, terms
from validator.data.tables.oddities import BOTTOM_ROWS, FEWEST_ROWS, MOST_LABELS, TOP_ROWS, Oddities
from validator.data.tables.survey import LABEL, Survey
from validator.methods.arrays import Array

LONGEST_GROUP = 100_000  # rows under one subtotal
WINDOW = 512
# Bounds on the chance that a borrower's numbers would match.
UNLIKELY, RARE, VERY_RARE, IMPOSSIBLE = 1e-2, 1e-4, 1e-6, 1e-9
# How many rows to set aside at the top and at the bottom, fewest first.
ENDS = sorted(product(range(TOP_ROWS + 1), range(BOTTOM_ROWS + 1)), key=sum)[1:]


class Verdict(Enum):
    BORROWER, DOUBTFUL, TOTAL = range(3)


@dataclass
class Walk:
    """The subtotals that were met along the rows."""

    groups: int = 0
    found: list[int] = field(default_factory=list)
    weak: dict[int, Verdict] = field(default_factory=dict)  # which fit, but prove nothing alone


class Totals:
    """Rows are counted from 0. `data` says which are still taken as borrowers."""

    def __init__(self, survey: Survey, data: Array) -> None:
        self.survey = survey
        self.numbers = survey.numbers
        self.data = data.copy()
        self.arithmetic = Arithmetic(survey.numbers)
        self.labelled = survey.labels > 0
        self.always_tried = self.labelled & (self.labelled.sum() <= MOST_LABELS)
        self.oddities = Oddities(survey)
        self.odd = survey.gaps | self.oddities.strange_text
        self.doubtful: list[int] = []

    def search(self) -> None:
        # Subtotals stand below or above their groups, perhaps with a grand total at the far end.
        rows = np.flatnonzero(self.data)
        walks = [self._walk(rows[::step][start:]) for step, start in product((1, -1), (0, 1))]
        walk = max(walks, key=lambda walk: (len(walk.found), walk.groups))
        if (walk.found and walk.groups > 1) or not self._totals_at_the_ends():
            self._take_subtotals(walk)
        self._running_totals()
        while self._totals_at_the_ends():
            pass
        self._totals_within()
        suspects = [*self.doubtful, *self.oddities.like_totals(self.data)]
        self.doubtful = [row for row in suspects if self.data[row]]

    def _judge(self, row: int, group: Group, whole: bool) -> Verdict:
        """`whole`: the group is the whole table. Many parts are tried, so one must fit better."""
        fit = self.arithmetic.fit(self.numbers[row], group)
        if not fit.matched:
            return Verdict.BORROWER
        if self.labelled[row] and (verdict := self._by_label(row, fit)):
            return verdict
        if group.rows < FEWEST_ROWS:
            return Verdict.BORROWER
        if fit.sums and (verdict := self._by_sums(row, fit, whole)):
            return verdict
        if whole and fit.every:
            return self._by_whole_table(row, fit)
        return Verdict.BORROWER

    def _by_label(self, row: int, fit: Fit) -> Verdict | None:
        """None if the label does not settle it."""
        odd = self.odd[row]
        close = fit.every or (fit.most and odd)
        if fit.sums and fit.chance < (UNLIKELY if close else VERY_RARE):
            return Verdict.TOTAL
        if fit.every and fit.chance < (UNLIKELY if odd else RARE):
            if odd or self.oddities.has_fraction_of_a_flag(row):
                return Verdict.TOTAL
            return Verdict.DOUBTFUL  # a firm named Total can be average too
        return None

    def _by_sums(self, row: int, fit: Fit, whole: bool) -> Verdict | None:
        """None if the sums do not settle it."""
        odd = self.odd[row]
        if fit.most and fit.chance < (VERY_RARE if odd else IMPOSSIBLE):
            return Verdict.TOTAL
        if whole and odd and fit.chance < VERY_RARE:
            return Verdict.TOTAL
        if fit.every and fit.chance < RARE:
            return Verdict.DOUBTFUL
        if (whole or odd) and fit.chance < VERY_RARE:
            return Verdict.DOUBTFUL
        return None

    def _by_whole_table(self, row: int, fit: Fit) -> Verdict:
        """For a row whose every number is a statistic of all the others."""
        odd = self.odd[row]
        telling = fit.sums or fit.chance < 5 * UNLIKELY
        if odd and telling and self.oddities.has_own_gap(row):
            clear = self.survey.labels[row] == LABEL or (fit.filled > 1 and fit.chance < VERY_RARE)
            return Verdict.TOTAL if clear else Verdict.DOUBTFUL
        if fit.filled > 1 and fit.chance < RARE:
            # A borrower can be average, above all one whose blanks were filled with means.
            if self.oddities.has_fraction_of_a_flag(row):
                return Verdict.TOTAL
            if odd or not self.survey.text_columns:
                return Verdict.DOUBTFUL
        return Verdict.BORROWER

    def _rest(self, rows: Array) -> Group:
        return Group.of(self.numbers if len(rows) == len(self.numbers) else self.numbers[rows])

    def _totals_at_the_ends(self) -> bool:
        """Sets aside ever more rows at the ends, until one of them sums up the rows between."""
        rows = np.flatnonzero(self.data)
        table = self._rest(rows)
        for top, bottom in ENDS:
            if top + bottom > len(rows) - 2:
                break
            aside = [*rows[:top], *rows[len(rows) - bottom :]]
            between = table.without(self.numbers[aside])
            verdicts = {row: self._judge(row, between, whole=True) for row in aside}
            totals = [row for row in aside if verdicts[row] is Verdict.TOTAL]
            if all(verdict is Verdict.DOUBTFUL for verdict in verdicts.values()):
                self.doubtful += aside
            if totals:
                self._settle_others(aside, totals, between)
                self.data[totals] = False
                return True
        return False

    def _settle_others(self, aside: list[int], totals: list[int], between: Group) -> None:
        """Rows that a sum leaves out are further statistics, or borrowers that were added later."""
        if not any(self.arithmetic.fit(self.numbers[row], between).sums for row in totals):
            return
        for row in set(aside) - set(totals):
            fit = self.arithmetic.fit(self.numbers[row], between)
            if fit.every and fit.chance < UNLIKELY:
                self.data[row] = False
            elif self.labelled[row] or self.odd[row] or not self.survey.text_columns:
                self.doubtful.append(row)

    def _running_totals(self) -> None:
        """A sum that is carried forward covers all borrowers above it, not just the last page's."""
        suspects = self.data & self.always_tried & (self.survey.labels == LABEL)
        for row in np.flatnonzero(suspects).tolist():
            above = np.flatnonzero(self.data[:row])
            if len(above) and self._judge(row, self._rest(above), whole=False) is Verdict.TOTAL:
                self.data[row] = False

    def _totals_within(self) -> None:
        """Sorting or shuffling moves a total among the borrowers."""
        rows = np.flatnonzero(self.data)
        if len(rows) <= 2:
            return
        table = self._rest(rows)
        suspects = self.data & self.always_tried
        for column, total in zip(self.numbers.T, table.tallies[0], strict=True):
            halves = np.flatnonzero(np.abs(2 * column - total) <= 0.01 * abs(total))
            suspects[halves[:BOTTOM_ROWS]] = True
        for row in np.flatnonzero(suspects & self.data).tolist():
            verdict = self._judge(row, table.without(self.numbers[[row]]), whole=True)
            self.data[row] = verdict is not Verdict.TOTAL
            if verdict is Verdict.DOUBTFUL and (self.odd[row] or self.labelled[row]):
                self.doubtful.append(row)

    def _walk(self, rows: Array) -> Walk:
        """Walks along the rows, and starts a new group after each row that sums up the last."""
        walk = Walk()
        start = 0
        while start < len(rows):
            for place, group in self._candidates(rows[start : start + LONGEST_GROUP]):
                row = rows[start + place]
                verdict = self._judge(row, group, whole=False)
                if verdict is Verdict.TOTAL:
                    walk.found.append(row)
                    break
                has_totals = bool(walk.found)
                if verdict is Verdict.DOUBTFUL or self._is_small_total(row, group, has_totals):
                    walk.weak[row] = verdict
                    break
            else:
                break
            walk.groups += 1
            start += place + 1
            for row in rows[start:]:  # such as the group's mean, under its sum
                if self._judge(row, group, whole=False) is not Verdict.TOTAL:
                    break
                walk.found.append(row)
                start += 1
        return walk

    def _take_subtotals(self, walk: Walk) -> None:
        self.data[walk.found] = False
        for row, verdict in walk.weak.items():
            marked = self.odd[row] or (self.labelled[row] and verdict is not Verdict.DOUBTFUL)
            if walk.found and marked:
                self.data[row] = False
            elif walk.found or verdict is Verdict.DOUBTFUL:
                self.doubtful.append(row)

    def _is_small_total(self, row: int, group: Group, among_others: bool) -> bool:
        """The total of a few rows proves little, and counts only beside clearer ones."""
        fit = self.arithmetic.fit(self.numbers[row], group)
        suspect = among_others or self.labelled[row] or self.odd[row]
        return bool(suspect and fit.sums and fit.every)

    def _candidates(self, rows: Array) -> Iterator[tuple[int, Group]]:
        """Places of rows that are labelled or hold a column's sum so far, with the rows before."""
        rounding = self.arithmetic.rounding
        so_far = Group.of(self.numbers[:0]).tallies
        for start in range(0, len(rows), WINDOW):
            window = rows[start : start + WINDOW]
            own = terms(self.numbers[window])
            running = np.concatenate([so_far[:, None], own], axis=1).cumsum(axis=1)
            values = own[0]
            sums = running[0, :-1]
            counts = running[2, :-1]
            miss = np.abs(values - sums)
            # A quick, loose test first.
            loose_slack = 1 + rounding * np.sqrt(counts) + 1e-5 * np.abs(values)
            i, j = np.nonzero((values != 0) & (miss <= loose_slack))
            hits = i[miss[i, j] <= self.arithmetic.slack(values[i, j], counts[i, j], rounding[j])]
            for place in np.union1d(hits, np.flatnonzero(self.always_tried[window])):
                if start + place:
                    yield start + place, Group(running[:, place], start + place)
            so_far = running[:, -1]
