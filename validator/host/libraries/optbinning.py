"""optbinning: its scorecards, and its binning as a step of a pipeline."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from validator.expectation import Expectation
from validator.host.description import Description
from validator.host.libraries.base import Library, Step, StoredInputs
from validator.host.libraries.common import with_levels
from validator.host.model import Model
from validator.host.stated import Stated


class OptBinning(Library):
    package = "optbinning"

    def recognises(self, thing: Any) -> bool:
        return self.made(thing) and hasattr(thing, "binning_process_")

    def adapt(self, thing: Any, stated: Stated) -> Model:
        return _ScorecardModel(thing)

    def as_step(self, estimator: Any) -> Step | None:
        return _Binning(estimator) if type(estimator).__name__ == "BinningProcess" else None


class _ScorecardModel(Model):
    def __init__(self, card: Any) -> None:
        process = card.binning_process_
        names = list(process.variable_names)
        used = set(process.get_support(names=True))
        is_linear = hasattr(card.estimator_, "coef_")
        self._card = card
        self._is_classifier = hasattr(card.estimator_, "predict_proba")
        self.description = Description(
            kind="optbinning scorecard",
            task="classification" if self._is_classifier else "regression",
            scale="log-odds" if self._is_classifier else "identity",
            names=names,
            width=len(names),
            expects=_expects(process),
            unused={position for position, name in enumerate(names) if name not in used},
            transforms=True,
            coefficients=np.ravel(card.estimator_.coef_) if is_linear else None,
        )

    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        if self._is_classifier:
            return self._card.predict_proba(frame)[:, 1]
        return self._card.predict(frame)

    def transform(self, frame: pd.DataFrame, for_trees: bool = False) -> Any:
        card = self._card
        return card._transform(frame, None, card._metric_special, card._metric_missing)


class _Binning(Step):
    def names_and_width(self) -> tuple[list[str], int]:
        names = list(map(str, self.estimator.variable_names))
        return names, len(names)

    def stored_inputs(self) -> StoredInputs:
        return StoredInputs(_expects(self.estimator))


def _expects(process: Any) -> dict[int, Expectation]:
    binnings = map(process.get_binned_variable, process.variable_names)
    return dict(enumerate(map(_expectation, binnings)))


def _expectation(binning: Any) -> Expectation:
    """It scores an unknown level as neutral, without a word, so its levels must be met exactly."""
    if binning.dtype == "numerical":
        return Expectation(numeric=True)
    levels = [level for group in binning.splits for level in group]
    codes = binning.special_codes or []
    for code in codes.values() if isinstance(codes, dict) else codes:
        levels += np.ravel(code).tolist()
    # The special codes of numeric inputs are listed for all inputs.
    text = [level for level in levels if isinstance(level, str)]
    return with_levels(dict.fromkeys(text or levels))
