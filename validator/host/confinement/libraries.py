"""Lets libraries do beforehand what they could not do once confined."""

from __future__ import annotations

import re
import sys
import threading
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from validator.host import pickles
from validator.host.guarded.allowed import ALLOWED
from validator.host.libraries import registry

_BYTES_READ_AHEAD = 20_000_000
_DOTTED_NAME = re.compile(rb"[\w.]+")


def make_ready(raw: bytes, path: Path) -> None:
    """Importing writes caches and asks other programs about the machine."""
    _import_for(raw, path)
    if "joblib" in sys.modules:
        _keep_joblib_to_threads(sys.modules["joblib"])
    if "threadpoolctl" in sys.modules:
        sys.modules["threadpoolctl"].threadpool_info()  # some versions run ldconfig, once


def import_ahead(path: Path) -> None:
    """While there is nothing else to do. A large file is not worth reading twice."""
    with suppress(Exception):
        if path.is_file() and path.stat().st_size < _BYTES_READ_AHEAD:
            _import_for(pickles.read_bytes(path), path)


def _import_for(raw: bytes, path: Path) -> None:
    for module in _modules_for(raw, path):
        with suppress(Exception):  # loading the file will say what is missing
            import_module(module)


def _modules_for(raw: bytes, path: Path) -> list[str]:
    """Only names from our own lists: the file merely chooses among them."""
    for library in registry.LIBRARIES:
        if library.is_own_file(raw, path):
            return [library.package]
    listed = {module for module, _ in ALLOWED}
    found: set[str] = set()
    for package in {module.partition(".")[0] for module in listed}:
        for name in _names_under(package, raw):
            # The instruction that follows a name in a pickle can be a letter.
            found |= {package, name, name[:-1]} & {package, *listed}
    return sorted(found)


def _names_under(package: str, raw: bytes) -> set[str]:
    names = set()
    start = raw.find(f"{package}.".encode())
    while start >= 0 and (name := _DOTTED_NAME.match(raw, start, start + 200)):
        names.add(name[0].decode())
        start = raw.find(f"{package}.".encode(), name.end())
    return names


def _keep_joblib_to_threads(joblib: Any) -> None:
    """A model's n_jobs would start processes."""
    from multiprocessing.context import BaseContext

    with suppress(TypeError):  # old versions do not count them
        joblib.cpu_count(only_physical_cores=True)  # it runs lscpu, once
    for name in ("loky", "multiprocessing"):
        joblib.register_parallel_backend(name, joblib.parallel.BACKENDS["threading"])
    # Even a pool of threads makes a lock between processes, which is a file in /dev/shm.
    context: Any = BaseContext
    context.Lock = lambda _: threading.Lock()
