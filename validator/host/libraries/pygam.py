"""pygam: generalised additive models."""

from __future__ import annotations

import contextlib
import io
from copy import deepcopy
from typing import Any

import numpy as np
import pandas as pd

from validator.errors import InputError
from validator.expectation import Expectation
from validator.host.description import Description
from validator.host.libraries.base import Library
from validator.host.libraries.common import all_numeric
from validator.host.model import Model
from validator.host.stated import Stated


class PyGam(Library):
    package = "pygam"

    def adapt(self, thing: Any, stated: Stated) -> Model:
        return _GamModel(thing)


class _GamModel(Model):
    def __init__(self, gam: Any) -> None:
        if not hasattr(gam, "coef_"):
            raise InputError("This pygam model has not been fitted.")
        width = gam.statistics_["m_features"]
        is_classifier = type(gam.distribution).__name__ == "BinomialDist"
        expects = all_numeric(width)
        for term in gam.terms:
            if type(term).__name__ == "FactorTerm":
                expects[term.feature] = Expectation(categorical=True)
        self._gam = gam
        self.description = Description(
            kind=f"pygam {type(gam).__name__}",
            task="classification" if is_classifier else "regression",
            scale="log-odds" if is_classifier else "identity",
            width=width,
            expects=expects,
            transforms=True,
            coefficients=gam.coef_,
            can_refit=True,
        )

    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        return self._gam.predict_mu(frame.to_numpy(float))

    def transform(self, frame: pd.DataFrame, for_trees: bool = False) -> Any:
        return self._gam.terms.build_columns(frame.to_numpy(float))

    def refit(
        self,
        frame: pd.DataFrame,
        y: np.ndarray,
        weight: np.ndarray | None,
        monotone: list[int] | None,
    ) -> Model:
        with contextlib.redirect_stdout(io.StringIO()):  # pygam prints when it does not converge
            return _GamModel(deepcopy(self._gam).fit(frame.to_numpy(float), y, weight))
