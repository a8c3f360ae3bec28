"""A pipeline's training settings, as its developer gave them."""

import numpy as np
import pytest
from helpers import borrowers, context, fit
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

DATA = borrowers(500)


def described(*steps):
    return context(fit(make_pipeline(*steps), DATA), DATA).scoring.model.description


def test_class_weights_may_be_an_array():
    catboost = pytest.importorskip("catboost")
    booster = catboost.CatBoostClassifier(
        5, class_weights=np.array([0.5, 3.0]), verbose=0, allow_writing_files=False
    )
    description = described(StandardScaler(), booster)
    assert description.weighting == "class_weights=[0.5, 3.0]"
    assert description.weight_ratio == 6


def test_columns_may_be_chosen_by_a_mask():
    scaling = make_column_transformer((StandardScaler(), [True, False, True, False]))
    steps = dict(described(scaling, LogisticRegression()).steps)
    assert "StandardScaler, on column 1, column 3" in steps
