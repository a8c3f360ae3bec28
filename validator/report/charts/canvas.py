"""Strokes, fills and words on a matplotlib renderer. Lengths are points, from the bottom left."""

import io
import unicodedata
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

import matplotlib
import numpy as np
from matplotlib.backend_bases import GraphicsContextBase, RendererBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.colors import to_rgba
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.ft2font import LoadFlags
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Affine2D
from PIL import Image

from validator.images import data_uri
from validator.report.charts.svg import slim

Align = Literal["left", "center", "right"]

INK = "#22272e"
POINTS_AN_INCH = 72
PNG_DOTS = 250  # to the inch
TYPE_SIZE = 7.0
LINE_SPACING = 1.2  # in type sizes, as is the next
CAPITAL_HEIGHT = 0.73
# Whatever else a user's matplotlibrc says, the renderers do not read it.
SETTINGS: dict[Any, Any] = {"svg.fonttype": "none", "path.simplify": False}


@dataclass(frozen=True)
class Pen:
    colour: str
    width: float = 1.3
    dashes: tuple[float, ...] = ()  # in widths
    cap: Literal["butt", "round", "projecting"] = "butt"


@dataclass(frozen=True)
class Type:
    size: float = TYPE_SIZE
    bold: bool = False
    colour: str = INK
    align: Align = "left"
    angle: float = 0

    def width(self, text: str) -> float:
        """Of its widest line."""
        lines = text.split("\n")
        return self.size * max(sum(_advance(one, self.bold) for one in line) for line in lines)


class Canvas:
    def __init__(self, renderer: RendererBase) -> None:
        self._renderer = renderer
        self._scale = float(renderer.points_to_pixels(1.0))  # type: ignore[arg-type]
        self._to_device = Affine2D().scale(self._scale).frozen()

    def stroke(self, x: Any, y: Any, pen: Pen) -> None:
        """A missing value breaks the line."""
        points = np.column_stack([x, y])
        if np.isfinite(points).all(axis=1).sum() < 2:
            return
        context = self._context(pen.colour, pen.width)
        context.set_capstyle(pen.cap)
        if pen.dashes:
            context.set_dashes(0, [pen.width * length for length in pen.dashes])
        self._renderer.draw_path(context, Path(points), self._to_device)

    def fill(self, polygons: Any, colour: str) -> None:
        """`polygons` is an array by polygon, corner and axis."""
        finite = polygons[np.isfinite(polygons).all(axis=(1, 2))]
        if len(finite):
            path = Path.make_compound_path_from_polys(finite)
            context = self._context(colour, 0)
            self._renderer.draw_path(context, path, self._to_device, to_rgba(colour))

    def write(self, x: float, y: float, text: str, look: Type) -> None:
        """`y` is the middle of the lines' height."""
        lines = text.split("\n")
        turn = np.radians(look.angle)
        for number, line in enumerate(lines):
            down = LINE_SPACING * (number - (len(lines) - 1) / 2) + CAPITAL_HEIGHT / 2
            down *= look.size
            if line:
                self._write_line(x + down * np.sin(turn), y - down * np.cos(turn), line, look)

    def _write_line(self, x: float, y: float, line: str, look: Type) -> None:
        """An SVG is told the anchor, so that text stays aligned in a viewer's other font."""
        anchor = _anchor(look.align)
        anchor.set_position((x, y))
        turn = np.radians(look.angle)
        back = look.width(line) * {"left": 0, "center": 0.5, "right": 1}[look.align]
        _, height = self._renderer.get_canvas_width_height()
        left = self._scale * (x - back * np.cos(turn))
        from_top = height - self._scale * (y - back * np.sin(turn))
        font = _font(look.size, look.bold)
        context = self._context(look.colour, 0)
        self._renderer.draw_text(context, left, from_top, line, font, look.angle, mtext=anchor)

    def _context(self, colour: str, width: float) -> GraphicsContextBase:
        context = self._renderer.new_gc()
        context.set_foreground(colour)
        context.set_linewidth(width)
        context.set_snap(False)
        return context


def picture(width: float, height: float, paint: Callable[[Canvas], None], as_png: bool) -> str:
    """SVG, or a PNG as a data URI."""
    # Text stays text, so a glyph that matplotlib lacks is the viewer's to find.
    with matplotlib.rc_context(SETTINGS), warnings.catch_warnings(action="ignore"):
        return (_png if as_png else _svg)(width, height, paint)


def _svg(width: float, height: float, paint: Callable[[Canvas], None]) -> str:
    written = io.StringIO()
    no_metadata = dict.fromkeys(("Date", "Creator", "Format", "Type"))
    renderer = RendererSVG(width, height, written, metadata=no_metadata)
    paint(Canvas(renderer))
    renderer.finalize()
    return slim(written.getvalue())


def _png(width: float, height: float, paint: Callable[[Canvas], None]) -> str:
    dots = PNG_DOTS / POINTS_AN_INCH
    renderer = RendererAgg(round(width * dots), round(height * dots), PNG_DOTS)
    paint(Canvas(renderer))
    written = io.BytesIO()
    image = Image.fromarray(np.asarray(renderer.buffer_rgba()))
    image.save(written, "png", dpi=(PNG_DOTS, PNG_DOTS))
    return data_uri(written.getvalue(), "image/png")


@cache
def _anchor(align: Align) -> Text:
    return Text(horizontalalignment=align, rotation_mode="anchor")


@cache
def _font(size: float, bold: bool) -> FontProperties:
    weight = "bold" if bold else "normal"
    return FontProperties("DejaVu Sans", "normal", "normal", weight, "normal", size)


@cache
def _advance(letter: str, bold: bool) -> float:
    """How far a letter moves the pen, in type sizes."""
    if unicodedata.east_asian_width(letter) in "WF":
        return 1.0
    font = get_font(findfont(_font(TYPE_SIZE, bold)))
    font.set_size(1, POINTS_AN_INCH)
    glyph = font.load_glyph(font.get_char_index(ord(letter)), LoadFlags.NO_SCALE)
    return glyph.horiAdvance / font.units_per_EM
