"""HTML to PDF, with no access to the network or to local files."""

import atexit
import contextlib
import gc
import io
import logging
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

PANGO_HELP = (
    "PDF output needs the Pango library. "
    "Debian or Ubuntu: sudo apt install libpango-1.0-0 libpangoft2-1.0-0; "
    "macOS: brew install pango; conda or Windows: conda install -c conda-forge pango."
)
PAGE_ONE_SIZES = (9.0, 8.2, 7.4, 6.8)  # in points
FLOWING_SIZE = 8.6  # of a summary that needs more than one page
# Symbols, charts and code are in the DejaVu fonts that come with matplotlib.
FONTS = {
    ("Report Sans", "normal", "normal"): "LiberationSans-Regular.ttf",
    ("Report Sans", "bold", "normal"): "LiberationSans-Bold.ttf",
    ("Report Sans", "normal", "italic"): "LiberationSans-Italic.ttf",
    ("Report Sans", "bold", "italic"): "LiberationSans-BoldItalic.ttf",
    ("DejaVu Sans", "normal", "normal"): "DejaVuSans.ttf",
    ("DejaVu Sans", "bold", "normal"): "DejaVuSans-Bold.ttf",
    ("DejaVu Sans Mono", "normal", "normal"): "DejaVuSansMono.ttf",
}


def available() -> bool:
    advice = io.StringIO()  # WeasyPrint prints its own when Pango is missing
    try:
        with contextlib.redirect_stdout(advice), contextlib.redirect_stderr(advice):
            import weasyprint  # noqa: F401
    except OSError, ImportError:
        return False
    return True


def _lay_out(html: str) -> Any:
    from weasyprint import HTML
    from weasyprint.urls import URLFetcher

    for name in ("weasyprint", "fontTools"):
        logging.getLogger(name).setLevel(logging.ERROR)
    page = HTML(string=html, url_fetcher=URLFetcher(allowed_protocols={"data"}))
    return page.render(font_config=_bundled_fonts())


@cache
def _bundled_fonts() -> Any:
    """With the same fonts, pages break alike on every machine."""
    from weasyprint import CSS
    from weasyprint.text.fonts import FontConfiguration
    from weasyprint.urls import URLFetcher

    matplotlib = Path(str(files("matplotlib"))) / "mpl-data" / "fonts" / "ttf"
    own = Path(str(files("validator.templates"))) / "fonts"
    faces = []
    for (family, weight, style), name in FONTS.items():
        file = (matplotlib if family.startswith("DejaVu") else own) / name
        described = f'font-family: "{family}"; font-weight: {weight}; font-style: {style}'
        faces.append(f'@font-face {{ {described}; src: url("{file.as_uri()}") }}')
    fonts = FontConfiguration()
    atexit.register(_release, fonts)
    CSS(
        string="".join(faces), font_config=fonts, url_fetcher=URLFetcher(allowed_protocols={"file"})
    )
    return fonts


def _release(fonts: Any) -> None:
    """WeasyPrint removes its copies of the fonts on collection, which at exit is too late."""
    fonts.__del__()
    vars(fonts).clear()


def to_pdf(html: str, archival: bool) -> bytes:
    collecting = gc.isenabled()
    gc.disable()  # layout makes millions of objects that all live to its end
    try:
        return _lay_out(html).write_pdf(pdf_variant="pdf/a-3b" if archival else None)
    finally:
        if collecting:
            gc.enable()


def fitting_size(page_one: Callable[[float], str]) -> float:
    """The largest type size, in points, at which page one is one page. Nothing is cut to fit."""
    for size in PAGE_ONE_SIZES:
        pages = len(_lay_out(page_one(size)).pages)
        if pages == 1:
            return size
        if pages > 2:
            break
    return FLOWING_SIZE
