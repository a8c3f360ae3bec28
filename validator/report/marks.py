"""What each kind of chart draws in a panel. Series differ in dash and marker as well as in colour."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from validator.formats import Format, exact, show
from validator.report.labels import compact, set_scale, slanted, wrap
from validator.results import Limits, Panel, Series

INK, GREY, PALE, AMBER, RED = "#22272e", "#7b838c", "#d5d9de", "#e69f00", "#a4262c"

DASHES: list[Any] = ["-", (0, (4, 1.6)), (0, (1, 1.2)), (0, (5, 1.5, 1, 1.5)), (0, (2, 2))]


@dataclass
class Marks:
    colour: str
    limits: Limits
    room: float  # width of one panel's plotting area

    @property
    def palette(self) -> list[str]:
        return [self.colour, AMBER, "#56b4e9", "#009e73", "#cc79a7"]

    def _limits(self, ax: Axes, line: Any, span: tuple[float, float], form: Format) -> None:
        """A far limit would flatten the data, so only the legend names it."""
        low, high = span
        for name, value in self.limits:
            style = {
                "color": RED if name == "Fail" else INK,
                "lw": 0.8,
                "ls": DASHES[1 if name == "Fail" else 2],
            }
            label = f"{name} limit {exact(value, form)}"
            if low - (high - low) <= value <= high + (high - low):
                line(value, label=label, **style)
            else:
                ax.plot([], [], label=f"{label} (off the scale)", **style)

    def curves(self, ax: Axes, panel: Panel) -> None:
        faint = [series for series in panel.series if series.style == "faint"]
        if faint:  # as one artist, since each costs time
            x, y = (
                np.concatenate([[*_numbers(getattr(s, axis)), np.nan] for s in faint])
                for axis in "xy"
            )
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
        self._limits(ax, ax.axhline, ax.get_ylim(), panel.y_format)
        low, high = (0, 1.15 * ax.get_ylim()[1]) if panel.from_zero else ax.get_ylim()
        floor = low - 0.13 * (high - low) if panel.density else low
        ticks = set_scale(ax.yaxis, (low, high), panel.y_format)
        ends = ax.get_xlim()
        ax.plot(
            *_segments(ticks, [ends[0]] * len(ticks), [ends[1]] * len(ticks))[::-1],
            color="#e8eaed",
            lw=0.5,
            zorder=0,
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
            set_scale(ax.xaxis, ends, panel.x_format)

    def _named_ticks(self, ax: Axes, ticks: list[tuple[float, str]]) -> None:
        ticks = [(x, compact(text)) for x, text in ticks]
        if slanted(ticks, self.room):
            ticks = ticks[:: 1 + len(ticks) // int(self.room * 11)]
            ax.set_xticks(
                [x for x, _ in ticks],
                [wrap(text, 14, 1) for _, text in ticks],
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
                ax.plot(
                    *_segments(y, series.low, series.high)[::-1],
                    color="#8a929b" if i == 0 else INK,
                    lw=1,
                )
        ax.autoscale_view()
        self._limits(ax, ax.axvline, ax.get_xlim(), panel.x_format)

    def shares(self, ax: Axes, panel: Panel) -> None:
        place, left = np.arange(len(panel.categories)), np.zeros(len(panel.categories))
        for series, colour in zip(
            panel.series, (self.colour, "#9cc3e4", "#f6dfae", "#c26a00"), strict=False
        ):
            _boxes(ax, place, left, left + _numbers(series.x), 0.7, colour, series.name)
            left = left + _numbers(series.x)

    def waterfall(self, ax: Axes, panel: Panel) -> None:
        start, *steps, end = panel.series[0].x
        running = np.cumsum([start, *steps])
        left, right = np.array([0, *running[:-1], 0]), np.array([*running, end])
        place, sign = np.arange(len(left)), np.array([0, *np.where(np.array(steps) < 0, -1, 1), 0])
        for which, colour, name in (
            (0, GREY, ""),
            (1, AMBER, "Raises"),
            (-1, self.colour, "Lowers"),
        ):
            _boxes(
                ax,
                place[sign == which],
                left[sign == which],
                right[sign == which],
                0.7,
                colour,
                name,
            )
        for y, value in enumerate(panel.series[0].x):
            text = show(
                value, panel.x_format if not sign[y] or panel.x_format != "percent" else "points"
            )
            ax.text(
                max(left[y], right[y]),
                y,
                f"\N{NO-BREAK SPACE}{'+' if sign[y] > 0 else ''}{text}",
                va="center",
                size=6.5,
            )
        low, high = min(0, right.min()), max(0, right.max())
        ax.set_xlim(low, high + 0.16 * (high - low or 1))

    def swarm(self, ax: Axes, panel: Panel) -> None:
        x, shade = (
            np.concatenate([_numbers(getattr(s, axis)) for s in panel.series]) for axis in "xy"
        )
        rng = np.random.default_rng(0)
        y = np.concatenate(
            [
                i + _crowding(series, np.ptp(x)) * rng.uniform(-0.38, 0.38, len(series.x))
                for i, series in enumerate(panel.series)
            ]
        )
        for chosen, colour, name in (
            (shade < 0.35, "#f0c060", "Low value"),
            ((shade >= 0.35) & (shade < 0.65), "#8fa3b5", "Middle"),
            (shade >= 0.65, self.colour, "High value"),
        ):
            if (
                chosen.any()
            ):  # a dot is a very short stroke with round ends, so that one path holds them all
                dots = _segments(x[chosen], y[chosen] - 0.005, y[chosen] + 0.005)
                ax.plot(*dots, color=colour, lw=2.4, solid_capstyle="round", snap=False, label=name)
        if (unordered := np.isnan(shade)).any():
            ax.plot(x[unordered], y[unordered], "x", ms=2.4, mew=0.5, color=GREY, label="No order")

    def heatmap(self, ax: Axes, panel: Panel) -> None:
        cells = np.array([_numbers(series.x) for series in panel.series]).T
        depth = np.nan_to_num(
            (cells - np.nanmin(cells)) / (np.nanmax(cells) - np.nanmin(cells) or 1)
        )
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
        ax.set_ylabel(wrap(panel.y_label, 4 + 3 * len(cells)))


def _numbers(values: list[Any]) -> Any:
    return np.array(values, float)


def _crowding(series: Series, span: float) -> Any:
    x = _numbers(series.x)
    near = (np.abs(x[:, None] - x) <= span / 60).sum(axis=1)
    return np.sqrt(near / near.max())


def _segments(at: Any, low: list[Any], high: list[Any]) -> tuple[Any, Any]:
    """Many separate strokes as one line."""
    gap = np.full(len(at), np.nan)
    return np.column_stack([at, at, gap]).ravel(), np.column_stack(
        [_numbers(low), _numbers(high), gap]
    ).ravel()


def _boxes(ax: Axes, y: Any, left: Any, right: Any, height: float, colour: str, name: str) -> None:
    left = np.broadcast_to(left, np.shape(right))
    corners = [
        [(a, m - height / 2), (b, m - height / 2), (b, m + height / 2), (a, m + height / 2)]
        for m, a, b in zip(y, left, right, strict=True)
        if np.isfinite(b)
    ]
    ax.add_collection(
        PolyCollection(corners, facecolors=colour, linewidths=0, label=name), autolim=bool(corners)
    )
