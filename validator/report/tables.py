"""Tables as cells of text, ready for a template."""

from dataclasses import dataclass

from validator.formats import BLANK, show
from validator.results import Column, Row, Table

HTML_ROWS = 150  # the workbook and results.json hold every row


@dataclass(frozen=True)
class Cell:
    text: str
    interval: str = ""
    number: float | None = None


@dataclass(frozen=True)
class Grid:
    title: str
    columns: list[Column]
    rows: list[list[Cell]]
    left_out: int
    folded: bool
    single: bool  # one row without a subject, shown as a strip of figures


def interval(low: float | None, high: float | None, column: Column) -> str:
    if low is None or high is None or show(low, column.format) == show(high, column.format):
        return ""
    return f"{show(low, column.format).removesuffix(' pp')} to {show(high, column.format)}"


def _cell(row: Row, column: Column, labels: dict[str, str]) -> Cell:
    value = column.for_readers(row.get(column.name), labels)
    ends = (row.get(f"{column.name}_low"), row.get(f"{column.name}_high"))
    return Cell(
        show(value, column.format) or BLANK,
        interval(*ends, column),
        float(value) if isinstance(value, int | float) else None,
    )


def grid(table: Table, labels: dict[str, str], printing: bool) -> Grid | None:
    rows = table.rows[: table.printed_rows if printing else HTML_ROWS]
    single = len(table.rows) == 1 and not table.subject(table.rows[0])
    columns = [
        column
        for column in table.columns
        if column.role != "bound"
        and (
            column.printed or not (printing or single and column.format == "text")
        )  # such text is in the summary
        and any(row.get(column.name) not in (None, "") for row in rows)
    ]
    if not columns:
        return None
    cells = [[_cell(row, column, labels) for column in columns] for row in rows]
    folded = table.printed_rows == 0 or len(rows) > 14
    return Grid(table.title, columns, cells, len(table.rows) - len(rows), folded, single)
