"""A model behind the function that model.prepare names."""

from collections.abc import Callable, Iterable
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
        width = self.inner.description.width or 0
        is_short = self._lacking(built) if self._names else built.shape[1] < width
        if is_short and company is not None and set(frame) <= set(company):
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
                f"{quoted}. If they are dummies, see that no level has been renamed, and give "
                "their column the categories of training first, with pandas.Categorical."
            )
        return self._with_stored_levels(built.reindex(columns=self._names))

    def _with_dummies(self, built: pd.DataFrame, frame: pd.DataFrame) -> pd.DataFrame:
        """Those of a column that it passed on as it was, or of a level that no row holds."""
        made: dict[str, Any] = {}
        lacking = self._lacking(built)
        for column in dict.fromkeys([*built, *frame]):
            suffixes = _suffixes(self._names, column)
            if suffixes.keys().isdisjoint(lacking):
                continue
            if suffixes.keys().isdisjoint(built):
                if column in built:
                    made |= _of_column(built[column], suffixes)
            elif column in frame:
                made |= dict.fromkeys(_surely_absent(built, frame[column], suffixes), 0.0)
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


def _suffixes(names: Iterable[str], column: str) -> dict[str, str]:
    """Of the names that could be dummies of this column."""
    pairs = ((name, *split) for name in names for split in splits(name))
    return {name: suffix for name, prefix, suffix in pairs if prefix == column}


def _of_column(cells: pd.Series, suffixes: dict[str, str]) -> dict[str, Any]:
    values = cells.dropna().unique()
    levels = matched_levels(suffixes, values)
    if all(map(pd.isna, levels.values())):
        return {}
    # A dummy without a level is absent only if no value could be its level, spelt otherwise.
    if cells.isin(list(levels.values())).all():
        levels = {name: text for name, text in suffixes.items() if not is_derived(text)} | levels
    return DummySet(str(cells.name), levels).build(cells)


def _surely_absent(built: pd.DataFrame, cells: pd.Series, suffixes: dict[str, str]) -> list[str]:
    """Dummies that get_dummies did not make, and cannot have dropped or given another name."""
    present = [name for name in suffixes if name in built]
    strangers = _suffixes(built.columns, str(cells.name)).keys() - suffixes.keys()
    is_dropped_first = len(strangers) == 1 and min(strangers) < min(suffixes)
    if strangers and not is_dropped_first:
        return []
    if not matched_levels(suffixes, cells.dropna().unique()):
        return []
    every_row_has_one = built[[*present, *strangers]].any(axis=1).all()
    lacking = [name for name in suffixes if name not in built and not is_derived(suffixes[name])]
    return [name for name in lacking if every_row_has_one or name > min(present)]
