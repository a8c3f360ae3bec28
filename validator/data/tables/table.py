"""A table that is read again, in batches, whenever columns are needed."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from validator import limits
from validator.data.names import Names
from validator.errors import InputError, brief
from validator.methods.arrays import Array

BATCH_CELLS = 4_000_000
Scan = Callable[[list[str]], Iterator[pd.DataFrame]]


class _ColumnNames(Names):
    """A flaw in a column stops the run only when the run asks for that column."""

    def __init__(self, names: Iterable[str], holder: str, flaws: dict[str, str]) -> None:
        super().__init__(dict.fromkeys([*names, *flaws]), holder)
        self.flaws = flaws

    def find(self, name: str) -> str | None:
        found = super().find(name)
        if found in self.flaws:
            raise InputError(self.flaws[found])
        return found


@dataclass
class Table:
    name: str
    columns: list[str]
    scan: Scan
    typed: bool = True  # false where a blank cell may be empty text or a missing value
    separator: str | None = None
    decimal: str | None = None
    notes: list[str] = field(default_factory=list)
    flaws: dict[str, str] = field(default_factory=dict)  # why a column cannot be used
    index: list[str] = field(default_factory=list)  # the columns that pandas holds as the index
    left_out: list[int] = field(default_factory=list)  # numbers of rows such as totals
    chosen: Array | None = None  # which of the other rows belong to this table

    def __post_init__(self) -> None:
        refuse_too_wide(len(self.columns), self.name)

    @cached_property
    def names(self) -> Names:
        return _ColumnNames(self.columns, self.name, self.flaws)

    def batches(self, columns: list[str]) -> Iterator[pd.DataFrame]:
        """Each batch is indexed by its rows' numbers in the file, from 1."""
        start = 0
        found = False
        for batch in self._data_rows(list(dict.fromkeys(columns))):
            stop = start + len(batch)
            if self.chosen is not None:
                batch = batch[self.chosen[start:stop]]
            start = stop
            if len(batch):
                found = True
                yield batch
        if not found:
            raise InputError(f"{self.name} has no data rows.")

    def _data_rows(self, columns: list[str]) -> Iterator[pd.DataFrame]:
        start = 1
        try:
            for batch in self.scan(columns):
                batch.index = pd.RangeIndex(start, start + len(batch))
                start += len(batch)
                if self.left_out:
                    # A label such as "Total" may be all that kept a column from being numeric.
                    batch = batch[~batch.index.isin(self.left_out)].infer_objects()
                yield batch
        except (OSError, ValueError, EOFError) as error:
            raise unreadable(self.name, error) from error

    def head(self, columns: list[str]) -> pd.DataFrame:
        return next(self.batches(columns))

    def column(self, name: str) -> pd.Series:
        return pd.concat([batch[name] for batch in self.batches([name])])

    def required(self, name: str, setting: str) -> pd.Series:
        """The column that a setting names, however its letter case and spaces were typed."""
        return self.column(self.names.require(name, setting))

    def subset(self, chosen: Array, name: str) -> Table:
        return replace(self, chosen=np.asarray(chosen), name=name)

    def part(self, kept: Array) -> Table:
        """Some of this table's own rows, which may be a subset already."""
        if self.chosen is None:
            return self.subset(kept, self.name)
        chosen = self.chosen.copy()
        chosen[self.chosen] = kept
        return self.subset(chosen, self.name)


def headings(names: Iterable[object]) -> list[str]:
    """Distinct names. Blanks are named as pandas would, since a model may be fitted on those."""
    named = [str(name) if str(name).strip() else f"Unnamed: {i}" for i, name in enumerate(names)]
    times = Counter(named)
    return [
        name if times[name] == 1 else f"{name} (column {i + 1})" for i, name in enumerate(named)
    ]


def duplicates(names: Iterable[object], holder: str) -> dict[str, str]:
    """The flaw of each name that several columns share."""
    times = Counter(str(name) for name in names)
    flaws = {}
    for name, count in times.items():
        if count > 1 and name.strip():
            flaws[name] = f"{holder} has duplicate columns named '{name}'. Keep one of them."
    return flaws


def is_saved_index(name: str) -> bool:
    return name.startswith(("Unnamed: ", "__index_level_"))


def refuse_too_wide(columns: int, name: str) -> None:
    if columns > limits.COLUMNS:
        raise InputError(f"{name} has {columns:,} columns; the limit is {limits.COLUMNS:,}.")


def unreadable(name: str, error: Exception) -> InputError:
    if isinstance(error, UnicodeError) or "UTF8" in str(error):
        return InputError(
            f"{name} is not text in one known encoding. Save it as UTF-8, or name its encoding "
            "with data.encoding in the config, such as cp1250, cp1251 or utf-16-le."
        )
    return InputError(
        f"Cannot read {name}; it may be truncated or in another format. {brief(error)}"
    )
