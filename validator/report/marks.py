"""What each kind of chart draws in a panel. Series differ in dash and marker, not only colour."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from validator.formats import Format, exact, show
from validator.report.labels import compact, set_scale, slanted, wrap
from validator.results import Limits, Panel, Series

INK = "#22272e"
GREY = "#7b838c"
PALE = "#d5d9de"
AMBER = "#e69f00"
RED = "#a4262c"

DASHED = (0, (4, 1.6))
DOTTED = (0, (1, 1.2))
DASHES: list[Any] = ["-", DASHED, DOTTED, (0, (5, 1.5, 1, 1.5)), (0, (2, 2))]
MARKERS = "osD^v"
BAR_HEIGHT = 0.7  # as a share of a category's room


@dataclass
class Marks:
    """Each public method draws the kind of chart of its name."""

    colour: str
    limits: Limits
    room: float  # width of one panel's plotting area

    @property
    def palette(self) -> list[str]:
        return [self.colour, AMBER, "#56b4e9", "#009e73", "#cc79a7"]

    def curves(self, ax: Axes, panel: Panel) -> None:
        self._series(ax, panel.series)
        if panel.marked:
            _shade(ax, *panel.marked)
        self._limits(ax, ax.axhline, ax.get_ylim(), panel.y_format)
        low, high = ax.get_ylim()
        if panel.from_zero:
            low = 0
            high *= 1.15
        ticks = set_scale(ax.yaxis, (low, high), panel.y_format)
        ends = ax.get_xlim()
        grid_y, grid_x = _strokes(ticks, np.full(len(ticks), ends[0]), np.full(len(ticks), ends[1]))
        ax.plot(grid_x, grid_y, color="#e8eaed", lw=0.5, zorder=0)
        floor = low
        if panel.density:
            floor = low - 0.13 * (high - low)
            _density(ax, panel.density, floor, 0.11 * (high - low))
        ax.set(xlim=ends, ylim=(floor, high), ylabel=panel.y_label)
        if panel.x_ticks:
            self._named_ticks(ax, panel.x_ticks)
        else:
            set_scale(ax.xaxis, ends, panel.x_format)

    def bars(self, ax: Axes, panel: Panel) -> None:
        places = np.arange(len(panel.categories))
        height = BAR_HEIGHT / len(panel.series)
        for number, series in enumerate(panel.series):
            y = places - BAR_HEIGHT / 2 + height * (number + 0.5)
            values = _numbers(series.x)
            colour: Any = self.palette[number]
            if len(panel.series) == 1 and _is_signed(values):
                colour = np.where(values[np.isfinite(values)] > 0, AMBER, self.colour)
            _boxes(ax, y, 0, values, colour, series.name, height)
            if series.low:
                whisker_y, whisker_x = _strokes(y, series.low, series.high)
                ax.plot(whisker_x, whisker_y, color="#8a929b" if number == 0 else INK, lw=1)
        ax.autoscale_view()
        self._limits(ax, ax.axvline, ax.get_xlim(), panel.x_format)

    def shares(self, ax: Axes, panel: Panel) -> None:
        places = np.arange(len(panel.categories))
        colours = (self.colour, "#9cc3e4", "#f6dfae", "#c26a00")
        left: Any = np.zeros(len(places))
        for series, colour in zip(panel.series, colours, strict=False):
            right = left + _numbers(series.x)
            _boxes(ax, places, left, right, colour, series.name)
            left = right

    def waterfall(self, ax: Axes, panel: Panel) -> None:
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
            _boxes(ax, places[chosen], left[chosen], right[chosen], colour, name)
        for y, value in enumerate(values):
            label = _step_label(value, signs[y], panel.x_format)
            ax.text(max(left[y], right[y]), y, label, va="center", size=6.5)
        low = min(0, right.min())
        high = max(0, right.max())
        ax.set_xlim(low, high + 0.16 * (high - low or 1))

    def swarm(self, ax: Axes, panel: Panel) -> None:
        x = np.concatenate([_numbers(series.x) for series in panel.series])
        shade = np.concatenate([_numbers(series.y) for series in panel.series])
        y = _jittered(panel.series, np.ptp(x))
        bands = (
            (shade < 0.35, "#f0c060", "Low value"),
            ((shade >= 0.35) & (shade < 0.65), "#8fa3b5", "Middle"),
            (shade >= 0.65, self.colour, "High value"),
        )
        for chosen, colour, name in bands:
            if chosen.any():
                # A dot is a very short stroke with round ends, so that one path holds them all.
                dots = _strokes(x[chosen], y[chosen] - 0.005, y[chosen] + 0.005)
                ax.plot(*dots, color=colour, lw=2.4, solid_capstyle="round", snap=False, label=name)
        unordered = np.isnan(shade)
        if unordered.any():
            ax.plot(x[unordered], y[unordered], "x", ms=2.4, mew=0.5, color=GREY, label="No order")

    def heatmap(self, ax: Axes, panel: Panel) -> None:
        cells = np.array([_numbers(series.x) for series in panel.series]).T
        rows, columns = cells.shape
        lowest = np.nanmin(cells)
        depth = np.nan_to_num((cells - lowest) / (np.nanmax(cells) - lowest or 1))
        look: dict[str, Any] = {"cmap": "Blues", "vmin": 0, "vmax": 1.15}
        if _is_signed(cells):  # zero is white, and the two sides differ in hue
            depth = np.nan_to_num(cells / np.nanmax(np.abs(cells)))
            look = {"cmap": "RdBu_r", "vmin": -1.15, "vmax": 1.15}
        x_edges = np.arange(columns + 1) - 0.5
        y_edges = np.arange(rows + 1) - 0.5
        ax.pcolormesh(x_edges, y_edges, depth, **look)
        values_fit = columns * 0.28 <= self.room
        if values_fit:
            for (y, x), value in np.ndenumerate(cells):
                label = show(float(value), panel.x_format)
                colour = "white" if abs(depth[y, x]) > 0.7 else INK
                ax.text(x, y, label, ha="center", va="center", size=5.5, color=colour)
        self._named_ticks(ax, [(x, series.name) for x, series in enumerate(panel.series)])
        ax.set_ylabel(wrap(panel.y_label, 4 + 3 * rows))

    def _series(self, ax: Axes, all_series: list[Series]) -> None:
        faint = [series for series in all_series if series.style == "faint"]
        if faint:  # as one artist, since each costs time
            x = np.concatenate([[*_numbers(series.x), np.nan] for series in faint])
            y = np.concatenate([[*_numbers(series.y), np.nan] for series in faint])
            ax.plot(x, y, color="#98a0a9", lw=0.6, label=faint[0].name)
        drawn = 0
        for series in all_series:
            if series.style == "guide":
                x, y = _numbers(series.x), _numbers(series.y)
                ax.plot(x, y, color=INK, lw=0.8, ls=DASHED, label=series.name)
            elif series.style != "faint":
                self._curve(ax, series, drawn % len(DASHES))
                drawn += 1

    def _curve(self, ax: Axes, series: Series, look: int) -> None:
        x, y = _numbers(series.x), _numbers(series.y)
        points_only = series.style == "points" or series.joined is not None
        if series.joined:
            ax.plot(
                x[: series.joined], y[: series.joined], color=self.palette[look], ls=DASHES[look]
            )
        ax.plot(
            x,
            y,
            color=self.palette[look],
            ls="" if points_only else DASHES[look],
            marker=MARKERS[look] if points_only or len(x) <= 12 else None,
            ms=3.6 if look == 0 else 2.4,
            mew=0,
            label=series.name,
        )
        if series.low:
            ax.plot(*_strokes(x, series.low, series.high), color=self.palette[look], lw=0.7)

    def _limits(self, ax: Axes, line: Any, span: tuple[float, float], form: Format) -> None:
        """A far limit would flatten the data, so only the legend names it."""
        low, high = span
        reach = high - low
        for name, value in self.limits:
            colour, dashes = (RED, DASHED) if name == "Fail" else (INK, DOTTED)
            style: dict[str, Any] = {"color": colour, "lw": 0.8, "ls": dashes}
            label = f"{name} limit {exact(value, form)}"
            if low - reach <= value <= high + reach:
                line(value, label=label, **style)
            else:
                ax.plot([], [], label=f"{label} (off the scale)", **style)

    def _named_ticks(self, ax: Axes, ticks: list[tuple[float, str]]) -> None:
        ticks = [(x, compact(text)) for x, text in ticks]
        if not slanted(ticks, self.room):
            ax.set_xticks([x for x, _ in ticks], [text for _, text in ticks])
            return
        most = int(self.room * 11)
        ticks = ticks[:: 1 + len(ticks) // most]
        ax.set_xticks(
            [x for x, _ in ticks],
            [wrap(text, 14, 1) for _, text in ticks],
            rotation=50,
            ha="right",
            rotation_mode="anchor",
            size=6,
        )


def _numbers(values: Any) -> Any:
    return np.array(values, float)


def _is_signed(values: Any) -> bool:
    return bool((values < 0).any() and (values > 0).any())


def _shade(ax: Axes, start: float, end: float, name: str) -> None:
    """Wide enough to see, however narrow the stretch."""
    low, high = ax.get_xlim()
    margin = max(0, (high - low) / 50 - (end - start)) / 2
    corners = [(start - margin, 0), (end + margin, 0), (end + margin, 1), (start - margin, 1)]
    band = PolyCollection([corners], facecolors="#f8d9d9", linewidths=0, label=name, zorder=-1)
    band.set_transform(ax.get_xaxis_transform())
    ax.add_collection(band, autolim=False)


def _density(ax: Axes, density: Series, floor: float, tallest: float) -> None:
    mass = _numbers(density.y)
    tops = floor + tallest * mass / (mass.max() or 1)
    bars = _strokes(_numbers(density.x), np.full(len(mass), floor), tops)
    ax.plot(*bars, color=PALE, lw=3, solid_capstyle="butt")


def _step_label(value: float, sign: int, form: Format) -> str:
    if sign and form == "percent":
        form = "points"
    plus = "+" if sign > 0 else ""
    return f"\N{NO-BREAK SPACE}{plus}{show(value, form)}"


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


def _strokes(at: Any, low: Any, high: Any) -> tuple[Any, Any]:
    """Many separate strokes as one line: the positions across them, and those along them."""
    gap = np.full(len(at), np.nan)
    across = np.column_stack([at, at, gap])
    along = np.column_stack([_numbers(low), _numbers(high), gap])
    return across.ravel(), along.ravel()


def _boxes(
    ax: Axes, y: Any, left: Any, right: Any, colour: Any, name: str, height: float = BAR_HEIGHT
) -> None:
    left = np.broadcast_to(left, len(right))
    boxes = []
    for middle, start, end in zip(y, left, right, strict=True):
        if np.isfinite(end):
            bottom = middle - height / 2
            top = middle + height / 2
            boxes.append([(start, bottom), (end, bottom), (end, top), (start, top)])
    collection = PolyCollection(boxes, facecolors=colour, linewidths=0, label=name)
    ax.add_collection(collection, autolim=bool(boxes))
