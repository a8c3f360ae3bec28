"""The history of each model in a folder of runs."""

import os
from dataclasses import dataclass
from pathlib import Path

from validator.errors import InputError
from validator.formats import BLANK, count, plural, show
from validator.policy.findings import JudgedRun
from validator.policy.lives import Life, lives
from validator.report.chronicle import Entry, chronicle, data_date, days_between
from validator.report.digest import ENDINGS, waiver_terms
from validator.report.outline.blocks import (
    Block,
    Caution,
    Cell,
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
from validator.report.outline.spans import LINE_BREAK, Span, Text, badge, bold, code, quiet, text
from validator.report.pages import plain_template, standalone
from validator.report.trends import breaks, trend_charts
from validator.store import evidence, lineage, runs

TITLE = "Validation history"
ID_SHOWN = 8  # characters of an evidence id


@dataclass(frozen=True)
class _Places:
    top: Path  # the folder of runs
    out: Path  # where the page will lie

    def name(self, entry: Entry) -> str:
        return entry.path.relative_to(self.top).as_posix()

    def link(self, words: str, entry: Entry) -> Span:
        """To the run's report, or else to its findings."""
        reports = (entry.path / name for name in ("report.html", "report.pdf"))
        file = next(filter(Path.exists, reports), entry.path / "findings.json")
        try:
            way = os.path.relpath(file.resolve(), self.out.resolve())
        except ValueError:  # they are on different drives
            return Span(words)
        return Span(words, file=Path(way).as_posix())


def history_files(folder: Path, out: Path) -> dict[str, bytes]:
    found, unreadable = _read(folder)
    models = [chronicle({path: found[path] for path in paths}) for paths in lineage.by_model(found)]
    page = _page(models, unreadable, _Places(folder, out))
    return standalone("history", lambda medium: page)


def brief_history(folder: Path, out: Path) -> bytes:
    """The page of one model's runs. It has no charts, which would slow a batch."""
    found, unreadable = _read(folder)
    page = _page([chronicle(found)], unreadable, _Places(folder, out), with_charts=False)
    return plain_template().render(page=page).encode()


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


def _page(
    models: list[list[Entry]], unreadable: list[str], places: _Places, with_charts: bool = True
) -> Page:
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
        title = name if names.count(name) == 1 else f"{name} ({_distinction(history, places)})"
        titled.append((title, history))
    for title, history in sorted(titled, key=lambda pair: pair[0]):
        blocks += [heading(2, title), *_history(history, places, with_charts)]
    return Page(TITLE, blocks)


def _distinction(history: list[Entry], places: _Places) -> str:
    """What tells a model from others of its name: its id, or else its latest run's folder."""
    ids = (entry.run.results.run.settings.model.id for entry in history)
    return next(filter(None, ids), places.name(history[-1]))


def _history(history: list[Entry], places: _Places, with_charts: bool) -> list[Block]:
    found = lives([entry.run for entry in history])
    still_open = [life for life in found if life.closed is None]
    closed = [life for life in found if life.closed is not None]
    opening = lead(
        f"The latest of {plural(len(history), 'run')} ended in ",
        badge(history[-1].run.findings.verdict),
        f", with {plural(len(still_open), 'open finding')}.",
    )
    blocks: list[Block] = [opening, _runs_table(history, places)]
    if still_open:
        blocks.append(_open_table(still_open, history, places))
    if with_charts:
        blocks += map(Figure, trend_charts(history))
        blocks += map(note, breaks(history))
    if closed:
        blocks.append(_closed_table(closed, history, places))
    return blocks


def _runs_table(history: list[Entry], places: _Places) -> Table:
    head = [
        *map(cell, ("Date", "Run", "Model", "Period")),
        *map(number_cell, ("Rows", "Defaults")),
        *map(cell, ("Outcome", "Evidence id", "Its baseline's")),
    ]
    table = Table(head, [_run_row(entry, places) for entry in history], "Runs")
    table.note = "A run's date is its as-of date, or else the latest in its data."
    if not all(data_date(entry.run.results.run) for entry in history):
        table.note += " Where the data have none, it is the day on which the run was made."
    return table


def _run_row(entry: Entry, places: _Places) -> Row:
    run = entry.run.results.run
    judged = entry.run.findings
    sample = run.samples["validation"]
    evidence_id, problems = evidence.inspect(entry.path)
    cells = [
        cell(entry.date),
        cell(places.link(places.name(entry), entry), LINE_BREAK, quiet(f"made {run.created[:10]}")),
        cell(bold(f"{entry.model}, new") if entry.new_model else entry.model),
        cell(show(sample.period, "text")),
        number_cell(count(sample.rows)),
        number_cell(show(sample.defaults, "count")),
        cell(badge(judged.verdict), ", with waivers" if judged.count("waived") else ""),
        cell(bold("altered")) if problems else _id_cell(evidence_id),
        _id_cell(run.baseline_evidence_id),
    ]
    return Row(cells)


def _id_cell(evidence_id: str | None) -> Cell:
    return cell(code(evidence_id[:ID_SHOWN]) if evidence_id else BLANK)


def _open_table(still_open: list[Life], history: list[Entry], places: _Places) -> Table:
    head = [
        *map(cell, ("Finding", "Status")),
        number_cell("Opened"),
        cell("Waived"),
        *map(number_cell, ("Age in days", "Runs")),
    ]
    rows = []
    for life in sorted(still_open, key=lambda life: (life.opened, life.finding.severity)):
        finding = life.finding
        remark = " (not reassessed)" if finding.trend == "not_reassessed" else ""
        cells = [
            _finding_cell(life),
            cell(badge(finding.level), remark),
            _opened_cell(life, history, places),
            _waivers_cell(life, history, places),
            number_cell(show(days_between(history[life.opened], history[-1]), "count")),
            number_cell(str(life.runs)),
        ]
        rows.append(Row(cells))
    return Table(head, rows, "Open findings, oldest first", note="Ages are as at the latest run.")


def _closed_table(closed: list[Life], history: list[Entry], places: _Places) -> Table:
    head = [
        *map(cell, ("Finding", "Last status")),
        number_cell("Opened"),
        *map(cell, ("Waived", "Closed")),
    ]
    rows = []
    for life in sorted(closed, key=lambda life: -(life.closed or 0)):
        end = history[life.closed or 0]
        how = text(LINE_BREAK, quiet(ENDINGS[life.ending])) if life.ending else []
        cells = [
            _finding_cell(life),
            cell(badge(life.finding.level)),
            _opened_cell(life, history, places),
            _waivers_cell(life, history, places),
            cell(places.link(end.date, end), *how),
        ]
        rows.append(Row(cells))
    return Table(head, rows, "Closed findings, latest first")


def _finding_cell(life: Life) -> Cell:
    return cell(code(life.finding.id), LINE_BREAK, life.finding.message)


def _opened_cell(life: Life, history: list[Entry], places: _Places) -> Cell:
    first = history[life.opened]
    link = places.link(first.date, first)
    if life.since < min(entry.run.results.run.created for entry in history):
        return Cell(text("before ", link), "number")
    return Cell([link], "number")  # which keeps a date on one line


def _waivers_cell(life: Life, history: list[Entry], places: _Places) -> Cell:
    lines: Text = []
    for place, waiver in life.waivers:
        entry = history[place]
        terms = f" by {waiver.approver}, {waiver_terms(waiver)}"
        lines += text(LINE_BREAK, places.link(entry.date, entry), terms)
    return Cell(lines[1:] or text(BLANK))
