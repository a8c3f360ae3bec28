"""Validates an inventory. The store is OUT/MODEL/LABEL, with each batch's page in OUT/batches."""

import datetime
import re
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from validator.errors import InputError, brief
from validator.report.portfolio import Line, portfolio_page, summarise
from validator.store import runs
from validator.store.folder import replace_file
from validator.tasks.cluster import on_cluster
from validator.tasks.inventory import Job, read_inventory
from validator.tasks.resuming import Fingerprints, last_run
from validator.tasks.worker import Work, cores, supervise


class _State(BaseModel):
    label: str
    finished: bool = False
    fingerprints: dict[str, str] = {}


def run_batch(
    inventory: Path,
    out: Path,
    progress: Callable[[str], None],
    label: str | None = None,
    baseline: Path | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> tuple[list[Line], Path, list[str]]:
    """Returns each model's line, the page, and why the last runs of some models were refused as baselines."""
    title, jobs = read_inventory(inventory)
    if label and not re.fullmatch(r"\w[\w.-]*", label):
        raise InputError("--label may hold letters, digits, dots and dashes.")
    if baseline and not baseline.is_dir():
        raise InputError(f"--baseline: there is no folder {baseline}.")
    records = out.resolve() / "batches"
    try:
        if out.exists() and not records.exists() and any(out.iterdir()):
            raise InputError(f"{out} is not empty, and is not a store that `validate batch` made.")
        records.mkdir(parents=True, exist_ok=True)
        lock = FileLock(records / ".lock").acquire(blocking=False)
    except Timeout:
        raise InputError(f"Another batch is writing to {out}. Wait for it to end.") from None
    except OSError as error:
        raise InputError(f"Cannot write to {out}: {error.strerror}.") from error
    with lock:
        state = _begin(records, jobs, label, baseline)
        folders = {job.name: records.parent / job.folder / state.label for job in jobs}
        work: Work = {}
        refused = {}
        for job in jobs:
            if folders[job.name].exists():
                continue
            last = last_run(_stores(job, records, baseline))
            try:
                if last:
                    runs.read_sealed(last)
            except InputError as error:
                refused[job.name] = str(error)
                continue
            options = job.options | {
                "out": str(folders[job.name]),
                "baseline": last and str(last),
                "name": job.name,
            }
            work[job.name] = (options, job.timeout, job.memory_mb)
        progress(f"Batch {state.label}: {len(work)} of {len(jobs)} models to run")
        problems = {}
        for name, problem in (
            on_cluster(work, scheduler, progress) if scheduler and work else _locally(work, workers)
        ):
            problems[name] = problem
            progress(f"[{len(problems)}/{len(work)}] {name}: {problem or 'done'}")
        problems |= refused
        lines = summarise(
            {name: problems.get(name) or folder for name, folder in folders.items()}, records.parent
        )
        replace_file(
            records / f"{state.label}.html", portfolio_page(title, state.label, lines, "../")
        )
        replace_file(out / "portfolio.html", portfolio_page(title, state.label, lines, ""))
        state.finished = True
        replace_file(records / f"{state.label}.json", state.model_dump_json(indent=1).encode())
    return lines, out / "portfolio.html", list(refused.values())


def _stores(job: Job, records: Path, baseline: Path | None) -> list[Path]:
    """Where the model's earlier runs are."""
    return [store / job.folder for store in (records.parent, baseline) if store]


def _begin(records: Path, jobs: list[Job], label: str | None, baseline: Path | None) -> _State:
    """Resumes the named batch, or the last if it was cut short; never one whose runs are of other inputs."""
    fingerprints = Fingerprints()
    now = {job.name: fingerprints.of(job) for job in jobs}
    earlier = (
        records / f"{label}.json"
        if label
        else max(records.glob("[!.]*.json"), key=lambda path: path.stat().st_mtime_ns, default=None)
    )
    state = _State(
        label=label or f"{datetime.datetime.now():%Y%m%d-%H%M%S-%f}"[:-3], fingerprints=now
    )
    if earlier and earlier.exists():
        try:
            before = _State.model_validate_json(earlier.read_bytes())
        except ValidationError:
            raise InputError(
                f"{earlier} is damaged. Remove it; the runs themselves are not affected."
            ) from None
        stale = []
        for job in jobs:
            run, stores = (
                records.parent / job.folder / before.label,
                _stores(job, records, baseline),
            )
            if run.exists() and not fingerprints.is_current(
                job, before.fingerprints.get(job.name), run, stores
            ):
                stale.append(job.name)
        if label and stale:
            raise InputError(
                f"Batch {label} already holds a run of '{stale[0]}' from other inputs. Choose a new --label."
            )
        if not before.finished and not stale:
            state.label = before.label
    replace_file(records / f"{state.label}.json", state.model_dump_json(indent=1).encode())
    return state


def _locally(work: Work, workers: int | None) -> Iterator[tuple[str, str]]:
    sharers, stop = max(1, min(workers or cores() // 2, len(work))), threading.Event()
    pool = ThreadPoolExecutor(sharers)
    try:
        futures = {
            pool.submit(supervise, *arguments, sharers, stop): name
            for name, arguments in work.items()
        }
        for future in as_completed(futures):
            yield (
                futures[future],
                brief(error) if (error := future.exception()) else future.result(),
            )
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)
