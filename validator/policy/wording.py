"""Rows and limits in the words of a finding."""

import re

from validator.formats import Format, exact, show
from validator.policy.rules import PLACEHOLDER, Condition, Rule
from validator.results import Row, Table

BOUNDS = {"value": "", "low": "lower end ", "high": "upper end ", "change": "change "}


def cell(table: Table, row: Row, name: str, labels: dict[str, str]) -> str:
    column = table.column(name)
    if column is None:
        return show(None, "text")
    if column.worded_by and row.get(column.worded_by):
        return row[column.worded_by]
    return show(column.for_readers(row.get(name), labels), column.format)


def subject_label(table: Table, row: Row, labels: dict[str, str]) -> str:
    keys = (cell(table, row, column.name, labels) for column in table.keys)
    return table.text_for("definition", row) or " / ".join(keys)


def filled_in(sentence: str, table: Table, row: Row, labels: dict[str, str]) -> str:
    def words(match: re.Match[str]) -> str:
        column = table.column(match[1])
        if column and column.format == "text" and row.get(column.name) is None:
            return ""  # a further sentence, which not every row has
        if match[0].endswith(":ar}") and isinstance(auc := row.get(match[1]), int | float):
            return show(2 * auc - 1, "index")
        return cell(table, row, match[1], labels)

    return PLACEHOLDER.sub(words, sentence).strip()


def evidence_label(name: str, table: Table | None) -> str:
    column = table.column(name) if table else None
    return column.label.lower() if column else name.replace("_", " ")


def describe_limit(rule: Rule, condition: Condition, form: Format) -> str:
    """The acceptable side."""
    what = BOUNDS[condition.bound]
    column = rule.column_of(condition)
    if column != rule.column:
        what = f"{column.replace('_', ' ')} {what}"
        form = "real"
    if form == "flag":
        return "no"
    low = None if condition.below is None else exact(condition.below, form)
    high = None if condition.above is None else exact(condition.above, form)
    if low and high:
        return f"{what}{low} to {high}"
    return f"{what}≥ {low}" if low else f"{what}≤ {high}"
