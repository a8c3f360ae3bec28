"""The rows under a text file's header: checked once from end to end, then read in batches."""

import csv
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from validator.data.tables.labels import is_remark
from validator.data.tables.quotes import refuse_stray_quotes
from validator.data.tables.streams import open_bytes, open_text
from validator.errors import InputError
from validator.formats import plural

BLOCK_BYTES = 16 * 1024**2
LONGEST_FOOTER = 20


@dataclass
class Delimited:
    path: Path
    encoding: str
    separator: str
    lines_above: int
    width: int
    has_blank_rows: bool = False

    def batches(self, places: list[int]) -> Iterator[pa.RecordBatch]:
        """Rows of another width are passed over: `check` has found each blank or a footer."""
        if self.has_blank_rows:
            for batch in self._read(list(range(self.width)), lambda row: "skip"):
                yield batch.filter(_filled(batch)).select(places)
        else:
            yield from self._read(places, lambda row: "skip")

    def check(self) -> list[str]:
        """Refuses a file of which rows would be lost, and gives a note on its footer."""
        misfits: list[pyarrow.csv.InvalidRow] = []
        passed_over = 0
        rows_before_misfit = 0

        def on_misfit(row: pyarrow.csv.InvalidRow) -> str:
            nonlocal passed_over, rows_before_misfit
            if row.text.strip(f'{self.separator} \t\x1a"'):
                if not misfits:
                    rows_before_misfit = row.number - self.lines_above - passed_over - 1
                misfits.append(row)
            passed_over += 1
            return "skip" if len(misfits) <= LONGEST_FOOTER else "error"

        rows = 0
        last_filled = 0
        spans_lines = False
        first_cells: list[str] = []
        try:
            for batch in self._read(list(range(self.width)), on_misfit):
                filled = pc.indices_nonzero(_filled(batch))
                self.has_blank_rows |= len(filled) < len(batch)
                if len(filled):
                    last_filled = rows + filled[-1].as_py() + 1
                rows += len(batch)
                spans_lines = spans_lines or any(map(_has_line_break, batch.columns))
                first_cells = first_cells or batch.column(0)[:1000].to_pylist()
        except pa.ArrowInvalid:
            self.check_quotes()
            if misfits:
                raise self._misfit_error(misfits[0]) from None
            raise
        if spans_lines or any("\n" in row.text or "\r" in row.text for row in misfits):
            self.check_quotes()
        for row in misfits:
            if rows_before_misfit < last_filled or not self._is_footer(row.text, first_cells):
                raise self._misfit_error(row)
        if not misfits:
            return []
        return [f"The footer of {self.path.name} is left out: {plural(len(misfits), 'line')}."]

    def check_quotes(self) -> None:
        with open_text(self.path, self.encoding) as lines:
            refuse_stray_quotes(lines, self.separator, self.width, self.lines_above, self.path.name)

    def _is_footer(self, line: str, first_cells: list[str]) -> bool:
        cells = next(csv.reader([line], delimiter=self.separator))
        return len(cells) < self.width and is_remark(cells[0], first_cells)

    def _misfit_error(self, row: pyarrow.csv.InvalidRow) -> InputError:
        cause = "a stray quote" if row.text.count('"') % 2 else "an unquoted separator"
        return InputError(
            f"{self.path.name}: row {row.number} has {row.actual_columns} cells where the header "
            f"has {self.width}. The file may be truncated, end in a footer, or hold {cause}."
        )

    def _read(
        self, places: list[int], on_misfit: Callable[[pyarrow.csv.InvalidRow], str]
    ) -> Iterator[pa.RecordBatch]:
        names = [str(place) for place in range(self.width)]
        reading = pyarrow.csv.ReadOptions(
            skip_rows=self.lines_above,
            column_names=names,
            encoding=self.encoding,
            block_size=BLOCK_BYTES,
            use_threads=False,
        )
        parsing = pyarrow.csv.ParseOptions(
            delimiter=self.separator, newlines_in_values=True, invalid_row_handler=on_misfit
        )
        converting = pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()),
            include_columns=[names[place] for place in places],
        )
        with open_bytes(self.path) as stream:
            try:
                yield from pyarrow.csv.open_csv(stream, reading, parsing, converting)
            except pa.ArrowInvalid as error:
                if "Empty CSV" not in str(error):
                    raise


def _filled(batch: pa.RecordBatch) -> pa.Array:
    filled = (pc.not_equal(pc.ascii_trim_whitespace(column), "") for column in batch.columns)
    first = next(filled)
    return first if pc.all(first).as_py() else reduce(pc.or_, filled, first)


def _has_line_break(cells: pa.Array) -> bool:
    # All cells end to end are far quicker to search than each.
    characters = bytes(cells.buffers()[2] or b"")
    return b"\n" in characters or b"\r" in characters
