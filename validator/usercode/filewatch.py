"""Sees the files that the user's code opens, and keeps its stale bytecode from running."""

from __future__ import annotations

import os
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from types import FrameType
from typing import Any, List, Tuple

_OWN_FOLDER = Path(__file__).resolve().parents[1]
_SYSTEM_FOLDERS = {
    *map(Path, ("/proc", "/sys", "/dev", "/etc", "/usr/lib", "/usr/share")),
    *(Path(sysconfig.get_path(name)).resolve() for name in ("stdlib", "platstdlib")),
    *(Path(sys.prefix, name).resolve() for name in ("lib", "share")),
    *(
        Path(os.path.expanduser("~"), name)
        for name in (".cache", ".config", ".matplotlib", "Library/Caches")
    ),
    _OWN_FOLDER,
}
_LIBRARY_FOLDER_NAMES = {"site-packages", "dist-packages"}

Stamp = List[Tuple[str, int, int, int]]


def stamp_of(path: Path) -> Stamp | None:
    """Differs after any write, even one that keeps the size and sets the time back."""
    try:
        parts = [path]
        if path.is_dir():
            parts = sorted(part for part in path.rglob("*") if part.is_file())
        states = [(part, part.stat()) for part in parts]
    except (OSError, ValueError):
        return None
    return [
        (str(part), state.st_size, state.st_mtime_ns, state.st_ctime_ns) for part, state in states
    ]


class Watcher:
    """Follows the user's code from file to file. A subclass can do more with what is opened."""

    def __init__(self) -> None:
        self.code: set[Path] = set()

    def reading(self, path: Path, reader: Path | None, stamp: Stamp | None) -> None:
        """`reader` is the file of code that opens it; None stands for a pickle that imports it."""
        if path.suffix == ".py":
            self.code.add(path)

    def writing(self, path: Path) -> None:
        pass


_watchers: list[Watcher] = []


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    _watchers.append(watcher)
    try:
        yield
    finally:
        _watchers.remove(watcher)


@lru_cache(maxsize=None)
def switch_on() -> None:
    """An audit hook cannot be removed, so only a process that runs the user's code gets it."""
    sys.addaudithook(_on_event)


def is_installed(path: Path) -> bool:
    """Part of Python, a library or the system, which are recorded by their versions."""
    if _LIBRARY_FOLDER_NAMES & set(path.parts) or not _SYSTEM_FOLDERS.isdisjoint(path.parents):
        return True
    return any(map(_holds_distributions, path.parent.parents))


@lru_cache(maxsize=None)
def _holds_distributions(folder: Path) -> bool:
    """As after `pip install --target`."""
    return str(folder) in sys.path and any(folder.glob("*.dist-info"))


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event != "open" or not _watchers or isinstance(arguments[0], int):
        return
    name, _, flags = arguments
    path = Path(os.path.realpath(os.fsdecode(name)))
    if is_installed(path):
        return
    for watcher in tuple(_watchers):
        by_user, reader = _opener(sys._getframe().f_back, watcher.code)
        if not by_user:
            continue
        if flags & (os.O_WRONLY | os.O_RDWR):
            watcher.writing(path)
        elif path.suffix == ".pyc" and f".{sys.implementation.cache_tag}" in path.name:
            # Python trusts bytecode if the source has the same size and second. Refused, it
            # compiles the source.
            raise FileNotFoundError(name)
        elif os.path.isfile(path) and path.parent.name != "__pycache__":
            watcher.reading(path, reader, stamp_of(path))


def _opener(frame: FrameType | None, code: set[Path]) -> tuple[bool, Path | None]:
    """Whether the nearest caller outside the libraries is the user's code, and which file of it."""
    by_this_tool = False
    while frame:
        file = real_path(frame.f_code.co_filename)
        if file in code and not by_this_tool:
            return True, file
        if frame.f_code.co_name == "find_class":  # a pickle imports the module of a class
            return True, None
        by_this_tool = by_this_tool or _OWN_FOLDER in file.parents
        frame = frame.f_back
    return False, None


@lru_cache(maxsize=None)
def real_path(name: str) -> Path:
    return Path(os.path.realpath(name))
