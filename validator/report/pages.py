"""The Jinja environment that every page shares: how blocks' contents become HTML."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from jinja2 import (
    BaseLoader,
    ChoiceLoader,
    FileSystemLoader,
    PackageLoader,
    StrictUndefined,
    Template,
)
from jinja2.sandbox import SandboxedEnvironment
from markupsafe import Markup, escape

from validator import __version__, formats, images
from validator.config import ReportSettings
from validator.errors import InputError, brief
from validator.report import markdown, pdf
from validator.report.charts.painter import Painter
from validator.report.outline.blocks import Figure, Medium, Page
from validator.report.outline.spans import STATUS_WORDS, status_mark, status_name

_STANDALONE = "standalone.html"


def environment(settings: ReportSettings, painter: Painter) -> SandboxedEnvironment:
    env = SandboxedEnvironment(
        loader=_loader(settings.templates),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    env.filters.update(
        markdown=markdown.to_html,
        options=_with_whole_options,
        jointed=_with_joints,
        status_mark=status_mark,
        status_name=status_name,
        # For users' templates, which may spell numbers of the run themselves.
        show=formats.show,
        listing=formats.listing,
        plural=formats.plural,
        count=formats.count,
    )
    env.globals.update(
        pictures=partial(_pictures, painter),
        words=STATUS_WORDS,
        look=settings,
        logo=settings.logo and images.embedded(Path(settings.logo), "report.logo"),
        version=__version__,
        printing=False,
    )
    return env


def plain_template(name: str = _STANDALONE) -> Template:
    """For a page that belongs to no one model, and so has the default look."""
    look = ReportSettings()
    return environment(look, Painter(look.colour)).get_template(name)


def standalone(
    stem: str, page_for: Callable[[Medium], Page], template: str = _STANDALONE
) -> dict[str, bytes]:
    """A page other than the validation report: as HTML and, where Pango is installed, as PDF."""
    layout = plain_template(template)
    files = {f"{stem}.html": layout.render(page=page_for("screen")).encode()}
    if pdf.available():
        printed = layout.render(page=page_for("paper"), printing=True)
        files[f"{stem}.pdf"] = pdf.to_pdf(printed, archival=False)
    return files


def _loader(own_folder: str | None) -> BaseLoader:
    built_in = PackageLoader("validator.templates", ".")
    if not own_folder:
        return built_in
    if not Path(own_folder).is_dir():
        raise InputError(f"report.templates: there is no folder {own_folder}.")
    return ChoiceLoader([FileSystemLoader(own_folder), built_in])


def _with_whole_options(text: str) -> Markup:
    """A line must not break within --reference."""
    return Markup(re.sub(formats.OPTION, r'<span class="whole">\g<0></span>', str(escape(text))))


def _with_joints(name: str) -> Markup:
    return Markup("<wbr>").join(formats.JOINTS.split(name))


def _pictures(painter: Painter, figure: Figure, printing: bool) -> Markup:
    try:
        svgs = painter.pictures(figure.chart, figure.limits)
    except Exception as error:
        # One chart must not cost the report; its numbers stand in the tables.
        return Markup('<p class="note">This chart could not be drawn ({}).</p>').format(
            brief(error)
        )
    if not printing:
        return Markup("".join(svgs))
    # As an image, a chart is spared the page's style sheet,
    # which WeasyPrint would match against its every stroke.
    image = Markup('<img src="{}" alt="{}">')
    addresses = [images.data_uri(svg.encode(), images.SVG) for svg in svgs]
    return Markup().join(image.format(address, figure.chart.title) for address in addresses)
