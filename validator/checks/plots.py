"""Chart descriptions that several checks share."""

from validator.analysis.wording import labels_by_name
from validator.context import Context
from validator.formats import Format
from validator.results import Chart, Panel, Row, Series


def labels(ctx: Context, rows: list[Row]) -> list[str]:
    return [labels_by_name(ctx)[row["feature"]] for row in rows]


def column_series(rows: list[Row], column: str, name: str = "") -> Series:
    low, high = ([row.get(f"{column}_{end}") for row in rows] for end in ("low", "high"))
    has_interval = any(end is not None for end in low)
    return Series(
        name=name,
        x=[row.get(column) for row in rows],
        low=low if has_interval else [],
        high=high if has_interval else [],
    )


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
