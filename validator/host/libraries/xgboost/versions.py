"""Which version of XGBoost wrote a file, and whether that matters."""

from __future__ import annotations

import re
import struct
from importlib import import_module

from validator.host.versions import Mismatch, minor_version

_VERSION_IN_UBJSON = re.compile(rb"version\[#L\x00{7}\x03[iU](.)[iU](.)[iU](.)", re.DOTALL)
_VERSION_IN_JSON = re.compile(rb'"version":\s*\[\s*(\d{1,3}),\s*(\d{1,3}),\s*(\d{1,3})\s*\]')

# The old binary format: 136 bytes of numbers, then two names, each after its length.
_BINARY = re.compile(
    rb"(?:binf)?.{20}(?P<version>.{8}).{108}.\x00{7}[\w:-]+.\x00{7}(?:gbtree|gblinear|dart)",
    re.DOTALL,
)
_OLD_PICKLED_STATE = re.compile(rb'\{"Config":|CONFIG-offset:')  # before 1.6
_FIRST_WITHOUT_OLD_FORMATS = [3, 1]
_LAST_UNNUMBERED = "0.90"


def installed() -> str:
    return import_module("xgboost").__version__


def is_binary(raw: bytes) -> bool:
    return _BINARY.match(raw) is not None


def binary_version(raw: bytes) -> tuple[int, ...] | None:
    """Major and minor, of a file in the old binary format. Both are 0 before 1.0."""
    binary = _BINARY.match(raw)
    return struct.unpack("<II", binary["version"]) if binary else None


def stored_version(raw: bytes) -> list[int] | None:
    """The newest that any booster in the file states."""
    found = [list(map(ord, parts)) for parts in _VERSION_IN_UBJSON.findall(raw)]
    found += [list(map(int, parts)) for parts in _VERSION_IN_JSON.findall(raw)]
    return max(found, default=None)


def find_mismatches(raw: bytes) -> list[Mismatch]:
    """A newer version is a danger, and so is a format or a class that the library has lost."""
    if binary := binary_version(raw):
        return _binary_mismatches(*binary)
    newest = stored_version(raw) if b"learner" in raw else None
    if newest is None or (newest[:2] <= minor_version(installed()) and not _is_too_old(raw)):
        return []
    return [Mismatch("xgboost", ".".join(map(str, newest)), installed())]


def _is_too_old(raw: bytes) -> bool:
    if _OLD_PICKLED_STATE.search(raw) and minor_version(installed()) >= _FIRST_WITHOUT_OLD_FORMATS:
        return True
    name = "XGBoostLabelEncoder"  # which classifiers once held
    return name.encode() in raw and not hasattr(import_module("xgboost.compat"), name)


def _binary_mismatches(major: int, minor: int) -> list[Mismatch]:
    if [major, minor] <= minor_version(installed()) < _FIRST_WITHOUT_OLD_FORMATS:
        return []
    written = f"{major}.{minor}" if major else _LAST_UNNUMBERED
    return [Mismatch("xgboost", written, installed())]
