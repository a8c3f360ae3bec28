"""Builds the environment, or leaves nothing behind."""

import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from validator.errors import InputError
from validator.host.versions import MODULES
from validator.store.folder import ensure_free
from validator.tasks.environment import programs, pythons
from validator.tasks.environment.pythons import Python
from validator.tasks.environment.requirements import Choice

# Wheels differ by platform, so a Python that suits by our table may still lack one.
_MOST_PYTHONS_TRIED = 3
_IMPORT_EACH = """
import importlib, importlib.metadata, sys
for pair in sys.argv[1:]:
    library, module = pair.split(":")
    importlib.import_module(module)
    print("installed:", library, importlib.metadata.version(library))
"""


@dataclass(frozen=True)
class Environment:
    interpreter: Path
    base: Python
    installed: list[str]  # each library with its version


def build(
    choice: Choice,
    out: Path,
    named_python: str | None,
    installer: str | None,
    step: Callable[[str], None],
) -> Environment:
    ensure_free(out)
    uv = _find_uv(installer)
    # An environment holds its own path, so it cannot be built elsewhere and then moved.
    folder = out.resolve()
    absent = [path for path in (folder, *folder.parents) if not path.exists()]
    failures = []
    for python in pythons.suitable(choice, named_python)[:_MOST_PYTHONS_TRIED]:
        step(f"Installing with {'uv' if uv else 'pip'} on {python}: {choice}")
        try:
            return _build_on(python, choice, folder, uv)
        except BaseException as error:
            _remove(folder, absent)
            if not isinstance(error, programs.Failed):
                raise
            failures.append(f"on {python}:\n{error}")
    advice = "--pin LIBRARY==VERSION chooses another version."
    if uv:
        advice += " If only pip is set up for your package mirror, add --installer pip."
    raise InputError(f"Cannot build the environment {failures[0]}\n{advice}")


def _find_uv(installer: str | None) -> str | None:
    if installer == "pip":
        return None
    uv = programs.find("uv")
    if installer == "uv" and uv is None:
        raise InputError("uv is not on PATH. Install it, or use --installer pip.")
    return uv


def _build_on(python: Python, choice: Choice, folder: Path, uv: str | None) -> Environment:
    interpreter = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    libraries = [requirement.library for requirement in choice.requirements]
    wanted = [str(requirement) for requirement in choice.requirements]
    wanted += choice.undeclared()
    # Bytecode is compiled now because a confined model's process cannot write it later.
    install: list[str | Path]
    if uv:
        programs.run(uv, "venv", "--no-project", "--python", python.path, folder)
        install = [uv, "pip", "install", "--python", interpreter, "--compile-bytecode"]
    else:
        programs.run(python.path, "-I", "-m", "venv", folder)
        install = [interpreter, "-I", "-m", "pip", "install", "--no-input", "--compile"]
    programs.run(*install, "--only-binary", ":all:", *wanted)
    return Environment(interpreter, python, _import_each(interpreter, libraries))


def _import_each(interpreter: Path, libraries: list[str]) -> list[str]:
    pairs = [f"{library}:{MODULES[library]}" for library in libraries]
    try:
        lines = programs.run(interpreter, "-I", "-c", _IMPORT_EACH, *pairs).splitlines()
    except programs.Failed as failure:
        raise programs.Failed(f"The libraries install, but do not import.\n{failure}") from None
    return [line.removeprefix("installed: ") for line in lines if line.startswith("installed: ")]


def _remove(folder: Path, absent_before: list[Path]) -> None:
    """A folder that was there, empty, stays: it may be a mounted volume."""
    entries = list(folder.iterdir()) if folder.is_dir() else []
    for entry in entries:
        if entry.is_dir() and not entry.is_symlink():
            shutil.rmtree(entry, ignore_errors=True)
        else:
            entry.unlink()
    for path in absent_before:
        with suppress(OSError):  # something else has been put there since
            path.rmdir()
