"""Which stored runs are of one model. A name does not say: many models are called model.pkl."""

import shlex
from collections.abc import Callable, Hashable
from pathlib import Path

from validator.policy.findings import JudgedRun

Marks = Callable[[Path, JudgedRun], list[Hashable]]  # runs that share a mark are of one model
Marked = dict[Path, list[Hashable]]  # each run's marks of one kind, the oldest run first


def _id(_: Path, run: JudgedRun) -> list[Hashable]:
    model_id = run.results.run.settings.model.id
    return [model_id] if model_id else []


def _batch_folder(folder: Path, _: JudgedRun) -> list[Hashable]:
    model_folder = folder.resolve().parent
    return [model_folder] if any((model_folder.parent / "batches").glob("*.json")) else []


def _chain(_: Path, run: JudgedRun) -> list[Hashable]:
    """A run is known by the microsecond at which it was made, wherever it has been moved since."""
    changes = run.findings.changes
    return [run.results.run.created, *([changes.baseline_created] if changes else [])]


def _content(_: Path, judged: JudgedRun) -> list[Hashable]:
    run = judged.results.run
    if run.files("model"):
        files = run.model_files
        is_function = files[0].name.endswith(".py")
        part = shlex.split(run.command)[1].rpartition(":")[2] if is_function else None
    else:
        files = run.files("data")
        part = run.settings.data.score
    hashes = frozenset(file.sha256 for file in files)
    return [] if None in hashes else [(run.model_name, part, hashes)]


def oldest_first(found: dict[Path, JudgedRun]) -> list[Path]:
    def when(folder: Path) -> tuple[str, str, bool]:
        run = found[folder].results.run
        return run.created, found[folder].findings.judged_on, bool(run.files("source run"))

    return sorted(found, key=when)


def by_model(found: dict[Path, JudgedRun]) -> list[list[Path]]:
    """Each model's runs, oldest first."""
    order = oldest_first(found)
    groups = {folder: frozenset([folder]) for folder in order}

    def marks_by_folder(marks: Marks) -> Marked:
        return {folder: marks(folder, found[folder]) for folder in order}

    ids = marks_by_folder(_id)
    batch_folders = marks_by_folder(_batch_folder)
    _join(groups, ids, kept_apart_by=[])
    _join(groups, batch_folders, kept_apart_by=[ids])
    _join(groups, marks_by_folder(_chain), kept_apart_by=[ids])
    # An inventory may list one file twice, for two portfolios.
    _join(groups, marks_by_folder(_content), kept_apart_by=[ids, batch_folders])

    distinct = dict.fromkeys(groups[folder] for folder in order)
    return [[folder for folder in order if folder in group] for group in distinct]


def _join(groups: dict[Path, frozenset[Path]], marks: Marked, kept_apart_by: list[Marked]) -> None:
    """Joins the groups of runs that share a mark, each with the latest one first."""
    earlier: dict[Hashable, list[Path]] = {}
    for folder, own in marks.items():
        for mark in own:
            for other in reversed(earlier.setdefault(mark, [])):
                if other in groups[folder]:
                    continue
                joined = groups[folder] | groups[other]
                if all(_agree(joined, apart) for apart in kept_apart_by):
                    groups.update(dict.fromkeys(joined, joined))
            earlier[mark].append(folder)


def _agree(group: frozenset[Path], marks: Marked) -> bool:
    return len({mark for folder in group for mark in marks[folder]}) <= 1
