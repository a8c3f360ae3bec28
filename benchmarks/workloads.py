"""Data and models that the benchmarks share."""

import time
import warnings

from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from xgboost import XGBClassifier

from validator import simulate

SIZES = {"small": (5_000, 9), "large": (100_000, 40)}
KINDS = ("xgboost", "lightgbm", "forest", "one-hot", "network")
DEPLOYED = ("xgboost", "calibrated", "catboost", "lightgbm")


def samples(rows, features, categories=False, seed=0):
    """80% development and 20% validation rows, with 3% defaults.

    No value is missing, so that every peer can read them.
    """
    top_correlation = 0.4 if features >= 40 else None
    data = simulate(rows, features, 0.03, 0.1, top_correlation, seed, sparsity=(0, 0)).data
    for name in data.select_dtypes("category"):
        data[name] = data[name].astype(str) if categories else data[name].cat.codes.astype(float)
    return data[: rows * 4 // 5], data[rows * 4 // 5 :]


def fit(kind, development):
    X, y = development.drop(columns="default"), development["default"]
    booster = XGBClassifier(n_estimators=300, max_depth=6, learning_rate=0.05, random_state=0)
    encoder = (OneHotEncoder(sparse_output=False), list(X.select_dtypes(exclude="number")))
    models = {
        "xgboost": booster,
        "lightgbm": LGBMClassifier(
            n_estimators=300, learning_rate=0.05, verbose=-1, random_state=0
        ),
        "calibrated": CalibratedClassifierCV(booster, method="isotonic", cv=2, ensemble=False),
        "catboost": CatBoostClassifier(300, 0.05, 6, verbose=0, allow_writing_files=False),
        "forest": RandomForestClassifier(100, n_jobs=-1, random_state=0),
        "one-hot": make_pipeline(
            make_column_transformer(encoder, remainder="passthrough"), booster
        ),
        "network": make_pipeline(
            StandardScaler(), MLPClassifier((64, 32), max_iter=10, random_state=0)
        ),
    }
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return models[kind].fit(X, y)


def timed(work):
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def print_row(*cells):
    shown = [f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells]
    print(f"| {' | '.join(shown)} |", flush=True)


def print_head(*cells):
    print_row(*cells)
    print_row(*["---"] * len(cells))
