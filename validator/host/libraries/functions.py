"""Scoring functions, and any other object that can predict."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from validator.errors import InputError
from validator.host.description import Description
from validator.host.libraries.base import Library
from validator.host.libraries.common import multi_class, two_classes
from validator.host.model import Model
from validator.host.stated import Stated

_KIND = "scoring function"


class Functions(Library):
    package = "builtins"

    def recognises(self, thing: Any) -> bool:
        return callable(_method(thing))

    def adapt(self, thing: Any, stated: Stated) -> Model:
        return _FunctionModel(thing)


class _FunctionModel(Model):
    def __init__(self, thing: Any) -> None:
        stored_names = getattr(thing, "feature_names_in_", None)
        names = [] if stored_names is None else list(map(str, stored_names))
        has_classes = hasattr(thing, "classes_")
        self._method = _method(thing)
        self.description = Description(
            kind=_KIND,
            is_function=True,
            task=None,
            classes=two_classes(thing.classes_, _KIND) if has_classes else (0, 1),
            has_classes=has_classes,
            names=names,
            width=len(names) or None,
        )

    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        answer = self._method(frame.copy())  # it may change its argument
        if is_reordered(answer, frame):
            answer = answer.reindex(frame.index)
        output = np.asarray(answer)
        return _last_column(output) if output.ndim == 2 else output


def _method(thing: Any) -> Any:
    return getattr(thing, "predict_proba", None) or getattr(thing, "predict", thing)


def is_reordered(answer: Any, frame: pd.DataFrame) -> bool:
    """Whether it is labelled with the frame's own rows, in another order."""
    if not isinstance(answer, (pd.Series, pd.DataFrame)) or answer.index.equals(frame.index):
        return False
    same_kind = answer.index.names == frame.index.names and len(answer) == len(frame)
    return bool(same_kind and answer.index.is_unique and answer.index.isin(frame.index).all())


def _last_column(output: np.ndarray) -> np.ndarray:
    columns = output.shape[1]
    if columns > 2:
        raise multi_class(_KIND, columns)
    if columns == 2 and (np.abs(output.astype(float).sum(axis=1) - 1) > 1e-3).any():
        raise InputError(
            "The scoring function returns two columns that do not add up to 1, "
            "so they are not the probabilities of two classes. Return the PD alone."
        )
    return output[:, -1]
