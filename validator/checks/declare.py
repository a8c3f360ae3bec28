"""How a check is declared: a parameter class, its tables, and one function whose docstring is its method."""

import inspect
import typing
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from pydantic import Field

from validator.context import Context
from validator.formats import Format
from validator.methods.arrays import Array, mean
from validator.methods.backtests import effective_rows, rate_interval
from validator.results import AREAS, Chart, Column, Row, Table
from validator.yamlfile import Strict


class Parameters(Strict):
    def verify(self, ctx: Context) -> None:
        """Raise InputError for what only the model and data can show to be wrong. Runs before any check."""


class CaseParameters(Parameters):
    cases: int = Field(5, ge=1, le=50, description="Borrowers explained, unless the config's cases name them.")


@dataclass
class Measurement:
    summary: str
    tables: dict[str, list[Row]] = field(default_factory=dict)
    charts: list[Chart] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    memory: dict[str, Any] = field(default_factory=dict)
    applicable: bool = True  # false: the summary says why not, and only the memory is kept


@dataclass(frozen=True)
class Check:
    name: str
    title: str
    area: str
    method: str
    parameters: type[Parameters]
    tables: dict[str, Table]
    measure: Callable[[Context, Any], Measurement]
    by_default: bool


def check(title: str, area: str = "other", *, by_default: bool = True, **tables: Table) -> Callable[[Any], Check]:
    def declare(function: Callable[[Context, Any], Measurement]) -> Check:
        columns = [column for table in tables.values() for column in table.columns]
        uses = Counter(column.name for column in columns)
        clashes = [column.name for column in columns if column.role == "metric" and uses[column.name] > 1]
        if clashes or area not in AREAS:
            raise ValueError(
                f"metric '{clashes[0]}' shares its name" if clashes else f"area must be one of {list(AREAS)}"
            )
        second_argument = list(inspect.signature(function).parameters)[1]
        parameters = typing.get_type_hints(function).get(second_argument, Parameters)
        return Check(
            function.__name__, title, area, inspect.getdoc(function) or "", parameters, tables, function, by_default
        )

    return declare


def table(title: str, *columns: Column, printed_rows: int = 8) -> Table:
    bounds = [
        Column(name=f"{column.name}_{end}", label=f"{column.label}, {end}", role="bound", format=column.format)
        for column in columns
        for end in ("low", "high")
        if column.interval
    ]
    return Table(title=title, columns=[*columns, *bounds], printed_rows=printed_rows)


def key(name: str, label: str) -> Column:
    """Names a row's subject."""
    return Column(name=name, label=label, role="key")


def metric(name: str, label: str, form: Format, *, interval: bool = False, printed: bool = True) -> Column:
    """A number that rules can judge."""
    return Column(name=name, label=label, role="metric", format=form, interval=interval, printed=printed)


def info(name: str, label: str, form: Format = "text", *, interval: bool = False, printed: bool = True) -> Column:
    return Column(name=name, label=label, format=form, interval=interval, printed=printed)


def between(name: str, value: float, low: float, high: float) -> Row:
    return {name: value, f"{name}_low": low, f"{name}_high": high}


def estimated(name: str, estimate: Any, least: float = float("-inf"), most: float = float("inf")) -> Row:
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
