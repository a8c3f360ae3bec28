"""Finds the file that holds the model, in what the user named."""

from dataclasses import dataclass, field
from pathlib import Path

from validator.errors import InputError


@dataclass(frozen=True)
class Located:
    file: Path
    # What the file's folder records of it.
    names: list[str] | None = None  # of its inputs, in order
    versions: dict[str, str] = field(default_factory=dict)  # by the name that pip knows


def locate(path: Path) -> Located:
    if path.suffix == ".py":
        raise InputError(f"Name the scoring function too: {path}:function.")
    if not path.is_file():
        raise InputError(f"There is no model file {path}.")
    if path.stat().st_size == 0:
        raise InputError(f"{path.name} is empty.")
    return Located(path)
