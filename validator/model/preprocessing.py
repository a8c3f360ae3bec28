"""Follows each input column through a fitted pipeline, to learn what the model expects in it."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from validator.model import boosters
from validator.model.model import Expectation, library_of

Sources = list[
    int | None
]  # the model input behind each column, where it is one input, unchanged but for imputing


def is_sampler(step: Any) -> bool:
    return hasattr(step, "fit_resample") and "steps" not in vars(step)


def steps_of(thing: Any, with_samplers: bool = False) -> list[Any]:
    """The fitted steps, through searches and nested pipelines. Samplers act in training only."""
    if hasattr(thing, "best_estimator_"):
        return steps_of(thing.best_estimator_, with_samplers)
    if "steps" not in vars(thing):
        return [thing]
    steps = [step for _, step in thing.steps if not isinstance(step, str | None)]
    parts = [part for step in steps for part in steps_of(step, with_samplers)]
    return [part for part in parts if with_samplers or not is_sampler(part)]


def inner(thing: Any) -> list[Any]:
    """Fitted models that a wrapper hands its whole input to."""
    name = type(thing).__name__
    if name == "CalibratedClassifierCV":
        return [member.estimator for member in thing.calibrated_classifiers_]
    if name.startswith(("Stacking", "Voting")):
        return list(thing.estimators_)
    if name == "FeatureUnion":
        return [part for _, part in thing.transformer_list if not isinstance(part, str)]
    held = {
        "FrozenEstimator": "estimator",
        "TransformedTargetRegressor": "regressor_",
        "FixedThresholdClassifier": "estimator_",
        "TunedThresholdClassifierCV": "estimator_",
    }
    return [getattr(thing, held[name])] if name in held else []


class Reading:
    def __init__(self, width: int | None) -> None:
        self.width = width
        self.expects: dict[int, Expectation] = {}
        self.unused: set[int] = set()
        self.unplaced_levels: list[list[Any]] = []
        self._imputed: dict[int, Any] = {}

    def read(self, thing: Any) -> None:
        if self.width is None:
            return
        self._follow(thing, list(range(self.width)))
        first = steps_of(thing)[0]
        if type(first).__name__ == "ColumnTransformer":
            used = {
                i
                for name, part, _ in first.transformers_
                if part != "drop"
                for i in _positions(first, name)
            }
            self.unused = set(range(self.width)) - used

    def _expect(self, source: int | None, expectation: Expectation) -> None:
        if source is None:
            return
        known = self.expects.get(source)
        if known and known.levels is not None and expectation.levels and not known.as_category:
            known.levels += [level for level in expectation.levels if level not in known.levels]
        elif known is None or expectation.categorical:
            self.expects[source] = replace(
                expectation, missing_as=self._imputed.get(source, expectation.missing_as)
            )

    def _follow(self, thing: Any, sources: Sources) -> Sources:
        for step in steps_of(thing):
            if not any(source is not None for source in sources):
                return []
            sources = self._step(step, sources)
        return sources

    def _step(self, step: Any, sources: Sources) -> Sources:
        name = type(step).__name__
        if inner(step):
            for member in inner(step):
                self._follow(member, sources)
        elif name == "ColumnTransformer":
            return self._columns(step, sources)
        elif name == "FunctionTransformer":
            return sources if step.func is None else []
        elif name == "SimpleImputer":
            return self._imputer(step, sources)
        elif hasattr(step, "categories_"):
            for source, levels in zip(sources, step.categories_, strict=False):
                self._expect(source, _encoded(levels))
        elif (native := _native(step)) is not None:
            expects, unplaced = native
            self.unplaced_levels += unplaced
            for position, expectation in expects.items():
                self._expect(sources[position] if position < len(sources) else None, expectation)
        elif type(step).__module__.startswith("sklearn"):
            for source in sources:
                self._expect(source, Expectation(numeric=True))
        return []

    def _imputer(self, step: Any, sources: Sources) -> Sources:
        numeric = step.strategy in ("mean", "median")
        for source in sources:
            if numeric:
                self._expect(source, Expectation(numeric=True))
            elif source is not None and (
                step.missing_values is None or isinstance(step.missing_values, str)
            ):
                self._imputed[source] = step.missing_values
        kept = ~pd.isna(step.statistics_) | getattr(step, "keep_empty_features", False)
        return [source for source, keep in zip(sources, kept, strict=False) if keep]

    def _columns(self, step: Any, sources: Sources) -> Sources:
        outputs: Sources = [None] * max(
            (part.stop for part in step.output_indices_.values()), default=0
        )
        for name, part, _ in step.transformers_:
            chosen = [sources[i] if i < len(sources) else None for i in _positions(step, name)]
            passed = (
                chosen
                if part == "passthrough"
                else []
                if part == "drop"
                else self._follow(part, chosen)
            )
            place = step.output_indices_[name]
            if len(passed) == place.stop - place.start:
                outputs[place] = passed
        return outputs


def _positions(transformer: Any, name: str) -> list[int]:
    return list(transformer._transformer_to_input_indices.get(name, []))


def _encoded(levels: Any) -> Expectation:
    levels = list(levels)
    missing = [level for level in levels if pd.isna(level)]
    known = [
        level.item() if isinstance(level, np.generic) else level
        for level in levels
        if not pd.isna(level)
    ]
    return Expectation(
        levels=known, categorical=True, missing_as=missing[-1] if missing else np.nan
    )


def _native(step: Any) -> tuple[dict[int, Expectation], list[list[Any]]] | None:
    """Expectations of a model that handles categories itself."""
    libraries = library_of(step)
    if "xgboost" in libraries:
        return boosters.xgboost_expects(step.get_booster()), []
    if "lightgbm" in libraries:
        return boosters.lightgbm_expects(step.booster_)
    if "catboost" in libraries:
        return boosters.catboost_expects(step), []
    if type(step).__name__ == "BinningProcess":
        return binning_expects(step), []
    if (
        getattr(step, "_preprocessor", None) is not None
    ):  # histogram boosting, and trees with categories
        expects = {i: Expectation(numeric=True) for i in range(step.n_features_in_)}
        (encoder,) = (
            part for _, part, _ in step._preprocessor.transformers_ if hasattr(part, "categories_")
        )
        positions = np.flatnonzero(step.is_categorical_).tolist()
        return expects | dict(zip(positions, map(_encoded, encoder.categories_), strict=True)), []
    return None


def binning_expects(process: Any) -> dict[int, Expectation]:
    """optbinning scores a level that it does not know as neutral, without a word, so its levels must be met exactly."""
    expects = {}
    for position, name in enumerate(process.variable_names):
        binning = process.get_binned_variable(name)
        if binning.dtype == "numerical":
            expects[position] = Expectation(numeric=True)
            continue
        codes = binning.special_codes or []
        levels = [level for group in binning.splits for level in group]
        for code in codes.values() if isinstance(codes, dict) else codes:
            levels += np.ravel(code).tolist()
        if any(
            isinstance(level, str) for level in levels
        ):  # the codes of numeric inputs are listed for all
            levels = [level for level in levels if isinstance(level, str)]
        expects[position] = _encoded(dict.fromkeys(levels))
    return expects
