"""One page over all the models of a batch, worst first."""

from collections import Counter
from pathlib import Path

from pydantic import BaseModel

from validator.formats import BLANK, plural
from validator.report import digest
from validator.report.outline.blocks import (
    Cell,
    Page,
    Paragraph,
    Row,
    Table,
    cell,
    heading,
    lead,
    number_cell,
)
from validator.report.outline.spans import Span, badge, bold, code, status_name, text
from validator.report.pages import plain_template
from validator.store import runs

_WORST_FIRST = ("fail", "error", "incomplete", "warn", "pass")


class Line(BaseModel):
    name: str
    verdict: str
    problem: str = ""
    cautions: list[str] = []
    previous: str | None = None
    folder: str | None = None
    report: str | None = None
    evidence_id: str | None = None
    failed: int = 0
    warned: int = 0
    waived: int = 0
    new: int = 0
    headline: str = ""


def line_without_run(name: str, problem: str) -> Line:
    return Line(name=name, verdict="error", problem=problem)


def line_of_run(name: str, folder: Path, store: Path) -> Line:
    """Raises InputError if the folder holds no run, or one that was altered."""
    sealed = runs.read_sealed(folder)
    judged = sealed.run.findings
    issues = [issue for issue in digest.issues(judged) if issue.gravest.open]
    statuses = [issue.gravest.status for issue in issues]
    place = folder.relative_to(store).as_posix()
    reports = [file for file in ("report.html", "report.pdf") if (folder / file).exists()]
    return Line(
        name=name,
        verdict=judged.verdict,
        problem=next(iter(judged.incomplete_because), ""),
        cautions=digest.cautions_of(judged),
        previous=judged.changes.baseline_verdict if judged.changes else None,
        folder=place,
        report=f"{place}/{reports[0]}" if reports else None,
        evidence_id=sealed.as_input.sha256,
        failed=statuses.count("fail"),
        warned=statuses.count("warn"),
        waived=statuses.count("waived"),
        new=sum(issue.trend in ("new", "worse") for issue in issues),
        headline=f"{issues[0].title}. {issues[0].worst.message}" if issues else "",
    )


def worst_first(lines: list[Line]) -> list[Line]:
    def rank(line: Line) -> tuple[int, int, int]:
        return _WORST_FIRST.index(line.verdict), -line.failed, -line.warned

    return sorted(lines, key=rank)


def portfolio_page(title: str, label: str, lines: list[Line], way_to_store: str) -> bytes:
    counts = map(number_cell, ("Failed", "Warned", "Waived", "New or worse"))
    head = [cell("Model"), cell("Outcome"), cell("Previous"), *counts, cell("What matters most")]
    rows = [_row(line, place, way_to_store) for place, line in enumerate(lines, 1)]
    blocks = [
        Paragraph(text(f"Model validation portfolio · {label}"), "kicker"),
        heading(1, title),
        _opening(lines),
        Table(head, rows),
    ]
    page = Page(f"{title}: {label}", blocks)
    return plain_template("portfolio.html").render(page=page).encode()


def _opening(lines: list[Line]) -> Paragraph:
    verdicts = sorted(Counter(line.verdict for line in lines).items())
    counts = ", ".join(f"{count} {status_name(verdict).lower()}" for verdict, count in verdicts)
    return lead(
        f"{plural(len(lines), 'model')}: {counts}. Counts are of rules. "
        "These are the outcomes of rules; decisions on the models are a person's."
    )


def _row(line: Line, place: int, way_to_store: str) -> Row:
    report = way_to_store + line.report if line.report else ""
    cells = [
        Cell([Span(line.name, file=report)], "name"),
        Cell([badge(line.verdict)], order=place),
        cell(badge(line.previous) if line.previous else BLANK),
    ]
    for count in (line.failed, line.warned, line.waived, line.new):
        cells.append(number_cell(str(count) if line.folder else BLANK))
    footnote = text("Evidence id ", code(line.evidence_id)) if line.evidence_id else []
    cautions = [bold(f"{caution} ") for caution in line.cautions]
    headline = line.headline
    for caution in line.cautions:
        headline = headline.removeprefix(caution)
    cells.append(Cell(text(*cautions, f"{line.problem} {headline}"), footnote=footnote))
    return Row(cells)
