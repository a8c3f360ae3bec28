"""Puts the parts of the validation report in order, then lists and numbers them."""

from validator.report.digest import Digest
from validator.report.outline import review
from validator.report.outline.appendices import appendices, for_the_operator
from validator.report.outline.areas import area_part, not_assessed, quiet_explainers
from validator.report.outline.blocks import (
    Contents,
    Entry,
    Medium,
    Outline,
    Part,
    heading,
    number,
    walk_parts,
)
from validator.report.outline.changes import since_baseline
from validator.report.outline.features import features_part
from validator.report.outline.findings import findings
from validator.report.outline.hints import move_hints
from validator.report.outline.numbering import number_captions, number_sections
from validator.report.outline.page_one import page_one
from validator.report.outline.scope import scope


def outline_of(digest: Digest, medium: Medium) -> Outline:
    body, annexes = _parts(digest, medium)
    summary = [page_one(digest)]
    # Methods and provenance are for whoever runs it again, and name settings as they are typed.
    for_committee, technical = annexes[:-2], annexes[-2:]
    hints = [hint for parts in (summary, body, for_committee) for hint in move_hints(parts)]
    annexes = [*for_committee, *technical, *for_the_operator(list(dict.fromkeys(hints)))]
    number_sections(body, annexes)
    on_paper = [*body, *annexes]
    if medium == "screen":
        on_paper = [part for group in _parts(digest, "paper") for part in group]
    number_captions([*body, *annexes], on_paper)

    parts = [*summary, *body, Part("appendices", parts=annexes)]
    contents = _contents(parts)
    if medium == "paper":  # on a screen they stand beside the text
        parts.insert(1, Part("contents", "contents", blocks=[heading(2, "Contents"), contents]))
    outline = Outline(f"Model validation report: {digest.run.model_name}", contents, parts)
    number(outline.blocks())
    return outline


def _parts(digest: Digest, medium: Medium) -> tuple[list[Part], list[Part]]:
    """The numbered sections, and the appendices."""
    areas = {}
    for area in digest.areas:
        make = features_part if area.name == "features" else area_part
        areas[area.name] = make(area, digest, medium)
    changes = digest.judged.changes
    body = [
        findings(digest, medium),
        since_baseline(changes, digest, medium) if changes else None,
        scope(digest),
        areas.pop("model", None),
        *review.chapters(digest),
        *areas.values(),
        not_assessed(digest) if digest.not_applicable else None,
    ]
    annexes = [quiet_explainers(digest, medium), *appendices(digest)]
    return list(filter(None, body)), list(filter(None, annexes))


def _contents(parts: list[Part]) -> Contents:
    listed = [part for part in walk_parts(parts) if part.title]
    return Contents([Entry(part.title, part.anchor, part.status, part.label) for part in listed])
