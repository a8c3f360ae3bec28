"""One panel: its shapes, the span of its two axes, and their ticks and labels."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from matplotlib.ticker import Locator

from validator.report.charts.canvas import LINE_SPACING, TYPE_SIZE, Canvas, Pen, Type
from validator.report.charts.shapes import Boxes, Line, Words

Span = tuple[float, float]
Ticks = list[tuple[float, str]]

GREY = "#7b838c"
AXIS = Pen(GREY, 0.5, cap="projecting")
MARGIN = 0.05  # beyond the data at each end, as a share of their span
GAP = 3.5  # points between an axis, its ticks and its label
LEVEL = Type(align="center")


@dataclass
class Plot:
    shapes: list[Line | Boxes | Words] = field(default_factory=list)  # the first lies lowest
    x_span: Span = (0, 1)
    y_span: Span = (0, 1)
    x_ticks: Ticks = field(default_factory=list)
    y_ticks: Ticks = field(default_factory=list)
    x_label: str = ""
    y_label: str = ""
    x_type: Type = LEVEL  # of the ticks along the foot
    has_y_axis: bool = True

    def ends_of(self, axis: str, *also: float) -> Span:
        """The least and the most of every shape so far, and of these values."""
        values = [np.array(also, float)]
        for shape in self.shapes:
            drawn = np.isfinite(shape.x) & np.isfinite(shape.y)
            values.append(np.asarray(getattr(shape, axis))[drawn].ravel())
        shown = np.concatenate(values)
        return (shown.min(), shown.max()) if len(shown) else (0, 0)

    def span_of(self, axis: str, *also: float) -> Span:
        """A little more than `ends_of`, and never empty."""
        low, high = Locator().nonsingular(*self.ends_of(axis, *also))
        return low - MARGIN * (high - low), high + MARGIN * (high - low)

    @property
    def depth_of_ticks(self) -> float:
        """Along the foot, in points."""
        texts = [text for _, text in self.x_ticks]
        if not self.x_type.angle:
            return max(map(_height, texts), default=0)
        widest = max(map(self.x_type.width, texts))
        return float(widest * np.sin(np.radians(self.x_type.angle))) + GAP

    def draw(self, canvas: Canvas, across: Span, up: Span) -> None:
        """Into this stretch of the canvas."""
        for shape in self.shapes:
            x = _placed(shape.x, self.x_span, across)
            y = _placed(shape.y, self.y_span, up)
            replace(shape, x=x, y=y).draw(canvas)
        self._draw_foot(canvas, across, up[0])
        self._draw_side(canvas, across[0], up)

    def _draw_foot(self, canvas: Canvas, across: Span, y: float) -> None:
        canvas.stroke(across, (y, y), AXIS)
        for value, text in self.x_ticks:
            middle = y - GAP - (1.5 if self.x_type.angle else _height(text) / 2)
            canvas.write(_placed(value, self.x_span, across), middle, text, self.x_type)
        middle = y - 2 * GAP - self.depth_of_ticks - _height(self.x_label) / 2
        canvas.write(sum(across) / 2, middle, self.x_label, LEVEL)

    def _draw_side(self, canvas: Canvas, x: float, up: Span) -> None:
        if self.has_y_axis:
            canvas.stroke((x, x), up, AXIS)
        look = Type(align="right")
        for value, text in self.y_ticks:
            canvas.write(x - GAP, _placed(value, self.y_span, up), text, look)
        widest = max((look.width(text) for _, text in self.y_ticks), default=0)
        middle = x - 2 * GAP - widest - _height(self.y_label) / 2
        canvas.write(middle, sum(up) / 2, self.y_label, Type(align="center", angle=90))


def _placed(values: Any, span: Span, stretch: Span) -> Any:
    share = (np.asarray(values, float) - span[0]) / (span[1] - span[0])
    return stretch[0] + share * (stretch[1] - stretch[0])


def _height(text: str) -> float:
    return TYPE_SIZE * (1 + LINE_SPACING * text.count("\n"))
