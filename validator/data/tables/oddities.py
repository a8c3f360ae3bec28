"""What sets a row apart from the borrowers, whatever its numbers add up to."""

import numpy as np

from validator.data.tables.labels import shape
from validator.data.tables.survey import LABEL, NO_LABEL, Survey
from validator.methods.arrays import Array

TOP_ROWS, BOTTOM_ROWS = 4, 10  # where totals of the whole table stand
MOST_LABELS = 2000  # a word such as "total" or "average" on more rows is likely a level
# Fewer rows say too little about what is usual, and can add up to another loan by design.
FEWEST_ROWS = 5


class Oddities:
    def __init__(self, survey: Survey) -> None:
        self.survey = survey
        self.numbers = survey.numbers
        self.strange_text = np.zeros(len(self.numbers), bool)
        for name in survey.text_columns:
            self.strange_text[self._strange_ends(name)] = True

    def _strange_ends(self, column: str) -> list[int]:
        """Rows at either end whose text breaks the column's form: "Portfolio" under L1, L2, L3."""
        forms = self.survey.sample[column].dropna().map(shape).value_counts(normalize=True)
        if not len(forms) or forms.iloc[0] < 0.7 or "9" not in forms.index[0]:
            return []  # names and levels have no fixed form
        cells = self.survey.ends[column].dropna()
        return [row for row, cell in cells.items() if shape(cell) and "9" not in shape(cell)]

    def has_own_gap(self, row: int) -> bool:
        """Whether it leaves a column blank that all rows fill, but for those at the ends."""
        blanks = self.survey.blanks[self.survey.blanks[:, row]]
        between = blanks[:, TOP_ROWS:-BOTTOM_ROWS]
        return bool(between.size and not between.any(axis=1).all())

    def has_fraction_of_a_flag(self, row: int) -> bool:
        """Such as a default rate under a column of zeros and ones."""
        for column in self.numbers.T:
            if 0 < column[row] < 1:
                is_flag = np.isnan(column) | (column == 0) | (column == 1)
                others = ~is_flag & (self.survey.labels == NO_LABEL)
                if (column == 1).any() and others.sum() <= min(3, len(column) / 10):
                    return True
        return False

    def like_totals(self, data: Array) -> list[int]:
        """Rows that look like totals but add up to nothing, as when rows were removed since."""
        labelled = self.survey.labels > 0
        rows = np.flatnonzero(data)
        ends = np.union1d(rows[:TOP_ROWS], rows[-BOTTOM_ROWS:])
        plain = data & ~labelled
        plain[ends] = False
        if plain.sum() < 4 * FEWEST_ROWS:
            plain = data & ~labelled & ~self.survey.gaps & ~self.strange_text
        if plain.sum() < FEWEST_ROWS:
            return []
        largest = np.array([_largest(column[plain]) for column in self.numbers.T])
        sums = np.array([np.nansum(np.abs(column[plain])) for column in self.numbers.T])
        always_filled = np.flatnonzero(~self.survey.blanks[:, plain].any(axis=1))
        suspects = np.union1d(ends, np.flatnonzero(data & labelled)[:MOST_LABELS]).tolist()
        return [row for row in suspects if self._like_total(row, largest, sums, always_filled)]

    def _like_total(self, row: int, largest: Array, sums: Array, always_filled: Array) -> bool:
        size = np.abs(self.numbers[row])
        filled = (~np.isnan(size)).sum()
        outsized = (size > 3 * largest) & (largest > 0)
        has_own_gap = self.survey.blanks[always_filled, row].any()
        stands_out = has_own_gap or self.strange_text[row]
        label = self.survey.labels[row]
        if label == LABEL and has_own_gap:
            return True
        if label == LABEL and self.strange_text[row] and self._like_statistics(row):
            return True
        at_an_end = not TOP_ROWS <= row < len(self.numbers) - BOTTOM_ROWS
        if at_an_end and (label or stands_out) and self.has_fraction_of_a_flag(row):
            return True
        if not outsized.any() or outsized.sum() < filled / 2:
            return False
        if stands_out or (label and outsized.sum() == filled):
            return True
        as_large_as_all = (size > sums / 2) & (size < sums * 2)
        holds_sums = outsized.sum() > 1 and as_large_as_all[outsized].all()
        return bool(holds_sums and not self.survey.text_columns)

    def _like_statistics(self, row: int) -> bool:
        """Whether each of its numbers is central, like a weighted mean or median, or extreme."""
        for column in self.numbers.T:
            others = column[(self.survey.labels == NO_LABEL) & ~np.isnan(column)]
            is_within = len(others) and others.min() < column[row] < others.max()
            if is_within and abs(column[row] - others.mean()) > others.std() / 2:
                return False
        return True


def _largest(values: Array) -> float:
    """In size, passing over blanks."""
    return np.fmax.reduce(np.abs(values), initial=0)
