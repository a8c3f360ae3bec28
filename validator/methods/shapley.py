"""Shapley values where no exact route exists, and the reasons read from them."""

import warnings
from collections.abc import Callable

import numpy as np

from validator.methods.arrays import Array


def sampled_shapley(
    worth: Callable[[int, Array], Array], rows: int, features: int, coalitions: int, seed: int
) -> Array:
    """Kernel SHAP (Lundberg and Lee, 2017) of v = `worth(row, present)`.

    Among p features, the Shapley (1953) value of j is the sum, over subsets S without j, of
    |S|! (p - |S| - 1)! / p! (v(S and j) - v(S)). It is exact where the coalitions allowed cover
    every subset. Otherwise it has sampling noise, though a row's values still add up.
    """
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
    """How many top features to compare: four, or fewer where four would overlap by chance."""
    return min(4, max(1, features // 3))


def top_adverse(contributions: Array, most: int, floor: float = 1e-9) -> Array:
    """Columns of each row's largest contributions above the floor, largest first; then -1."""
    order = np.argsort(-contributions, axis=1, kind="stable")[:, :most]
    return np.where(np.take_along_axis(contributions, order, axis=1) > floor, order, -1)


def overlap(first: Array, second: Array) -> Array:
    """For each row's two lists from `top_adverse`: reasons in common / the longer's length.

    Two empty lists agree. Lists of k drawn by chance from p features overlap by k / p.
    """
    same = first[:, :, None] == second[:, None, :]
    common = (same & (first[:, :, None] >= 0)).sum(axis=(1, 2))
    longer = np.maximum((first >= 0).sum(axis=1), (second >= 0).sum(axis=1))
    return np.where(longer > 0, common / np.maximum(longer, 1), 1.0)
