"""The groups of a segment or a protected column."""

import re
from itertools import pairwise

import numpy as np
import pandas as pd

from validator.data.names import ID_WORDS, loose, word_set, words
from validator.data.privacy import rounding_step
from validator.data.tables.table import Table
from validator.data.tables.values import (
    holds_codes,
    holds_numbers,
    parse_numbers,
    to_labels,
    to_numbers,
)
from validator.formats import level
from validator.methods.arrays import Array, equal_bands
from validator.methods.columns import Kind

MISSING = "(missing)"
# A column so named holds codes, however many.
CODE_WORDS = ID_WORDS | word_set(
    "code cd no nr type branch office dealer broker product channel segment "
    "sector industry nace naics sic region state county district country zip "
    "postcode nationality ethnicity race religion language"
)
AGE_WORDS = word_set("age aged alter edad idade leeftijd wiek")
WHOSE_AGE = re.compile(r"(app(licant)?|borrower|client|cust(omer)?)age|age(in)?(years|yrs)")
YOUNGEST = 14  # an age outside these bounds is a code or a slip
OLDEST = 120


def read_amounts(cells: pd.Series, table: Table, kind: Kind) -> Array:
    """NaN for whatever is not an ordinary number."""
    codes, distinct = pd.factorize(cells)
    values = parse_numbers(pd.Series(np.asarray(distinct), name=cells.name), table)[0]
    return np.append(np.where(kind.ordinary(values), values, np.nan), np.nan)[codes]


def is_named_like_age(name: str) -> bool:
    return bool(set(words(name)) & AGE_WORDS) or bool(WHOSE_AGE.fullmatch(loose(name)))


def as_ages(values: Array, named_like_age: bool) -> Array | None:
    """The values without impossible ages, if they are ages in years and not bands of those."""
    plausible = (values >= YOUNGEST) & (values <= OLDEST)
    ages = values[plausible]
    least_share = 0.5 if named_like_age else 0.98
    if not len(ages) or len(ages) < least_share * np.isfinite(values).sum():
        return None
    distinct = np.unique(ages)
    if len(distinct) < 2 or np.diff(distinct).min() >= 5:
        return None
    if not named_like_age and not (distinct[0] <= 30 and 25 <= np.median(ages) <= 70):
        return None
    return np.where(plausible, values, np.nan)


def read_groups(
    cells: pd.Series, table: Table, most: float, kind: Kind
) -> tuple[pd.Categorical, dict[str, str]]:
    """The groups and, if they are fifths of a number with over `most` values, their ranges."""
    ranges: dict[str, str] = {}
    if not kind.categorical and _is_an_amount(cells, table, most):
        codes, names, ranges = _fifths(to_numbers(cells, table, allow_infinite=True), kind)
    else:
        codes, names = _levels(cells, table)
    # The last name is for code -1. A level that is itself called "(missing)" joins the blanks.
    merged, distinct = pd.factorize(np.array([*names, MISSING], object))
    return pd.Categorical.from_codes(merged[codes], distinct).remove_unused_categories(), ranges


def _is_an_amount(cells: pd.Series, table: Table, most: float) -> bool:
    if cells.dtype == "category" or set(words(str(cells.name))[-1:]) & CODE_WORDS:
        return False
    distinct = cells.drop_duplicates()
    stored_as_text = table.typed and pd.api.types.infer_dtype(distinct) == "string"
    if len(distinct) <= most or stored_as_text or not holds_numbers(distinct.head(10_000), table):
        return False
    return not holds_codes(distinct.head(10_000))


def _fifths(values: Array, kind: Kind) -> tuple[Array, list[str], dict[str, str]]:
    """Special codes and infinities stand outside the order, so each is a group of its own.

    Bounds move from sample to sample, so a band's name, which findings use, gives only its place.
    """
    ordinary = kind.ordinary(values)
    bounds = equal_bands(values[ordinary], 5)
    if len(bounds) > 1 and not (values[ordinary] % 1).any() and np.ptp(bounds) > 1000:
        step = max(10, rounding_step(values[ordinary]))
        bounds = np.unique(np.round(bounds / step) * step)
    for digits in range(6, 18):
        ends = [level(float(f"{bound:.{digits}g}")) for bound in bounds]
        if len(set(ends)) == len(ends):
            break
    inner = [f"over {low}, up to {high}" for low, high in pairwise(ends)]
    spans = [f"up to {ends[0]}", *inner, f"over {ends[-1]}"]
    names = [f"band {place} of 5" for place in _places(values[ordinary], bounds)]
    ranges = dict(zip(names, spans, strict=True))
    codes = np.where(ordinary, np.searchsorted(bounds, values), -1)
    for point in kind.points(values):
        codes[values == point] = len(names)
        names.append(level(float(point)))
    return codes, names, ranges


def _places(values: Array, bounds: Array) -> list[int]:
    """Ties join fifths. The end bands stay 1 and 5, and one between has its last fifth's place."""
    places = [1]
    for number, bound in enumerate(bounds[1:], 2):
        last_fifth = int(5 * (values <= bound).mean() + 0.01)
        room = 4 - (len(bounds) - number)
        places.append(min(room, max(places[-1] + 1, last_fifth)))
    return [*places, 5]


def _levels(cells: pd.Series, table: Table) -> tuple[Array, list[str]]:
    codes, keys, spellings = to_labels(cells, blank_words=False)
    stored_as_text = table.typed and pd.api.types.infer_dtype(cells) == "string"
    if stored_as_text and any(isinstance(key, float) for key in keys):
        # Here '1' and '1.0' are two codes.
        codes, distinct = pd.factorize(cells.str.strip(), sort=True)
        return codes, [name or MISSING for name in distinct]
    names = []
    for key, spelling in zip(keys, spellings, strict=True):
        is_number = isinstance(key, float) and str(spelling).lower() not in ("true", "false")
        names.append(level(key) if is_number else str(spelling).strip())
    return codes, names
