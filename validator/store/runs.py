"""Stored runs. A plain folder is the store."""

import json
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from validator.errors import InputError
from validator.policy.findings import Findings, JudgedRun
from validator.results import SCHEMA_VERSION, Results

T = TypeVar("T", bound=BaseModel)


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


def _read(path: Path, kind: type[T]) -> T:
    try:
        content = json.loads(path.read_bytes())
        if isinstance(content, dict) and content.get("schema_version", SCHEMA_VERSION) != SCHEMA_VERSION:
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
            ".".join(map(str, error.errors()[0]["loc"])) if isinstance(error, ValidationError) else "not valid JSON"
        )
        raise InputError(f"{path} is damaged ({detail}).") from None


def read_results(folder: Path) -> Results:
    return _read(folder / "results.json", Results)


def read_run(folder: Path) -> JudgedRun:
    return JudgedRun(results=read_results(folder), findings=_read(folder / "findings.json", Findings))


def read_baseline(folder: Path) -> JudgedRun | None:
    return _read(folder / "baseline.json", JudgedRun) if (folder / "baseline.json").exists() else None


def run_folders(folder: Path) -> list[Path]:
    """Runs at most two levels down. Hidden folders are unfinished."""
    found = [
        path.parent
        for pattern in ("findings.json", "*/findings.json", "*/*/findings.json")
        for path in folder.glob(pattern)
    ]
    return sorted(path for path in found if not any(part.startswith(".") for part in path.relative_to(folder).parts))
