"""One simulated data set, one model, and how well each explainer recovers the true ranking."""

import warnings
from copy import deepcopy
from typing import Any

import numpy as np
import pandas as pd

from validator.analysis.attribution import attribution, permutation
from validator.config import DataSettings, FeatureSettings, Settings
from validator.context import Context
from validator.inputs.assemble import assemble
from validator.methods.ranking import order_of, rank_biased_overlap
from validator.methods.simulation import Simulation
from validator.results import Row

MODELS = {"xgboost": "XGBoost", "network": "Neural network", "logistic": "Logistic regression"}
EXPLAINERS = {"shap": "SHAP", "permutation": "Permutation importance"}


def _fit(kind: str, train: pd.DataFrame, tuning: pd.DataFrame, seed: int) -> Any:
    X, y = train.drop(columns="default"), train["default"]
    tuning_X, tuning_y = tuning[X.columns], tuning["default"]
    if kind == "xgboost":
        return _booster(seed).fit(X, y, eval_set=[(tuning_X, tuning_y)], verbose=False)
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    prepare = _preprocessing(X)
    Z = prepare.fit_transform(X)
    if kind == "logistic":
        return make_pipeline(prepare, LogisticRegression(max_iter=500).fit(Z, y))
    return make_pipeline(prepare, _network(Z, y, prepare.transform(tuning_X), tuning_y, seed))


def _booster(seed: int) -> Any:
    from xgboost import XGBClassifier

    return XGBClassifier(
        n_estimators=400,
        max_depth=4,
        learning_rate=0.1,
        early_stopping_rounds=20,
        enable_categorical=True,
        random_state=seed,
    )


def _preprocessing(X: pd.DataFrame) -> Any:
    from sklearn.compose import make_column_transformer
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    text = list(X.select_dtypes("category"))
    numbers = [name for name in X if name not in text]
    return make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), text),
        (make_pipeline(SimpleImputer(), StandardScaler()), numbers),
    )


def _network(Z: Any, y: Any, tuning: Any, tuning_y: Any, seed: int) -> Any:
    """Stopped on log loss: scikit-learn would watch accuracy, which rare defaults hardly move."""
    from sklearn.metrics import log_loss
    from sklearn.neural_network import MLPClassifier

    network = MLPClassifier(
        (32, 16),
        alpha=0.05,
        batch_size=min(256, len(y)),
        learning_rate_init=0.003,
        random_state=seed,
    )
    best = network
    best_loss = np.inf
    best_epoch = 0
    for epoch in range(100):
        network.partial_fit(Z, y, classes=[0, 1])
        loss = log_loss(tuning_y, network.predict_proba(tuning), labels=[0, 1])
        if loss < best_loss:
            best = deepcopy(network)
            best_loss = loss
            best_epoch = epoch
        elif epoch - best_epoch >= 4:
            break
    return best


def recover(simulation: Simulation, kind: str, seed: int) -> list[Row]:
    """Split 60/20/20, fit, and explain the last part by the same code as a validation report."""
    data, truth = simulation.data, simulation.truth
    first, second = int(0.6 * len(data)), int(0.8 * len(data))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        model = _fit(kind, data[:first], data[first:second], seed)
    levels = {
        name: FeatureSettings(levels=list(cells.cat.categories))
        for name, cells in data.select_dtypes("category").items()
    }
    settings = Settings(data=DataSettings(target="default", event=1), features=levels, seed=seed)
    ctx = Context(assemble(model, data[second:], None, settings), settings)
    importances = {
        "shap": attribution(ctx).importance,
        "permutation": permutation(ctx)[1].mean(axis=0),
    }
    true_order = np.argsort(truth["rank"].to_numpy())
    return [
        {
            "model": kind,
            "explainer": name,
            "auc": ctx.data.ranking.auc.value,
            "rank_overlap": rank_biased_overlap(true_order, order_of(importance)),
            "magnitude": float(np.corrcoef(importance, -truth["weakness"])[0, 1]),
            "recovered_ranks": (np.argsort(order_of(importance)) + 1)[true_order].tolist(),
        }
        for name, importance in importances.items()
    ]
