"""AUC, KS and rank overlap, against other libraries and published values."""

import numpy as np
from helpers import reference
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats
from sklearn.metrics import roc_auc_score

from validator.methods import (
    ranking,
)
from validator.methods.ranking import Ranking, auc

ROWS = st.lists(
    st.tuples(st.booleans(), st.integers(0, 6), st.integers(1, 4)), min_size=4, max_size=40
).map(lambda rows: np.array([*rows, (0, 1, 1), (0, 2, 1), (1, 2, 1), (1, 4, 1)], float).T)


@given(ROWS)
def test_auc_and_ks_agree_with_other_libraries(rows):
    y, score, weight = rows
    weighted = roc_auc_score(y, score, sample_weight=weight)
    assert Ranking(y, score, weight).auc.value == approx(weighted)
    assert auc(y, score, np.ones(len(y))) == approx(roc_auc_score(y, score))
    ks = stats.ks_2samp(score[y == 1], score[y == 0], method="asymp").statistic
    assert Ranking(y, score).ks.value == approx(ks)


def test_delong():
    entry = reference("delong_asah")
    data, expected = entry["data"], entry["expected"]
    by_score = {
        name: ranking.Ranking((data.outcome == "Poor").to_numpy(float), data[name].to_numpy())
        for name in data.columns[1:]
    }
    assert by_score["wfns"].auc.value == approx(expected["auc_wfns"], abs=1e-10)
    assert [by_score["ndka"].auc.low, by_score["ndka"].auc.high] == approx(
        expected["ci95_ndka"], abs=1e-10
    )
    for name, found in by_score.items():
        assert found.auc.error**2 == approx(expected[f"var_{name}"], abs=1e-10)
    for first, second in (("wfns", "s100b"), ("wfns", "ndka"), ("ndka", "s100b")):
        gap = by_score[first].auc_over(by_score[second])
        assert [gap.value / gap.error, gap.p_value, gap.low, gap.high] == approx(
            expected[f"{first}_vs_{second}_z_p_lo_hi"], abs=1e-10
        )


def test_rank_biased_overlap():
    """From the tests of the Python packages dlukes/rbo and changyaochen/rbo."""
    agreement = ranking.prefix_agreement(list("abcdefg"), list("zcavwxy"))
    average_overlap = np.cumsum(agreement) / np.arange(1, 8)
    assert average_overlap == approx([0, 0, 0.222, 0.292, 0.313, 0.317, 0.312], abs=1e-3)
    assert ranking.rank_biased_overlap(list("abcdefg"), list("bacdefg")) == approx(0.9)
