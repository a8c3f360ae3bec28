"""DataFrames as tables, and Arrow's columns as the pandas types that the other code knows."""

from collections.abc import Iterator

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from validator.data.tables.table import BATCH_CELLS, Table, duplicates, headings
from validator.methods.arrays import blocks

EXACT_IN_A_FLOAT = 2**53


def from_frame(frame: pd.DataFrame, name: str, typed: bool = True) -> Table:
    levels = frame.index.names
    held_by_index = [
        i for i, level in enumerate(levels) if level is not None and level not in frame.columns
    ]
    if held_by_index:
        frame = frame.reset_index(held_by_index, allow_duplicates=True)
    flaws = duplicates(frame.columns, name)
    frame = frame.set_axis(headings(frame.columns), axis=1)

    def scan(columns: list[str]) -> Iterator[pd.DataFrame]:
        for part in blocks(len(frame), BATCH_CELLS // max(1, len(columns))):
            yield _without_arrow_types(frame.iloc[part][columns])

    index = list(frame.columns[: len(held_by_index)])
    return Table(name, list(frame.columns), scan, typed, flaws=flaws, index=index)


def _without_arrow_types(batch: pd.DataFrame) -> pd.DataFrame:
    backed = [name for name, dtype in batch.dtypes.items() if isinstance(dtype, pd.ArrowDtype)]
    if not backed:
        return batch
    batch = batch.reset_index(drop=True)
    plain = to_frame(pa.table({name: pa.array(batch[name]) for name in backed}))
    return pd.concat([batch.drop(columns=backed), plain], axis=1)[batch.columns]


def to_frame(rows: pa.Table) -> pd.DataFrame:
    frame = rows.to_pandas()
    for name, cells in zip(rows.column_names, rows.columns, strict=True):
        if cells.type != pa.int64() or not cells.null_count:
            continue
        # Blanks turn integers into floats, which would merge long ids.
        if (pc.max(cells).as_py() or 0) > EXACT_IN_A_FLOAT:
            frame[name] = cells.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)
    return frame


def frames(pieces: Iterator[pa.Table], rows: int) -> Iterator[pd.DataFrame]:
    """Joins small pieces, since a column's kind is judged by the first batch."""
    waiting: list[pa.Table] = []
    held = 0
    for piece in pieces:
        waiting.append(piece)
        held += len(piece)
        if held >= rows // 2:
            yield to_frame(pa.concat_tables(waiting))
            waiting = []
            held = 0
    if held:
        yield to_frame(pa.concat_tables(waiting))
