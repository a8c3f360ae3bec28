"""What each kind of chart draws in a panel. Series differ in dash and marker, not only colour."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex

from validator.formats import Format, exact, show
from validator.report.charts.canvas import INK, Pen, Type
from validator.report.charts.labels import all_compact, all_cut, compact, round_ticks, wrap
from validator.report.charts.plot import GREY, LEVEL, Plot, Span, Ticks
from validator.report.charts.shapes import Boxes, Line, Marker, Words, apart
from validator.results import Limits, Panel, Series

PALE = "#d5d9de"
AMBER = "#e69f00"
RED = "#a4262c"

DASHED = (4, 1.6)
DOTTED = (1, 1.2)
DASHES = [(), DASHED, DOTTED, (5, 1.5, 1, 1.5), (2, 2)]
MARKERS = ["dot", "square", "diamond", "up", "down"]
SMALLEST_TYPE = 4.5
BAR_HEIGHT = 0.7  # as a share of a category's room


@dataclass
class Marks:
    """Each public method draws the kind of chart of its name."""

    colour: str
    limits: Limits
    room: float  # width of one panel's plotting area, in points

    @property
    def palette(self) -> list[str]:
        return [self.colour, AMBER, "#56b4e9", "#009e73", "#cc79a7"]

    def curves(self, plot: Plot, panel: Panel) -> None:
        self._series(plot, panel.series)
        plot.x_span = plot.span_of("x", *(x for x, _ in panel.x_ticks))
        for value, pen, name in self._limits(plot.span_of("y"), panel.y_format):
            plot.shapes.append(Line(plot.x_span, (value, value), pen, name))
        low, high = plot.span_of("y")
        if panel.from_zero and plot.ends_of("y")[0] >= 0:
            low = 0
            high *= 1.15
        plot.y_ticks = round_ticks((low, high), panel.y_format)
        floor = low
        if panel.density:
            floor = low - 0.13 * (high - low)
            plot.shapes.append(_density(panel.density, floor, 0.11 * (high - low)))
        plot.y_span = (floor, high)
        plot.y_label = panel.y_label
        plot.shapes.insert(0, _grid(plot))
        if panel.marked:
            plot.shapes.insert(0, _shade(plot, *panel.marked))
        if panel.x_ticks:
            self._named_ticks(plot, panel.x_ticks)
        else:
            plot.x_ticks = round_ticks(plot.x_span, panel.x_format)

    def bars(self, plot: Plot, panel: Panel) -> None:
        places = np.arange(len(panel.categories))
        height = BAR_HEIGHT / len(panel.series)
        for number, series in enumerate(panel.series):
            y = places - BAR_HEIGHT / 2 + height * (number + 0.5)
            values = _numbers(series.x)
            if len(panel.series) == 1 and _is_signed(values):
                plot.shapes.append(_bars(y, 0, np.where(values > 0, values, np.nan), AMBER))
                values = np.where(values > 0, np.nan, values)
            plot.shapes.append(_bars(y, 0, values, self.palette[number], series.name, height))
            if series.low:
                pen = Pen("#8a929b" if number == 0 else INK, 1)
                plot.shapes.append(Line(apart(series.low, series.high), apart(y, y), pen))
        ends = (-0.5, len(places) - 0.5)
        for value, pen, name in self._limits(plot.span_of("x", 0), panel.x_format):
            plot.shapes.append(Line((value, value), ends, pen, name))
        plot.x_span = plot.span_of("x", 0)

    def shares(self, plot: Plot, panel: Panel) -> None:
        places = np.arange(len(panel.categories))
        colours = (self.colour, "#9cc3e4", "#f6dfae", "#c26a00")
        left: Any = np.zeros(len(places))
        for series, colour in zip(panel.series, colours, strict=False):
            right = left + _numbers(series.x)
            plot.shapes.append(_bars(places, left, right, colour, series.name))
            left = right
        plot.x_span = plot.span_of("x", 0)

    def waterfall(self, plot: Plot, panel: Panel) -> None:
        values = panel.series[0].x
        start, *steps, end = values
        running = np.cumsum([start, *steps])
        left = np.array([0, *running[:-1], 0])
        right = np.array([*running, end])
        places = np.arange(len(values))
        signs = np.array([0, *np.where(np.array(steps) < 0, -1, 1), 0])  # 0 at the two totals
        looks = {0: (GREY, ""), 1: (AMBER, "Raises"), -1: (self.colour, "Lowers")}
        for sign, (colour, name) in looks.items():
            chosen = signs == sign
            plot.shapes.append(_bars(places[chosen], left[chosen], right[chosen], colour, name))
        for y, value in enumerate(values):
            label = _step_label(value, signs[y], panel.x_format)
            plot.shapes.append(Words(max(left[y], right[y]), y, label, Type(6.5)))
        low = min(0, right.min())
        high = max(0, right.max())
        plot.x_span = (low, high + 0.16 * (high - low or 1))

    def swarm(self, plot: Plot, panel: Panel) -> None:
        x = np.concatenate([_numbers(series.x) for series in panel.series])
        shade = np.concatenate([_numbers(series.y) for series in panel.series])
        y = _jittered(panel.series, np.ptp(x))
        bands = (
            (shade < 0.35, "dot", "#f0c060", "Low value"),
            ((shade >= 0.35) & (shade < 0.65), "dot", "#8fa3b5", "Middle"),
            (shade >= 0.65, "dot", self.colour, "High value"),
            (np.isnan(shade), "cross", GREY, "No order"),
        )
        for chosen, form, colour, name in bands:
            if chosen.any():
                marker = Marker(form, 2.4, colour)
                plot.shapes.append(Line(x[chosen], y[chosen], None, name, marker))
        plot.x_span = plot.span_of("x", 0)

    def heatmap(self, plot: Plot, panel: Panel) -> None:
        cells = np.array([_numbers(series.x) for series in panel.series]).T
        rows, columns = cells.shape
        depth, colours = _shaded(cells)
        for colour in np.unique(colours):
            y, x = np.nonzero(colours == colour)
            plot.shapes.append(_bars(y, x - 0.5, x + 0.5, str(colour), height=1))
        values = all_compact([show(float(value), panel.x_format) for value in cells.ravel()])
        look = Type(5.5, align="center")
        if max(map(look.width, values)) + 1 <= self.room / columns:
            for (row, column), value in zip(np.ndindex(cells.shape), values, strict=True):
                ink = "white" if abs(depth[row, column]) > 0.7 else INK
                plot.shapes.append(Words(column, row, value, replace(look, colour=ink)))
        plot.x_span = (-0.5, columns - 0.5)
        self._named_ticks(plot, [(x, series.name) for x, series in enumerate(panel.series)])
        plot.y_label = wrap(panel.y_label, 4 + 3 * rows)

    def _series(self, plot: Plot, all_series: list[Series]) -> None:
        faint = [series for series in all_series if series.style == "faint"]
        if faint:  # as one line, since each costs time
            x = np.concatenate([[*_numbers(series.x), np.nan] for series in faint])
            y = np.concatenate([[*_numbers(series.y), np.nan] for series in faint])
            plot.shapes.append(Line(x, y, Pen("#98a0a9", 0.6), faint[0].name))
        drawn = 0
        for series in all_series:
            if series.style == "guide":
                x, y = _numbers(series.x), _numbers(series.y)
                plot.shapes.append(Line(x, y, Pen(INK, 0.8, DASHED), series.name))
            elif series.style != "faint":
                self._curve(plot, series, drawn % len(DASHES))
                drawn += 1

    def _curve(self, plot: Plot, series: Series, look: int) -> None:
        x, y = _numbers(series.x), _numbers(series.y)
        colour = self.palette[look]
        pen = Pen(colour, dashes=DASHES[look])
        marker = Marker(MARKERS[look], 3.6 if look == 0 else 2.4, colour)
        if series.joined:
            plot.shapes.append(Line(x[: series.joined], y[: series.joined], pen))
        if series.style == "points" or series.joined is not None:
            plot.shapes.append(Line(x, y, None, series.name, marker))
        else:
            plot.shapes.append(Line(x, y, pen, series.name, marker if len(x) <= 12 else None))
        if series.low:
            plot.shapes.append(Line(apart(x, x), apart(series.low, series.high), Pen(colour, 0.7)))

    def _limits(self, span: Span, form: Format) -> list[tuple[float, Pen, str]]:
        """A far limit would flatten the data, so it gets no place, and only the legend names it."""
        low, high = span
        reach = high - low
        lines = []
        for name, value in self.limits:
            pen = Pen(RED, 0.8, DASHED) if name == "Fail" else Pen(INK, 0.8, DOTTED)
            label = f"{name} limit {exact(value, form)}"
            if low - reach <= value <= high + reach:
                lines.append((value, pen, label))
            else:
                lines.append((np.nan, pen, f"{label} (off the scale)"))
        return lines

    def _named_ticks(self, plot: Plot, ticks: Ticks) -> None:
        """Level if they fit so; else slanted, and smaller, and at last only some of them."""
        places = [x for x, _ in ticks]
        texts = all_compact([text for _, text in ticks])
        low, high = plot.x_span
        gaps = np.abs(np.diff(places)) * self.room / (high - low)
        widths = np.array([LEVEL.width(text) for text in texts])
        are_apart = (gaps >= (widths[:-1] + widths[1:]) / 2 + 1.5).all()
        if are_apart and widths.max() < self.room / 2:
            plot.x_ticks = list(zip(places, texts, strict=True))
            return
        gap = float(np.median(gaps)) if len(gaps) else self.room
        step = math.ceil(SMALLEST_TYPE / gap)
        plot.x_type = Type(min(6, round(step * gap, 1)), align="right", angle=50)
        plot.x_ticks = list(zip(places, all_cut(texts, 14), strict=True))[::step]


def _numbers(values: Any) -> Any:
    return np.array(values, float)


def _is_signed(values: Any) -> bool:
    return bool((values < 0).any() and (values > 0).any())


def _grid(plot: Plot) -> Line:
    heights = np.array([y for y, _ in plot.y_ticks])
    left, right = plot.x_span
    across = apart(np.full(len(heights), left), right)
    return Line(across, apart(heights, heights), Pen("#e8eaed", 0.5))


def _shade(plot: Plot, start: float, end: float, name: str) -> Boxes:
    """Wide enough to see, however narrow the stretch."""
    low, high = plot.x_span
    margin = max(0, (high - low) / 50 - (end - start)) / 2
    edges = np.clip([[start - margin, end + margin]], low, high)
    return Boxes(edges, np.array([plot.y_span]), "#f8d9d9", name)


def _density(density: Series, floor: float, tallest: float) -> Line:
    mass = _numbers(density.y)
    tops = floor + tallest * mass / (mass.max() or 1)
    return Line(apart(density.x, density.x), apart(floor, tops), Pen(PALE, 3))


def _shaded(cells: Any) -> tuple[Any, Any]:
    """Each cell's depth of colour, from 0 to 1 on either side, and that colour."""
    if _is_signed(cells):  # zero is white, and the two sides differ in hue
        depth = np.nan_to_num(cells / np.nanmax(np.abs(cells)))
        shades = colormaps["RdBu_r"](0.5 + depth / 2.3)
    else:
        lowest = np.nanmin(cells)
        depth = np.nan_to_num((cells - lowest) / (np.nanmax(cells) - lowest or 1))
        shades = colormaps["Blues"](depth / 1.15)
    return depth, np.array([[to_hex(shade) for shade in row] for row in shades])


def _step_label(value: float, sign: int, form: Format) -> str:
    if sign and form == "percent":
        form = "points"
    plus = "+" if sign > 0 else ""
    return f"\N{NO-BREAK SPACE}{plus}{compact(show(value, form))}"


def _jittered(rows: list[Series], span: float) -> Any:
    """The height of each dot of a swarm. Dots spread further where they crowd."""
    rng = np.random.default_rng(0)
    heights = []
    for place, series in enumerate(rows):
        x = _numbers(series.x)
        near = (np.abs(x[:, None] - x) <= span / 60).sum(axis=1)
        crowding = np.sqrt(near / near.max())
        heights.append(place + crowding * rng.uniform(-0.38, 0.38, len(x)))
    return np.concatenate(heights)


def _bars(
    y: Any, left: Any, right: Any, colour: str, name: str = "", height: float = BAR_HEIGHT
) -> Boxes:
    across = np.column_stack(np.broadcast_arrays(left, right)).astype(float)
    return Boxes(across, np.column_stack([y - height / 2, y + height / 2]), colour, name)
