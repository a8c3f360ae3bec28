"""What each input used to hold, in a form that a later run can be given without the data."""

import numpy as np
from pydantic import BaseModel

from validator.context import Context
from validator.data.features import Feature
from validator.data.samples import Sample
from validator.formats import level
from validator.methods.arrays import Array, quantiles

DECILES = np.arange(1, 10) / 10
LEAST_ROWS = 100
LEAST_HEAP = 0.01  # share of rows at one value
MISSING = "(missing)"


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
    return level(feature.levels[int(value)] if feature.categorical else float(value))


def usual_of(feature: Feature, values: Array, dates: Array | None = None) -> Usual:
    distinct, counts = np.unique(values, return_counts=True)
    common = counts >= max(10, LEAST_HEAP * len(values) / (10 if feature.categorical else 1))
    heaps = {
        name_of(feature, value): count / len(values)
        for value, count in zip(distinct[common], counts[common], strict=True)
        if feature.shows(value) or np.isnan(value)
    }
    usual = Usual(heaps=heaps)
    amounts = values[feature.kind.ordinary(values) & (values != 0)]
    if feature.categorical or len(amounts) < 30:
        return usual
    deciles = quantiles(amounts, DECILES)
    usual.deciles = (feature.rounded(deciles) if feature.like_id else deciles).tolist()
    usual.far_share = usual.is_far(amounts).sum() / len(values)
    usual.by_date = _follows_the_date(values, distinct, counts, dates)
    return usual


def _follows_the_date(values: Array, distinct: Array, counts: Array, dates: Array | None) -> bool:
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
    if np.ptp(rows.weight) > 0:
        odds = rows.weight / rows.weight.sum()
        rows = rows.take(ctx.rng("usual").choice(len(rows), min(len(rows), 10_000), p=odds))
    rows = rows.draw(10_000, ctx.rng("usual"))
    dates = None if sample.dates is None else sample.dates.iloc[rows.index].factorize()[0]
    return {
        feature.name: usual_of(feature, np.ascontiguousarray(rows.X[:, j]), dates)
        for j, feature in enumerate(ctx.features)
        if not feature.secret
    }
