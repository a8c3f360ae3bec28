"""Lays out a row of panels with their titles and legend, and draws it."""

from dataclasses import replace
from functools import partial

from validator.report.charts.canvas import (
    LINE_SPACING,
    POINTS_AN_INCH,
    TYPE_SIZE,
    Canvas,
    Type,
    picture,
)
from validator.report.charts.frame import WIDTH, Frame, frame_for
from validator.report.charts.labels import round_ticks, wrap
from validator.report.charts.marks import Marks
from validator.report.charts.plot import AXIS, Plot
from validator.report.charts.shapes import Boxes, Line, Words
from validator.results import Chart, Limits, Panel

LEGEND_HEIGHT = 0.2  # inches, as are the frame's lengths
TITLE = Type(7.5, bold=True)
# In points:
LEGEND_MARGIN = 3
AFTER_SAMPLE = 5.5
BETWEEN_ENTRIES = 8.5


def draw(chart: Chart, colour: str, limits: Limits, with_legend: bool, as_png: bool) -> str:
    """SVG, or a PNG as a data URI."""
    frame = frame_for(chart)
    marks = Marks(colour, limits, _points(frame.room))
    plots = []
    for place, panel in enumerate(chart.panels):
        plot = Plot(x_label=frame.x_labels[place])
        getattr(marks, chart.kind)(plot, panel)
        if chart.kind != "curves":
            _turn_sideways(plot, chart, panel, frame.categories[place])
        plots.append(plot)
    beyond_one_line = max(TYPE_SIZE, *(plot.depth_of_ticks for plot in plots)) - TYPE_SIZE
    frame = replace(frame, below=frame.below + beyond_one_line / POINTS_AN_INCH)
    height = frame.above + frame.height + frame.below
    legend_at = None
    if with_legend and _needs_legend(chart, limits):
        height += LEGEND_HEIGHT
        legend_at = _points(height - LEGEND_HEIGHT / 2)
    paint = partial(_paint, plots, frame, legend_at, chart.legend_each)
    return picture(_points(WIDTH), _points(height), paint, as_png)


def _points(inches: float) -> float:
    return POINTS_AN_INCH * inches


def _needs_legend(chart: Chart, limits: Limits) -> bool:
    if limits or chart.kind in ("swarm", "waterfall"):
        return True
    return chart.kind != "heatmap" and any(len(panel.series) > 1 for panel in chart.panels)


def _turn_sideways(plot: Plot, chart: Chart, panel: Panel, categories: list[str]) -> None:
    """Categories run down the side, and values along the foot."""
    plot.y_ticks = list(enumerate(categories))
    plot.y_span = (len(categories) - 0.5, -0.5)
    if chart.kind == "heatmap":
        return
    most_ticks = 6 if len(chart.panels) == 1 else 3
    plot.x_ticks = round_ticks(plot.x_span, panel.x_format, most_ticks)
    plot.has_y_axis = False
    plot.shapes.append(Line((0, 0), plot.y_span, AXIS))


def _paint(
    plots: list[Plot], frame: Frame, legend_at: float | None, legend_each: bool, canvas: Canvas
) -> None:
    up = (_points(frame.below), _points(frame.below + frame.height))
    for place, (plot, title) in enumerate(zip(plots, frame.titles, strict=True)):
        start = place * WIDTH / len(plots)
        across = (_points(start + frame.left), _points(start + frame.left + frame.room))
        plot.draw(canvas, across, up)
        half_title = TITLE.size * LINE_SPACING * (title.count("\n") + 1) / 2
        canvas.write(_points(start + 0.12), up[1] + _points(0.06) + half_title, title, TITLE)
        if legend_at and legend_each:
            _legend(canvas, [plot], across[1], legend_at, sample_length=7)
    if legend_at and not legend_each:
        _legend(canvas, plots, _points(WIDTH), legend_at, sample_length=14)


def _legend(
    canvas: Canvas, plots: list[Plot], right: float, y: float, sample_length: float
) -> None:
    """One entry for each name, from the first panel that has it. It is laid from right to left."""
    named: dict[str, Line | Boxes] = {}
    for shape in (shape for plot in plots for shape in plot.shapes):
        if not isinstance(shape, Words) and shape.name:
            named.setdefault(shape.name, shape)
    x = right - LEGEND_MARGIN
    for name, shape in reversed(named.items()):
        text = wrap(name, 110 // len(named), 1)
        x -= Type().width(text)
        canvas.write(x, y, text, Type())
        x -= AFTER_SAMPLE
        shape.draw_sample(canvas, x - sample_length, x, y)
        x -= sample_length + BETWEEN_ENTRIES
