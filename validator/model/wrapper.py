"""A model whose inputs are built from other columns."""

from abc import abstractmethod
from copy import copy
from dataclasses import replace
from typing import Any

import pandas as pd

from validator.host.model import Model
from validator.methods.arrays import Array


class Wrapper(Model):
    def __init__(self, inner: Model, **inputs: Any) -> None:
        """`inputs` are what changes in the description."""
        self.inner = inner
        self._inputs: dict[str, Any] = {
            "is_wrapped": True,
            "transforms": True,
            "may_preprocess": True,
            **inputs,
        }
        self.description = replace(inner.description, **self._inputs)

    @abstractmethod
    def build(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The inner model's inputs."""

    def predict(self, frame: pd.DataFrame) -> Any:
        scores = self.inner.predict(self.build(frame))
        # An ONNX model names its classes only in its answers.
        self.description = replace(self.description, classes=self.inner.description.classes)
        return scores

    def transform(self, frame: pd.DataFrame, for_trees: bool = False) -> Any:
        return self.inner.transform(self.build(frame), for_trees)

    def predict_transformed(self, matrix: Array) -> Any:
        return self.inner.predict_transformed(matrix)

    def member(self, place: int) -> Model:
        return self._around(self.inner.member(place))

    def refit(
        self, frame: pd.DataFrame, y: Array, weight: Array | None, monotone: list[int] | None
    ) -> Model:
        return self._around(self.inner.refit(self.build(frame), y, weight, monotone))

    def _around(self, inner: Model) -> Model:
        other = copy(self)
        other.inner = inner
        other.description = replace(inner.description, **self._inputs)
        return other

    def versions(self) -> dict[str, str]:
        return self.inner.versions()
