"""statsmodels, pygam, optbinning, ONNX and plain functions."""

import contextlib
import io
import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from validator.errors import InputError
from validator.methods.arrays import Array
from validator.methods.links import Scale
from validator.model.model import Expectation, Model, multi_class, two_classes
from validator.model.preprocessing import binning_expects


def _all_numeric(width: int) -> dict[int, Expectation]:
    return {i: Expectation(numeric=True) for i in range(width)}


def _is_reordered(answer: Any, frame: pd.DataFrame) -> bool:
    """Whether it is labelled with the frame's own rows, in another order."""
    if not isinstance(answer, pd.Series | pd.DataFrame) or answer.index.equals(frame.index):
        return False
    same_kind = answer.index.names == frame.index.names and len(answer) == len(frame)
    return bool(same_kind and answer.index.is_unique and answer.index.isin(frame.index).all())


def function(method: Callable[[pd.DataFrame], Any], owner: Any) -> Model:
    def predict(frame: pd.DataFrame) -> Array:
        answer = method(frame.copy())  # it may change its argument
        if _is_reordered(answer, frame):
            answer = answer.reindex(frame.index)
        output = np.asarray(answer)
        if output.ndim == 2 and output.shape[1] > 2:
            raise multi_class("scoring function", output.shape[1])
        if (
            output.ndim == 2
            and output.shape[1] == 2
            and (np.abs(output.astype(float).sum(axis=1) - 1) > 1e-3).any()
        ):
            raise InputError(
                "The scoring function returns two columns that do not add up to 1, so they are not the "
                "probabilities of two classes. Return the PD alone."
            )
        return output[:, -1] if output.ndim == 2 else output

    names = getattr(owner, "feature_names_in_", None)
    model = Model("scoring function", None, predict, [] if names is None else list(map(str, names)))
    model.width = len(model.names or []) or None
    model.has_classes = hasattr(owner, "classes_")
    if model.has_classes:
        model.classes = two_classes(owner.classes_, model.kind)
    return model


def statsmodels_result(result: Any) -> Model:
    if not hasattr(result, "params") or not hasattr(result, "model"):
        raise InputError("This statsmodels model has not been fitted. Save what its fit() returns.")
    source, name = result.model, type(result.model).__name__
    if np.ndim(result.params) > 1:
        raise multi_class(name, result.params.shape[1] + 1)
    if any(getattr(source, part, None) is not None for part in ("offset", "exposure")):
        raise InputError(
            f"This {name} was fitted with an offset, which it does not store. Use scoring.py:function."
        )
    family = vars(source).get("family")
    classifier = name in ("Logit", "Probit") or type(family).__name__ == "Binomial"
    link = type(family.link).__name__.lower() if family else name.lower()
    scale: Scale = "identity" if not classifier else "probit" if link == "probit" else "log-odds"
    model = Model(
        f"statsmodels {name}",
        "classification" if classifier else "regression",
        result.predict,
        [],
        scale=scale,
    )
    if classifier and source.endog is not None and not np.isin(source.endog, (0, 1)).all():
        model.task = None  # fitted to fractions
    if hasattr(source, "formula"):
        return model
    terms, named = _terms(result)
    constant = next(
        (i for i, term in enumerate(terms) if term in ("const", "Intercept", "intercept")), None
    )
    names = [term for i, term in enumerate(terms) if i != constant]

    def design(frame: pd.DataFrame) -> Array:
        values = frame.to_numpy(float)
        return values if constant is None else np.insert(values, constant, 1, axis=1)

    def refit(
        frame: pd.DataFrame, y: Array, weight: Array | None, monotone: list[int] | None
    ) -> Model:
        exog = pd.DataFrame(design(frame), columns=terms)
        if weight is None:
            weight = _class_weights(source, y)
        if family:
            return statsmodels_result(
                type(source)(y, exog, family=family, var_weights=weight).fit()
            )
        if name == "WLS":
            return statsmodels_result(
                type(source)(y, exog, weights=1.0 if weight is None else weight).fit()
            )
        return statsmodels_result(type(source)(y, exog).fit(**({"disp": 0} if classifier else {})))

    model.names = names if named else None
    model.width, model.expects = len(names), _all_numeric(len(names))
    model.predict = lambda frame: result.predict(design(frame))
    model.transform, model.coefficients, model.refit = design, np.asarray(result.params), refit
    return model


def _terms(result: Any) -> tuple[list[str], bool]:
    """The design's columns, and whether the user named them. A result saved without its data can lose the names."""
    data = result.model.data
    terms = result.model.exog_names
    labels = list(getattr(result.params, "index", []))
    if terms is None and labels and all(isinstance(label, str) for label in labels):
        terms = labels
    if terms is None:
        terms = ["const" if i == data.const_idx else f"x{i}" for i in range(len(result.params))]
    if data.orig_exog is not None:
        return list(terms), isinstance(data.orig_exog, pd.DataFrame | pd.Series)
    made_up = all(
        re.fullmatch(r"const|x\d+", term) for term in terms
    )  # as statsmodels names an array's columns
    return list(terms), not made_up


def _class_weights(source: Any, y: Array) -> Array | None:
    """The training weights for these outcomes, where they depended on the class alone, as after undersampling."""
    if source.endog is None or getattr(source, "freq_weights", None) is None:
        return None
    weights = np.asarray(source.freq_weights) * np.asarray(source.var_weights)
    by_class = [np.unique(weights[source.endog == outcome]) for outcome in (0, 1)]
    if not np.isin(source.endog, (0, 1)).all() or any(len(found) != 1 for found in by_class):
        return None
    return np.where(y == 1, by_class[1][0], by_class[0][0])


def pygam_model(gam: Any) -> Model:
    if not hasattr(gam, "coef_"):
        raise InputError("This pygam model has not been fitted.")
    width, classifier = (
        gam.statistics_["m_features"],
        type(gam.distribution).__name__ == "BinomialDist",
    )
    expects = _all_numeric(width)
    expects |= {
        term.feature: Expectation(categorical=True)
        for term in gam.terms
        if type(term).__name__ == "FactorTerm"
    }

    def refit(
        frame: pd.DataFrame, y: Array, weight: Array | None, monotone: list[int] | None
    ) -> Model:
        from copy import deepcopy

        with contextlib.redirect_stdout(io.StringIO()):  # pygam prints when it does not converge
            return pygam_model(deepcopy(gam).fit(frame.to_numpy(float), y, weight))

    return Model(
        f"pygam {type(gam).__name__}",
        "classification" if classifier else "regression",
        lambda frame: gam.predict_mu(frame.to_numpy(float)),
        None,
        width,
        scale="log-odds" if classifier else "identity",
        expects=expects,
        transform=lambda frame: gam.terms.build_columns(frame.to_numpy(float)),
        coefficients=gam.coef_,
        refit=refit,
    )


def optbinning_scorecard(card: Any) -> Model:
    process = card.binning_process_
    names, classifier = list(process.variable_names), hasattr(card.estimator_, "predict_proba")
    used = set(process.get_support(names=True))
    return Model(
        "optbinning scorecard",
        "classification" if classifier else "regression",
        (lambda frame: card.predict_proba(frame)[:, 1]) if classifier else card.predict,
        names,
        len(names),
        scale="log-odds" if classifier else "identity",
        expects=binning_expects(process),
        unused={i for i, name in enumerate(names) if name not in used},
        transform=lambda frame: card._transform(
            frame, None, card._metric_special, card._metric_missing
        ),
        coefficients=np.ravel(card.estimator_.coef_) if hasattr(card.estimator_, "coef_") else None,
    )


def onnx_session(session: Any) -> Model:
    inputs, outputs = session.get_inputs(), session.get_outputs()
    types = {"tensor(float)": np.float32, "tensor(double)": np.float64, "tensor(int64)": np.int64}
    one_matrix = len(inputs) == 1
    width = inputs[0].shape[-1] if one_matrix else len(inputs)
    if not isinstance(width, int):
        raise InputError(
            "This ONNX model does not say how many inputs it takes. Use scoring.py:function."
        )

    def tensor(cells: pd.DataFrame, kind: str) -> Array:
        if kind == "tensor(int64)" and (cells.to_numpy(float) % 1 != 0).any():
            raise InputError(
                f"The ONNX model takes whole numbers in '{cells.columns[0]}', and the data hold others."
            )
        return (
            cells.to_numpy(types[kind])
            if kind in types
            else cells.fillna("").astype(str).to_numpy(object)
        )

    def predict(frame: pd.DataFrame) -> Array:
        parts = [frame] if one_matrix else [frame.iloc[:, [i]] for i in range(width)]
        feed = {
            spec.name: tensor(part, spec.type) for spec, part in zip(inputs, parts, strict=True)
        }
        output = session.run([outputs[-1].name], feed)[0]
        if isinstance(output, list):  # one dictionary a row, by class
            model.classes = two_classes(np.array(list(output[0])), "ONNX model")
            return np.array([row[model.classes[1]] for row in output])
        if output.ndim == 2 and output.shape[1] > 2:
            raise multi_class("ONNX model", output.shape[1])
        return output.reshape(len(frame), -1)[:, -1]

    expects = {
        i: Expectation(
            numeric=s.type in types, categorical=s.type not in types, text=s.type not in types
        )
        for i, s in enumerate(inputs)
    }
    model = Model(
        "ONNX model",
        "classification" if len(outputs) > 1 else None,
        predict,
        None if one_matrix else [spec.name for spec in inputs],
        width,
        expects=_all_numeric(width) if one_matrix else expects,
    )
    return model
