"""The words in which a check declares its tables and fills their rows."""

from typing import Any, get_args

import numpy as np

from validator.formats import Format
from validator.methods.arrays import Array, mean
from validator.methods.backtests import effective_rows, rate_interval
from validator.results import Column, Row, SubjectKind, Table


def table(title: str, *columns: Column, printed_rows: int = 8) -> Table:
    bounds = [
        Column(
            name=f"{column.name}_{end}",
            label=f"{column.label}, {end}",
            role="bound",
            format=column.format,
        )
        for column in columns
        for end in ("low", "high")
        if column.interval
    ]
    return Table(title=title, columns=[*columns, *bounds], printed_rows=printed_rows)


def key(name: str, label: str, kind: SubjectKind | None = None, *, printed: bool = True) -> Column:
    """Names a row's subject. A column named after a kind, such as `feature`, is of that kind."""
    if kind is None:
        kind = next((known for known in get_args(SubjectKind) if known == name), "other")
    return Column(name=name, label=label, role="key", kind=kind, printed=printed)


def metric(
    name: str, label: str, form: Format, *, interval: bool = False, printed: bool = True
) -> Column:
    """A number that rules can judge."""
    return Column(
        name=name, label=label, role="metric", format=form, interval=interval, printed=printed
    )


def info(
    name: str, label: str, form: Format = "text", *, interval: bool = False, printed: bool = True
) -> Column:
    return Column(name=name, label=label, format=form, interval=interval, printed=printed)


def between(name: str, value: float, low: float, high: float) -> Row:
    return {name: value, f"{name}_low": low, f"{name}_high": high}


def estimated(
    name: str, estimate: Any, least: float = float("-inf"), most: float = float("inf")
) -> Row:
    """A value with its interval, kept within the range that the statistic can take."""
    return between(name, estimate.value, max(estimate.low, least), min(estimate.high, most))


def proportion(name: str, which: Array, weight: Array) -> Row:
    """A share of rows with Jeffreys' interval, which is not empty at 0% or 100%."""
    value = float(np.clip(mean(which, weight), 0, 1))
    return between(name, value, *rate_interval(value, effective_rows(which, weight)))


FEATURE = key("feature", "Feature")
ROWS = info("rows", "Rows", "count")
DOUBT = info("doubt", "Doubt", printed=False)  # a row that holds one can warn or fail, but not pass
DEFAULTS = info("defaults", "Defaults", "count")
EVIDENCE = info("evidence", "Expected or observed defaults", "count", printed=False)
