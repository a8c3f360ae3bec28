"""Draws the few kinds of chart as SVG, in one style. Lines differ in dash and marker as well as colour."""

import io
import re
import textwrap
import unicodedata
import warnings
from dataclasses import dataclass
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from validator.formats import Format, real, show
from validator.results import Chart, Panel, Series

WIDTH = 7.0  # inches, as are all lengths here
LETTER = 0.06
INK, GREY, PALE, AMBER, RED = "#22272e", "#7b838c", "#d5d9de", "#e69f00", "#a4262c"
DASHES: list[Any] = ["-", (0, (4, 1.6)), (0, (1, 1.2)), (0, (5, 1.5, 1, 1.5)), (0, (2, 2))]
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
Limits = list[tuple[str, float]]


def _width(text: str) -> int:
    """In average letters."""

    def letter(c: str) -> float:
        return (
            1.8 if unicodedata.east_asian_width(c) in "WF" or c in "WM%@" else 1.25 if c.isupper() or c in "mw" else 1
        )

    return round(max(sum(map(letter, line)) for line in text.split("\n")))


def _wrap(text: str, width: int, lines: int = 2) -> str:
    """Long names break onto further lines; past those, the middle goes, since names often differ at the end."""
    text = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    width = max(4, width * len(text) // max(1, _width(text)))
    wrapped = [
        line.replace("_ ", "_")
        for line in textwrap.wrap(text if len(text) <= width else text.replace("_", "_ "), width)
    ]
    if len(wrapped) > lines:
        room = width * lines
        text = text if len(text) <= room else f"{text[: room // 2]}…{text[-(room - room // 2 - 1) :]}"
        wrapped = [text[start : start + width] for start in range(0, len(text), width)]
    return "\n".join(wrapped)


def _numbers(values: list[Any]) -> Any:
    return np.array(values, float)


def _tick(value: float, form: Format) -> str:
    if form in ("percent", "points"):
        return f"{round(100 * value, 6) + 0:g}%"
    for size, suffix in ((1e9, "bn"), (1e6, "m"), (1e3, "k")):
        if abs(value) >= 10 * size:
            return f"{value / size:g}{suffix}"
    return f"{round(value, 10) + 0:g}"


def _scale(axis: Any, limits: tuple[float, float], form: Format, most: int = 4) -> Any:
    ticks: Any = MaxNLocator(most, steps=[1, 2, 2.5, 5, 10], integer=form == "count").tick_values(*limits)
    ticks = ticks[(ticks >= limits[0]) & (ticks <= limits[1])]
    axis.set_ticks(ticks, [_tick(tick, form) for tick in ticks])
    return ticks


@dataclass
class _Painter:
    colour: str
    limits: Limits
    room: float  # width of one panel's plotting area

    @property
    def palette(self) -> list[str]:
        return [self.colour, AMBER, "#56b4e9", "#009e73", "#cc79a7"]

    def _limits(self, line: Any, low: float, high: float) -> None:
        for name, value in self.limits:
            if low - (high - low) <= value <= high + (high - low):
                line(
                    value,
                    color=RED if name == "Fail" else INK,
                    lw=0.8,
                    ls=DASHES[1 if name == "Fail" else 2],
                    label=f"{name} limit",
                )

    def curves(self, ax: Axes, panel: Panel) -> None:
        faint = [series for series in panel.series if series.style == "faint"]
        if faint:  # as one artist, since each costs time
            x, y = (np.concatenate([[*_numbers(getattr(s, axis)), np.nan] for s in faint]) for axis in "xy")
            ax.plot(x, y, color="#b4bac1", lw=0.6, label=faint[0].name)
        main = [series for series in panel.series if series.style in ("line", "points")]
        for series in panel.series:
            x, y = _numbers(series.x), _numbers(series.y)
            if series.style == "guide":
                ax.plot(x, y, color=INK, lw=0.8, ls=DASHES[1], label=series.name)
            elif series.style != "faint":
                i = next(i for i, other in enumerate(main) if other is series) % len(DASHES)
                marker = "osD^v"[i] if series.style == "points" or len(x) <= 12 else None
                ax.plot(
                    x,
                    y,
                    color=self.palette[i],
                    ls="" if series.style == "points" else DASHES[i],
                    marker=marker,
                    ms=3.6 if i == 0 else 2.4,
                    mew=0,
                    label=series.name,
                )
                if series.low:
                    ax.plot(*_segments(x, series.low, series.high), color=self.palette[i], lw=0.7)
        self._limits(ax.axhline, *ax.get_ylim())
        low, high = ax.get_ylim()
        floor = low - 0.13 * (high - low) if panel.density else low
        ticks = _scale(ax.yaxis, (low, high), panel.y_format)
        ends = ax.get_xlim()
        ax.plot(
            *_segments(ticks, [ends[0]] * len(ticks), [ends[1]] * len(ticks))[::-1], color="#e8eaed", lw=0.5, zorder=0
        )
        if panel.density:
            mass = _numbers(panel.density.y)
            tops = floor + 0.11 * (high - low) * mass / (mass.max() or 1)
            ax.plot(
                *_segments(_numbers(panel.density.x), [floor] * len(mass), list(tops)),
                color=PALE,
                lw=3,
                solid_capstyle="butt",
            )
        ax.set(xlim=ends, ylim=(floor, high), ylabel=panel.y_label)
        if panel.x_ticks:
            self._named_ticks(ax, panel.x_ticks)
        else:
            _scale(ax.xaxis, ends, panel.x_format)

    def _named_ticks(self, ax: Axes, ticks: list[tuple[float, str]]) -> None:
        ticks = [(x, _compact(text)) for x, text in ticks]
        if _slanted(ticks, self.room):
            ticks = ticks[:: 1 + len(ticks) // int(self.room * 11)]
            ax.set_xticks(
                [x for x, _ in ticks],
                [_wrap(text, 14, 1) for _, text in ticks],
                rotation=50,
                ha="right",
                rotation_mode="anchor",
                size=6,
            )
        else:
            ax.set_xticks(*zip(*ticks, strict=True))

    def bars(self, ax: Axes, panel: Panel) -> None:
        place, height = np.arange(len(panel.categories)), 0.7 / len(panel.series)
        for i, series in enumerate(panel.series):
            y = place - 0.35 + height * (i + 0.5)
            _boxes(ax, y, 0, _numbers(series.x), height, self.palette[i], series.name)
            if series.low:
                ax.plot(*_segments(y, series.low, series.high)[::-1], color="#8a929b" if i == 0 else INK, lw=1)
        ax.autoscale_view()
        self._limits(ax.axvline, *ax.get_xlim())

    def shares(self, ax: Axes, panel: Panel) -> None:
        place, left = np.arange(len(panel.categories)), np.zeros(len(panel.categories))
        for series, colour in zip(panel.series, (self.colour, "#9cc3e4", "#f6dfae", "#c26a00"), strict=False):
            _boxes(ax, place, left, left + _numbers(series.x), 0.7, colour, series.name)
            left = left + _numbers(series.x)

    def waterfall(self, ax: Axes, panel: Panel) -> None:
        start, *steps, end = panel.series[0].x
        running = np.cumsum([start, *steps])
        left, right = np.array([0, *running[:-1], 0]), np.array([*running, end])
        place, sign = np.arange(len(left)), np.array([0, *np.where(np.array(steps) < 0, -1, 1), 0])
        for which, colour, name in ((0, GREY, ""), (1, AMBER, "Raises"), (-1, self.colour, "Lowers")):
            _boxes(ax, place[sign == which], left[sign == which], right[sign == which], 0.7, colour, name)
        for y, value in enumerate(panel.series[0].x):
            text = show(value, panel.x_format if not sign[y] or panel.x_format != "percent" else "points")
            ax.text(max(left[y], right[y]), y, f" {'+' if sign[y] > 0 else ''}{text}", va="center", size=6.5)
        low, high = min(0, right.min()), max(0, right.max())
        ax.set_xlim(low, high + 0.16 * (high - low or 1))

    def swarm(self, ax: Axes, panel: Panel) -> None:
        x, shade = (np.concatenate([_numbers(getattr(s, axis)) for s in panel.series]) for axis in "xy")
        rng = np.random.default_rng(0)
        y = np.concatenate(
            [
                i + _crowding(series, np.ptp(x)) * rng.uniform(-0.38, 0.38, len(series.x))
                for i, series in enumerate(panel.series)
            ]
        )
        for chosen, colour, marker, name in (
            (shade < 0.35, "#f0c060", "o", "Low value"),
            ((shade >= 0.35) & (shade < 0.65), "#8fa3b5", "o", "Middle"),
            (shade >= 0.65, self.colour, "o", "High value"),
            (np.isnan(shade), GREY, "x", "No order"),
        ):
            ax.plot(
                x[chosen],
                y[chosen],
                ls="",
                marker=marker,
                ms=2.4,
                mew=0.5 * (marker == "x"),
                color=colour,
                label=name if chosen.any() else "",
            )

    def heatmap(self, ax: Axes, panel: Panel) -> None:
        cells = np.array([_numbers(series.x) for series in panel.series]).T
        depth = np.nan_to_num((cells - np.nanmin(cells)) / (np.nanmax(cells) - np.nanmin(cells) or 1))
        ax.pcolormesh(
            np.arange(cells.shape[1] + 1) - 0.5,
            np.arange(cells.shape[0] + 1) - 0.5,
            depth,
            cmap="Blues",
            vmin=0,
            vmax=1.15,
        )
        for (y, x), value in np.ndenumerate(cells) if cells.shape[1] * 0.28 <= self.room else []:
            ax.text(
                x,
                y,
                show(float(value), panel.x_format),
                ha="center",
                va="center",
                size=5.5,
                color="white" if depth[y, x] > 0.7 else INK,
            )
        self._named_ticks(ax, [(i, series.name) for i, series in enumerate(panel.series)])
        ax.set_ylabel(_wrap(panel.y_label, 4 + 3 * len(cells)))


def _compact(text: str) -> str:
    if re.fullmatch(r"-?\d{2,3}(,\d{3})+|-?\d(,\d{3}){2,}", text):
        value = float(text.replace(",", ""))
        size, suffix = next(unit for unit in ((1e9, "bn"), (1e6, "m"), (1e3, "k")) if abs(value) >= unit[0])
        return real(value / size) + suffix
    return text


def _slanted(ticks: list[tuple[float, str]], room: float) -> bool:
    return len(ticks) * (max((_width(_compact(text)) for _, text in ticks), default=0) + 0.3) * LETTER > room + 0.25


def _crowding(series: Series, span: float) -> Any:
    x = _numbers(series.x)
    near = (np.abs(x[:, None] - x) <= span / 60).sum(axis=1)
    return np.sqrt(near / near.max())


def _segments(at: Any, low: list[Any], high: list[Any]) -> tuple[Any, Any]:
    """Many separate strokes as one line."""
    gap = np.full(len(at), np.nan)
    return np.column_stack([at, at, gap]).ravel(), np.column_stack([_numbers(low), _numbers(high), gap]).ravel()


def _boxes(ax: Axes, y: Any, left: Any, right: Any, height: float, colour: str, name: str) -> None:
    from matplotlib.collections import PolyCollection

    left = np.broadcast_to(left, np.shape(right))
    corners = [
        [(a, m - height / 2), (b, m - height / 2), (b, m + height / 2), (a, m + height / 2)]
        for m, a, b in zip(y, left, right, strict=True)
        if np.isfinite(b)
    ]
    if corners:
        ax.add_collection(PolyCollection(corners, facecolors=colour, linewidths=0, label=name))


def draw(chart: Chart, colour: str, limits: Limits, with_legend: bool) -> str:
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(STYLE)
        warnings.simplefilter("ignore")  # text stays text, so a glyph that matplotlib lacks is the viewer's to find
        buffer = io.StringIO()
        FigureCanvasSVG(_figure(chart, colour, limits, with_legend)).print_svg(
            buffer, metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))
        )
    svg = buffer.getvalue()
    svg = svg[svg.index("<svg") :]
    # Within tags only, so that no label is touched: shorter numbers, no unused ids, and fonts to fall back on.
    svg = re.sub(r"<[^>]+>", lambda tag: " ".join(re.sub(r'(\d\.\d\d)\d+| id="\w+_\d+"', r"\1", tag[0]).split()), svg)
    return (
        re.sub(r">\s+<", "><", svg)
        .replace("'DejaVu Sans'", "'DejaVu Sans', Verdana, sans-serif")
        .replace("*{stroke-linejoin", "svg *{stroke-linejoin")
    )


def _figure(chart: Chart, colour: str, limits: Limits, with_legend: bool) -> Figure:
    """Margins are worked out from the labels' lengths: matplotlib's own layout engines would double the time."""
    panels, sideways = chart.panels, chart.kind != "curves"
    columns = len(panels)
    names = [
        [
            _wrap(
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
            + LETTER * max(_width(name) for part in names for name in [*part, ""])
            + 0.3 * any(p.y_label for p in panels)
        )
    room = min(WIDTH / columns - left - 0.16, 5.2)
    name_lines = max(name.count("\n") + 1 for part in names for name in [*part, ""])
    per_row = max(
        0.04 + 0.11 * name_lines, 0.2 if chart.kind in ("swarm", "heatmap") or len(panels[0].series) == 2 else 0
    )
    height = max(len(part) for part in names) * per_row if sideways else 1.15 if len(panels) > 2 else 1.4
    titles = [_wrap(p.title, int((room + left - 0.15) / 0.072)) for p in panels]
    x_labels = [_wrap(p.x_label, int(room / LETTER)) for p in panels]
    ticks = [[(0.0, s.name) for s in p.series] if chart.kind == "heatmap" else p.x_ticks for p in panels]
    slant = max(
        (0.04 * min(14, _width(_compact(text))) for part in ticks if _slanted(part, room) for _, text in part),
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
    figure, painter = Figure((WIDTH, total), frameon=False), _Painter(colour, limits, room)
    legend: dict[str, Any] = {}
    for i, panel in enumerate(panels):
        x, y = i * WIDTH / columns, below
        ax = figure.add_axes(
            ((x + left) / WIDTH, y / total, room / WIDTH, height / total), frameon=True, facecolor="none"
        )
        getattr(painter, chart.kind)(ax, panel)
        if sideways:
            ax.set_yticks(range(len(names[i])), names[i])
            ax.set_ylim(len(names[i]) - 0.5, -0.5)
        if sideways and chart.kind != "heatmap":
            ax.autoscale_view(scaley=False)
            _scale(ax.xaxis, ax.get_xlim(), panel.x_format, 6 if columns == 1 else 3)
            ax.spines["left"].set_visible(False)
            ax.axvline(0, color=GREY, lw=0.5)
        ax.set_xlabel(x_labels[i])
        figure.text((x + 0.12) / WIDTH, (y + height + 0.06) / total, titles[i], weight="bold", size=7.5, va="bottom")
        legend |= {
            str(a.get_label()): a
            for a in (*ax.collections, *ax.lines)
            if a.get_label() not in ("", *legend) and not str(a.get_label()).startswith("_child")
        }
    if has_legend and legend:
        figure.legend(
            list(legend.values()),
            [_wrap(name, 100 // len(legend), 1) for name in legend],
            loc="upper right",
            ncols=len(legend),
            borderaxespad=0,
            columnspacing=1.2,
        )
    return figure
