"""Finds the Pythons on this machine for which the chosen versions have wheels."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from validator.errors import InputError
from validator.formats import listing
from validator.tasks.environment import programs, releases
from validator.tasks.environment.releases import Version
from validator.tasks.environment.requirements import Choice

_ASK_VERSION = "import sys; print('%d.%d' % sys.version_info[:2]); print(sys.executable)"
_SECONDS_TO_ANSWER = 30


@dataclass(frozen=True)
class Python:
    version: Version
    path: str

    def __str__(self) -> str:
        return f"Python {releases.spell(self.version)} ({self.path})"


def suitable(choice: Choice, named: str | None) -> list[Python]:
    """One of each version, the newest first."""
    wanted = [releases.spell(version) for version in releases.PYTHONS if choice.suits(version)]
    if not wanted:
        raise InputError(
            f"No Python from 3.8 on has wheels for all of: {choice}. Score the data where the "
            "model runs, export it with the scores, and run: validate DATA --score COLUMN"
        )
    found = [_named(named)] if named else installed()
    by_version: dict[Version, Python] = {}
    for python in found:
        if choice.suits(python.version):
            by_version.setdefault(python.version, python)
    if not by_version:
        lack = f"--python names {found[0]}" if named else "none was found"
        raise InputError(
            f"These versions need Python {listing(wanted, most=len(wanted), last='or')}, and "
            f"{lack}: {choice}. Install one, as with `uv python install {wanted[-1]}`, and run "
            "this again; --python PATH names it if it is not found."
        )
    return [by_version[version] for version in sorted(by_version, reverse=True)]


def _named(name: str) -> Python:
    path = name if os.path.dirname(name) else programs.find(name) or name
    try:
        return _ask(os.path.abspath(path))
    except programs.Failed as failure:
        raise InputError(f"--python {name} is not a Python that runs. {failure}") from None


def installed() -> list[Python]:
    found = []
    for path in _candidates():
        with suppress(programs.Failed):  # as pyenv's shims do for versions that are not selected
            found.append(_ask(path))
    return found


def _candidates() -> Iterator[str]:
    yield sys.executable
    for version in releases.PYTHONS:
        if path := programs.find(f"python{releases.spell(version)}"):
            yield path
    pyenv = os.environ.get("PYENV_ROOT") or os.path.expanduser("~/.pyenv")
    folders = [Path(pyenv, "versions")]
    if uv := programs.find("uv"):
        with suppress(programs.Failed):
            folders.append(Path(programs.run(uv, "python", "dir").strip()))
    for folder in filter(Path.is_absolute, folders):
        for pattern in ("3.*/bin/python3", "cpython-*/bin/python3", "cpython-*/python.exe"):
            yield from map(str, sorted(folder.glob(pattern)))


def _ask(path: str) -> Python:
    answer = programs.run(path, "-I", "-c", _ASK_VERSION, timeout=_SECONDS_TO_ANSWER)
    parts = re.fullmatch(r"(\d+\.\d+)\n(.+)\n", answer)
    if parts is None:
        raise programs.Failed("It does not tell its version.")
    return Python(releases.parse(parts[1]), parts[2])
