"""category_encoders: its encoders, as steps of a pipeline."""

from __future__ import annotations

from typing import Any

import pandas as pd

from validator.host.libraries.base import Step, StepLibrary, StoredInputs
from validator.host.libraries.common import passed_by_name, with_levels


class CategoryEncoders(StepLibrary):
    package = "category_encoders"

    def as_step(self, estimator: Any) -> Step | None:
        # Before 2.6 it kept no names of its inputs, so they are found by probing.
        is_readable = self.made(estimator) and hasattr(estimator, "feature_names_in_")
        return _Encoder(estimator) if is_readable else None


class _Encoder(Step):
    @property
    def _inputs(self) -> list[Any]:
        return list(self.estimator.feature_names_in_)

    def names_and_width(self) -> tuple[list[str] | None, int]:
        inputs = self._inputs
        was_given_an_array = inputs == list(range(len(inputs)))
        return None if was_given_an_array else list(map(str, inputs)), len(inputs)

    def stored_inputs(self) -> StoredInputs:
        levels = self._levels()
        pooled = getattr(self.estimator, "min_group_lumping_", {})
        expects = {}
        for position, name in enumerate(self._inputs):
            if name in levels:
                pools = pooled.get(name, {})
                apart = [level for level in levels[name] if level not in pools.values()]
                expects[position] = with_levels([*apart, *pools])
        return StoredInputs(expects)

    def _levels(self) -> dict[Any, list[Any]]:
        """Most encoders first number the levels with an ordinal encoder."""
        numbering = getattr(self.estimator, "ordinal_encoder", None) or self.estimator
        tables = getattr(numbering, "mapping", None) or {}
        if isinstance(tables, list):
            tables = {entry["col"]: pd.Series(entry["mapping"]) for entry in tables}
        return {name: list(table.index) for name, table in tables.items()}

    def passed_on(self) -> list[int | None]:
        outputs = self.estimator.get_feature_names_out()
        return passed_by_name(self._inputs, outputs, self.estimator.cols)
