"""Chart descriptions that several checks share."""

from typing import Any

from validator.analysis.wording import labels_by_name
from validator.context import Context
from validator.formats import Format
from validator.results import Chart, Panel, Row, Series


def labels(ctx: Context, rows: list[Row]) -> list[str]:
    """Of the features that the rows are about."""
    by_name = labels_by_name(ctx)
    return [by_name[row["feature"]] for row in rows]


def column_series(rows: list[Row], column: str, name: str = "") -> Series:
    """One column's values as x, with their intervals if it has any."""
    values = [row.get(column) for row in rows]
    low = [row.get(f"{column}_low") for row in rows]
    high = [row.get(f"{column}_high") for row in rows]
    if all(end is None for end in low):
        return Series(name=name, x=values)
    return Series(name=name, x=values, low=low, high=high)


def column_against(
    x: Any, rows: list[Row], column: str, name: str = "", style: Any = "points"
) -> Series:
    """One column's values as y, with their intervals if it has any."""
    values = column_series(rows, column)
    return Series(name=name, x=x, y=values.x, low=values.low, high=values.high, style=style)


def picture_of(charts: list[Chart], panel: int, title: str) -> Panel | None:
    """A panel of the first chart, for page one, where it needs a title of its own."""
    if not charts:
        return None
    return charts[0].panels[panel].model_copy(update={"title": title})


def bars(
    title: str,
    names: list[str],
    rows: list[Row],
    columns: dict[str, str],
    axis: str,
    form: Format,
    caption: str = "",
    most: int = 10,
    printed: bool = True,
) -> Chart:
    """Bars for the first rows. `columns` maps each column to its name in the legend."""
    series = [column_series(rows[:most], column, name) for column, name in columns.items()]
    panel = Panel(categories=names[:most], series=series, x_label=axis, x_format=form)
    return Chart(
        kind="bars",
        title=title,
        caption=caption,
        panels=[panel],
        limits_of=next(iter(columns)),
        printed=printed,
    )
