"""The model's inputs that are a protected column, under its own name or in other terms."""

import numpy as np
import pandas as pd

from validator.analysis.protected import ELDERLY_FROM, ages_of, recorded_names
from validator.context import Context
from validator.data.names import loose
from validator.data.samples import Rows
from validator.methods.arrays import Array
from validator.methods.columns import Kind
from validator.methods.recoding import Coded, held_by_one_group, recodes

MOST_ROWS = 20_000  # and beside them, this many of each level, so that a rare one is tested:
ROWS_OF_EACH_LEVEL = 50


def recoding_features(ctx: Context, column: str) -> list[int]:
    rows = _sample(ctx, column)
    forms = _forms(ctx, column, rows)
    groups = [form for form in forms if not form.ordered]
    found = []
    for j, feature in enumerate(ctx.features):
        values = np.ascontiguousarray(rows.X[:, j])
        if loose(feature.name) == loose(column) or _recodes(values, feature.kind, forms, groups):
            found.append(j)
    return found


def _sample(ctx: Context, column: str) -> Rows:
    """One row of each borrower: any lasting value of theirs would match their group in the rest."""
    rows = ctx.data.rows
    order = ctx.rng("recodings").permutation(len(rows))
    if rows.cluster is not None:
        order = order[~pd.Series(rows.cluster[order]).duplicated().to_numpy()]
    codes = pd.Series(ctx.data.protected[column].codes[rows.index[order]])
    is_early_in_level = codes.groupby(codes).cumcount().to_numpy() < ROWS_OF_EACH_LEVEL
    return rows.take(order[is_early_in_level | (np.arange(len(order)) < MOST_ROWS)])


def _forms(ctx: Context, column: str, rows: Rows) -> list[Coded]:
    """What an input could be made from. The fifths of an amount are ours, and so are not one."""
    amounts = ctx.data.amounts.get(column)
    if amounts is None:
        groups = ctx.data.protected[column]
        recorded = groups.categories.isin(recorded_names(ctx, list(groups.categories)))
        codes = groups.codes[rows.index]
        return [Coded.of(np.where(recorded[codes], codes, np.nan), ordered=False)]
    values = amounts[rows.index]
    forms = [Coded.of(values, ordered=True)]
    if ages_of(ctx, column) is not None:
        is_older = np.where(np.isnan(values), np.nan, values >= ELDERLY_FROM)
        forms.append(Coded.of(is_older, ordered=False))
        dates = ctx.data.dates
        if dates is not None and pd.api.types.is_datetime64_any_dtype(dates):
            years = dates.iloc[rows.index].dt.year.to_numpy(float, na_value=np.nan)
            forms.append(Coded.of(years - values, ordered=True))  # the year of birth
    return forms


def _recodes(values: Array, kind: Kind, forms: list[Coded], groups: list[Coded]) -> bool:
    ordinary = kind.ordinary(values)
    views = [Coded.of(np.where(ordinary, values, np.nan), ordered=not kind.categorical)]
    if not ordinary.all():  # having no value can be the code
        views.append(Coded.of(ordinary, ordered=False))
    if any(recodes(view, form) for view in views for form in forms):
        return True
    holds = _holders(values, kind, views[0])
    return any(held_by_one_group(holds, form) for form in groups)


def _holders(values: Array, kind: Kind, coded: Coded) -> Array:
    """Those with an amount other than zero, or with the rarer value of a flag that has no zero."""
    has_zero = not kind.categorical and (values == 0).any()
    if len(coded.counts) == 2 and not has_zero:
        return coded.codes == coded.counts.argmin()
    return (coded.codes >= 0) & ((values != 0) | kind.categorical)
