"""The model of German credit on which the reference values of ALE and H were computed."""

import numpy as np
import pytest
from scipy.special import expit


@pytest.fixture
def german_rows():
    def rows(data):
        bonds = data.BONDS.str[2].astype(int) - 1
        return np.column_stack([data.DURATION_MONTHS, data.AMOUNT, data.AGE, bonds]).astype(float)

    return rows


@pytest.fixture
def german_model():
    def model(X):
        duration = X[:, 0] - 20
        amount = np.log(X[:, 1] / 2500)
        age = X[:, 2]
        bonds = X[:, 3].astype(int)
        by_bonds = np.array([0.3, 0.1, -0.2, -0.8, -0.5])[bonds]
        main = -1 + 0.04 * duration + 0.2 * amount - 0.02 * (age - 35) + by_bonds
        return expit(main + 0.03 * duration * amount + 0.5 * (age < 26) * (bonds == 0))

    return model
