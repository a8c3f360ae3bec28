"""The stretches of a feature on which trees are constant, and a value from each."""

import numpy as np

from validator.methods.arrays import Array
from validator.methods.encoding import Encoding, Grids
from validator.methods.trees.ensemble import Forest, thresholds


class Splits:
    """Where one forest splits each feature."""

    def __init__(self, forest: Forest, encoding: Encoding) -> None:
        self.encoding = encoding
        splits = forest.nodes[~forest.nodes["leaf"]]
        self._cuts: dict[int, Array | None] = {}
        for column in np.unique(splits["column"]).tolist():
            own = splits[splits["column"] == column]
            categorical = (own["set_start"] >= 0).any()
            self._cuts[column] = None if categorical else np.unique(thresholds(own))

    def of(self, feature: int) -> dict[int, Array | None]:
        """The thresholds by column that is split on; None where a split is categorical."""
        owner = self.encoding.owner
        return {column: cuts for column, cuts in self._cuts.items() if owner[column] == feature}

    def places(self, feature: int, values: Array, lines: Array) -> list[Array]:
        """The thresholds in the feature's own units, between the observed `values`."""
        found = []
        for column, cuts in self.of(feature).items():
            encoded = lines[: len(values), column]
            order = np.argsort(encoded)[: np.isfinite(encoded).sum()]
            if cuts is not None and len(order):
                found.append(np.interp(cuts[np.isfinite(cuts)], encoded[order], values[order]))
        return found

    def partings(self, feature: int, lines: Array) -> Array:
        """Marks each line after the first that a split may part from the one before."""
        moved = np.zeros(len(lines) - 1, bool)
        for column, cuts in self.of(feature).items():
            encoded = lines[:, column]
            cell = encoded if cuts is None else np.searchsorted(cuts, encoded)
            moved |= np.diff(np.where(np.isnan(encoded), -1, cell)) != 0
        return moved


def test_points(forests: list[Splits], row: Array, observed: Grids, whole: set[int]) -> Grids:
    """A value from every stretch on which all these forests are constant."""
    candidates = _candidates(forests, row, observed, whole)
    lines = [forest.encoding.of_grids(row, candidates) for forest in forests]
    points = {}
    for j, values in candidates.items():
        each = zip(forests, lines, strict=True)
        moved = np.any([forest.partings(j, own[: len(values)]) for forest, own in each], axis=0)
        stretch = np.append(0, np.cumsum(moved))
        unobserved = ~np.isin(values, observed[j])
        order = np.lexsort((unobserved, stretch))  # an observed value where there is one
        _, firsts = np.unique(stretch[order], return_index=True)
        points[j] = values[order[firsts]]
    return points


def _candidates(forests: list[Splits], row: Array, observed: Grids, whole: set[int]) -> Grids:
    """With values midway between thresholds, so that a stretch with no borrower gets one too."""
    lines = [forest.encoding.of_grids(row, observed) for forest in forests]
    candidates = {}
    for j, values in observed.items():
        places = [np.empty(0)]
        for forest, own in zip(forests, lines, strict=True):
            places += forest.places(j, values, own)
        cuts = np.unique(np.concatenate(places))
        merged = np.concatenate([values, cuts[1:] / 2 + cuts[:-1] / 2])
        candidates[j] = np.unique(np.round(merged) if j in whole else merged)
    return candidates
