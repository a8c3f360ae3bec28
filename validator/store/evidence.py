"""Hashes of inputs and outputs, and the comparison of two runs' numbers."""

import hashlib
import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from validator.errors import InputError
from validator.results import Results, Table

MANIFEST = "manifest.json"
SIGNED = "report.signed.pdf"  # it is made after the manifest, and vouches for that
LIMITS_OF_PROOF = (
    "A hash kept beside the files shows accidents only: whoever can change the files can write a "
    "new manifest. Only an evidence id recorded elsewhere shows that nothing was changed on "
    "purpose, and no hash shows who made the run, when, or that its inputs were the right ones."
)


def hash_path(path: Path) -> str:
    if path.is_dir():
        parts = sorted(file for file in path.rglob("*") if file.is_file())
        lines = [f"{file.relative_to(path).as_posix()} {hash_path(file)}\n" for file in parts]
        return hashlib.sha256("".join(lines).encode()).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def hash_if_stored(path: Path) -> str | None:
    """None for what is missing or unreadable, and for a pipe or a device, which reading would use
    up or never end."""
    try:
        return hash_path(path) if path.is_file() or path.is_dir() else None
    except OSError, ValueError:
        return None


def seal(files: dict[str, bytes]) -> tuple[dict[str, bytes], str]:
    """The files with their manifest, and the evidence id: the manifest's own hash."""
    hashes = {name: hashlib.sha256(content).hexdigest() for name, content in sorted(files.items())}
    content = {"schema_version": 1, "algorithm": "sha256", "files": hashes}
    manifest = json.dumps(content, indent=1).encode()
    return files | {MANIFEST: manifest}, hashlib.sha256(manifest).hexdigest()


@dataclass(frozen=True)
class Seal:
    evidence_id: str | None
    hashes: dict[str, str]
    damage: list[str]  # the run's own files that are missing or changed


def read_seal(folder: Path) -> Seal:
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}.")
    try:
        manifest = (folder / MANIFEST).read_bytes()
        hashes = dict(json.loads(manifest)["files"])
    except OSError, ValueError, KeyError, TypeError:
        return Seal(None, {}, [f"{MANIFEST} is missing or damaged."])
    present = {entry.name: entry for entry in folder.iterdir()}
    damage = [f"{name} is missing." for name in hashes if name not in present]
    damage += [
        f"{name} has changed."
        for name, digest in hashes.items()
        if name in present and hash_if_stored(present[name]) != digest
    ]
    return Seal(hashlib.sha256(manifest).hexdigest(), hashes, damage)


def inspect(folder: Path) -> tuple[str | None, list[str]]:
    """The folder's evidence id, and what no longer matches its manifest."""
    found = read_seal(folder)
    if found.evidence_id is None:
        return None, found.damage
    added = [
        f"{entry.name} was added, and is not part of the run."
        for entry in sorted(folder.iterdir())
        if entry.name not in (*found.hashes, MANIFEST, SIGNED) and not entry.name.startswith(".")
    ]
    return found.evidence_id, found.damage + added


def _same(stored: Any, again: Any) -> bool:
    if isinstance(stored, float) and isinstance(again, float):
        return math.isclose(stored, again, rel_tol=1e-4, abs_tol=1e-6)
    return bool(stored == again)


def compare_numbers(stored: Results, again: Results) -> tuple[int, list[str]]:
    """How many metric values were compared, and the first difference in each table.

    Checks whose method has been revised are passed over.
    """
    compared = 0
    problems = []
    for name, check in again.checks.items():
        original = stored.checks[name]
        if original.revision != check.revision:
            continue
        if original.status != check.status:
            problems.append(f"{name} was {original.status} and is now {check.status}.")
            continue
        for title, table in original.tables.items():
            before = _metric_values(table)
            now = _metric_values(check.tables[title])
            compared += len(before)
            differing = [cell for cell in before if not _same(before[cell], now.get(cell))]
            for cell in differing[:1]:
                problems.append(f"{name}.{cell} was {before[cell]} and is now {now.get(cell)}.")
    return compared, problems


def _metric_values(table: Table) -> dict[str, Any]:
    measured = [column for column in table.columns if column.purpose != "cleared"]
    metrics = [column.name for column in measured if column.role == "metric"]
    return {
        " ".join([name, *table.subject(row).values()]): row[name]
        for row in table.rows
        for name in metrics
        if row[name] is not None
    }
