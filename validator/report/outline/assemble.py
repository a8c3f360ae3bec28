"""Puts the parts of the validation report in order, then lists and numbers them."""

from validator.report.digest import Digest
from validator.report.outline.appendices import appendices
from validator.report.outline.areas import area_part, not_assessed
from validator.report.outline.blocks import Contents, Entry, Medium, Outline, Part, heading, number
from validator.report.outline.changes import since_baseline
from validator.report.outline.findings import findings
from validator.report.outline.page_one import page_one
from validator.report.outline.scope import scope


def outline_of(digest: Digest, medium: Medium) -> Outline:
    parts = [page_one(digest), findings(digest, medium)]
    if changes := digest.judged.changes:
        parts.append(since_baseline(changes, digest, medium))
    parts.append(scope(digest))
    parts += [area_part(area, digest, medium) for area in digest.areas if area.sections]
    if digest.not_applicable:
        parts.append(not_assessed(digest))
    parts.append(appendices(digest))

    contents = _contents(parts)
    if medium == "paper":  # on a screen they stand beside the text
        parts.insert(1, Part("contents", "contents", blocks=[heading(2, "Contents"), contents]))
    outline = Outline(f"Model validation report: {digest.run.model_name}", contents, parts)
    number(outline.blocks())
    return outline


def _contents(parts: list[Part]) -> Contents:
    listed = [part for outer in parts for part in outer.walk() if part.title]
    return Contents([Entry(part.title, part.anchor, part.status) for part in listed])
