"""Fits typical models with whichever libraries run it, on Python 3.8 or later.

In the working directory it writes each model's file, and data.csv: the features, `default`, and
each model's own scores under the name of its file.
"""

import pickle
import warnings
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import sklearn
import xgboost
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

if sklearn.__version__.startswith("0."):
    from sklearn.experimental import enable_hist_gradient_boosting  # noqa: F401
from sklearn import ensemble

ROWS = 1500
COMPLETE = ["a", "b", "region"]
WITH_GAPS = [*COMPLETE, "income"]
WITH_TEXT = [*WITH_GAPS, "job"]


def borrowers(seed=0):
    random = np.random.default_rng(seed)
    data = pd.DataFrame(random.normal(size=(ROWS, 3)).round(3), columns=["a", "b", "income"])
    data["region"] = random.integers(0, 4, ROWS)
    data["job"] = random.choice(["clerk", "manager", "sales"], ROWS)
    risk = data.a - 0.6 * data.b - 0.4 * data.income + (data.region == 2) + (data.job == "sales")
    data["default"] = (random.random(ROWS) < 1 / (1 + np.exp(2 - risk))).astype(int)
    data.loc[random.random(ROWS) < 0.1, "income"] = np.nan
    return data


def prepared(last):
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    levels = OneHotEncoder(handle_unknown="ignore")
    return make_pipeline(make_column_transformer((numbers, WITH_GAPS), (levels, ["job"])), last)


def boosted(**settings):
    return xgboost.XGBClassifier(n_estimators=20, max_depth=3, n_jobs=1, verbosity=0, **settings)


def stopped_early(data):
    model = boosted(learning_rate=0.9)
    options = {"early_stopping_rounds": 3}
    if "early_stopping_rounds" in model.get_params():
        model.set_params(**options)
        options = {}
    others = borrowers(seed=1)
    held_out = [(others[WITH_GAPS], others.default)]
    return model.fit(data[WITH_GAPS], data.default, eval_set=held_out, verbose=False, **options)


def fitted_models(data):
    """By the name of its file: each model, and the columns that it takes."""
    trees = {"max_depth": 3, "random_state": 0}
    histograms = ensemble.HistGradientBoostingClassifier(
        max_iter=15, categorical_features=[2], **trees
    )
    search = GridSearchCV(
        LogisticRegression(), {"C": [0.1, 1]}, scoring="roc_auc", cv=StratifiedKFold(2)
    )
    models = {
        "logistic.pkl": (prepared(LogisticRegression()), WITH_TEXT),
        "search.pkl": (search, COMPLETE),
        "calibrated.joblib": (CalibratedClassifierCV(LogisticRegression(), cv=2), COMPLETE),
        "tree.pkl": (DecisionTreeClassifier(**trees), COMPLETE),
        "forest.joblib": (prepared(ensemble.RandomForestClassifier(10, **trees)), WITH_TEXT),
        "boosting.pkl": (ensemble.GradientBoostingClassifier(n_estimators=15, **trees), COMPLETE),
        "histograms.joblib": (histograms, WITH_GAPS),
        "xgboost.pkl": (boosted(), WITH_GAPS),
        "xgboost_pipeline.joblib": (prepared(boosted()), WITH_TEXT),
        "xgboost_parallel.pkl": (boosted(num_parallel_tree=2, subsample=0.8), WITH_GAPS),
    }
    for model, columns in models.values():
        model.fit(data[columns], data.default)
    models["xgboost_stopped.pkl"] = (stopped_early(data), WITH_GAPS)
    return models


def main():
    warnings.simplefilter("ignore")
    data = borrowers()
    for name, (model, columns) in fitted_models(data).items():
        path = Path(name)
        if path.suffix == ".joblib":
            joblib.dump(model, path)
        else:
            path.write_bytes(pickle.dumps(model))
        data[path.stem] = model.predict_proba(data[columns])[:, 1].astype(float)

    matrix = xgboost.DMatrix(data[WITH_GAPS], data.default)
    settings = {"objective": "binary:logistic", "max_depth": 3, "nthread": 1, "verbosity": 0}
    booster = xgboost.train(settings, matrix, 15)
    booster.save_model("booster.json")
    data["booster"] = booster.predict(matrix).astype(float)
    data.to_csv("data.csv", index=False)


if __name__ == "__main__":
    main()
