"""How page one opens: a few plain sentences, and a picture or two."""

from validator.formats import in_a_sentence, listing, plural
from validator.report.digest import Digest
from validator.report.outline.blocks import Block, Figure, Paragraph, lead
from validator.results import Chart

MOST_PICTURES = 2
MOST_GISTS = 2
KINDS = {"fail": "failure", "incomplete": "evidence gap", "warn": "warning"}


def opening(digest: Digest) -> Paragraph:
    gists = [check.gist for check in digest.checks.values() if check.gist]
    return lead(" ".join([_tested_on(digest), *gists[:MOST_GISTS], _outcome(digest)]))


def _tested_on(digest: Digest) -> str:
    sample = digest.run.samples["validation"]
    sentence = f"The model was tested on {plural(sample.rows, 'row')}"
    known = sample.rows - sample.without_outcome
    if sample.defaults is not None and 0 < known < sample.rows:
        return f"{sentence}, of which {known:,} have an outcome."
    return f"{sentence}." if known else f"{sentence}, none of which has an outcome yet."


def _outcome(digest: Digest) -> str:
    active = [issue for issue in digest.issues if issue.gravest.level in KINDS]
    if not active:
        if digest.judged.verdict == "incomplete":
            return "The evidence is not enough for the rules to pass it."
        waived = " that is not waived" if digest.judged.count("waived") else ""
        return f"The rules that could be assessed raise no concern{waived}."
    levels = [issue.gravest.level for issue in active]
    counts = [plural(levels.count(level), noun) for level, noun in KINDS.items() if level in levels]
    first = ", of which the first is that" if len(active) > 1 else ":"
    return f"The rules raise {listing(counts)}{first} {in_a_sentence(active[0].title)}."


def pictures(digest: Digest) -> list[Block]:
    panels = [check.picture for check in digest.checks.values() if check.picture]
    if not panels:
        return []
    chart = Chart(
        kind="curves", title="", panels=panels[:MOST_PICTURES], legend_each=True, small=True
    )
    return [Figure(chart)]
