"""The validator's own part: findings, what was said about each, and chapters."""

from validator.formats import plural
from validator.policy.findings import Findings, Own
from validator.report.digest import Digest
from validator.report.markdown import exhibits
from validator.report.outline import anchors
from validator.report.outline.blocks import (
    Block,
    Caption,
    FindingBlock,
    Paragraph,
    Part,
    Prose,
    heading,
)
from validator.report.outline.spans import Span, Text, badge, bold, quiet, said, text
from validator.review import FullReview, Response

SEVERITIES = ("critical", "high", "medium", "low", None)
GRAVE = SEVERITIES[:2]
DECISIONS = {
    "approved": "Approved",
    "approved_with_conditions": "Approved with conditions",
    "rejected": "Rejected",
    None: "Not yet reviewed",
}


def own_findings(judged: Findings) -> list[Own]:
    """The open ones first, and the graver before the rest."""
    return sorted(
        judged.own, key=lambda own: (not own.open, SEVERITIES.index(own.finding.severity))
    )


def status_of_own(own: Own) -> str:
    """For its colour, and for the filter."""
    if not own.open:
        return "note"
    return "fail" if own.finding.severity in GRAVE else "warn"


def own_badge(own: Own) -> Span:
    words = own.finding.ending or own.finding.severity or "open"
    return Span(words.capitalize(), "badge", status=status_of_own(own))


def own_tally(judged: Findings) -> str:
    """Empty where there is nothing to count."""
    sentences = []
    if judged.own:
        still_open = sum(own.open for own in judged.own)
        sentence = f"The validator has {plural(still_open, 'open finding')} of their own"
        ended = len(judged.own) - still_open
        sentences.append(f"{sentence}, and has ended {ended}." if ended else f"{sentence}.")
    if overdue := judged.overdue:
        sentences.append(f"Overdue: {plural(overdue, 'finding')}.")
    return " ".join(sentences)


def own_block(own: Own) -> FindingBlock:
    since = f", open since {own.since[:10]}" if own.carried else ""
    title = heading(4, f"{own.label}. ", said(f"{own.finding.title} "), own_badge(own))
    title.spans += text(" ", quiet(f"(the validator's{since})"))
    blocks: list[Block] = [title]
    if own.finding.text:
        blocks.append(Prose(own.finding.text))
    blocks += treatment(own.finding.replace(severity=None), own.overdue)
    return FindingBlock(anchors.of_finding(own.label), status_of_own(own), blocks)


def who_and_when(response: Response, overdue: bool) -> Text:
    line: Text = []
    facts = {"Severity": response.severity, "Owner": response.owner, "Due": response.due}
    for label, fact in facts.items():
        if fact:
            line += text(bold(f"{label}:"), said(f" {fact}. "))
    return line + text(badge("overdue")) if overdue else line


def treatment(response: Response, overdue: bool, about: str = "") -> list[Block]:
    """`about` names the subjects, where a finding's other subjects are treated otherwise."""
    blocks: list[Block] = []
    line = who_and_when(response, overdue)
    if line or about:
        blocks.append(Paragraph(text(bold(f"For {about}. ") if about else "", *line)))
    passages = {
        "Response": response.response,
        "Validator's reply": response.reply,
        "Dismissed by the validator": response.dismissed,
        "Closed by the validator": response.closed,
    }
    return blocks + [Prose(words, label=label) for label, words in passages.items() if words]


def chapters(digest: Digest) -> list[Part]:
    review = digest.judged.review or FullReview()
    parts = []
    for place, chapter in enumerate(review.chapters):
        markdown = _without_title(chapter.text or "", chapter.title)
        captions = [Caption(*exhibit) for exhibit in exhibits(markdown)]
        prose = Prose(markdown, images=review.images_of(place), captions=captions)
        blocks: list[Block] = [heading(2, said(chapter.title)), prose]
        parts.append(Part("chapter", f"chapter-{place + 1}", chapter.title, blocks))
    return parts


def _without_title(markdown: str, title: str) -> str:
    """A file often opens with the heading that the report gives it too."""
    first, _, rest = markdown.lstrip().partition("\n")
    is_title = first.startswith("#") and first.strip("# \r").casefold() == title.casefold()
    return rest if is_title else markdown
