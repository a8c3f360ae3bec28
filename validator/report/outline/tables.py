"""Measured tables and charts as blocks: which rows and columns show, and how they are spelt."""

from collections.abc import Collection

from validator import results
from validator.formats import BLANK, plural, show
from validator.policy.findings import Finding
from validator.report.outline.blocks import Block, Cell, Medium, Row, Table, cell, number_cell
from validator.report.outline.spans import Text, badge, text
from validator.results import Chart, Column

SCREEN_ROWS = 150  # the workbook and results.json hold every row
MOST_UNFOLDED_ROWS = 14
LONGEST_WHOLE_WORD = 24


# By a metric's name and a row's subject: the findings that it raised, with their numbers.
Marks = dict[tuple[str, str | None], list[tuple[Finding, int]]]


def table_blocks(
    tables: list[results.Table],
    medium: Medium,
    labels: dict[str, str] | None = None,
    marks: Marks | None = None,
    whole: bool = False,
) -> list[Block]:
    """Tables with nothing to show in this medium are left out. A `whole` one is never cut."""
    blocks = [_table(table, medium, labels or {}, marks or {}, whole) for table in tables]
    return [block for block in blocks if block.head]


def shown_charts(charts: list[Chart], medium: Medium, raising: Collection[str] = ()) -> list[Chart]:
    """One that draws a metric with a finding is printed in any case."""
    return [one for one in charts if one.printed or medium == "screen" or one.limits_of in raising]


def subject_cell(spans: Text, subject: str) -> Cell:
    return Cell(spans, "long" if _has_long_word(subject) else "text")


def value_cell(finding: Finding) -> Cell:
    return number_cell(show(finding.value, finding.format), finding.value)


def previous_cell(finding: Finding) -> Cell:
    return number_cell(show(finding.previous, finding.format), finding.previous)


def interval_cell(finding: Finding) -> Cell:
    if finding.low is None or finding.high is None:
        return number_cell(BLANK)
    low = show(finding.low, finding.format)
    high = show(finding.high, finding.format)
    return number_cell(f"{low} to {high}", finding.low)


def _has_long_word(words: str) -> bool:
    """Breaking anywhere makes a PDF's layout measure every letter, so few cells may have it."""
    return any(len(word) > LONGEST_WHOLE_WORD for word in words.split())


def _table(
    table: results.Table, medium: Medium, labels: dict[str, str], marks: Marks, whole: bool
) -> Table:
    subjects = {table.name_of(row) for row in table.rows} if marks else set()
    raising = {name for name, subject in marks if subject in subjects and table.column(name)}

    def raised_by(row: results.Row) -> list[tuple[Finding, int]]:
        return [
            mark for name in sorted(raising) for mark in marks.get((name, table.name_of(row)), [])
        ]

    most = table.printed_rows if medium == "paper" else SCREEN_ROWS
    rows = [row for place, row in enumerate(table.rows) if place < most or whole or raised_by(row)]
    is_strip = len(table.rows) == 1 and not table.subject(table.rows[0])
    columns = [
        column
        for column in table.columns
        if (_belongs(column, medium, is_strip) or column.name in raising)
        and _is_filled(column, rows)
    ]
    if all(column.format == "flag" and column.role == "info" for column in columns):
        columns = []  # flags alone only tell rules that nothing was measured
    block = Table(
        head=[_head(column) for column in columns],
        rows=[Row([_cell(row, column, labels) for column in columns]) for row in rows],
        title=table.title,
        style="strip" if is_strip else "measured",
    )
    if raising:
        block.head.append(cell("Finding"))
        for shown, row in zip(block.rows, rows, strict=True):
            shown.cells.append(_mark(raised_by(row)))
    total = len(table.rows)
    left_out = total - len(rows)
    if medium == "paper":
        if left_out:
            block.remark = f"({len(rows)} of {total}; more in the HTML and the workbook)"
        return block
    if left_out:
        block.note = f"{plural(left_out, 'more row')} in the workbook."
    is_long = table.printed_rows == 0 or len(rows) > MOST_UNFOLDED_ROWS
    if is_long and not raising and not whole:
        block.folded = True
        block.remark = f"({plural(total, 'row')})"
    return block


def _mark(raised: list[tuple[Finding, int]]) -> Cell:
    if not raised:
        return cell()
    gravest = min((finding for finding, _ in raised), key=lambda finding: finding.severity)
    numbers = ", ".join(map(str, sorted({number for _, number in raised})))
    return Cell([badge(gravest.level)], footnote=text(f"no. {numbers}"))


def _belongs(column: Column, medium: Medium, is_strip: bool) -> bool:
    if column.role == "bound":
        return False
    if column.printed:
        return True
    is_in_summary = is_strip and column.format == "text"
    return medium == "screen" and not is_in_summary


def _is_filled(column: Column, rows: list[results.Row]) -> bool:
    return any(row.get(column.name) not in (None, "") for row in rows)


def _head(column: Column) -> Cell:
    return cell(column.label) if column.format == "text" else number_cell(column.label)


def _cell(row: results.Row, column: Column, labels: dict[str, str]) -> Cell:
    value = column.for_readers(row.get(column.name), labels)
    words = show(value, column.format) or BLANK
    interval = text(_interval(row, column))
    order = float(value) if isinstance(value, int | float) else None
    if column.format != "text":
        return Cell(text(words), "number", interval, order)
    return Cell(text(words), "long" if _has_long_word(words) else "text", interval, order)


def _interval(row: results.Row, column: Column) -> str:
    ends = [row.get(f"{column.name}_low"), row.get(f"{column.name}_high")]
    if None in ends:
        return ""
    low, high = (show(end, column.format) for end in ends)
    return "" if low == high else f"{low.removesuffix(' pp')} to {high}"
