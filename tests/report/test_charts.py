"""A chart's marks stand where its own ticks say that their values are."""

import base64
import io
import re
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pytest import approx

from validator.report.charts.labels import round_ticks
from validator.report.charts.marks import RED
from validator.report.charts.painter import Painter
from validator.results import Chart, Panel, Series

BLUE = "#123abc"


def drawn(kind, panel, limits=(), as_png=False):
    chart = Chart(kind=kind, title="", panels=[panel])
    (picture,) = Painter(BLUE).pictures(chart, list(limits), as_png)
    return picture if as_png else ElementTree.fromstring(picture)


def corners(svg, paint, colour):
    paths = [node.get("d") for node in svg if node.get(paint) == colour and node.get("d")]
    return np.array(re.findall(r"-?[\d.]+", " ".join(paths)), float).reshape(-1, 2)


def ticks(svg, anchor):
    """The place of each number, by its value."""
    texts = [node for node in svg if node.get("text-anchor") == anchor]
    axis = "x" if anchor == "middle" else "y"
    return {float(one.text): float(one.get(axis)) for one in texts if not one.text.isalpha()}


def values_at(places, scale):
    return np.polyval(np.polyfit(list(scale.values()), list(scale), 1), places)


def test_bars_end_at_their_values_and_a_limit_stands_at_its_own():
    panel = Panel(categories=["a", "b", "c"], series=[Series(x=[3, None, 7.5])])
    svg = drawn("bars", panel, [("Fail", 9)])
    scale = ticks(svg, "middle")
    boxes = corners(svg, "fill", BLUE).reshape(2, 4, 2)
    assert values_at(boxes[:, :2, 0].ravel(), scale) == approx([0, 3, 0, 7.5], abs=0.01)
    assert values_at(corners(svg, "stroke", RED)[0, 0], scale) == approx(9, abs=0.01)
    names = {node.text: float(node.get("y")) for node in svg if node.text in ("a", "c")}
    assert boxes[:, :, 1].mean(axis=1) == approx([names["a"], names["c"]], abs=3)


def test_a_curve_passes_through_its_points():
    x = np.arange(20.0)
    svg = drawn("curves", Panel(series=[Series(x=x, y=x**2)]))
    line = corners(svg, "stroke", BLUE)
    assert values_at(line[:, 0], ticks(svg, "middle")) == approx(x, abs=0.01)
    below_middle = 7 * 0.73 / 2  # a number's baseline
    assert values_at(line[:, 1] + below_middle, ticks(svg, "end")) == approx(x**2, abs=0.2)


def test_a_far_limit_is_named_and_not_drawn():
    svg = drawn("bars", Panel(categories=["a"], series=[Series(x=[1])]), [("Fail", 50)])
    assert "Fail limit 50 (off the scale)" in [node.text for node in svg]
    assert max(ticks(svg, "middle")) == 1


def test_the_png_shows_what_the_svg_does():
    panel = Panel(categories=["a"], series=[Series(x=[3])])
    box = corners(drawn("bars", panel), "fill", BLUE) * 250 / 72
    address = drawn("bars", panel, as_png=True)
    pixels = np.array(Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2]))))
    y, x = np.nonzero((pixels == (0x12, 0x3A, 0xBC, 255)).all(axis=2))
    assert [x.min(), y.min(), x.max(), y.max()] == approx([*box.min(0), *box.max(0)], abs=2.5)


def test_words_stay_words_whatever_the_users_own_settings():
    words = "$x^2$ <b>&amp; 信用"
    panel = Panel(title=words, series=[Series(x=[0, 1], y=[0, 1])])
    plain = ElementTree.tostring(drawn("curves", panel))
    with matplotlib.rc_context({"svg.fonttype": "path", "text.usetex": True, "font.size": 30}):
        svg = drawn("curves", panel)
    assert words in [node.text for node in svg]
    assert ElementTree.tostring(svg) == plain


@given(
    st.sampled_from(["curves", "bars"]),
    st.lists(st.none() | st.floats(-1e12, 1e12), min_size=1, max_size=6),
    st.booleans(),
)
def test_every_mark_lies_in_the_picture(kind, values, from_zero):
    series = Series(x=values, y=values[::-1])
    names = ["a"] * len(values)
    svg = drawn(kind, Panel(series=[series], categories=names, from_zero=from_zero))
    size = [float(length) for length in svg.get("viewBox").split()[2:]]
    marks = np.vstack([corners(svg, paint, BLUE) for paint in ("fill", "stroke")])
    assert ((marks >= 0) & (marks <= size)).all()


def foot(ticks, x=None, panels=3):
    places = list(range(len(ticks)))
    series = Series(x=x or places, y=[1] * len(x or places))
    panel = Panel(series=[series], x_ticks=list(enumerate(ticks)))
    (picture,) = Painter(BLUE).pictures(Chart(kind="curves", title="", panels=[panel] * panels), [])
    svg = ElementTree.fromstring(picture)
    lowest = max(float(node.get("y", 0)) for node in svg)
    return [node for node in svg if float(node.get("y", 0)) == lowest][: len(ticks)]


def test_dates_slant_where_they_would_touch():
    dates = ["2022-12-31", "2023-12-31", "2024-12-31"]
    assert all(node.get("transform") for node in foot(dates, [-0.4, 2.4]))
    assert not any(node.get("transform") for node in foot(dates, [-0.4, 2.4], panels=1))


@pytest.mark.parametrize(
    "ticks",
    [
        [f"Grade {number} investment" for number in range(20)],
        ["1,000,001", "1,000,002", "1,000,003"],
        ["≤ 230,100,000,000", "≤ 230,200,000,000", "> 230,200,000,000"],
    ],
)
def test_ticks_that_differ_read_differently(ticks):
    assert len({node.text for node in foot(ticks)}) == len(ticks)


@pytest.mark.parametrize("ends", [(1e-13, 9e-13), (10_000_001, 10_000_009), (-1e-9, 1e-9)])
def test_a_scale_tells_its_values_however_small_or_close(ends):
    found = round_ticks(ends, "real")
    assert len(found) > 1
    for value, text in found:
        assert float(text.replace("m", "e6")) == approx(value, rel=1e-12, abs=0)
