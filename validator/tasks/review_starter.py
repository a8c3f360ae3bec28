"""A review.yaml to fill in, with a place for each of a run's open findings."""

import json
import textwrap
from pathlib import Path

from validator.formats import one_line
from validator.policy.findings import Finding, Findings
from validator.policy.reviewing import fingerprint
from validator.report.digest import issues, with_symptoms
from validator.review import Response, Review
from validator.store import runs

USUAL_CHAPTERS = ["Conceptual soundness", "Data lineage", "Documentation", "Implementation"]
OPENING = """\
# Fill in what you need: blank keys are passed over. Text is Markdown. Put it in quotes if it holds
# a colon or a #, or begin it on the next line after a |.
# Then: validate report DIR --review THIS_FILE

of: {of}  # the decision applies to this model, data and findings alone

decision:
  outcome:{outcome}  # approved, approved_with_conditions or rejected
  opinion:{opinion}
  conditions:{conditions}
  date:{date}

people:
  prepared_by:{prepared_by}
  reviewed_by:{reviewed_by}
  approved_by:{approved_by}

# Your own. The severity is critical, high, medium or low.
findings:
#  - id: no-reject-inference
#    title: Declined applicants were ignored
#    severity: high
#    text: The development sample holds only booked loans.
#    owner: Retail risk
#    due: 2030-06-30"""
RESPONSES = """
# By finding id, or by rule id for all of a rule's findings. Each can also have a 'response' from
# the developer and your 'reply'; or be 'dismissed' or 'closed', with the reason.
responses:"""


def review_starter(folder: Path) -> str:
    run = runs.read_sealed(folder).run
    judged = run.findings
    lines = [OPENING.format(of=fingerprint(run.results.run, judged), **_signed(judged))]
    for finding in judged.review.findings if judged.review else []:
        lines.append(f"  - {_quoted(finding.model_dump(mode='json', exclude_none=True))}")
    lines += [RESPONSES, *_responses(judged), "", "chapters:  # Markdown, with tables and images"]
    regime = judged.pack.regime
    titles = regime.chapters if regime and regime.chapters else USUAL_CHAPTERS
    written = {one.title: one.text for one in judged.review.chapters} if judged.review else {}
    for title in dict.fromkeys([*written, *titles]):
        source = f"text: {_quoted(text)}" if (text := written.get(title)) else "file:"
        lines += [f"  - title: {_quoted(title)}", f"    {source}"]
    return "\n".join(lines) + "\n"


def _signed(judged: Findings) -> dict[str, str]:
    """What a review of this very run has said already, by key."""
    review = judged.review if judged.review and not judged.decision_note else Review()
    said = review.decision.model_dump(mode="json") | review.people.model_dump(mode="json")
    return {key: "" if value is None else f" {_quoted(value)}" for key, value in said.items()}


def _responses(judged: Findings) -> list[str]:
    lines = []
    for issue in with_symptoms(issues(judged)):
        for finding in issue.findings:
            if finding.open:
                about = f"Finding {issue.number} ({finding.level}): {issue.title}."
                lines += _entry(finding.id, f"{about} {finding.message}", finding.response)
    for finding in judged.earlier:
        if finding.trend == "not_reassessed":
            lines += _entry(finding.id, _still_open(finding), finding.response)
    for entry in judged.own:
        if entry.open:
            about = f"Finding {entry.label}: {entry.finding.title}"
            lines += _entry(entry.finding.id, about, entry.finding)
    return lines


def _still_open(finding: Finding) -> str:
    return f"Open from an earlier run, and not reassessed: {finding.message}"


def _entry(name: str, about: str, response: Response | None) -> list[str]:
    lines = textwrap.wrap(one_line(about), 100, initial_indent="  # ", subsequent_indent="  # ")
    known = response.model_dump(mode="json", exclude_none=True) if response else {}
    lines.append(f"  {_quoted(name)}:")
    for key in Response.model_fields:
        if key in known:
            lines.append(f"    {key}: {_quoted(known[key])}")
        elif key in ("severity", "owner", "due"):
            lines.append(f"    {key}:")
    return lines


def _quoted(value: object) -> str:
    """JSON is YAML, except for its way of escaping a letter in two halves."""
    text = json.dumps(value, ensure_ascii=False)
    return "".join(letter if letter.isprintable() else f"\\U{ord(letter):08x}" for letter in text)
