"""The appendices: rules, a supervisor's expectations, methods and provenance."""

from validator.formats import show
from validator.policy.rules import Regime
from validator.report.digest import Digest
from validator.report.outline import anchors
from validator.report.outline.blocks import (
    Block,
    Cell,
    Facts,
    Items,
    Paragraph,
    Part,
    Row,
    Table,
    cell,
    paragraph,
    titled_part,
)
from validator.report.outline.rulebook import rulebook
from validator.report.outline.spans import LINE_BREAK, Span, Text, badge, bold, code, italic, text
from validator.results import CheckResult, InputFile
from validator.store.evidence import LIMITS_OF_PROOF

_NO_CLAIM = "This table shows where evidence lies. It makes no claim of compliance."


def appendices(digest: Digest) -> list[Part]:
    """The last two are the methods and the provenance."""
    parts = [rulebook(digest)]
    if regime := digest.judged.pack.regime:
        parts.append(_regime(regime, digest))
    return [*parts, _methods(digest), _provenance(digest)]


def for_the_operator(hints: list[str]) -> list[Part]:
    """The sentences of the report that name an option or a setting, in full."""
    if not hints:
        return []
    opening = paragraph("These say how the next run can be given what this one lacked or assumed.")
    blocks: list[Block] = [opening, Items([text(hint) for hint in hints], "sources")]
    return [titled_part("appendix", "operator", "Appendix: notes for the operator", blocks)]


def _regime(regime: Regime, digest: Digest) -> Part:
    head = [cell("Expectation"), cell("Evidence here"), cell("Only a person can supply")]
    rows = [
        Row([cell(line.expects), _evidence(line.evidence, digest), cell(line.person)])
        for line in regime.expectations
        if not _is_for_another_model(line.evidence, digest)
    ]
    blocks = [
        paragraph(f"{regime.note} {_NO_CLAIM}"),
        Table(head, rows, "Expectations and evidence"),
    ]
    return titled_part("appendix", "regime", f"Appendix: {regime.title}", blocks)


def _is_for_another_model(checks: list[str], digest: Digest) -> bool:
    """An expectation's first check says which kind of model it is about."""
    first = digest.checks.get(checks[0]) if checks else None
    return first is not None and not first.expected


def _evidence(checks: list[str], digest: Digest) -> Cell:
    if checks and digest.need_model.keys() >= set(checks):
        return cell("Not applicable to scores.")
    lines: Text = []
    for name in checks:
        if name in digest.need_model:
            continue
        if section := digest.sections.get(name):
            title = Span(section.check.title, link=anchors.of_check(name))
            caveat = " in part not assessed" if section.passed_in_part else ""
            lines += text(title, " ", badge(section.status), caveat, LINE_BREAK)
        else:
            lines += text(f"{name.replace('_', ' ').capitalize()}: not run", LINE_BREAK)
    return Cell(lines or text("None."))


def _methods(digest: Digest) -> Part:
    measured = [check for check in digest.checks.values() if check.status == "measured"]
    blocks: list[Block] = [_method(check) for check in measured]
    return titled_part("appendix", "methods", "Appendix: methods", blocks)


def _method(check: CheckResult) -> Paragraph:
    line = text(bold(f"{check.title}."), f" {check.method}")
    settings = []
    for name, value in check.parameters.items():
        if value not in (None, {}, []):
            spelt = show(value, "flag") if isinstance(value, bool) else value
            settings.append(f"{name.replace('_', ' ')} {spelt}")
    if settings:
        line += text(" ", italic(f"Settings: {'; '.join(settings)}."))
    return Paragraph(line)


def _provenance(digest: Digest) -> Part:
    run = digest.run
    made = run.created[:19].replace("T", " ")
    rows = [
        ("Made", text(f"{made} UTC, with seed {run.seed}")),
        ("To run again", text(code(run.command))),
    ]
    if "source run" in run.inputs:
        rows.append(("Judged again", _judged_again(digest.judged.judged_on)))
    for role, file in run.inputs.items():
        rows.append((role.capitalize(), text(file.name, LINE_BREAK, code(_identity(role, file)))))
    software = ", ".join(f"{name} {release}" for name, release in run.versions.items())
    rows.append(("Software", text(software)))
    if run.confinement:
        layers = " and ".join(run.confinement)
        rows.append(("Confinement", text(f"The model file ran in a process held by {layers}.")))
    proof = (
        " checks this folder against its manifest, and can confirm the numbers by running again. "
    )
    rows.append(("Evidence", text(code("validate verify"), proof + LIMITS_OF_PROOF)))
    return titled_part("appendix", "provenance", "Appendix: provenance", [Facts(rows)])


def _judged_again(date: str) -> Text:
    return text(
        f"On {date}, by ",
        code("validate report"),
        " from the source run below. "
        "The rules, waivers and baseline listed are those of this judgement.",
    )


def _identity(role: str, file: InputFile) -> str:
    if not file.sha256:
        return "cannot be hashed"
    if role in ("baseline", "source run"):
        return f"Evidence id {file.sha256}"
    return f"SHA-256 {file.sha256}"
