"""Finds, by probing, which feature is behind each column of a model's preprocessed input."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from validator.host.trees import Unsupported
from validator.inputs.scoring import Scoring
from validator.methods.arrays import Array, quantiles
from validator.methods.scorers import Encoding

MOST_ENCODED_COLUMNS = 3_000


def transformed(scoring: Scoring, rows: Array, for_trees: bool = False) -> Any:
    """The last step's input, in the form in which the model's preprocessing gives it."""
    with warnings.catch_warnings(action="ignore"):
        return scoring.model.transform(scoring.schema.frame(rows), for_trees)


def find_encoding(scoring: Scoring, apply: Callable[[Array], Array], population: Array) -> Encoding:
    """`apply` preprocesses rows. Refused unless each column that it makes follows one feature."""
    base = population[:1]
    encoded_base = apply(base)
    if encoded_base.shape[1] > MOST_ENCODED_COLUMNS:
        raise Unsupported(f"its preprocessing makes more than {MOST_ENCODED_COLUMNS:,} columns")
    columns = zip(scoring.schema.features, population.T, strict=True)
    probes = [_probe_values(column, feature.categorical) for feature, column in columns]

    # Each altered row is the base with one feature set to one of its probes.
    feature_of = np.repeat(np.arange(len(probes)), list(map(len, probes)))
    altered = np.repeat(base, len(feature_of), axis=0)
    altered[np.arange(len(altered)), feature_of] = np.concatenate(probes)
    moved = np.zeros((len(probes), encoded_base.shape[1]), bool)  # by feature and encoded column
    np.logical_or.at(moved, feature_of, _differs(apply(altered), encoded_base))

    encoding = Encoding(apply, moved.argmax(axis=0))
    if (moved.sum(axis=0) > 1).any() or not _is_separable(encoding, population, probes):
        raise Unsupported("its preprocessing combines features")
    return encoding


def _probe_values(column: Array, categorical: bool) -> Array:
    """All of a few values. Of many: some by rank, some along the range, and both ends."""
    values = np.unique(column)
    if not categorical and len(values) > 64:
        present = column[np.isfinite(column)]
        by_rank = quantiles(present, np.linspace(0, 1, 32))
        evenly = np.linspace(present.min(), present.max(), 32)[1:-1]
        along_range = values[np.searchsorted(values, evenly)]
        values = np.concatenate([by_rank, along_range, values[:4], values[-2:]])
    return values[: 2 * MOST_ENCODED_COLUMNS]


def _is_separable(encoding: Encoding, population: Array, probes: list[Array]) -> bool:
    """Whether mixing encoded rows equals encoding mixed rows.

    One base row cannot show it: a product with zero is zero.
    """
    rng = np.random.default_rng(0)
    real = population[rng.integers(len(population), size=(2, 1000))]
    evenly_drawn = np.stack([rng.choice(values, (2, 1000)) for values in probes], axis=2)
    first, second = np.concatenate([real, evenly_drawn], axis=1)
    taken = rng.random(first.shape) < 0.5
    mixed = np.where(taken, first, second)
    encoded = encoding.apply(np.vstack([first, second, mixed]))
    encoded_first, encoded_second, encoded_mixed = np.split(encoded, 3)
    mixed_encoded = np.where(taken[:, encoding.owner], encoded_first, encoded_second)
    return not _differs(mixed_encoded, encoded_mixed).any()


def _differs(first: Array, second: Array) -> Array:
    return (first != second) & ~(np.isnan(first) & np.isnan(second))
