"""From the user's MODEL argument to something that can be called."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from validator.config import ModelSettings
from validator.errors import InputError, ModelFailed
from validator.host import files
from validator.host.model import Model
from validator.host.preparing import prepared
from validator.host.stated import Stated
from validator.host.versions import Mismatch, remedy
from validator.model.hosted import SECONDS_A_MEGABYTE, Host, HostedModel
from validator.model.locating import Located, locate
from validator.model.mlflow_folder import MANIFEST
from validator.model.prepared import Prepare, Prepared
from validator.usercode import importing


@dataclass(frozen=True)
class Opened:
    """It is loaded, and not yet examined: a mismatch of versions is to be reported first."""

    adapt: Callable[[], Model]
    path: Path | None = None
    mismatches: tuple[Mismatch, ...] = ()
    confinement: tuple[str, ...] = ()  # the layers that hold its host


def open_model(source: Any, trusted: bool, settings: ModelSettings) -> Opened:
    """`source` is a file or folder, scoring.py:function, or the model itself."""
    if not settings.prepare:
        return _open(source, trusted, settings)
    is_live = not isinstance(source, str | Path | Model)
    # The function gets a host of its own, so that the model's stays confined.
    opened = _open(source, trusted, settings)
    prepare = _preparer(settings.prepare, None if is_live else Host(settings))
    return replace(opened, adapt=lambda: Prepared(opened.adapt(), prepare, settings))


def _preparer(reference: str, host: Host | None) -> Prepare:
    if host is None:
        return partial(prepared, importing.import_name(reference))
    host.ask("imported", "load_function", reference)
    return lambda frame: host.ask_about_rows(len(frame), "prepare", frame)


def _open(source: Any, trusted: bool, settings: ModelSettings) -> Opened:
    if isinstance(source, Model):  # a points table
        return Opened(lambda: source)
    if not isinstance(source, str | Path):
        return _live_object(source, settings)
    if ".py:" in str(source):
        host = Host(settings)
        host.ask("imported", "load_function", str(source))
        return Opened(partial(_adapt, host, settings), Path(str(source).rpartition(":")[0]))
    path = Path(source)
    located = locate(path)
    if path.name == MANIFEST:
        path = path.resolve().parent
    host = Host(settings)
    request = ("load_file", str(located.file), trusted, settings.code, bool(settings.python))
    extra = SECONDS_A_MEGABYTE * located.file.stat().st_size / 1e6
    try:
        mismatches, layers = host.ask("loaded", *request, extra_seconds=extra)
    except ModelFailed as error:
        raise InputError(f"Cannot load {located.file.name}. {error}\n{remedy(path)}") from error
    return Opened(partial(_adapt, host, settings, located), path, mismatches, tuple(layers))


def _live_object(thing: Any, settings: ModelSettings) -> Opened:
    if settings.python:
        raise InputError(
            "An object in memory cannot move to another interpreter. "
            "Give its file, or leave out python."
        )
    return Opened(partial(files.Loaded(thing).adapt, _stated_in(settings)))


def _adapt(host: Host, settings: ModelSettings, located: Located | None = None) -> Model:
    try:
        model = HostedModel(host, *host.ask("examined", "adapt", _stated_in(settings)))
    except ModelFailed as error:
        raise InputError(f"The model loads, but cannot be read. {error}") from error
    description = model.description
    names = located.names if located and not settings.features else None
    if names and not description.names and description.width == len(names):
        note = "The model stores no feature names; they are those of its MLflow signature."
        return model.described_as(names=names, notes=(*description.notes, note))
    return model


def _stated_in(settings: ModelSettings) -> Stated:
    missing = None if settings.missing is None else float(settings.missing)
    return Stated(settings.task, missing, tuple(settings.parts), tuple(settings.features))
