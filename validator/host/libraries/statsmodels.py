"""statsmodels: the results of fitting a Logit, a Probit, a GLM or a linear model."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from validator.errors import InputError
from validator.host.description import Description
from validator.host.libraries.base import Library
from validator.host.libraries.common import all_numeric, multi_class
from validator.host.model import Model
from validator.host.stated import Stated

if TYPE_CHECKING:
    from validator.methods.links import Scale
    from validator.results import Task

_NAMES_OF_THE_CONSTANT = ("const", "Intercept", "intercept")


class Statsmodels(Library):
    package = "statsmodels"

    def adapt(self, thing: Any, stated: Stated) -> Model:
        _refuse_unusable(thing)
        return _FormulaModel(thing) if hasattr(thing.model, "formula") else _DesignModel(thing)


class _FormulaModel(Model):
    """It picks its columns from a table, and builds its own design."""

    def __init__(self, result: Any) -> None:
        self._result = result
        source = result.model
        self.description = Description(
            kind=_kind(source), task=_task(source), scale=_scale(source), names=[]
        )

    def predict(self, frame: pd.DataFrame) -> Any:
        return self._result.predict(frame)


class _DesignModel(Model):
    """It was given its design: the inputs, and perhaps a constant."""

    def __init__(self, result: Any) -> None:
        self._result = result
        self._terms = _terms(result)
        constants = [i for i, term in enumerate(self._terms) if term in _NAMES_OF_THE_CONSTANT]
        self._constant = constants[0] if constants else None
        names = [term for i, term in enumerate(self._terms) if i != self._constant]
        source = result.model
        self.description = Description(
            kind=_kind(source),
            task=_task(source),
            scale=_scale(source),
            names=names if _user_named(self._terms, source) else None,
            width=len(names),
            expects=all_numeric(len(names)),
            transforms=self._constant is not None,
            coefficients=np.asarray(result.params),
            intercept=float(np.asarray(result.params)[constants[0]]) if constants else None,
            can_refit=not _is_elastic_net(result),
        )

    def transform(self, frame: pd.DataFrame, for_trees: bool = False) -> np.ndarray:
        values = frame.to_numpy(float)
        return values if self._constant is None else np.insert(values, self._constant, 1, axis=1)

    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        return self._result.predict(self.transform(frame))

    def refit(
        self,
        frame: pd.DataFrame,
        y: np.ndarray,
        weight: np.ndarray | None,
        monotone: list[int] | None,
    ) -> Model:
        source = self._result.model
        make = type(source)
        design = pd.DataFrame(self.transform(frame), columns=self._terms)
        if weight is None:
            weight = _class_weights(source, y)
        if family := _family(source):
            result = make(y, design, family=family, var_weights=weight).fit()
        elif make.__name__ == "WLS":
            result = make(y, design, weights=1.0 if weight is None else weight).fit()
        elif type(self._result).__name__.startswith("L1"):
            penalty = self._result.mle_settings["alpha"]
            result = make(y, design).fit_regularized(alpha=penalty, disp=0)
        elif make.__module__.startswith("statsmodels.discrete"):
            result = make(y, design).fit(disp=0)
        else:
            result = make(y, design).fit()
        return _DesignModel(result)


def _refuse_unusable(result: Any) -> None:
    if not hasattr(result, "params") or not hasattr(result, "model"):
        raise InputError("This statsmodels model has not been fitted. Save what its fit() returns.")
    name = type(result.model).__name__
    if np.ndim(result.params) > 1:
        raise multi_class(name, result.params.shape[1] + 1)
    if any(getattr(result.model, part, None) is not None for part in ("offset", "exposure")):
        raise InputError(
            f"This {name} was fitted with an offset, which it does not store. "
            "Use scoring.py:function."
        )


def _is_elastic_net(result: Any) -> bool:
    """Such a result does not keep its penalty."""
    is_marked = getattr(result, "regularized", False)
    return is_marked or type(result).__name__.startswith("Regularized")


def _kind(source: Any) -> str:
    return f"statsmodels {type(source).__name__}"


def _family(source: Any) -> Any:
    return vars(source).get("family")


def _is_binary(source: Any) -> bool:
    is_binomial = type(_family(source)).__name__ == "Binomial"
    return is_binomial or type(source).__name__ in ("Logit", "Probit")


def _task(source: Any) -> Task | None:
    if not _is_binary(source):
        return "regression"
    fitted_to_fractions = source.endog is not None and not np.isin(source.endog, (0, 1)).all()
    return None if fitted_to_fractions else "classification"


def _scale(source: Any) -> Scale:
    if not _is_binary(source):
        return "identity"
    family = _family(source)
    link = family.link if family else source
    return "probit" if type(link).__name__.lower() == "probit" else "log-odds"


def _terms(result: Any) -> list[str]:
    """The design's columns. A result that was saved without its data can lose their names."""
    if result.model.exog_names is not None:
        return list(result.model.exog_names)
    labels = list(getattr(result.params, "index", []))
    if labels and all(isinstance(label, str) for label in labels):
        return labels
    constant = result.model.data.const_idx
    return ["const" if i == constant else f"x{i}" for i in range(len(result.params))]


def _user_named(terms: list[str], source: Any) -> bool:
    if source.data.orig_exog is not None:
        return isinstance(source.data.orig_exog, (pd.DataFrame, pd.Series))
    # statsmodels names an array's columns so.
    return not all(re.fullmatch(r"const|x\d+", term) for term in terms)


def _class_weights(source: Any, y: np.ndarray) -> np.ndarray | None:
    """Training's weights for these outcomes, if set by class alone, as after undersampling."""
    if source.endog is None or getattr(source, "freq_weights", None) is None:
        return None
    if not np.isin(source.endog, (0, 1)).all():
        return None
    weights = np.asarray(source.freq_weights) * np.asarray(source.var_weights)
    of_zeros = np.unique(weights[source.endog == 0])
    of_ones = np.unique(weights[source.endog == 1])
    if len(of_zeros) != 1 or len(of_ones) != 1:
        return None
    return np.where(y == 1, of_ones[0], of_zeros[0])
