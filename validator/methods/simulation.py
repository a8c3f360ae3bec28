"""Data whose true feature ranking is known, after Alonso and Carbó (Banco de España, 2022)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from validator import limits
from validator.errors import InputError

LEADERS = 10
MOST_CELLS = 200_000_000
KINDS = {"normal": 0.4, "beta": 0.2, "gamma": 0.2, "categorical": 0.2}  # and their chances
Ranges = dict[str, tuple[float, float]]
# Each setting's value for the strongest and for the weakest possible feature.
RANGES = {
    "overlap": (0.4, 1.0),
    "noise": (0.0, 0.4),
    "corruption": (0.0, 0.4),
    "sparsity": (0.0, 0.3),
}


@dataclass(frozen=True)
class Simulation:
    data: pd.DataFrame  # the features and `default`
    truth: pd.DataFrame  # one row a feature: its kind, four settings, their sum, and its true rank


def simulate(
    rows: int = 10_000,
    features: int = 20,
    default_rate: float = 0.05,
    correlation: float = 0.1,
    top_correlation: float | None = None,
    seed: int = 0,
    **ranges: tuple[float, float],
) -> Simulation:
    """Draw a data set. The lower the sum of a feature's four settings, the more important it is.

    `correlation` is the mean over all pairs of the underlying normals, and `top_correlation` that
    among the ten most important. `overlap`, `noise`, `corruption` and `sparsity` each take a
    (lowest, highest) pair.
    """
    ranges = RANGES | ranges
    _refuse_bad_settings(rows, features, default_rate, ranges)
    rng = np.random.default_rng(seed)
    truth = _truth(features, ranges, rng)
    common, among_leaders = _correlations(features, correlation, top_correlation)
    default = rng.random(rows) < default_rate
    everyone = rng.normal(size=rows)
    leaders = rng.normal(size=rows)
    data = {}
    for feature in truth.itertuples():
        extra = among_leaders - common if feature.rank <= LEADERS else 0
        own = rng.normal(size=rows)
        z = np.sqrt(common) * everyone + np.sqrt(extra) * leaders
        z += np.sqrt(1 - common - extra) * own
        # Two normals this far apart have that share of their area in common.
        z[default] += -2 * special.ndtri(max(feature.overlap, 1e-6) / 2)
        noisy = rng.random(rows) < feature.noise
        z[noisy] += rng.normal(size=rows)[noisy]
        shuffled = np.flatnonzero(rng.random(rows) < feature.corruption)
        z[shuffled] = z[rng.permutation(shuffled)]
        values = _shaped(z, feature.kind, rng)
        data[feature.feature] = values.mask(rng.random(rows) < feature.sparsity)
    return Simulation(pd.DataFrame(data | {"default": default.astype(int)}), truth)


def _refuse_bad_settings(rows: int, features: int, default_rate: float, ranges: Ranges) -> None:
    fits = rows >= 100 and 2 <= features <= limits.FEATURES and rows * features <= MOST_CELLS
    if not (fits and 0 < default_rate < 1):
        raise InputError(
            f"Ask for 100 rows or more, 2 to {limits.FEATURES:,} features, at most "
            f"{MOST_CELLS:,} cells, and a default rate between 0 and 1."
        )
    known = set(ranges) == set(RANGES)
    if not (known and all(0 <= low <= high <= 1 for low, high in ranges.values())):
        raise InputError(
            f"The settings are {', '.join(RANGES)}; "
            "each takes a lowest and a highest value between 0 and 1."
        )


def _truth(features: int, ranges: Ranges, rng: np.random.Generator) -> pd.DataFrame:
    # The four settings mostly move together, so that their sum orders the features' real signal.
    weakness = rng.random(features)
    truth = pd.DataFrame()
    for name, (low, high) in ranges.items():
        position = 0.75 * weakness + 0.25 * rng.random(features)
        truth[name] = low + (high - low) * position
    truth["weakness"] = truth.sum(axis=1)
    truth["rank"] = truth["weakness"].rank(method="first").astype(int)
    truth.insert(0, "kind", rng.choice(list(KINDS), features, p=list(KINDS.values())))
    digits = len(str(features))
    truth.insert(0, "feature", [f"x{j + 1:0{digits}}" for j in range(features)])
    return truth


def _correlations(features: int, overall: float, top: float | None) -> tuple[float, float]:
    """The correlation of all other pairs that gives this mean, and that of the leaders."""
    leaders = min(LEADERS, features)
    part = leaders * (leaders - 1) / (features * (features - 1))
    top = overall if top is None else top
    common = overall if part == 1 else (overall - part * top) / (1 - part)
    if not -1e-9 <= common <= top + 1e-9 or top >= 1:
        raise InputError(
            f"With {features} features the mean correlation must lie between {part:.2g} "
            "times the top ten's and the top ten's, which must be under 1."
        )
    return float(np.clip(common, 0, top)), top


def _shaped(z: np.ndarray, kind: str, rng: np.random.Generator) -> pd.Series:
    if kind == "normal":
        return pd.Series(z)
    if kind == "categorical":
        codes = rng.permutation(5)[np.searchsorted(special.ndtri([0.2, 0.45, 0.7, 0.9]), z)]
        return pd.Series(pd.Categorical.from_codes(codes, list("abcde")))
    grid = np.linspace(-7, 7, 2001)  # the inverse distribution functions are slow, and smooth
    if kind == "beta":
        inverse = special.betaincinv(2, 5, special.ndtr(grid))
    else:
        inverse = special.gammaincinv(2, special.ndtr(grid))
    return pd.Series(np.interp(z, grid, inverse))
