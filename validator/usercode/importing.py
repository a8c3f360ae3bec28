"""Python files that the user named on the command line or in the config.

They run as they are on disk now.
"""

from __future__ import annotations

import importlib.util
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any, Callable

from validator.errors import InputError, ModelLost, brief, did_you_mean
from validator.usercode import filewatch
from validator.usercode.localimports import local_imports


@dataclass
class _Session:
    watcher: filewatch.Watcher = field(default_factory=filewatch.Watcher)
    modules_before: dict[str, ModuleType] = field(default_factory=lambda: sys.modules.copy())
    displaced: set[str] = field(default_factory=set)
    at_end: ExitStack = field(default_factory=ExitStack)


_session: ContextVar[_Session | None] = ContextVar("session", default=None)


@contextmanager
def session(watcher: filewatch.Watcher | None = None) -> Iterator[None]:
    """One job's use of the user's code.

    The next job, and the caller's own imports, see none of its modules.
    """
    current = _Session(watcher or filewatch.Watcher())
    token = _session.set(current)
    try:
        with filewatch.watching(current.watcher), current.at_end:
            yield
    except ModelLost as error:
        raise InputError(str(error)) from None
    except SystemExit as error:
        raise InputError(
            f"The model's code called sys.exit({error.code!r}) in place of returning scores."
        ) from error
    finally:
        _session.reset(token)
        for name, module in sys.modules.copy().items():
            if name not in current.modules_before and _file_of(module) in current.watcher.code:
                current.displaced |= _forget(name)
        for name in current.displaced & current.modules_before.keys():
            sys.modules[name] = current.modules_before[name]


def join_session(close: Callable[[], Any]) -> filewatch.Watcher:
    """For a process that runs the user's code: it is closed with the job, and reports to this."""
    current = _session.get() or _Session()
    current.at_end.callback(close)
    return current.watcher


def import_file(path: str | Path) -> ModuleType:
    path = Path(path).resolve()
    spec = importlib.util.spec_from_file_location(path.stem, path)
    if not path.is_file() or spec is None or spec.loader is None:
        raise InputError(f"There is no Python file {path}.")
    current = _session.get() or _Session()
    current.watcher.code.add(path)
    _make_way(local_imports(path), current)
    module = importlib.util.module_from_spec(spec)
    # Pickles find their classes by module name, but a user's file must not displace a library.
    if path.stem not in sys.modules or _is_users(path.stem):
        current.displaced.add(path.stem)
        sys.modules[path.stem] = module
    sys.path.append(str(path.parent))
    importlib.invalidate_caches()  # or a module written since the last import may not be found
    filewatch.switch_on()
    try:
        with filewatch.watching(current.watcher):
            exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as error:
        raise InputError(f"Importing {path} failed: {brief(error)}") from error
    finally:
        sys.path.remove(str(path.parent))
    return module


def import_name(reference: str) -> Any:
    """The object behind 'file.py:name'."""
    path, _, name = reference.rpartition(":")
    if not path.endswith(".py"):
        raise InputError(f"'{reference}' must have the form file.py:name.")
    names = vars(import_file(path))
    if name not in names:
        raise InputError(f"{path} does not define '{name}'." + did_you_mean(name, names))
    return names[name]


def _make_way(modules: dict[str, Path], current: _Session) -> None:
    """Forgets modules of these names that were imported before this job, or from another folder."""
    for name, file in modules.items():
        if name in sys.modules and _is_users(name):
            is_old = sys.modules[name] is current.modules_before.get(name)
            if is_old or _file_of(sys.modules[name]) != file.resolve():
                current.displaced |= _forget(name)


def _forget(name: str) -> set[str]:
    """With its submodules. A namespace package above it goes too, or it would still hand it out."""
    parent = name.rpartition(".")[0]
    if parent in sys.modules and _file_of(sys.modules[parent]) is None:
        return _forget(parent)
    family = {other for other in list(sys.modules) if other == name or other.startswith(f"{name}.")}
    for member in family:
        del sys.modules[member]
    return family


def _is_users(name: str) -> bool:
    file = _file_of(sys.modules[name])
    return name != "__main__" and file is not None and not filewatch.is_installed(file)


def _file_of(module: object) -> Path | None:
    # Asking a lazy module for the attribute would import it.
    file = getattr(module, "__dict__", {}).get("__file__")
    return filewatch.real_path(file) if isinstance(file, str) else None
