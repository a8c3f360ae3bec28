"""interpret: its explainable boosting machines, which are scored by calls."""

from __future__ import annotations

from typing import Any

from validator.expectation import Expectation
from validator.host.libraries.base import Step, StepLibrary, StoredInputs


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
