"""Lays out a row of panels in the one style, and draws it."""

import io
import warnings
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

from validator.images import data_uri
from validator.report.frame import WIDTH, frame_for
from validator.report.labels import set_scale, wrap
from validator.report.marks import GREY, INK, Marks
from validator.report.svg import slim
from validator.results import Chart, Limits, Panel

PNG_DOTS = 250  # to the inch
LEGEND_HEIGHT = 0.2  # inches, as are all lengths here

STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "validator",
    "text.parse_math": False,
    "font.family": "DejaVu Sans",
    "font.size": 7,
    "axes.edgecolor": GREY,
    "axes.linewidth": 0.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 7.5,
    "axes.titleweight": "bold",
    "axes.titlepad": 4,
    "axes.titley": 1.0,
    "text.color": INK,
    "axes.labelcolor": INK,
    "xtick.color": INK,
    "ytick.color": INK,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "legend.frameon": False,
    "lines.linewidth": 1.3,
    "axes.axisbelow": True,
}


def draw(chart: Chart, colour: str, limits: Limits, with_legend: bool, as_png: bool) -> str:
    """SVG, or a PNG as a data URI."""
    no_metadata = dict.fromkeys(("Date", "Creator", "Format", "Type"))
    buffer = io.BytesIO()
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(STYLE)
        # Text stays text, so a glyph that matplotlib lacks is the viewer's to find.
        warnings.simplefilter("ignore")
        figure = _figure(chart, colour, limits, with_legend and _needs_legend(chart, limits))
        if as_png:
            figure.savefig(buffer, format="png", dpi=PNG_DOTS)
            return data_uri(buffer.getvalue(), "image/png")
        FigureCanvasSVG(figure).print_svg(buffer, metadata=no_metadata)
    return slim(buffer.getvalue())


def _needs_legend(chart: Chart, limits: Limits) -> bool:
    if limits or chart.kind in ("swarm", "waterfall"):
        return True
    return chart.kind != "heatmap" and any(len(panel.series) > 1 for panel in chart.panels)


def _figure(chart: Chart, colour: str, limits: Limits, with_legend: bool) -> Figure:
    frame = frame_for(chart)
    total = frame.above + frame.height + frame.below
    if with_legend:
        total += LEGEND_HEIGHT
    figure = Figure((WIDTH, total), frameon=False)
    draw_marks = getattr(Marks(colour, limits, frame.room), chart.kind)
    for place, panel in enumerate(chart.panels):
        start = place * WIDTH / len(chart.panels)
        corner = ((start + frame.left) / WIDTH, frame.below / total)
        size = (frame.room / WIDTH, frame.height / total)
        ax = figure.add_axes((*corner, *size), frameon=True, facecolor="none")
        draw_marks(ax, panel)
        if chart.kind != "curves":
            _turn_sideways(ax, chart, panel, frame.categories[place])
        if with_legend and chart.legend_each:
            _add_legend(figure, [ax], (start + frame.left + frame.room) / WIDTH)
        ax.set_xlabel(frame.x_labels[place])
        title_at = ((start + 0.12) / WIDTH, (frame.below + frame.height + 0.06) / total)
        figure.text(*title_at, frame.titles[place], weight="bold", size=7.5, va="bottom")
    if with_legend and not chart.legend_each:
        _add_legend(figure, figure.axes, 1)
    return figure


def _turn_sideways(ax: Axes, chart: Chart, panel: Panel, categories: list[str]) -> None:
    """Categories run down the side, and values along the foot."""
    ax.set_yticks(range(len(categories)), categories)
    ax.set_ylim(len(categories) - 0.5, -0.5)
    if chart.kind == "heatmap":
        return
    ax.autoscale_view(scaley=False)
    most_ticks = 6 if len(chart.panels) == 1 else 3
    set_scale(ax.xaxis, ax.get_xlim(), panel.x_format, most_ticks)
    ax.spines["left"].set_visible(False)
    ax.axvline(0, color=GREY, lw=0.5)


def _add_legend(figure: Figure, axes: list[Axes], right: float) -> None:
    """One entry for each name, from the first panel that has it."""
    marks: dict[str, Any] = {}
    for ax in axes:
        named = {str(mark.get_label()): mark for mark in (*ax.collections, *ax.lines)}
        for name, mark in named.items():
            if name and not name.startswith("_child"):  # matplotlib's name for the unnamed
                marks.setdefault(name, mark)
    if marks:
        figure.legend(
            list(marks.values()),
            [wrap(name, 110 // len(marks), 1) for name in marks],
            loc="upper right",
            bbox_to_anchor=(right, 1),
            handlelength=2 if right == 1 else 1,
            ncols=len(marks),
            borderaxespad=0,
            columnspacing=1.2,
        )
