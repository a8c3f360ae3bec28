"""A chart as pictures, one for each row of panels, so that a page can break between rows."""

from validator.results import Chart, Limits


class Painter:
    """It draws a chart once, however many formats show it."""

    def __init__(self, colour: str) -> None:
        self.colour = colour
        self._drawn: dict[tuple[str, str, bool], list[str]] = {}

    def pictures(self, chart: Chart, limits: Limits, as_png: bool = False) -> list[str]:
        """Each is SVG, or a PNG as a data URI."""
        # A command that draws nothing need not wait for matplotlib to load.
        from validator.report.charts.figure import draw

        key = chart.model_dump_json(), repr(limits), as_png
        if key not in self._drawn:
            self._drawn[key] = [
                draw(row, self.colour, limits, with_legend=number == 0, as_png=as_png)
                for number, row in enumerate(_rows(chart))
            ]
        return self._drawn[key]


def _rows(chart: Chart) -> list[Chart]:
    across = _panels_across(chart)
    starts = range(0, len(chart.panels), across)
    return [chart.model_copy(update={"panels": chart.panels[at : at + across]}) for at in starts]


def _panels_across(chart: Chart) -> int:
    if chart.kind == "waterfall":
        return 1
    if chart.kind == "curves" and len(chart.panels) != 4:
        return 3
    return 2
