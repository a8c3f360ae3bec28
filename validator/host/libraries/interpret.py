"""interpret: its explainable boosting machines, which are sums of tables."""

from __future__ import annotations

from copy import copy
from typing import Any

import numpy as np

from validator.expectation import Expectation
from validator.host.libraries.base import Step, StepLibrary, StoredInputs
from validator.host.libraries.common import constraint_signs


class Interpret(StepLibrary):
    package = "interpret"

    def as_step(self, estimator: Any) -> Step | None:
        is_ebm = self.made(estimator) and "ExplainableBoosting" in type(estimator).__name__
        return _BoostingMachine(estimator) if is_ebm else None


class _BoostingMachine(Step):
    labels = {"interpret": "interpret"}
    why_never_refitted = "an explainable boosting machine takes too long to train again"

    def is_fitted(self) -> bool:
        return hasattr(self.estimator, "bins_")

    def names_and_width(self) -> tuple[list[str] | None, int]:
        names = list(self.estimator.feature_names_in_)
        made_up = [f"feature_{position:04}" for position in range(len(names))]
        return None if names == made_up else names, len(names)

    def stored_inputs(self) -> StoredInputs:
        expects = {}
        for position, binnings in enumerate(self.estimator.bins_):
            if binnings and isinstance(binnings[0], dict):  # it keeps every level as text
                expects[position] = Expectation(levels=list(binnings[0]), categorical=True)
            elif self.estimator.feature_types_in_[position] == "continuous":
                expects[position] = Expectation(numeric=True)
        return StoredInputs(expects)

    def constraints(self) -> dict[int, int]:
        stated = getattr(self.estimator, "monotone_constraints", None)
        return constraint_signs(stated, self.estimator.feature_names_in_)

    def _binnings(self) -> list[list[tuple[int, int]]]:
        """By term: each of its features, and which of that feature's binnings it uses."""
        bins = self.estimator.bins_
        return [
            [(feature, min(len(bins[feature]), len(term)) - 1) for feature in term]
            for term in self.estimator.term_features_
        ]

    def _columns(self) -> dict[tuple[int, int], int]:
        """The number of bins of each binning in use, in the order of the recoded columns."""
        sizes: dict[tuple[int, int], int] = {}
        for binnings, table in zip(self._binnings(), self.estimator.term_scores_):
            sizes.update(zip(binnings, table.shape))
        return dict(sorted(sizes.items(), key=lambda column: column[0][::-1]))

    def tables(self) -> list[tuple[tuple[int, ...], np.ndarray]] | None:
        terms = list(zip(self._binnings(), self.estimator.term_scores_))
        if not terms or any(table.ndim != len(own) or len(own) > 2 for own, table in terms):
            return None
        place = {binning: at for at, binning in enumerate(self._columns())}
        return [(tuple(place[binning] for binning in own), table) for own, table in terms]

    def recodes_for_trees(self) -> bool:
        return True

    def recode_for_trees(self, data: Any) -> Any:
        """The library does its own binning, in copies whose terms are the bins' numbers."""
        columns = self._columns()
        parts = []
        for level in sorted({level for _, level in columns}):
            sizes = {feature: size for (feature, at), size in columns.items() if at == level}
            numbering = copy(self.estimator)
            numbering.bins_ = [bins[level : level + 1] or bins for bins in numbering.bins_]
            numbering.term_features_ = [(feature,) for feature in sizes]
            numbering.term_scores_ = [np.arange(size, dtype=float) for size in sizes.values()]
            parts.append(numbering.eval_terms(data))
        return np.hstack(parts)
