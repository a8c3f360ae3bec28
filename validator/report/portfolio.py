"""One page over all the models of a batch, for a head of risk. The worst comes first."""

import datetime
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from validator.errors import InputError
from validator.formats import BLANK, count, listing, plural, show
from validator.policy.findings import SEVERITY, Findings
from validator.report import digest, exports
from validator.report.chronicle import data_date
from validator.report.outline.blocks import (
    Block,
    Cell,
    Page,
    Paragraph,
    Row,
    Table,
    cell,
    heading,
    lead,
    note,
    number_cell,
)
from validator.report.outline.hints import split_hints
from validator.report.outline.review import DECISIONS, GRAVE, own_findings
from validator.report.outline.spans import (
    LINE_BREAK,
    Span,
    Text,
    badge,
    bold,
    status_name,
    text,
    words_of,
)
from validator.report.pages import plain_template, standalone
from validator.review import Response
from validator.store import runs
from validator.timeline import moment

_WORST_FIRST = ("fail", "error", "incomplete", "warn", "pass")
HISTORIES = "batches/history"  # in the store, with a page for each model
_STANDING = {"tier", "owner", "exposure", "data_date", "next_review", "review_overdue"}
_STANDING |= {"own_findings", "overdue", "waivers"}


class Line(BaseModel):
    name: str
    verdict: str
    problem: str = ""
    cautions: list[str] = []
    previous: str | None = None
    folder: str | None = None
    report: str | None = None
    history: str | None = None
    evidence_id: str | None = None
    failed: int = 0
    warned: int = 0
    waived: int = 0
    new: int = 0
    headline: str = ""
    tier: str | None = None
    owner: str | None = None
    exposure: float | None = None
    data_date: str | None = None
    decision: str | None = None
    next_review: str | None = None
    review_overdue: bool = False
    own_findings: int = 0  # that are open
    overdue: list[str] = []  # findings, in words
    waivers: list[str] = []

    @property
    def trend(self) -> str:
        if self.previous is None or self.folder is None:
            return "first run" if self.folder else BLANK
        step = SEVERITY[self.verdict] - SEVERITY[self.previous]
        if step:
            return "better" if step > 0 else "worse"
        return "new findings" if self.new else "unchanged"


def line_without_run(name: str, problem: str, last: Path | None) -> Line:
    """What was overdue or waived at the model's `last` run still is."""
    standing: dict[str, Any] = {}
    if last:
        with suppress(InputError):
            standing = line_of_run(name, last, last.parent.parent).model_dump(include=_STANDING)
    return Line(name=name, verdict="error", problem=problem, **standing)


def line_of_run(name: str, folder: Path, store: Path) -> Line:
    """Raises InputError if the folder holds no run, or one that was altered."""
    sealed = runs.read_sealed(folder)
    run, judged = sealed.run.results.run, sealed.run.findings
    model = run.settings.model
    issues = [issue for issue in digest.issues(judged) if issue.gravest.open]
    statuses = [issue.gravest.status for issue in issues]
    place = folder.relative_to(store)
    reports = [
        file for file in ("report.html", "report.pdf", "report.docx") if (folder / file).exists()
    ]
    due = moment(model.next_review)
    return Line(
        name=name,
        verdict=judged.verdict,
        problem=next(iter(judged.incomplete_because), ""),
        cautions=digest.cautions_of(judged),
        previous=judged.changes.baseline_verdict if judged.changes else None,
        folder=place.as_posix(),
        report=(place / reports[0]).as_posix() if reports else None,
        history=f"{HISTORIES}/{place.parent.name}.html",
        evidence_id=sealed.as_input.sha256,
        failed=statuses.count("fail"),
        warned=statuses.count("warn"),
        waived=statuses.count("waived"),
        new=sum(issue.trend in ("new", "worse") for issue in issues),
        headline=_headline(judged, issues),
        tier=model.tier,
        owner=model.owner,
        exposure=run.samples["validation"].exposure,
        data_date=data_date(run),
        decision=judged.decision.outcome,
        next_review=model.next_review,
        review_overdue=isinstance(due, datetime.date) and due < datetime.date.today(),
        own_findings=sum(own.open for own in judged.own),
        overdue=_overdue(judged),
        waivers=_waivers(judged),
    )


def _headline(judged: Findings, issues: list[digest.Issue]) -> str:
    own = [one.finding for one in own_findings(judged) if one.open]
    leading = [one for one in issues if one.gravest.status != "waived" and not one.is_ended]
    if own and (own[0].severity in GRAVE or not leading):
        return f"{own[0].title.rstrip('.')} (the validator's finding)."
    return f"{leading[0].title}. {leading[0].worst.message}" if leading else ""


def _title(judged: Findings, rule_id: str) -> str:
    rule = judged.pack.rule(rule_id)
    return rule.headline if rule else rule_id


def _overdue(judged: Findings) -> list[str]:
    """As of today, which may be long after the run. A rule counts once, as in the report."""
    late: dict[str, tuple[str, list[str]]] = {}

    def add(name: str, title: str, response: Response | None) -> None:
        if response and response.is_overdue(datetime.date.today()):
            _, terms = late.setdefault(name, (title, []))
            terms.append(f"{response.owner or 'no owner'}, due {response.due}")

    for own in judged.own:
        add(own.label, own.finding.title, own.finding)
    notes = [finding for finding in judged.findings if finding.status == "note"]
    for finding in judged.unresolved + notes:
        add(finding.rule, _title(judged, finding.rule), finding.response)
    return [f"{title} ({'; '.join(dict.fromkeys(terms))})" for title, terms in late.values()]


def _waivers(judged: Findings) -> list[str]:
    return [
        f"{_title(judged, finding.rule)}: by {waiver.approver} until {waiver.expires}. "
        f"{waiver.reason}"
        for finding, waiver in digest.one_for_each_waiver(judged.findings)
    ]


def worst_first(lines: list[Line]) -> list[Line]:
    def rank(line: Line) -> tuple[int, int, int]:
        return _WORST_FIRST.index(line.verdict), -line.failed, -line.warned

    return sorted(lines, key=rank)


def portfolio_files(title: str, label: str, lines: list[Line]) -> dict[str, bytes]:
    """The latest batch, in every format."""

    def page_for(medium: str) -> Page:  # a PDF travels without the store, so it has no links
        return _page(title, label, lines, "" if medium == "screen" else None)

    rows = [_for_workbook(line) for line in lines]
    sheet = exports.Sheet("portfolio", f"{title}: {label}", list(rows[0]), rows)
    files = standalone("portfolio", page_for, "portfolio.html")
    files["portfolio.xlsx"] = exports.workbook_of([sheet])
    return files


def portfolio_page(title: str, label: str, lines: list[Line], way_to_store: str) -> bytes:
    page = _page(title, label, lines, way_to_store)
    return plain_template("portfolio.html").render(page=page).encode()


def _page(title: str, label: str, lines: list[Line], way_to_store: str | None) -> Page:
    head = [
        *map(cell, ("Model", "Tier", "Owner")),
        *map(number_cell, ("Exposure", "Data to")),
        *map(cell, ("Trend", "Decision", "Next review", "What matters most", "Outcome")),
    ]
    blocks: list[Block] = [
        Paragraph(text(f"Model validation portfolio · {label}"), "kicker"),
        heading(1, title),
        _opening(lines),
        Table(head, [_row(line, way_to_store) for line in lines]),
        note("Outcomes are those of the rules. Decisions on the models are a person's."),
        *_listed("Overdue findings", [(line.name, line.overdue) for line in lines]),
        *_listed("What was waived", [(line.name, line.waivers) for line in lines]),
    ]
    return Page(f"{title}: {label}", blocks)


def _opening(lines: list[Line]) -> Paragraph:
    verdicts = Counter(line.verdict for line in lines)
    words = {"error": "not validated"}
    counts = [
        f"{verdicts[verdict]} {words.get(verdict, status_name(verdict).lower())}"
        for verdict in _WORST_FIRST
        if verdicts[verdict]
    ]
    reviews = plural(sum(line.review_overdue for line in lines), "review")
    findings = plural(sum(len(line.overdue) for line in lines), "finding")
    return lead(
        f"{plural(len(lines), 'model')}: {', '.join(counts)}. Overdue: {reviews} and {findings}."
    )


def _row(line: Line, way_to_store: str | None) -> Row:
    def leading_to(file: str | None) -> str:
        return way_to_store + file if file and way_to_store is not None else ""

    name = [Span(line.name, "bold", file=leading_to(line.report))]
    if history := leading_to(line.history):
        name += text(LINE_BREAK, Span("History", "quiet", file=history))
    review = text(line.next_review or BLANK)
    if line.review_overdue:
        review += [LINE_BREAK, badge("overdue")]
    before = text(f"was {status_name(line.previous).lower()}") if line.previous else []
    cells = [
        Cell(name, "name"),
        cell(line.tier or BLANK),
        cell(line.owner or BLANK),
        number_cell(show(line.exposure, "count"), line.exposure),
        number_cell(line.data_date or BLANK),
        Cell(text(line.trend), footnote=before),
        cell(DECISIONS[line.decision] if line.folder else BLANK),
        Cell(review),
        Cell(_what_matters(line), footnote=text(_counts(line))),
        cell(badge(line.verdict) if line.folder else Span("Not validated", "badge", "error")),
    ]
    return Row(cells)


def _what_matters(line: Line) -> Text:
    headline = line.headline
    for caution in line.cautions:
        headline = headline.removeprefix(caution)
    cautions = [bold(f"{split_hints(caution)[0]} ") for caution in line.cautions]
    return text(*cautions, split_hints(f"{line.problem} {headline}".strip())[0])


def _counts(line: Line) -> str:
    counts = {
        "failed": line.failed,
        "warned": line.warned,
        "waived": line.waived,
        "new or worse": line.new,
        "from the validator": line.own_findings,
        "overdue": len(line.overdue),
    }
    stated = [f"{count(number)} {word}" for word, number in counts.items() if number]
    return f"Findings: {listing(stated, len(counts))}." if stated else ""


def _listed(title: str, by_model: list[tuple[str, list[str]]]) -> list[Block]:
    rows = [Row([Cell(text(name), "name"), cell(one)]) for name, own in by_model for one in own]
    return [heading(2, title), Table([cell("Model"), cell("Finding")], rows)] if rows else []


def _for_workbook(line: Line) -> dict[str, object]:
    return {
        "Model": line.name,
        "Tier": line.tier,
        "Owner": line.owner,
        "Exposure": line.exposure,
        "Data to": line.data_date,
        "Outcome": status_name(line.verdict) if line.folder else "Not validated",
        "Previous": line.previous and status_name(line.previous),
        "Trend": line.trend,
        "Decision": DECISIONS[line.decision] if line.folder else None,
        "Next review": line.next_review,
        "Review overdue": line.review_overdue,
        "Failed": line.failed,
        "Warned": line.warned,
        "Waived": line.waived,
        "New or worse": line.new,
        "Validator's findings": line.own_findings,
        "Overdue findings": "\n".join(line.overdue),
        "What was waived": "\n".join(line.waivers),
        "What matters most": words_of(_what_matters(line)),
    }
