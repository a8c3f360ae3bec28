"""How well ordered classes of estimates rank ordered classes of outcomes."""

import numpy as np

from validator.methods.arrays import Array, by_cluster
from validator.methods.ranking import Estimate


def generalised_auc(
    estimated: Array, realised: Array, weight: Array, cluster: Array | None = None
) -> Estimate:
    """gAUC = (D + 1) / 2, with Somers' D of the realised class given the estimated one.

    This is annex 3.2 of the ECB's "Instructions for reporting the validation results of internal
    models" (2019). A table of cells a, with row sums r and total F, has estimates in its rows. A
    cell's d is the rows that agree with its order less those that disagree. With w = F² - sum(r²),
    D = sum(a d) / w, and the error of gAUC is sqrt(sum(a (w d - sum(a d) (F - r))²)) / w². Here
    each row's term is weighted, and a cluster's terms are added before squaring.
    """
    cells = np.zeros((estimated.max() + 1, realised.max() + 1))
    np.add.at(cells, (estimated, realised), weight)
    row_sums = cells.sum(axis=1)
    if np.count_nonzero(row_sums) < 2:
        return Estimate(np.nan, np.nan)
    total = row_sums.sum()
    agreement = _order(cells.shape[0]) @ cells @ _order(cells.shape[1]).T
    surplus = (cells * agreement).sum()
    pairs = total**2 - row_sums @ row_sums
    terms = (pairs * agreement - surplus * (total - row_sums)[:, None]) / pairs**2
    influence = by_cluster(weight * terms[estimated, realised], cluster)
    return Estimate(float((surplus / pairs + 1) / 2), float(np.sqrt(influence @ influence)))


def _order(classes: int) -> Array:
    """1 where the row's class is above the column's, and -1 where it is below."""
    places = np.arange(classes)
    return np.sign(places[:, None] - places[None, :])
