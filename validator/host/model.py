"""The only way in which the rest of the program calls a model: tables in, numbers out."""

from __future__ import annotations

from abc import ABC, abstractmethod
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from validator.host.description import Description


class Model(ABC):
    """Each library has its own subclass, which keeps the estimator to itself."""

    description: Description

    @abstractmethod
    def predict(self, frame: pd.DataFrame) -> Any:
        """The probability of the second class, or a regression's value."""

    def transform(self, frame: pd.DataFrame, for_trees: bool = False) -> Any:
        """The last step's input: a frame, or a dense or sparse matrix.

        `for_trees` adds any recoding that the last step does itself before its trees or tables
        see a row.
        """
        return frame

    def predict_transformed(self, matrix: np.ndarray) -> Any:
        """The output of the last step alone, where `description.is_pipeline`."""
        raise NotImplementedError(f"a {self.description.kind} has no separate last step")

    def member(self, place: int) -> Model:
        """One of `description.members`, without its step. It takes this model's own inputs."""
        raise NotImplementedError(f"a {self.description.kind} has no members")

    def refit(
        self,
        frame: pd.DataFrame,
        y: np.ndarray,
        weight: np.ndarray | None,
        monotone: list[int] | None,
    ) -> Model:
        """The same estimator fitted to other rows, where `description.can_refit`.

        `monotone` has a sign for each of the last step's columns.
        """
        raise NotImplementedError(f"a {self.description.kind} cannot be refitted")

    def versions(self) -> dict[str, str]:
        """Of the interpreter and the libraries in which it runs, if that is another process."""
        return {}

    def described_as(self, **changes: Any) -> Model:
        """The same model, with what has been learnt of it elsewhere."""
        other = copy(self)
        other.description = replace(self.description, **changes)
        return other
