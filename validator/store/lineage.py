"""Which stored runs are of one model. A name does not say: many models are called model.pkl."""

import shlex
from collections.abc import Callable, Hashable
from pathlib import Path

from validator.policy.findings import JudgedRun

Marks = Callable[[Path, JudgedRun], list[Hashable]]  # runs that share a mark are of one model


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
        files, part = run.files("data"), run.settings.data.score
    hashes = frozenset(file.sha256 for file in files)
    return [] if None in hashes else [(run.model_name, part, hashes)]


def by_model(found: dict[Path, JudgedRun]) -> list[list[Path]]:
    """Each model's runs, oldest first."""
    order = sorted(
        found,
        key=lambda folder: (found[folder].results.run.created, found[folder].findings.judged_on),
    )
    groups = {folder: frozenset([folder]) for folder in order}

    def join(marks: Marks, kept_apart_by: tuple[Marks, ...]) -> None:
        own = [
            {folder: apart(folder, found[folder]) for folder in order} for apart in kept_apart_by
        ]
        latest: dict[Hashable, list[Path]] = {}
        for folder in order:
            for mark in marks(folder, found[folder]):
                for other in latest.setdefault(mark, []):
                    if other in groups[folder]:
                        continue
                    joined = groups[folder] | groups[other]
                    if all(
                        len({value for member in joined for value in kind[member]}) <= 1
                        for kind in own
                    ):
                        groups.update(dict.fromkeys(joined, joined))
                latest[mark].insert(0, folder)

    join(_id, ())
    join(_batch_folder, (_id,))
    join(_chain, (_id,))
    join(_content, (_id, _batch_folder))  # an inventory may list one file twice, for two portfolios
    distinct = dict.fromkeys(groups[folder] for folder in order)
    return [[folder for folder in order if folder in group] for group in distinct]
