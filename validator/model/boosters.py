"""XGBoost, LightGBM and CatBoost: bare boosters, and what their wrappers share with them."""

import json
import re
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from validator.config import ModelSettings
from validator.errors import InputError
from validator.methods.arrays import Array
from validator.model.model import Expectation, Model, library_of, multi_class, two_classes
from validator.results import Task


def signs(constraints: Any, names: Any) -> dict[int, int]:
    """Monotone constraints by position, from any of the libraries' spellings."""
    if isinstance(constraints, str):
        constraints = re.findall(r"-?\d", constraints)
    if isinstance(constraints, dict):
        order = [] if names is None else list(names)
        return {
            order.index(key) if key in order else int(key): int(sign)
            for key, sign in constraints.items()
            if sign
        }
    return {
        i: int(sign)
        for i, sign in enumerate([] if constraints is None else constraints)
        if int(sign)
    }


def _task(objective: str, probabilities: tuple[str, ...], settings: ModelSettings) -> Task:
    # A logistic loss also fits fractions such as LGD, so the config may overrule it.
    return (settings.task or "classification") if objective in probabilities else "regression"


def xgboost_booster(booster: Any, settings: ModelSettings) -> Model:
    import xgboost

    learner = json.loads(booster.save_config())["learner"]
    objective = learner["objective"]["name"]
    if objective.startswith("multi:"):
        raise multi_class("XGBoost booster", int(learner["learner_model_param"]["num_class"]))
    task = _task(objective, ("binary:logistic", "binary:logitraw", "reg:logistic"), settings)
    missing = np.nan if settings.missing is None else float(settings.missing)

    def predict(frame: pd.DataFrame) -> Array:
        matrix = xgboost.DMatrix(frame, missing=missing, enable_categorical=True)
        output = booster.predict(matrix, validate_features=booster.feature_names is not None)
        return expit(output.astype(float)) if objective == "binary:logitraw" else output

    model = Model(
        "XGBoost booster",
        task,
        predict,
        booster.feature_names,
        booster.num_features(),
        scale="identity" if task == "regression" else "log-odds",
        expects=xgboost_expects(booster),
        final=BareXGBoost(booster, missing),
    )
    training = learner["gradient_booster"].get("tree_train_param", {})
    model.constraints = signs(training.get("monotone_constraints"), None)
    weight = float(learner["objective"].get("reg_loss_param", {}).get("scale_pos_weight", 1))
    model.weighting = f"scale_pos_weight={weight:.3g}" if weight != 1 else None
    if (
        booster.attr("best_iteration")
        and int(booster.attr("best_iteration")) + 1 < booster.num_boosted_rounds()
    ):
        model.notes.append(
            f"All {booster.num_boosted_rounds()} rounds are used, as Booster.predict does, although early stopping "
            f"found round {int(booster.attr('best_iteration')) + 1} best."
        )
    return model


class BareXGBoost:
    """A booster with the missing-value code that it does not store itself."""

    def __init__(self, booster: Any, missing: float) -> None:
        self.booster, self.missing = booster, missing


def xgboost_expects(booster: Any) -> dict[int, Expectation]:
    expects = {i: Expectation(numeric=True) for i in range(booster.num_features())}
    categorical = [i for i, kind in enumerate(booster.feature_types or []) if kind == "c"]
    if categorical:
        trees = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]
        stored = trees.get("gbtree", trees)["model"].get("cats", {}).get("enc")
        for i in categorical:
            expects[i] = _xgboost_levels(stored[i] if stored else None)
    return expects


def _xgboost_levels(stored: dict[str, Any] | None) -> Expectation:
    expectation = Expectation(categorical=True, as_category=True)
    values = stored and stored.get("utf8_bytes", stored.get("values"))
    if stored is None or not values:
        return expectation
    if "offsets" not in stored:
        expectation.levels = values
        return expectation
    raw, offsets = bytes(value % 256 for value in values), stored["offsets"]
    if raw.isascii() or "utf8_bytes" in stored:
        expectation.levels = [raw[start:stop].decode() for start, stop in pairwise(offsets)]
        return expectation

    # Some versions count characters where they store bytes, which garbles accented levels. They can be recognised.
    def fits(levels: list[Any]) -> bool:
        text = [str(level) for level in levels]
        ends = [
            list(accumulate(map(len, spelt), initial=0))
            for spelt in (text, [t.encode() for t in text])
        ]
        return offsets in ends and "".join(text).encode().startswith(raw)

    expectation.fits_levels = fits
    return expectation


def lightgbm_names(booster: Any) -> list[str] | None:
    names = booster.feature_name()
    return None if names == [f"Column_{i}" for i in range(len(names))] else names


def _lightgbm_setting(booster: Any, name: str) -> str:
    found = re.search(
        rf"^\[{name}: (.*)\]$", booster.model_to_string(num_iteration=1), re.MULTILINE
    )
    return found[1] if found else ""


def lightgbm_constraints(booster: Any) -> dict[int, int]:
    return signs(_lightgbm_setting(booster, "monotone_constraints"), None)


def lightgbm_categorical(booster: Any) -> list[int]:
    declared = re.findall(
        r"\d+", _lightgbm_setting(booster, "categorical_feature").partition("name:")[0]
    )
    infos = booster.dump_model(num_iteration=1)["feature_infos"]
    seen = [i for i, name in enumerate(booster.feature_name()) if infos.get(name, {}).get("values")]
    return sorted({*map(int, declared), *seen})


def lightgbm_expects(booster: Any) -> tuple[dict[int, Expectation], list[list[Any]]]:
    """LightGBM stores the levels of pandas' category columns in order, but not which columns they were."""
    categorical, stored = lightgbm_categorical(booster), booster.pandas_categorical or []
    expects = {i: Expectation(categorical=True) for i in categorical}
    if stored and len(stored) != len(categorical):
        return expects, stored
    for i, levels in zip(categorical, stored, strict=False):
        expects[i] = Expectation(levels=levels, categorical=True, as_category=True)
    return {i: Expectation(numeric=True) for i in range(booster.num_feature())} | expects, []


def lightgbm_booster(booster: Any, settings: ModelSettings) -> Model:
    if booster.num_model_per_iteration() > 1:
        raise multi_class("LightGBM booster", booster.num_model_per_iteration())
    objective = booster.dump_model(num_iteration=1).get("objective", "").partition(" ")[0]
    if not objective:
        raise InputError(
            "This LightGBM booster has a custom objective. Turn its output into PDs in scoring.py:function."
        )
    task = _task(objective, ("binary", "cross_entropy"), settings)
    expects, unplaced = lightgbm_expects(booster)
    return Model(
        "LightGBM booster",
        task,
        booster.predict,
        lightgbm_names(booster),
        booster.num_feature(),
        scale="identity" if task == "regression" else "log-odds",
        expects=expects,
        unplaced_levels=unplaced,
        final=booster,
        constraints=lightgbm_constraints(booster),
    )


def catboost_expects(model: Any) -> dict[int, Expectation]:
    categorical = set(model.get_cat_feature_indices())
    return {
        i: Expectation(
            numeric=i not in categorical, categorical=i in categorical, text=i in categorical
        )
        for i in range(len(model.feature_names_))
    }


def catboost_names(model: Any) -> list[str] | None:
    names = list(model.feature_names_)
    return None if names == [str(i) for i in range(len(names))] else names


def catboost_model(thing: Any) -> Model:
    if not thing.is_fitted():
        raise InputError("This CatBoost model has not been fitted.")
    names, settings = list(thing.feature_names_), thing.get_all_params()
    classifier = settings["loss_function"].startswith(
        ("Logloss", "CrossEntropy", "MultiClass", "Focal")
    )
    categorical = thing.get_cat_feature_indices()

    def given(frame: pd.DataFrame) -> pd.DataFrame:
        frame = frame.copy(deep=False)
        for name in frame.columns[categorical]:
            if frame[name].isna().any():
                raise InputError(
                    f"Column '{name}' has empty cells, and CatBoost cannot score a missing category."
                )
            if frame[name].dtype.kind == "f":
                frame[name] = frame[name].astype(int)
        return frame

    def predict(frame: pd.DataFrame) -> Array:
        if classifier:
            return thing.predict(given(frame), "Probability")[:, 1]
        # The regressor's wrapper chooses the scale from the loss, and a native file has no wrapper.
        scale = (
            "Exponent"
            if settings["loss_function"].startswith(("Poisson", "Tweedie"))
            else "RawFormulaVal"
        )
        output = thing.predict(given(frame), scale)
        return output[:, 0] if settings["loss_function"] == "RMSEWithUncertainty" else output

    def refit(
        frame: pd.DataFrame, y: Array, weight: Array | None, monotone: list[int] | None
    ) -> Model:
        fresh = type(thing)(**thing.get_params())
        return catboost_model(
            fresh.fit(given(frame), y, sample_weight=weight, **settle_for_refit(fresh, thing))
        )

    weights = settings.get("class_weights")
    return Model(
        "CatBoost model",
        "classification" if classifier else "regression",
        predict,
        names=catboost_names(thing),
        width=len(names),
        classes=two_classes(thing.classes_, "CatBoost model")
        if classifier and len(thing.classes_)
        else (0, 1),
        scale="log-odds" if classifier else "identity",
        expects=catboost_expects(thing),
        constraints=signs(settings.get("monotone_constraints"), names),
        weighting="class weights" if weights and len(set(weights)) > 1 else None,
        refit=None if type(thing).__name__ == "CatBoost" else refit,
    )


def settle_for_refit(fresh: Any, fitted: Any) -> dict[str, Any]:
    """Fix the number of rounds where early stopping chose it, and return what `fit` must be told again."""
    libraries = library_of(fitted)
    if "xgboost" in libraries:
        best = fitted.get_booster().attr("best_iteration")
        fresh.set_params(
            early_stopping_rounds=None, **({"n_estimators": int(best) + 1} if best else {})
        )
    elif "lightgbm" in libraries:
        stopping = {
            name: 0
            for name in fresh.get_params()
            if "early_stopping" in name or name == "n_iter_no_change"
        }
        fresh.set_params(
            n_estimators=fitted.best_iteration_ or fitted.n_estimators_, verbosity=-1, **stopping
        )
        return {"categorical_feature": lightgbm_categorical(fitted.booster_) or "auto"}
    elif "catboost" in libraries:
        rounds = next(
            (
                n
                for n in ("n_estimators", "num_boost_round", "num_trees")
                if n in fresh.get_params()
            ),
            "iterations",
        )
        rate = {} if "eta" in fresh.get_params() else {"learning_rate": fitted.learning_rate_}
        fresh.set_params(
            allow_writing_files=False, use_best_model=False, **{rounds: fitted.tree_count_}, **rate
        )
        return {
            "cat_features": fresh.get_params().get(
                "cat_features", fitted.get_cat_feature_indices()
            ),
            "verbose": False,
        }
    return {}
