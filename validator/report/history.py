"""The history of each model in a folder of runs."""

import datetime
from dataclasses import dataclass
from pathlib import Path

from validator.errors import InputError
from validator.formats import count, plural, show
from validator.policy.comparability import not_comparable
from validator.policy.findings import JudgedRun
from validator.policy.tracking import Unresolved, unresolved_after
from validator.report.outline.blocks import (
    Block,
    Caution,
    Figure,
    Page,
    Row,
    Table,
    cell,
    heading,
    lead,
    note,
    number_cell,
)
from validator.report.outline.spans import badge, bold, code, text
from validator.report.pages import standalone
from validator.report.trends import trend_charts
from validator.store import evidence, lineage, runs

TITLE = "Validation history"


@dataclass(frozen=True)
class Stored:
    folder: str
    run: JudgedRun
    intact: bool  # its files match its manifest


def history_files(folder: Path) -> dict[str, bytes]:
    found, unreadable = _read(folder)
    models = [
        [_stored(path, found[path], folder) for path in paths] for paths in lineage.by_model(found)
    ]
    page = _page(models, unreadable)
    return standalone("history.html", "history", lambda medium: page)


def _read(folder: Path) -> tuple[dict[Path, JudgedRun], list[str]]:
    """The runs, and why others could not be read."""
    found = {}
    unreadable = []
    for path in runs.run_folders(folder):
        try:
            found[path] = runs.read_run(path)
        except InputError as error:
            unreadable.append(str(error))
    if not found:
        problem = f"{folder} holds no runs, in it or up to two folders down."
        raise InputError(" ".join([problem, *unreadable[:1]]))
    return found, unreadable


def _stored(path: Path, run: JudgedRun, top: Path) -> Stored:
    _, problems = evidence.inspect(path)
    return Stored(path.relative_to(top).as_posix(), run, intact=not problems)


def _page(models: list[list[Stored]], unreadable: list[str]) -> Page:
    blocks: list[Block] = [heading(1, TITLE)]
    if unreadable:
        blocks.append(Caution([text(f"Left out: {reason}") for reason in unreadable]))
    names = [history[-1].run.results.run.model_name for history in models]
    if len(set(names)) < len(names):
        blocks.append(
            note(
                "Some models here share a name. Runs form one history if they have the same ",
                code("model.id"),
                ", batch folder or model file, or if one is the baseline of the other.",
            )
        )
    titled = []
    for name, history in zip(names, models, strict=True):
        title = name if names.count(name) == 1 else f"{name} ({_distinction(history)})"
        titled.append((title, history))
    for title, history in sorted(titled, key=lambda pair: pair[0]):
        blocks += [heading(2, title), *_history(history)]
    return Page(TITLE, blocks)


def _distinction(history: list[Stored]) -> str:
    """What tells a model from others of its name: its id, or else its latest run's folder."""
    ids = (stored.run.results.run.settings.model.id for stored in history)
    return next(filter(None, ids), history[-1].folder)


def _history(history: list[Stored]) -> list[Block]:
    judged = [stored.run for stored in history]
    apart = [not_comparable(run.results, judged[-1].results) for run in judged]
    latest = judged[-1]
    still_open = sorted(unresolved_after(judged), key=lambda item: (-_days(item), -item.runs))
    opening = lead(
        f"The latest of {plural(len(history), 'run')} ended in ",
        badge(latest.findings.verdict),
        f", with {plural(len(still_open), 'open finding')}.",
    )
    blocks: list[Block] = [opening, _runs_table(history)]
    if still_open:
        blocks.append(_open_table(still_open))
    blocks += map(Figure, trend_charts(judged))
    for stored, reasons in zip(history, apart, strict=True):
        for check, reason in reasons.items():
            title = latest.results.checks[check].title
            blocks.append(note(f"{stored.folder}: {title} is not drawn, because later {reason}."))
    return blocks


def _runs_table(history: list[Stored]) -> Table:
    head = [
        number_cell("Run"),
        *map(cell, ("Folder", "Made", "Period")),
        *map(number_cell, ("Rows", "Defaults")),
        *map(cell, ("Outcome", "Files")),
    ]
    rows = [_run_row(number, stored) for number, stored in enumerate(history, 1)]
    return Table(head, rows, "Runs")


def _run_row(number: int, stored: Stored) -> Row:
    run, judged = stored.run.results.run, stored.run.findings
    sample = run.samples["validation"]
    cells = [
        number_cell(str(number)),
        cell(stored.folder),
        cell(run.created[:10]),
        cell(show(sample.period, "text")),
        number_cell(count(sample.rows)),
        number_cell(show(sample.defaults, "count")),
        cell(badge(judged.verdict), ", with waivers" if judged.count("waived") else ""),
        cell("intact" if stored.intact else bold("altered")),
    ]
    return Row(cells)


def _open_table(still_open: list[Unresolved]) -> Table:
    head = [
        *map(cell, ("Finding", "Status", "Open since")),
        *map(number_cell, ("Age in days", "Runs")),
        cell("Last seen"),
    ]
    return Table(head, [_open_row(aged) for aged in still_open], "Open findings, oldest first")


def _open_row(aged: Unresolved) -> Row:
    finding = aged.finding
    remark = " (not reassessed)" if finding.trend == "not_reassessed" else ""
    cells = [
        cell(code(finding.id)),
        cell(badge(finding.level), remark),
        cell(aged.since[:10]),
        number_cell(str(_days(aged))),
        number_cell(str(aged.runs)),
        cell(finding.message),
    ]
    return Row(cells)


def _days(item: Unresolved) -> int:
    return (datetime.datetime.now(datetime.UTC) - datetime.datetime.fromisoformat(item.since)).days
