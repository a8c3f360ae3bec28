"""The Jinja environment that every page shares."""

import base64
import mimetypes
import re
from pathlib import Path
from typing import Any

from jinja2 import BaseLoader, ChoiceLoader, FileSystemLoader, PackageLoader, StrictUndefined
from jinja2.sandbox import SandboxedEnvironment
from markdown_it import MarkdownIt
from markupsafe import Markup, escape

from validator import __version__, formats
from validator.config import ReportSettings
from validator.errors import InputError, brief
from validator.report import pdf, tables
from validator.report.drawing import Painter
from validator.results import Chart, Limits

LOGO_BYTES = 500_000
STATUS_WORDS = {
    "pass": "✓ Pass",
    "warn": "▲ Warning",
    "fail": "✕ Fail",
    "not_assessed": "○ Not assessed",
    "inconclusive": "○ Inconclusive",
    "waived": "◆ Waived",
    "incomplete": "○ Incomplete",
    "error": "○ Crashed",
    "measured": "· No rule",
}


def data_uri(content: bytes, kind: str) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def logo_uri(settings: ReportSettings) -> str | None:
    if settings.logo is None:
        return None
    path, kind = Path(settings.logo), mimetypes.guess_type(settings.logo)[0]
    if (
        kind not in ("image/png", "image/jpeg", "image/svg+xml")
        or not path.is_file()
        or path.stat().st_size > LOGO_BYTES
    ):
        raise InputError(
            f"report.logo must be a PNG, JPEG or SVG file of at most {LOGO_BYTES:,} bytes, and {path} is not."
        )
    return data_uri(path.read_bytes(), kind)


def _options(text: str) -> Markup:
    """A line must not break within --reference."""
    return Markup(
        re.sub(r"(?<![\w-])--[a-z][a-z-]+", r'<span class="whole">\g<0></span>', str(escape(text)))
    )


def environment(settings: ReportSettings, painter: Painter) -> SandboxedEnvironment:
    loaders: list[BaseLoader] = [PackageLoader("validator.templates", ".")]
    if settings.templates:
        if not Path(settings.templates).is_dir():
            raise InputError(f"report.templates: there is no folder {settings.templates}.")
        loaders.insert(0, FileSystemLoader(settings.templates))
    env = SandboxedEnvironment(
        loader=ChoiceLoader(loaders),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    markdown = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")

    def figure(chart: Chart, limits: Limits, printing: bool) -> Markup:
        try:
            pictures = painter.svgs(chart, limits)
        except (
            Exception
        ) as error:  # one chart must not cost the report; its numbers stand in the tables
            return Markup('<p class="note">This chart could not be drawn ({}).</p>').format(
                brief(error)
            )
        if not printing:
            return Markup("".join(pictures))
        # As an image, a chart is spared the page's style sheet, which WeasyPrint would match against its every stroke.
        return Markup().join(
            Markup('<img src="{}" alt="{}">').format(
                data_uri(svg.encode(), "image/svg+xml"), chart.title
            )
            for svg in pictures
        )

    filters: dict[str, Any] = {
        "show": formats.show,
        "listing": formats.listing,
        "plural": formats.plural,
        "count": formats.count,
        "markdown": lambda text: Markup(markdown.render(text)),
        "options": _options,
        "jointed": lambda text: Markup("<wbr>").join(formats.JOINTS.split(text)),
    }
    env.filters.update(filters)
    # Breaking anywhere makes WeasyPrint measure every letter, so only cells that need it get it.
    env.tests["unbroken"] = lambda text: any(len(word) > 24 for word in text.split())
    env.globals.update(
        figure=figure,
        grid=tables.grid,
        words=STATUS_WORDS,
        look=settings,
        logo=logo_uri(settings),
        version=__version__,
        printing=False,
    )
    return env


def standalone(template: str, stem: str, **view: Any) -> dict[str, bytes]:
    """A page other than the validation report: as HTML and, where Pango is installed, as PDF."""
    look = ReportSettings()
    page = environment(look, Painter(look.colour)).get_template(template)
    files = {f"{stem}.html": page.render(view).encode()}
    return files | (
        {f"{stem}.pdf": pdf.to_pdf(page.render(view, printing=True), False)}
        if pdf.available()
        else {}
    )
