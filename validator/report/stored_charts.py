"""Finds the charts in a stored run's HTML, so that a validator who is writing need not wait.

A chart is marked with a hash of all that decides it, and is used again only for the same.
"""

import hashlib
import re
from pathlib import Path

from validator import __version__

_MARKED = re.compile(r'<svg data-chart="(\w+)"[^<]*+(?:<(?!/?svg)[^<]*+)*+</svg>')
# Whoever handed over the folder may have edited it, so only strokes and words are taken.
_TAG = "(?:svg|defs|g|path|text|use)"
_NAMES = "data-chart|xmlns|viewBox|width|height|id|d|x|y|transform|opacity|text-anchor"
_ATTRIBUTE = rf'(?:(?:{_NAMES}|(?:fill|stroke|font)[a-z-]*)="[^"<>]*"|href="#[\w.]+")'
_HARMLESS = re.compile(rf"(?:<{_TAG}(?: {_ATTRIBUTE})*+(?: /)?>|</{_TAG}>|[^<]++)*+")


def mark_of(job: str) -> str:
    return hashlib.sha256(f"{__version__} {job}".encode()).hexdigest()[:20]


def marked(picture: str, job: str) -> str:
    return re.sub("^<svg", f'<svg data-chart="{mark_of(job)}"', picture)


def charts_in(report: Path | None) -> dict[str, str]:
    """By mark."""
    html = report.read_text("utf-8", "replace") if report else ""
    return {svg[1]: svg[0] for svg in _MARKED.finditer(html) if _HARMLESS.fullmatch(svg[0])}
