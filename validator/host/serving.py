"""Answers this program's requests, one at a time, in the process that holds the model."""

from __future__ import annotations

import os
import sys
import traceback
import warnings
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from validator.errors import InputError, NotInstalled, PartsUnnamed, brief
from validator.host import files, versions
from validator.host.confinement import confine
from validator.host.confinement.libraries import import_ahead
from validator.host.description import Description
from validator.host.model import Model
from validator.host.preparing import prepared
from validator.host.stated import Stated
from validator.host.wire import messages
from validator.threads import SideJobs
from validator.usercode import filewatch, importing

Reply = Any  # how it went, what came of it, and the files that the user's code opened meanwhile


class _Diary(filewatch.Watcher):
    def __init__(self) -> None:
        super().__init__()
        self.entries: list[tuple[Any, ...]] = []

    def reading(self, path: Path, reader: Path | None, stamp: filewatch.Stamp | None) -> None:
        super().reading(path, reader, stamp)
        self.entries.append(("reading", str(path), reader and str(reader), stamp))

    def writing(self, path: Path) -> None:
        self.entries.append(("writing", str(path), None, None))


class Server:
    """A request is the name of a method and its arguments. Models and refits go by number."""

    def __init__(self) -> None:
        self.diary = _Diary()
        self._models: list[Model] = []
        self._refits: list[Future[Model]] = []
        self._side_jobs = SideJobs()

    def answer(self, name: str, *arguments: Any) -> Reply:
        outcome: tuple[str, Any]
        try:
            outcome = "done", getattr(self, name)(*arguments)
        except PartsUnnamed as error:
            outcome = "parts unnamed", error.args
        except InputError as error:
            outcome = "bad input", str(error)
        except SystemExit as error:
            outcome = "exit", error.code
        except Exception as error:
            if os.environ.get("VALIDATOR_DEBUG"):
                traceback.print_exc()
            outcome = "failed", brief(error)
        opened, self.diary.entries = self.diary.entries, []
        return (*outcome, opened)

    def load_file(
        self, path: str, trusted: bool, code: list[str], is_elsewhere: bool
    ) -> tuple[tuple[versions.Mismatch, ...], list[str]]:
        """Also says which layers now confine this process, which `is_elsewhere` if not ours."""
        layers: list[str] = []

        def guard(raw: bytes) -> None:
            if not trusted:
                layers.extend(confine(raw, Path(path)))

        try:
            self._loaded = files.load(path, trusted, code, guard)
        except NotInstalled as error:
            if not is_elsewhere:
                raise
            _, library = error.args
            lack = f"{sys.executable} lacks {library}, which the model needs."
            raise InputError(f"{lack}\n{versions.remedy(path)}") from None
        return self._loaded.mismatches, layers

    def load_function(self, reference: str) -> None:
        self._loaded = files.Loaded(importing.import_name(reference))

    def prepare(self, frame: pd.DataFrame) -> pd.DataFrame:
        return prepared(self._loaded.thing, frame)

    def adapt(self, stated: Stated) -> tuple[int, Description]:
        return self._keep(self._loaded.adapt(stated))

    def _keep(self, model: Model) -> tuple[int, Description]:
        self._models.append(model)
        return len(self._models) - 1, model.description

    def predict(self, number: int, frame: pd.DataFrame) -> tuple[np.ndarray, tuple[Any, Any]]:
        """With the classes, which an ONNX model names only in its answers."""
        model = self._models[number]
        return np.asarray(model.predict(frame), float), model.description.classes

    def transform(self, number: int, frame: pd.DataFrame, for_trees: bool) -> Any:
        return self._models[number].transform(frame, for_trees)

    def predict_transformed(self, number: int, matrix: np.ndarray) -> np.ndarray:
        return np.asarray(self._models[number].predict_transformed(matrix), float)

    def member(self, number: int, place: int) -> tuple[int, Description]:
        return self._keep(self._models[number].member(place))

    def refit(self, number: int, *training: Any) -> tuple[int, Description]:
        return self._keep(self._models[number].refit(*training))

    def begin_refit(self, number: int, cores: int, *training: Any) -> int:
        """It runs in a thread, so that other requests are answered meanwhile."""
        work = partial(self._models[number].refit, *training)
        self._refits.append(self._side_jobs.start(work, cores))
        return len(self._refits) - 1

    def finished_refit(self, job: int) -> tuple[int, Description] | None:
        refit = self._refits[job]
        return self._keep(refit.result()) if refit.done() else None

    def versions(self) -> dict[str, str]:
        return versions.in_use()


def serve(requests: IO[bytes], replies: IO[bytes], likely_file: str | None) -> None:
    """Until the requests end."""
    warnings.simplefilter("ignore")
    warnings.showwarning = lambda *_, **__: None  # some libraries switch theirs on again
    if likely_file:
        import_ahead(Path(likely_file))
    server = Server()
    replies.write(b"\n" + messages.GREETING)
    replies.flush()
    with importing.session(server.diary):
        while True:
            messages.send(replies, server.answer(*messages.receive(requests)))
