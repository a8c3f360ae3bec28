"""ONNX files, run by onnxruntime."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from validator.errors import InputError
from validator.expectation import Expectation
from validator.extras import require
from validator.host.description import Description
from validator.host.libraries.base import Library
from validator.host.libraries.common import all_numeric, multi_class, two_classes
from validator.host.model import Model
from validator.host.stated import Stated

_KIND = "ONNX model"
_NUMBER_TYPES = {
    "tensor(float)": np.float32,
    "tensor(double)": np.float64,
    "tensor(int64)": np.int64,
}


class Onnx(Library):
    package = "onnxruntime"

    def is_own_file(self, raw: bytes, path: Path) -> bool:
        return path.suffix.lower() == ".onnx"

    def load(self, raw: bytes) -> Any:
        runtime = require("onnxruntime")
        runtime.set_default_logger_severity(4)
        return runtime.InferenceSession(raw, providers=["CPUExecutionProvider"])

    def adapt(self, thing: Any, stated: Stated) -> Model:
        return _SessionModel(thing)


class _SessionModel(Model):
    """A session takes either one matrix, or a named input for each column."""

    def __init__(self, session: Any) -> None:
        self._session = session
        self._inputs = session.get_inputs()
        self._outputs = session.get_outputs()
        self.description = self._describe()

    def _describe(self) -> Description:
        if len(self._inputs) == 1:
            names = None
            expects = all_numeric(_width(self._inputs[0]))
        else:
            names = [spec.name for spec in self._inputs]
            expects = dict(enumerate(map(_expectation, self._inputs)))
        return Description(
            kind=_KIND,
            task="classification" if len(self._outputs) > 1 else None,
            names=names,
            width=len(expects),
            expects=expects,
        )

    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        feed = {}
        for position, spec in enumerate(self._inputs):
            cells = frame if len(self._inputs) == 1 else frame.iloc[:, [position]]
            feed[spec.name] = _tensor(cells, spec.type)
        output = self._session.run([self._outputs[-1].name], feed)[0]
        if isinstance(output, list):
            return self._second_class(output)
        if output.ndim == 2 and output.shape[1] > 2:
            raise multi_class(_KIND, output.shape[1])
        return output.reshape(len(frame), -1)[:, -1]

    def _second_class(self, rows: list[dict[Any, float]]) -> np.ndarray:
        """A session names its classes only in its answers, so the description learns them here."""
        classes = two_classes(np.array(list(rows[0])), _KIND)
        self.description = replace(self.description, classes=classes)
        return np.array([row[classes[1]] for row in rows])


def _width(matrix: Any) -> int:
    width = matrix.shape[-1]
    if not isinstance(width, int):
        raise InputError(
            "This ONNX model does not say how many inputs it takes. Use scoring.py:function."
        )
    return width


def _expectation(spec: Any) -> Expectation:
    if spec.type in _NUMBER_TYPES:
        return Expectation(numeric=True)
    return Expectation(categorical=True, text=True)


def _tensor(cells: pd.DataFrame, kind: str) -> np.ndarray:
    if kind not in _NUMBER_TYPES:
        return cells.fillna("").astype(str).to_numpy(object)
    if kind == "tensor(int64)" and (cells.to_numpy(float) % 1 != 0).any():
        raise InputError(
            f"The ONNX model takes whole numbers in '{cells.columns[0]}', and the data hold others."
        )
    return cells.to_numpy(_NUMBER_TYPES[kind])
