"""What each input used to hold, in a form that a later run can be given without the data."""

import numpy as np
from pydantic import BaseModel

from validator import limits
from validator.context import Context
from validator.data.features import Feature
from validator.data.grouping import MISSING
from validator.data.samples import Rows, Sample
from validator.formats import level
from validator.methods.arrays import Array, mean, quantiles

DECILES = np.arange(1, 10) / 10
LEAST_ROWS = 100
LEAST_HEAP = 0.01  # share of rows at one value
LEAST_LEVEL = 0.001  # the same, for a category


class Usual(BaseModel):
    heaps: dict[str, float]  # the share of rows at each common value, by its name
    deciles: list[float] = []  # of a number's ordinary values other than zero
    far_share: float = 0  # of rows, far outside those
    by_date: bool = False  # it is the same for all rows of a date, as a rate of interest is

    def is_far(self, values: Array) -> Array:
        low, high = self.deciles[0], self.deciles[-1]
        reach = 2 * (high - low) or abs(high)
        return (values != 0) & ((values < low - reach) | (values > high + reach))


def name_of(feature: Feature, value: float) -> str:
    if np.isnan(value):
        return MISSING
    return feature.lasting_name(int(value)) if feature.categorical else level(float(value))


def common_values(
    feature_values: Array, rows: Rows, least: float
) -> list[tuple[float, float, Array]]:
    """Each value that ten borrowers hold, with its share of the weight, and its rows."""
    distinct, code, counts = np.unique(feature_values, return_inverse=True, return_counts=True)
    shares = np.bincount(code, rows.weight) / rows.weight.sum()
    found = []
    for place in np.flatnonzero((counts >= limits.SMALLEST_GROUP) & (shares >= least)):
        marked = code == place
        if rows.cluster is None or len(np.unique(rows.cluster[marked])) >= limits.SMALLEST_GROUP:
            found.append((distinct[place], shares[place], marked))
    return found


def amount_deciles(feature: Feature, values: Array, rows: Rows) -> list[float]:
    """Of a number's ordinary values other than zero; none if too few borrowers have one."""
    counted = feature.kind.ordinary(values) & (values != 0)
    if feature.categorical or rows.without_features().take(counted).borrowers < 30:
        return []
    deciles = quantiles(values[counted], DECILES, rows.weight[counted])
    return (feature.rounded(deciles) if feature.like_id else deciles).tolist()


def _usual_of(feature: Feature, values: Array, rows: Rows, dates: Array | None) -> Usual:
    least = LEAST_LEVEL if feature.categorical else LEAST_HEAP
    heaps = {
        name_of(feature, value): part
        for value, part, _ in common_values(values, rows, least)
        if feature.shows(value) or np.isnan(value)
    }
    usual = Usual(heaps=heaps, deciles=amount_deciles(feature, values, rows))
    if usual.deciles:
        usual.far_share = mean(feature.kind.ordinary(values) & usual.is_far(values), rows.weight)
        usual.by_date = _follows_the_date(values, dates)
    return usual


def _follows_the_date(values: Array, dates: Array | None) -> bool:
    distinct, counts = np.unique(values, return_counts=True)
    if dates is None:  # then by its looks: few fractions, each shared by many rows
        fractions = np.nan_to_num(distinct % 1).any()
        few = 5 < len(distinct) <= min(150, len(values) / 30)
        return bool(fractions and few and counts.max() < 0.25 * len(values))
    pairs = len(np.unique(dates * len(distinct) + np.searchsorted(distinct, values)))
    return 1 < len(np.unique(dates)) == pairs < len(values) / 5


def usual_inputs(ctx: Context, sample: Sample, chosen: Array | None = None) -> dict[str, Usual]:
    """By feature, for the `chosen` of the sample's kept rows."""
    rows = sample.rows if chosen is None else sample.rows.take(chosen)
    if len(rows) < LEAST_ROWS:
        return {}
    rows = rows.draw(10_000, ctx.rng("usual"))
    dates = None if sample.dates is None else sample.dates.iloc[rows.index].factorize()[0]
    return {
        feature.name: _usual_of(feature, np.ascontiguousarray(rows.X[:, j]), rows, dates)
        for j, feature in enumerate(ctx.features)
        if not feature.secret
    }
