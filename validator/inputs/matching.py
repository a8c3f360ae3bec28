"""Which columns of the table are the model's inputs, and what each must hold."""

from dataclasses import replace

import numpy as np
import pandas as pd

from validator import limits
from validator.config import FeatureSettings, Settings
from validator.data.names import Names
from validator.data.outcomes import two_valued
from validator.data.schema import Schema
from validator.data.tables.table import Table
from validator.data.tables.values import holds_numbers
from validator.errors import InputError, did_you_mean
from validator.formats import listing
from validator.inputs.defining import define_feature
from validator.inputs.reading import feature_columns
from validator.model.model import Expectation, Model


def role_columns(settings: Settings) -> list[str]:
    """Columns that are given a role which no feature has."""
    data = settings.data
    names = [
        data.target,
        data.score,
        data.id,
        data.date,
        data.weight,
        data.split and data.split.column,
    ]
    return [name for name in names if isinstance(name, str)]


def stated_names(model: Model | None, settings: Settings) -> list[str]:
    """Input names that the model or the config states; none where the table must tell."""
    declared = settings.model.features
    if model is None:
        return declared or list(settings.features)
    if declared and model.names and declared != model.names:
        raise InputError("model.features differs from the names that the model stores. Remove it.")
    if declared and model.width not in (None, len(declared)):
        raise InputError(
            f"model.features lists {len(declared)} columns, but the model takes {model.width}."
        )
    return model.names or declared


def names_from_table(
    model: Model, table: Table, free: list[str], settings: Settings, notes: list[str]
) -> list[str]:
    assert model.width is not None
    described = [column for name in settings.features if (column := table.names.find(name))]
    if len(described) == model.width and described == [
        column for column in table.columns if column in described
    ]:
        notes.append(
            f"The model stores no feature names; they are the config's features, in order: {listing(described, 6)}."
        )
        return described
    if (
        len(free) == model.width + 1
        and not settings.data.target
        and len(outcome := two_valued(table, free)) == 1
    ):
        free = [name for name in free if name != outcome[0]]
    if len(free) != model.width or len(described) == model.width:
        raise InputError(
            f"The model takes {model.width} inputs and stores no names, and {table.name} has {len(free)} columns that "
            "could be them. List them in the model's order under model.features in the config."
        )
    notes.append(
        "The model stores no feature names; its inputs are taken to be "
        f"the data's columns, in order: {listing(free, 6)}."
    )
    return free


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
    """`probed` holds what probing has shown of some inputs, in place of what their columns suggest."""
    used = {i: name for i, name in enumerate(names) if not model or i not in model.unused}
    columns = dict(zip(used, feature_columns(table, list(used.values())), strict=True))
    head = table.head(list(columns.values())) if columns else pd.DataFrame()
    expects = dict(model.expects) if model else {}
    expects |= {i: probed[name] for i, name in used.items() if probed and name in probed}
    known = Names(names, "the model's features")
    described = {}
    for name, entry in settings.features.items():
        if known.find(name) is None:
            raise InputError(
                f"features.{name} in the config is not one of the model's features."
                + did_you_mean(name, names)
            )
        described[known.find(name)] = entry
    if model and model.unplaced_levels:
        text = [
            i
            for i, c in columns.items()
            if head[c].dtype == "category" or not holds_numbers(head[c], table)
        ]
        text = sorted(
            {
                *text,
                *(
                    i
                    for i, name in used.items()
                    if described.get(name, FeatureSettings()).categorical
                ),
            }
        )
        if len(text) != len(model.unplaced_levels):
            raise InputError(
                f"The model was fitted on {len(model.unplaced_levels)} category columns and does not store which. "
                "Mark each with 'categorical: true' under features in the config."
            )
        for i, levels in zip(text, model.unplaced_levels, strict=True):
            expects[i] = Expectation(levels=levels, categorical=True, as_category=True)
    features = {
        name: define_feature(
            name,
            head[columns[i]],
            table,
            replace(expects.get(i, Expectation())),
            described.get(name, FeatureSettings()),
            settings.data.special_values,
        )
        for i, name in used.items()
    }
    # Beside a short float, the other columns' types decide the precision of the model's sums.
    if any(feature.dtype in (np.float16, np.float32) for feature in features.values()):
        for feature in features.values():
            feature.as_stored = feature.as_stored or isinstance(feature.dtype, np.dtype)
    return Schema({name: features.get(name) for name in names})
