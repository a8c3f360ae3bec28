"""Which of a feature's values could name a borrower, and so stay out of the output."""

import re

import numpy as np
import pandas as pd

from validator import limits
from validator.config import Settings
from validator.data.features import WITHHELD, Feature
from validator.data.names import ID_WORDS, loose, word_set, words
from validator.data.samples import Rows, Sample
from validator.data.tables.values import comparable
from validator.methods.arrays import Array, quantiles

MANY_LEVELS = 100
COMMON_LEVEL = 0.01  # share of a sample's rows
ID_ENDINGS = ID_WORDS | word_set("account key no nr number ssn")


def conceal_all(features: list[Feature], samples: list[Sample], settings: Settings) -> None:
    if settings.report.show_borrowers:
        return
    for j, feature in enumerate(features):
        is_id = loose(feature.name) == loose(settings.data.id or "")
        conceal(feature, j, [sample.rows for sample in samples], is_id)


def conceal(feature: Feature, column: int, samples: list[Rows], is_id: bool) -> None:
    """`samples` begins with the validation rows."""
    if is_id:
        feature.secret = True
    elif feature.categorical:
        feature.hidden_levels = _personal_levels(feature, column, samples)
    else:
        _conceal_numbers(feature, samples[0].X[:, column], samples[0].borrowers)


def _conceal_numbers(feature: Feature, values: Array, borrowers: int) -> None:
    values = values[feature.kind.ordinary(values)]
    distinct = np.unique(values)
    holders = min(len(values), borrowers)
    feature.secret = _counts_borrowers(feature.name, distinct, holders)
    if len(distinct) > min(MANY_LEVELS, max(20, borrowers / 2)):
        feature.step = rounding_step(distinct)
        whole = not (distinct % 1).any()
        nearly_unique = len(distinct) >= 0.9 * holders
        feature.like_id = whole and (nearly_unique or _named_like_id(feature.name))


def scrubbed(text: str, features: list[Feature]) -> str:
    """A library's error message can quote the values that it stumbled on."""
    if not re.search(r"Error\b|Exception\b", text):
        return text
    hidden: set[str] = set()
    for feature in features:
        hidden |= {
            str(level) for code, level in enumerate(feature.levels) if not feature.shows(code)
        }

    def scrub_quote(quote: re.Match[str]) -> str:
        return WITHHELD if quote[2] in hidden else quote[0]

    def scrub_word(word: re.Match[str]) -> str:
        return WITHHELD if word[0] in hidden or re.match(r"\d{5}", word[0]) else word[0]

    text = re.sub(r"""(['"`])(.+?)\1""", scrub_quote, text)
    return re.sub(r"[\w.@-]+", scrub_word, text)


def _counts_borrowers(name: str, distinct: Array, borrowers: int) -> bool:
    """Whether these are serial numbers, of which rounding would only give another borrower's."""
    if len(distinct) < 20 or (distinct % 1).any() or np.median(np.diff(distinct)) > 1:
        return False
    if len(distinct) >= 0.95 * borrowers:
        return True
    far_from_zero = distinct[0] > 2 * np.ptp(distinct)
    return len(distinct) > MANY_LEVELS and bool(far_from_zero or _named_like_id(name))


def _named_like_id(name: str) -> bool:
    return bool(set(words(name)[-1:]) & ID_ENDINGS)


def _personal_levels(feature: Feature, column: int, samples: list[Rows]) -> set[int]:
    """Those of few borrowers and, in a column of very many, all but the common ones.

    Those that the config lists are known already.
    """
    levels = len(feature.levels)
    if not levels:
        return set()
    shown = np.zeros(levels, bool)
    if declared := set(map(comparable, feature.settings.levels)):
        shown[:] = [comparable(level) in declared for level in feature.levels]
    for rows in samples:
        present = ~np.isnan(rows.X[:, column])
        codes = rows.X[present, column].astype(int)
        cluster = None if rows.cluster is None else rows.cluster[present]
        holders = borrowers_by_code(codes, cluster, levels)
        frequent = np.bincount(codes, minlength=levels) >= COMMON_LEVEL * len(rows)
        shown |= (holders >= limits.SMALLEST_GROUP) & (frequent | (levels <= MANY_LEVELS))
    return set(np.flatnonzero(~shown).tolist())


def borrowers_by_code(codes: Array, cluster: Array | None, size: int) -> Array:
    if cluster is not None:
        codes = pd.unique(cluster.astype(np.int64) * size + codes) % size
    return np.bincount(codes, minlength=size)


def rounding_step(values: Array) -> float:
    """A power of ten, small beside the spread. An account number rounded to it is nobody's."""
    low, high = quantiles(values, [0.25, 0.75])
    return float(10.0 ** np.floor(np.log10((high - low) / 100))) if high > low else 0
