"""Estimates of a risk parameter that are flat, or in another unit than their outcomes."""

import numpy as np
import pandas as pd
import pytest
from helpers import Run
from scipy import stats

from validator.errors import InputError

OUTCOMES = np.random.default_rng(0).beta(2, 3, 500)


def run(estimates, outcomes=OUTCOMES):
    config = {"model": {"parameter": "ccf"}, "data": {"target": "drawn"}}
    data = pd.DataFrame({"estimate": estimates, "drawn": outcomes})
    return Run(data, score="estimate", config=config, rules="ecb-irb")


def test_one_estimate_for_all_is_tested():
    found = run(0.3)
    assert not found.errors
    assert found.verdict == "fail"
    statistics = [
        row["t"]
        for check in found.checks.values()
        for table in check.tables.values()
        for row in table.rows
        if "t" in row
    ]
    assert statistics[0] == pytest.approx(stats.ttest_1samp(OUTCOMES, 0.3).statistic)


@pytest.mark.parametrize(("estimates", "outcomes"), [(70, 1), (1, 100)])
def test_percent_against_fractions_is_refused(estimates, outcomes):
    with pytest.raises(InputError, match="units differ"):
        run(estimates * OUTCOMES[::-1], outcomes * OUTCOMES)
