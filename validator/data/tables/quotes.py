"""Tells a cell that truly spans lines from a stray quote that swallows rows."""

import csv
from collections.abc import Iterable, Iterator

from validator.errors import InputError

LONGEST_CELL = 8 * 1024**2


def refuse_stray_quotes(
    lines: Iterable[str], separator: str, width: int, lines_above: int, name: str
) -> None:
    """`lines_above` counts the lines above the data, whose records may have any width."""
    record: list[str] = []

    def recorded() -> Iterator[str]:
        for line in lines:
            record.append(line)
            yield line

    first_line = 1
    usual_limit = csv.field_size_limit(LONGEST_CELL)
    try:
        for cells in csv.reader(recorded(), delimiter=separator):
            if len(record) > 1:
                # A strict reading fails unless the quote ends its cell.
                list(csv.reader(record, delimiter=separator, strict=True))
                misfit = first_line > lines_above and len(cells) != width
                if misfit or _holds_rows(cells, separator, width):
                    raise _stray_quote(name, first_line)
            first_line += len(record)
            record.clear()
    except csv.Error:
        raise _stray_quote(name, first_line) from None
    finally:
        csv.field_size_limit(usual_limit)


def _holds_rows(cells: list[str], separator: str, width: int) -> bool:
    """Whether most of a record's lines would be whole rows, were its quotes plain text."""
    unquoted = [cell if "\n" in cell or "\r" in cell else "cell" for cell in cells]
    lines = [line for line in separator.join(unquoted).splitlines() if line.strip()]
    rows = sum(line.count(separator) + 1 == width for line in lines)
    return rows > max(1, len(lines) / 2)


def _stray_quote(name: str, line: int) -> InputError:
    return InputError(
        f'{name}: the row on line {line} opens a quote (") that is not closed in its cell, '
        "so later rows would be lost. "
        'Remove the quote, or write it twice within a quoted cell: """Big Co".'
    )
