"""What was validated, on which data, and the user's own words about it."""

from validator.formats import listing
from validator.report.digest import Digest
from validator.report.outline import anchors, review
from validator.report.outline.blocks import Block, Facts, Part, Prose, heading, titled_part
from validator.report.outline.spans import said, text

_INTERVALS = (
    "All are 95% intervals. In tables they stand in small type under the value, "
    "unless both ends round to the same number."
)


def scope(digest: Digest) -> Part:
    facts = [(label, [said(fact)]) for label, fact in _about_the_model(digest)]
    facts += [(label, text(fact)) for label, fact in _about_the_run(digest)]
    blocks: list[Block] = [Facts(facts)]
    for title, markdown in _narrative(digest).items():
        blocks += [heading(4, title), Prose(markdown)]
    for name, response in digest.judged.unmatched.items():
        blocks.append(heading(4, said(f"Response to {name}, which this run does not raise")))
        blocks += review.treatment(response, overdue=False)
    return titled_part("scope", anchors.SCOPE, "Scope", blocks)


def _about_the_model(digest: Digest) -> list[tuple[str, str]]:
    model = digest.config.model
    facts = {
        "Model": digest.run.model_name,
        "Inventory id": model.id,
        "Version": model.version,
        "Kind": digest.run.model_kind,
        "Owner": model.owner,
        "Developer": model.developer,
        "Tier": model.tier,
        "Use": model.use,
        "Last review": model.last_review,
        "Next review": model.next_review,
    }
    return [(label, str(fact)) for label, fact in facts.items() if fact]


def _about_the_run(digest: Digest) -> list[tuple[str, str]]:
    run, data = digest.run, digest.config.data
    outcome = str(data.target)
    if data.event is not None:
        outcome += f", where {data.event} means default"
    facts = [("Outcome", outcome), ("Sample", run.sample_note)]
    if run.route:
        facts.append(("Altered rows", f"Scored by {run.route}."))
    if run.out_of_scope:
        facts.append(("Out of scope", listing(run.out_of_scope, len(run.out_of_scope))))
    facts += [("Caution", line) for line in digest.judged.incomplete_because + run.cautions]
    facts.append(("Intervals", _INTERVALS))
    return facts


def _narrative(digest: Digest) -> dict[str, str]:
    """Markdown by title."""
    narrative = digest.config.narrative
    given = {
        "Purpose": narrative.purpose,
        "Definition of default": narrative.default_definition,
        "Limitations": narrative.limitations,
    }
    return {title: markdown for title, markdown in given.items() if markdown}
