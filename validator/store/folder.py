"""Output that appears whole or not at all, and never replaces anything."""

import datetime
import os
import re
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from validator.errors import InputError


def fresh_name(prefix: str) -> Path:
    stamp = f"{datetime.datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
    plain = re.sub(r"[^A-Za-z0-9_.-]+", "-", prefix)[:60].strip("-")
    return Path(f"{plain}-{stamp}")


def destination(out: str | None, prefix: str) -> Path:
    """The folder that the user named, if it is free; or else a new one here."""
    folder = Path(out) if out else fresh_name(prefix)
    ensure_free(folder)
    return folder


def ensure_free(folder: Path) -> None:
    """Called before the work, so that a bad destination costs no time."""
    try:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise InputError(
                f"{folder} already exists and is not empty. Choose another --out: "
                f"nothing is ever overwritten."
            )
        target = folder.resolve()
        nearest = next(path for path in (target, *target.parents) if path.exists())
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from error


def _write(path: Path, content: bytes) -> None:
    with path.open("xb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def publish(files: dict[str, bytes], folder: Path) -> None:
    """Write to a hidden folder, then rename it.

    If another run got there first, this one is kept beside it.
    """
    target = folder.resolve()
    # The working directory, a mounted volume or a folder in a read-only parent cannot be renamed
    # over.
    in_place = target.is_dir() and (
        target == Path.cwd() or os.path.ismount(target) or not os.access(target.parent, os.W_OK)
    )
    token = secrets.token_hex(4)
    staging = (target if in_place else target.parent) / f".{target.name}.partial-{token}"
    try:
        staging.mkdir(parents=True)
        for name, content in files.items():
            _write(staging / name, content)
        move = _move_files if in_place else _rename
        if not move(staging, target):
            aside = staging.rename(staging.with_name(f"{target.name}-{token}"))
            raise InputError(
                f"Something else wrote to {folder} during this run, and is untouched. "
                f"This run's output is in {aside}."
            )
    except OSError as error:
        raise InputError(
            f"Cannot write to {folder}: {error.strerror}. Nothing was written."
        ) from error
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _rename(staging: Path, target: Path) -> bool:
    try:
        if os.name == "nt" and target.is_dir():
            target.rmdir()
        staging.rename(target)
    except OSError:
        if not target.exists():
            raise
        return False
    return True


def _move_files(staging: Path, target: Path) -> bool:
    if any(entry != staging for entry in target.iterdir()):
        return False
    moved = []
    try:
        for file in sorted(staging.iterdir(), key=lambda file: file.name == "manifest.json"):
            moved.append(file.rename(target / file.name))
    except BaseException:
        for file in moved:
            file.unlink()
        raise
    return True


def ensure_absent(path: Path) -> None:
    if path.exists():
        raise InputError(
            f"{path} already exists. Choose another --out: nothing is ever overwritten."
        )


def _hidden_beside(path: Path) -> Path:
    return path.with_name(f".partial-{secrets.token_hex(4)}-{path.name}")


@contextmanager
def new_file(path: Path) -> Iterator[Path]:
    """Yields a hidden path to write to, which becomes `path` if all goes well."""
    ensure_absent(path)
    staging = _hidden_beside(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield staging
        ensure_absent(path)
        staging.rename(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):
            staging.unlink()


def replace_file(path: Path, content: bytes) -> None:
    """For files that the tool itself keeps up to date."""
    staging = _hidden_beside(path)
    try:
        _write(staging, content)
        staging.replace(path)
    except OSError as error:
        staging.unlink(missing_ok=True)
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
