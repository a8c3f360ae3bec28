"""The objects that can come before the model in a bundle."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from validator.expectation import Expectation
from validator.host.libraries import registry
from validator.host.libraries.common import with_levels
from validator.host.libraries.scikit_learn import preprocessing
from validator.host.libraries.scikit_learn.estimators import ScikitLearn


class Stage:
    usual_place = 0  # among the others, for a suggestion only
    keeps_others = True  # the columns that it does not read

    def __init__(self, key: str, names: Any, width: int | None = None) -> None:
        self.key = key
        self.names = None if names is None else list(map(str, names))  # that it reads
        self.width = width if self.names is None else len(self.names)

    def names_out(self, names_in: list[str]) -> list[str]:
        return names_in

    def expects(self) -> dict[int, Expectation]:
        return {}

    def apply(self, frame: pd.DataFrame) -> Any:
        return frame

    def refit(self, frame: pd.DataFrame, y: np.ndarray) -> tuple[Stage, Any]:
        """With its output for the training rows."""
        return self, self.apply(frame)


class Selection(Stage):
    """A list of names: the columns to take, in their order."""

    keeps_others = False


class _LabelEncoders(Stage):
    """A dictionary with an encoder for each column of text."""

    usual_place = 2

    def __init__(self, key: str, encoders: dict[Any, Any]) -> None:
        super().__init__(key, encoders)
        self._levels = [encoder.classes_ for encoder in encoders.values()]

    def expects(self) -> dict[int, Expectation]:
        return dict(enumerate(map(with_levels, self._levels)))

    def apply(self, frame: pd.DataFrame) -> Any:
        coded = {}
        for (name, cells), levels in zip(frame.items(), self._levels):
            if "nan" in levels.tolist():  # it was fitted after astype(str)
                cells = cells.astype(object).fillna("nan")
            coded[name] = pd.Index(levels).get_indexer(cells)
            if (coded[name] < 0).any():
                raise ValueError(f"'{self.key}' has no code for some values of '{name}'")
        return pd.DataFrame(coded, frame.index)


class _Transformer(Stage):
    def __init__(self, key: str, step: Any) -> None:
        (library,) = [one for one in registry.LIBRARIES if isinstance(one, ScikitLearn)]
        stored = library.as_step(step).names_and_width()
        usual = getattr(step, "feature_names_in_", None), getattr(step, "n_features_in_", None)
        super().__init__(key, *(stored or usual))
        self._step = step
        self._as_step = library.as_step
        self.usual_place = _usual_place(step)

    def names_out(self, names_in: list[str]) -> list[str]:
        try:
            return list(map(str, self._step.get_feature_names_out(self.names or names_in)))
        except (AttributeError, TypeError, ValueError):  # most that lack it keep their columns
            return names_in

    def expects(self) -> dict[int, Expectation]:
        return preprocessing.follow_inputs(self._step, self.width, self._as_step).expects

    def _given(self, frame: pd.DataFrame) -> Any:
        return frame.to_numpy() if self.names is None else frame

    def apply(self, frame: pd.DataFrame) -> Any:
        return self._step.transform(self._given(frame))

    def refit(self, frame: pd.DataFrame, y: np.ndarray) -> tuple[Stage, Any]:
        fresh = self._as_step(self._step).unfitted()
        output = fresh.fit_transform(self._given(frame), y)
        return _Transformer(self.key, fresh), output


def as_stage(key: str, part: Any) -> Stage | None:
    """None for what can be none, such as a threshold, or the outcome's own encoder."""
    if isinstance(part, (list, tuple, np.ndarray, pd.Index)):
        is_names = len(part) and all(isinstance(name, str) for name in part)
        return Selection(key, part) if is_names else None
    if isinstance(part, dict):
        are_encoders = part and all(map(_is_label_encoder, part.values()))
        return _LabelEncoders(key, part) if are_encoders else None
    if hasattr(part, "predict") or _is_label_encoder(part):
        return None
    is_transformer = hasattr(part, "transform") and not isinstance(part, (pd.Series, pd.DataFrame))
    return _Transformer(key, part) if is_transformer else None


def _usual_place(step: Any) -> int:
    """An imputer that can fill text comes before the encoders, and one of numbers after them."""
    kind = type(step).__name__
    if "Imputer" in kind:
        fills = np.asarray(getattr(step, "statistics_", []), object)
        return 1 if any(isinstance(fill, str) for fill in fills) else 3
    return 2 if "Encoder" in kind else 4


def _is_label_encoder(part: Any) -> bool:
    return type(part).__name__ == "LabelEncoder"
