"""Checks that the state which a file gives an object fits its class, before the object gets it."""

from __future__ import annotations

import inspect
import re
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd

from validator.host.guarded.contents import Maker, everything_in, package_of
from validator.host.guarded.parameters import candidates, check_parameter
from validator.host.guarded.refusals import Refused


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Places that are no attribute.
ELEMENTS = "an array"  # they are checked again wherever the array is put
TOP = "the model's place"
_RECORDS = {ELEMENTS, "best_params_", "cv_results_"}  # kept for the reader, and never called
_COLUMN_CHOICES = _words("transformers transformers_ _transformers _columns")
_HOLD_FUNCTIONS = _words("func inverse_func score_func _score_func eval_metric strategy oob_score")
_HOLD_TABLES = _words("""
    categorical_features categories monotonic_cst feature_weights priors class_prior fill_value
    orig_endog orig_exog freq_weights var_weights weights offset exposure start_params mle_settings
    _df_scorecard _df_tests cov_kwds mapping hierarchy feature_importances_ feature_importances_std_
    probe_features_ relevance_
""")

# Whatever can be called, or answers to attribute names of the file's choosing, is refused outside
# these places.
_PLACES = {
    "type": _RECORDS | _words("dtype dtype_include dtype_exclude kw_args"),
    "function": _RECORDS | _HOLD_FUNCTIONS,
    "partial": _words("func"),
    "scorer": _words("scoring scorer_ _scorer _scorers _curve_scorer owner"),
    "column selector": _COLUMN_CHOICES,
    "spline": _words("bsplines_"),
    "loss": _words("loss loss_ _loss _base_loss base_loss"),
    "distribution": _words("dbn"),
    "link": _words("link _link _link_instance variance"),
    "Bunch": _words("named_estimators_"),
    "table": _COLUMN_CHOICES | _HOLD_TABLES | {TOP},
}
_CALLABLE_KINDS = {
    "functools": "partial",
    "sklearn.metrics._scorer": "scorer",
    "sklearn.compose._column_transformer": "column selector",
    "scipy.interpolate._bsplines": "spline",
    "scipy.stats._continuous_distns": "distribution",
    "sklearn._loss.loss": "loss",
    "sklearn.ensemble._gb_losses": "loss",
    "sklearn.ensemble._hist_gradient_boosting.loss": "loss",
    "sklearn.linear_model._glm.link": "link",
    "statsmodels.genmod.families.links": "link",
    "statsmodels.genmod.families.varfuncs": "link",
}

_HOLD_ESTIMATORS = _words("""
    estimator estimator_ _estimator estimators estimators_ base_estimator base_estimator_
    best_estimator_ final_estimator final_estimator_ named_estimators_ regressor regressor_
    transformer transformer_ init init_ steps transformers transformers_ transformer_list remainder
    calibrated_classifiers_ calibrators binning_process binning_process_ _preprocessor
    initial_imputer_ ordinal_encoder sampler sampler_ base_sampler_ samplers_ pipelines_
""")
_ESTIMATOR_PACKAGES = _words("""
    sklearn xgboost lightgbm catboost optbinning pygam imblearn category_encoders feature_engine
    interpret
""")
_STATSMODELS_PARTS = _words("_results model data family")

# Libraries look these up with getattr.
_METHODS = "auto|predict|predict_proba|predict_log_proba|decision_function"
_LOOKED_UP = {
    "stack_method": _METHODS,
    "stack_method_": _METHODS,
    "response_method": _METHODS,
    "_response_method": _METHODS,
    "importance_getter": r"auto|([A-Za-z]\w*\.)*(coef_|feature_importances_)",
    "_term_location": "_?terms",
}
# feature-engine hands `func` to pandas, which takes text for the name of any of a table's methods.
_ARITHMETIC = _words("""
    sum prod mean median min max std var sem skew kurt count
    add sub mul div truediv floordiv mod pow
""")
_FORMULAS = _words("formula model_spec design_info")
_SEARCH_GRIDS = _words("param_grid param_distributions")
_PARAMETER_DICTIONARIES = _words("kwargs _other_params")
_CATBOOST_RESULTS = _words(
    "__model _test_eval _test_evals _prediction_values_change _loss_value_change"
)
# By statsmodels, pygam and category_encoders.
_SHADOWED_BY_LIBRARIES = _words("""
    variance normalized_cov_params _cache _summary_cache _terms invariant_cols composite_members_
""")
_TABLE_STATE = _words("_mgr _typ _metadata attrs _attrs _flags name _name")


def check_attributes(instance: Any, attributes: dict[Any, Any]) -> None:
    package = package_of(instance)
    for name, value in attributes.items():
        if not isinstance(name, str):
            raise Refused(f"gives a {type(instance).__name__} an attribute whose name is not text")
        if _is_parameter(instance, name):
            check_parameter(name, value)
        if package != "catboost":  # its state is its parameters, which do not become attributes
            _check_name(instance, name)
        if package == "statsmodels" and name in _STATSMODELS_PARTS and package_of(value) != package:
            raise Refused(
                f"holds a {type(value).__name__} as the {name} of a {type(instance).__name__}"
            )
        _check_attribute(name, value)


def check_contents(place: str, value: Any) -> None:
    for item in everything_in(value):
        kind = _restricted_kind(item)
        if kind and place not in _PLACES.get(kind, ()):
            raise Refused(f"holds {_name_of(item)} in {place}, where no {kind} belongs")


def _name_of(item: Any) -> str:
    if isinstance(item, Maker):
        return item.name
    return getattr(item, "__name__", type(item).__name__)


def _restricted_kind(item: Any) -> str | None:
    if isinstance(item, Maker):
        return "class or constructor"
    if isinstance(item, type):
        return "type"
    if isinstance(item, (pd.DataFrame, pd.Series)):
        return "table"
    if type(item).__name__ == "Bunch":
        return "Bunch"
    if not callable(item):
        return None
    if inspect.isfunction(item) and item.__name__ == "_passthrough_scorer":
        return "scorer"
    # The only other functions that a file can name are the pure ones on the list.
    if isinstance(item, (np.ufunc, type(np.mean))) or inspect.isfunction(item):
        return "function"
    return _CALLABLE_KINDS.get(type(item).__module__, "callable object")


def _is_parameter(instance: Any, name: str) -> bool:
    if package_of(instance) == "catboost":
        return name not in _CATBOOST_RESULTS
    is_public = not name.startswith("_") and not name.endswith("_")
    return is_public and type(instance).__module__ == "lightgbm.sklearn"


def _check_name(instance: Any, name: str) -> None:
    if isinstance(instance, (pd.DataFrame, pd.Series)):
        fits = name in _TABLE_STATE
    else:
        fits = not _replaces_behaviour(type(instance), name)  # type: ignore[arg-type]
    if not fits:
        raise Refused(f"replaces {name} of a {type(instance).__name__}")


@lru_cache(maxsize=None)
def _replaces_behaviour(owner: type, name: str) -> bool:
    if name.startswith("__"):
        return name != "__doc__"
    inherited = inspect.getattr_static(owner, name, None)
    is_default = isinstance(inherited, (str, int, float, type(None)))
    is_stored_result = isinstance(inherited, cached_property) or inspect.isdatadescriptor(inherited)
    return not (is_default or is_stored_result or name in _SHADOWED_BY_LIBRARIES)


def _check_attribute(name: str, value: Any) -> None:
    if name.startswith("restore_") or (name in _FORMULAS and value is not None):
        raise Refused("stores a formula, which statsmodels would evaluate")
    if name == "memory" and value is not None:
        raise Refused("sets memory, a folder of pickles that a pipeline would read and write")
    if name in _SEARCH_GRIDS and value is not None:
        _check_parameters(candidates(value))
    elif name in _PARAMETER_DICTIONARIES and value is not None:
        if not isinstance(value, dict):
            raise Refused(f"holds a {type(value).__name__} in {name}, where a dictionary belongs")
        _check_parameters(list(value.items()))
    else:
        check_contents(name, value)
    if name in _LOOKED_UP:
        _check_looked_up(name, value)
    if name == "func":
        _check_arithmetic(value)
    if name in _HOLD_ESTIMATORS:
        _check_estimators(name, value)


def _check_parameters(parameters: list[tuple[str, Any]]) -> None:
    for name, value in parameters:
        check_parameter(name, value)
        _check_attribute(name, value)  # set_params would make it one


def _check_looked_up(name: str, value: Any) -> None:
    for text in value if isinstance(value, (list, tuple)) else [value]:
        is_listed = isinstance(text, str) and re.fullmatch(_LOOKED_UP[name], text)
        if text is not None and not is_listed:
            raise _unknown_look_up(name, text)


def _check_arithmetic(value: Any) -> None:
    for entry in value if type(value) is list else [value]:
        is_listed = isinstance(entry, str) and entry in _ARITHMETIC
        if not (entry is None or is_listed or callable(entry)):
            raise _unknown_look_up("func", entry)


def _unknown_look_up(name: str, held: Any) -> Refused:
    shown = repr(held) if isinstance(held, str) else f"a {type(held).__name__}"
    return Refused(f"has {shown} in {name}, which is not a name that a model looks up there")


def _check_estimators(name: str, value: Any) -> None:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, np.ndarray):
        value = value.ravel().tolist()
    for entry in value if isinstance(value, (list, tuple)) else [value]:
        # It may be (name, estimator), or (name, estimator, columns).
        is_named = isinstance(entry, (list, tuple)) and len(entry) > 1
        held = entry[1] if is_named else entry
        if not _is_estimator(held):
            raise Refused(f"holds a {type(held).__name__} in {name}, where an estimator belongs")


def _is_estimator(thing: Any) -> bool:
    if thing is None or isinstance(thing, str):  # a word such as "drop"
        return True
    has_role = any(
        inspect.getattr_static(type(thing), method, None) for method in ("fit", "predict_proba")
    )
    return has_role and package_of(thing) in _ESTIMATOR_PACKAGES
