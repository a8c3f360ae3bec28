"""Follows each input column through a fitted pipeline, to learn what the model expects in it."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, List, Optional

import pandas as pd

from validator.expectation import Expectation
from validator.host.libraries.base import StoredInputs
from validator.host.libraries.common import with_levels
from validator.host.libraries.scikit_learn.pipelines import AsStep, inner_models, steps_of

# The model input behind each column, where it is one input, unchanged but for imputing.
Sources = List[Optional[int]]


def follow_inputs(whole: Any, width: int | None, as_step: AsStep) -> StoredInputs:
    follower = _Follower(as_step)
    if width is not None:
        follower.follow(whole, list(range(width)))
    return StoredInputs(follower.expects, follower.unplaced_levels)


def unused_inputs(whole: Any, width: int | None) -> set[int]:
    """Those that the first step drops."""
    first = steps_of(whole)[0]
    if width is None or type(first).__name__ != "ColumnTransformer":
        return set()
    unused = set(range(width))
    for name, part, _ in first.transformers_:
        if part != "drop":
            unused -= set(_positions(first, name))
    return unused


class _Follower:
    def __init__(self, as_step: AsStep) -> None:
        self.expects: dict[int, Expectation] = {}
        self.unplaced_levels: list[list[Any]] = []
        self._as_step = as_step
        self._imputed: dict[int, Any] = {}  # what an imputer takes for missing, by input

    def follow(self, thing: Any, sources: Sources) -> Sources:
        """The sources of its output; none where they cannot be followed further."""
        for step in steps_of(thing):
            if all(source is None for source in sources):
                return []
            sources = self._through_step(step, sources)
        return sources

    def _through_step(self, step: Any, sources: Sources) -> Sources:
        if members := inner_models(step):
            for member in members:
                self.follow(member, sources)
            return []
        name = type(step).__name__
        if name == "ColumnTransformer":
            return self._through_columns(step, sources)
        if name == "FunctionTransformer":
            return sources if step.func is None else []
        if name == "SimpleImputer":
            return self._through_imputer(step, sources)
        self._note_inputs(step, sources)
        passed = self._as_step(step).passed_on()
        return [None if place is None else _source_at(sources, place) for place in passed]

    def _note_inputs(self, step: Any, sources: Sources) -> None:
        if hasattr(step, "categories_"):
            for source, levels in zip(sources, step.categories_):
                self._expect(source, with_levels(levels))
        elif stored := self._as_step(step).stored_inputs():
            self.unplaced_levels += stored.unplaced_levels
            for position, expectation in stored.expects.items():
                self._expect(_source_at(sources, position), expectation)
        elif type(step).__module__.startswith(("sklearn", "imblearn")):
            for source in sources:
                self._expect(source, Expectation(numeric=True))

    def _through_imputer(self, step: Any, sources: Sources) -> Sources:
        for source in sources:
            if step.strategy in ("mean", "median"):
                self._expect(source, Expectation(numeric=True))
            elif source is not None and isinstance(step.missing_values, (str, type(None))):
                self._imputed[source] = step.missing_values
        kept = ~pd.isna(step.statistics_) | getattr(step, "keep_empty_features", False)
        return [source for source, keep in zip(sources, kept) if keep]

    def _through_columns(self, step: Any, sources: Sources) -> Sources:
        places = getattr(step, "output_indices_", {})  # from scikit-learn 1.0
        width = max((place.stop for place in places.values()), default=0)
        outputs: Sources = [None] * width
        for name, part, _ in step.transformers_:
            if part == "drop":
                continue
            chosen = [_source_at(sources, position) for position in _positions(step, name)]
            passed = chosen if part == "passthrough" else self.follow(part, chosen)
            place = places.get(name)
            if place and len(passed) == place.stop - place.start:
                outputs[place] = passed
        return outputs

    def _expect(self, source: int | None, expectation: Expectation) -> None:
        """Where several steps read an input, a category wins over a number, and levels add up."""
        if source is None:
            return
        known = self.expects.get(source)
        if known and known.levels is not None and expectation.levels and not known.as_category:
            further = [level for level in expectation.levels if level not in known.levels]
            self.expects[source] = replace(known, levels=known.levels + further)
        elif known is None or expectation.categorical:
            missing_as = self._imputed.get(source, expectation.missing_as)
            self.expects[source] = replace(expectation, missing_as=missing_as)


def _source_at(sources: Sources, position: int) -> int | None:
    return sources[position] if position < len(sources) else None


def _positions(transformer: Any, name: str) -> list[int]:
    """The public `transformers_` holds columns as the user chose them: by name, mask or slice."""
    if hasattr(transformer, "_transformer_to_input_indices"):
        return list(transformer._transformer_to_input_indices.get(name, []))
    from sklearn.utils import _get_column_indices  # before 1.0

    (chosen,) = [columns for own, _, columns in transformer.transformers_ if own == name]
    names = transformer._feature_names_in
    header = pd.DataFrame(columns=range(transformer._n_features) if names is None else names)
    return list(_get_column_indices(header, chosen))
