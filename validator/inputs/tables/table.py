"""A table that is read again, in batches, whenever columns are needed."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from validator import limits
from validator.errors import InputError, brief
from validator.inputs.names import Names
from validator.methods.arrays import Array, blocks

BATCH_CELLS = 4_000_000
Scan = Callable[[list[str]], Iterator[pd.DataFrame]]


@dataclass
class Table:
    name: str
    columns: list[str]
    scan: Scan
    typed: bool = True  # false where a blank cell may be empty text or a missing value
    separator: str | None = None
    decimal: str | None = None
    notes: list[str] = field(default_factory=list)
    chosen: Array | None = None  # which of the file's rows belong to this table

    def __post_init__(self) -> None:
        refuse_too_wide(len(self.columns), self.name)
        repeated = [name for name, times in Counter(self.columns).items() if times > 1]
        if repeated:
            raise InputError(f"{self.name} has duplicate columns named '{repeated[0]}'. Keep one of them.")

    @cached_property
    def names(self) -> Names:
        return Names(self.columns, self.name)

    def batches(self, columns: list[str]) -> Iterator[pd.DataFrame]:
        """Each batch is indexed by its rows' numbers in the file, from 1."""
        start, found = 0, False
        try:
            for batch in self.scan(list(dict.fromkeys(columns))):
                stop = start + len(batch)
                batch.index = pd.RangeIndex(start + 1, stop + 1)
                if self.chosen is not None:
                    batch = batch[self.chosen[start:stop]]
                start = stop
                if len(batch):
                    found = True
                    yield batch
        except (OSError, ValueError, EOFError) as error:
            raise unreadable(self.name, error) from error
        if not found:
            raise InputError(f"{self.name} has no data rows.")

    def head(self, columns: list[str]) -> pd.DataFrame:
        return next(self.batches(columns))

    def column(self, name: str) -> pd.Series:
        return pd.concat([batch[name] for batch in self.batches([name])])

    def subset(self, chosen: Array, name: str) -> "Table":
        return replace(self, chosen=np.asarray(chosen), name=name)


def headings(names: Iterable[object]) -> list[str]:
    """Blank headings get the names that pandas gives them, which a model may have been fitted on."""
    return [str(name) if str(name).strip() else f"Unnamed: {i}" for i, name in enumerate(names)]


def is_saved_index(name: str) -> bool:
    return name.startswith(("Unnamed: ", "__index_level_"))


def refuse_too_wide(columns: int, name: str) -> None:
    if columns > limits.COLUMNS:
        raise InputError(f"{name} has {columns:,} columns; the limit is {limits.COLUMNS:,}.")


def unreadable(name: str, error: Exception) -> InputError:
    if isinstance(error, UnicodeError) or "UTF8" in str(error):
        return InputError(
            f"{name} is not text in the expected encoding. Save it as UTF-8, or name its encoding with "
            "data.encoding in the config (cp1252 for Excel's plain CSV, utf-16 for its Unicode text)."
        )
    return InputError(f"Cannot read {name}; it may be truncated or in another format. {brief(error)}")


def from_frame(frame: pd.DataFrame, name: str, typed: bool = True) -> Table:
    if any(level is not None and level not in frame.columns for level in frame.index.names):
        frame = frame.reset_index()
    frame = frame.set_axis(headings(frame.columns), axis=1)

    def scan(columns: list[str]) -> Iterator[pd.DataFrame]:
        for part in blocks(len(frame), BATCH_CELLS // max(1, len(columns))):
            yield frame.iloc[part][columns]

    return Table(name, list(frame.columns), scan, typed)
