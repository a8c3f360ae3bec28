"""What each library's file provides. The defaults suit a library that has no such thing."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from numbers import Real
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from validator.expectation import Expectation
from validator.host.libraries.common import packages_of
from validator.host.model import Model
from validator.host.stated import Stated
from validator.host.trees import Trees
from validator.host.versions import Mismatch

_WEIGHTING_SETTINGS = (
    "scale_pos_weight",
    "class_weight",
    "is_unbalance",
    "class_weights",
    "auto_class_weights",
)


class Library(ABC):
    package: ClassVar[str]  # as it is imported

    def is_own_file(self, raw: bytes, path: Path) -> bool:
        """Whether the file is in the library's own format, which `load` reads."""
        return False

    def load(self, raw: bytes) -> Any:
        raise NotImplementedError

    def mismatches(self, raw: bytes, notices: list[Any]) -> list[Mismatch]:
        """Other versions that wrote the file. `notices` are the warnings that loading gave."""
        return []

    def made(self, thing: Any) -> bool:
        return self.package in packages_of(thing)

    def recognises(self, thing: Any) -> bool:
        """Whether `adapt` takes it as a whole model."""
        return self.made(thing)

    @abstractmethod
    def adapt(self, thing: Any, stated: Stated) -> Model: ...

    def as_step(self, estimator: Any) -> Step | None:
        """The estimator as a step of a scikit-learn pipeline, if it is this library's."""
        return None


class StepLibrary(Library):
    """One whose estimators are all read as scikit-learn's are, with the help of `as_step`."""

    def recognises(self, thing: Any) -> bool:
        return False

    def adapt(self, thing: Any, stated: Stated) -> Model:
        raise NotImplementedError


@dataclass(frozen=True)
class StoredInputs:
    """What an estimator that handles categories itself has stored of its columns."""

    expects: dict[int, Expectation]
    unplaced_levels: list[list[Any]] = field(default_factory=list)


class Step:
    """A fitted estimator with scikit-learn's interface, alone or as a step of a pipeline."""

    labels: ClassVar[dict[str, str]] = {}  # the library's name, by the package of its own classes
    quiet_settings: ClassVar[dict[str, Any]] = {}  # that keep a refit from writing files
    shares_thread_count: ClassVar[bool] = False
    picks_columns_by_type: ClassVar[bool] = False  # and takes no column of numbers for a category
    why_never_refitted: ClassVar[str | None] = None

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    # Describing.

    def kind(self) -> str:
        own_class = type(self.estimator)
        package = own_class.__module__.partition(".")[0]
        return f"{self.labels.get(package, 'custom')} {own_class.__name__}"

    def is_fitted(self) -> bool:
        if hasattr(self.estimator, "__sklearn_is_fitted__"):
            return bool(self.estimator.__sklearn_is_fitted__())
        has_results = any(name.endswith("_") for name in vars(self.estimator))
        marks_results = type(self.estimator).__module__.startswith("sklearn")
        return has_results or not marks_results

    def names_and_width(self) -> tuple[list[str] | None, int] | None:
        """Of its inputs, where they are not kept under scikit-learn's usual attributes."""
        return None

    def stored_inputs(self) -> StoredInputs | None:
        return None

    def passed_on(self) -> list[int | None]:
        """For each column of its output, the input that it holds unchanged but for imputing."""
        return []

    def fits_fractions(self) -> bool:
        """Whether this classifier's loss also takes shares, such as LGD."""
        return False

    def is_tree_ensemble(self) -> bool:
        return False

    def trees(self) -> Trees | None:
        return None

    def tables(self) -> list[tuple[tuple[int, ...], np.ndarray]] | None:
        return None

    def network(self) -> tuple[list[tuple[np.ndarray, np.ndarray]], str] | None:
        return None

    def averages_probabilities(self) -> bool:
        return False

    def constraints(self) -> dict[int, int]:
        return {}

    def settings(self) -> dict[str, Any]:
        """get_params raises on many older pickles that still score correctly."""
        own = vars(self.estimator)
        return {**own, **(own.get("kwargs") or {})}

    def _class_weighting(self) -> dict[str, Any]:
        """The settings that can weight the classes, with arrays as lists."""
        settings = self.settings()
        found = {}
        for name in _WEIGHTING_SETTINGS:
            value = settings.get(name)
            found[name] = value.tolist() if isinstance(value, np.ndarray) else value
        return found

    def weighting(self) -> str | None:
        for name, value in self._class_weighting().items():
            if value is True or value not in (None, False, 1):
                return f"{name}={value:.3g}" if isinstance(value, float) else f"{name}={value}"
        return None

    def weight_ratio(self) -> float | None:
        for value in self._class_weighting().values():
            if isinstance(value, (dict, list)) and len(value):
                weights = list(value.values()) if isinstance(value, dict) else value
                first, second = [*weights, 1][:2]  # a class that is not named weighs 1
                return second / first if first else None
            if isinstance(value, Real) and not isinstance(value, bool) and value != 1:
                return float(value)
        return None

    # Predicting.

    def must_be_called_directly(self) -> bool:
        """Whether a pipeline or a search around it would not pass on what `predict` asks."""
        return False

    def predict(self, data: Any, is_classifier: bool) -> np.ndarray:
        if is_classifier:
            return self.estimator.predict_proba(data)[:, 1]
        return self.estimator.predict(data)

    def recodes_for_trees(self) -> bool:
        return False

    def recode_for_trees(self, data: Any) -> Any:
        return data

    # Refitting.

    def complete_settings(self) -> None:
        """Add those that the version which pickled it did not have."""

    def unfitted(self) -> Any:
        from sklearn.base import clone

        return clone(self.estimator)

    def settle_for_refit(self, fresh: Any) -> dict[str, Any]:
        """Give `fresh` the rounds that early stopping chose; return what `fit` must be told."""
        return {}

    def monotone_parameter(self) -> str | None:
        return None

    def constrain(self, fresh: Any, monotone: list[int]) -> None:
        fresh.set_params(**{str(self.monotone_parameter()): monotone})
