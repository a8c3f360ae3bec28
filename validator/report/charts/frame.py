"""The margins of a row of panels, in inches, from the lengths of its labels."""

from dataclasses import dataclass

from validator.report.charts.labels import LETTER, text_width, wrap
from validator.results import Chart, Panel

WIDTH = 7.0
LINE_HEIGHT = 0.13
TITLE_LETTER = 0.072


@dataclass(frozen=True)
class Frame:
    left: float
    room: float  # the width of one panel's plotting area
    height: float  # of that area
    above: float
    below: float  # with level ticks
    categories: list[list[str]]  # by panel, and wrapped to fit, as are the next two
    titles: list[str]
    x_labels: list[str]


def frame_for(chart: Chart) -> Frame:
    categories = [_wrapped_categories(chart, panel) for panel in chart.panels]
    left = _left_margin(chart, categories)
    room = min(WIDTH / len(chart.panels) - left - 0.16, 5.2)
    title_letters = int((room + left - 0.15) / TITLE_LETTER)
    titles = [wrap(panel.title, title_letters) for panel in chart.panels]
    x_labels = [wrap(panel.x_label, int(room / LETTER)) for panel in chart.panels]
    return Frame(
        left=left,
        room=room,
        height=_height(chart, categories),
        above=0.08 + LINE_HEIGHT * _most_lines(titles),
        below=0.22 + LINE_HEIGHT * _most_lines(x_labels),
        categories=categories,
        titles=titles,
        x_labels=x_labels,
    )


def _wrapped_categories(chart: Chart, panel: Panel) -> list[str]:
    if len(chart.panels) == 1:
        letters = 52 if chart.kind == "waterfall" else 36
        lines = 2
    else:
        letters = 22
        lines = 2 if chart.kind == "heatmap" else 3
    return [wrap(name, letters, lines) for name in panel.categories]


def _left_margin(chart: Chart, categories: list[list[str]]) -> float:
    if chart.kind == "curves":
        return 0.55
    widest = max((text_width(name) for names in categories for name in names), default=0)
    margin = 0.15 + LETTER * widest
    if any(panel.y_label for panel in chart.panels):
        margin += 0.3
    return margin


def _height(chart: Chart, categories: list[list[str]]) -> float:
    if chart.kind == "curves":
        if chart.small:
            return 0.8
        return 1.15 if len(chart.panels) > 2 else 1.4
    lines = max((name.count("\n") + 1 for names in categories for name in names), default=1)
    row_height = 0.04 + 0.11 * lines
    if chart.kind in ("swarm", "heatmap") or len(chart.panels[0].series) == 2:
        row_height = max(row_height, 0.2)
    return max(map(len, categories)) * row_height


def _most_lines(texts: list[str]) -> int:
    return max(len(text.splitlines()) for text in texts)
