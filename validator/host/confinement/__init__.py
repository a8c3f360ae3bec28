"""Keeps the host of an untrusted file from writing files, starting programs and connecting.

docs/safety.md says what holds on which system.
"""

from __future__ import annotations

import sys
from pathlib import Path

from validator.host.confinement import audit, seccomp
from validator.host.confinement.libraries import make_ready


def confine(raw: bytes, path: Path) -> list[str]:
    """For good. `raw` is the file that is about to be loaded. Returns the layers that took hold."""
    make_ready(raw, path)
    sys.dont_write_bytecode = True
    layers = ["a seccomp filter"] if seccomp.install() else []
    audit.install()
    return [*layers, "Python's audit hooks"]
