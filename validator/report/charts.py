"""Lays out a row of panels in the one style, and draws it as SVG."""

import io
import warnings
from typing import Any

import matplotlib
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

from validator.report.labels import LETTER, compact, set_scale, slanted, text_width, wrap
from validator.report.marks import GREY, INK, Marks
from validator.report.svg import slim
from validator.results import Chart, Limits

WIDTH = 7.0  # inches, as are all lengths here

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


def draw(chart: Chart, colour: str, limits: Limits, with_legend: bool) -> str:
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(STYLE)
        warnings.simplefilter(
            "ignore"
        )  # text stays text, so a glyph that matplotlib lacks is the viewer's to find
        buffer = io.BytesIO()
        FigureCanvasSVG(_figure(chart, colour, limits, with_legend)).print_svg(
            buffer, metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))
        )
    return slim(buffer.getvalue())


def _figure(chart: Chart, colour: str, limits: Limits, with_legend: bool) -> Figure:
    """Margins are worked out from the labels' lengths: matplotlib's own layout engines would double the time."""
    panels, sideways = chart.panels, chart.kind != "curves"
    columns = len(panels)
    names = [
        [
            wrap(
                name,
                (52 if chart.kind == "waterfall" else 36) if columns == 1 else 22,
                2 if columns == 1 or chart.kind == "heatmap" else 3,
            )
            for name in p.categories
        ]
        for p in panels
    ]
    left = 0.55
    if sideways:
        left = (
            0.15
            + LETTER * max(text_width(name) for part in names for name in [*part, ""])
            + 0.3 * any(p.y_label for p in panels)
        )
    room = min(WIDTH / columns - left - 0.16, 5.2)
    name_lines = max(name.count("\n") + 1 for part in names for name in [*part, ""])
    per_row = max(
        0.04 + 0.11 * name_lines,
        0.2 if chart.kind in ("swarm", "heatmap") or len(panels[0].series) == 2 else 0,
    )
    height = (
        max(len(part) for part in names) * per_row if sideways else 1.15 if len(panels) > 2 else 1.4
    )
    titles = [wrap(p.title, int((room + left - 0.15) / 0.072)) for p in panels]
    x_labels = [wrap(p.x_label, int(room / LETTER)) for p in panels]
    ticks = [
        [(0.0, s.name) for s in p.series] if chart.kind == "heatmap" else p.x_ticks for p in panels
    ]
    slant = max(
        (
            0.04 * min(14, text_width(compact(text)))
            for part in ticks
            if slanted(part, room)
            for _, text in part
        ),
        default=0,
    )
    above = 0.08 + 0.13 * max(len(title.splitlines()) for title in titles)
    below = 0.22 + slant + 0.13 * max(len(label.splitlines()) for label in x_labels)
    has_legend = (
        chart.kind in ("swarm", "waterfall")
        or bool(limits)
        or (chart.kind != "heatmap" and any(len(p.series) > 1 for p in panels))
    )
    has_legend = has_legend and with_legend
    total = above + height + below + 0.2 * has_legend
    figure, marks = Figure((WIDTH, total), frameon=False), Marks(colour, limits, room)
    legend: dict[str, Any] = {}
    for i, panel in enumerate(panels):
        x, y = i * WIDTH / columns, below
        ax = figure.add_axes(
            ((x + left) / WIDTH, y / total, room / WIDTH, height / total),
            frameon=True,
            facecolor="none",
        )
        getattr(marks, chart.kind)(ax, panel)
        if sideways:
            ax.set_yticks(range(len(names[i])), names[i])
            ax.set_ylim(len(names[i]) - 0.5, -0.5)
        if sideways and chart.kind != "heatmap":
            ax.autoscale_view(scaley=False)
            set_scale(ax.xaxis, ax.get_xlim(), panel.x_format, 6 if columns == 1 else 3)
            ax.spines["left"].set_visible(False)
            ax.axvline(0, color=GREY, lw=0.5)
        ax.set_xlabel(x_labels[i])
        figure.text(
            (x + 0.12) / WIDTH,
            (y + height + 0.06) / total,
            titles[i],
            weight="bold",
            size=7.5,
            va="bottom",
        )
        legend |= {
            str(a.get_label()): a
            for a in (*ax.collections, *ax.lines)
            if a.get_label() not in ("", *legend) and not str(a.get_label()).startswith("_child")
        }
    if has_legend and legend:
        figure.legend(
            list(legend.values()),
            [wrap(name, 110 // len(legend), 1) for name in legend],
            loc="upper right",
            ncols=len(legend),
            borderaxespad=0,
            columnspacing=1.2,
        )
    return figure
