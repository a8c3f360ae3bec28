"""Default rates against PD, by decile and by grade."""

import numpy as np

from validator.checks.plots import column_against
from validator.methods.backtests import Backtest
from validator.results import Chart, Panel, Row, Series


def calibration_charts(deciles: list[Backtest], grades: list[Row]) -> list[Chart]:
    if not deciles or not grades:
        return []
    chart = Chart(
        kind="curves",
        title="Default rates against PD",
        caption="Whiskers are 95% intervals; grey bars show where the rows are.",
        panels=[_reliability_panel(deciles), _grade_panel(grades)],
    )
    return [chart]


def _reliability_panel(deciles: list[Backtest]) -> Panel:
    pds = [decile.pd for decile in deciles]
    rates = [decile.rate for decile in deciles]
    low, high = zip(*(decile.interval for decile in deciles), strict=True)
    top = max(pds[-1], *high)
    observed = Series(name="Observed", x=pds, y=rates, low=low, high=high, style="points")
    predicted = Series(name="Predicted", x=[0, top], y=[0, top], style="guide")
    return Panel(
        title="Reliability, by decile of PD",
        series=[observed, predicted],
        x_label="Mean PD",
        y_label="Default rate",
        x_format="percent",
        y_format="percent",
    )


def _grade_panel(grades: list[Row]) -> Panel:
    places = np.arange(len(grades))
    pds = [row["grade_pd"] for row in grades]
    series = [
        column_against(places, grades, "grade_default_rate", "Observed"),
        Series(name="Predicted", x=places, y=pds, style="guide"),
    ]
    return Panel(
        title="By grade",
        series=series,
        x_label="Grade",
        y_format="percent",
        x_ticks=[(place, row["grade"]) for place, row in enumerate(grades)],
        density=Series(x=places, y=[row["rows"] for row in grades]),
    )
