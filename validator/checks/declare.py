"""How a check is declared: a parameter class, its tables, and one function whose docstring is its method."""

import inspect
import typing
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from pydantic import Field

from validator.context import Context
from validator.results import AREAS, Chart, Row, Table
from validator.yamlfile import Strict


class Parameters(Strict):
    def verify(self, ctx: Context) -> None:
        """Raise InputError for what only the model and data can show to be wrong. Runs before any check."""

    def prepare(self, ctx: Context) -> None:
        """Order slow work early. The check must give the same result whether or not this is called."""


class CaseParameters(Parameters):
    cases: int = Field(
        5, ge=1, le=50, description="Borrowers explained, unless the config's cases name them."
    )


@dataclass
class Measurement:
    summary: str
    tables: dict[str, list[Row]] = field(default_factory=dict)
    charts: list[Chart] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    memory: dict[str, Any] = field(default_factory=dict)
    doubt: str | None = None  # why the numbers can warn or fail, but not pass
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
    revision: int


def check(
    title: str, area: str = "other", *, by_default: bool = True, revision: int = 1, **tables: Table
) -> Callable[[Any], Check]:
    def declare(function: Callable[[Context, Any], Measurement]) -> Check:
        columns = [column for table in tables.values() for column in table.columns]
        uses = Counter(column.name for column in columns)
        clashes = [
            column.name for column in columns if column.role == "metric" and uses[column.name] > 1
        ]
        if clashes or area not in AREAS:
            raise ValueError(
                f"metric '{clashes[0]}' shares its name"
                if clashes
                else f"area must be one of {list(AREAS)}"
            )
        second_argument = list(inspect.signature(function).parameters)[1]
        parameters = typing.get_type_hints(function).get(second_argument, Parameters)
        return Check(
            function.__name__,
            title,
            area,
            inspect.getdoc(function) or "",
            parameters,
            tables,
            function,
            by_default,
            revision,
        )

    return declare
