"""A model behind the function that model.prepare names."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from validator.config import ModelSettings
from validator.errors import InputError, ModelFailed, brief
from validator.formats import listing, plural
from validator.host.model import Model
from validator.model.dummies import DummySet, is_derived, matched_levels, splits
from validator.model.wrapper import Wrapper

Prepare = Callable[[pd.DataFrame], pd.DataFrame]


class Prepared(Wrapper):
    """It picks its columns from the extract, as a scoring function does."""

    def __init__(self, inner: Model, prepare: Prepare, settings: ModelSettings) -> None:
        super().__init__(
            inner,
            kind=f"{inner.description.kind}, after a function that prepares its inputs",
            names=[],
            width=None,
            expects={},
            unused=set(),
            unplaced_levels=[],
        )
        self._prepare = prepare
        self._names = inner.description.names or settings.features
        self._company: pd.DataFrame | None = None  # the first rows that it could prepare

    def build(self, frame: pd.DataFrame) -> pd.DataFrame:
        built = self._call(frame)
        company = self._company
        if self._lacking(built) and company is not None and set(frame) <= set(company):
            # get_dummies makes no column for a level that these rows lack, and drops their first.
            both = pd.concat([frame, company[frame.columns]], ignore_index=True)
            return self._inputs_among(self._call(both), both).iloc[: len(frame)]
        inputs = self._inputs_among(built, frame)
        if company is None:
            self._company = frame
        return inputs

    def _call(self, frame: pd.DataFrame) -> pd.DataFrame:
        try:
            built = self._prepare(frame)
        except InputError:
            raise
        except Exception as error:
            raise ModelFailed(f"model.prepare failed: {brief(error)}") from error
        if self._names and built.columns.equals(pd.RangeIndex(len(self._names))):  # an array
            return built.set_axis(self._names, axis=1)
        # LightGBM stores names with underscores for spaces.
        return built.rename(columns=lambda name: _as_stored(str(name), self._names))

    def _lacking(self, built: pd.DataFrame) -> list[str]:
        unused = self.inner.description.unused
        names = [name for position, name in enumerate(self._names) if position not in unused]
        return [name for name in names if name not in built]

    def _inputs_among(self, built: pd.DataFrame, frame: pd.DataFrame) -> pd.DataFrame:
        width = self.inner.description.width
        if not self._names:
            if width not in (None, built.shape[1]):
                raise InputError(
                    f"model.prepare returns {plural(built.shape[1], 'column')}, and the model "
                    f"takes {width} and stores no names. Return just those, in the model's order, "
                    "or list them under model.features."
                )
            return built
        if self._lacking(built):
            built = self._with_dummies(built, frame)
        if lacking := self._lacking(built):
            quoted = listing((f"'{name}'" for name in lacking), most=8)
            raise InputError(
                f"What model.prepare returns lacks {plural(len(lacking), 'input')} of the model: "
                f"{quoted}. If they are dummies, give their column fixed categories first, with "
                "pandas.Categorical."
            )
        return self._with_stored_levels(built.reindex(columns=self._names))

    def _with_dummies(self, built: pd.DataFrame, frame: pd.DataFrame) -> pd.DataFrame:
        """Those of a column that it passed on as it was, or of a level that no row holds."""
        lacking = self._lacking(built)
        made: dict[str, Any] = {}
        for column, cells in (dict(frame.items()) | dict(built.items())).items():
            suffixes = {
                name: suffix
                for name in self._names
                for prefix, suffix in splits(name)
                if prefix == column
            }
            if suffixes.keys().isdisjoint(lacking):
                continue
            levels = matched_levels(suffixes, cells.dropna().unique())
            if any(not pd.isna(level) for level in levels.values()):
                absent = {
                    name: suffixes[name] for name in suffixes if not is_derived(suffixes[name])
                }
                made |= DummySet(str(column), absent | levels).build(cells)
        return built.assign(**{name: made[name] for name in lacking if name in made})

    def _with_stored_levels(self, inputs: pd.DataFrame) -> pd.DataFrame:
        """astype("category") numbers the levels of one batch, and the model reads those codes."""
        for position, expected in self.inner.description.expects.items():
            if expected.as_category and expected.levels is not None:
                codes = pd.Index(expected.levels).get_indexer(inputs.iloc[:, position])
                inputs.isetitem(position, pd.Categorical.from_codes(codes, expected.levels))
        return inputs


def _as_stored(name: str, stored: list[str]) -> str:
    underscored = name.replace(" ", "_")
    return underscored if name not in stored and underscored in stored else name
