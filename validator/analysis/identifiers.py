"""Features that are ids or dates, by their role in the config, their name or their values."""

import numpy as np
import pandas as pd

from validator.analysis.values import ordinary_values
from validator.context import Context
from validator.data.names import ID_WORDS, loose, word_set, words
from validator.methods.arrays import Array

WRITTEN_DATE = r"(19|20)\d\d[-/]\d\d?([-/]\d|$)"
NO_DATE = (-1, 0, 9999, 999912, 999999, 99991231, 99999999)
DATE_WORDS = word_set("date timestamp datetime dt")
PLACE_WORDS = word_set("zip zipcode postcode")
# Nearly unique whole numbers so named are ids; these other words make them amounts.
NUMBER_WORDS = word_set("account acct number no nr nbr num ref reference key iban customer member")
AMOUNT_WORDS = word_set(
    "amount amt balance bal income salary revenue sales turnover assets debt value price limit "
    "exposure ead payment equity capital principal total sum profit"
)


def is_identifier(ctx: Context, j: int) -> bool:
    feature = ctx.features[j]
    declared = (ctx.settings.data.id, ctx.settings.data.date)
    if loose(feature.name) in {loose(name) for name in declared if name}:
        return True
    values = ordinary_values(ctx, j)
    distinct = np.unique(values)
    if len(distinct) < 2:
        return False
    borrowers = min(len(values), ctx.data.rows.borrowers)
    nearly_unique = borrowers >= 50 and len(distinct) >= 0.95 * borrowers
    if feature.categorical:
        levels = pd.Series(feature.levels[:50], dtype=str)
        return nearly_unique or (len(distinct) > 2 and bool(levels.str.match(WRITTEN_DATE).all()))
    if (distinct % 1).any():
        return False
    name = words(feature.name) or [""]
    dated = distinct[~np.isin(distinct, NO_DATE)]
    if (len(dated) > 1 and _spell_dates(dated)) or (name[-1] in DATE_WORDS and len(distinct) > 2):
        return True
    many_values = len(distinct) > max(60, len(values) / 50)
    if many_values and (name[-1] in ID_WORDS or PLACE_WORDS.intersection(name)):
        return True
    return nearly_unique and _numbers_borrowers(ctx.data.X[:, j], distinct, set(name))


def _spell_dates(distinct: Array) -> bool:
    """As 2024, 20241 (a quarter), 202403 or 20240331."""
    are_quarters = _are_years(distinct // 10) and _count_up_to(distinct % 10, 4)
    are_days = _are_months(distinct // 100) and _count_up_to(distinct % 100, 31)
    return _are_years(distinct) or are_quarters or _are_months(distinct) or are_days


def _are_years(values: Array) -> bool:
    return bool(values.min() >= 1900 and values.max() <= 2100)


def _are_months(values: Array) -> bool:
    return _are_years(values // 100) and _count_up_to(values % 100, 12)


def _count_up_to(values: Array, largest: int) -> bool:
    return bool(values.min() >= 1 and values.max() <= largest)


def _numbers_borrowers(column: Array, distinct: Array, name: set[str]) -> bool:
    few_gaps = np.ptp(distinct) < 1.1 * len(distinct)
    if few_gaps or (np.diff(column) > 0).all():
        return True
    if name & AMOUNT_WORDS or distinct[0] < 0:
        return False
    if name & NUMBER_WORDS:
        return True
    # Amounts span orders of magnitude and thin out upward. Ids and clock times do neither.
    low, high = distinct[[0, -1]]
    share_a_prefix = low >= 100_000 and high < 1.3 * low
    evenly = np.abs((distinct - low) / (high - low) - np.linspace(0, 1, len(distinct))).max() < 0.1
    return bool(share_a_prefix or (evenly and high >= 5_000_000))
