"""Shapley values where no exact route exists, and the reasons read from them."""

import warnings
from collections.abc import Callable

import numpy as np

from validator.methods.arrays import Array


def sampled_shapley(
    worth: Callable[[int, Array], Array], rows: int, features: int, coalitions: int, seed: int
) -> Array:
    """Kernel SHAP of `worth(row, present)`. Exact where the coalitions allowed cover every subset."""
    import shap

    values = np.empty((rows, features))
    row = 0
    state = np.random.get_state()  # shap draws from numpy's global stream
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            # shap sees only which features are present; `worth` mixes the rows in few large calls.
            explainer = shap.KernelExplainer(
                lambda present: worth(row, present > 0), np.zeros((1, features))
            )
            for row in range(rows):
                np.random.seed([seed, row])
                values[row] = explainer.shap_values(
                    np.ones(features), nsamples=coalitions, l1_reg=False, silent=True
                )
    finally:
        np.random.set_state(state)
    return values


def leaders(features: int) -> int:
    """How many top features to compare: four, or fewer where chance alone would make four overlap."""
    return min(4, max(1, features // 3))


def top_adverse(contributions: Array, most: int, floor: float = 1e-9) -> Array:
    """Columns of each row's largest contributions above the floor, largest first; -1 fills the rest."""
    order = np.argsort(-contributions, axis=1, kind="stable")[:, :most]
    return np.where(np.take_along_axis(contributions, order, axis=1) > floor, order, -1)


def overlap(first: Array, second: Array) -> Array:
    """Share of each row's reasons that two lists from `top_adverse` have in common."""
    common = ((first[:, :, None] == second[:, None, :]) & (first[:, :, None] >= 0)).sum(axis=(1, 2))
    longer = np.maximum((first >= 0).sum(axis=1), (second >= 0).sum(axis=1))
    return np.where(longer > 0, common / np.maximum(longer, 1), 1.0)
