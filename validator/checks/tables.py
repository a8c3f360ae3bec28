"""The words in which a check declares its tables and fills their rows."""

from collections.abc import Sequence
from typing import Any, get_args

import numpy as np

from validator.formats import Format
from validator.methods.arrays import Array, holm
from validator.methods.backtests import Backtest
from validator.methods.rates import Rate
from validator.results import Column, Purpose, Row, SubjectKind, Table


def table(
    title: str,
    *columns: Column,
    printed_rows: int = 8,
    depends_on: Sequence[str] = (),
    optional: bool = False,
) -> Table:
    """`depends_on` is as for a check, where a setting bears on this table alone.

    While an `optional` table is empty, its rules are passed over, unless they are required.
    """
    ranged = [column for column in columns if column.interval]
    bounds = [_bound(column, end) for column in ranged for end in ("low", "high")]
    return Table(
        title=title,
        columns=[*columns, *bounds],
        printed_rows=printed_rows,
        depends_on=list(depends_on),
        optional=optional,
    )


def _bound(column: Column, end: str) -> Column:
    name = f"{column.name}_{end}"
    return Column(name=name, label=f"{column.label}, {end}", role="bound", format=column.format)


def key(
    name: str,
    label: str,
    kind: SubjectKind | None = None,
    *,
    worded_by: Column | None = None,
    printed: bool = True,
) -> Column:
    """Names a row's subject. A column named after a kind, such as `feature`, is of that kind."""
    return Column(
        name=name,
        label=label,
        role="key",
        kind=kind or _named_in(SubjectKind, name) or "other",
        worded_by=worded_by.name if worded_by else None,
        printed=printed,
    )


def metric(
    name: str,
    label: str,
    form: Format,
    *,
    interval: bool = False,
    printed: bool = True,
    tracked: bool = False,
    area: str | None = None,
) -> Column:
    """A number that rules can judge. A `tracked` one is always set beside the baseline's.

    Its findings count in `area` of the report, if that is not its check's.
    """
    column = info(name, label, form, interval=interval, printed=printed)
    return column.model_copy(update={"role": "metric", "tracked": tracked, "area": area})


def info(
    name: str, label: str, form: Format = "text", *, interval: bool = False, printed: bool = True
) -> Column:
    """Any other column. One named `doubt` or `definition` has that purpose."""
    return Column(
        name=name,
        label=label,
        format=form,
        interval=interval,
        printed=printed,
        purpose=_named_in(Purpose, name),
    )


def _named_in(choices: Any, name: str) -> Any:
    return name if name in get_args(choices) else None


def between(name: str, value: float, low: float, high: float) -> Row:
    return {name: value, f"{name}_low": low, f"{name}_high": high}


def estimated(name: str, estimate: Any, least: float = -np.inf, most: float = np.inf) -> Row:
    """A value with its interval, kept within the range that the statistic can take."""
    return between(name, estimate.value, max(estimate.low, least), min(estimate.high, most))


def proportion(name: str, which: Array, weight: Array, cluster: Array | None = None) -> Row:
    """A share of rows with Jeffreys' interval, which is not empty at 0% or 100%."""
    rate = Rate.of(which, weight, cluster)
    return between(name, rate.value, *rate.interval)


def observed_to_expected(name: str, test: Backtest) -> Row:
    return between(name, test.ratio, *test.ratio_interval)


def correct_for_many(rows: list[Row], column: str) -> None:
    """Replaces the column's p-values by Holm's, with these rows as the family of tests."""
    tested = [row for row in rows if column in row]
    for row, adjusted in zip(tested, holm([row[column] for row in tested]), strict=True):
        row[column] = adjusted


FEATURE = key("feature", "Feature")
ROWS = info("rows", "Rows", "count")
DOUBT = info("doubt", "Doubt", printed=False)  # a row that holds one can warn or fail, but not pass
DEFAULTS = info("defaults", "Defaults", "count")
EVIDENCE = info("evidence", "Expected or observed defaults", "count", printed=False)
RANGE = info("range", "Range")  # of a band of numbers in this sample
