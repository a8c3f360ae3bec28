"""What is stored in scikit-learn's own estimators, and in those that follow its conventions."""

from __future__ import annotations

from importlib.metadata import version
from typing import Any

import numpy as np

from validator.host.libraries.base import Step, StoredInputs
from validator.host.libraries.common import all_numeric, constraint_signs, with_levels
from validator.host.trees import Trees, Unsupported, dense, set_bits
from validator.methods.trees.tree import Tree

_FORESTS = ("RandomForest", "ExtraTrees", "BalancedRandomForest")


def own_step(estimator: Any) -> Step:
    if type(estimator).__name__.startswith("HistGradientBoosting"):
        return _HistogramBoosting(estimator)
    return _OwnStep(estimator)


class _OwnStep(Step):
    labels = {"sklearn": "scikit-learn", "imblearn": "imbalanced-learn"}

    @property
    def _name(self) -> str:
        return type(self.estimator).__name__

    @property
    def _preprocessor(self) -> Any:
        """With which histogram boosting, and trees with categories, encode those themselves."""
        return getattr(self.estimator, "_preprocessor", None)

    def stored_inputs(self) -> StoredInputs | None:
        if self._preprocessor is None:
            return None
        parts = [part for _, part, _ in self._preprocessor.transformers_]
        (encoder,) = [part for part in parts if hasattr(part, "categories_")]
        positions = np.flatnonzero(self.estimator.is_categorical_).tolist()
        expects = all_numeric(self.estimator.n_features_in_)
        for position, levels in zip(positions, encoder.categories_):
            expects[position] = with_levels(levels)
        return StoredInputs(expects)

    def is_tree_ensemble(self) -> bool:
        has_many = self._name.startswith(("GradientBoosting", *_FORESTS))
        return has_many or hasattr(self.estimator, "tree_")

    def trees(self) -> Trees | None:
        estimator = self.estimator
        if getattr(estimator, "is_categorical_", None) is not None:
            raise Unsupported("its trees split on categories")
        if self._name.startswith("GradientBoosting"):
            members = estimator.estimators_[:, 0]
            # The exponential loss adds up half the log-odds.
            scale = estimator.learning_rate * (2 if estimator.loss == "exponential" else 1)
        elif self._name.startswith(_FORESTS):
            members = estimator.estimators_
            scale = 1 / len(members)
        elif hasattr(estimator, "tree_"):
            members = [estimator]
            scale = 1
        else:
            return None
        trees = [_read_tree(member.tree_, scale) for member in members]
        return Trees(trees, single_precision=True)

    def network(self) -> tuple[list[tuple[np.ndarray, np.ndarray]], str] | None:
        estimator = self.estimator
        if self._name not in ("MLPClassifier", "MLPRegressor"):
            return None
        return list(zip(estimator.coefs_, estimator.intercepts_)), estimator.activation

    def averages_probabilities(self) -> bool:
        if "Forest" not in self._name and "Trees" not in self._name:
            return hasattr(self.estimator, "tree_")
        members = getattr(self.estimator, "estimators_", None) or [None]
        return hasattr(members[0], "tree_")

    def constraints(self) -> dict[int, int]:
        stated = getattr(self.estimator, "monotonic_cst", None)
        return constraint_signs(stated, getattr(self.estimator, "feature_names_in_", None))


class _HistogramBoosting(_OwnStep):
    def is_tree_ensemble(self) -> bool:
        return True

    def _known_codes(self) -> dict[int, np.ndarray]:
        """By column. Before 1.4 it had no preprocessor, and took categories as small numbers."""
        is_categorical = getattr(self.estimator, "is_categorical_", None)
        if self._preprocessor is not None or is_categorical is None:
            return {}
        codes = self.estimator._bin_mapper.bin_thresholds_
        return {column: codes[column] for column in np.flatnonzero(is_categorical).tolist()}

    def stored_inputs(self) -> StoredInputs | None:
        if not self._known_codes():
            return super().stored_inputs()
        expects = all_numeric(self.estimator.n_features_in_)
        for column, codes in self._known_codes().items():
            expects[column] = with_levels(codes.astype(int))
        return StoredInputs(expects)

    def _original_columns(self) -> np.ndarray:
        """The input behind each column of the trees: its preprocessor puts categories first."""
        if self._preprocessor is None:
            return np.arange(self.estimator.n_features_in_)
        return np.argsort(~self.estimator.is_categorical_, kind="stable")

    def trees(self) -> Trees:
        columns = self._original_columns()
        return Trees([_read_predictor(one, columns) for (one,) in self.estimator._predictors])

    def recodes_for_trees(self) -> bool:
        return self._preprocessor is not None or bool(self._known_codes())

    def recode_for_trees(self, data: Any) -> Any:
        if not self.recodes_for_trees():
            return data
        if self._preprocessor is None:
            return _with_unknown_codes_missing(data, self._known_codes())
        recoded = dense(self._preprocessor.transform(data))
        return recoded[:, np.argsort(self._original_columns())]

    def monotone_parameter(self) -> str | None:
        if self._preprocessor is not None and version("scikit-learn").startswith("1.4."):
            return None  # it moves categorical columns to the front, but not their constraints
        return "monotonic_cst"


def _with_unknown_codes_missing(data: Any, known: dict[int, np.ndarray]) -> np.ndarray:
    matrix = dense(data)
    for column, codes in known.items():
        # A category column holds the codes as its levels; its own numbering of them is not read.
        values = np.asarray(np.asarray(data)[:, column], float)
        matrix[:, column] = np.where(np.isin(values, codes), values, np.nan)
    return matrix


def _read_tree(tree: Any, scale: float) -> Tree:
    by_class = tree.value[:, 0, :]
    is_classifier = by_class.shape[1] == 2
    value = by_class[:, 1] / by_class.sum(axis=1) if is_classifier else by_class[:, 0]
    return Tree(
        left=tree.children_left,
        right=tree.children_right,
        column=tree.feature,
        threshold=tree.threshold,
        # Before 1.3 a tree refused missing values.
        missing_left=getattr(tree, "missing_go_to_left", np.zeros(tree.node_count, bool)),
        value=value * scale,
    )


def _read_predictor(predictor: Any, original_columns: np.ndarray) -> Tree:
    nodes = predictor.nodes
    is_leaf = nodes["is_leaf"].astype(bool)
    sets = {}
    for node in np.flatnonzero(nodes["is_categorical"].astype(bool) & ~is_leaf).tolist():
        sets[node] = set_bits(predictor.raw_left_cat_bitsets[nodes["bitset_idx"][node]])
    return Tree(
        left=np.where(is_leaf, -1, nodes["left"].astype(int)),
        right=nodes["right"].astype(int),
        column=original_columns[nodes["feature_idx"]],
        threshold=nodes["num_threshold"],
        missing_left=nodes["missing_go_to_left"],
        value=nodes["value"],
        left_sets=sets,
    )
