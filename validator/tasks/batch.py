"""Validates an inventory. The store is OUT/MODEL/LABEL, with each batch's page in OUT/batches."""

import datetime
import re
import threading
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from validator.errors import InputError, brief
from validator.report import portfolio
from validator.report.history import brief_history
from validator.store import runs
from validator.store.folder import replace_file
from validator.tasks.cluster import on_cluster
from validator.tasks.inventory import Job, read_inventory
from validator.tasks.resuming import Fingerprints, last_run
from validator.tasks.worker import Assignment, Outcome, Worker, usual_workers


@dataclass(frozen=True)
class Batch:
    lines: list[portfolio.Line]  # one a model, worst first
    page: Path
    refusals: list[str]  # why the last runs of some models were refused as baselines


class _State(BaseModel):
    label: str
    finished: bool = False
    fingerprints: dict[str, str] = {}


@dataclass(frozen=True)
class _Store:
    root: Path
    baseline: Path | None  # another store, which may hold a model's last run

    @property
    def records(self) -> Path:
        return self.root / "batches"

    def run_folder(self, job: Job, label: str) -> Path:
        return self.root / job.folder / label

    def histories(self, job: Job) -> list[Path]:
        """Where the model's earlier runs are."""
        return [store / job.folder for store in (self.root, self.baseline) if store]

    def save(self, state: _State) -> None:
        replace_file(self.records / f"{state.label}.json", state.model_dump_json(indent=1).encode())


def run_batch(
    inventory: Path,
    out: Path,
    progress: Callable[[str], None],
    label: str | None = None,
    baseline: Path | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    as_of: str | None = None,
    review: Path | None = None,
) -> Batch:
    title, jobs = read_inventory(inventory, as_of, review)
    if label and not re.fullmatch(r"\w[\w.-]*", label):
        raise InputError("--label may hold letters, digits, dots and dashes.")
    if baseline and not baseline.is_dir():
        raise InputError(f"--baseline: there is no folder {baseline}.")
    store = _Store(out.resolve(), baseline)
    with _lock(out, store.records):
        state = _begin(store, jobs, label)
        work, refusals = _assign(store, jobs, state.label)
        progress(f"Batch {state.label}: {len(work)} of {len(jobs)} models to run")
        problems = _carry_out(work, workers, scheduler, progress) | refusals
        lines = [_line(store, job, state.label, problems.get(job.name)) for job in jobs]
        lines = portfolio.worst_first(lines)
        _write_pages(store, title, state.label, lines)
        state.finished = True
        store.save(state)
    return Batch(lines, out / "portfolio.html", list(refusals.values()))


def _write_pages(store: _Store, title: str, label: str, lines: list[portfolio.Line]) -> None:
    histories = store.root / portfolio.HISTORIES
    histories.mkdir(exist_ok=True)
    for line in lines:
        if line.history and line.folder:
            page = brief_history((store.root / line.folder).parent, histories)
            replace_file(store.root / line.history, page)
    replace_file(
        store.records / f"{label}.html", portfolio.portfolio_page(title, label, lines, "../")
    )
    for name, content in portfolio.portfolio_files(title, label, lines).items():
        replace_file(store.root / name, content)


def _lock(out: Path, records: Path) -> AbstractContextManager[object]:
    try:
        if out.exists() and not records.exists() and any(out.iterdir()):
            raise InputError(f"{out} is not empty, and is not a store that `validate batch` made.")
        records.mkdir(parents=True, exist_ok=True)
        return FileLock(records / ".lock").acquire(blocking=False)
    except Timeout:
        raise InputError(f"Another batch is writing to {out}. Wait for it to end.") from None
    except OSError as error:
        raise InputError(f"Cannot write to {out}: {error.strerror}.") from error


def _begin(store: _Store, jobs: list[Job], label: str | None) -> _State:
    """Resumes the named batch, or the last if it was cut short, unless its inputs have changed."""
    fingerprints = Fingerprints()
    state = _State(
        label=label or _label_from_clock(),
        fingerprints={job.name: fingerprints.of(job) for job in jobs},
    )
    if before := _earlier_state(store.records, label):
        stale = [job.name for job in jobs if _is_stale(store, job, before, fingerprints)]
        if label and stale:
            raise InputError(
                f"Batch {label} already holds a run of '{stale[0]}' from other inputs. "
                "Choose a new --label."
            )
        if not before.finished and not stale:
            state.label = before.label
    store.save(state)
    return state


def _label_from_clock() -> str:
    now = datetime.datetime.now()
    return f"{now:%Y%m%d-%H%M%S}-{now.microsecond // 1000:03}"


def _earlier_state(records: Path, label: str | None) -> _State | None:
    """That of the named batch, or else of the latest."""
    record: Path | None = records / f"{label}.json"
    if not label:
        saved = records.glob("[!.]*.json")
        record = max(saved, key=lambda path: path.stat().st_mtime_ns, default=None)
    if record is None or not record.exists():
        return None
    try:
        return _State.model_validate_json(record.read_bytes())
    except ValidationError:
        raise InputError(
            f"{record} is damaged. Remove it; the runs themselves are not affected."
        ) from None


def _is_stale(store: _Store, job: Job, before: _State, fingerprints: Fingerprints) -> bool:
    run = store.run_folder(job, before.label)
    if not run.exists():
        return False
    recorded = before.fingerprints.get(job.name)
    return not fingerprints.is_current(job, recorded, run, store.histories(job))


def _assign(store: _Store, jobs: list[Job], label: str) -> tuple[list[Assignment], dict[str, str]]:
    """The models still to run, and by name why the last run of others cannot be a baseline."""
    work = []
    refusals = {}
    for job in jobs:
        folder = store.run_folder(job, label)
        if folder.exists():
            continue
        last = last_run(store.histories(job))
        try:
            if last:
                runs.read_sealed(last)
        except InputError as error:
            refusals[job.name] = str(error)
            continue
        options = job.options | {"out": str(folder), "baseline": str(last) if last else None}
        work.append(Assignment(job.name, options, job.timeout, job.memory_mb))
    return work, refusals


def _carry_out(
    work: list[Assignment],
    workers: int | None,
    scheduler: str | None,
    progress: Callable[[str], None],
) -> dict[str, str]:
    """Returns, by name, why some models left no run."""
    if not work:
        return {}
    outcomes = on_cluster(work, scheduler, progress) if scheduler else _locally(work, workers)
    problems = {}
    with closing(outcomes):  # so that an interruption stops the models that are running
        for number, outcome in enumerate(outcomes, 1):
            progress(f"[{number}/{len(work)}] {outcome.name}: {outcome.problem or 'done'}")
            if outcome.problem:
                problems[outcome.name] = outcome.problem
    return problems


def _locally(work: list[Assignment], workers: int | None) -> Generator[Outcome]:
    sharers = min(workers or usual_workers(), len(work))
    stop = threading.Event()
    all_workers = [Worker(sharers, stop, for_many=len(work) > sharers) for _ in range(sharers)]
    idle = list(all_workers)  # never empty when asked, since there is one for each thread

    def run(assignment: Assignment) -> Outcome:
        worker = idle.pop()
        try:
            return worker.run(assignment)
        finally:
            idle.append(worker)

    pool = ThreadPoolExecutor(sharers)
    try:
        names = {pool.submit(run, each): each.name for each in work}
        for future in as_completed(names):
            error = future.exception()
            yield Outcome(names[future], brief(error)) if error else future.result()
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)
        for worker in all_workers:
            worker.close()


def _line(store: _Store, job: Job, label: str, problem: str | None) -> portfolio.Line:
    if not problem:
        try:
            return portfolio.line_of_run(job.name, store.run_folder(job, label), store.root)
        except InputError as error:
            problem = str(error)
    return portfolio.line_without_run(job.name, problem, last_run(store.histories(job)))
