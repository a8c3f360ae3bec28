"""One Parquet or Feather file, with the columns that only its folder or pandas index holds."""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from validator.data.tables.folders import FEATHER, signature
from validator.data.tables.table import headings


class Part:
    def __init__(self, path: Path, name: str, partition: dict[str, pa.Scalar]) -> None:
        self.path = path
        self.name = name
        self.is_feather = signature(path) == FEATHER
        if self.is_feather:
            with pa.OSFile(str(path)) as file:
                self.schema = pa.ipc.open_file(file).schema
            self.rows = sum(len(batch) for batch in self._feather([0], sys.maxsize))
        else:
            with pyarrow.parquet.ParquetFile(path) as file:
                self.schema = file.schema_arrow
                self.rows = file.metadata.num_rows
        self.places = {column: place for place, column in enumerate(headings(self.schema.names))}
        self.pandas = self.schema.pandas_metadata or {}
        self.ranges = self._named_ranges()
        self.partition = {
            column: value for column, value in partition.items() if column not in self.places
        }
        self.types = dict(zip(self.places, self.schema.types, strict=True))
        self.types |= dict.fromkeys(self.ranges, pa.int64())
        self.types |= {column: value.type for column, value in self.partition.items()}

    @property
    def index_names(self) -> list[str]:
        entries = self.pandas.get("index_columns", [])
        return [entry if isinstance(entry, str) else entry["name"] for entry in entries]

    def _named_ranges(self) -> dict[str, range]:
        """pandas stores an evenly spaced index, such as ids from 1, as its ends alone."""
        ranges = {}
        for index in self.pandas.get("index_columns", []):
            if isinstance(index, dict) and index["name"]:
                name = str(index["name"])
                ids = range(index["start"], index["stop"], index["step"])
                if len(ids) == self.rows and name not in self.places:
                    ranges[name] = ids
        return ranges

    def is_blank(self, column: str) -> bool:
        pieces = self.pieces([column], 100_000)
        return all(piece[column].null_count == rows for rows, piece in pieces)

    def pieces(
        self, columns: list[str], most_rows: int
    ) -> Iterator[tuple[int, dict[str, pa.Array]]]:
        """Each piece's length, and its cells by column."""
        stored = [column for column in self.places if column in columns]
        places = [self.places[column] for column in stored]
        read = self._feather if self.is_feather else self._parquet
        start = 0
        for batch in read(places or [0], most_rows):  # some column must count the rows
            cells = dict(zip(stored, batch.columns, strict=False))
            for column in self.ranges.keys() & columns:
                ids = self.ranges[column][start : start + len(batch)]
                cells[column] = pa.array(np.arange(ids.start, ids.stop, ids.step))
            for column in self.partition.keys() & columns:
                cells[column] = pa.repeat(self.partition[column], len(batch))
            start += len(batch)
            yield len(batch), cells

    def _feather(self, places: list[int], most_rows: int) -> Iterator[pa.RecordBatch]:
        with pa.OSFile(str(self.path)) as file:
            reader = pa.ipc.open_file(file, options=pa.ipc.IpcReadOptions(included_fields=places))
            for number in range(reader.num_record_batches):
                batch = reader.get_batch(number)
                for start in range(0, len(batch), most_rows):
                    yield batch.slice(start, most_rows)

    def _parquet(self, places: list[int], most_rows: int) -> Iterator[pa.RecordBatch]:
        names = [self.schema.names[place] for place in places]
        # Asking for a name gives every column that has it.
        ranks = [
            self.schema.get_all_field_indices(name).index(place)
            for name, place in zip(names, places, strict=True)
        ]
        with pyarrow.parquet.ParquetFile(self.path, pre_buffer=False) as file:
            for batch in file.iter_batches(most_rows, columns=list(dict.fromkeys(names))):
                named = batch.schema.get_all_field_indices
                chosen = [named(name)[rank] for name, rank in zip(names, ranks, strict=True)]
                yield batch.select(chosen)
