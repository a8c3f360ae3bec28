"""Which columns of the table are the model's inputs, and what each must hold."""

from difflib import get_close_matches

import numpy as np
import pandas as pd

from validator import limits
from validator.config import FeatureSettings, Settings
from validator.data.features import Feature
from validator.data.names import Names
from validator.data.outcomes import two_valued
from validator.data.schema import Schema
from validator.data.tables.table import Table, is_saved_index
from validator.data.tables.values import holds_numbers
from validator.errors import FeaturesLacking, InputError, did_you_mean
from validator.expectation import Expectation
from validator.formats import listing, plural
from validator.host.model import Model
from validator.inputs.defining import define_feature


def role_columns(settings: Settings) -> list[str]:
    """Columns that are given a role which no feature has."""
    data = settings.data
    split_column = data.split.column if data.split else None
    names = [data.target, data.score, data.id, data.date, data.weight, split_column]
    names += [data.default_date, data.grade, data.grade_before_override, data.exposure]
    every = [*names, data.lgd, *data.reasons, settings.against.score]
    return [name for name in every if isinstance(name, str)]


def free_columns(table: Table, taken: list[str], settings: Settings) -> list[str]:
    """Columns that have no role, and are not among those `taken`."""
    spoken_for = {table.names.find(name) for name in (*taken, *role_columns(settings))}
    others = [column for column in table.columns if column not in spoken_for]
    return [column for column in others if not is_saved_index(column)]


def stated_names(model: Model | None, settings: Settings) -> list[str]:
    """Input names that the model or the config states; none where the table must tell."""
    declared = settings.model.features
    if model is None:
        return declared or list(settings.features)
    stored = model.description.names
    width = model.description.width
    if model.description.is_wrapped:
        return stored or []
    if declared and stored and declared != stored:
        raise InputError("model.features differs from the names that the model stores. Remove it.")
    if declared and width not in (None, len(declared)):
        raise InputError(
            f"model.features lists {len(declared)} columns, but the model takes {width}."
        )
    return stored or declared


def used_inputs(model: Model | None, names: list[str]) -> dict[int, str]:
    """By position, without those that the model drops."""
    unused = model.description.unused if model else set()
    return {position: name for position, name in enumerate(names) if position not in unused}


def names_from_table(
    width: int, table: Table, free: list[str], settings: Settings, assumptions: list[str]
) -> list[str]:
    """For a model that takes so many inputs and stores no names."""
    described = [column for name in settings.features if (column := table.names.find(name))]
    in_table_order = [column for column in table.columns if column in described]
    if len(described) == width and described == in_table_order:
        assumptions.append(
            "The model stores no feature names; they are the config's features, "
            f"in order: {listing(described, 6)}."
        )
        return described
    if len(free) == width + 1 and not settings.data.target:
        possible_outcomes = two_valued(table, free)
        if len(possible_outcomes) == 1:
            free = [name for name in free if name not in possible_outcomes]
    if len(free) != width or len(described) == width:
        raise InputError(
            f"The model takes {width} inputs and stores no names, and {table.name} has "
            f"{len(free)} columns that could be them. "
            "List them in the model's order under model.features in the config."
        )
    assumptions.append(
        "The model stores no feature names; its inputs are taken to be "
        f"the data's columns, in order: {listing(free, 6)}."
    )
    return free


def feature_columns(table: Table, names: list[str]) -> list[str]:
    """The table's own spelling of each name."""
    found = [table.names.find(name) for name in names]
    missing = [name for name, column in zip(names, found, strict=True) if column is None]
    if missing:
        raise _lacking(table, missing, set(table.columns) - set(found))
    for name, column in zip(names, found, strict=True):
        if column != name and found.count(column) > 1:
            raise InputError(f"{table.name} lacks the model's feature '{name}'.")
    return [str(column) for column in found]


def refuse_too_many(features: int) -> None:
    if features > limits.FEATURES:
        raise InputError(f"The model has {features:,} inputs; the limit is {limits.FEATURES:,}.")


def build_schema(
    model: Model | None,
    names: list[str],
    table: Table,
    settings: Settings,
    probed: dict[str, Expectation] | None = None,
) -> Schema:
    """`probed` holds what probing has shown of some inputs, whatever their columns suggest."""
    used = used_inputs(model, names)
    columns = feature_columns(table, list(used.values()))
    head = table.head(columns) if columns else pd.DataFrame()
    cells = {name: head[column] for name, column in zip(used.values(), columns, strict=True)}
    described = _settings_by_feature(names, settings)

    stored = model.description.expects if model else {}
    expects = {name: stored.get(position, Expectation()) for position, name in used.items()}
    expects |= probed or {}
    if model and model.description.unplaced_levels:
        expects |= _place_levels(model.description.unplaced_levels, cells, described, table)

    codes = settings.data.special_values
    features = {
        name: define_feature(name, cells[name], table, expects[name], described[name], codes)
        for name in cells
    }
    _keep_types_beside_short_floats(list(features.values()))
    return Schema({name: features.get(name) for name in names})


def feature_settings(name: str, settings: Settings) -> FeatureSettings | None:
    """What the config says of a feature, however it spells the name."""
    written = Names(settings.features, "the config's features").find(name)
    return settings.features[written] if written else None


def _settings_by_feature(names: list[str], settings: Settings) -> dict[str, FeatureSettings]:
    known = Names(names, "the model's features")
    described = {name: FeatureSettings() for name in names}
    for written, entry in settings.features.items():
        name = known.find(written)
        if name is None:
            raise InputError(
                f"features.{written} in the config is not one of the model's features."
                + did_you_mean(written, names)
            )
        described[name] = entry
    return described


def _place_levels(
    stored_levels: list[list[object]],
    cells: dict[str, pd.Series],
    described: dict[str, FeatureSettings],
    table: Table,
) -> dict[str, Expectation]:
    """Deals lists of levels, in order, to the features that hold categories."""
    categorical = []
    for name, column in cells.items():
        holds_levels = column.dtype == "category" or not holds_numbers(column, table)
        if holds_levels or described[name].categorical:
            categorical.append(name)
    if len(categorical) != len(stored_levels):
        raise InputError(
            f"The model was fitted on {len(stored_levels)} category columns and does not store "
            "which. Mark each with 'categorical: true' under features in the config."
        )
    return {
        name: Expectation(levels=levels, categorical=True, as_category=True)
        for name, levels in zip(categorical, stored_levels, strict=True)
    }


def _keep_types_beside_short_floats(features: list[Feature]) -> None:
    """Beside a short float, the other columns' types decide the precision of the model's sums."""
    if any(feature.dtype in (np.float16, np.float32) for feature in features):
        for feature in features:
            feature.as_stored = feature.as_stored or isinstance(feature.dtype, np.dtype)


def _lacking(table: Table, missing: list[str], free: set[str]) -> InputError:
    quoted = listing((f"'{name}'" for name in missing), most=8)
    alike = get_close_matches(missing[0], free, n=1, cutoff=0.65)
    hint = f" The nearest column is '{alike[0]}'." if alike else ""
    message = (
        f"{table.name} lacks {plural(len(missing), 'feature')} of the model: {quoted}.{hint}\n"
        "If the model's inputs are derived from the extract, name the function that builds them "
        "in the config, as model.prepare: features.py:build; `validate init` writes its stub. "
        "If the file holds that step beside the model, list both under model.parts."
    )
    return FeaturesLacking(message, missing)
