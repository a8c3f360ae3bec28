"""H statistics, against other implementations."""

import numpy as np
import pandas as pd
from helpers import reference
from pytest import approx

from validator.methods.interactions import h_statistics
from validator.methods.links import Link
from validator.methods.scorers import Encoding, Scorer


def scorer(function, features):
    return Scorer(function, Encoding.identity(features), Link("identity"), features)


def test_friedman_h_on_iris():
    entry = reference("friedman_h_iris")
    data = entry["data"]
    rows = np.column_stack(
        [
            data["Sepal.Length"],
            data["Petal.Length"],
            data["Petal.Width"],
            pd.factorize(data.Species)[0],
        ]
    )

    def design(X):
        species = X[:, 3:] == [1, 2]
        return np.column_stack([np.ones(len(X)), X[:, :3], species, species * X[:, :1]])

    beta = np.linalg.lstsq(design(rows), data["Sepal.Width"], rcond=None)[0]
    found = h_statistics(scorer(lambda X: design(X) @ beta, 4), rows)
    assert found.pairs[0] == (0, 3)
    assert np.sqrt([found.overall[0], found.pair[0]]) == approx(
        list(entry["expected"].values()), abs=1e-6
    )


GERMAN = ["DURATION_MONTHS", "AMOUNT", "AGE", "BONDS"]


def test_hstats(german_rows, german_model):
    entry = reference("hstats_german")
    rows = german_rows(entry["data"])
    expected = entry["expected"]
    model = scorer(german_model, 4)
    found = h_statistics(model, rows[:300])
    assert found.total == approx(expected["h2_total"], abs=1e-10)
    assert found.overall == approx([expected[f"h2_overall {name}"] for name in GERMAN], abs=1e-10)
    for (j, k), h2, strength in zip(found.pairs, found.pair, found.pair_strength, strict=True):
        pair = f"{GERMAN[j]}:{GERMAN[k]}"
        assert (h2, strength) == approx(
            (expected[f"h2_pairwise {pair}"], expected[f"h_unnormalised {pair}"]), abs=1e-10
        )
    grid = np.array(entry["params"]["pdp_grid"], float)
    assert model.curves(rows, {0: grid})[0].mean(axis=0) == approx(expected["pdp"], abs=1e-10)
