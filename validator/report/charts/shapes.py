"""The things that a panel holds, in the units of its data."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from validator.report.charts.canvas import Canvas, Pen, Type

# The corners of markers of size one. Dots and crosses are strokes.
CORNERS = {
    "square": np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)]),
    "diamond": np.array([(0, -0.7), (0.7, 0), (0, 0.7), (-0.7, 0)]),
    "up": np.array([(-0.5, -0.5), (0.5, -0.5), (0, 0.5)]),
    "down": np.array([(-0.5, 0.5), (0.5, 0.5), (0, -0.5)]),
}


@dataclass(frozen=True)
class Marker:
    form: str  # a dot, a cross, or one of CORNERS
    size: float
    colour: str

    def draw(self, canvas: Canvas, x: Any, y: Any) -> None:
        if self.form in CORNERS:
            centres = np.column_stack([x, y])[:, None]
            canvas.fill(centres + self.size * CORNERS[self.form], self.colour)
        elif self.form == "dot":  # a very short stroke with round ends, so that one path holds all
            pen = Pen(self.colour, self.size, cap="round")
            canvas.stroke(apart(x, x), apart(y - 0.01, y + 0.01), pen)
        else:
            for arm in (self.size / 2, -self.size / 2):
                across = apart(x - self.size / 2, x + self.size / 2)
                canvas.stroke(across, apart(y - arm, y + arm), Pen(self.colour, 0.5))


@dataclass(frozen=True)
class Line:
    x: Any
    y: Any
    pen: Pen | None
    name: str = ""  # in the legend
    marker: Marker | None = None

    def draw(self, canvas: Canvas) -> None:
        if self.pen:
            canvas.stroke(self.x, self.y, self.pen)
        if self.marker:
            self.marker.draw(canvas, self.x, self.y)

    def draw_sample(self, canvas: Canvas, left: float, right: float, y: float) -> None:
        replace(self, x=[left, right], y=[y, y], marker=None).draw(canvas)
        if self.marker:
            self.marker.draw(canvas, np.array([(left + right) / 2]), np.array([y]))


@dataclass(frozen=True)
class Boxes:
    """Each row of `x` and of `y` holds the two edges of one box."""

    x: Any
    y: Any
    colour: str
    name: str = ""

    def draw(self, canvas: Canvas) -> None:
        corners = np.stack([self.x[:, [0, 1, 1, 0]], self.y[:, [0, 0, 1, 1]]], axis=2)
        canvas.fill(corners, self.colour)

    def draw_sample(self, canvas: Canvas, left: float, right: float, y: float) -> None:
        Boxes(np.array([[left, right]]), np.array([[y - 2.5, y + 2.5]]), self.colour).draw(canvas)


@dataclass(frozen=True)
class Words:
    x: Any
    y: Any
    text: str
    look: Type

    def draw(self, canvas: Canvas) -> None:
        if np.isfinite(self.x):
            canvas.write(self.x, self.y, self.text, self.look)


def apart(starts: Any, ends: Any) -> Any:
    """One coordinate of many separate strokes, as that of one broken line."""
    starts, ends = np.broadcast_arrays(np.array(starts, float), np.array(ends, float))
    return np.column_stack([starts, ends, np.full(len(starts), np.nan)]).ravel()
