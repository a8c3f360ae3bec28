"""HTML to PDF, with no access to the network or to local files."""

import contextlib
import gc
import io
import logging
from collections.abc import Callable
from typing import Any

PANGO_HELP = (
    "PDF output needs the Pango library. "
    "Debian or Ubuntu: sudo apt install libpango-1.0-0 libpangoft2-1.0-0; "
    "macOS: brew install pango; conda or Windows: conda install -c conda-forge pango."
)
PAGE_ONE_SIZES = (9.4, 8.7, 8.0, 7.3, 6.6, 5.8)  # in points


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
    return HTML(string=html, url_fetcher=URLFetcher(allowed_protocols={"data"})).render()


def to_pdf(html: str, archival: bool) -> bytes:
    collecting = gc.isenabled()
    gc.disable()  # layout makes millions of objects that all live to its end
    try:
        return _lay_out(html).write_pdf(pdf_variant="pdf/a-3b" if archival else None)
    finally:
        if collecting:
            gc.enable()


def fitting_size(page_one: Callable[[float], str]) -> float:
    """The largest type size, in points, at which page one is one page."""
    *sizes, smallest = PAGE_ONE_SIZES
    for size in sizes:
        if len(_lay_out(page_one(size)).pages) == 1:
            return size
    return smallest
