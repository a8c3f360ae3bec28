"""feature-engine: its transformers, as steps of a pipeline."""

from __future__ import annotations

from typing import Any

from validator.expectation import Expectation
from validator.host.libraries.base import Step, StepLibrary, StoredInputs
from validator.host.libraries.common import passed_by_name, with_levels

# By the library's own modules.
_TAKE_NUMBERS = ("creation", "discretisation", "outliers", "scaling", "transformation")
_KEEP_VALUES = ("imputation", "preprocessing", "selection")
_IMPUTE_NUMBERS = ("ArbitraryNumberImputer", "EndTailImputer", "MeanMedianImputer")


class FeatureEngine(StepLibrary):
    package = "feature_engine"

    def as_step(self, estimator: Any) -> Step | None:
        is_own = type(estimator).__module__.startswith("feature_engine.")
        is_readable = is_own and "feature_names_in_" in vars(estimator)
        return _Transformer(estimator) if is_readable else None


class _Transformer(Step):
    picks_columns_by_type = True

    @property
    def _family(self) -> str:
        return type(self.estimator).__module__.split(".")[1]

    @property
    def _inputs(self) -> list[Any]:
        return list(self.estimator.feature_names_in_)

    @property
    def _variables(self) -> list[Any]:
        """The columns that it works on."""
        return list(getattr(self.estimator, "variables_", []))

    @property
    def _wrapped(self) -> Any:
        return getattr(self.estimator, "transformer_", None)

    def stored_inputs(self) -> StoredInputs:
        by_name = self._expectations()
        places = enumerate(self._inputs)
        return StoredInputs({place: by_name[name] for place, name in places if name in by_name})

    def _expectations(self) -> dict[Any, Expectation]:
        if hasattr(self._wrapped, "categories_"):
            return dict(zip(self._variables, map(with_levels, self._wrapped.categories_)))
        if self._family == "encoding":
            return {name: self._category(name) for name in self._variables}
        if self._takes_numbers():
            return dict.fromkeys(self._variables, Expectation(numeric=True))
        return {}

    def _takes_numbers(self) -> bool:
        if self._wrapped is not None:
            return type(self._wrapped).__name__ not in ("SimpleImputer", "FunctionTransformer")
        return self._family in _TAKE_NUMBERS or type(self.estimator).__name__ in _IMPUTE_NUMBERS

    def _category(self, name: Any) -> Expectation:
        levels = list(self.estimator.encoder_dict_[name])
        if not self._forgets_levels(name):
            return with_levels(levels)
        # The levels that it kept still show whether "10" is text or a number.
        return Expectation(categorical=True, text=any(isinstance(level, str) for level in levels))

    def _forgets_levels(self, name: Any) -> bool:
        own = vars(self.estimator)
        if type(self.estimator).__name__ in ("RareLabelEncoder", "StringSimilarityEncoder"):
            return True
        drops_second = own.get("drop_last_binary") and name in own.get("variables_binary_", [])
        return bool(own.get("top_categories") or own.get("drop_last") or drops_second)

    def passed_on(self) -> list[int | None]:
        imputes = type(self._wrapped).__name__ == "SimpleImputer"
        altered = [] if imputes or self._family in _KEEP_VALUES else self._variables
        return passed_by_name(self._inputs, self.estimator.get_feature_names_out(), altered)
