"""Stored runs. A plain folder is the store."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from validator.errors import InputError
from validator.policy.findings import Findings, JudgedRun
from validator.results import SCHEMA_VERSION, InputFile, Results
from validator.store import evidence

T = TypeVar("T", bound=BaseModel)
_RECORDS = ("results.json", "findings.json")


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
    if baseline:  # a copy, so that the run can be judged again after the baseline has moved
        files["baseline.json"] = baseline.model_dump_json(
            exclude={"results": {"checks": {"__all__": {"charts"}}}, "findings": {"changes"}}
        )
    return {name: text.encode() for name, text in files.items()}


def _read(path: Path, kind: type[T], sha256: str | None = None) -> T:
    try:
        raw = path.read_bytes()
        if sha256 and hashlib.sha256(raw).hexdigest() != sha256:
            raise _refusal(path.parent, [f"{path.name} has changed."])
        content = json.loads(raw)
        if (
            isinstance(content, dict)
            and content.get("schema_version", SCHEMA_VERSION) != SCHEMA_VERSION
        ):
            raise InputError(
                f"{path} has format version {content['schema_version']}; "
                f"this release reads {SCHEMA_VERSION}. Upgrade it."
            )
        return kind.model_validate(content)
    except OSError as error:
        raise InputError(
            f"{path.parent} is not the folder of a run: cannot read {path.name} ({error.strerror})."
        ) from None
    except ValueError as error:
        detail = (
            ".".join(map(str, error.errors()[0]["loc"]))
            if isinstance(error, ValidationError)
            else "not valid JSON"
        )
        raise InputError(f"{path} is damaged ({detail}).") from None


def read_results(folder: Path) -> Results:
    return _read(folder / "results.json", Results)


def read_run(folder: Path) -> JudgedRun:
    return JudgedRun(
        results=read_results(folder), findings=_read(folder / "findings.json", Findings)
    )


def read_sealed(folder: Path) -> Sealed:
    """For whatever builds on a run. Files added to its folder do not stop it, and are never read."""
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

    def read(name: str, kind: type[T]) -> T:
        return _read(folder / name, kind, seal.hashes[name])

    run = JudgedRun(results=read("results.json", Results), findings=read("findings.json", Findings))
    baseline = read("baseline.json", JudgedRun) if "baseline.json" in seal.hashes else None
    return Sealed(run, baseline, InputFile(name=str(folder), sha256=seal.evidence_id))


def _refusal(folder: Path, problems: list[str]) -> InputError:
    return InputError(
        f"The run in {folder} does not match its manifest: {' '.join(problems)} Restore it, or use another run."
    )


def run_folders(folder: Path) -> list[Path]:
    """Runs at most two levels down, even those that have lost a file. Hidden folders are unfinished."""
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
