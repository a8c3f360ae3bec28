"""One page over all the models of a batch, worst first."""

from pathlib import Path

from pydantic import BaseModel

from validator.config import ReportSettings
from validator.errors import InputError
from validator.report import digest
from validator.report.drawing import Painter
from validator.report.pages import environment
from validator.store import runs

_WORST_FIRST = ("fail", "error", "incomplete", "warn", "pass")


class Line(BaseModel):
    name: str
    verdict: str
    problem: str = ""
    previous: str | None = None
    folder: str | None = None
    report: str | None = None
    evidence_id: str | None = None
    failed: int = 0
    warned: int = 0
    waived: int = 0
    new: int = 0
    headline: str = ""


def _line(name: str, outcome: Path | str, store: Path) -> Line:
    try:
        if isinstance(outcome, str):
            raise InputError(outcome)
        sealed = runs.read_sealed(outcome)
    except InputError as error:
        return Line(name=name, verdict="error", problem=str(error))
    run = sealed.run
    issues, judged, folder = digest.issues(run), run.findings, outcome.relative_to(store).as_posix()
    statuses = [issue.worst.status for issue in issues]
    return Line(
        name=name,
        verdict=judged.verdict,
        problem=" ".join(judged.incomplete_because[:1]),
        previous=judged.changes.baseline_verdict if judged.changes else None,
        folder=folder,
        report=next(
            (
                f"{folder}/{file}"
                for file in ("report.html", "report.pdf")
                if (outcome / file).exists()
            ),
            None,
        ),
        evidence_id=sealed.as_input.sha256,
        failed=statuses.count("fail"),
        warned=statuses.count("warn"),
        waived=statuses.count("waived"),
        new=sum(issue.trend in ("new", "worse") for issue in issues),
        headline=f"{issues[0].title}. {issues[0].worst.message}" if issues else "",
    )


def summarise(outcomes: dict[str, Path | str], store: Path) -> list[Line]:
    """Each outcome is a run's folder, or the reason why there is none."""
    lines = [_line(name, outcome, store) for name, outcome in outcomes.items()]
    return sorted(
        lines, key=lambda line: (_WORST_FIRST.index(line.verdict), -line.failed, -line.warned)
    )


def portfolio_page(title: str, label: str, lines: list[Line], way_to_store: str) -> bytes:
    look = ReportSettings()
    template = environment(look, Painter(look.colour)).get_template("portfolio.html")
    return template.render(
        title=title, label=label, lines=lines, way_to_store=way_to_store
    ).encode()
