"""Stored runs. A plain folder is the store."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from validator.errors import InputError, brief
from validator.policy.findings import Findings, JudgedRun
from validator.results import SCHEMA_VERSION, InputFile, Results
from validator.store import evidence, version_1

_RECORDS = ("results.json", "findings.json")
# What a baseline's copy can do without. Its review and its last decision bear on later runs.
_NOT_JUDGED_BY: dict[str, Any] = {
    "results": {"checks": {"__all__": {"charts", "trials"}}},
    "findings": {"changes": {"tables", "charts"}},
}


@dataclass(frozen=True)
class Sealed:
    """A stored run that matches its manifest."""

    run: JudgedRun
    baseline: JudgedRun | None  # its copy of the run that it was compared with
    as_input: InputFile  # its folder, with the evidence id as the hash


def to_files(run: JudgedRun, baseline: JudgedRun | None) -> dict[str, bytes]:
    files = {
        "results.json": run.results.model_dump_json(indent=1),
        "findings.json": run.findings.model_dump_json(indent=1),
    }
    for check in run.results.checks.values():
        files |= check.files
    if baseline:  # a copy, so that the run can be judged again after the baseline has moved
        files["baseline.json"] = baseline.model_dump_json(exclude=_NOT_JUDGED_BY)
    return {name: text.encode() for name, text in files.items()}


def _load(path: Path, sha256: str | None = None) -> Any:
    try:
        raw = path.read_bytes()
    except OSError as error:
        problem = f"cannot read {path.name} ({error.strerror})"
        raise InputError(f"{path.parent} is not the folder of a run: {problem}.") from None
    if sha256 and hashlib.sha256(raw).hexdigest() != sha256:
        raise _refusal(path.parent, [f"{path.name} has changed."])
    try:
        return json.loads(raw)
    except ValueError:
        raise InputError(f"{path} is damaged (not valid JSON).") from None


@contextmanager
def _parsing(path: Path) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        place = ".".join(map(str, error.errors()[0]["loc"]))
        raise InputError(f"{path} is damaged ({place}).") from None
    except (KeyError, TypeError, AttributeError) as error:  # a migration met another structure
        raise InputError(f"{path} is damaged ({brief(error)}).") from None


def _version(content: Any, path: Path) -> int:
    version = content.get("schema_version", 1)
    if version not in range(1, SCHEMA_VERSION + 1):
        raise InputError(
            f"{path} has format version {version}; "
            f"this release reads up to {SCHEMA_VERSION}. Upgrade it."
        )
    return version


def _results(content: Any, path: Path) -> Results:
    with _parsing(path):
        if _version(content, path) == 1:
            version_1.migrate_results(content)
        return Results.model_validate(content)


def _findings(content: Any, path: Path, results: Results) -> Findings:
    with _parsing(path):
        if _version(content, path) == 1:
            version_1.migrate_findings(content, results.model_dump(mode="json"))
        return Findings.model_validate(content)


def read_results(folder: Path, sha256: str | None = None) -> Results:
    path = folder / "results.json"
    return _results(_load(path, sha256), path)


def read_run(folder: Path, hashes: dict[str, str] | None = None) -> JudgedRun:
    hashes = hashes or {}
    results = read_results(folder, hashes.get("results.json"))
    path = folder / "findings.json"
    findings = _findings(_load(path, hashes.get(path.name)), path, results)
    return JudgedRun(results=results, findings=findings)


def _read_baseline(path: Path, sha256: str) -> JudgedRun:
    content = _load(path, sha256)
    with _parsing(path):
        results = _results(content["results"], path)
        return JudgedRun(results=results, findings=_findings(content["findings"], path, results))


def read_sealed(folder: Path) -> Sealed:
    """For whatever builds on a run.

    Files added to its folder do not stop it, and are never read.
    """
    if not any((folder / name).exists() for name in (*_RECORDS, evidence.MANIFEST)):
        raise InputError(f"{folder} is not the folder of a run: it has no results.json.")
    seal = evidence.read_seal(folder)
    unlisted = [
        f"{name} is not listed in {evidence.MANIFEST}."
        for name in _RECORDS
        if name not in seal.hashes
    ]
    if seal.damage or unlisted:
        raise _refusal(folder, seal.damage or unlisted)

    run = read_run(folder, seal.hashes)
    baseline = None
    if "baseline.json" in seal.hashes:
        baseline = _read_baseline(folder / "baseline.json", seal.hashes["baseline.json"])
        version_1.inherit_terms(run, baseline)
    return Sealed(run, baseline, InputFile(name=str(folder), sha256=seal.evidence_id))


def _refusal(folder: Path, problems: list[str]) -> InputError:
    return InputError(
        f"The run in {folder} does not match its manifest: "
        f"{' '.join(problems)} Restore it, or use another run."
    )


def run_folders(folder: Path) -> list[Path]:
    """Runs at most two levels down, even those that have lost a file.

    Hidden folders are unfinished.
    """
    found = {
        path.parent
        for depth in ("", "*/", "*/*/")
        for name in _RECORDS
        for path in folder.glob(depth + name)
    }
    return sorted(
        path
        for path in found
        if not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )
