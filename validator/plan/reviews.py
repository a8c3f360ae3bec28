"""Reads a review with its chapters and their images, and finds its mistakes before long work."""

import datetime
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from validator import images, limits, yamlfile
from validator.errors import did_you_mean
from validator.plan.request import Source
from validator.policy.findings import JudgedRun
from validator.policy.rules import Pack
from validator.report.markdown import image_addresses, overfull_row
from validator.review import PROSE, Chapter, FullReview, Review, image_key
from validator.yamlfile import Document

Announce = Callable[[str, Any], None]
_EARLIEST_ZONE = datetime.timezone(datetime.timedelta(hours=14))  # where each day begins


def checked_review(
    source: Source, announce: Announce, pack: Pack, baseline: JudgedRun | None
) -> FullReview | None:
    found = read_review(source, announce)
    if found is None:
        return None
    review, document = found
    _verify_date(review, document)
    _verify_ids(review, document, pack, baseline)
    return review


def read_review(source: Source, announce: Announce) -> tuple[FullReview, Document] | None:
    """`announce` hears of each file before it is read."""
    if source is None:
        return None
    announce("review", source)
    document = yamlfile.read(source, "review", (*PROSE, "responses"))
    review = document.parse(Review)
    chapters: list[Chapter] = []
    pictures: dict[str, str] = {}
    for place, chapter in enumerate(review.chapters):
        text, folder = _text_of(chapter, place, document, announce)
        if not text.strip():
            continue
        if row := overfull_row(text):
            problem = f"a row has more cells than its table's heading: {row[:80]}"
            raise document.error(("chapters", place), problem)
        for address in image_addresses(text):
            if "://" in address or address.startswith(("//", "data:")):
                problem = f"the image {address[:80]} is not a local file, and nothing is fetched."
                raise document.error(("chapters", place), problem)
            path = folder / unquote(address)
            announce("review", path)
            what = f"An image of the chapter '{chapter.title}'"
            pictures[image_key(len(chapters), address)] = images.embedded(path, what)
        chapters.append(Chapter(title=chapter.title, text=text))
    return FullReview(**dict(review) | {"chapters": chapters, "images": pictures}), document


def _text_of(
    chapter: Chapter, place: int, document: Document, announce: Announce
) -> tuple[str, Path]:
    """With the folder in which its images are sought."""
    if not chapter.file:
        return chapter.text or "", document.folder
    path = document.folder / Path(chapter.file).expanduser()
    where = ("chapters", place, "file")
    announce("review", path)
    if not path.is_file():
        raise document.error(where, f"there is no file {path}.")
    if path.stat().st_size > limits.CHAPTER_BYTES:
        raise document.error(
            where, f"it is larger than the limit of {limits.CHAPTER_BYTES:,} bytes."
        )
    try:
        return path.read_text("utf-8-sig"), path.parent
    except UnicodeDecodeError:
        raise document.error(where, f"{path.name} is not Markdown in UTF-8. Save it so.") from None


def _verify_date(review: Review, document: Document) -> None:
    """The validator may work in another time zone than this machine's."""
    date = review.decision.date
    if date and date > datetime.datetime.now(_EARLIEST_ZONE).date():
        problem = f"{date} is in the future. Give the day on which the decision was made."
        raise document.error(("decision", "date"), problem)


def _verify_ids(review: Review, document: Document, pack: Pack, baseline: JudgedRun | None) -> None:
    """A misspelt id would lose its response, or leave a finding open that was meant to close."""
    rules = [rule.id for rule in pack.rules]
    own: list[str] = []
    for place, finding in enumerate(review.findings):
        if finding.id in own or finding.id.partition(":")[0] in rules:
            problem = f"'{finding.id}' is taken, by a rule or by another finding."
            raise document.error(("findings", place, "id"), problem)
        own.append(finding.id)
    if baseline:
        own += [entry.finding.id for entry in baseline.findings.own]
        rules += [finding.rule for finding in baseline.findings.unresolved]
    for name, response in review.responses.items():
        is_known = name in own or name.partition(":")[0] in rules
        # The review that closed a finding may be used again after the baseline has dropped it.
        if not is_known and not (baseline and response.ending):
            problem = "there is no such rule or finding." + did_you_mean(name, own + rules)
            raise document.error(("responses", name), problem)
