"""A model in a process of its own, with the interface of any other."""

import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from validator.config import ModelSettings
from validator.errors import InputError, ModelFailed, PartsUnnamed
from validator.host.description import Description
from validator.host.model import Model
from validator.methods.arrays import Array
from validator.model.process import process_for
from validator.threads import cores_of_side_job
from validator.usercode import importing

# Unless model.timeout says otherwise.
SECONDS_A_CALL = 60.0
SECONDS_A_ROW = 0.005
SECONDS_A_MEGABYTE = 1.0
SECONDS_A_REFIT = 3600.0
_SECONDS_BETWEEN_LOOKS = 0.02


class Host:
    def __init__(self, settings: ModelSettings) -> None:
        self.process = process_for(settings.python)
        self._timeout = settings.timeout
        self._watcher = importing.join_session(self.process.close)

    def allowed(self, usual: float) -> float:
        return self._timeout or usual

    def ask(self, doing: str, *request: Any, extra_seconds: float = 0) -> Any:
        """`request` is a method of `serving.Server` with its arguments."""
        seconds = self.allowed(SECONDS_A_CALL + extra_seconds)
        outcome, value, opened = self.process.exchange(request, doing, seconds)
        for deed, path, reader, stamp in opened:
            if deed == "reading":
                self._watcher.reading(Path(path), reader and Path(reader), stamp)
            else:
                self._watcher.writing(Path(path))
        if outcome == "done":
            return value
        if outcome == "parts unnamed":
            raise PartsUnnamed(*value)
        raise {"bad input": InputError, "exit": SystemExit}.get(outcome, ModelFailed)(value)

    def ask_about_rows(self, rows: int, *request: Any) -> Any:
        return self.ask(f"given {rows:,} rows", *request, extra_seconds=SECONDS_A_ROW * rows)


class HostedModel(Model):
    def __init__(self, host: Host, number: int, description: Description) -> None:
        self._host = host
        self._number = number
        self.description = description

    def predict(self, frame: pd.DataFrame) -> Array:
        scores, classes = self._host.ask_about_rows(len(frame), "predict", self._number, frame)
        self.description = replace(self.description, classes=classes)
        return scores

    def transform(self, frame: pd.DataFrame, for_trees: bool = False) -> Any:
        if not self.description.transforms:
            return frame
        return self._host.ask_about_rows(len(frame), "transform", self._number, frame, for_trees)

    def predict_transformed(self, matrix: Array) -> Array:
        return self._host.ask_about_rows(len(matrix), "predict_transformed", self._number, matrix)

    def member(self, place: int) -> Model:
        return HostedModel(self._host, *self._host.ask("read", "member", self._number, place))

    def refit(
        self, frame: pd.DataFrame, y: Array, weight: Array | None, monotone: list[int] | None
    ) -> Model:
        host = self._host
        training = (frame, y, weight, monotone)
        if cores := cores_of_side_job():
            job = host.ask("refitted", "begin_refit", self._number, cores, *training)
            return HostedModel(host, *self._wait_for(job))
        extra = SECONDS_A_REFIT - SECONDS_A_CALL
        refitted = host.ask("refitted", "refit", self._number, *training, extra_seconds=extra)
        return HostedModel(host, *refitted)

    def _wait_for(self, job: int) -> tuple[int, Description]:
        """It looks now and then, which leaves the host free for the checks' own requests."""
        seconds = self._host.allowed(SECONDS_A_REFIT)
        deadline = time.monotonic() + seconds
        while not (refitted := self._host.ask("refitted", "finished_refit", job)):
            if time.monotonic() > deadline:
                self._host.process.give_up("refitted", seconds)
            time.sleep(_SECONDS_BETWEEN_LOOKS)
        return refitted

    def versions(self) -> dict[str, str]:
        return self._host.ask("asked for its versions", "versions")
